// The page has one state. Python has worded every node and size, and `render` chooses among them.

import { hasAddress, placeInAddress, saveAddress, stateInAddress } from "./address.js";
import { casePath, renderCase } from "./case.js";
import { copy, download, renderFiles } from "./files.js";
import { enteredValues, fillForm, form } from "./form.js";
import { renderGroups } from "./groups.js";
import { all, one, showList, size, state } from "./page.js";
import { renderPicking } from "./picking.js";
import { renderTree } from "./tree.js";

function render() {
  for (const block of all("[data-size]")) {
    block.toggleAttribute("hidden", Number(block.dataset.size) !== state.size);
  }
  one("#size").value = state.size;
  one("#size").ariaValueText = one("#size-words > :not([hidden]) b").textContent;
  const path = casePath();
  renderTree(state.entered ? path : []);
  renderCase(path);
  renderGroups();
  renderPicking();
  renderFiles();
}

/** Change the state. The `anchor` stays where it is on the screen, whatever grows above it. */
function update(changes, anchor) {
  const top = anchor?.getBoundingClientRect().top;
  Object.assign(state, changes);
  if ("size" in changes) state.opened = new Set(size().overview);
  if (state.entered && ("size" in changes || "entered" in changes)) {
    casePath().filter((node) => node in size().folds).forEach((node) => state.opened.add(node));
  }
  render();
  if (anchor) scrollBy(0, anchor.getBoundingClientRect().top - top);
  saveAddress();
}

function readAddress() {
  Object.assign(state, stateInAddress());
  fillForm(state.entered);
  render();
  placeInAddress()?.scrollIntoView();
}

function setOpen(row, isOpen) {
  const opened = new Set(state.opened);
  opened[isOpen ? "add" : "delete"](Number(row.dataset.node));
  update({ opened });
}

function sortBy(key) {
  const isNew = key !== state.sort.key;
  const startsHigh = ["estimate", "start", "rows"].includes(key);
  update({ sort: { key, descending: isNew ? startsHigh : !state.sort.descending } });
}

// A click runs the first of these whose selector matches.
const clicks = [
  [".more", (button) => showList(button, button.ariaExpanded !== "true")],
  [".open .toggle", (button) => setOpen(button.closest("li"), false)],
  [".folded", (row) => setOpen(row, true)],
  ["[data-open-all]", () => update({ opened: new Set(Object.keys(size().folds).map(Number)) })],
  ["#all-groups", () => update({ listsAll: true })],
  ["#all-picked", () => update({ listsAllPicked: true })],
  ["[data-go]", (button) => update({ size: Number(button.dataset.go) }, button.closest("section"))],
  ["button[data-sort]", (button) => sortBy(button.dataset.sort)],
  ["[data-copy]", (button) => copy(button.dataset.copy)],
  ["[data-save]", (button) => download(button.dataset.save, button.dataset.name)],
];
document.addEventListener("click", (event) => {
  const [selector, act] = clicks.find(([candidate]) => event.target.closest(candidate)) ?? [];
  act?.(event.target.closest(selector));
  const link = event.target.closest("a[href^='#']");
  if (link && !hasAddress) {
    event.preventDefault(); // or the frame would load the notebook around it
    document.getElementById(link.hash.slice(1))?.scrollIntoView();
  }
});

// What each control changes in the state.
const inputs = [
  ["#size", (slider) => ({ size: slider.valueAsNumber })],
  ["#case *", () => ({ entered: enteredValues() })],
  ["#budget", (select) => ({ budget: select.value })],
  ["#budget-slider", (slider) => ({ budget: one("#budget").options[slider.value].value })],
  ["#search", (input) => ({ search: input.value })],
  ["#dialect", (select) => ({ dialect: select.value })],
  ["#print-sql", (box) => ({ printsSql: box.checked })],
];
document.addEventListener("input", ({ target }) => {
  const [, changes] = inputs.find(([selector]) => target.matches(selector)) ?? [];
  if (changes) update(changes(target), target);
});

one("#tree").addEventListener("keydown", ({ key, target }) => {
  const isOpen = { ArrowRight: true, ArrowLeft: false }[key];
  if (isOpen !== undefined && target.matches(".toggle")) setOpen(target.closest("li"), isOpen);
});
form?.addEventListener("submit", (event) => event.preventDefault());
// The fields are emptied only after this event.
form?.addEventListener("reset", () => setTimeout(() => update({ entered: null }, form)));
addEventListener("hashchange", () => {
  const place = placeInAddress();
  const isPlainLink = place && location.hash === `#${place.id}`;
  if (!isPlainLink) readAddress();
  saveAddress(place?.id);
});
addEventListener("beforeprint", () => {
  all("details").forEach((details) => (details.open = true));
  all(".more").forEach((button) => showList(button, true));
});

readAddress();
