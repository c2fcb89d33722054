// Whom a budget picks. Python has worked that out for every size and budget.

import { all, dataOf, element, groupRows, one, setValue, state } from "./page.js";

const FIRST_PICKED = 8;
const picking = dataOf("picking");

function showRunningShares({ groups, running }) {
  const names = all("#groups th").map((heading) => heading.textContent);
  groups.forEach((node, place) => {
    all(".running", groupRows.get(node)).forEach((cell, which) => {
      cell.textContent = running[place][which];
      cell.dataset.name = names[cell.cellIndex];
    });
  });
}

function pickedGroup(node, place) {
  const row = groupRows.get(node);
  const chance = one(".figure b", row).textContent;
  const name = element("span", "", element("b", "", `Group ${node}`), `: ${chance}`);
  const conditions = one(".who", row).cloneNode(true).childNodes;
  const isListed = state.listsAllPicked || place < FIRST_PICKED;
  return element("li", isListed ? "" : "unlisted", name, element("span", "who", ...conditions));
}

export function renderPicking() {
  if (!picking) return;
  const tree = picking.sizes[state.size];
  const control = one("#budget");
  setValue(control, state.budget);
  const budget = control.selectedOptions[0].textContent;
  Object.assign(one("#budget-slider"), { value: control.selectedIndex, ariaValueText: budget });

  const [step, unspent, better, betterShare, betterFound, ownFound] =
    tree.byBudget[control.selectedIndex];
  const [nPicked, whom, share, scoredShare, found, lift, why] = tree.outcomes[step];
  const { scoredOn, comparedOn } = tree;
  const words = {
    budget, whom, share, scoredOn, scoredShare, found, lift, unspent, why,
    comparedOn, betterShare, betterFound, ownFound,
    betterName: picking.sizes[better]?.name,
    command: tree.command.join(state.budget),
  };
  const applies = {
    some: step > 0,
    none: step === 0,
    lift,
    absent: !lift,
    flattering: scoredOn === picking.training,
    refitted: scoredOn === picking.folds,
    unspent,
    better: better !== undefined,
    more: nPicked > FIRST_PICKED && !state.listsAllPicked,
  };
  for (const slot of all("#picking [data-say]")) slot.textContent = words[slot.dataset.say] ?? "";
  for (const part of all("#picking [data-if]")) part.hidden = !applies[part.dataset.if];
  one("#better button").dataset.go = better ?? "";
  one("#picked").replaceChildren(...tree.groups.slice(0, nPicked).map(pickedGroup));
  showRunningShares(tree);
}
