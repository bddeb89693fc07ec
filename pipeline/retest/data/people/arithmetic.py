"""Whether the numbers in a row are a statistic of other rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from retest.data.raw import Index, Mask, RawColumn

# So many columns settle it, however wide the file.
MOST_COLUMNS = 8
# A few small numbers add up to someone's answer by chance.
_FEWEST_ADDED = 5
# Other summaries may stand between a row and the rows that it sums up.
_GAPS = 6
# The sum, seven moments, five quantiles and the count.
_STATISTICS = 14

Numbers = NDArray[np.float64]


@dataclass(frozen=True)
class Fit:
    """Of a row's `numbers`, how many `agree` with a statistic, and how many do so beyond chance."""

    numbers: int = 0
    agree: int = 0
    telling: int = 0

    @property
    def holds(self) -> bool:
        return 2 * self.agree > self.numbers


def fit_of(row: int, columns: Sequence[RawColumn], pools: Sequence[Index]) -> Fit:
    """The best fit of the row to one statistic of any of these sets of rows."""
    own = [c for c in columns if not np.isnan(c.readings[0][c.index[row]])][:MOST_COLUMNS]
    fits = [Fit(len(own))]
    for pool in pools if own else ():
        found = [_compared(c.readings[0][c.index[row]], c.readings[0][c.index[pool]]) for c in own]
        fits += [Fit(len(own), agree, telling) for agree, telling in np.sum(found, axis=0).T.tolist()]
    return max(fits, key=lambda fit: (fit.holds, fit.telling))


def unlabelled_summaries(columns: Sequence[RawColumn], rows: Index) -> Iterator[int]:
    """Those of these rows that hold, in two columns or more, the sum or the mean of all above or all below.

    A person may well be average, so a mean counts only with more decimals than any number that it covers.
    """
    hits = np.zeros(len(rows), int)
    for column in columns[:MOST_COLUMNS]:
        hits += sums_up(column, rows)
    yield from rows[(hits >= 2) & (2 * hits > min(len(columns), MOST_COLUMNS))].tolist()


def sums_up(column: RawColumn, rows: Index) -> Mask:
    """Which of these rows hold the sum or the mean of all above them, or of all below."""
    numbers = column.readings[0]
    places, values = _places(numbers)[column.index], numbers[column.index]
    return _sums_up(values, places, rows) | _sums_up(values[::-1], places[::-1], len(values) - 1 - rows)


def has_finer_numbers(row: int, columns: Sequence[RawColumn]) -> bool:
    """Whether most of the row's numbers have decimals, in columns where nearly all are whole."""
    finer = []
    for column in columns[:MOST_COLUMNS]:
        fractions = column.readings[0][column.index] % 1
        finer.append(fractions[row] > 0 and (fractions > 0).sum() <= min(_GAPS, (fractions == 0).sum() / 2))
    return 2 * sum(finer) > len(finer)


def _sums_up(values: Numbers, places: Index, rows: Index) -> Mask:
    filled = np.nan_to_num(values)
    ends = np.maximum(rows[:, None] - 1 - np.arange(_GAPS), 0)
    own, own_places = values[rows, None], places[rows, None]
    total, given = filled.cumsum()[ends], (~np.isnan(values)).cumsum()[ends]
    is_sum = np.isclose(total, own, rtol=1e-9, atol=0) & ((filled != 0).cumsum()[ends] >= _FEWEST_ADDED)
    is_sum &= own > np.maximum.accumulate(abs(filled))[ends]
    is_mean = _rounds_to(total / np.maximum(given, 1), own, own_places) & (given >= _FEWEST_ADDED)
    is_mean &= own_places > np.maximum.accumulate(places)[ends]
    found: Mask = (is_sum | is_mean).any(axis=1)
    return found


def _compared(value: float, others: Numbers) -> Mask:
    """For each statistic, whether the value agrees with it; and below that, whether beyond chance."""
    others = others[~np.isnan(others)]
    if len(others) < 2:
        return np.zeros((2, _STATISTICS), bool)
    sds, is_new = np.array([others.std(ddof=1), others.std()]), value not in others
    moments = np.r_[others.mean(), sds, sds**2, sds / np.sqrt(len(others))]
    plain = np.array([*np.percentile(others, [0, 25, 50, 75, 100]), len(others)])
    agrees = _rounds_to(np.r_[others.sum(), moments, plain], value, _places(np.array([value])))
    is_sum = value > abs(others).max() and len(others) > 2  # Of many codes, some pair adds up by chance.
    is_rare = [is_sum, *[is_new and value % 1 != 0] * len(moments), *[False] * len(plain)]
    return np.array([agrees, agrees & is_rare])


def _rounds_to(exact: Numbers, shown: Numbers | float, places: Index) -> Mask:
    agrees: Mask = abs(exact - shown) <= 0.5000001 * 10.0 ** -places.astype(float)
    return agrees


def _places(numbers: Numbers) -> Index:
    """The decimals of each number, up to six."""
    small = np.where(abs(numbers) < 1e15, numbers, 0)
    places: Index = np.sum([small != small.round(each) for each in range(6)], axis=0, dtype=np.int8)
    return places
