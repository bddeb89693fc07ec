"""Agreement among any number of occasions or raters."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from retest.stats.agreement.coefficient import (
    Coefficient,
    coefficient_of,
    cohen_chance,
    distance_matrix,
    gwet_chance,
    kappa_chance,
    mean_distances,
)
from retest.stats.agreement.interval import Interval
from retest.stats.agreement.ratings import Ratings, coded_answers
from retest.stats.arrays import Floats, divide
from retest.stats.frequencies import row_counts


@dataclass(frozen=True)
class RaterAgreement:
    """Observed agreement, `kappa`, `linear` and the alphas use everyone with two answers.

    The others use complete cases. `kappa` is pooled over the pairs, so on complete cases it is Conger's.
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
    complete, pairable = ratings.with_answers(ratings.occasions), ratings.with_answers(2)
    nominal = distance_matrix(categories)
    found = {
        "observed": coefficient_of(pairable, nominal, np.ones(1), interval).as_proportion(),
        "kappa": coefficient_of(pairable, nominal, cohen_chance(pairable, nominal), interval),
        "fleiss": _fleiss(complete, nominal, interval),
        "conger": coefficient_of(complete, nominal, cohen_chance(complete, nominal), interval),
        "ac1": coefficient_of(complete, nominal, gwet_chance(complete, nominal), interval),
        "krippendorff_nominal": coefficient_of(pairable, nominal, _alpha_chance(pairable, nominal), interval),
    }
    if scores is not None:
        linear = distance_matrix(categories, "linear", scores)
        found["linear"] = coefficient_of(pairable, linear, cohen_chance(pairable, linear), interval)
        found["ac2"] = coefficient_of(complete, linear, gwet_chance(complete, linear), interval)
        found["krippendorff_ordinal"] = _ordinal_alpha(pairable, interval)
    shape = np.shape(answers)[1:-1]
    return RaterAgreement(**{name: coefficient.reshaped(shape) for name, coefficient in found.items()})


def _fleiss(ratings: Ratings, distances: Floats, interval: Interval) -> Coefficient:
    """The null variance is that of Fleiss, Nee and Landis (1979)."""
    shares = ratings.shares
    kappa = coefficient_of(ratings, distances, kappa_chance(shares, shares, distances), interval)
    spread = shares * (1 - shares)
    chance, skew = spread.sum(axis=1), (spread * (1 - 2 * shares)).sum(axis=1)
    comparisons = kappa.n * ratings.occasions * (ratings.occasions - 1) / 2
    return kappa.tested(np.sqrt(divide(chance**2 - skew, comparisons * chance**2)))


def _alpha_chance(ratings: Ratings, distances: Floats) -> Floats:
    """Krippendorff draws two of the answers without replacement."""
    answers = ratings.margins.sum(axis=(0, 2))[:, None]
    return kappa_chance(ratings.shares, ratings.shares, distances) * divide(answers, answers - 1)


def _ordinal_alpha(ratings: Ratings, interval: Interval) -> Coefficient:
    """The distance is the squared difference between mid-ranks."""
    ranks = ratings.shares.cumsum(axis=1) - ratings.shares / 2
    distances = (ranks[:, :, None] - ranks[:, None, :]) ** 2
    chance = _alpha_chance(ratings, distances) + _rank_influence(ratings, ranks, distances)
    return coefficient_of(ratings, distances, chance, interval)


def _rank_influence(ratings: Ratings, ranks: Floats, distances: Floats) -> Floats:
    """What an answer does to alpha by moving the ranks, in units of chance disagreement. Its mean is 0."""
    shares = ratings.shares
    rank_sums = ratings.mean_of(ranks) * ratings.answers_per_person[:, None]
    # For each category, the sum over its answers of their rank minus the mean rank of the person's others.
    own = ratings.weighted(ratings.answers / np.maximum(ratings.answers - 1, 1)).margins.sum(axis=0)
    others = ratings.weighted(rank_sums / np.maximum(ratings.answers - 1, 1)).margins.sum(axis=0)
    observed = (ratings.counts * ratings.disagreement(distances)).sum(axis=1) * ratings.answers_per_person
    chance = (shares * mean_distances(shares, distances)).sum(axis=1)
    observed_pull = (own * ranks - others) * np.nan_to_num(divide(chance, observed))[:, None]
    by_rank = 4 * (shares * (ranks - 0.5) - observed_pull)
    # An answer raises the rank of every higher category, and that of its own by half as much.
    by_answer = by_rank / 2 - by_rank.cumsum(axis=1)
    centred: Floats = by_answer - (shares * by_answer).sum(axis=1, keepdims=True)
    return centred
