"""How fast the page of `prunus explore` answers: python benchmarks/explore.py

Each action is timed in Chromium, from the click until the new page is drawn. No action is repeated,
so none is answered from what an earlier one found.
"""

import shutil
import statistics

import pandas as pd
from common import classes, print_header, print_row, seconds
from playwright.sync_api import sync_playwright

import prunus

TIMED_CLICK = """async (element) => {
  const start = performance.now(), page = document.querySelector("#page");
  const isIdle = (done) => new MutationObserver(() => page.ariaBusy === "false" && done());
  const drawn = new Promise((done) => isIdle(done).observe(page, { attributes: true }));
  element.click();
  await drawn;
  page.getBoundingClientRect();  // lay it out
  return (performance.now() - start) / 1000;
}"""


def measure(tab, start):
    def click(selector):
        took = tab.locator(selector).evaluate(TIMED_CLICK, timeout=5000)
        if error := tab.text_content("#error"):
            raise RuntimeError(error)
        return took

    click(f"#start-{start}")
    times = {"A click on a node": [], "A split by a candidate": [], "The Split button": []}
    for _ in range(5 * (start == "root")):
        times["The Split button"].append(click("#split-best"))
    for place in range(1, 11):
        times["A click on a node"].append(click(f"#tree li >> nth={place}"))
    for place in range(0, 10, 2):
        click(f"#tree li:not(.open) >> nth={place}")
        times["A split by a candidate"].append(click("#candidates [data-act=split] >> nth=0"))
    for _ in range(5 * (start != "root")):
        times["The Split button"].append(click("#split-best"))
    n_groups = tab.text_content("#n-groups")
    click("#columns")
    return times, n_groups


if __name__ == "__main__":
    X, y = classes(100_000)
    X = pd.DataFrame(X).add_prefix("c")
    fit = seconds(lambda: prunus.PrunedTreeClassifier().fit(X, y), budget=10)
    explorer = prunus.explore(X, y, browser=False, block=False)
    print_header("Action", "Start", "Median", "Slowest", f"As shares of a default fit, {fit:.2f} s")
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        tab.goto(explorer.url)
        for start in ("root", "automatic"):
            times, n_groups = measure(tab, start)
            for action, each in times.items():
                pair = statistics.median(each), max(each)
                shares = " and ".join(f"{x / fit:.2f}" for x in pair)
                print_row(
                    action, f"{start}, to {n_groups} groups", *(f"{x:.2f} s" for x in pair), shares
                )
    explorer.close()
