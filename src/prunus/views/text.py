"""The tree as text."""

from prunus.messages import counted
from prunus.model.fitted import Model
from prunus.views import phrases
from prunus.views.conditions import last_step, walk
from prunus.views.verdict import Voice

_DEEPEST_INDENT = 40


def _groups_below(model: Model, node: int) -> int:
    return int((~model.tree.is_split[model.tree.subtree(node)]).sum())


def tree_text(model: Model, max_depth: int | None = None, most_levels: int | None = None) -> str:
    """A line a node: its number, its condition and, in a leaf, the answer."""
    tree, voice = model.tree, Voice(model)
    lines, starred = [], False
    rails: list[str] = []  # by depth: whether a sibling is still to come
    for node, rule in walk(model):
        depth = int(tree.depth[node])
        if max_depth is not None and depth > max_depth:
            continue
        words, indent = "all rows", ""
        if node:
            words = phrases.brief(last_step(model, node, rule), most_levels)
            first = tree.parent[node] == node - 1
            del rails[depth - 1 :]
            indent = "".join(rails[:_DEEPEST_INDENT]) + ("├─ " if first else "└─ ")
            indent += f"(depth {depth}) " * (depth > _DEEPEST_INDENT)
            rails.append("│  " if first else "   ")
        starred |= words.endswith("*")
        line = f"{indent}[{model.node_numbers[node]}] {words}"
        if node == 0 or not tree.is_split[node] or depth == max_depth:
            line += f" → {voice.outcome(node)}, {counted(tree.n_rows[node], 'row')}"
        if tree.is_split[node] and depth == max_depth:
            line += f" in {_groups_below(model, node):,} groups not shown"
        lines.append(line)
    return "\n".join([*lines, *[phrases.STAR_NOTE] * starred, *voice.caveats()])


def indented_text(
    model: Model, max_depth: int, spacing: int, decimals: int, show_weights: bool
) -> str:
    """The layout of scikit-learn's `export_text`."""
    tree, voice = model.tree, Voice(model, decimals)

    def line(depth: int, words: str) -> str:
        return f"{('|' + ' ' * spacing) * depth}|{'-' * spacing} {words}\n"

    def answer(node: int) -> str:
        if not voice.n_classes:
            return f"value: [{tree.value[node, 0]:.{decimals}f}]"
        weights = ", ".join(f"{w:.{decimals}f}" for w in tree.observed[node] * tree.weight[node])
        return f"weights: [{weights}] " * show_weights + f"class: {voice.decision(node)}"

    lines = []
    for node, rule in walk(model):
        depth = int(tree.depth[node])
        if depth > max_depth + 1:
            continue
        if node:
            lines.append(line(depth - 1, phrases.complete(last_step(model, node, rule))))
        if not tree.is_split[node]:
            lines.append(line(depth, answer(node)))
        elif depth > max_depth:
            lines.append(line(depth, f"truncated branch of {_groups_below(model, node)} leaves"))
    return "".join(lines) + "".join(f"{caveat}\n" for caveat in voice.caveats())
