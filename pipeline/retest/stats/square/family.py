"""All the models of one square table, and the tests of its margins that they give."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from numpy.typing import ArrayLike

from retest.stats.arrays import ALPHA
from retest.stats.goodness import compare_fits, rejects
from retest.stats.results import Test
from retest.stats.square import association
from retest.stats.square.fit import SquareFit, changes, checked_square
from retest.stats.square.marginal import cumulative_logit, homogeneous_margins
from retest.stats.square.symmetry import ordinal_quasi_symmetry, quasi_symmetry, symmetry

# A misfit of the cumulative logit is itself a difference between the margins. Leaving it at 5% would give
# a true null a second chance to be rejected.
CUMULATIVE_LOGIT_ALPHA = 0.01

NOMINAL_MODELS: Mapping[str, Callable[[ArrayLike], SquareFit]] = {
    "independence": association.independence,
    "quasi_independence": association.quasi_independence,
    "symmetry": symmetry,
    "quasi_symmetry": quasi_symmetry,
    "marginal_homogeneity": homogeneous_margins,
}
ORDINAL_MODELS: Mapping[str, Callable[..., SquareFit]] = {
    "ordinal_quasi_symmetry": ordinal_quasi_symmetry,
    "uniform_association": association.uniform_association,
    "agreement_and_association": association.agreement_and_association,
    "cumulative_logit": lambda table, scores: cumulative_logit(table),
}


@dataclass(frozen=True)
class MarginTest:
    """A difference in G² that tests for equal margins, provided that the general model fits."""

    restricted: str
    general: str
    comparison: Test
    general_fits: bool


@dataclass(frozen=True)
class SquareFamily:
    """`leading` is the test to report: within (ordinal) quasi-symmetry if that fits, else a marginal one."""

    fits: Mapping[str, SquareFit]
    tests: Sequence[MarginTest]
    leading: MarginTest


def square_family(table: ArrayLike, *, scores: ArrayLike | None = None) -> SquareFamily:
    """Fits the nominal models, and with `scores` the ordinal ones. Every category must have been used."""
    counts = checked_square(table)
    fits = {name: fit(counts) for name, fit in NOMINAL_MODELS.items()}
    homogeneity, changed = fits["marginal_homogeneity"].goodness, changes(counts).sum()

    def test(restricted: str, general: str, df: int, alpha: float = ALPHA) -> MarginTest:
        narrow, wide = fits[restricted].goodness, fits[general].goodness
        comparison = compare_fits(narrow, wide, df=df, informative=changed)
        fails = rejects(wide.p_value, wide.g2, wide.df, alpha) or math.isnan(wide.g2)
        own = wide.df == 0 and narrow.df == df
        return MarginTest(restricted, general, narrow.as_comparison() if own else comparison, not fails)

    nominal = test("symmetry", "quasi_symmetry", homogeneity.df)
    marginal = MarginTest("marginal_homogeneity", "saturated", homogeneity.as_comparison(), True)
    if scores is None:
        return SquareFamily(fits, [nominal, marginal], nominal if nominal.general_fits else marginal)
    fits |= {name: fit(counts, scores=scores) for name, fit in ORDINAL_MODELS.items()}
    shift_df = min(homogeneity.df, 1)
    ordinal = [
        test("symmetry", "ordinal_quasi_symmetry", shift_df),
        test("marginal_homogeneity", "cumulative_logit", shift_df, CUMULATIVE_LOGIT_ALPHA),
        marginal,
    ]
    return SquareFamily(fits, [nominal, *ordinal], next(each for each in ordinal if each.general_fits))
