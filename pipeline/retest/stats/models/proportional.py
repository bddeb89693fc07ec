"""Whether a predictor has one odds ratio at every cut of an ordinal scale."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations_with_replacement
from typing import cast

import numpy as np
from scipy import linalg, special

from retest.stats.arrays import ALPHA, Floats, Integers, divide
from retest.stats.models.coding import CodedFactor, Term
from retest.stats.models.design import Chunk, outer_sum
from retest.stats.models.family import Ordinal
from retest.stats.models.inference import TermTest, term_f
from retest.stats.models.model import Model, Reason
from retest.stats.models.ordinal import OrdinalChunk
from retest.stats.models.score import df_from_pairs, surveyed_test
from retest.stats.models.term_tests import hypotheses
from retest.stats.multiplicity import adjust_p_values
from retest.stats.newton import maximise
from retest.stats.subspaces import inverse

_MOST_CUTS = 4
# A cut with less than this share of the answers on one side says too little.
_LEAST_SHARE = 0.05
# Shares that one odds ratio misses by less than this would be told in the same words.
TRIVIAL_MISFIT = 0.03


@dataclass(frozen=True)
class OddsCheck:
    """`misfit` is the widest gap in observed less fitted shares: of a level, or per SD of a number."""

    test: TermTest
    misfit: float = np.nan
    p_adjusted: float = np.nan

    @property
    def departs(self) -> bool:
        return self.p_adjusted < ALPHA

    @property
    def fails(self) -> bool:
        return self.departs and self.misfit >= TRIVIAL_MISFIT


def checked_cuts(family: Ordinal) -> Integers:
    """A few that span the scale, with the one that the predictions are of."""
    common = np.flatnonzero(np.abs(family.above - 0.5) <= 0.5 - _LEAST_SHARE + 1e-9)
    cuts = common[np.linspace(0, len(common) - 1, min(len(common), _MOST_CUTS)).round().astype(int)]
    if len(cuts):
        cuts[np.abs(cuts - family.cut).argmin()] = family.cut
    return np.asarray(cuts)


def proportional_odds(model: Model) -> dict[Term, OddsCheck]:
    """Brant's (1990) comparison of a binary model for each cut, as a score test with people as clusters.

    Each binary model takes one step from the ordinal fit, so none needs a finite solution. The chi-square
    of independent answers is divided by the trace of its sandwich, as in `score_test`. Empty if fewer than
    two cuts are common enough.
    """
    cuts, terms = checked_cuts(cast(Ordinal, model.family)), hypotheses(model)
    if len(cuts) < 2 or not terms or not model.design.people:
        return {}
    if len(model.separating.nonzero()[0]):
        return {term: OddsCheck(TermTest(reason=Reason.COMBINATION)) for term in terms}
    width, size = model.design.plain.width, len(cuts)
    point = maximise(partial(model.family.surface, model.design), model.start, model.basis, 1e-6).point
    totals, grams = np.zeros((size, width)), np.zeros((size, size, width, width))
    for chunk, shares, residuals in _at_cuts(model, point, cuts):
        totals += [chunk.total(each) for each in residuals]
        for low, high in combinations_with_replacement(range(size), 2):
            grams[low, high] += chunk.gram(shares[high] * (1 - shares[low]))
            grams[high, low] = grams[low, high]
    basis = model.basis[:, :width]
    breads = np.array([inverse(grams[cut, cut], basis[basis.any(1)]) for cut in range(size)])

    # For each term, what turns the scores at all cuts into whitened differences between its coefficients.
    maps, covariance = {}, grams.transpose(0, 2, 1, 3).reshape(size * width, -1)
    for term, rows in terms.items():
        steps = np.einsum("dk,krc->drkc", np.diff(np.eye(size), axis=0), rows[:, :width] @ breads)
        steps = steps.reshape(-1, size * width)
        variances, axes = linalg.eigh(steps @ covariance @ steps.T)
        told = variances > 1e-12 * variances[-1]
        maps[term] = (axes[:, told] / np.sqrt(variances[told])).T @ steps
    scores = (
        (chunk, np.concatenate([chunk.by_person(each) for each in residuals]))
        for chunk, _, residuals in _at_cuts(model, point, cuts)
    )
    tests = _tests(model, list(maps.values()), totals.ravel(), scores)
    adjusted = adjust_p_values(np.array([test.p_value for test in tests]))
    spreads, squares = np.einsum("kkcd->kcd", grams), model.design.plain.gram()
    return {
        term: OddsCheck(test, _misfit(model, term, totals, spreads, squares), float(p))
        for term, test, p in zip(maps, tests, adjusted, strict=True)
    }


def _at_cuts(model: Model, point: Floats, cuts: Integers) -> Iterator[tuple[Chunk, Floats, Floats]]:
    """Whole answers, with the fitted chance and the residual of lying above each cut."""
    width = model.design.plain.width
    places = np.append(0, point[width:])[cuts, None, None]
    for chunk in model.design.chunks():
        halves = cast(OrdinalChunk, chunk)
        plain, ranks = halves.plain, halves.whole((halves.cuts + 1) * halves.events)
        shares = special.expit(plain.linear(point[:width]) - places) * plain.used
        yield plain, shares, (ranks > cuts[:, None, None]) - shares


def _tests(
    model: Model, maps: list[Floats], totals: Floats, scores: Iterator[tuple[Chunk, Floats]]
) -> list[TermTest]:
    if survey := model.design.survey:
        each_person = np.hstack([own for _, own in scores]).T
        deviations = survey.deviations(each_person - totals / survey.weights.sum())
        df = survey.working_df(np.ones((len(each_person), 1)))[0]
        found = (
            surveyed_test(((each @ totals) ** 2).sum(), each @ deviations.T @ deviations @ each.T, df)
            for each in maps
        )
        return [replace(test, n=model.design.people) for test in found]
    meats, own = [np.zeros((len(each), len(each))) for each in maps], np.zeros(len(maps))
    for chunk, part in scores:
        for at, each in enumerate(maps):
            influences = each @ part
            meats[at] += outer_sum(influences, chunk.counts)
            own[at] += (influences**2).sum(0) ** 2 @ chunk.counts
    return [
        _test(each @ totals, meat, squares, model.design.people)
        for each, meat, squares in zip(maps, meats, own, strict=True)
    ]


def _test(differences: Floats, meat: Floats, own: float, people: int) -> TermTest:
    """Where nobody gave an answer that was expected, the sandwich is too small, and the model's stands in."""
    size = len(differences)
    f = float(differences @ differences) / max(float(np.trace(meat)), size)
    df1 = df_from_pairs(meat, own)
    return replace(term_f(f * size, size, "score_f", f, df1, df1 * max(people - 1, 1)), n=people)


def _misfit(model: Model, term: Term, totals: Floats, spreads: Floats, squares: Floats) -> float:
    """The gaps of levels so rare that chance explains them do not count."""
    identity, at = np.eye(len(squares)), model.coding.positions
    columns = identity[[at[key] for key in model.coding.keys(term)]]
    if len(term) == 1 and isinstance(model.coding.predictors[term[0]], CodedFactor):
        columns = np.vstack([columns, identity[at[()]] - columns.sum(0)])
    sums = np.abs(totals @ columns.T)
    clear = sums**2 > 2 * (columns @ spreads * columns).sum(2)
    return float(divide(sums, (columns @ squares * columns).sum(1)).max(initial=0, where=clear))
