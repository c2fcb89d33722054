// What every part of the script shares: Python's data, the rows of the page, and its one state.

export const one = (selector, within = document) => within.querySelector(selector);
export const all = (selector, within = document) => [...within.querySelectorAll(selector)];
export const dataOf = (name) => JSON.parse(one(`#${name}-data`).textContent);

export function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

export const { root, questions, units, sizes, answers, longLists } = dataOf("tree");

const byNode = (selector) => new Map(all(selector).map((row) => [Number(row.dataset.node), row]));
export const treeRows = byNode("#tree li");
export const groupRows = byNode("#groups tbody tr");

const firstSize = Number(one("#size").defaultValue);

/** The state in which the page opens. */
export const firstState = () => ({
  size: firstSize,
  opened: new Set(sizes[firstSize].overview),
  budget: one("#budget [selected]")?.value,
  listsAllPicked: false,
  sort: { key: one("#groups").dataset.sort, descending: true },
  search: "",
  listsAll: false,
  entered: null, // the values of the case that is followed, by column
  dialect: one("#dialect option").value,
  printsSql: false,
});

export const state = firstState();
export const size = () => sizes[state.size];

/** Give a control a value. One that has it already is left alone, as it may be half typed. */
export function setValue(control, value) {
  if (control.value !== String(value)) control.value = value;
}

function showStart(row, node) {
  const [start, text] = size().adjusted.starts[node] ?? ["", ""];
  one(".start", row).textContent = text;
  row.dataset.start = start;
}

/** Show a group's answer or, with adjustments, its start. */
export function showAnswer(row, node) {
  if (size().adjusted) return showStart(row, node);
  if (!answers.length) return;
  const [name, colour] = answers[size().answers[node]] ?? ["", ""];
  one(".answer", row).textContent = name;
  row.style.setProperty("--colour", colour);
  row.dataset.answer = size().answers[node];
}

/** Show the whole of a condition's long list of levels, or its short form. */
export function showList(button, isWhole) {
  const words = button.previousElementSibling;
  words.dataset.short ??= words.textContent;
  words.textContent = isWhole ? longLists[button.dataset.list] : words.dataset.short;
  button.textContent = isWhole ? "show fewer" : "show all";
  button.ariaExpanded = String(isWhole);
}
