"""What the page can ask for, and the state that each request gives."""

import copy
from collections.abc import Callable
from dataclasses import replace

import msgspec

from prunus.common.messages import InputError, counted
from prunus.diagnostics.checkup import check_up
from prunus.diagnostics.refitting import Refitter
from prunus.explorer.job import Job
from prunus.explorer.keeper import Keeper
from prunus.explorer.overfitting import Overfitting
from prunus.explorer.setup import Setup
from prunus.explorer.state import State
from prunus.explorer.steps import Beginning, Move, Step, among
from prunus.explorer.work import Work
from prunus.model.file_format import Index
from prunus.model.saving import save_model
from prunus.pruning.resize import sizes_of
from prunus.steering.rows import repeatable
from prunus.views.page.report import render_report


class Action(msgspec.Struct, forbid_unknown_fields=True):
    """A request from the page. Columns, levels and classes go by their places, never by text."""

    name: str
    seen: int | None = None  # the revision of the page that it was made on
    node: Index = 0
    column: int | None = None
    threshold: int | float | str | None = None
    levels: tuple[int, ...] | None = None
    blanks: str | None = None
    top: float | None = None
    event: int | None = None
    uses: list[str] = []  # see `Setup.uses`
    task: str | None = None
    adjusts: bool | None = None  # whether a new start may have adjustments; by default as before
    start: Beginning = "automatic"
    place: int | None = None  # of a step, or of an offer


def _split(work: Work, action: Action) -> Work:
    if action.levels == ():
        raise InputError("Put at least one level on the first side.")
    cut = action.threshold, action.levels, action.blanks
    return work.after(Move("split", action.node, action.column, *cut))


def _decide(work: Work, action: Action) -> Work:
    move = Move("decide", threshold=action.threshold, top=action.top, event=action.event)
    return work.after(move)


_ON_WORK: dict[str, Callable[[Work, Action], Work]] = {
    "select": lambda work, action: work.select(action.node, action.column),
    "split": _split,
    "split_best": lambda work, action: work.split_best(),
    "grow": lambda work, action: work.after(Move("grow", action.node)),
    "prune": lambda work, action: work.after(Move("prune", action.node)),
    "prune_weakest": lambda work, action: work.prune_weakest(),
    "decide": _decide,
    "undo": lambda work, action: work.undo(),
    "redo": lambda work, action: work.redo(),
    "go_to": lambda work, action: work.at(action.place),
    "tree": lambda work, action: work,
}


def _with_more_work(state: State, more: Work) -> State:
    work = state.work.followed_by(more) if state.work else more
    return replace(state, work=work, shows_columns=False)


def _taken_back(state: State, place: int | None, keeper: Keeper, job: Job) -> State:
    offer = keeper.latest(among(state.offers, place, "work"))
    with job.track("Making your steps again", len(offer.record.steps)) as advance:
        work, doubts = keeper.recorder.replay(offer.record, advance)
    said = f"Your work is back, with {counted(len(work.steps) - 1, 'step')}."
    then, now = work.rows.setup.source, state.setup.source
    if then.options is not now.options or then.other is not now.other:
        said += " It keeps the options and the rows set aside that it had then."
    state = _with_more_work(state, work)
    return replace(state, said=said, doubts=doubts, replaced=None if doubts else offer)


def _with_report(state: State, work: Work, job: Job) -> State:
    model = work.model
    rows = work.rows.setup.rows(model, with_folds=True)
    checkup = check_up(Refitter.of(rows, repeatable(model.options), model), model)
    aside = copy.copy(work.rows.labelled[1])
    aside.n_choices = Overfitting(work).n_choices
    with job.track("Writing the report", None):
        return replace(state, report=render_report(model, checkup, aside))


def _saved(state: State, work: Work) -> State:
    if state.output is None:
        raise InputError("No file was named to save to. Download the model instead.")
    save_model(work.model, sizes_of(work.model), state.output)
    return replace(state, saved=work.model, said=f"Saved to {state.output}.")


def state_after(state: State, action: Action, keeper: Keeper, job: Job) -> State:
    state = replace(state, said="", doubts=(), report=None, replaced=None)
    source, work = state.setup.source, state.work
    if action.name == "take_back":
        return _taken_back(state, action.place, keeper, job)
    if action.name in ("read", "start"):
        if action.adjusts is not None:
            source = keeper.recorder.source.adjusting(action.adjusts)
        state = replace(state, setup=Setup.of(source, action.uses, action.task))
        if action.name == "read":
            return state
        return _with_more_work(state, Work.of(Step.first(state.setup, action.start)))
    if work is None:
        raise InputError("Start a tree first.")
    if action.name == "columns":
        # Work that was taken back has its own options, but a new start has this program's.
        setup, (offers, unreadable) = work.rows.setup, keeper.offers()
        if setup.source is not source or setup.blanked:
            setup = Setup(source, setup.roles)
        return replace(state, setup=setup, offers=offers, unreadable=unreadable, shows_columns=True)
    if action.name == "report":
        return _with_report(state, work, job)
    if action.name == "save":
        return _saved(state, work)
    if action.name not in _ON_WORK:
        raise InputError(f"There is no action {action.name!r}.")
    return replace(state, work=_ON_WORK[action.name](work, action), shows_columns=False)
