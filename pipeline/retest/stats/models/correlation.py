"""Working correlations: how each is estimated from Pearson residuals, and its inverse for each person."""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from retest.stats.arrays import Flags, Floats, Integers, divide

Structure = Literal["exchangeable", "independence", "ar1", "unstructured"]

LARGEST_CORRELATION = 0.99
LONGEST_UNSTRUCTURED = 100
# The smallest eigenvalue that a working correlation matrix may have.
_LEAST_VARIANCE = 0.01


class UnsupportedCorrelationError(ValueError):
    """The data cannot support the working correlation."""

    def __init__(self, reason: Literal["one_occasion", "too_many_pairs", "not_definite", "ordinal"]) -> None:
        super().__init__(f"correlation does not suit the data: {reason.replace('_', ' ')}")
        self.reason = reason


@dataclass(frozen=True)
class Precision:
    """The inverse correlation matrix of each person: bands, less `common` times l l' of the `loadings` l.

    A band is the weights between each cell and its partner. The band with no partners is the diagonal.
    """

    loadings: Floats
    bands: list[tuple[Floats, Integers | None]]
    common: Floats | None = None

    def times(self, values: Floats) -> Floats:
        product = np.zeros(values.shape)
        for weights, partners in self.bands:
            product += weights * (values if partners is None else values[partners])
        if self.common is not None:
            product -= self.loadings * (self.common * np.einsum("cp,cp->p", self.loadings, values))
        return product


@dataclass(frozen=True)
class Independence:
    """`value` is the structure's parameter, and `bounded` says that its estimate was out of range."""

    value: float = np.nan
    bounded: bool = False

    def precision(self, used: Floats) -> Precision:
        return Precision(used, [(used, None)])

    def moments(self, residuals: Floats, counts: Floats) -> Floats:
        """Sums of products. Those of the flags of use count the pairs."""
        return np.zeros(1)

    def estimated(self, products: Floats, pairs: Floats, coefficients: int) -> Self:
        return self


@dataclass(frozen=True)
class Exchangeable(Independence):
    """One correlation between any two of a person's answers, of which there are at most `longest`."""

    value: float = 0.0
    longest: int = 2

    def precision(self, used: Floats) -> Precision:
        common = self.value / (1 - self.value) / (1 + (used.sum(0) - 1) * self.value)
        return Precision(used, [(used / (1 - self.value), None)], common)

    def moments(self, residuals: Floats, counts: Floats) -> Floats:
        squares = np.einsum("cp,cp->p", residuals, residuals) @ counts
        return np.array([squares, (residuals.sum(0) ** 2 @ counts - squares) / 2])

    def estimated(self, products: Floats, pairs: Floats, coefficients: int) -> Self:
        """The moment estimator of Liang and Zeger (1986)."""
        variance, covariance = products / (pairs - coefficients if pairs.min() > coefficients else pairs)
        value = float(covariance / variance)
        held = min(max(value, (_LEAST_VARIANCE - 1) / (self.longest - 1)), LARGEST_CORRELATION)
        return replace(self, value=held, bounded=held != value)


@dataclass(frozen=True, kw_only=True)
class Intercepts(Independence):
    """What intercepts for people and for their items give. Their variances are in units of the residual's."""

    subject: float
    subject_item: float
    occasions: int

    def precision(self, used: Floats) -> Precision:
        cells = np.arange(len(used)).reshape(-1, self.occasions)
        left = used / (1 + self.subject_item * used[cells].sum(1)).repeat(self.occasions, axis=0)
        bands: list[tuple[Floats, Integers | None]] = [(used - self.subject_item * left, None)]
        for shift in range(1, self.occasions) if self.subject_item else ():
            partners = np.roll(cells, shift, axis=1).ravel()
            bands.append((-self.subject_item * left * used[partners], partners))
        return Precision(left, bands, self.subject / (1 + self.subject * left.sum(0)))


@dataclass(frozen=True, kw_only=True)
class Unstructured(Independence):
    """A correlation for each pair of places in a series. The cells are one series after another."""

    matrix: Floats

    def precision(self, used: Floats) -> Precision:
        length = len(self.matrix)
        series = used.reshape(-1, length, used.shape[1]).transpose(0, 2, 1).reshape(-1, length)
        packed = np.ascontiguousarray(np.packbits(series > 0, axis=1))
        _, first, pattern = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), True, True)
        both = series[first, :, None] * series[first, None, :]
        inverses = np.linalg.inv(np.where(both, self.matrix, np.eye(length))) * both
        places, cells = np.arange(length), np.arange(len(used)).reshape(-1, length)
        bands: list[tuple[Floats, Integers | None]] = []
        for shift in range(length):
            others = (places + shift) % length
            band = inverses[:, places, others]
            if shift == 0 or np.abs(band).max() > 1e-12:
                weights = band[pattern].reshape(len(cells), -1, length).transpose(0, 2, 1).reshape(used.shape)
                bands.append((weights, cells[:, others].ravel() if shift else None))
        return Precision(used, bands)

    def moments(self, residuals: Floats, counts: Floats) -> Floats:
        series = residuals.reshape(-1, len(self.matrix), len(counts))
        return np.asarray(((series * counts) @ series.transpose(0, 2, 1)).sum(0))

    def estimated(self, products: Floats, pairs: Floats, coefficients: int) -> Self:
        matrix = np.nan_to_num(divide(products, pairs)) * np.trace(pairs) / np.trace(products)
        np.fill_diagonal(matrix, 1)
        if np.linalg.eigvalsh(matrix)[0] < _LEAST_VARIANCE:
            raise UnsupportedCorrelationError("not_definite")
        return replace(self, matrix=matrix)


@dataclass(frozen=True, kw_only=True)
class Autoregressive(Unstructured):
    """The correlation of two answers in a series is `value` to the power of their lag."""

    lags: Integers

    def estimated(self, products: Floats, pairs: Floats, coefficients: int) -> Self:
        """Least squares on the products of all pairs, as in geepack, so that gaps lose nothing."""
        from scipy.optimize import brentq

        scaled = products * np.trace(pairs) / np.trace(products)
        sums, numbers = (np.bincount(self.lags.ravel(), each.ravel())[1:] for each in (scaled, pairs))
        lags = np.arange(1, len(sums) + 1)
        # Descending, so that of two equal fits, as even lags alone give, the positive one is taken.
        grid = np.linspace(LARGEST_CORRELATION, -LARGEST_CORRELATION, 199)
        powers = grid[:, None] ** lags
        best = float(grid[np.argmin((powers**2 @ numbers - 2 * powers @ sums).round(8))])
        low, high = max(best - 0.01, -LARGEST_CORRELATION), min(best + 0.01, LARGEST_CORRELATION)

        def slope(value: float) -> float:
            return float((lags * value ** (lags - 1)) @ (numbers * value**lags - sums))

        value = low if slope(low) > 0 else high if slope(high) <= 0 else brentq(slope, low, high, xtol=1e-13)
        bounded = abs(value) > LARGEST_CORRELATION - 1e-9
        return replace(self, value=value, bounded=bounded, matrix=np.asarray(value**self.lags, np.float64))


def working_correlation(structure: Structure, used: Flags, counts: Floats, times: Integers) -> Independence:
    """The structure at its starting point, where answers are independent."""
    longest = int(used.sum((0, 1), np.int32).max())
    if structure == "independence" or (structure == "exchangeable" and longest == 1):
        return Independence()
    if structure == "exchangeable":
        return Exchangeable(longest=longest)
    items, occasions, _ = used.shape
    repeated = used.sum(1, np.int32).max() > 1
    if structure == "ar1" and repeated:
        return Autoregressive(matrix=np.eye(occasions), lags=np.abs(times[:, None] - times))
    if structure == "ar1" or longest == 1 or (occasions > 1 and not repeated):
        raise UnsupportedCorrelationError("one_occasion")
    length = occasions if occasions > 1 else items
    series = used.any(1 if occasions > 1 else 0).sum(0) @ counts
    if length > LONGEST_UNSTRUCTURED or series <= length * (length - 1) / 2:
        raise UnsupportedCorrelationError("too_many_pairs")
    return Unstructured(matrix=np.eye(length))
