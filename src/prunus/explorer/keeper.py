"""Keeping the work after every step, and offering earlier work back."""

import contextlib
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import msgspec

from prunus.explorer.records import KeptWork, Recorder
from prunus.explorer.setup import Source
from prunus.explorer.store import Store
from prunus.explorer.work import Work

_UNREADABLE = (OSError, ValueError, msgspec.DecodeError, RecursionError)


@dataclass(frozen=True, eq=False)
class Offer:
    """Work that another program kept for this table."""

    path: Path
    content: bytes
    record: KeptWork
    when: datetime
    target: str
    obstacle: str  # why this program cannot take it back, if it cannot

    @property
    def n_steps(self) -> int:
        """The number of steps after the first start, as the page counts them."""
        return len(self.record.steps) - 1

    @property
    def n_groups(self) -> int:
        return self.record.steps[self.record.place].n_groups

    @property
    def n_adjustments(self) -> int | None:
        return self.record.steps[self.record.place].n_adjustments


class Keeper:
    def __init__(self, source: Source) -> None:
        self.recorder = Recorder(source)
        self._store, self._names = Store(self.recorder.contents.digest), source.frame.names
        self._written = b""
        self.problem = ""  # why the work is not being kept, if it is not
        try:
            self._store.check_writable()
        except OSError as error:
            self._note(error)

    def _note(self, error: OSError) -> None:
        self.problem = (
            f"Your steps cannot be kept in {self._store.folder} ({error.strerror or error}). "
            "Save or download the tree before you stop."
        )

    def _offer(self, path: Path) -> Offer:
        content, when = self._store.read(path), datetime.fromtimestamp(path.stat().st_mtime)
        record = msgspec.json.decode(content, type=KeptWork)
        uses = dict(zip(self._names, record.start.uses, strict=True))
        (target,) = (name for name, use in uses.items() if use == "target")
        return Offer(path, content, record, when, target, self.recorder.obstacle(record.start))

    def offers(self) -> tuple[list[Offer], list[Path]]:
        """Return the work kept for this table, newest first, and the files that cannot be read."""
        offers, unreadable = [], []
        for path in self._store.others():
            try:
                offers.append(self._offer(path))
            except _UNREADABLE:
                unreadable.append(path)
        return offers, unreadable

    def latest(self, offer: Offer) -> Offer:
        """Return an offer as its file now has it, since its program may still be running."""
        with contextlib.suppress(*_UNREADABLE):
            return self._offer(offer.path)
        return offer

    def content(self, work: Work) -> bytes:
        return msgspec.json.encode(self.recorder.record(work))

    def keep(self, content: bytes, replaced: Offer | None) -> None:
        """Write the work, and then remove the file of an offer that it now holds in full."""
        try:
            if content != self._written or not self._store.own.exists():
                self._store.write(content)
        except OSError as error:
            self._note(error)
            return
        self._written, self.problem = content, ""
        if replaced:
            self._store.remove(replaced.path, replaced.content)

    def parting(self, has_work: bool) -> str:
        """Say what becomes of the work if the program stops now."""
        if not has_work:
            return "No tree was started."
        if self.problem:
            return "Your latest steps could not be kept."
        return "Your work is kept. Explore the same table again, and the first page offers it back."
