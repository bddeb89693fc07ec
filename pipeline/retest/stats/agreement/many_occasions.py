"""Agreement among any number of occasions or raters."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from retest.stats.agreement import coefficient
from retest.stats.agreement.coefficient import (
    Coefficient,
    Weights,
    coefficient_of,
    distance_matrix,
    fleiss_chance,
    mean_distances,
)
from retest.stats.agreement.interval import Interval
from retest.stats.agreement.ratings import Ratings, coded_answers
from retest.stats.arrays import Floats, divide
from retest.stats.frequencies import row_counts

Chance = Literal["none", "even", "cohen", "fleiss", "gwet", "krippendorff"]

# Each coefficient's model of chance and weights. Krippendorff's own weights come from the ranks.
DEFINITIONS: dict[str, tuple[Chance, Weights]] = {
    "observed": ("none", "none"),
    "pabak": ("even", "none"),
    "kappa": ("cohen", "none"),
    "conger": ("cohen", "none"),
    "linear": ("cohen", "linear"),
    "quadratic": ("cohen", "quadratic"),
    "fleiss": ("fleiss", "none"),
    "fleiss_linear": ("fleiss", "linear"),
    "fleiss_quadratic": ("fleiss", "quadratic"),
    "ac1": ("gwet", "none"),
    "ac2": ("gwet", "linear"),
    "ac2_quadratic": ("gwet", "quadratic"),
    "krippendorff_nominal": ("krippendorff", "none"),
    "krippendorff_ordinal": ("krippendorff", "quadratic"),
}


@dataclass(frozen=True)
class RaterAgreement:
    """All use everyone with two or more answers. `kappa`, pooled over the pairs, is Conger's.

    `linear`, `ac2` (linear too) and `krippendorff_ordinal` are None unless the categories have scores.
    """

    observed: Coefficient
    kappa: Coefficient
    fleiss: Coefficient
    conger: Coefficient
    ac1: Coefficient
    krippendorff_nominal: Coefficient
    linear: Coefficient | None = None
    ac2: Coefficient | None = None
    krippendorff_ordinal: Coefficient | None = None


def rater_agreement(
    answers: ArrayLike,
    *,
    categories: int,
    scores: ArrayLike | None = None,
    counts: ArrayLike | None = None,
    interval: Interval = "small_sample",
) -> RaterAgreement:
    """The kappas of Fleiss (1971) and Conger (1980), Gwet's (2008) AC1 and Krippendorff's alpha.

    `answers` is people × occasions, or people × items × occasions, with categories numbered from 0 and −1
    for no answer. Row r stands for `counts[r]` people. `scores` make the categories ordinal.
    """
    codes = coded_answers(answers, categories)
    ratings = Ratings.from_answers(codes, categories, row_counts(counts, len(codes)))
    names = ["observed", "kappa", "fleiss", "conger", "ac1", "krippendorff_nominal"]
    names += ["linear", "ac2", "krippendorff_ordinal"] * (scores is not None)
    shape = np.shape(answers)[1:-1]
    return RaterAgreement(
        **{name: agreement(ratings, name, scores, interval).reshaped(shape) for name in names}
    )


def agreement(
    ratings: Ratings, name: str, scores: ArrayLike | None, interval: Interval, *, sampled_raters: bool = False
) -> Coefficient:
    """One of the `DEFINITIONS`. With gaps each person counts once, as in Gwet (2014), except in alpha."""
    model, weights = DEFINITIONS[name]
    ratings = ratings.weighing_answers() if model == "krippendorff" else ratings
    if name == "krippendorff_ordinal":
        ranks = ratings.shares.cumsum(axis=1) - ratings.shares / 2
        distances = (ranks[:, :, None] - ranks[:, None, :]) ** 2
        chance = chance_of(ratings, model, distances) + _rank_influence(ratings, ranks, distances)
    else:
        distances = distance_matrix(ratings.categories, weights, scores)
        chance = chance_of(ratings, model, distances)
    found = coefficient_of(ratings, distances, chance, interval, sampled_raters=sampled_raters)
    if ratings.surveyed and model in ("cohen", "fleiss"):
        t = divide(found.estimate, found.se)
        return replace(found, statistic=t, p_value=2 * special.stdtr(ratings.surveyed.df, -np.abs(t)))
    if name == "fleiss":
        return found.tested(_fleiss_null_se(ratings))
    return found.as_proportion() if model == "none" else found


def chance_of(ratings: Ratings, model: Chance, distances: Floats) -> Floats:
    """What an answer contributes to the chance disagreement."""
    match model:
        case "none":
            return np.ones(1)
        case "even":
            return np.array([distances.mean()])
        case "cohen":
            return coefficient.cohen_chance(ratings, distances)
        case "fleiss":
            return fleiss_chance(ratings, distances)
        case "gwet":
            return coefficient.gwet_chance(ratings, distances)
        case "krippendorff":
            # He draws two of the answers without replacement.
            answers = (ratings.counts * ratings.answers).sum(axis=1, keepdims=True)
            return fleiss_chance(ratings, distances) * divide(answers, answers - 1)


def _fleiss_null_se(ratings: Ratings) -> Floats:
    """That of Fleiss, Nee and Landis (1979)."""
    shares = ratings.shares
    spread = shares * (1 - shares)
    chance, skew = spread.sum(axis=1), (spread * (1 - 2 * shares)).sum(axis=1)
    return np.sqrt(divide(chance**2 - skew, ratings.counts.sum(axis=1) * ratings.comparisons * chance**2))


def _rank_influence(ratings: Ratings, ranks: Floats, distances: Floats) -> Floats:
    """What an answer does to alpha by moving the ranks, in units of chance disagreement. Its mean is 0."""
    shares = ratings.shares
    own, answers = ratings.looked_up(ranks), ratings.each_answer(ratings.answers)
    # For each category, the sum over its answers of their rank minus the mean rank of the person's others.
    above = ratings.margins_of((answers * own - ratings.each_answer(ratings.summed(own))) / (answers - 1))
    observed = ratings.margins_of(ratings.apart(distances)).sum(axis=(0, 2))
    chance = (shares * mean_distances(shares, distances)).sum(axis=1)
    observed_pull = above.sum(axis=0) * np.nan_to_num(divide(chance, observed))[:, None]
    by_rank = 4 * (shares * (ranks - 0.5) - observed_pull)
    # An answer raises the rank of every higher category, and that of its own by half as much.
    by_answer = by_rank / 2 - by_rank.cumsum(axis=1)
    centred: Floats = by_answer - (shares * by_answer).sum(axis=1, keepdims=True)
    return centred
