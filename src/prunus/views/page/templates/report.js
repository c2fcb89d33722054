// The page has one state. Python has worded every node and size, and `render` chooses among them.

const one = (selector, within = document) => within.querySelector(selector);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const { root, questions, sizes, answers, longLists } = JSON.parse(one("#tree-data").textContent);
const { files, lines } = JSON.parse(one("#download-data").textContent);

const FIRST_GROUPS = 16; // more would bury the rest of the page
const slider = one("#size");
const form = one("#case");
const byNode = (selector) => new Map(all(selector).map((row) => [Number(row.dataset.node), row]));
const treeRows = byNode("#tree li");
const groupRows = byNode("#groups tbody tr");

const state = {
  size: slider.valueAsNumber,
  opened: new Set(sizes[slider.valueAsNumber].overview),
  sort: { key: one("#groups").dataset.sort, descending: true },
  search: "",
  listsAll: false,
  isFollowing: false,
};
const size = () => sizes[state.size];

// Following one case

const field = (column) => one(`[data-column="${column}"]`, form);

/** A column's value as the model encodes it, or NaN for a blank. */
function valueOf({ column, unit }) {
  const input = one("input, select", field(column));
  if (input.value === "") return NaN;
  if (input.matches("select")) return Number(input.value);
  if (unit !== null) return input.valueAsNumber * unit;
  const day = input.valueAsDate;
  return 12 * (day.getUTCFullYear() - 1970) + day.getUTCMonth();
}

/** Null for a blank that the model would estimate from other columns. */
function goesLeft(question) {
  const value = valueOf(question);
  if (Number.isNaN(value)) return question.blankLeft;
  if (question.levels) return question.levels.includes(value) !== question.othersLeft;
  return value <= (question.threshold ?? Infinity);
}

function casePath() {
  const path = [root];
  while (path.at(-1) in size().folds) {
    const question = questions[path.at(-1)];
    const isLeft = goesLeft(question);
    if (isLeft === null) break;
    path.push(question.children[isLeft ? 0 : 1]);
  }
  return path;
}

function caseWords(end) {
  if (end in size().folds) return "This tree needs the last value, to go on.";
  const row = treeRows.get(end);
  const answer = answers.length ? `The answer is ${one(".answer", row).textContent}. ` : "";
  const estimate = `${one(".heads .estimate").textContent}: ${one(".own", row).textContent}`;
  return `Group ${end}. ${answer}${estimate}.`;
}

function renderCase(path) {
  const splits = path.filter((node) => node in size().folds);
  const asked = [...new Set(splits.map((node) => field(questions[node].column)))];
  for (const label of form.children) label.hidden = !asked.includes(label);
  // Fields before the one being typed in never move, so it keeps the focus.
  asked.forEach((label, place) => {
    if (form.children[place] !== label) form.insertBefore(label, form.children[place]);
  });
  one("#case-result").textContent = state.isFollowing ? caseWords(path.at(-1)) : "";
}

// The tree and the groups

function showAnswer(row, node) {
  if (!answers.length) return;
  const [name, colour] = answers[size().answers[node]] ?? ["", ""];
  one(".answer", row).textContent = name;
  row.style.setProperty("--colour", colour);
  row.dataset.answer = size().answers[node];
}

function showFold(row, fold) {
  one(".groups-below", row)?.remove();
  if (!fold) return;
  const below = document.createElement("span");
  Object.assign(below, { className: "groups-below", textContent: fold.groups });
  one(".step", row).append(below);
  one(".range", row).textContent = fold.words;
  one(".bar > b", row).style.insetInline = `${fold.bar[0]}% ${100 - fold.bar[1]}%`;
}

function renderTree(path) {
  const inSight = new Set([root]);
  for (const [node, row] of treeRows) {
    const isSplit = node in size().folds;
    const isOpen = isSplit && state.opened.has(node);
    row.hidden = !isSplit && !(node in size().answers);
    if (isOpen && inSight.has(node)) questions[node].children.forEach((x) => inSight.add(x));
    row.classList.toggle("tucked", !inSight.has(node));
    row.classList.toggle("split", isSplit);
    row.classList.toggle("open", isOpen);
    row.classList.toggle("folded", isSplit && !isOpen);
    row.classList.toggle("on-path", state.isFollowing && path.includes(node));
    const toggle = one(".toggle", row);
    toggle.disabled = !isSplit;
    toggle.ariaExpanded = isSplit ? String(isOpen) : null;
    toggle.ariaLabel = `${isSplit ? "Branch" : "Group"} ${node}`;
    showAnswer(row, node);
    showFold(row, isSplit && !isOpen && size().folds[node]);
  }
}

function searchable(row) {
  const lists = all(".more", row).map((button) => longLists[button.dataset.list]);
  return [row.textContent, ...lists].join(" ").toLowerCase();
}

function renderGroups() {
  const { key, descending } = state.sort;
  const terms = state.search.toLowerCase().split(/\s+/);
  for (const [node, row] of groupRows) {
    row.hidden = !(node in size().answers);
    showAnswer(row, node);
  }
  const rows = [...groupRows.values()].filter((row) => !row.hidden);
  rows.sort((a, b) => (a.dataset[key] - b.dataset[key]) * (descending ? -1 : 1));
  const found = rows.filter((row) => terms.every((term) => searchable(row).includes(term)));
  const listed = state.listsAll ? found : found.slice(0, FIRST_GROUPS);
  for (const row of rows) row.classList.toggle("unlisted", !listed.includes(row));
  one("#all-groups").hidden = listed.length === found.length;
  one("#all-groups").textContent = `Show all ${found.length} groups`;
  one("#groups tbody").append(...rows);
  one("#found").textContent = state.search ? `${found.length} of ${rows.length}` : "";
  for (const button of all("#groups th button")) {
    const order = descending ? "descending" : "ascending";
    button.parentElement.ariaSort = button.dataset.sort === key ? order : null;
  }
}

function showList(button, isWhole) {
  const words = button.previousElementSibling;
  words.dataset.short ??= words.textContent;
  words.textContent = isWhole ? longLists[button.dataset.list] : words.dataset.short;
  button.textContent = isWhole ? "show fewer" : "show all";
  button.ariaExpanded = String(isWhole);
}

// Files

function fileText(name) {
  const places = files[name === "sql" ? one("#dialect").value : name][state.size];
  return places.map((place) => lines[place]).join("\n");
}

function download(name, fileName) {
  const type = name === "picture" ? "image/svg+xml" : "text/plain";
  const href = URL.createObjectURL(new Blob([fileText(name)], { type }));
  Object.assign(document.createElement("a"), { href, download: fileName }).click();
}

async function copy(name) {
  try {
    await navigator.clipboard.writeText(fileText(name));
    one("#copied").textContent = "Copied.";
  } catch {
    one("#copied").textContent = "This browser does not let the page copy. Use Download.";
  }
}

// State

function render() {
  for (const block of all("[data-size]")) {
    block.toggleAttribute("hidden", Number(block.dataset.size) !== state.size);
  }
  slider.value = state.size;
  slider.ariaValueText = one("#size-words > :not([hidden]) b").textContent;
  const path = form ? casePath() : [root];
  renderTree(path);
  renderGroups();
  if (form) renderCase(path);
  one("#sql").textContent = fileText("sql");
  one("#copied").textContent = "";
}

function update(changes = {}) {
  Object.assign(state, changes);
  if ("size" in changes) state.opened = new Set(size().overview);
  if (state.isFollowing && !("opened" in changes)) casePath().forEach((x) => state.opened.add(x));
  render();
}

function setOpen(row, isOpen) {
  const opened = new Set(state.opened);
  opened[isOpen ? "add" : "delete"](Number(row.dataset.node));
  update({ opened });
}

function sortBy(key) {
  const isNew = key !== state.sort.key;
  const startsHigh = key === "estimate" || key === "rows";
  update({ sort: { key, descending: isNew ? startsHigh : !state.sort.descending } });
}

const openAll = () => update({ opened: new Set(Object.keys(size().folds).map(Number)) });

// A click runs the first of these whose selector matches.
const clicks = [
  [".more", (button) => showList(button, button.ariaExpanded !== "true")],
  [".open .toggle", (button) => setOpen(button.closest("li"), false)],
  [".folded", (row) => setOpen(row, true)],
  ["#open-all", openAll],
  ["#all-groups", () => update({ listsAll: true })],
  ["[data-go]", (button) => update({ size: Number(button.dataset.go) })],
  ["button[data-sort]", (button) => sortBy(button.dataset.sort)],
  ["[data-copy]", (button) => copy(button.dataset.copy)],
  ["[data-save]", (button) => download(button.dataset.save, button.dataset.name)],
];
document.addEventListener("click", ({ target }) => {
  const [selector, act] = clicks.find(([candidate]) => target.closest(candidate)) ?? [];
  act?.(target.closest(selector));
});
one("#tree").addEventListener("keydown", ({ key, target }) => {
  const isOpen = { ArrowRight: true, ArrowLeft: false }[key];
  if (isOpen !== undefined && target.matches(".toggle")) setOpen(target.closest("li"), isOpen);
});
slider.addEventListener("input", () => update({ size: slider.valueAsNumber }));
one("#search").addEventListener("input", ({ target }) => update({ search: target.value }));
one("#dialect").addEventListener("change", render);
form?.addEventListener("input", () => update({ isFollowing: true }));
form?.addEventListener("submit", (event) => event.preventDefault());
// The fields are emptied only after this event.
form?.addEventListener("reset", () => setTimeout(() => update({ isFollowing: false })));
addEventListener("beforeprint", () => {
  all("details").forEach((details) => (details.open = true));
  all(".more").forEach((button) => showList(button, true));
  openAll();
});

render();
