"""GEE: population-averaged effects, with tests that hold in small samples."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from retest.stats.arrays import Floats, Integers
from retest.stats.models.coding import Term
from retest.stats.models.correlation import (
    Independence,
    Structure,
    UnsupportedCorrelationError,
    working_correlation,
)
from retest.stats.models.equations import Equations, evaluate, solve
from retest.stats.models.inference import Fit, TermTest, normal_degrees, term_chi_square, wald
from retest.stats.models.model import Model, Reason
from retest.stats.models.sandwich import Sandwich
from retest.stats.models.term_tests import hotelling_tests, hypotheses, term_tests
from retest.stats.newton import ConvergenceError, maximise

Covariance = Literal["small_sample", "robust"]


@dataclass(frozen=True)
class GeeFit(Fit):
    """`qic` and `qicu` are Pan's (2001), with the scale at 1, and NaN for a linear model or a survey.

    `robust` is the plain sandwich, whichever covariance was asked for.
    """

    structure: Structure
    correlation: Independence
    qic: float
    qicu: float
    robust: Floats


def fit_gee(
    model: Model,
    *,
    correlation: Structure | None = None,
    covariance: Covariance = "small_sample",
    times: ArrayLike | None = None,
) -> GeeFit:
    """Solves the estimating equations of Liang and Zeger (1986), with people as clusters.

    Unless given, the correlation is exchangeable, or independence where those equations have no solution.
    An ordinal model takes independence alone.
    `ar1` and `unstructured` correlate the occasions of each item, and leave different items independent.
    With one occasion, `unstructured` correlates the items. `times` are the occasions' whole-number places
    for `ar1`. `robust` is the plain sandwich with normal and chi-square references, and `small_sample`
    the bias-corrected one with t and F. Raises ConvergenceError if there is no solution.
    """
    design = model.design
    places = np.arange(design.plain.used.shape[1]) if times is None else np.asarray(times)
    if correlation and correlation not in get_args(Structure):
        raise ValueError(f"correlation is {correlation!r}; it must be one of {get_args(Structure)}")
    if covariance not in get_args(Covariance):
        raise ValueError(f"covariance is {covariance!r}; it must be one of {get_args(Covariance)}")
    if (
        places.shape != design.plain.used.shape[1:2]
        or places.dtype.kind != "i"
        or (np.diff(places) <= 0).any()
    ):
        raise ValueError("times must hold a rising whole number for each occasion")
    if model.family.name == "ordinal" and correlation not in (None, "independence"):
        raise UnsupportedCorrelationError("ordinal")
    if not design.people:
        raise ConvergenceError("no answers are left to fit")

    structure, equations = _solved(model, correlation, places)
    coefficients, sandwich = equations.coefficients, Sandwich(equations, model.basis)
    robust = sandwich.covariance(corrected=False)
    qic = qicu = np.nan
    if model.family.name != "linear" and not design.survey:
        independent = model.family.surface(design, coefficients)
        qic = -2 * independent.value + 2 * float((independent.information * robust).sum())
        qicu = -2 * independent.value + 2 * len(model.basis)
    about = (structure, equations.correlation, qic, qicu, robust)
    if covariance == "robust" and not design.survey:
        tests = _plain_tests(model, coefficients, robust)
        return GeeFit(model, coefficients, robust, robust, normal_degrees, tests, *about)
    corrected = sandwich.covariance(corrected=covariance != "robust")
    tests = term_tests(model, hotelling_tests(model, coefficients, corrected, sandwich.term_degrees))
    return GeeFit(model, coefficients, corrected, corrected, sandwich.degrees, tests, *about)


def _solved(model: Model, wanted: Structure | None, times: Integers) -> tuple[Structure, Equations]:
    design, structure = model.design, wanted or "exchangeable"
    if model.family.name == "ordinal":
        top = maximise(partial(model.family.surface, design), model.start, model.basis, 1e-7)
        return "independence", evaluate(model, top.point, Independence())
    try:
        return structure, solve(model, working_correlation(structure, design.used, design.counts, times))
    except ConvergenceError:
        if wanted:
            raise
        # A few lopsided people can make the correlation and the coefficients drive each other up for ever.
        return _solved(model, "independence", times)


def _plain_tests(model: Model, coefficients: Floats, covariance: Floats) -> dict[Term, TermTest]:
    """Where p comes from the score test, the chi-square is still that of other programs."""
    plain = {}
    for term, rows in hypotheses(model).items():
        statistic = wald(rows @ coefficients, rows @ covariance @ rows.T)
        missing = TermTest(df=len(rows), reason=Reason.TOO_FEW_PEOPLE)
        plain[term] = missing if np.isnan(statistic) else term_chi_square(statistic, len(rows), "wald")
    return {
        term: replace(test, statistic=plain[term].statistic, df=plain[term].df) if term in plain else test
        for term, test in term_tests(model, plain).items()
    }
