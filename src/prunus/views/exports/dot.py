"""The tree in Graphviz's language."""

from prunus.messages import counted
from prunus.model.fitted import Model
from prunus.views import phrases
from prunus.views.conditions import last_step, walk
from prunus.views.verdict import Voice


def _quoted(*lines: str) -> str:
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
    return '"' + "\\n".join(line.translate(escapes) for line in lines) + '"'


def to_dot(model: Model) -> str:
    tree, numbers, voice = model.tree, model.node_numbers, Voice(model)
    lines = [
        "digraph tree {",
        f"  rankdir=LR; label={_quoted(*voice.caveats())};",
        '  node [shape=box, style=rounded, fontname="Helvetica"];',
        '  edge [fontname="Helvetica"];',
    ]
    for node, rule in walk(model):
        label = _quoted(
            f"[{numbers[node]}] {voice.outcome(node)}", counted(tree.n_rows[node], "row")
        )
        style = "" if tree.is_split[node] else ', style="rounded,filled"'
        lines.append(f"  {numbers[node]} [label={label}{style}];")
        if node:
            words = _quoted(phrases.complete(last_step(model, node, rule)))
            lines.append(f"  {numbers[tree.parent[node]]} -> {numbers[node]} [label={words}];")
    return "\n".join([*lines, "}", ""])
