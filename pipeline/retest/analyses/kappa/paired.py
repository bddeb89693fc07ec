"""The coefficients of every pair of occasions and item, from square tables or under a survey's design."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial

import numpy as np

from retest.analyses.pairs import Pair, Stack
from retest.data.panel import Sample
from retest.stats.agreement import two_occasions
from retest.stats.agreement.coefficient import Coefficient
from retest.stats.agreement.interval import Interval
from retest.stats.agreement.many_occasions import DEFINITIONS, agreement
from retest.stats.agreement.ratings import Ratings, item_blocks
from retest.stats.arrays import Integers
from retest.stats.homogeneity.changes import category_changes
from retest.stats.homogeneity.mcnemar import mcnemar
from retest.stats.results import Estimate
from retest.stats.survey.changes import share_changes


class Paired(Stack):
    """Arrays have a row for each table, and then a column for each category."""

    def __init__(self, pairs: Sequence[Pair], sample: Sample, interval: Interval) -> None:
        super().__init__(pairs)
        self.design, self._counts, self.interval = sample.design, sample.counts, interval
        self._found: dict[str, Coefficient] = {}

    def coefficients(self, names: Sequence[str]) -> dict[str, Coefficient]:
        """Those of `many_occasions.DEFINITIONS`."""
        if new := [name for name in names if name not in self._found]:
            if self.design:
                find = partial(agreement, scores=self.measure.scores, interval=self.interval)
                size, shape = len(self.measure.categories), self.tables.shape[:1]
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
            ratings = Ratings.from_tables(two_occasions.against_the_rest(self.tables).reshape(-1, 2, 2))
            return {name: way(ratings).reshaped(self.used.shape) for name, way in ways.items()}
        held = np.vstack(
            [np.eye(self.used.shape[1], dtype=np.int8), np.full(self.used.shape[1], -1, np.int8)]
        )
        answers = held[self._answers].swapaxes(2, 3).reshape(len(self._answers), -1, 2)
        return self._surveyed(answers, 2, ways, self.used.shape)

    def category_changes(self) -> Estimate:
        if not self.design:
            return mcnemar(category_changes(self.tables))
        return share_changes(self.design, self._answers, np.eye(self.used.shape[1])).reshaped(self.used.shape)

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
                self.tables, weights=weights, scores=self.measure.scores or None, interval=self.interval
            )
        plain = {"observed": two_occasions.observed_agreement, "pabak": two_occasions.pabak}.get(name)
        if (size := len(self.measure.categories)) > self.tables.shape[2]:  # AC1 and PABAK count them all.
            ratings = Ratings.from_answers(self._answers, size, self._counts)
        elif plain:
            return plain(self.tables, interval=self.interval)
        else:
            ratings = Ratings.from_tables(self.tables.astype(float))
        return agreement(ratings, name, self.measure.scores, self.interval)
