"""The coefficients of every pair of occasions and item, from square tables or under a survey's design."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial

import numpy as np

from retest.analyses.pairs import Pair
from retest.analyses.rows import Cells
from retest.data.panel import Measure, Sample
from retest.stats.agreement import two_occasions
from retest.stats.agreement.coefficient import Coefficient
from retest.stats.agreement.interval import Interval
from retest.stats.agreement.many_occasions import DEFINITIONS, agreement
from retest.stats.agreement.ratings import Ratings, item_blocks
from retest.stats.arrays import Flags, Integers
from retest.stats.homogeneity.changes import category_changes
from retest.stats.homogeneity.mcnemar import mcnemar
from retest.stats.results import Estimate
from retest.stats.survey.changes import share_changes


class Paired:
    """Arrays are pairs × items, and then × categories. `stack` counts people, and `keys` name its tables."""

    def __init__(self, measure: Measure, pairs: Sequence[Pair], sample: Sample, interval: Interval) -> None:
        self.measure, self.pairs, self.design, self.interval = measure, pairs, sample.design, interval
        self._counts, self.categories = sample.counts, pairs[0].categories
        self.stack = np.stack([pair.tables for pair in pairs])
        names = np.array([(pair.first, pair.second) for pair in pairs], object)
        columns = np.broadcast_arrays(
            measure.name, np.array(measure.items, object), names[:, :1], names[:, 1:]
        )
        self.keys: Cells = dict(zip(("measure", "item", "first", "second"), columns, strict=True))
        self.used: Flags = self.stack.sum(axis=2) + self.stack.sum(axis=3) > 0
        self._found: dict[str, Coefficient] = {}

    def coefficients(self, names: Sequence[str]) -> dict[str, Coefficient]:
        """Those of `many_occasions.DEFINITIONS`."""
        if new := [name for name in names if name not in self._found]:
            if self.design:
                find = partial(agreement, scores=self.measure.scores, interval=self.interval)
                size, shape = len(self.measure.categories), self.stack.shape[:2]
                self._found |= self._surveyed(
                    self._answers, size, {n: partial(find, name=n) for n in new}, shape
                )
            else:
                self._found |= {name: self._from_tables(name) for name in new}
        return {name: self._found[name] for name in names}

    @cached_property
    def by_category(self) -> dict[str, Coefficient]:
        """Each category against the rest."""
        find = partial(agreement, scores=None, interval=self.interval)
        ways: dict[str, Callable[[Ratings], Coefficient]] = {
            name: partial(find, name=name) for name in ("kappa", "observed")
        }
        ways["specific"] = partial(two_occasions.specific_of, interval=self.interval)
        if not self.design:
            ratings = Ratings.from_tables(two_occasions.against_the_rest(self.stack).reshape(-1, 2, 2))
            return {name: way(ratings).reshaped(self.used.shape) for name, way in ways.items()}
        held = np.vstack(
            [np.eye(self.used.shape[2], dtype=np.int8), np.full(self.used.shape[2], -1, np.int8)]
        )
        answers = held[self._answers].swapaxes(2, 3).reshape(len(self._answers), -1, 2)
        return self._surveyed(answers, 2, ways, self.used.shape)

    def category_changes(self) -> Estimate:
        if not self.design:
            return mcnemar(category_changes(self.stack))
        return share_changes(self.design, self._answers, np.eye(self.used.shape[2])).reshaped(self.used.shape)

    @cached_property
    def _answers(self) -> Integers:
        return np.concatenate([self.measure.values[:, :, pair.positions] for pair in self.pairs], axis=1)

    def _surveyed(
        self,
        answers: Integers,
        size: int,
        ways: Mapping[str, Callable[[Ratings], Coefficient]],
        shape: tuple[int, ...],
    ) -> dict[str, Coefficient]:
        assert self.design
        blocks = (
            Ratings.from_answers(answers[:, own], size, self.design)
            for own in item_blocks(answers, size, by_row=True)
        )
        found = [{name: way(ratings) for name, way in ways.items()} for ratings in blocks]
        return {name: Coefficient.joined([own[name] for own in found]).reshaped(shape) for name in ways}

    def _from_tables(self, name: str) -> Coefficient:
        if name in ("kappa", "linear", "quadratic"):  # These have a test against chance.
            weights = DEFINITIONS[name][1]
            return two_occasions.cohens_kappa(
                self.stack, weights=weights, scores=self.measure.scores or None, interval=self.interval
            )
        plain = {"observed": two_occasions.observed_agreement, "pabak": two_occasions.pabak}.get(name)
        if (size := len(self.measure.categories)) > self.stack.shape[2]:  # AC1 and PABAK count them all.
            ratings = Ratings.from_answers(self._answers, size, self._counts)
        elif plain:
            return plain(self.stack, interval=self.interval)
        else:
            ratings = Ratings.from_tables(np.concatenate(self.stack, dtype=float))
        return agreement(ratings, name, self.measure.scores, self.interval).reshaped(self.stack.shape[:2])
