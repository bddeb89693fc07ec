"""Some people's estimating equations, as those of a linear model."""

from dataclasses import dataclass

import numpy as np

from retest.stats.arrays import Floats
from retest.stats.models.correlation import Precision
from retest.stats.models.design import Chunk, outer_sum


@dataclass(frozen=True)
class Linearised:
    """A chunk as a linear model. With D = sd · x, a person's score is D'R⁻¹r and their information D'R⁻¹D."""

    chunk: Chunk
    sd: Floats
    residuals: Floats
    precision: Precision

    def scores(self, residuals: Floats) -> Floats:
        return self.chunk.by_person(self.sd * self.precision.times(residuals))

    def scores_after(self, step: Floats) -> Floats:
        """Each person's score once the coefficients have taken this step."""
        return self.scores(self.residuals - self.sd * self.chunk.linear(step))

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
            total -= outer_sum(self._loaded(), self.precision.common * self.chunk.counts)
        return total

    def information_along(self, directions: Floats) -> Floats:
        """Each person's information along each direction: directions × people."""
        total = np.zeros((len(directions), len(self.chunk.counts)))
        for weights, partners in self.precision.bands:
            paired = weights * self.sd * (self.sd if partners is None else self.sd[partners])
            total += self.chunk.squares(paired, directions, partners)
        if self.precision.common is not None:
            total -= self.precision.common * (directions @ self._loaded()) ** 2
        return total

    def mean_rows(self) -> Floats:
        """Each person's row in the regression between people, which sees only their overall level."""
        weights = self.sd * self.precision.times(self.sd)
        return np.asarray(self.chunk.by_person(weights) / np.sqrt(weights.sum(0)))

    def _loaded(self) -> Floats:
        return self.chunk.by_person(self.sd * self.precision.loadings)


@dataclass(frozen=True)
class SpacedLinearised(Linearised):
    """Each ordinal answer gets an equal part, `spacing`, of the information in the spacing of the cuts.

    Left with those who gave it, a rare category would give them a leverage near 1.
    """

    spacing: Floats
    answers: Floats

    def scores_after(self, step: Floats) -> Floats:
        return super().scores_after(step) - np.outer(self.spacing @ step, self.answers)

    def information_times(self, directions: Floats) -> Floats:
        return super().information_times(directions) + self.spacing @ directions * self.answers

    def information(self) -> Floats:
        return super().information() + self.spacing * float(self.answers @ self.chunk.counts)

    def information_along(self, directions: Floats) -> Floats:
        own = (directions @ self.spacing * directions).sum(1)
        return np.asarray(super().information_along(directions) + np.outer(own, self.answers))
