"""One coefficient for a battery of items."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from retest.stats.agreement import coefficient
from retest.stats.agreement.coefficient import Coefficient, Weights, distance_matrix
from retest.stats.agreement.interval import Contributions, Interval, PseudoPeople
from retest.stats.agreement.many_occasions import Chance, chance_of
from retest.stats.agreement.rater_sample import RaterShares
from retest.stats.agreement.ratings import Ratings, Surveyed, coded_answers, item_blocks
from retest.stats.arrays import Floats, divide
from retest.stats.frequencies import row_counts
from retest.stats.survey.design import Design


@dataclass(frozen=True, kw_only=True)
class PooledKappa(Coefficient):
    """`without_each` has the estimate without one person of each row. So many `items` were pooled."""

    without_each: Floats
    items: int


def pooled_kappa(
    answers: ArrayLike,
    *,
    categories: int,
    weights: Weights = "none",
    scores: ArrayLike | None = None,
    counts: ArrayLike | Design | None = None,
    interval: Interval = "small_sample",
    chance: Chance = "cohen",
    sampled_raters: bool = False,
) -> PooledKappa:
    """Kappa from mean observed and mean chance agreement over the items (de Vries et al. 2008).

    `answers` is people × items × occasions, with categories numbered from 0 and −1 for no answer. Row r
    stands for `counts[r]` people. The means run over every item that two or more people answered
    at least twice. Another model of `chance` pools that coefficient.

    One person's answers are not independent, so the standard error and the interval come from the
    jackknife over people. It also removes the bias of chance agreement, which more items do not shrink.
    """
    codes = coded_answers(answers, categories)
    weighting = counts if isinstance(counts, Design) else row_counts(counts, len(codes))
    distances = distance_matrix(categories, weights, scores)
    build = Ratings.from_rows if sampled_raters else Ratings.from_answers
    by_item, drops, raters = [], np.zeros((3, len(codes))), []
    for block in item_blocks(codes, categories, by_row=sampled_raters or isinstance(counts, Design)):
        ratings = build(codes[:, block], categories, weighting)
        by_answer = chance_of(ratings, chance, distances)
        own, falls = _items_and_drops(ratings, chance, distances, by_answer)
        by_item.append(own)
        drops += ratings.by_row(falls, codes[:, block])
        if sampled_raters:
            raters.append(RaterShares.of(ratings, distances, by_answer))
    usable = np.concatenate(by_item)
    observed, expected, pairs, once, often, slope, agreeing = divide(usable.sum(axis=0), len(usable))[:, None]

    if isinstance(weighting, Design):
        surveyed = Surveyed(weighting, drops[2:].T > 0, np.arange(len(codes))[:, None])
        frequencies = weighting.weights * surveyed.scale
    else:
        surveyed, frequencies = None, weighting.astype(float)
    present = np.where(drops[2:] > 0, frequencies, 0.0)
    n = present.sum(axis=1)
    # Tukey's pseudo-values of the two mean disagreements.
    shifts = (n - 1) * divide(drops, len(usable))
    people = Contributions(present, observed + shifts[:1], expected + shifts[1:2], surveyed)
    se = people.standard_error() * np.sqrt(divide(n, n - 1))
    # Those of the average item, for people who are compared as often as the real ones.
    pseudo = PseudoPeople(often + (once - often) * divide(n, pairs * len(usable)), slope, agreeing)
    found = coefficient.summarise(observed, expected, se, people, pseudo, interval)
    found = found.for_any_raters(RaterShares.pooled(raters, frequencies)) if raters else found
    found = found.as_proportion() if chance == "none" else found
    left = np.array([observed, expected]) - divide(drops[:2], len(usable))
    without_each = np.where(
        present[0], 1 - divide(left[0], left[1].round(coefficient.EXACT_DECIMALS)), np.nan
    )
    return PooledKappa(**found.reshaped(()).cells(), without_each=without_each, items=len(usable))


def _items_and_drops(
    ratings: Ratings, model: Chance, distances: Floats, by_answer: Floats
) -> tuple[Floats, Floats]:
    """A row of sums for each usable item, and for each pattern what one person of it takes away.

    That is how far observed and chance disagreement fall without them, and 1 if they count.
    """
    n, d = ratings.counts.sum(axis=1).round(), ratings.disagreement(distances)
    observed, chance = ratings.average(d), ratings.average(ratings.mean_of(by_answer))
    once, often = (coefficient.pseudo_people(ratings, distances, by_answer, np.array(k)) for k in (1, np.inf))
    pseudo = once.disagreeing, often.disagreeing, once.slope, once.agreeing
    items = np.transpose([observed, chance, n * ratings.comparisons, *pseudo])
    fall = chance[:, None] - _chance_without(ratings, model, distances, chance)
    drops = [divide(d - observed[:, None], n[:, None] - 1), fall, np.ones(d.shape)]
    return items[n >= 2], np.where((ratings.counts > 0) & (n >= 2)[:, None], drops, 0)


def _chance_without(ratings: Ratings, model: Chance, distances: Floats, chance: Floats) -> Floats:
    """Each item's chance disagreement without one person of each pattern."""
    if model in ("none", "even"):
        return np.broadcast_to(chance[:, None], ratings.counts.shape)
    if model == "gwet":
        nominal = distance_matrix(ratings.categories)
        return 1 - coefficient.gwet_scale(distances) * _chance_without(ratings, "fleiss", nominal, chance)
    partners = ratings.margins.sum(axis=0) - ratings.margins * (model == "cohen")
    different = 1 - 1 / ratings.answers

    def total(far: Floats, within: Floats) -> Floats:
        """Over all pairs of answers that are left. The person's own pairs would be taken away twice."""
        everyone = (ratings.margins * far).sum(axis=(0, 2))[:, None]
        return np.asarray(everyone - 2 * ratings.mean_of(far) + within)

    pairs = total(partners.sum(axis=2, keepdims=True), different if model == "cohen" else np.ones(1))
    return divide(total(partners @ distances, different * ratings.disagreement(distances)), pairs)
