// The state in the address's fragment, as in "#trust&size=5&budget=0.2", so that a link keeps it.

import { caseInputs } from "./form.js";
import { all, firstState, one, sizes, state } from "./page.js";

const PAUSE = 150; // milliseconds; browsers refuse a flood of changes to the address
const { report } = document.body.dataset;
let pendingAddress;

// A notebook's frame has no address of its own.
export const hasAddress = location.protocol !== "about:";

function fieldsOf(shown) {
  const fields = {
    size: sizes[shown.size].count,
    budget: shown.budget,
    picked: shown.listsAllPicked ? "all" : "first",
    search: shown.search,
    sort: `${shown.sort.descending ? "-" : ""}${shown.sort.key}`,
    groups: shown.listsAll ? "all" : "first",
    open: [...shown.opened].sort((a, b) => a - b).join("."),
    dialect: shown.dialect,
    sql: shown.printsSql ? "print" : "screen",
    case: shown.entered ? "on" : "off",
  };
  for (const [column, value] of shown.entered ?? []) fields[`c${column}`] = value;
  return fields;
}

/** Write what differs from the first state, after the id of a place on the page, if given. */
export function saveAddress(place = "") {
  const usual = fieldsOf({ ...firstState(), opened: sizes[state.size].overview });
  const changed = Object.entries(fieldsOf(state)).filter(([name, x]) => x !== usual[name]);
  // Nodes and levels go by numbers, which mean something else in another report at this address.
  if (changed.some(([name]) => ["open", "case"].includes(name))) changed.push(["of", report]);
  const fragment = [place, String(new URLSearchParams(changed))].filter(Boolean).join("&");
  clearTimeout(pendingAddress);
  if (!hasAddress) return;
  const address = Object.assign(new URL(location.href), { hash: fragment });
  pendingAddress = setTimeout(() => history.replaceState(null, "", address), PAUSE);
}

/** The element that the fragment leads with, if any. */
export function placeInAddress() {
  const [id] = location.hash.slice(1).split("&");
  return id ? document.getElementById(id) : null;
}

/** The state that the fragment holds. What this page does not offer is left as it starts. */
export function stateInAddress() {
  const fields = new URLSearchParams(location.hash.slice(1));
  if (fields.has("of") && fields.get("of") !== report) ["open", "case"].forEach((x) => fields.delete(x));
  const first = firstState();
  const offered = (name, selector) =>
    all(selector).find((option) => option.value === fields.get(name))?.value ?? first[name];
  const named = sizes.findIndex(({ count }) => String(count) === fields.get("size"));
  const place = named < 0 ? first.size : named;
  const opened = fields.get("open")?.split(".").filter((x) => /^\d+$/.test(x)).map(Number);
  const key = fields.get("sort")?.replace(/^-/, "");
  const isSortable = all("#groups th button").some((button) => button.dataset.sort === key);
  const entered = [...caseInputs.keys()].map((column) => [column, fields.get(`c${column}`)]);
  const follows = caseInputs.size > 0 && fields.get("case") === "on";
  return {
    size: place,
    opened: new Set(opened?.filter((node) => node in sizes[place].folds) ?? sizes[place].overview),
    budget: offered("budget", "#budget option"),
    listsAllPicked: fields.get("picked") === "all",
    sort: isSortable ? { key, descending: fields.get("sort") !== key } : first.sort,
    search: (fields.get("search") ?? "").slice(0, one("#search").maxLength),
    listsAll: fields.get("groups") === "all",
    entered: follows ? new Map(entered.filter(([, value]) => value)) : null,
    dialect: offered("dialect", "#dialect option"),
    printsSql: fields.get("sql") === "print",
  };
}
