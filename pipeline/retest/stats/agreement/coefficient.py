"""One coefficient from its distances and its model of chance."""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from retest.stats.agreement.interval import Contributions, Interval, PseudoPeople, confidence_limits
from retest.stats.agreement.rater_sample import RaterShares
from retest.stats.agreement.ratings import Ratings, proportions
from retest.stats.arrays import Floats, divide
from retest.stats.frequencies import checked_scores
from retest.stats.results import Estimate

Weights = Literal["none", "linear", "quadratic"]

# Digits past these are rounding error, and would put a kappa of exactly 0.6 below its criterion.
EXACT_DECIMALS = 14


@dataclass(frozen=True, kw_only=True)
class Coefficient(Estimate):
    """One value for each table or item. What does not exist is NaN, as is everything when n < 2.

    `observed` and `chance` are the two agreements that it compares, and `se` is the large-sample standard
    error. Where there is a test against chance, `statistic` is z and `p_value` is two-sided.
    """

    observed: Floats
    chance: Floats

    def tested(self, null_se: Floats) -> Self:
        z = divide(self.estimate, null_se)
        return replace(self, statistic=z, p_value=2 * special.ndtr(-np.abs(z)))

    def for_any_raters(self, shares: RaterShares) -> Self:
        """With the limits drawn out, on the scale of log(1 − estimate), for the choice of raters."""
        left = 1 - self.estimate
        reach = np.nan_to_num(divide(shares.half_width(left), left))
        with np.errstate(divide="ignore", invalid="ignore"):
            down, up = (np.hypot(np.log((1 - end) / left), reach) for end in (self.ci_low, self.ci_high))
        low = np.minimum(np.maximum(1 - left * np.exp(np.where(reach > 0, down, 0)), -1), self.ci_low)
        return replace(self, ci_low=low, ci_high=np.where(reach > 0, 1 - left * np.exp(-up), self.ci_high))

    def as_proportion(self) -> Self:
        """For a share of people, which is not corrected for chance and cannot be negative."""
        absent = np.full(self.n.shape, np.nan)
        return replace(self, ci_low=np.maximum(self.ci_low, 0), observed=absent, chance=absent)


def distance_matrix(categories: int, weights: Weights = "none", scores: ArrayLike | None = None) -> Floats:
    """One minus the agreement weights: 0 between equal answers, and 1 between the farthest."""
    if weights == "none":
        return 1 - np.eye(categories)
    if weights not in ("linear", "quadratic"):
        raise ValueError(f"weights is {weights!r}; it must be none, linear or quadratic")
    places = checked_scores(scores, categories)
    gaps = np.abs(places[:, None] - places)
    distances: Floats = (gaps / (gaps.max(initial=0) or 1)) ** (1 if weights == "linear" else 2)
    return distances


def mean_distances(shares: Floats, distances: Floats) -> Floats:
    """How far each category lies, on average, from an answer drawn with these shares."""
    return shares @ distances if distances.ndim == 2 else np.einsum("ij,ijk->ik", shares, distances)


def kappa_chance(shares: Floats, distances: Floats) -> Floats:
    """What each answer contributes, to first order, to the mean distance between independent answers."""
    far = mean_distances(shares, distances)
    contributions: Floats = 2 * far - (shares * far).sum(axis=-1, keepdims=True)
    return contributions


def cohen_chance(ratings: Ratings, distances: Floats) -> Floats:
    """Answers of two different occasions, each at its own rates (Cohen 1960; Conger 1980)."""
    own = divide(ratings.margins, ratings.margins.sum(axis=(0, 2))[:, None])
    others = own.sum(axis=0) - own
    far, rest = others @ distances, others.sum(axis=2, keepdims=True)
    different = (own * rest).sum(axis=(0, 2))[:, None]
    chance = divide((own * far).sum(axis=(0, 2))[:, None], different)
    contributions: Floats = chance + 2 * divide(far - chance * rest, different)
    return contributions


def fleiss_chance(ratings: Ratings, distances: Floats) -> Floats:
    """All occasions answer at the same rates (Fleiss 1971)."""
    return kappa_chance(ratings.shares, distances)


def gwet_chance(ratings: Ratings, distances: Floats) -> Floats:
    """Gwet's (2008) chance agreement, which falls as one category comes to dominate."""
    return 1 - gwet_scale(distances) * fleiss_chance(ratings, distance_matrix(ratings.categories))


def gwet_scale(distances: Floats) -> Floats:
    return divide((1 - distances).sum(), len(distances) * (len(distances) - 1))


def pseudo_people(ratings: Ratings, distances: Floats, chance: Floats, comparisons: Floats) -> PseudoPeople:
    """Pseudo-people who choose among the categories in use, or among all if fewer than two are.

    `chance` broadcasts to the margins. A person's d is a mean over so many `comparisons`.
    """
    totals = ratings.margins.sum(axis=0) * np.nan_to_num(ratings.answers_per_person)[:, None]
    chance = np.broadcast_to(chance, ratings.margins.shape).mean(axis=0)
    used = (totals > 0) | (np.count_nonzero(totals, axis=1, keepdims=True) < 2)
    even = proportions(used.astype(float))
    mean, square = ((even * mean_distances(even, distances**power)).sum(axis=1) for power in (1, 2))
    shares = proportions(totals + even)
    return PseudoPeople(
        disagreeing=mean + divide(divide(square, mean) - mean, comparisons),
        slope=divide(
            (shares * chance * mean_distances(shares, distances)).sum(axis=1),
            (shares * mean_distances(shares, distances**2)).sum(axis=1),
        ),
        agreeing=chance.max(axis=1, where=used, initial=0),
    )


def coefficient_of(
    ratings: Ratings, distances: Floats, chance: Floats, interval: Interval, *, sampled_raters: bool = False
) -> Coefficient:
    """`chance` is what an answer contributes to the chance disagreement, and broadcasts to the margins."""
    people = Contributions(
        ratings.counts, ratings.disagreement(distances), ratings.mean_of(chance), ratings.surveyed
    )
    pseudo = pseudo_people(ratings, distances, chance, ratings.comparisons)
    observed, expected = ratings.average(people.observed), ratings.average(people.chance)
    found = summarise(observed, expected, people.standard_error(), people, pseudo, interval)
    return found.for_any_raters(RaterShares.of(ratings, distances, chance)) if sampled_raters else found


def summarise(
    observed: Floats,
    chance: Floats,
    se: Floats,
    people: Contributions,
    pseudo: PseudoPeople,
    interval: Interval,
) -> Coefficient:
    """The coefficient for this observed and this chance disagreement."""
    n, effect = people.total(1), {}
    if people.surveyed:
        n = n.round()
        se, effect["design_effect"], people = people.by_design()
    observed, chance = np.where(n < 2, np.nan, [observed, chance])
    estimate = np.round(1 - divide(observed, chance), EXACT_DECIMALS) + 0.0
    se = np.where(np.isnan(estimate), np.nan, np.round(se, EXACT_DECIMALS))
    low, high = confidence_limits(estimate, se, people, pseudo, interval)
    return Coefficient(
        n=n,
        estimate=estimate,
        se=se,
        ci_low=low,
        ci_high=high,
        observed=1 - observed,
        chance=1 - chance,
        **effect,
    )
