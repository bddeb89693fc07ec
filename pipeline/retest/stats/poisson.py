"""Poisson log-linear models by maximum likelihood, also when some fitted counts are exactly 0."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import lapack
from scipy.sparse import csr_array

from retest.stats import model_matrix
from retest.stats.arrays import Flags, Floats, Integers
from retest.stats.frequencies import checked_counts
from retest.stats.goodness import Goodness, deviance, goodness_of_fit
from retest.stats.large_sample import wald_estimate
from retest.stats.model_matrix import ModelMatrix, columns_of, cross_product
from retest.stats.newton import Surface, maximise
from retest.stats.results import Estimate

_NEGLIGIBLE = 1e-7


@dataclass(frozen=True)
class PoissonFit:
    """`support` marks the cells fitted above 0, and `design` holds their rows.

    `coefficients` belong to the columns `basis`, which span the model on those cells.
    """

    counts: Floats
    fitted: Floats
    support: Flags
    design: ModelMatrix
    basis: Integers
    coefficients: Floats

    @property
    def df(self) -> int:
        return int(self.support.sum()) - len(self.basis)

    def goodness(self) -> Goodness:
        return goodness_of_fit(self.counts, self.fitted, df=self.df, tested=self._free_share > _NEGLIGIBLE)

    def residuals(self) -> Floats:
        """Haberman's (n − m) / √(m (1 − h)); NaN in a cell that is fitted at 0 or by construction."""
        return standardize(self.counts, self.fitted, self._free_share)

    def contrasts(self, weights: Floats) -> Estimate:
        """Linear functions of the coefficients, with the design's columns along the last axis.

        One that the data does not determine is NaN.
        """
        estimable = (
            np.abs(weights @ self._null_space) <= _NEGLIGIBLE * np.abs(weights).max(-1, keepdims=True)
        ).all(-1)
        own, known = weights[..., self.basis], np.where(estimable, 1.0, np.nan)
        se = np.linalg.norm(own @ self._covariance_root, axis=-1)
        return wald_estimate(known * (own @ self.coefficients), known * se)

    @cached_property
    def _null_space(self) -> Floats:
        return model_matrix.null_space(self.design, self.basis)

    @cached_property
    def _covariance_root(self) -> Floats:
        if not len(self.basis):
            return np.zeros((0, 0))
        information = cross_product(columns_of(self.design, self.basis), self.fitted[self.support])
        root: Floats = lapack.dtrtri(np.linalg.cholesky(information).T)[0]
        return root

    @cached_property
    def _free_share(self) -> Floats:
        """1 − leverage: how much of a cell's variance is left in its residual."""
        share = np.zeros(len(self.counts))
        if self.df:
            variance = ((columns_of(self.design, self.basis) @ self._covariance_root) ** 2).sum(1)
            share[self.support] = 1 - self.fitted[self.support] * variance
        return share


def fit_poisson(
    counts: ArrayLike, design: ArrayLike | csr_array, *, possible: ArrayLike | None = None
) -> PoissonFit:
    """Fits log m = design @ β to a flat array of counts. The design's columns may be redundant.

    Cells that are not `possible` are structural zeros. Where the likelihood has no maximum at finite β,
    this is the extended estimate of Fienberg and Rinaldo (2012): the cells outside the facial set are
    fitted at 0, and count neither in the df nor in the estimates.
    """
    observed = checked_counts(counts, "counts")
    matrix = model_matrix.compact(design) if isinstance(design, csr_array) else np.asarray(design, float)
    if matrix.ndim != 2 or observed.shape != matrix.shape[:1]:
        raise ValueError(
            f"design has shape {matrix.shape}; it needs a row for each of counts, {observed.shape}"
        )
    support = model_matrix.facial_set(matrix, observed > 0, possible_cells(observed, possible))
    matrix = matrix[support]
    basis = model_matrix.independent_columns(matrix)
    columns, fitted = columns_of(matrix, basis), observed.copy()
    coefficients = _maximise(observed[support], columns) if len(basis) else np.zeros(0)
    if len(basis) < support.sum():
        fitted[support] = np.exp(columns @ coefficients)
    return PoissonFit(observed, fitted, support, matrix, basis, coefficients)


def possible_cells(counts: Floats, possible: ArrayLike | None) -> Flags:
    """The cells that are not structural zeros: all, unless `possible` is given."""
    flags = np.full(counts.shape, True if possible is None else possible, bool)
    if counts[~flags].any():
        raise ValueError("counts is positive in a cell that possible rules out")
    return flags


def standardize(counts: Floats, fitted: Floats, free_share: Floats) -> Floats:
    """Residuals over their standard errors, when their variance is `free_share` of the fitted count."""
    free = (free_share > _NEGLIGIBLE) & (fitted > 0)
    return (counts - fitted) / np.sqrt(np.where(free, fitted * free_share, np.nan))


def _maximise(counts: Floats, design: ModelMatrix) -> Floats:
    def likelihood(coefficients: Floats) -> Surface:
        fitted = np.exp(np.clip(design @ coefficients, -700, 200))
        value = -float(deviance(counts, fitted)) / 2
        return Surface(coefficients, value, design.T @ (counts - fitted), cross_product(design, fitted))

    guess = np.where(counts > 0, counts, min(counts.mean(), 1) / 2)
    start = np.linalg.solve(cross_product(design, guess), design.T @ (guess * np.log(guess)))
    return maximise(likelihood, start).point
