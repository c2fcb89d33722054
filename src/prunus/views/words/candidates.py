"""The best question on each column at a node, as a table."""

import pandas as pd

from prunus.growing.sketch import Question
from prunus.model.schema import Column
from prunus.steering.rows import Workbench
from prunus.steering.suggestions import candidates
from prunus.views.conditions import Condition, Levels, Range
from prunus.views.words import phrases
from prunus.views.words.targets import wording_of


def _left_side(column: Column, question: Question) -> Condition:
    if column.kind == "category":
        return Levels(column, question.blank_left, frozenset(question.levels), question.others_left)
    return Range(column, question.blank_left, high=question.threshold)


def question_words(column: Column, question: Question, most_levels: int | None = None) -> str:
    return phrases.brief(_left_side(column, question), most_levels).removesuffix("*")


def candidates_table(bench: Workbench, number: int) -> pd.DataFrame:
    node, data, words = bench.find(number), bench.data, wording_of(bench.model)
    amounts = data.task.answers.amounts(data.y, words.figures.shown[node])
    rows, lines = bench.rows_at(node), []
    for question, gain in candidates(bench, node):
        column, left = data.schema.columns[question.column], question.sends_left(data.matrix, rows)
        line = [column.name, question_words(column, question), gain]
        for side in (rows[left], rows[~left]):
            line += [len(side), data.weight[side] @ amounts[side] / data.weight[side].sum()]
        lines.append(line)
    names = ["column", "question", "gain", "left_rows", "left_rate", "right_rows", "right_rate"]
    table = pd.DataFrame(lines, columns=names)
    return table.assign(**{name: values[node] for name, values in words.figures.subjects().items()})
