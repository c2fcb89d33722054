"""The search for parts, in which questions and adjustments compete.

Each round takes the best few offers, and ranks them again net of the parts that are in. The winner
is added, or takes the place of an adjustment, and then every amount is fitted again.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from prunus.common.arrays import Array
from prunus.common.workers import Workers
from prunus.growing.adjusted.offers import Offer, Scanner
from prunus.growing.adjusted.parts import Inputs, Part, Path, Size
from prunus.growing.adjusted.regression import E, Regression
from prunus.model.adjustments import Slope, Step, Term

SHORTLIST = int(E("SHORT", 6))  # of adjustments, and as many of questions
WAITING = 3  # pairs of first questions on it
CAUTION = E("BIAS", 1.75)  # times the selection bias, which a gain has to exceed
LEAST = E("LEAST", 1)
SW = E("SW", 1)
_SWAP = 0.5  # of the best addition's gain: enough for a swap, which adds no part


class _Move(NamedTuple):
    offer: Offer
    values: Array
    step: Array  # of the amounts, with the new one last
    replaced: int = 0  # the input that goes, if any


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
        self._design_effect, self._readable = design_effect, readable
        self._paths: list[Path] = [()]  # by group
        self._groups = np.zeros(len(inputs), np.int64)
        self._biases: dict[Term, float] = {}  # of the adjustments
        self._pairs: dict[Term, Offer | None] = {}  # see `_offers`; the oldest first
        self._found = [fit.size()]
        self._first_noise = fit.noise

    def ask(self, questions: Sequence[Part]) -> None:
        """Take in some questions as they are, each after those above it."""
        for part in questions:
            self.fit.add(part, self._inputs.of_part(part))
            self._divide(part)
        self.fit.converge()
        self._found = [self.fit.size()] * (len(questions) + 1)

    def _divide(self, part: Part) -> None:
        assert part.path is not None
        step, group = _as_question(part.term), self._paths.index(part.path)
        self._groups[(self._groups == group) & ~self._inputs.of_term(step)] = len(self._paths)
        self._paths[group] = (*part.path, step)
        self._paths.append((*part.path, step.opposite()))

    @property
    def _is_full(self) -> bool:
        return len(self.fit.parts) - len(self._paths) + 1 >= self._scanner.limits.adjustments

    def _hosts(self) -> list[Term]:
        """Return the adjustments that could become the first question, if there is none yet."""
        if self._paths[1:] or self._is_full or self._scanner.limits.questions < 2:
            return []
        return [term for term, _ in self.fit.parts if not self.fit.directions[term.column]]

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
        noise = CAUTION * fit.noise * self._design_effect
        shared, asked = self._scanner.offers(
            fit.gradient, fit.curvature, noise, groups, paths, SHORTLIST
        )
        if hosts:
            self._pairs.pop(host, None)
            self._pairs[host] = next(iter(asked), None)
            waiting = filter(None, map(self._pairs.get, hosts))
            return shared + sorted(waiting, key=lambda offer: -offer.gain)[:WAITING]
        may_ask = len(paths) <= self._scanner.limits.questions and (paths[1:] or self._is_full)
        return shared + asked if may_ask else shared

    def _values(self, offer: Offer) -> Array:
        if offer.slope:
            return self._inputs.of_term(offer.slope)
        meeting = self._scanner.meeting(offer)
        return meeting & self._inputs.inside(offer.path) if offer.path else meeting

    def _n_added(self, offer: Offer) -> int:
        """Count the parts that an offer adds: two, if it needs a new first question."""
        if not offer.path or self._paths[1:]:
            return 1
        return (
            1 if {Part(offer.path[0]), Part(offer.path[0].opposite())} & set(self.fit.parts) else 2
        )

    def _best_move(self, offers: list[Offer], least_gain: float) -> _Move | None:
        fit, values = self.fit, np.array(list(map(self._values, offers)), float)
        leans = fit.inverse @ (fit.weighted @ values.T)  # on the inputs that are in
        squares = np.square(values - leans.T @ fit.inputs)
        novelty, pulls = squares @ fit.curvature, values @ fit.gradient
        information = novelty + fit.penalty * (1 + (leans[1:] ** 2).sum(axis=0))
        # A few wild rows gain much by chance, so each offer is held to the noise of its own rows.
        noise = (
            np.maximum(SW * squares @ fit.gradient**2 / information, fit.noise)
            * self._design_effect
        )
        bias = CAUTION * noise * [offer.bias for offer in offers]
        signs = np.array([offer.sign for offer in offers])
        gains = (pulls**2 / information - bias) / list(map(self._n_added, offers))
        is_question = np.array([offer.path is not None for offer in offers])
        gains[(pulls * signs < 0) | (gains <= LEAST * noise) | (self._is_full & ~is_question)] = 0
        gains[novelty < 0.1 * fit.penalty] = 0  # a copy of other parts only dodges their penalty
        best = int(gains.argmax())

        # The same sums tell what each offer would gain in the place of each adjustment.
        places = 1 + np.flatnonzero([part.path is None for part in fit.parts])
        variances, amounts = np.diag(fit.inverse)[places, None], fit.amounts[places, None]
        instead = (pulls + amounts * leans[places] / variances) / (
            information + leans[places] ** 2 / variances
        )
        spared = (
            CAUTION
            * fit.noise
            * self._design_effect
            * np.array([self._biases[fit.parts[x - 1].term] for x in places])[:, None]
        )
        swaps = (
            instead**2 * (information + leans[places] ** 2 / variances)
            - amounts**2 / variances
            - bias
            + spared
        )
        swaps[(instead * signs < 0) | (is_question & (len(self._paths) == 1))] = 0
        swaps[novelty + leans[places] ** 2 / variances < 0.1 * fit.penalty] = 0
        if swaps.max(initial=0) > (needed := max(_SWAP * max(gains[best], least_gain), fit.noise)):
            old, new = np.unravel_index(swaps.argmax(), swaps.shape)
            step, place = -leans[:, new] * instead[old, new], places[old]
            step -= fit.inverse[place] * (fit.amounts[place] + step[place]) / variances[old]
            step = np.append(step, instead[old, new])
            # Far from the present amounts, that forecast can be wrong.
            if fit.gain_of(step, values[new]) - bias[new] + spared[old, 0] > needed:
                return _Move(offers[new], values[new], step, int(place))
        step = np.append(-leans[:, best], 1) * pulls[best] / information[best]
        return _Move(offers[best], values[best], step) if gains[best] > least_gain else None

    def _exact(self, move: _Move) -> Part:
        """Return the part that a move brings in, no longer in bins."""
        offer, fit, amount = move.offer, self.fit, move.step[-1]
        if offer.slope:
            return Part(offer.slope)
        without = fit.gradient - move.step[:-1] @ fit.weighted
        cells = self._inputs.cells(int(self._scanner.bins.positions[offer.index]))
        merits, inside = (
            amount * (2 * without - amount * fit.curvature),
            self._inputs.inside(offer.path),
        )
        return Part(self._scanner.step(offer, cells, inside, merits, self._readable), offer.path)

    def _make(self, move: _Move) -> None:
        fit, part = self.fit, self._exact(move)
        fit.add(part, self._inputs.of_part(part))
        if move.replaced:
            fit.amounts += move.step
            fit.remove(move.replaced)
        else:
            fit.move(move.step)
        if part.path is None:
            self._biases[part.term] = move.offer.bias
        else:
            if part.path not in self._paths:
                self._ask_first(part.path[0])
            self._divide(part)
        fit.converge()

    def _ask_first(self, side: Step) -> None:
        """Make the question with this side the first, in place of any step that asks it."""
        host = next(
            x for x in self._hosts_in() if side in (_as_question(x), _as_question(x).opposite())
        )
        first = Part(_as_question(host), ())
        if isinstance(host, Step):
            self.fit.parts[self.fit.parts.index(Part(host))] = first
        else:
            self.fit.add(first, self._inputs.of_part(first))
        self._divide(first)

    def _hosts_in(self) -> list[Term]:
        return sorted(
            (t for t, p in self.fit.parts if p is None), key=lambda t: isinstance(t, Slope)
        )

    def sizes(self, most: int, price: float, workers: Workers) -> list[Size]:
        """Search on, and return the last parts that were found of each number up to `most`.

        A part must gain `price` times the geometric mean of the losses that are left and removed.
        """
        fit, found = self.fit, self._found
        for _ in workers.steps(2 * most):
            if len(fit.parts) >= most or not (offers := self._offers()):
                break
            explained = max(self._first_noise - fit.noise, 0)
            doublings = np.log2(1 + 1 / (len(fit.parts) + 17))
            least_gain = price * doublings * np.sqrt(fit.noise * explained) * len(fit.y)
            if not (move := self._best_move(offers, least_gain)):
                break
            self._make(move)
            del found[len(fit.parts) :]
            found += [*found[-1:] * (len(fit.parts) - len(found)), fit.size()]
        return found[: most + 1]
