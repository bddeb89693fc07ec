"""How much a coefficient owes to the raters who happened to be chosen."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import special

from retest.stats.agreement.ratings import Ratings
from retest.stats.arrays import ALPHA, Z_95, Floats, Integers, divide

# Fewer raters say too little about other raters, so the interval is then for these alone.
LEAST_SAMPLED = 5


@dataclass(frozen=True)
class RaterShares:
    """Each answer's part in its item's mean observed and mean chance disagreement.

    A pair of answers counts in full for both of its raters. `counts` and `pattern` are as in `Ratings`.
    """

    counts: Floats
    pattern: Integers
    rater: Integers
    observed: Floats
    chance: Floats

    @classmethod
    def of(cls, ratings: Ratings, distances: Floats, chance: Floats) -> Self:
        own, n = ratings.looked_up(chance), ratings.counts.sum(axis=1, keepdims=True)
        others = (ratings.each_answer(ratings.summed(own)) - own) / ratings.each_answer(ratings.answers - 1)
        weight = ratings.each_answer(ratings.weights * (n >= 2) / np.maximum(n, 1))
        parts = 2 * weight * ratings.apart(distances), weight * (own + others)
        return cls(ratings.counts, ratings.pattern, ratings.occasion, *parts)

    @classmethod
    def pooled(cls, blocks: Sequence[Self], counts: Floats) -> Self:
        """Summed over the items, whose patterns are the rows that `counts` stand for."""
        rows = max(len(counts), 1)
        keys = np.concatenate([each.rater * rows + each.pattern % rows for each in blocks])
        distinct, position = np.unique(keys, return_inverse=True)
        rater, row = np.divmod(distinct, rows)
        parts = np.concatenate([(each.observed, each.chance) for each in blocks], axis=1)
        present = counts * (np.bincount(row, minlength=len(counts)) > 0)
        return cls(
            present[None].astype(float),
            row,
            rater,
            *(np.bincount(position, part).astype(float) for part in parts),
        )

    def half_width(self, ratio: Floats) -> Floats:
        """Of a 95% interval for the `ratio` of observed to chance disagreement, from the raters alone.

        The variance is the jackknife's over raters, to first order, less what the choice of subjects
        explains, which the interval over subjects already holds.
        """
        item, raters = self.pattern // max(self.counts.shape[1], 1), self.rater.max(initial=0) + 1
        people = self.counts.take(self.pattern)

        def by_rater(values: Floats | float) -> Floats:
            totals = np.bincount(item * raters + self.rater, people * values, len(ratio) * raters)
            return totals.astype(float).reshape(len(ratio), raters)

        residual = self.observed - ratio[item] * self.chance
        common = divide(np.bincount(self.pattern, residual), np.bincount(self.pattern))[self.pattern]
        loads = by_rater(1)
        # What a subject adds to all its raters cancels for a rater who had every subject.
        unseen = 1 - divide(loads, self.counts.sum(axis=1, keepdims=True))
        noise = by_rater((residual - common) ** 2) + unseen * by_rater(common**2)
        size = np.fmax(divide(loads.sum(axis=1) ** 2, (loads**2).sum(axis=1)), LEAST_SAMPLED)
        t = special.stdtrit(size - 1, 1 - ALPHA / 2)
        # A few raters may look alike by luck, so less of the noise is taken off for them.
        excess = np.maximum((by_rater(residual) ** 2).sum(axis=1) - noise.sum(axis=1) * (Z_95 / t) ** 2, 0)
        sd = divide(np.sqrt(excess * size * (size - 1)) / (size - 2), by_rater(self.chance).sum(axis=1) / 2)
        return np.asarray(t * sd)
