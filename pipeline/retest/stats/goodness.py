"""How well fitted counts match observed ones, and the comparison of nested models."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtrc, rel_entr

from retest.stats.arrays import ALPHA, Flags, Floats
from retest.stats.large_sample import chi_square_test
from retest.stats.results import Test
from retest.stats.simulation import Draw, conditional_p_value

LEAST_MEAN_COUNT = 5
# X² has no bias to speak of, so it follows chi-square on smaller counts than G² does.
LEAST_PEARSON_MEAN_COUNT = 2
# In standard deviations of chi-square. A shift of this size turns a 5% test into one of about 7 or 8%.
LARGEST_BIAS = 0.2
CLEAR_AIC_GAP = 10


@dataclass(frozen=True, kw_only=True)
class Goodness(Test):
    """A model against the saturated one. The statistic is G², and `sparse` says that it is not chi-square.

    The p-value's `method` is then `pearson` if it is that of X², or else `exact`, `simulated` or None.
    """

    x2: float

    @property
    def g2(self) -> float:
        return float(self.statistic)

    @property
    def rejected(self) -> bool:
        return rejects(self.p_value, self.g2, self.df)

    def as_comparison(self) -> Test:
        """The test as a difference in G², for which X² cannot stand in."""
        return replace(self, p_value=math.nan, method=None) if self.method == "pearson" else self

    @property
    def aic(self) -> float:
        return float(self.g2 - 2 * self.df)

    @property
    def bic(self) -> float:
        return float(self.g2 - self.df * math.log(max(self.n, 1)))


def deviance(observed: ArrayLike, fitted: ArrayLike, axis: int | tuple[int, ...] | None = None) -> Floats:
    """G² = 2 Σ [n log(n / m) − n + m]. The last two terms cancel when the totals agree."""
    counts, means = np.asarray(observed, float), np.asarray(fitted, float)
    g2: Floats = np.maximum(2 * (rel_entr(counts, means) + (means - counts)).sum(axis), 0.0)
    return g2


def pearson(observed: ArrayLike, fitted: ArrayLike, axis: int | tuple[int, ...] | None = None) -> Floats:
    """X² = Σ (n − m)² / m, over the cells with m > 0."""
    counts, means = np.asarray(observed, float), np.asarray(fitted, float)
    x2: Floats = ((counts - means) ** 2 / np.where(means > 0, means, np.inf)).sum(axis)
    return x2


def goodness_of_fit(
    observed: ArrayLike,
    fitted: ArrayLike,
    *,
    df: int,
    tested: Flags | None = None,
    g2: float | None = None,
    sparse: bool | None = None,
) -> Goodness:
    """G² and X² of one table of any shape.

    `tested` marks the cells that the model does not reproduce by construction. Only they, and only
    those fitted above 0, decide whether the table is too sparse for chi-square. A model with a rule of
    its own gives `sparse`, and then X² does not stand in for G². Give `g2` if it is known more exactly.
    """
    counts, means = np.asarray(observed, float), np.asarray(fitted, float)
    if counts.shape != means.shape:
        raise ValueError(f"fitted has shape {means.shape}; it must have that of observed, {counts.shape}")
    cells = means[means > 0 if tested is None else (means > 0) & tested]
    g2, x2 = float(deviance(counts, means)) if g2 is None else g2, float(pearson(counts, means))
    test = chi_square_test(
        g2, df, n=round(counts.sum()), sparse=too_sparse(cells, df) if sparse is None else sparse
    )
    if sparse is None and test.sparse and cells.sum() >= LEAST_PEARSON_MEAN_COUNT * cells.size - 1e-6:
        test = replace(test, p_value=float(chdtrc(df, x2)), method="pearson")
    return Goodness(**vars(test), x2=x2)


def simulated_if_sparse(fit: Goodness, draw: Draw, cells: int) -> Goodness:
    """Where chi-square cannot be trusted, the p-value is that among random tables, whose G² `draw` gives."""
    if not fit.sparse:
        return fit
    return replace(fit, p_value=conditional_p_value(fit.g2, draw, cells), method="simulated")


def too_sparse(fitted: Floats, df: int) -> bool:
    """Whether G² on these positive fitted counts strays too far from chi-square.

    It does when they average under 5, or when the bias of G² passes a fifth of its standard deviation.
    A cell with mean m adds about 1 / (6m) to G² (Williams 1976), and at most about a half. Of that sum,
    fitting leaves roughly the share √(df / cells).
    """
    if df <= 0 or not fitted.size:
        return False
    bias = math.sqrt(df * fitted.size) * np.mean(1 / (6 * np.maximum(fitted, 1 / 3)))
    return bool(fitted.mean() < LEAST_MEAN_COUNT - 1e-6 or bias > LARGEST_BIAS * math.sqrt(2 * df))


def compare_fits(
    restricted: Goodness,
    general: Goodness,
    *,
    df: int | None = None,
    informative: float | None = None,
    sparse: bool | None = None,
) -> Test:
    """The likelihood-ratio test of `restricted`, given that `general` holds.

    The difference rests on margins and not on cells, so it follows chi-square in tables too sparse for
    either G². Unless the caller rules on `sparse`, it needs 5 (df + 1) people, out of the `informative` ones
    if only some bear on it. Give `df` when the two models fit different cells at 0.
    """
    df = restricted.df - general.df if df is None else df
    people = restricted.n if informative is None else informative
    sparse = df > 0 and people < LEAST_MEAN_COUNT * (df + 1) if sparse is None else sparse
    return chi_square_test(max(restricted.g2 - general.g2, 0.0), df, n=restricted.n, sparse=sparse)


def rejects(p_value: float, g2: float, df: int, alpha: float = ALPHA) -> bool:
    """Where the counts are too small for a p-value, AIC decides, by a margin that chance seldom reaches."""
    return df > 0 and (g2 - 2 * df > CLEAR_AIC_GAP if math.isnan(p_value) else p_value < alpha)
