"""The tree as text."""

from prunus.common.messages import counted
from prunus.model.fitted import Model
from prunus.predicting.deciding import budget_summary
from prunus.views.conditions import last_step, n_leaves_below, walk
from prunus.views.words import findings, phrases
from prunus.views.words.adjustments import AdjustmentWords
from prunus.views.words.departures import departure_notes
from prunus.views.words.splits import split_figures
from prunus.views.words.targets import wording_of

_DEEPEST_INDENT = 40


def tree_text(model: Model, max_depth: int | None = None, most_levels: int | None = None) -> str:
    """Write a tree with a line for each node: its number, condition, figures and any answer."""
    tree, wording = model.tree, wording_of(model)
    lines, adjustments = [], AdjustmentWords.of(model) if model.adjusted else None
    listed = adjustments.lines(most_levels) if adjustments else []
    conditions = list(listed)
    rails: list[str] = []  # by depth: whether a sibling is still to come
    for node, rule in walk(model):
        depth = int(tree.depth[node])
        if max_depth is not None and depth > max_depth:
            continue
        words, indent = "all rows", ""
        if node:
            words = phrases.step(model, node, rule, most_levels)
            first = tree.parent[node] == node - 1
            del rails[depth - 1 :]
            indent = "".join(rails[:_DEEPEST_INDENT]) + ("├─ " if first else "└─ ")
            if depth > _DEEPEST_INDENT:
                indent += f"(depth {depth}) "
            rails.append("│  " if first else "   ")
        conditions.append(words)
        line = f"{indent}[{model.node_numbers[node]}] {words}"
        rows = counted(tree.n_rows[node], "row")
        if tree.is_split[node] and depth == max_depth:
            groups = f"{n_leaves_below(model, node):,} groups not shown"
            line += f" … {wording.folded(node)}, {rows} in {groups}"
        elif tree.is_split[node]:
            line += f" ({rows}: {split_figures(wording, model, node)})"
        else:
            line += f" → {wording.outcome(node)}, {rows}"
            if adjustments:
                line += f"; start at {adjustments.start(node)}"
            elif len(model.target.classes) > 2:
                line += f": {', '.join(wording.observed(node))}"
        lines.append(line)
    lines += listed + phrases.footnotes(model, conditions) + findings.caveats(model)
    return "\n".join(lines + budget_summary(model) + departure_notes(model))


def indented_text(
    model: Model, max_depth: int, spacing: int, decimals: int, show_weights: bool
) -> str:
    """Write a tree in the layout of scikit-learn's `export_text`."""
    tree, wording = model.tree, wording_of(model, decimals)
    adjustments = AdjustmentWords.of(model) if model.adjusted else None

    def line(depth: int, words: str) -> str:
        return f"{('|' + ' ' * spacing) * depth}|{'-' * spacing} {words}\n"

    lines = []
    for node, rule in walk(model):
        depth = int(tree.depth[node])
        if depth > max_depth + 1:
            continue
        if node:
            lines.append(line(depth - 1, phrases.complete(last_step(model, node, rule))))
        if adjustments and not tree.is_split[node]:
            lines.append(line(depth, f"start: {adjustments.start(node)}"))
        elif not tree.is_split[node]:
            lines.append(line(depth, wording.as_in_sklearn(node, show_weights)))
        elif depth > max_depth:
            lines.append(line(depth, f"truncated branch of {n_leaves_below(model, node)} leaves"))
    listed = adjustments.lines() if adjustments else []
    notes = phrases.usual_notes(model) + findings.caveats(model)
    return "".join(lines) + "".join(f"{x}\n" for x in (*listed, *notes))
