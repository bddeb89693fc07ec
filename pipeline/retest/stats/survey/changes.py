"""Paired changes, and equal margins over any number of occasions, under a survey's design."""

from dataclasses import replace

import numpy as np

from retest.stats.arrays import Floats, Integers, divide
from retest.stats.homogeneity.changes import Changes
from retest.stats.homogeneity.mcnemar import mcnemar
from retest.stats.homogeneity.means import least_p
from retest.stats.results import Estimate, Test
from retest.stats.survey.design import Design, wald_test
from retest.stats.survey.domain import Domain

_BLOCK_CELLS = 2**21


def mean_change(design: Design, changes: Floats) -> Estimate:
    """Of each column, with NaN for no pair. `statistic` is t. A few who change alike prove little."""
    found, changers = design.mean(changes), (np.abs(changes) > 0).sum(axis=0)
    p_value = np.where(found.df2 > 0, np.fmax(found.p_value, least_p(changers)), np.nan)
    return replace(found, statistic=found.estimate / found.se, df=found.df2, p_value=p_value)


def share_changes(design: Design, answers: Integers, held: Floats) -> Estimate:
    """Items × sets of categories, with Tango's interval on the effective sample size."""
    step = max(_BLOCK_CELLS // (len(answers) * held.shape[1]), 1)
    blocks = (category_moves(answers[:, at : at + step], held) for at in range(0, answers.shape[1], step))
    found = Estimate.joined([_share_change(design, moves.reshape(len(moves), -1)) for moves in blocks])
    return found.reshaped((-1, held.shape[1]))


def _share_change(design: Design, changes: Floats) -> Estimate:
    found, domain = mean_change(design, changes), Domain(design, ~np.isnan(changes))
    gained, lost = (divide(design.weights @ (changes == way) * domain.scale, found.n) for way in (1, -1))
    effect = divide(found.se**2 * found.n, gained + lost - found.estimate**2)
    size = domain.effective_size(effect, found.n * (gained + lost))
    score = mcnemar(Changes(gained * size, lost * size, size * (1 + 1e-12)), variant="asymptotic")
    return replace(
        found,
        ci_low=np.where(size > 0, score.ci_low, np.nan),
        ci_high=np.where(size > 0, score.ci_high, np.nan),
    )


def category_moves(answers: Integers, held: Floats) -> Floats:
    """Second minus first, of rows × items × 2 `answers`. `held` has a row of values for each category."""
    padded = np.vstack([held, np.full(held.shape[1], np.nan)])
    return np.asarray(padded[answers[:, :, 1]] - padded[answers[:, :, 0]])


def equal_margins(design: Design, values: Floats) -> Test:
    """Wald's test that each column has one mean on all occasions. `values` is rows × occasions × columns.

    Each answer is compared with the mean of its own row, so everyone with two or more answers counts. If the
    contrasts are more than the design can test at once, p is Bonferroni's from the clearest of them.
    """
    answered = ~np.isnan(values[:, :, 0])
    kept = answered.sum(axis=1) > 1
    design, own = design.take(kept), values[kept]
    centred = np.nan_to_num(own - np.nanmean(own, axis=1, keepdims=True)).reshape(
        len(own), np.prod(own.shape[1:])
    )
    moved = np.abs(centred) > 1e-12 * np.nanmax(np.abs(own), initial=0)
    changers, df = moved.any(axis=1), design.working_df(np.ones((len(own), 1), bool))[0] if kept.any() else 0
    if not changers.any() or df < 1:
        return Test(
            n=len(own), statistic=0 if df else np.nan, df=0, p_value=1 if df else np.nan, method="wald"
        )
    centred = centred[:, moved.any(axis=0)]
    means, influence = design.means(centred)
    test = replace(wald_test(means, design.deviations(influence), df), n=len(own), method="wald")
    if not 0 < test.df <= df / 2:
        each = design.mean(centred).p_value
        test = Test(n=len(own), p_value=np.fmin.reduce(each) * len(each), method="bound")
    least = least_p((answered[kept].sum(axis=1) - 1) @ changers)
    return replace(test, p_value=float(np.minimum(np.fmax(test.p_value, least), 1)))
