"""The search for parts, in which questions and adjustments compete.

Each round takes the best few offers, and ranks them again net of the parts that are in. The winner
is added, or takes the place of an adjustment, and then every amount is fitted again.
"""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from prunus.common.arrays import Array
from prunus.common.workers import Workers
from prunus.growing.adjusted.moves import CAUTION, Move, Moves
from prunus.growing.adjusted.offers import Offer, Scanner
from prunus.growing.adjusted.parts import Inputs, Part, Path, Size
from prunus.growing.adjusted.regression import Regression
from prunus.model.adjustments import Slope, Step, Term

SHORTLIST = 8  # of adjustments, and as many of questions
HOSTS = 6  # the strongest adjustments, which are tried as the first question
_SWAP = 0.5  # of the best addition's gain: enough for a swap, which adds no part
_KEPT = 0.9  # of what it needed to come in: with less, an adjustment goes

# What one more part must gain, given the deviances left and removed, and the parts.
Price: TypeAlias = Callable[[float, float, int], float]


def _as_question(term: Term) -> Step:
    """Return a step's own condition, or one that parts a slope's rows near their middle."""
    return Step(term.column, term.centre) if isinstance(term, Slope) else term


class Search:
    """A search on some rows. Only a `readable` one gets short thresholds."""

    def __init__(
        self,
        scanner: Scanner,
        inputs: Inputs,
        fit: Regression,
        design_effect: float,
        readable: bool,
    ) -> None:
        self.fit, self._scanner, self._inputs = fit, scanner, inputs
        self._limits, self._design_effect, self._readable = scanner.limits, design_effect, readable
        self._paths: list[Path] = [()]  # by group
        self._groups = np.zeros(len(inputs), np.int64)
        self._biases: dict[Term, float] = {}  # of the adjustments that it found
        self._pairs: dict[Term, Offer | None] = {}  # see `_offers`; the oldest first
        self._found = [fit.size()]
        self._first_deviance = fit.deviance()

    def take(self, parts: Sequence[Part]) -> None:
        """Take in some parts as they are, each question after those above it. None will go."""
        for part in parts:
            self.fit.add(part, self._inputs.of_part(part))
            if part.path is not None:
                self._divide(part)
        self.fit.converge()
        self._found = [self.fit.size()] * (len(self.fit.parts) + 1)

    def _divide(self, part: Part) -> None:
        assert part.path is not None
        step, group = _as_question(part.term), self._paths.index(part.path)
        self._groups[(self._groups == group) & ~self._inputs.of_term(step)] = len(self._paths)
        self._paths[group] = (*part.path, step)
        self._paths.append((*part.path, step.opposite()))

    @property
    def _noise(self) -> float:
        return self.fit.noise * self._design_effect

    @property
    def _is_full(self) -> bool:
        return len(self.fit.parts) - len(self._paths) + 1 >= self._limits.adjustments

    def _hosts(self) -> list[Term]:
        """Return the adjustments that could become the first question, if there is none yet."""
        if self._paths[1:] or self._is_full or self._limits.questions < 2:
            return []
        fit, barred = self.fit, self._limits.barred(())
        terms = (fit.parts[place].term for place in np.argsort(-fit.worths()[1:], kind="stable"))
        return [x for x in terms if not fit.directions[x.column] and x.column not in barred][:HOSTS]

    def _offers(self) -> list[Offer]:
        """Return the offers that are worth ranking again.

        A first question alone is only a step. So each round tries one adjustment as that question,
        and remembers the best second question under it.
        """
        fit, groups, paths = self.fit, self._groups, self._paths
        if hosts := self._hosts():
            ages = {term: age for age, term in enumerate(self._pairs)}
            host = min(hosts, key=lambda term: ages.get(term, -1))
            first = _as_question(host)
            groups, paths = 1 - self._inputs.of_term(first), [(first,), (first.opposite(),)]
        noise = CAUTION * self._noise
        shared, asked = self._scanner.offers(
            fit.gradient, fit.curvature, noise, groups, paths, SHORTLIST
        )
        shared += self._scanner.joined_slopes(
            shared, [x for x, _ in fit.parts if isinstance(x, Slope)]
        )
        if hosts:
            self._pairs.pop(host, None)
            self._pairs[host] = next(iter(asked), None)
            return [*shared, *filter(None, map(self._pairs.get, hosts))]
        may_ask = len(paths) <= self._limits.questions and (paths[1:] or self._is_full)
        return shared + asked if may_ask else shared

    def _values(self, offer: Offer) -> Array:
        if offer.slope:
            return self._inputs.of_term(offer.slope)
        meeting = self._scanner.meeting(offer)
        return meeting & self._inputs.inside(offer.path) if offer.path else meeting

    def _host_of(self, offer: Offer) -> Term | None:
        """Return the adjustment that would have to become the first question, for an offer."""
        if not offer.path or self._paths[1:]:
            return None
        return next(host for host, second in self._pairs.items() if second is offer)

    def _n_added(self, offer: Offer) -> int:
        if offer.path is None:
            return int(not (self._is_full or self._limits.only_asks))
        return 2 if isinstance(self._host_of(offer), Slope) else 1

    def _best_move(self, least_gain: float) -> Move | None:
        if not (offers := self._offers()):
            return None
        fit, values = self.fit, np.array(list(map(self._values, offers)), float)
        moves = Moves(fit, offers, values, self._noise)
        addition = moves.addition(np.array(list(map(self._n_added, offers))))
        may_enter = np.array([x.path is None or len(self._paths) > 1 for x in offers])
        needed = max(_SWAP * max(addition.gain, least_gain), fit.noise)
        swap = moves.swap(may_enter, *self._own_adjustments(), needed)
        return swap or (addition if addition.gain > least_gain else None)

    def _own_adjustments(self) -> tuple[Array, Array]:
        """Return the inputs of the adjustments that this search found, and the bias of each."""
        pairs = enumerate(self.fit.parts, 1)
        own = {i: self._biases[x] for i, (x, path) in pairs if path is None and x in self._biases}
        return np.array(list(own), np.int64), np.array(list(own.values()))

    def _exact(self, move: Move) -> Part:
        """Return the part that a move brings in, no longer in bins."""
        offer, fit, amount = move.offer, self.fit, move.step[-1]
        if offer.slope:
            return Part(offer.slope)
        without = fit.gradient - move.step[:-1] @ fit.weighted
        merits = amount * (2 * without - amount * fit.curvature) / fit.noise
        return Part(self._scanner.step(offer, self._inputs, merits, self._readable), offer.path)

    def _make(self, move: Move) -> None:
        fit, part, host = self.fit, self._exact(move), self._host_of(move.offer)
        fit.add(part, self._inputs.of_part(part))
        if move.replaced:
            fit.amounts += move.step
            fit.remove(move.replaced)
        else:
            fit.move(move.step)
        if host:
            first = Part(_as_question(host), ())
            if isinstance(host, Step):
                fit.parts[fit.parts.index(Part(host))] = first
            else:
                fit.add(first, self._inputs.of_part(first))
            self._divide(first)
        if part.path is None:
            self._biases[part.term] = move.offer.bias
        else:
            self._divide(part)
        fit.converge()

    def _drop_the_useless(self) -> None:
        """Take out any adjustment that later parts have left with less than chance would give."""
        places, biases = self._own_adjustments()
        merits = self.fit.worths()[places] / (self._noise * (1 + biases))
        if merits.min(initial=np.inf) < _KEPT:
            self.fit.drop(int(places[merits.argmin()]))

    def sizes(self, most: int, price: Price, workers: Workers) -> list[Size]:
        """Search on, and return the last parts that were found of each number up to `most`."""
        fit, found, n_failures = self.fit, self._found, 0
        for _ in workers.steps(3 * most):
            # A round that finds nothing may only have tried the wrong first question.
            if len(fit.parts) >= most or n_failures >= max(len(self._hosts()), 1):
                break
            left = min(fit.deviance(), self._first_deviance)
            move = self._best_move(price(left, self._first_deviance - left, len(fit.parts)))
            n_failures = 0 if move else n_failures + 1
            if move:
                self._make(move)
                self._drop_the_useless()
                del found[len(fit.parts) :]
                found += [*found[-1:] * (len(fit.parts) - len(found)), fit.size()]
        return found[: most + 1]
