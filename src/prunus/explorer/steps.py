"""One step: what was asked for, and the tree that it gave."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, TypeAlias, TypeVar

from prunus.common import bounds, formats
from prunus.common.messages import InputError
from prunus.common.workers import Workers
from prunus.diagnostics.labelled import Labelled
from prunus.diagnostics.validation import Validation, validate
from prunus.explorer.setup import Setup, call
from prunus.model.file_format import Index
from prunus.model.fitted import Model
from prunus.model.schema import Record
from prunus.predicting import deciding
from prunus.pruning.resize import resize
from prunus.steering import edits, suggestions
from prunus.steering.rows import Workbench

T = TypeVar("T")
Beginning: TypeAlias = Literal["automatic", "root", "saved"]


class Move(Record, frozen=True):
    """All that it takes to repeat a step. Columns, levels and classes go by their positions."""

    name: Literal["start", "split", "grow", "prune", "decide"]
    node: Index = 0
    column: int | None = None  # without one, a split asks the question that gains most
    threshold: int | float | str | None = None
    levels: tuple[int, ...] | None = None
    blanks: str | None = None
    top: float | None = None
    event: int | None = None
    start: Beginning = "automatic"


def among(items: Sequence[T], place: int | None, what: str) -> T:
    """Return the item at a position that came from outside the program."""
    if place is None or not 0 <= place < len(items):
        raise InputError(f"There is no such {what}.")
    return items[place]


def _highest_asking(model: Model, names: Sequence[str]) -> list[int]:
    """Return the numbers of the nodes that ask about these columns, and lie under no other such."""
    tree, columns = model.tree, list(map(model.schema.position, names))
    asking = {node for node in tree.splits.tolist() if tree.column[node] in columns}
    highest = (node for node in sorted(asking) if asking.isdisjoint(tree.path(node)[:-1]))
    return [int(model.node_numbers[node]) for node in highest]


def _is_adjusted_by(model: Model, names: Sequence[str]) -> bool:
    return any(model.schema.names[x.term.column] in names for x in model.adjustments)


def _pruned(
    model: Model, nodes: list[int], setup: Setup, bench: Callable[[Model], Workbench]
) -> tuple[Model, list[str]]:
    """Return a model without the branches under some nodes, if any, and the calls that give it.

    With adjustments, the amounts are then fitted again, as after every other edit.
    """
    calls = []
    budget = model.decision.top if model.adjusted and model.decision else None
    if budget is not None:  # it cannot be worked out between the cut and the refresh
        model = deciding.decide(model, threshold=0.5)
        calls.append(call("decide", threshold=0.5))
    if nodes:
        model = resize(model, nodes=nodes)
        calls.append(call("prune", nodes=nodes))
    if model.adjusted:
        model = edits.refresh(bench(model))
        calls.append(setup.on_rows("refresh"))
    if budget is not None:
        model = deciding.decide(model, top=budget)
        calls.append(call("decide", top=budget))
    return model, calls


@dataclass(frozen=True, eq=False)
class Rows:
    """The rows of one start, read once. Reading them is most of the cost of an edit."""

    setup: Setup
    start: Model
    is_from_saved: bool
    _benches: dict[bool, Workbench] = field(default_factory=dict)
    _latest: list[tuple[Validation, Validation]] = field(default_factory=list)
    memory: suggestions.Memory = field(default_factory=dict)

    @cached_property
    def labelled(self) -> tuple[Labelled, Labelled]:
        return self.setup.labelled(self.start, self.is_from_saved)

    @property
    def has_seen_aside(self) -> bool:
        """Whether the starting tree is known to have learned from the rows set aside."""
        return self.is_from_saved and self.labelled[1].overlap.is_certain

    def validations(self, model: Model) -> tuple[Validation, Validation]:
        """Validate a model on the training rows, and on the rows set aside."""
        for results in self._latest:
            if results[0].model is model:
                return results
        results = validate(model, self.labelled[0]), validate(model, self.labelled[1])
        self._latest[:] = [results]  # only one is remembered, since it is as long as the table
        return results

    @cached_property
    def _root_losses(self) -> list[float]:
        root = replace(self.start, cut=self.start.cut & False, adjusted=None, adjusted_sizes=())
        return [result.loss or 1.0 for result in self.validations(root)]

    def losses(self, model: Model) -> tuple[float, float]:
        """Return a model's loss in training and on the rows set aside, as shares of the root's."""
        roots, (train, aside) = self._root_losses, self.validations(model)
        return train.loss / roots[0], aside.loss / roots[1]

    def bench(self, model: Model, with_folds: bool = False) -> Workbench:
        with_folds &= self.setup.named(True) != self.setup.named()
        if with_folds not in self._benches:
            rows = self.setup.rows(self.start, with_folds)
            self._benches[with_folds] = Workbench.of(self.start, rows)
        workers = Workers.from_n_jobs(self.setup.source.options.n_jobs)
        return replace(self._benches[with_folds], model=model, workers=workers)


@dataclass(frozen=True, eq=False)
class Step:
    rows: Rows
    move: Move
    model: Model
    method: str  # the call that takes it, as Python; empty for a start that needs none
    words: str
    losses: tuple[float, float]  # see `Rows.losses`

    @classmethod
    def _of(cls, rows: Rows, move: Move, model: Model, method: str, words: str) -> "Step":
        remedy = "Prune first, or grow from a smaller branch."
        bounds.refuse_above(bounds.MAX_PAGE_LEAVES, model.n_leaves, "Groups on one page", remedy)
        return cls(rows, move, model, method, words, rows.losses(model))

    @classmethod
    def first(cls, setup: Setup, start: Beginning) -> "Step":
        """Start from the automatic tree, from the root alone, or from the saved tree."""
        model = setup.check_saved() if start == "saved" else setup.fit()
        what, calls = "the saved tree" if start == "saved" else "the automatic tree", []
        if start == "saved":
            left_out = [name for name in model.schema.names if name in setup.roles.ignore]
            setup = replace(setup, blanked=tuple(left_out)) if left_out else setup
        most = 1 if start == "root" else bounds.MAX_PAGE_LEAVES
        nodes: list[int] = []
        if start == "root" and model.adjusted:  # its other sizes have fewer adjustments
            nodes = [0] if model.n_leaves > 1 else []
            what = "the root alone, with the automatic tree's adjustments"
        elif model.n_leaves > most:
            model = resize(model, n_leaves=most)
            calls.append(call("prune", n_leaves=most))
            what = "the root alone" if start == "root" else f"{what}, pruned to fit the page"
        if asking := _highest_asking(model, setup.blanked):
            nodes = asking
            what += ", pruned wherever it asked about a column that is left out"
        if loses_terms := _is_adjusted_by(model, setup.blanked):
            what += ", without its adjustments by a column that is left out"
        if nodes or loses_terms or (model.adjusted and not model.adjusted.own):
            model, more = _pruned(
                model, nodes, setup, lambda x: Workbench.of(x, setup.rows(x, with_folds=False))
            )
            calls += more
        words = f"Started from {what}."
        if start != "saved" and model.options.adjustments and not model.adjusted:
            words += " The plain tree was kept, with no adjustments."
        rows, move = Rows(setup, model, start == "saved"), Move("start", start=start)
        return cls._of(rows, move, model, ".".join(calls), words)

    @property
    def is_start(self) -> bool:
        return self.move.name == "start"

    @property
    def code(self) -> str:
        """The line of Python that takes this step."""
        setup, subject = self.rows.setup, "model"
        if self.is_start and self.move.start == "saved":
            subject = setup.source.code_for_saved()
        elif self.is_start:
            subject = setup.on_rows("model.fit", with_folds=True)
        return f"model = {subject}.{self.method}" if self.method else f"model = {subject}"

    def then(self, move: Move) -> "Step":
        """Return the step that a move makes from this one."""
        takers = {
            "split": self._split,
            "grow": self._grow,
            "prune": self._prune,
            "decide": self._decide,
        }
        return takers[move.name](move)

    def _edited(self, move: Move, model: Model, **keywords: Any) -> "Step":
        assert model.steering
        with_folds = move.name == "grow"
        method = self.rows.setup.on_rows(
            move.name, str(move.node), with_folds=with_folds, **keywords
        )
        return self._of(self.rows, move, model, method, model.steering.edits[-1].words)

    def _split(self, move: Move) -> "Step":
        bench = self.rows.bench(self.model)
        if move.column is None:
            return self._edited(move, edits.split(bench, move.node))
        column = among(bench.data.schema.columns, move.column, "column")
        cut: dict[str, Any] = {"threshold": move.threshold, "levels": None, "blanks": move.blanks}
        if move.levels is not None:
            cut["levels"] = [among(column.levels, place, "level") for place in move.levels]
        cut = {name: value for name, value in cut.items() if value is not None}
        model = edits.split(bench, move.node, move.column, **cut)
        return self._edited(move, model, column=column.name, **cut)

    def _grow(self, move: Move) -> "Step":
        model = edits.grow(self.rows.bench(self.model, with_folds=True), move.node)
        if model.n_leaves == self.model.n_leaves:
            raise InputError(
                f"No further split under node {move.node} pays for itself, in a tree of this size."
            )
        return self._edited(move, model)

    def _prune(self, move: Move) -> "Step":
        model, calls = _pruned(self.model, [move.node], self.rows.setup, self.rows.bench)
        return self._of(self.rows, move, model, ".".join(calls), f"Node {move.node} was pruned.")

    def _decide(self, move: Move) -> "Step":
        what, key = ("cut-off", "threshold") if move.top is None else ("budget", "top")
        decision = {key: getattr(move, key)}
        if move.event is not None:
            decision["event_class"] = among(self.model.target.classes, move.event, "class")
        model = deciding.decide(self.model, **decision)
        said = f"The {what} is now {formats.percent(decision[key], 1)}."
        words = " ".join([said, *deciding.decision_notes(model)])
        return self._of(self.rows, move, model, call("decide", **decision), words)
