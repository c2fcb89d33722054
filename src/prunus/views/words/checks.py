"""A verdict as data: named checks, of which the worst decides."""

from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple, TypeAlias

from prunus.common import formats

Status: TypeAlias = Literal["holds", "doubtful", "fails", "not made"]

QUESTION = "Can we trust it?"
NEW_ROWS = "new rows"  # the name of the check that the rows had no part in the tree
_MOST_FINDINGS = 3  # against the tree, in a heading


class Check(NamedTuple):
    """One thing that a sound tree would show."""

    name: str
    status: Status
    finding: str  # a clause for the heading if this check decides, such as "it asks no question"
    evidence: str  # in whole sentences, with the figures


@dataclass(frozen=True, repr=False)
class Verdict:
    """The answer to "Can we trust it?". Print it for the words.

    Attributes
    ----------
    checks : list of Check
        Each has a `name`, a `status` and its `evidence`. The newest evidence comes first.
    lead : Check
        The check of the score on the newest rows. Until it is made, nothing is known.
    """

    checks: list[Check]
    lead: Check
    question: ClassVar[str] = QUESTION
    answers: ClassVar[dict[Status, str]] = {
        "holds": "Yes, as far as was checked",
        "doubtful": "Only with care",
        "fails": "No",
        "not made": "Not known yet",
    }

    def _with(self, status: Status) -> list[Check]:
        return [check for check in self.checks if check.status == status]

    @property
    def status(self) -> Status:
        """The status of the worst check: "fails", "not made", "doubtful" or "holds"."""
        if self._with("fails"):
            return "fails"
        if self.lead.status == "not made":
            return "not made"
        return "doubtful" if self._with("doubtful") else "holds"

    @property
    def answer(self) -> str:
        """The first words of the heading, such as "No"."""
        only_rows_fail = [check.name for check in self._with("fails")] == [NEW_ROWS]
        return "Not on this evidence" if only_rows_fail else self.answers[self.status]

    @property
    def reason(self) -> str:
        """The rest of the heading: what decided, and what was not checked."""
        is_led = self.status in ("holds", "not made")
        deciding = [self.lead] if is_led else self._with(self.status)
        findings = list(dict.fromkeys(check.finding for check in deciding))
        if len(findings) > _MOST_FINDINGS + 1:
            findings[_MOST_FINDINGS:] = [f"{len(findings) - _MOST_FINDINGS} more checks agree"]
        sentences = [f"{'; '.join(findings)}."]
        passed = [check.name for check in self._with("holds") if check.name != self.lead.name]
        if passed and self.status == "holds":
            sentences.append(f"Also checked: {formats.joined(passed, 'and')}.")
        skipped = [check.name for check in self._with("not made")]
        if skipped and self.status in ("holds", "doubtful"):
            sentences.append(f"Not checked: {formats.joined(skipped, 'and')}.")
        return " ".join(sentences)

    @property
    def heading(self) -> str:
        """The answer and its reason, in one line."""
        return f"{self.answer}: {self.reason}"

    def lines(self) -> list[str]:
        """Return the heading, and then a line for each check."""
        checks = (f"[{x.status}] {x.name.capitalize()}: {x.evidence}" for x in self.checks)
        return [f"{self.question} {self.heading}", *checks]

    def __repr__(self) -> str:
        return "\n".join(self.lines())
