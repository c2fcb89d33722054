"""The tree in Graphviz's language."""

from prunus.common.messages import counted
from prunus.model.fitted import Model
from prunus.views.conditions import last_step, walk
from prunus.views.words import findings, phrases
from prunus.views.words.adjustments import AdjustmentWords
from prunus.views.words.targets import wording_of


def _quoted(*lines: str, end: str = "\\n") -> str:
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
    return '"' + end.join(line.translate(escapes) for line in lines) + '"'


def to_dot(model: Model) -> str:
    tree, numbers, wording = model.tree, model.node_numbers, wording_of(model)
    words = AdjustmentWords.of(model) if model.adjusted else None
    lines = [
        "digraph tree {",
        f"  rankdir=LR; label={_quoted(*phrases.footnotes(model), *findings.caveats(model))};",
        '  node [shape=box, style=rounded, fontname="Helvetica"];',
        '  edge [fontname="Helvetica"];',
    ]
    for node, rule in walk(model):
        rows = counted(tree.n_rows[node], "row")
        start = [f"start at {words.start(node)}"] if words and not tree.is_split[node] else []
        label = _quoted(f"[{numbers[node]}] {wording.outcome(node)}", rows, *start)
        style = "" if tree.is_split[node] else ', style="rounded,filled"'
        lines.append(f"  {numbers[node]} [label={label}{style}];")
        if node:
            asked = phrases.hand_mark(model, node) + phrases.complete(last_step(model, node, rule))
            edge = f"{numbers[tree.parent[node]]} -> {numbers[node]}"
            lines.append(f"  {edge} [label={_quoted(asked)}];")
    if words and (listed := words.lines()):
        label = _quoted(*listed, "", end="\\l")
        lines.append(f'  adjustments [label={label}, shape=note, style=""];')
    return "\n".join([*lines, "}", ""])
