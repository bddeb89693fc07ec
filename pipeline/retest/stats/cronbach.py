"""Internal consistency: Cronbach's alpha and what each item does to it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from retest.stats.anova import complete_cases
from retest.stats.arrays import ALPHA, Flags, Floats, Integers, divide
from retest.stats.jackknife import Interval, check_interval, design_effect, ratio_limits
from retest.stats.results import Estimate
from retest.stats.survey.design import Design, weights_of

# A total whose variance is below this share of the items' variances is constant but for rounding error.
_NOISE = 1e-10
# An item that correlates below this with the other items, all turned one way, looks reversed.
_REVERSED_BELOW = -0.2


@dataclass(frozen=True, kw_only=True)
class Consistency(Estimate):
    """The arrays have one value per item. What does not exist is NaN.

    `item_total` is the item's correlation with the sum of the others. `without_each` has the alpha
    without one person of each of the `rows` of the data.
    """

    mean: Floats
    sd: Floats
    item_total: Floats
    alpha_if_dropped: Floats
    looks_reversed: Flags
    without_each: Floats
    rows: Integers


def cronbach_alpha(
    scores: ArrayLike, *, counts: ArrayLike | Design | None = None, interval: Interval = "robust"
) -> Consistency:
    """k / (k − 1) · (1 − Σ item variances / variance of the total).

    `scores` is people × items, with NaN for no answer; only complete rows are used. Row r stands for
    `counts[r]` people. On 0/1 items this is KR-20. The `robust` interval is the jackknife's on
    log(1 − alpha), and the `normal` one Feldt's (1965). A perfect alpha has none.
    """
    check_interval(interval)
    values, weighting, rows = complete_cases(scores, counts)
    frequencies = weights_of(weighting)
    n, k = round(frequencies.sum()), values.shape[1]
    if n < 2:
        absent = np.full(k, np.nan)
        return Consistency(
            n=n,
            mean=absent,
            sd=absent,
            item_total=absent,
            alpha_if_dropped=absent,
            looks_reversed=np.zeros(k, bool),
            without_each=np.full(len(rows), np.nan),
            rows=rows,
        )
    # Taking one person from all makes a constant item exactly 0.
    origin = values[0].copy()
    values -= origin
    shifts = frequencies @ values / n
    values -= shifts
    own_squares, own_total = np.einsum("ij,ij->i", values, values), values.sum(axis=1) ** 2
    values *= np.sqrt(frequencies / (n - 1))[:, None]
    variances = np.einsum("ij,ij->j", values, values)
    total, rest, item_total = _against_the_rest(values, variances, np.ones(k))
    estimate = float(_alpha(k, variances.sum(), total))
    items, totals = (
        np.append(whole, divide(np.maximum(whole * (n - 1) - own * n / (n - 1), 0), n - 2))
        for whole, own in ((variances.sum(), own_squares), (total, own_total))
    )
    low = high = np.nan
    if estimate < 1 and interval == "normal":
        low, high = 1 - (1 - estimate) * special.fdtri(n - 1, (n - 1) * (k - 1), [1 - ALPHA / 2, ALPHA / 2])
    elif estimate < 1 and n > 2:
        # 1 / (1 − alpha) is the ratio of the mean squares for people and for error.
        kurtosis = n * (frequencies @ own_total**2) / (frequencies @ own_total) ** 2
        low, high = 1 - 1 / ratio_limits(totals, (k * items - totals) / (k - 1), weighting, k, kurtosis)
        # A total that one person alone makes vary leaves limits that are only rounding error.
        low, high = (low, high) if low > -1e6 else (np.nan, np.nan)
    without_each = _alpha(k, items[1:], totals[1:])
    return Consistency(
        n=n,
        design_effect=design_effect(without_each, weighting) if isinstance(weighting, Design) else np.nan,
        estimate=estimate,
        ci_low=low,
        ci_high=high,
        mean=origin + shifts,
        sd=np.sqrt(variances),
        item_total=item_total,
        alpha_if_dropped=_alpha(k - 1, variances.sum() - variances, rest),
        looks_reversed=_looks_reversed(values, variances, n),
        without_each=without_each,
        rows=rows,
    )


def _alpha(items: int, item_variance: Floats, total_variance: Floats) -> Floats:
    alpha = divide(items, items - 1) * (1 - divide(item_variance, total_variance))
    # Rounding error would make an alpha of 0 negative, and one of 1 more than perfect.
    return np.round(alpha, 12) + 0.0


def _against_the_rest(deviations: Floats, variances: Floats, signs: Floats) -> tuple[Floats, Floats, Floats]:
    """The variance of the signed total, that of the total without each item, and the item's r with that."""
    sums = deviations @ signs
    total, shared = sums @ sums, sums @ deviations
    rest = total - 2 * signs * shared + variances
    total, rest = (np.where(each > _NOISE * variances.sum(), each, 0) for each in (total, rest))
    return total, rest, np.clip(divide(shared - signs * variances, np.sqrt(variances * rest)), -1, 1)


def _looks_reversed(deviations: Floats, variances: Floats, n: int) -> Flags:
    """The minority that runs against the first principal component.

    The plain item-total correlations would miss a scale with half its items reversed, whose total is noise.
    """
    scale = np.nan_to_num(divide(1, np.sqrt(variances)))
    rows, items = deviations.shape
    if items <= rows:
        loadings = np.linalg.eigh(deviations.T @ deviations * np.outer(scale, scale))[1][:, -1]
    else:
        loadings = np.linalg.svd(deviations * scale, full_matrices=False)[2][0]
    signs = np.sign(loadings.round(9)) * (variances > 0)
    # With as many items on each side, the first of them says which way is up.
    signs *= np.sign(signs.sum()) or signs[np.argmax(signs != 0)]
    # With few people, it must also be more than chance.
    threshold = min(_REVERSED_BELOW, special.ndtri(ALPHA) / np.sqrt(n - 1))
    flagged: Flags = (signs < 0) & (_against_the_rest(deviations, variances, signs)[2] < threshold)
    return flagged
