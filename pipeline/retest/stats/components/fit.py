"""The linear mixed model with random intercepts, on subjects × cells."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse, special

from retest.stats.anova import NOISE
from retest.stats.arrays import ALPHA, Z_95, Floats, Integers, divide
from retest.stats.components.layout import ERROR, Answers, Layout, Matrix, holds_subject
from retest.stats.components.likelihood import Likelihood
from retest.stats.newton import ConvergenceError
from retest.stats.results import Estimate
from retest.stats.survey.design import Design

# As a share of all the variance. The equations need some error, and this much is reported as none.
_LEAST_ERROR = 1e-7
_MOST_STEPS = 300
_SETTLED = 1e-6
# A direction that the data say nothing of is taken to curve this much, beside 1 for a variance on its own.
_FLATTEST = 1e-6


@dataclass(frozen=True)
class Components:
    """`variances` are by term, with `error` last. Every array over the terms has that order.

    With REML, `log_likelihood` is the restricted one, as in lme4. `n` subjects have an answer.
    """

    n: int
    variances: Mapping[str, float]
    coefficients: Floats
    log_likelihood: float
    top: Likelihood = field(repr=False)

    @property
    def values(self) -> Floats:
        return np.array(list(self.variances.values()))

    @property
    def counts(self) -> Integers:
        """How many subjects each row stands for, and 0 if it has no answer."""
        answers = self.top.layout.answers
        return np.asarray(answers.counts * (answers.by_subject(answers.weights) > 0))

    @property
    def covariance(self) -> Floats:
        """That of the coefficients, if the model holds."""
        size = len(self.coefficients)
        return np.asarray(self.top.error * self.top.inverse[-size:, -size:])

    @cached_property
    def influence(self) -> Floats:
        """Rows × coefficients: one subject's score, times the bread of the sandwich.

        The sandwich is `(influence.T * counts) @ influence + crossed_covariance`.
        """
        layout, answers = self.top.layout, self.top.layout.answers
        residuals = sparse.csr_array(
            (self.top.residuals, (answers.subjects, np.arange(len(answers.subjects)))),
            (len(answers.counts), len(answers.subjects)),
        )
        return np.asarray((residuals @ layout.shared) @ self.top.inverse[:, -layout.fixed :])

    @property
    def crossed_covariance(self) -> Floats:
        """The part of `covariance` that comes of drawing the crossed effects, which no subject shows."""
        bread = self.top.inverse[-len(self.coefficients) :]
        return np.asarray(self.covariance - self.top.error * bread @ self.top.gram @ bread.T)

    @cached_property
    def variance_covariance(self) -> Floats:
        """That of the variances, on normal scores."""
        size = np.sqrt(np.diag(self.top.information))
        scale = np.nan_to_num(divide(1, np.outer(size, size)))
        curvatures, axes = np.linalg.eigh(self.top.information * scale)
        return np.asarray(axes / np.maximum(curvatures, _FLATTEST) @ axes.T * scale)

    @cached_property
    def jackknifed(self) -> Floats:
        """Terms × (1 + rows): the variances, then one scoring step to those without a subject of each row.

        On complete data that step is all but exact. It may go below 0.
        """
        moves = self.top.subject_gradients() @ self.variance_covariance * self.n / max(self.n - 2, 1)
        return np.asarray(self.values[:, None] - np.vstack([0 * self.values, moves]).T)

    @property
    def mean_squares(self) -> tuple[Floats, Floats]:
        """Each variance plus the noise in its effects, and the df of that sum as a chi-square."""
        expected = self.top.traces / self.top.error
        squares = divide(expected, 2 * np.diag(self.top.information))
        return squares, np.maximum(squares * expected, 1)

    def estimates(self) -> dict[str, Estimate]:
        """Each variance with its interval. Roots give those of the SDs.

        The chi-square limits of its mean square are joined with the uncertainty of the noise in it
        (Ting et al. 1990). They widen where the jackknife over subjects shows more than normal scores would.
        """
        normal = np.diag(self.variance_covariance)
        robust = (self.jackknifed[:, 1:] - self.values[:, None]) ** 2 @ self.counts * (1 - 1 / self.n)
        own = np.array([holds_subject(term) for term in self.variances])
        wider = np.where(own, np.fmax(divide(robust, normal), 1), 1)
        squares, df = self.mean_squares
        noise = Z_95 * np.sqrt(np.maximum(normal - 2 * squares**2 / df, 0) * wider)
        df = np.maximum(df / wider, 1)
        down, up = (
            np.hypot(squares * (df / special.chdtri(df, tail) - 1), noise)
            for tail in (ALPHA / 2, 1 - ALPHA / 2)
        )
        return {
            term: Estimate(n=self.n, estimate=value, ci_low=max(value - down[j], 0), ci_high=value + up[j])
            for j, (term, value) in enumerate(self.variances.items())
        }


def fit_components(
    scores: ArrayLike,
    facets: Mapping[str, ArrayLike],
    terms: Sequence[str],
    *,
    counts: ArrayLike | Design | None = None,
    design: Matrix | None = None,
    restricted: bool = True,
) -> Components:
    """Variance components by REML, or by maximum likelihood if not `restricted`. Each may be exactly 0.

    `scores` is subjects × cells, with NaN for no answer, and row r stands for `counts[r]` subjects.
    `facets` label the cells, as in {"item": [1, 1, 2, 2], "occasion": [1, 2, 1, 2]}. `terms` are the random
    intercepts, such as ["subject", "subject:item", "item"], of which one at least holds `subject`.

    `design` has the fixed effects in independent columns, and is a mean unless given. It is dense or sparse,
    with a row for each answer in the order of `scores[~isnan(scores)]`. ConvergenceError says that the
    fixed effects leave nothing to vary, or that no maximum was found.
    """
    answers = Answers.of(scores, facets, counts)
    if not any(map(holds_subject, terms)):
        raise ValueError("terms must hold subject, alone or as in subject:item")
    fixed: Matrix = sparse.csr_array(
        np.ones((len(answers.values), 1)) if design is None else design, dtype=float
    )
    if answers.weights.sum() <= fixed.shape[1]:
        raise ConvergenceError("there are too few answers")
    layout = Layout(answers, terms, fixed)
    # The residuals of least squares keep their digits, however far from 0 the scores lie.
    gram = layout.shared_shared[-layout.fixed :, -layout.fixed :]
    rough = np.linalg.solve(gram, fixed.T @ (answers.weights * answers.values))
    values = answers.values - fixed @ rough
    total = np.average(values**2, weights=answers.weights)
    if total <= (100 * NOISE * np.abs(answers.values).max()) ** 2:
        raise ConvergenceError("the scores do not vary")
    least = np.append(np.zeros(len(terms)), _LEAST_ERROR * total)
    top = _maximum(Likelihood(layout, values, np.full(len(least), total / len(least)), restricted), least)
    variances = np.where(top.variances > 2 * least[-1], top.variances, 0).tolist()
    n = round(float(answers.counts @ (answers.by_subject(answers.weights) > 0)))
    coefficients = rough + top.effects[-layout.fixed :]
    return Components(n, dict(zip([*terms, ERROR], variances, strict=True)), coefficients, top.value, top)


def _maximum(here: Likelihood, least: Floats) -> Likelihood:
    for _ in range(_MOST_STEPS):
        move = _bounded_step(here, least)
        gain = here.gradient @ move
        # With no error left, rounding blurs the likelihood.
        settled = _SETTLED if here.error > 2 * least[-1] else _SETTLED**0.5
        if gain < settled**2 or (np.abs(move) <= settled * here.variances).all():
            return here.at(here.variances + move)
        # The error falls by steps, since far below its estimate the likelihood says little of the rest.
        share = 0.99 * here.error / max(-move[-1], 0.99 * here.error)
        for length in share * 0.5 ** np.arange(20):
            there = here.at(here.variances + length * move)
            if there.value >= here.value or (gain < 1e-3 and there.gradient @ move > -gain / 2):
                break
        else:
            if gain > 1e-2 and here.error > 1e3 * least[-1]:
                raise ConvergenceError("no step raised the likelihood")
            return here
        here = there
    raise ConvergenceError("the likelihood kept rising")


def _bounded_step(here: Likelihood, least: Floats) -> Floats:
    """To the top of the quadratic that fits here, with no variance below its least."""
    from scipy.optimize import nnls

    # A term that the fixed effects hold has no information, and goes to 0.
    told = here.traces * here.variances.sum() > 1e-9 * here.error
    size = np.sqrt(np.diag(here.information)[told])
    curvatures, axes = np.linalg.eigh(here.information[np.ix_(told, told)] / np.outer(size, size))
    roots = np.sqrt(np.maximum(curvatures, _FLATTEST))
    root = roots[:, None] * axes.T
    target = root @ (size * (here.variances - least)[told]) + (here.gradient[told] / size) @ axes / roots
    top = least.copy()
    top[told] += nnls(root, target)[0] / size
    return top - here.variances
