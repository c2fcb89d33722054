// Working out one case of a tree with adjustments, as `predicting/adjusting.py` does.

import { valueHere, valueOf } from "./form.js";
import { all, answers, element, one, size, state } from "./page.js";

const HIGHEST_CHANCE = 0.9999; // that four digits can tell from certainty

/** How many times an amount counts: 1 or 0 for a step, and the distance for a slope. */
function timesOf(term) {
  const value = valueOf(term.column);
  if ("per" in term) {
    if (Number.isNaN(value)) return 0;
    return (Math.min(Math.max(value, term.low), term.high) - term.centre) / term.per;
  }
  if (Number.isNaN(value)) return Number(term.blank);
  const isIn = term.levels ? term.levels.includes(value) : value <= (term.threshold ?? Infinity);
  return Number(isIn !== term.negated);
}

/** A figure with four digits, or with more if it takes them to reach so many decimals. */
const figureText = (figure, decimals = 0) =>
  (figure + 0).toLocaleString("en-US", {
    maximumSignificantDigits: 4,
    maximumFractionDigits: decimals,
    roundingPriority: "morePrecision",
  });

function effectText(effect, { scale, decimals }) {
  const signed = (x, places) => `${x < 0 ? "-" : "+"}${figureText(Math.abs(x), places)}`;
  if (scale === "units") return signed(effect, decimals);
  return scale === "percent" ? `${signed(100 * (effect - 1))}%` : `×${figureText(effect)}`;
}

function workingRow(words, effect, total) {
  const figures = [effect, total].map((text) => element("td", "figure", text));
  return element("tr", "", element("td", "", ...words), ...figures);
}

/** The words for a result, which end with its figure. That holds every digit as its value. */
function resultWords(total, { chance, quantity, decimals, baseline }) {
  const figure = (value, text) => Object.assign(element("data", "", text), { value });
  const survival = baseline.map(
    ([time, hazard]) => `. Survival at ${time}: ${(100 * Math.exp(-total * hazard)).toFixed(1)}%`,
  );
  if (!chance) return [`${quantity}: `, figure(total, figureText(total, decimals)), ...survival];
  const share = 1 / (1 + (chance.isOfOther ? total : 1 / total));
  const [answer] = answers[chance.answers[Number(total >= chance.leastOdds)]];
  const percent = share > HIGHEST_CHANCE ? `>${figureText(100 * HIGHEST_CHANCE)}` : figureText(100 * share);
  return [`The answer is ${answer}. ${quantity}: `, figure(share, `${percent}%`)];
}

export function clearWorking() {
  if (!size().adjusted) return;
  all(".adjustments .applies").forEach((line) => line.classList.remove("applies"));
  one("#case-working").hidden = true;
}

/** Show a group's start and each adjustment that applies to the case. Return the result's words. */
export function showWorking(group) {
  const { adjusted } = size();
  const { scale, starts, terms, limits, decimals } = adjusted;
  const lines = all(`[data-size="${state.size}"] .adjustments tbody tr`);
  let [total] = starts[group];
  const rows = [workingRow([`${one(".heads .start").textContent} of group ${group}`], "", starts[group][1])];
  terms.forEach((term, place) => {
    const times = timesOf(term);
    if (!times) return;
    const effect = scale === "units" ? term.amount * times : term.amount ** times;
    total = scale === "units" ? total + effect : total * effect;
    const amount = one(".effect", lines[place]).textContent;
    const copy = one(".term", lines[place]).cloneNode(true);
    const value = valueOf(term.column);
    if (term.low <= value && value <= term.high) one("small", copy).remove(); // a slope's ends
    const words = [...copy.childNodes, " ", valueHere(term.column)];
    const said = "per" in term ? [[`${amount} `, ...words], effectText(effect, adjusted)] : [words, amount];
    rows.push(workingRow(...said, figureText(total, decimals)));
    lines[place].classList.add("applies");
  });
  const held = limits ? Math.min(Math.max(total, limits[0]), limits[1]) : total;
  if (held !== total) {
    const limit = `Held at the ${held > total ? "lower" : "upper"} limit`;
    rows.push(workingRow([limit], "", figureText(held, decimals)));
  }
  one("#case-working tbody").replaceChildren(...rows);
  one("#case-working").hidden = false;
  return resultWords(held, adjusted);
}
