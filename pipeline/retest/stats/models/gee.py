"""Logistic GEE: population-averaged odds ratios, with tests that hold in small samples."""

from dataclasses import dataclass
from functools import partial
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from retest.stats.arrays import Floats, Integers
from retest.stats.models.coding import Term
from retest.stats.models.correlation import Independence, Structure, working_correlation
from retest.stats.models.design import outer_sum
from retest.stats.models.equations import Equations, evaluate, solve
from retest.stats.models.inference import (
    Fit,
    TermTest,
    hypotheses,
    normal_reference,
    term_chi_square,
    term_f,
    wald,
)
from retest.stats.models.logistic import logistic_surface
from retest.stats.models.model import LogisticModel, Reason
from retest.stats.models.sandwich import Sandwich
from retest.stats.newton import ConvergenceError, maximise
from retest.stats.subspaces import perpendicular

Covariance = Literal["small_sample", "robust"]

# A sandwich is inverted only if it has this many df for each contrast of the term.
_DEGREES_PER_CONTRAST = 20


@dataclass(frozen=True)
class GeeFit(Fit):
    """`qic` and `qicu` are Pan's (2001), with the scale at 1."""

    structure: Structure
    correlation: Independence
    qic: float
    qicu: float


def fit_gee(
    model: LogisticModel,
    *,
    correlation: Structure | None = None,
    covariance: Covariance = "small_sample",
    times: ArrayLike | None = None,
) -> GeeFit:
    """Solves the estimating equations of Liang and Zeger (1986), with people as clusters.

    Unless given, the correlation is exchangeable, or independence where those equations have no solution.
    `ar1` and `unstructured` correlate the occasions of each item, and leave different items independent.
    With one occasion, `unstructured` correlates the items. `times` are the occasions' whole-number places
    for `ar1`. `robust` is the plain sandwich with normal and chi-square references, and `small_sample`
    the bias-corrected one with t and F. Raises ConvergenceError if there is no solution.
    """
    design = model.design
    places = np.arange(design.used.shape[1]) if times is None else np.asarray(times)
    if correlation and correlation not in get_args(Structure):
        raise ValueError(f"correlation is {correlation!r}; it must be one of {get_args(Structure)}")
    if covariance not in get_args(Covariance):
        raise ValueError(f"covariance is {covariance!r}; it must be one of {get_args(Covariance)}")
    if places.shape != design.used.shape[1:2] or places.dtype.kind != "i" or (np.diff(places) <= 0).any():
        raise ValueError("times must hold a rising whole number for each occasion")
    if not design.people:
        raise ConvergenceError("no answers are left to fit")

    structure, equations = _solved(model, correlation, places)
    coefficients, sandwich = equations.coefficients, Sandwich(equations, model.basis)
    robust = sandwich.covariance(corrected=False)
    independent = logistic_surface(design, coefficients)
    qic = -2 * independent.value + 2 * float((independent.information * robust).sum())
    qicu = -2 * independent.value + 2 * len(model.basis)
    about = (structure, equations.correlation, qic, qicu)
    if covariance == "robust":
        tests = {term: _plain_test(rows, coefficients, robust) for term, rows in hypotheses(model).items()}
        return GeeFit(model, coefficients, robust, normal_reference, tests, *about)
    corrected = sandwich.covariance(corrected=True)
    tests = _corrected_tests(model, sandwich, corrected)
    return GeeFit(model, coefficients, corrected, sandwich.reference, tests, *about)


def _solved(model: LogisticModel, wanted: Structure | None, times: Integers) -> tuple[Structure, Equations]:
    design, structure = model.design, wanted or "exchangeable"
    try:
        return structure, solve(
            design,
            model.start,
            model.basis,
            working_correlation(structure, design.used, design.counts, times),
        )
    except ConvergenceError:
        if wanted:
            raise
        # A few lopsided people can make the correlation and the coefficients drive each other up for ever.
        return _solved(model, "independence", times)


def _plain_test(rows: Floats, coefficients: Floats, covariance: Floats) -> TermTest:
    statistic = wald(rows @ coefficients, rows @ covariance @ rows.T)
    if np.isnan(statistic):
        return TermTest(df=len(rows), reason=Reason.TOO_FEW_PEOPLE)
    return term_chi_square(statistic, len(rows), "wald")


def _corrected_tests(model: LogisticModel, sandwich: Sandwich, covariance: Floats) -> dict[Term, TermTest]:
    terms = {term: sandwich.whitened(rows) for term, rows in hypotheses(model).items()}
    if not terms:
        return {}
    sizes = [len(rows) for rows in terms.values()]
    repeats = np.clip([model.coding.within_people(term) for term in terms], 1.0, sizes)
    degrees = sandwich.degrees(np.concatenate(list(terms.values())), sizes, repeats)
    tests = {}
    for (term, rows), size, repeat, df in zip(terms.items(), sizes, repeats, degrees, strict=True):
        estimates, variance = rows @ sandwich.equations.coefficients, rows @ covariance @ rows.T
        # The df of a Wishart matrix that varies as much as this sandwich does (Tipton and Pustejovsky 2015).
        wishart = df * (1 + 1 / size) / (1 + 1 / repeat)
        statistic = wald(estimates, variance)
        if not np.isnan(statistic) and (size == 1 or wishart >= _DEGREES_PER_CONTRAST * size):
            df2 = wishart - size + 1
            tests[term] = term_f(statistic, size, "wald_f", statistic * df2 / (wishart * size), size, df2)
        else:
            tests[term] = _score_test(sandwich, rows, wishart, df, repeat)
    return tests


def _score_test(sandwich: Sandwich, rows: Floats, wishart: float, df: float, repeat: float) -> TermTest:
    """The working score chi-square over the trace of its sandwich (Rotnitzky and Jewell 1990), as an F.

    It needs no inverse of the sandwich, so a term may have more df than there are people.
    """
    estimates, variance, own = _scored(sandwich, rows)
    size, trace = len(rows), float(np.trace(variance))
    if trace < 1e-10:
        return TermTest(df=size, reason=Reason.TOO_FEW_PEOPLE)
    f = float(estimates @ estimates) / trace
    df1 = max(_huynh_feldt(variance, wishart), _from_pairs(variance, own))
    return term_f(f * size, size, "score_f", f, df1, df * max(1.0, repeat * df1 / size))


def _scored(sandwich: Sandwich, rows: Floats) -> tuple[Floats, Floats, float]:
    """One scoring step away from the fit without the term: its estimates, their sandwich, and Σ|u|⁴."""
    design, restricted = sandwich.equations.design, perpendicular(sandwich.basis, rows)
    null = maximise(partial(logistic_surface, design), np.zeros(design.width), restricted, 1e-4)
    there = Sandwich(evaluate(design, null.point, sandwich.equations.correlation), sandwich.basis)
    rows = there.whitened(rows)
    variance, own = np.zeros((len(rows), len(rows))), 0.0
    for scores, counts in there.influences(corrected=True):
        influences = rows @ there.root.T @ scores
        variance += outer_sum(influences, counts)
        own += float((influences**2).sum(0) ** 2 @ counts)
    return rows @ there.step, variance, own


def _huynh_feldt(variance: Floats, wishart: float) -> float:
    """Estimates tr(V)² / tr(V²) from a sandwich with these df (Huynh and Feldt 1976)."""
    square, squares = float(np.trace(variance)) ** 2, float((variance**2).sum())
    return _within_range((wishart + 1) * square - 2 * squares, wishart * squares - square, len(variance))


def _from_pairs(variance: Floats, own: float) -> float:
    """The same from products of different people alone.

    Huynh and Feldt's falls short when some people's answers vary far more than others', and this one when
    a level has few people, so the larger is taken.
    """
    return _within_range(
        float(np.trace(variance)) ** 2 - own, float((variance**2).sum()) - own, len(variance)
    )


def _within_range(numerator: float, denominator: float, size: int) -> float:
    return min(max(round(numerator / denominator, 9), 1.0), size) if denominator > 0 else size
