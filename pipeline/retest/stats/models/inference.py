"""Estimates, intervals and tests of terms, from any fit."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy import special

from retest.stats.arrays import ALPHA, Floats
from retest.stats.models.coding import CodedFactor, Key, Term
from retest.stats.models.model import Model, Reason
from retest.stats.results import Estimate, Test

# The df of each contrast's t, infinite for the normal.
Degrees = Callable[[Floats], Floats]
Method = Literal["wald", "wald_f", "score_f", "score", "likelihood_ratio"]


def normal_degrees(contrasts: Floats) -> Floats:
    return np.full(len(contrasts), np.inf)


@dataclass(frozen=True, kw_only=True)
class TermTest(Test):
    """`df` counts the contrasts tested. p comes from `f` on `df1` and `df2`, or from `score`, if given."""

    f: float = np.nan
    df1: float = np.nan
    score: float = np.nan
    reason: Reason | None = None

    @property
    def by_score(self) -> bool:
        return self.method in ("score", "score_f")


def term_chi_square(statistic: float, df: int, method: Method) -> TermTest:
    statistic = max(statistic, 0.0)
    return TermTest(statistic=statistic, df=df, p_value=float(special.chdtrc(df, statistic)), method=method)


def term_f(statistic: float, df: int, method: Method, f: float, df1: float, df2: float) -> TermTest:
    p_value = float(special.fdtrc(df1, df2, f))
    return TermTest(statistic=statistic, df=df, f=f, df1=df1, df2=df2, p_value=p_value, method=method)


def wald(estimates: Floats, covariance: Floats) -> float:
    """The Wald chi-square; NaN if the covariance is singular."""
    variances, axes = np.linalg.eigh(covariance)
    if variances[0] <= 1e-11 * max(variances[-1], 1e-9):
        return np.nan
    return float(((estimates @ axes) ** 2 / variances).sum())


@dataclass(frozen=True, kw_only=True)
class ModelEstimate(Estimate):
    """Arrays, NaN where there are `reasons`. Tests and limits use `se_corrected` and t on `df`."""

    se_corrected: Floats
    reasons: NDArray[np.object_]


@dataclass(frozen=True)
class Fit:
    """`parameters` are the coefficients of the design, then the SDs of any random effects.

    `covariance` gives the standard errors that other programs print, and `corrected` the tests and limits.
    """

    model: Model
    parameters: Floats
    covariance: Floats
    corrected: Floats
    degrees: Degrees
    tests: dict[Term, TermTest]

    def estimates(self, values: Floats, gradients: Floats, reasons: Sequence[Reason | None]) -> ModelEstimate:
        """Functions of the parameters, given their values and gradients, by the delta method."""
        gradients = np.pad(gradients, ((0, 0), (0, len(self.parameters) - gradients.shape[1])))
        plain, variances = (
            ((gradients @ each) * gradients).sum(1) for each in (self.covariance, self.corrected)
        )
        # A sandwich has no variance where every person's residuals cancel.
        varies = variances > np.maximum(1e-14 * (gradients**2).sum(1), 1e-8 * plain)
        df = self.degrees(gradients[:, : self.model.design.width])
        reasons = [
            reason or (None if ok else Reason.TOO_FEW_PEOPLE)
            for reason, ok in zip(reasons, varies & (df > 0.9), strict=True)
        ]
        whole = np.array([reason is None for reason in reasons], bool)
        # In a linear model, an estimate that rests on one person would give away their score.
        told = (None, Reason.TOO_FEW_PEOPLE, *[Reason.ONE_PERSON] * (self.model.family.name != "linear"))
        shown = np.array([reason in told for reason in reasons], bool)
        se, corrected = np.sqrt(np.where(whole, [plain, variances], np.nan))
        values, df = np.where(shown, values, np.nan), np.where(whole, df, np.nan)
        margin = special.stdtrit(df, 1 - ALPHA / 2) * corrected
        return ModelEstimate(
            estimate=values,
            se=se,
            se_corrected=corrected,
            ci_low=values - margin,
            ci_high=values + margin,
            df=df,
            p_value=2 * special.stdtr(df, -np.abs(values / corrected)),
            reasons=np.array(reasons, object),
        )

    def coefficients(self, *, averaged: bool = False) -> tuple[list[Key], ModelEstimate]:
        """In treatment coding, with nothing centred, or `averaged` over any interactions.

        They are log odds ratios, or differences in the scores' unit.
        """
        model = self.model
        keys = reported_keys(model)
        missing = [model.missing(key) for key in keys]
        present = [row for row, reason in enumerate(missing) if reason is None]
        contrasts = np.zeros((len(keys), model.design.width))
        contrasts[present] = (model.averaged if averaged else model.contrasts)([keys[row] for row in present])
        reasons = [absent or reason for absent, reason in zip(missing, model.reasons(contrasts), strict=True)]
        origin, unit = model.family.unit
        values = unit * contrasts @ self.parameters[: model.design.width] + [
            origin * (not key) for key in keys
        ]
        return keys, self.estimates(values, unit * contrasts, reasons)

    def thresholds(self) -> ModelEstimate:
        """Of an ordinal model, after each category in use but the last. They stand for its intercept."""
        model, cuts = self.model, self.model.design.width - self.model.design.plain.width
        contrasts = np.eye(model.design.width)[model.design.width - cuts - 1 :]
        contrasts[0] = 0
        contrasts -= model.contrasts([()])
        return self.estimates(
            contrasts @ self.parameters[: model.design.width], contrasts, model.reasons(contrasts)
        )


def reported_keys(model: Model) -> list[Key]:
    """Every coefficient, with those of the main effects that are not in the fit."""
    keys: list[Key] = []
    for term in model.coding.terms[model.family.name == "ordinal" :]:
        predictor = model.coding.predictors[term[0]] if len(term) == 1 else None
        if isinstance(predictor, CodedFactor):
            levels = [level for level in range(len(predictor.kept)) if level != predictor.reference]
            keys += [(part,) for part in product(term, levels)]
        else:
            keys += model.coding.keys(term)
    return keys
