"""An edited tree, made again on other rows, for its honest score.

The questions set by hand stay, with those above them; where only the column was chosen, the cut is
found afresh. Every other branch is fitted again, to the size that it has.
"""

from dataclasses import replace

import numpy as np

from prunus.common.arrays import Array
from prunus.growing.sketch import Node, Question
from prunus.model.fitted import Model, Steering
from prunus.pruning.resize import resize
from prunus.steering import adjusting, onward
from prunus.steering.questions import best_question
from prunus.steering.recount import recount
from prunus.steering.rows import Workbench


def _fixed(model: Model, steering: Steering) -> Array:
    """Mark the splits that stay. A barred column needs the questions above its node too."""
    tree, barred = model.tree, [number for number, _ in steering.barred]
    above_bars = tree.parent[np.isin(model.node_numbers, barred) & (tree.depth > 0)]
    return tree.with_ancestors(np.append(np.flatnonzero(model.is_by_hand), above_bars))


def _asked_again(bench: Workbench, steering: Steering, node: int, rows: Array) -> Question:
    model = bench.model
    question = Question.at(model.tree, node)
    if not model.is_by_hand[node] or model.node_numbers[node] in steering.given_cuts:
        return question
    if not (found := best_question(bench, rows, question.column)):
        return question
    best = found[0]
    if best.swaps_sides(question, bench.data.matrix, rows):
        return replace(best, others_left=not best.others_left, blank_left=not best.blank_left)
    return best


def replay(bench: Workbench) -> Model:
    model, tree, steering = bench.model, bench.model.tree, bench.model.steering or Steering()
    fixed, nodes, waiting = _fixed(model, steering), list[Node](), [(0, bench.rows)]
    while waiting:
        node, rows = waiting.pop()
        if fixed[node]:
            question = _asked_again(bench, steering, node, rows)
            left = question.sends_left(bench.data.matrix, rows)
            both = (tree.right[node], rows[~left]), (node + 1, rows[left])
            sides = [(child, some) for child, some in both if some.size]
            if len(sides) == 2:  # or else these rows leave nothing to ask
                nodes.append(Node(question, int(model.node_numbers[node])))
            waiting += sides
            continue
        n_leaves, part = int((~tree.is_split[tree.subtree(node)]).sum()), None
        if n_leaves > 1 and not model.adjusted:
            part = onward.fit_at(bench, rows, int(tree.depth[node]), bench.barred_at(node))
        nodes += onward.nodes_from(bench, resize(part, n_leaves=n_leaves)) if part else [Node()]
    if model.adjusted:  # its terms were chosen on the held-out rows too
        bench, nodes = adjusting.searched_again(bench, nodes)
    return recount(bench, nodes, steering)
