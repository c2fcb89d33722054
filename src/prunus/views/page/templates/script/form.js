// The form for one case: what stands in it, as it was typed and as the model encodes it.

import { all, element, one, setValue, units } from "./page.js";

export const form = one("#case");
export const caseInputs = new Map(
  all("#case label").map((label) => [Number(label.dataset.column), one("input, select", label)]),
);

/** What stands in the form, by column. */
export function enteredValues() {
  const filled = [...caseInputs].filter(([, input]) => input.value !== "");
  return new Map(filled.map(([column, input]) => [column, input.value]));
}

export function fillForm(entered) {
  for (const [column, input] of caseInputs) {
    setValue(input, entered?.get(column) ?? "");
    if (input.selectedIndex === -1) input.value = ""; // the column has no such level
  }
}

/** A column's value as the model encodes it, or NaN for a blank. */
export function valueOf(column) {
  const input = caseInputs.get(column);
  if (input.value === "") return NaN;
  if (input.matches("select")) return Number(input.value);
  if (units[column] !== null) return input.valueAsNumber * units[column];
  const day = input.valueAsDate;
  return 12 * (day.getUTCFullYear() - 1970) + day.getUTCMonth();
}

/** A column's value as it was entered, to follow the condition that it met. */
export function valueHere(column) {
  const input = caseInputs.get(column);
  const value = input.value && (input.selectedOptions?.[0].textContent ?? input.value);
  return element("span", "soft", `(here: ${value || "blank"})`);
}
