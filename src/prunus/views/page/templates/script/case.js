// Following one case: its path through the tree, and its result.

import { clearWorking, showWorking } from "./adjustments.js";
import { caseInputs, form, valueHere, valueOf } from "./form.js";
import { all, answers, element, groupRows, one, questions, root, size, state, treeRows } from "./page.js";

/** Null for a blank that the model would estimate from other columns. */
function goesLeft(question) {
  const value = valueOf(question.column);
  if (Number.isNaN(value)) return question.blankLeft;
  if (question.levels) return question.levels.includes(value) !== question.othersLeft;
  return value <= (question.threshold ?? Infinity);
}

export function casePath() {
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
  if (end in size().folds) return ["This tree needs the last value, to go on."];
  if (size().adjusted) return [`Group ${end}. `, ...showWorking(end), "."];
  const row = treeRows.get(end);
  const answer = answers.length ? `The answer is ${one(".answer", row).textContent}. ` : "";
  const estimate = `${one(".heads .estimate").textContent}: ${one(".own", row).textContent}`;
  const cells = all(".survival", groupRows.get(end));
  const survival = cells.map((cell) => ` ${cell.dataset.name}: ${cell.textContent}.`);
  return [`Group ${end}. ${answer}${estimate}.`, ...survival];
}

/** One step of the path: the branch that was taken, and the value that chose it. */
function caseStep(parent, node) {
  const condition = one(".condition", treeRows.get(node)).cloneNode(true);
  one(".groups-below", condition)?.remove();
  return element("li", "", condition, " ", valueHere(questions[parent].column));
}

export function renderCase(path) {
  if (!form) return;
  const splits = path.filter((node) => node in size().folds);
  const parts = [...splits.map((node) => questions[node]), ...(size().adjusted?.terms ?? [])];
  const columns = new Set(parts.map(({ column }) => column));
  const asked = [...columns].map((column) => caseInputs.get(column).parentElement);
  for (const label of form.children) label.hidden = !asked.includes(label);
  // Fields before the one being typed in never move, so it keeps the focus.
  asked.forEach((label, place) => {
    if (form.children[place] !== label) form.insertBefore(label, form.children[place]);
  });
  const steps = state.entered ? path.slice(1).map((node, x) => caseStep(path[x], node)) : [];
  one("#case-path").replaceChildren(...steps);
  clearWorking();
  one("#case-result").replaceChildren(...(state.entered ? caseWords(path.at(-1)) : []));
}
