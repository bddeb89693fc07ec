"""Each of three or more raters beside the others: how severe they are, and how well they agree."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse, special
from scipy.sparse.linalg import lsqr

from retest.stats.agreement.coefficient import mean_distances
from retest.stats.agreement.ratings import Ratings, item_blocks
from retest.stats.arrays import ALPHA, Floats, Integers, divide
from retest.stats.results import Estimate

# A partner's severity is shrunk as if they had rated so many more subjects without any.
_PRIOR_SUBJECTS = 2


@dataclass(frozen=True)
class Marks:
    """What each rater made of each subject, as means over the items. Subjects with one rater are left out.

    `above` is marks × columns of points, each less the mean that the subject got. `apart` is the distance
    from the subject's other raters, and `chance` that from anyone's rating of any subject.
    `sd` is that of each column's points within an item.
    """

    row: Integers
    rater: Integers
    people: Floats
    raters: int
    above: Floats
    apart: Floats
    chance: Floats
    sd: Floats

    @classmethod
    def of(cls, answers: Integers, counts: Integers, points: Floats, distances: Floats) -> Self:
        """`answers` is subjects × items × raters, and `points` is categories × columns."""
        (rows, _, raters), keys, values, variances = answers.shape, [], [], []
        for block in item_blocks(answers, len(points), by_row=True):
            ratings = Ratings.from_rows(answers[:, block], len(points), counts)
            keys.append(ratings.pattern % max(rows, 1) * raters + ratings.occasion)
            chance = ratings.looked_up(mean_distances(ratings.shares, distances))
            above = [
                own - ratings.each_answer(ratings.summed(own) / ratings.answers)
                for own in points[ratings.category].T
            ]
            values.append([ratings.apart(distances), chance, *above])
            shares = ratings.shares[ratings.counts.any(axis=1)]
            variances.append(shares @ points**2 - (shares @ points) ** 2)
        distinct, position, items = np.unique(np.concatenate(keys), return_inverse=True, return_counts=True)
        apart, chance, *above = (
            np.bincount(position, each) / items for each in np.concatenate(values, axis=1)
        )
        row, rater = np.divmod(distinct, raters)
        variance = np.concatenate(variances)
        sd = np.sqrt(np.abs(divide(variance.sum(axis=0), len(variance))))
        return cls(row, rater, counts[row].astype(float), raters, np.transpose(above), apart, chance, sd)

    def total(self, values: Floats | float) -> Floats:
        """For each rater."""
        return np.bincount(self.rater, self.people * values, self.raters).astype(float)

    def mean(self, values: Floats) -> Floats:
        return divide(self.total(values), self.total(1))

    def of_subject(self, values: Floats) -> Floats:
        """For each mark, the mean over its subject's marks."""
        return np.asarray(np.bincount(self.row, values)[self.row] / self.sizes)

    def typical(self, values: Floats) -> float:
        """The median over the ratings, so that raters of a few subjects do not set the standard."""
        loads = self.total(1)
        known = (loads > 0) & ~np.isnan(values)
        if not known.any():
            return np.nan
        low, high = (
            np.quantile(sign * values[known], 0.5, weights=loads[known], method="inverted_cdf")
            for sign in (1, -1)
        )
        return float(low - high) / 2

    @cached_property
    def sizes(self) -> Integers:
        return np.bincount(self.row)[self.row]


def severity(marks: Marks, column: int) -> Estimate:
    """How far above the median rater each one rates the same subjects, allowing for their partners' severity.

    The test is of raters who can be swapped within each subject. `statistic` is its z.
    """
    above, sizes = marks.above[:, column], marks.sizes
    partners = _severities(marks, above)[marks.rater]
    gaps = above - (sizes * marks.of_subject(above - partners) - (above - partners)) / (sizes - 1)
    gaps -= marks.typical(marks.mean(gaps))
    centred = above - marks.of_subject(above)
    z, higher, lower = _tails(marks, centred, marks.of_subject(centred**2), marks.of_subject(centred**3))
    # The median rater is estimated too.
    reach = _half_width(marks, gaps) * np.sqrt(1 + 1 / marks.raters)
    return _estimate(marks, marks.mean(gaps), reach, z, np.minimum(2 * np.minimum(higher, lower), 1))


def agreement_with_others(marks: Marks) -> Estimate:
    """Each rater's kappa with the others who rated the same subjects. The test is that they agree less.

    With three or more ratings of a subject, a rater is compared with its other raters, so hard subjects
    count against nobody. Two ratings disagree alike, so they are compared with the other such subjects.
    """
    twice = marks.sizes == 2

    def expected(values: Floats) -> Floats:
        usual = divide((marks.people * values)[twice].sum(), marks.people[twice].sum())
        return np.where(twice, usual, marks.of_subject(values))

    excess = marks.apart - expected(marks.apart)
    z, higher, _ = _tails(marks, excess, expected(excess**2), expected(excess**3))
    chance = marks.mean(marks.chance).round(14)
    ratio = divide(marks.mean(marks.apart), chance)
    reach = divide(_half_width(marks, marks.apart - np.nan_to_num(ratio)[marks.rater] * marks.chance), chance)
    return _estimate(marks, 1 - ratio, reach, z, higher, most=1)


def _estimate(
    marks: Marks, value: Floats, reach: Floats, z: Floats, p: Floats, most: float = np.inf
) -> Estimate:
    low, high = np.maximum(value - reach, np.minimum(value, -most)), np.minimum(value + reach, most)
    return Estimate(n=marks.total(1), estimate=value, ci_low=low, ci_high=high, statistic=z, p_value=p)


def _severities(marks: Marks, above: Floats) -> Floats:
    """The raters' effects in a ridge regression on subject and rater."""
    at, root = np.arange(len(above)), np.sqrt(marks.people)
    subjects = marks.row.max(initial=0) + 1
    prior = np.sqrt(_PRIOR_SUBJECTS) * sparse.eye_array(marks.raters, marks.raters + subjects)
    effects = np.concatenate([marks.rater, marks.raters + marks.row])
    design = sparse.coo_array((np.tile(root, 2), (np.tile(at, 2), effects)), (len(at), prior.shape[1]))
    design = sparse.vstack([design, prior], format="csr")
    scale = 1 / np.sqrt(np.maximum(design.power(2).sum(axis=0), 1))
    target = np.append(above * root, np.zeros(marks.raters))
    solution = lsqr(design @ sparse.diags_array(scale), target, atol=1e-12, btol=1e-12, iter_lim=1_000)[0]
    return np.asarray(solution * scale)[: marks.raters]


def _half_width(marks: Marks, values: Floats) -> Floats:
    """Of a t interval for each rater's mean. A few subjects may agree by luck, so all raters set a floor."""
    n = marks.total(1)
    df, squares = np.maximum(n - 1, 0), marks.total((values - marks.mean(values)[marks.rater]) ** 2)
    variance = np.maximum(divide(squares, df), divide(squares.sum(), df.sum()))
    return np.where(
        variance > 1e-20, special.stdtrit(df, 1 - ALPHA / 2) * np.sqrt(divide(variance, n)), np.nan
    )


def _tails(marks: Marks, values: Floats, second: Floats, third: Floats) -> tuple[Floats, Floats, Floats]:
    """z of each rater's total, and the chances of one so high and so low, from the moments of each mark.

    The long tail is a gamma distribution's. The normal one would name a rater for a few rare slips.
    """
    variance = marks.total(second).round(14)
    z = np.nan_to_num(divide(marks.total(values), np.sqrt(variance)))
    skew = np.nan_to_num(divide(marks.total(third), variance**1.5))

    def beyond(z: Floats, skew: Floats) -> Floats:
        shape = 4 / np.maximum(skew, 1e-3) ** 2
        gamma = special.gammaincc(shape, np.maximum(shape + z * np.sqrt(shape), 0))
        return np.where(variance > 0, np.maximum(gamma, special.ndtr(-z)), 1)

    return z, beyond(z, skew), beyond(-z, -skew)
