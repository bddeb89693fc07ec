"""Equal thresholds on any number of occasions, when one normal trait underlies all the answers."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize

from retest.stats.arrays import Floats, Integers
from retest.stats.homogeneity.changes import too_few_changers
from retest.stats.large_sample import chi_square_test
from retest.stats.latent.normal import log_between, log_density, with_ends
from retest.stats.latent.stacks import marginal_thresholds
from retest.stats.results import Test

MOST_PATTERNS = 20_000
# A loading is the sine of an angle, and at most 0.9998: the integration needs some error on each occasion.
_LARGEST_ANGLE = math.acos(0.02)


@dataclass(frozen=True, kw_only=True)
class CommonTraitTest(Test):
    """The difference in G² between equal and free thresholds. `changers` gave more than one answer.

    `statistic` is NaN without people, with more than MOST_PATTERNS patterns, or if a fit did not converge.
    """

    changers: int
    patterns: int


def common_trait_test(answers: ArrayLike, *, counts: Integers | None = None) -> CommonTraitTest:
    """The likelihood-ratio test of equal thresholds, on the people who answered on every occasion.

    `answers` is people × occasions, coded from 0 and negative for no answer; row r stands for `counts[r]`
    people. Occasion t sees λₜθ + √(1 − λₜ²) εₜ, cut at its thresholds, with θ and ε standard normal.
    """
    given = np.asarray(answers)
    if given.ndim != 2 or given.shape[1] < 3 or given.dtype.kind != "i":
        raise ValueError("answers must be people × three or more occasions, in signed integers")
    patterns, people = _patterns(given, np.ones(len(given), np.int64) if counts is None else counts)
    changers = int(people[(patterns != patterns[:, :1]).any(1)].sum())
    df = max(len(np.unique(patterns)) - 1, 0) * (given.shape[1] - 1)
    if not 0 < len(patterns) <= MOST_PATTERNS:
        statistic = math.nan
    else:
        statistic = _likelihood_ratio(patterns, people) if changers else 0.0
    test = chi_square_test(statistic, df, n=int(people.sum()), sparse=too_few_changers(changers, df))
    return CommonTraitTest(**vars(test), changers=changers, patterns=len(patterns))


def _patterns(answers: Integers, counts: Integers) -> tuple[Integers, Floats]:
    """The distinct complete rows in sorted order, and their people. Counting them needs no sort."""
    complete = counts > 0
    for column in answers.T:
        complete &= column >= 0
    answers, pattern = answers[complete], np.zeros(np.count_nonzero(complete), np.int64)
    for column in answers.T:
        pattern = pattern * (int(column.max(initial=0)) + 1) + column
        pattern = ((np.bincount(pattern) > 0).cumsum() - 1)[pattern]
    people = np.bincount(pattern, counts[complete]).astype(float)
    example = np.zeros(len(people), np.intp)
    example[pattern] = np.arange(len(pattern))
    return answers[example], people


def _likelihood_ratio(patterns: Integers, people: Floats) -> float:
    equal, angles = _Likelihood(patterns, people, equal=True).maximise(_starting_angles(patterns, people))
    free, _ = _Likelihood(patterns, people, equal=False).maximise(np.clip(angles, -1.3, 1.3))
    return 2 * max(free - equal, 0.0) if free > equal - 0.01 else math.nan


def _starting_angles(patterns: Integers, people: Floats) -> Floats:
    """An occasion that runs against the others starts with a negative loading."""
    centred = patterns - people @ patterns / people.sum()
    _, axes = np.linalg.eigh(centred.T * people @ centred)
    return np.where(axes[:, -1] < 0, -1.0, 1.0)


class _Likelihood:
    """The values are each occasion's angle, then each scale's first threshold and the logs of its steps.

    An occasion with its own thresholds has a scale of just the categories that it used.
    """

    def __init__(self, patterns: Integers, people: Floats, *, equal: bool) -> None:
        self.people, self.occasions = people, patterns.shape[1]
        scales = [np.unique(patterns if equal else column) for column in patterns.T]
        self.chosen = np.hstack(
            [column[:, None] == scale for column, scale in zip(patterns.T, scales, strict=True)]
        ).astype(float)
        sizes = [len(scale) for scale in scales]
        self.occasion = np.repeat(np.arange(self.occasions), sizes)
        self.margins = np.split(people @ self.chosen, np.cumsum(sizes)[:-1])
        self.copies = self.occasions if equal else 1
        if equal:
            self.margins = [np.sum(self.margins, axis=0)]
        self.starts = np.cumsum([self.occasions, *(len(margin) - 1 for margin in self.margins)])[:-1]

    def maximise(self, angles: Floats) -> tuple[float, Floats]:
        """The log-likelihood, NaN unless converged, and the angles."""
        thresholds = [marginal_thresholds(margin) for margin in self.margins]
        start = np.concatenate([angles, *(np.append(own[:1], np.log(np.diff(own))) for own in thresholds)])
        limit = np.where(np.arange(len(start)) < self.occasions, _LARGEST_ANGLE, 20.0)
        n = self.people.sum()
        fit = minimize(
            self._cost,
            start,
            jac=True,
            method="L-BFGS-B",
            bounds=list(zip(-limit, limit, strict=True)),
            options={"ftol": 1e-9 / n, "gtol": 1e-4 / math.sqrt(n), "maxiter": 1000, "maxcor": 30},
        )
        slope = np.clip(fit.x - fit.jac, -limit, limit) - fit.x
        return (-n * fit.fun if n * slope @ slope < 1e-3 else math.nan), fit.x[: self.occasions]

    def _cost(self, values: Floats) -> tuple[float, Floats]:
        """Minus the mean log-likelihood, and its gradient."""
        angles, *scales = np.split(values, self.starts)
        steps = [np.append(scale[:1], np.exp(scale[1:])) for scale in scales]
        limits = [with_ends(step.cumsum()) for step in steps] * self.copies
        sides = np.hstack([np.stack([own[:-1], own[1:]]) for own in limits])[:, :, None]
        loading, error = np.sin(angles)[self.occasion, None], np.cos(angles)[self.occasion, None]
        trait, log_weight = _grid(angles)
        standardised = (sides - loading * trait) / error
        log_chance = log_between(*standardised)

        joint = self.chosen @ log_chance + log_weight
        peak = joint.max(1, keepdims=True)
        joint = np.exp(joint - peak)
        total = joint.sum(1)
        shares = self.people / self.people.sum()
        expected = (self.chosen.T * (shares / total)) @ joint
        pull = (
            np.array([-1, 1])[:, None, None]
            * np.exp(np.minimum(log_density(standardised) - log_chance, 300))
            * expected
            / error
        )
        by_angle = np.bincount(self.occasion, (pull * (loading * standardised - error * trait)).sum((0, 2)))
        lower, upper = pull.sum(2)
        by_threshold = (upper[:-1] + lower[1:])[np.diff(self.occasion) == 0].reshape(self.copies, -1).sum(0)
        by_scale = [
            own[::-1].cumsum()[::-1] * np.where(np.arange(len(step)) > 0, step, 1)
            for own, step in zip(np.split(by_threshold, self.starts[1:] - self.occasions), steps, strict=True)
        ]
        return -float(shares @ (peak[:, 0] + np.log(total))), -np.concatenate(
            [by_angle, *by_scale], dtype=float
        )


def _grid(angles: Floats) -> tuple[Floats, Floats]:
    """The trapezoid rule, with nodes as close as the narrowest posterior SD: good to about 1e-9."""
    spacing = 0.9 / math.sqrt(1 + (np.tan(angles) ** 2).sum())
    half = math.ceil(7 / spacing)
    trait = spacing * np.arange(-half, half + 1.0)
    return trait, log_density(trait) + math.log(spacing)
