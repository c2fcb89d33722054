"""The best question on each column at a node, as a table."""

import pandas as pd

from prunus.model.schema import Column
from prunus.steering.questions import best_question
from prunus.steering.rows import Workbench
from prunus.steering.sketch import Question
from prunus.tasks import wording_of
from prunus.views.conditions import Condition, Levels, Range
from prunus.views.words import phrases


def _left_side(column: Column, question: Question) -> Condition:
    if column.kind == "category":
        return Levels(column, question.blank_left, frozenset(question.levels), question.others_left)
    return Range(column, question.blank_left, high=question.threshold)


def candidates_table(bench: Workbench, number: int) -> pd.DataFrame:
    node, data, words = bench.find(number), bench.data, wording_of(bench.model)
    rows, shown, lines = bench.rows_at(node), words.shown[node], []
    amounts = data.task.amounts(data.y, shown)
    columns = bench.columns.tolist()
    for found in bench.workers.map(lambda column: best_question(bench, rows, column), columns):
        if found:
            (question, gain), column = found, data.schema.columns[found[0].column]
            left = question.sends_left(data.matrix, rows)
            line = [
                column.name,
                phrases.brief(_left_side(column, question)).removesuffix("*"),
                gain,
            ]
            for side in (rows[left], rows[~left]):
                line += [len(side), data.weight[side] @ amounts[side] / data.weight[side].sum()]
            lines.append(line)
    names = ["column", "question", "gain", "left_rows", "left_rate", "right_rows", "right_rate"]
    table = pd.DataFrame(lines, columns=names)
    table = table.assign(**{name: values[node] for name, values in words.rule_columns().items()})
    return table.sort_values("gain", ascending=False, kind="stable", ignore_index=True)
