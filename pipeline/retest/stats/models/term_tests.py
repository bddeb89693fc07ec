"""Which test each term of a model gets."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from retest.stats.arrays import Floats
from retest.stats.models.coding import Term
from retest.stats.models.inference import TermTest, term_f, wald
from retest.stats.models.model import Model
from retest.stats.models.score import score_test

# For terms' contrasts and `repeats`: the df of the mean variance, and those of the whole sandwich.
TermDegrees = Callable[[Sequence[Floats], Sequence[float]], tuple[Floats, Floats]]

# A sandwich is inverted only if it has this many df for each contrast of the term.
_DEGREES_PER_CONTRAST = 20


def hypotheses(model: Model) -> dict[Term, Floats]:
    """The contrasts of each term that has any to test."""
    return {term: rows for term in model.coding.terms if term and len(rows := model.hypothesis(term))}


def hotelling_tests(
    model: Model,
    coefficients: Floats,
    covariance: Floats,
    degrees: TermDegrees,
    always: Sequence[Term] = (),
) -> dict[Term, TermTest]:
    """Hotelling's F (Tipton and Pustejovsky 2015), for the terms whose sandwich is precise enough for it.

    The terms in `always` get it in any case.
    """
    terms, tests = hypotheses(model), {}
    repeats = [model.repeats(term, len(rows)) for term, rows in terms.items()]
    wisharts = degrees(list(terms.values()), repeats)[1] if terms else ()
    for (term, rows), wishart in zip(terms.items(), wisharts, strict=True):
        size, statistic = len(rows), wald(rows @ coefficients, rows @ covariance @ rows.T)
        if np.isnan(statistic) or not wishart:
            continue
        if term in always:
            tests[term] = term_f(statistic, size, "wald_f", statistic / size, size, wishart)
        elif size == 1 or wishart >= _DEGREES_PER_CONTRAST * size:
            df2 = wishart - size + 1
            tests[term] = term_f(statistic, size, "wald_f", statistic * df2 / (wishart * size), size, df2)
    return tests


def term_tests(model: Model, fitted: Mapping[Term, TermTest] | None = None) -> dict[Term, TermTest]:
    """The tests of a fit, with the score test for each term that it tests only in part or not at all.

    With no fit, every term gets the score test.
    """
    tests = {}
    for term in model.coding.terms[1:]:
        own = (fitted or {}).get(term)
        if own is not None and not model.hides(term, own.df):
            tests[term] = replace(own, n=model.design.people)
        elif test := score_test(model, term):
            tests[term] = test
    return tests
