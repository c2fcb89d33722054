// The server holds the work and draws the page. This script sends actions, and shows what comes back.

const one = (selector) => document.querySelector(selector);
const all = (selector) => [...document.querySelectorAll(selector)];
const page = one("#page");
const token = new URLSearchParams(location.search).get("token");
const address = (path, more = {}) => `${path}?${new URLSearchParams({ token, ...more })}`;
const numberOr = (text) => (text ? Number(text) : undefined);

// Talking to the server

let seen = null; // the revision that is drawn: the server takes no action from an older one
let parting = ""; // what has become of the work, if the program stops

async function request(path, options, more) {
  const response = await fetch(address(path, more), options).catch(() => null);
  // A program that refuses the token is another one, which has taken over the port.
  const hasStopped = !response || response.status === 403;
  const notice = hasStopped ? `prunus has stopped, or cannot be reached. ${parting}` : "";
  if (one("#stopped").textContent !== notice) one("#stopped").textContent = notice;
  page.classList.toggle("stopped", hasStopped);
  if (hasStopped) throw new Error("");
  if (!response.ok) throw new Error(await response.text());
  return response;
}

const post = (action) => request("act", { method: "POST", body: JSON.stringify({ ...action, seen }) });

const pulse = setInterval(async () => {
  const answer = await request("pulse").then((response) => response.json()).catch(() => null);
  parting = answer?.parting ?? parting;
}, 1000);

function showProgress({ label, done, total }) {
  one("#busy").hidden = false;
  one("#busy-label").textContent = `${label}…`;
  if (total) Object.assign(one("#busy progress"), { max: total, value: done });
  else one("#busy progress").removeAttribute("value");
}

let drawn = "";

/** A click on a node leaves this part as it was, and a large tree is slow to lay out. */
function drawPage(html) {
  if (html === drawn && one("aside")) return;
  const scrolled = all(".panes > *").map((pane) => pane.scrollTop);
  const dialect = one("#dialect")?.value;
  page.innerHTML = drawn = html;
  all(".panes > *").forEach((pane, place) => (pane.scrollTop = scrolled[place] ?? 0));
  if (dialect && one("#dialect")) one("#dialect").value = dialect;
}

/** Show the new view, but keep the focus. */
function draw({ html, panel, node, revision }, action) {
  seen = revision;
  const focus = document.activeElement.id;
  drawPage(html);
  const selected = one(`#node-${node}`);
  if (selected) {
    one("aside").innerHTML = panel;
    all("[aria-selected='true']").forEach((row) => Object.assign(row, { ariaSelected: "false", tabIndex: -1 }));
    Object.assign(selected, { ariaSelected: "true", tabIndex: 0 });
  }
  const isOfTree = ["select", "split", "split_best", "prune", "prune_weakest"].includes(action?.name);
  if (isOfTree) one("aside")?.scrollTo(0, 0);
  if (isOfTree) selected?.scrollIntoView({ block: "nearest" });
  const opened = action?.name === "select" && action.column !== undefined && one("#question :is(input, button:enabled)");
  const kept = !focus.startsWith("node-") && document.getElementById(focus);
  const point = focus.startsWith("point-") && one(".point[aria-current]");
  const isInNotebook = !action && window !== window.top; // whose cells keep the focus at first
  if (!isInNotebook) (opened || point || kept || selected)?.focus({ preventScroll: true });
  document.title = one("h1").textContent;
}

async function show(response, action) {
  let view = await (await response).json();
  while (view.busy) {
    showProgress(view.busy);
    view = await (await request("view")).json();
  }
  parting = view.parting;
  if (view.finished) {
    clearInterval(pulse);
    return page.replaceChildren(Object.assign(document.createElement("p"), { textContent: `Finished. ${parting}` }));
  }
  // After a refusal, what was typed stays, so that it can be corrected.
  if (!view.error || view.revision !== seen) draw(view, action);
  one("#unkept").textContent = view.unkept;
  one("#error").textContent = action ? view.error : "";
  if (action?.name === "report" && !view.error) await download("report.html");
}

let queue = Promise.resolve();
let nWaiting = 0;

/** Tasks run in turn, so that quick keys are not lost. */
function inTurn(task) {
  nWaiting += 1;
  page.ariaBusy = "true";
  queue = queue
    .then(task)
    .catch((problem) => (one("#error").textContent = problem.message))
    .finally(() => {
      one("#busy").hidden = true;
      page.ariaBusy = String(--nWaiting > 0);
    });
}

const act = (action) => inTurn(() => show(post(action), action));

async function download(name) {
  const response = await request(`download/${name}`, {}, { dialect: one("#dialect").value });
  const href = URL.createObjectURL(await response.blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
}

async function copy(button) {
  await navigator.clipboard.writeText(one("#script").textContent);
  button.textContent = "Copied";
}

// Forms

function sendSetup(name, start) {
  const uses = all(".use").map((select) => select.value);
  act({ name, start, uses, task: one("#task").value || null, adjusts: one("#adjusts").checked });
}

function chooseTarget(place) {
  all(".use").forEach((select, own) => {
    if (own === place || select.value === "target") select.value = own === place ? "target" : "";
  });
  sendSetup("read");
}

function sendQuestion({ dataset }) {
  const input = one("#threshold");
  const cut = input
    ? { threshold: input.type === "number" ? input.valueAsNumber : input.value }
    : { levels: all("#named [data-level]").map((level) => Number(level.dataset.level)) };
  const blanks = one("#blanks")?.value || null;
  act({ name: "split", node: Number(dataset.node), column: Number(dataset.column), blanks, ...cut });
}

/** The heading and the preview spoke of the cut as it was. */
function markEdited(preview = "\u00a0") {
  one("#question h3").textContent = one("#question h3").dataset.edited;
  one("#preview")?.replaceChildren(preview);
}

function dragCut(slider) {
  const cut = JSON.parse(slider.dataset.cuts)[slider.valueAsNumber];
  one("#threshold").value = slider.ariaValueText = cut.value;
  markEdited(cut.words);
  all(".along i").forEach((bar, place) => bar.classList.toggle("left", place <= slider.valueAsNumber));
}

function moveLevel(button) {
  one(button.closest("#named") ? "#others" : "#named").append(button.parentElement);
  button.focus();
  markEdited();
}

const decide = (choice) => act({ name: "decide", event: numberOr(one("#event")?.value), ...choice });

function budgetAt({ clientX }) {
  const { left, width } = one("#gains svg").getBoundingClientRect();
  return Math.round(100 * Math.min(Math.max((clientX - left) / width, 0), 1)) / 100;
}

function dragBudget(event) {
  if (event.buttons !== 1) return;
  one("#gains .now").setAttribute("d", `M${100 * budgetAt(event)},0V100`);
}

function press({ dataset, ariaDisabled }) {
  if (ariaDisabled === "true" || (dataset.confirm && !confirm(dataset.confirm))) return;
  act({ name: dataset.act, node: numberOr(dataset.node), column: numberOr(dataset.column), place: numberOr(dataset.place) });
}

// An event runs the first of its handlers whose selector matches.
const handlers = {
  click: [
    ["[data-act]", press],
    ["[data-level]", moveLevel],
    ["[data-download]", (button) => inTurn(() => download(button.dataset.download))],
    ["#copy", (button) => inTurn(() => copy(button))],
    ["#cancel", () => post({ name: "cancel" })],
    ["#error, #unkept", (notice) => notice.replaceChildren()],
    ["#gains svg", (_, event) => decide({ top: budgetAt(event) })],
  ],
  pointermove: [["#gains svg", (_, event) => dragBudget(event)]],
  input: [
    ["#cut", dragCut],
    ["#threshold", () => markEdited()],
    ["#decide input", (x) => (x.previousElementSibling.value = `${Math.round(100 * x.value)}%`)],
  ],
  change: [
    ["#target", (select) => chooseTarget(numberOr(select.value))],
    [".use", (x) => (x.value === "target" ? chooseTarget(all(".use").indexOf(x)) : sendSetup("read"))],
    ["#other-column", (x) => act({ name: "select", node: Number(x.dataset.node), column: numberOr(x.value) })],
    ["#decide input", (slider) => decide({ [slider.name]: slider.valueAsNumber })],
    ["#steps", (select) => act({ name: "go_to", place: Number(select.value) })],
    ["#event", () => decide({ threshold: 0.5 })],
  ],
  submit: [
    ["#setup", (_, event) => sendSetup("start", event.submitter.value)],
    ["#question", sendQuestion],
  ],
};
for (const [type, choices] of Object.entries(handlers)) {
  document.addEventListener(type, (event) => {
    if (type === "submit") event.preventDefault();
    const [selector, handle] = choices.find(([candidate]) => event.target.closest(candidate)) ?? [];
    handle?.(event.target.closest(selector), event);
  });
}

/** Arrows move the selection at once, and the server follows. */
function moveSelection(row, key) {
  const rows = all("#tree li");
  const place = rows.indexOf(row);
  const parent = rows.findLast((x, own) => own < place && Number(x.ariaLevel) < Number(row.ariaLevel));
  const next = { ArrowDown: rows[place + 1], ArrowRight: rows[place + 1], ArrowUp: rows[place - 1], ArrowLeft: parent, Home: rows[0], End: rows.at(-1) }[key];
  if (!next) return false;
  next.focus();
  inTurn(() => {
    const action = { name: "select", node: numberOr(document.activeElement.dataset.node) };
    const isStale = !document.activeElement.matches("#tree li[aria-selected='false']");
    return isStale || show(post(action), action);
  });
  return true;
}

/** Arrows go to the neighbouring point of the chart, counted from where the last one led. */
function movePoint(key) {
  const next = (points, place) => ({ ArrowLeft: points[place - 1], ArrowRight: points[place + 1], Home: points[0], End: points.at(-1) })[key];
  if (!["ArrowLeft", "ArrowRight", "Home", "End"].includes(key)) return false;
  inTurn(() => {
    const points = all("button.point");
    const point = next(points, points.indexOf(one(".point[aria-current]")));
    const action = point && { name: "go_to", place: Number(point.dataset.place) };
    return action && show(post(action), action);
  });
  return true;
}

document.addEventListener("keydown", (event) => {
  const { target, key, ctrlKey, metaKey, altKey, shiftKey } = event;
  if (key === "Escape") return one(one("#busy").hidden ? "#error" : "#cancel").click();
  if (key === "Enter" && target.matches("#cut")) {
    event.preventDefault(); // some browsers would send the form too
    return target.form.requestSubmit();
  }
  if (target.matches("#tree li") && moveSelection(target, key)) return event.preventDefault();
  if (target.matches(".point") && movePoint(key)) return event.preventDefault();
  if (target.matches("#tree li") && key === "Enter") return one("aside button").focus();
  if (altKey || target.matches("select, input:not([type='range'])")) return;
  const letter = shiftKey && key.toLowerCase() === "z" ? "y" : key.toLowerCase();
  if ((ctrlKey || metaKey) && !"yz".includes(letter)) return;
  all("[data-key]").find((button) => button.dataset.key === letter)?.click();
});

inTurn(() => show(request("view")));
