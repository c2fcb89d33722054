// The files that the page hands over: the picture, the tables and the SQL.

import { dataOf, one, setValue, state } from "./page.js";

const { files, lines } = dataOf("download");

function fileText(name) {
  const places = files[name === "sql" ? state.dialect : name][state.size];
  return places.map((place) => lines[place]).join("\n");
}

export function download(name, fileName) {
  const type = name === "picture" ? "image/svg+xml" : "text/plain";
  const href = URL.createObjectURL(new Blob([fileText(name)], { type }));
  Object.assign(document.createElement("a"), { href, download: fileName }).click();
}

export async function copy(name) {
  try {
    await navigator.clipboard.writeText(fileText(name));
    one("#copied").textContent = "Copied.";
  } catch {
    one("#copied").textContent = "This browser does not let the page copy. Use Download.";
  }
}

export function renderFiles() {
  setValue(one("#dialect"), state.dialect);
  one("#print-sql").checked = state.printsSql;
  one("#query").classList.toggle("screen", !state.printsSql);
  one("#sql").textContent = fileText("sql");
  one("#copied").textContent = "";
}
