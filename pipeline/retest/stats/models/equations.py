"""The generalized estimating equations of Liang and Zeger (1986), and their solution."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from retest.stats.arrays import Floats
from retest.stats.cores import Result, side_by_side, summed
from retest.stats.models.correlation import Independence, working_correlation
from retest.stats.models.design import Chunk
from retest.stats.models.linearised import Linearised
from retest.stats.models.model import Model
from retest.stats.newton import ConvergenceError
from retest.stats.subspaces import solve_along

_MOST_STEPS = 300
_TOLERANCE = 1e-9
_RUNAWAY = 1e4


@dataclass(frozen=True)
class Equations:
    """The equations at one point: their value, minus their expected slope, and the residuals' moments."""

    model: Model
    coefficients: Floats
    correlation: Independence
    score: Floats
    information: Floats
    products: Floats

    def over(self, work: Callable[[Linearised], Result]) -> Iterator[Result]:
        """What `work` gives for each few people."""
        return side_by_side(lambda chunk: work(self.part(chunk)), self.model.design.chunks())

    def part(self, chunk: Chunk) -> Linearised:
        return self.model.family.linearise(chunk, self.coefficients, self.correlation)


def evaluate(model: Model, coefficients: Floats, correlation: Independence) -> Equations:
    def sums(chunk: Chunk) -> tuple[Floats, ...]:
        part = model.family.linearise(chunk, coefficients, correlation)
        score = chunk.total(part.sd * part.precision.times(part.residuals))
        return score, part.information(), correlation.moments(part.residuals, chunk.counts)

    return Equations(model, coefficients, correlation, *summed(sums, model.design.chunks()))


def working_at(model: Model, coefficients: Floats, estimated: int) -> Equations:
    """The equations with the residuals' own exchangeable correlation, after `estimated` coefficients.

    Those of ordinal answers keep to independence.
    """
    design = model.design
    if model.family.name == "ordinal":
        return evaluate(model, coefficients, Independence())
    correlation = working_correlation("exchangeable", design.used, design.counts, np.arange(0))

    def sums(chunk: Chunk) -> tuple[Floats, ...]:
        residuals = model.family.linearise(chunk, coefficients, Independence()).residuals
        return correlation.moments(residuals, chunk.counts), correlation.moments(chunk.used, chunk.counts)

    products, pairs = summed(sums, design.chunks())
    return evaluate(model, coefficients, correlation.estimated(products, pairs, estimated))


def solve(model: Model, correlation: Independence) -> Equations:
    """Fisher scoring, with the correlation estimated anew at each step."""
    design, start, basis = model.design, model.start, model.basis
    pairs = sum((correlation.moments(chunk.used, chunk.counts) for chunk in design.chunks()), np.zeros(1))
    coefficients, previous, pace = start, np.zeros(len(start)), 1.0
    products = np.array(np.inf)
    for _ in range(_MOST_STEPS):
        equations = evaluate(model, coefficients, correlation)
        try:
            move = solve_along(equations.information, basis, equations.score)
        except np.linalg.LinAlgError:
            break
        correlation = correlation.estimated(equations.products, pairs, len(basis))
        size = float(np.abs(move).max())
        # The step was taken with the correlation of the residuals before, so those must have settled too.
        change, products = np.abs(equations.products - products).max(), equations.products
        if size < _TOLERANCE and change <= _TOLERANCE * 100 * np.abs(products).max():
            return equations
        if size > _RUNAWAY:
            break
        # Scoring can swing from side to side in a small sample, and shorter steps then settle it.
        swinging = move @ previous < -0.5 * previous @ previous
        pace = pace / 2 if swinging else min(1.0, pace * 1.2)
        coefficients, previous = coefficients + move * pace / max(1.0, size / 2), move
    raise ConvergenceError("the estimating equations did not settle")
