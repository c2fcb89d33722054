"""One analyst's work, and the one action that may be running on it."""

import contextlib
import logging
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import msgspec

from prunus.common.atomic import PathLike
from prunus.common.messages import InputError
from prunus.common.workers import Advance, progress
from prunus.data.roles import READINGS, Roles
from prunus.diagnostics.checkup import check_up
from prunus.diagnostics.refitting import Refitter
from prunus.explorer.page import render_page, render_panel
from prunus.explorer.setup import Setup, Source
from prunus.explorer.state import State
from prunus.explorer.work import Work
from prunus.model.roles import ROLES
from prunus.model.saving import save_model
from prunus.pruning.resize import sizes_of
from prunus.steering.rows import repeatable
from prunus.views.page.report import render_report


class Action(msgspec.Struct, forbid_unknown_fields=True):
    """A request from the page. Columns, levels and classes go by their places, never by text."""

    name: str
    node: int = 0
    column: int | None = None
    threshold: int | float | str | None = None
    levels: list[int] | None = None
    blanks: str | None = None
    top: float | None = None
    event: int | None = None
    uses: list[str] = []  # by column of the table: a role, a way to read it, or ""
    task: str | None = None
    start: str = "automatic"


class View(NamedTuple):
    html: str
    panel: str = ""
    node: int | None = None  # the number of the one that is selected


class _CancelledError(Exception):
    """The exception that ends the work of an action that was cancelled."""


@dataclass(eq=False)
class Job:
    label: str = "Working"
    done: int = 0
    total: int | None = None
    is_cancelled: bool = False
    ended: threading.Event = field(default_factory=threading.Event)

    @contextlib.contextmanager
    def track(self, label: str, total: int | None) -> Iterator[Advance]:
        def advance(steps: int) -> None:
            if self.is_cancelled:
                raise _CancelledError
            self.done += steps

        self.label, self.done, self.total = label, 0, total
        advance(0)
        yield advance
        self.total = None


def _among(items: Any, place: int | None, what: str) -> Any:
    if place is None or not 0 <= place < len(items):
        raise InputError(f"There is no such {what}. Reload the page.")
    return items[place]


def _roles(action: Action, names: list[str]) -> Roles:
    if len(action.uses) != len(names) or action.task not in (None, "classification", "regression"):
        raise InputError("That does not match the table. Reload the page.")
    having = {
        use: [x for x, own in zip(names, action.uses, strict=True) if own == use]
        for use in ("target", *ROLES, *READINGS)
    }
    for role in ("target", *ROLES):
        if having[role][1:]:
            raise InputError(f"Only one column can be the {role}, but {len(having[role])} are.")
    given = {role: having[role][0] for role in ("target", *ROLES) if having[role]}
    return Roles(given, action.task, *(having[reading] for reading in READINGS))


def _split(work: Work, action: Action) -> Work:
    column = _among(work.rows.bench(work.model).data.schema.columns, action.column, "column")
    levels = action.levels and [_among(column.levels, x, "level") for x in action.levels]
    cut = {"threshold": action.threshold, "levels": levels, "blanks": action.blanks}
    given = {name: x for name, x in cut.items() if x is not None}
    return work.split(action.node, action.column or 0, **given)


def _decide(work: Work, action: Action) -> Work:
    decision = {"threshold": action.threshold} if action.top is None else {"top": action.top}
    if action.event is not None:
        decision["event_class"] = _among(work.model.target.classes, action.event, "class")
    return work.decide(**decision)


_STEPS: dict[str, Callable[[Work, Action], Work]] = {
    "select": lambda work, action: work.select(action.node, action.column),
    "split": _split,
    "split_best": lambda work, action: work.split_best(),
    "grow": lambda work, action: work.grow(action.node),
    "prune": lambda work, action: work.prune(action.node),
    "prune_weakest": lambda work, action: work.prune_weakest(),
    "decide": _decide,
    "undo": lambda work, action: work.at(work.place - 1),
    "redo": lambda work, action: work.at(work.place + 1),
}


class Session:
    """One analyst's state, and the running of actions on it.

    An action gives a whole new state, which replaces the old one only once it is rendered.
    """

    def __init__(self, source: Source, roles: Roles, output: PathLike | None) -> None:
        self.state = State(Setup(source, roles), output)
        self.view, self.error = View(render_page(self.state)), ""
        self.job: Job | None = None
        self._lock = threading.Lock()

    def _after(self, action: Action, job: Job) -> State:
        state = replace(self.state, said="", report=None)
        source, work = state.setup.source, state.work
        if action.name in ("read", "start"):
            state = replace(state, setup=Setup(source, _roles(action, source.frame.names)))
            if action.name == "read":
                return state
            if state.setup.roles.target is None:
                raise InputError("Choose the target first: the column to predict.")
            started = Work.started(state.setup, action.start)
            return replace(state, work=started, former=work or state.former, shows_columns=False)
        if work is None:
            raise InputError("Start a tree first.")
        if action.name in ("columns", "tree"):
            return replace(state, setup=work.rows.setup, shows_columns=action.name == "columns")
        if action.name == "undo" and not work.place and state.former:
            former, said = state.former, "This is the tree from before the last start."
            return replace(state, work=former, former=work, setup=former.rows.setup, said=said)
        if action.name in ("save", "report"):
            return self._delivered(state, work, action.name, job)
        if action.name not in _STEPS:
            raise InputError(f"There is no action {action.name!r}.")
        return replace(state, work=_STEPS[action.name](work, action))

    def _delivered(self, state: State, work: Work, what: str, job: Job) -> State:
        model = work.model
        if what == "report":
            rows = work.rows.setup.rows(model, with_folds=True)
            checkup = check_up(Refitter.of(rows, repeatable(model.options), model), model)
            with job.track("Writing the report", None):
                return replace(state, report=render_report(model, checkup, work.rows.labelled[1]))
        if state.output is None:
            raise InputError("No file was named to save to. Download the model instead.")
        save_model(model, sizes_of(model), state.output)
        return replace(state, saved=model, said=f"Saved to {state.output}.")

    def _run(self, action: Action, job: Job) -> None:
        progress.set(job.track)
        state, view, error = self.state, self.view, ""
        try:
            after = self._after(action, job)
            html = view.html if action.name == "select" else render_page(after)
            selected = after.work.node if after.work else None
            state, view = after, View(html, render_panel(after), selected)
        except (InputError, OSError, _CancelledError) as problem:
            error = str(problem)
        except Exception as problem:  # the page must outlive any fault, since it holds the work
            logging.getLogger("prunus").exception("The action %r failed.", action.name)
            fault = type(problem).__name__
            error = f"That failed, by a fault of prunus ({fault}). Nothing is lost."
        with self._lock:
            if self.job is job:
                self.state, self.view, self.error, self.job = state, view, error, None
        job.ended.set()

    def begin(self, action: Action) -> Job:
        """Start an action and return its job.

        If a job is still running, the action is dropped and that job is returned.
        """
        with self._lock:
            if self.job is None:
                self.job = Job()
                threading.Thread(target=self._run, args=(action, self.job), daemon=True).start()
            return self.job

    def cancel(self) -> None:
        with self._lock:
            if job := self.job:
                job.is_cancelled = True
                self.job, self.error = None, "Cancelled. Nothing has changed."
                job.ended.set()
