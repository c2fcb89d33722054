// Searching the groups. A search is one or more terms, and each must match one whole condition.

import { all, dataOf, groupRows, longLists, one } from "./page.js";

const searchIndex = dataOf("search");

/** Text without what a reader would not think to type: case, quotes, stars and digit groups. */
const plain = (text) =>
  text.toLowerCase().replace(/["“”*]|(?<=\d),(?=\d{3})/g, "").replace(/\s+/g, " ").trim();

const searchColumns = new Map(
  Object.entries(searchIndex.columns).map(([index, { name, levels }]) => [
    Number(index),
    { name: plain(name), levels: levels.map(plain) },
  ]),
);

const searchConditions = searchIndex.conditions.map(({ column, listed, denied, parts = [] }) => {
  const { name, levels } = searchColumns.get(column);
  const named = (codes = []) => codes.map((code) => levels[code]);
  return { name, levels, listed: named(listed), denied: named(denied), texts: parts.map(plain) };
});

/** Each group's conditions, with the elements that show them. */
export const conditionsOf = new Map();
for (const [node, row] of groupRows) {
  const shown = all(".condition", row);
  const held = searchIndex.groups[node].map((x, place) => [searchConditions[x], shown[place]]);
  conditionsOf.set(node, held);
}
for (const [condition, shown] of new Map([...conditionsOf.values()].flat())) {
  const whole = longLists[one(".more", shown)?.dataset.list];
  condition.texts.push(...[shown.firstChild.textContent, whole].filter(Boolean).map(plain));
}

const after = (text, start) => (text.startsWith(start) ? text.slice(start.length) : null);
const levelsIn = (list, known) => (known.includes(list) ? [list] : list.split(/,? n?or |, /));

/** The list of levels that a term denies, in any of the ways to say so. */
const deniedIn = (term, name) =>
  after(term, `${name} is not `) ?? after(term, `${name} is neither `) ?? after(term, `${name} is none of `);

/** Whether a term is "column is a or b", or "column is neither a nor b", of the condition's levels. */
function namesLevels(term, { name, levels, listed, denied }, isUnfinished) {
  const list = denied.length ? deniedIn(term, name) : after(term, `${name} is `);
  if (list === null) return false;
  const wanted = levelsIn(list, levels);
  const held = denied.length ? denied : listed;
  const mayGoOn = (place) => isUnfinished && place === wanted.length - 1;
  return wanted.every((x, place) => held.some((y) => (mayGoOn(place) ? y.startsWith(x) : y === x)));
}

/** Whether a term is "column is a", of levels that a condition lets through by denying others. */
function isLetThrough(term, { name, levels, denied }) {
  const list = denied.length ? after(term, `${name} is `) : null;
  return list !== null && levelsIn(list, levels).every((x) => levels.includes(x) && !denied.includes(x));
}

const isWhole = (term, condition) =>
  isLetThrough(term, condition) ||
  isLetThrough(`${condition.name} is ${term}`, condition) ||
  [condition.name, ...condition.texts, ...condition.listed].includes(term) ||
  namesLevels(term, condition, false);

function startsWord(term, text) {
  const place = text.indexOf(term);
  return place === 0 || (place > 0 && /[^\p{L}\p{N}]/u.test(text[place - 1]));
}

function isBegun(term, condition) {
  const { name, texts, listed, denied } = condition;
  // "smoker is no" must not pass for the start of "smoker is not no".
  const missesDenial = denied.length && /^ is (n|no)$/.test(after(term, name));
  return (
    (!missesDenial && texts.some((text) => text.startsWith(term))) ||
    namesLevels(term, condition, true) ||
    [name, ...listed].some((text) => startsWord(term, text))
  );
}

const isInside = (term, { name, listed }) => [name, ...listed].some((text) => text.includes(term));

/** Whether a term names whole levels, and so is finished even if no condition has them. */
function isFinished(term) {
  return [...searchColumns.values()].some(({ name, levels }) => {
    const list = deniedIn(term, name) ?? after(term, `${name} is `) ?? term;
    return levelsIn(list, levels).every((level) => levels.includes(level));
  });
}

/** The conditions that a term matches, by the strictest test that any of them passes. */
function matching(term, mayBeUnfinished) {
  const tests = mayBeUnfinished && !isFinished(term) ? [isWhole, isBegun, isInside] : [isWhole];
  for (const test of tests) {
    const found = searchConditions.filter((condition) => test(term, condition));
    if (found.length) return new Set(found);
  }
  return null;
}

/** The longest term at the start of some words that matches: its conditions, and its length. */
function firstTerm(words) {
  for (let length = words.length; length > 0; length -= 1) {
    const text = words.slice(0, length).join(" ");
    const term = text.replace(/[,;]$/, "");
    const isSetApart = term !== text || [undefined, "and"].includes(words[length]);
    const found = matching(term, isSetApart);
    if (found) return [found, length];
  }
  return [new Set(), words.length];
}

/** For each term of a search, the set of conditions that it matches. */
export function searchTerms(search) {
  const words = plain(search.replaceAll(";", "; ")).split(" ").filter(Boolean);
  const terms = [];
  while (words.length) {
    const isJoining = terms.length && ["and", ";", ","].includes(words[0]);
    const [found, length] = isJoining ? [null, 1] : firstTerm(words);
    if (found) terms.push(found);
    words.splice(0, length);
  }
  return terms;
}
