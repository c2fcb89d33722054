// The tree: which of its rows are in sight, folded, or on the path of a case.

import { all, element, one, questions, root, showAnswer, size, state, treeRows } from "./page.js";

/** A place on the scale of all sizes, as a percentage of the scale of this one. */
function along(place) {
  const [[low], [high]] = size().scale;
  return Math.min(Math.max((100 * (place - low)) / (high - low), 0), 100);
}

const insetOf = ([from, to]) => `${along(from)}% ${100 - along(to)}%`;

function showScale() {
  for (const bar of all("#tree [data-ends]")) bar.style.insetInline = insetOf(bar.dataset.ends.split(" "));
  one(".tree").style.setProperty("--overall", `${along(one(".tree").dataset.overall)}%`);
  one("#scale")?.replaceChildren(size().scale.map(([, words]) => words).join(" to "));
}

function showFold(row, fold) {
  one(".groups-below", row)?.remove();
  if (!fold) return;
  one(".condition", row).append(element("span", "groups-below", fold.groups));
  one(".range", row).textContent = fold.words;
  one(".bar > b", row).style.insetInline = insetOf(fold.bar);
}

export function renderTree(path) {
  showScale();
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
    row.classList.toggle("on-path", path.includes(node));
    const toggle = one(".toggle", row);
    toggle.disabled = !isSplit;
    toggle.ariaExpanded = isSplit ? String(isOpen) : null;
    toggle.ariaLabel = `${isSplit ? "Branch" : "Group"} ${node}`;
    showAnswer(row, node);
    showFold(row, isSplit && !isOpen && size().folds[node]);
  }
}
