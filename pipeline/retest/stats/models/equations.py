"""The generalized estimating equations of Liang and Zeger (1986), and their solution."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from retest.stats.arrays import Floats
from retest.stats.models.correlation import Independence, Precision, working_correlation
from retest.stats.models.design import Chunk, Design, outer_sum
from retest.stats.newton import ConvergenceError
from retest.stats.subspaces import solve_along

_MOST_STEPS = 300
_TOLERANCE = 1e-9
_RUNAWAY = 1e4
# Beyond these log odds a Pearson residual would swamp all the others.
_LARGEST_LOGIT = 60.0


@dataclass(frozen=True)
class Linearised:
    """A chunk as a linear model. With D = sd · x, a person's score is D'R⁻¹r and their information D'R⁻¹D."""

    chunk: Chunk
    sd: Floats
    residuals: Floats
    precision: Precision

    def scores(self, residuals: Floats) -> Floats:
        return self.chunk.by_person(self.sd * self.precision.times(residuals))

    def information_times(self, directions: Floats) -> Floats:
        """Each person's information times their own direction."""
        return self.scores(self.sd * self.chunk.linear(directions))

    def information(self) -> Floats:
        total = np.zeros((self.chunk.width, self.chunk.width))
        for weights, partners in self.precision.bands:
            total += self.chunk.gram(
                weights * self.sd * (self.sd if partners is None else self.sd[partners]), partners
            )
        if self.precision.common is not None:
            total -= outer_sum(self.chunk.by_person(self.sd), self.precision.common * self.chunk.counts)
        return total

    def information_along(self, directions: Floats) -> Floats:
        """Each person's information along each direction: directions × people."""
        total = np.zeros((len(directions), len(self.chunk.counts)))
        for weights, partners in self.precision.bands:
            paired = weights * self.sd * (self.sd if partners is None else self.sd[partners])
            total += self.chunk.squares(paired, directions, partners)
        if self.precision.common is not None:
            total -= self.precision.common * (directions @ self.chunk.by_person(self.sd)) ** 2
        return total

    def mean_rows(self) -> Floats:
        """Each person's row in the regression between people, which sees only their overall level."""
        weights = self.sd * self.precision.times(self.sd)
        return np.asarray(self.chunk.by_person(weights) / np.sqrt(weights.sum(0)))


@dataclass(frozen=True)
class Equations:
    """The equations at one point: their value, minus their expected slope, and the residuals' moments."""

    design: Design
    coefficients: Floats
    correlation: Independence
    score: Floats
    information: Floats
    products: Floats

    def parts(self) -> Iterator[Linearised]:
        return (linearise(chunk, self.coefficients, self.correlation) for chunk in self.design.chunks())


def linearise(chunk: Chunk, coefficients: Floats, correlation: Independence) -> Linearised:
    root = np.exp(chunk.linear(coefficients / 2).clip(-_LARGEST_LOGIT / 2, _LARGEST_LOGIT / 2))
    inverse_root = 1 / root
    residuals = chunk.events * inverse_root - (chunk.used - chunk.events) * root
    return Linearised(chunk, chunk.used / (root + inverse_root), residuals, correlation.precision(chunk.used))


def evaluate(design: Design, coefficients: Floats, correlation: Independence) -> Equations:
    score, information = np.zeros(design.width), np.zeros((design.width, design.width))
    products = np.zeros(1)
    for chunk in design.chunks():
        part = linearise(chunk, coefficients, correlation)
        score += part.chunk.total(part.sd * part.precision.times(part.residuals))
        information += part.information()
        products = products + correlation.moments(part.residuals, part.chunk.counts)
    return Equations(design, coefficients, correlation, score, information, products)


def exchangeable_at(design: Design, coefficients: Floats, estimated: int) -> Equations:
    """The equations with the residuals' own exchangeable correlation, after `estimated` coefficients."""
    correlation = working_correlation("exchangeable", design.used, design.counts, np.arange(0))
    products = pairs = np.zeros(1)
    for chunk in design.chunks():
        residuals = linearise(chunk, coefficients, Independence()).residuals
        products = products + correlation.moments(residuals, chunk.counts)
        pairs = pairs + correlation.moments(chunk.used, chunk.counts)
    return evaluate(design, coefficients, correlation.estimated(products, pairs, estimated))


def solve(design: Design, start: Floats, basis: Floats, correlation: Independence) -> Equations:
    """Fisher scoring along the rows of `basis`, with the correlation estimated anew at each step."""
    pairs = sum((correlation.moments(chunk.used, chunk.counts) for chunk in design.chunks()), np.zeros(1))
    coefficients, previous, pace = start, np.zeros(len(start)), 1.0
    for taken in range(_MOST_STEPS):
        equations = evaluate(design, coefficients, correlation)
        try:
            move = solve_along(equations.information, basis, equations.score)
        except np.linalg.LinAlgError:
            break
        correlation = correlation.estimated(equations.products, pairs, len(basis))
        size = float(np.abs(move).max())
        # The first step was taken with the starting correlation, so it proves nothing.
        if size < _TOLERANCE and taken:
            return equations
        if size > _RUNAWAY:
            break
        # Scoring can swing from side to side in a small sample, and shorter steps then settle it.
        swinging = move @ previous < -0.5 * previous @ previous
        pace = pace / 2 if swinging else min(1.0, pace * 1.2)
        coefficients, previous = coefficients + move * pace / max(1.0, size / 2), move
    raise ConvergenceError("the estimating equations did not settle")
