"""What differs between models of binary, ordinal and continuous answers."""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Self, cast

import numpy as np
from numpy.typing import NDArray
from scipy import special

from retest.stats.arrays import Flags, Floats, Integers
from retest.stats.models.correlation import Independence
from retest.stats.models.curve import Curve, population_curve
from retest.stats.models.design import Block, Chunk, Design
from retest.stats.models.linearised import Linearised, SpacedLinearised
from retest.stats.models.logistic import Separation, logistic_surface, solve_or_separate
from retest.stats.models.ordinal import OrdinalChunk, OrdinalDesign
from retest.stats.newton import Surface, newton_step

# Items × occasions × people: flags of the event, positions among the categories, or scores.
Outcomes = NDArray[Any]

# Beyond these log odds a Pearson residual would swamp all the others.
_LARGEST_LOGIT = 60.0
# Residuals with less than this share of the scores' variance are rounding error.
EXACT_FIT = 1e-14


@dataclass(frozen=True)
class Family:
    """Binary answers, with logit P(event) = x'b. The other families say how they depart from this."""

    name: ClassVar[Literal["binary", "ordinal", "linear"]] = "binary"

    @classmethod
    def of(cls, outcomes: Outcomes, used: Flags, counts: Floats) -> Self:
        return cls()

    @staticmethod
    def ends(outcomes: Outcomes, used: Flags) -> Outcomes:
        """1 for an answer that infinite log odds would predict, 0 for the opposite end, and ½ for others."""
        return outcomes

    def described(self, outcomes: Outcomes) -> Outcomes:
        """The values whose mean the predictions are."""
        return outcomes

    def design(self, outcomes: Outcomes, used: Flags, counts: Floats, blocks: tuple[Block, ...]) -> Design:
        return Design(outcomes, used, counts, blocks)

    def surface(self, design: Design, coefficients: Floats) -> Surface:
        """The log-likelihood of independent answers."""
        return logistic_surface(design, coefficients)

    def start(self, design: Design, columns: list[int]) -> Floats | Separation:
        return solve_or_separate(design, columns, np.zeros(design.width))

    def linearise(self, chunk: Chunk, coefficients: Floats, correlation: Independence) -> Linearised:
        root = np.exp(chunk.linear(coefficients / 2).clip(-_LARGEST_LOGIT / 2, _LARGEST_LOGIT / 2))
        inverse_root = 1 / root
        residuals = chunk.events * inverse_root - (chunk.used - chunk.events) * root
        sd = chunk.used / (root + inverse_root)
        return Linearised(chunk, sd, residuals, correlation.precision(chunk.used))

    def curve(self, sd: float) -> Curve:
        return population_curve(sd)

    def predicted(self, blocks: tuple[Block, ...], cells: int) -> tuple[Block, ...]:
        """The blocks whose product with the coefficients goes into the curve."""
        return blocks

    @property
    def unit(self) -> tuple[float, float]:
        """The origin and the unit in which the fitters count x'b."""
        return 0.0, 1.0


@dataclass(frozen=True)
class Ordinal(Family):
    """logit P(answer ≤ category) = threshold − x'b (McCullagh 1980).

    `categories` are those in use. Cut k lies after the k-th of them, and has the share `above[k]` of the
    answers above it. Predictions are of the share above `cut`, the one that is nearest to a half.
    """

    name = "ordinal"

    categories: Integers
    above: Floats
    cut: int

    @classmethod
    def of(cls, outcomes: Outcomes, used: Flags, counts: Floats) -> Self:
        totals = np.bincount(outcomes[used], np.broadcast_to(counts, used.shape)[used], 2)
        categories = np.flatnonzero(totals)
        if len(categories) < 2:
            # A neighbour that no answer has makes this the binary model with one outcome.
            return cls(np.arange(2) + max(categories.sum() - 1, 0), np.array([0.5]), 0)
        above = 1 - totals[categories].cumsum()[:-1] / totals.sum()
        return cls(categories, above, len(above) - 1 - int(np.abs(above - 0.5).round(9)[::-1].argmin()))

    @staticmethod
    def ends(outcomes: Outcomes, used: Flags) -> Outcomes:
        highest = outcomes.max(initial=0, where=used)
        lowest = outcomes.min(initial=highest, where=used)
        return np.asarray(
            ((outcomes > lowest).astype(np.float32) + (outcomes == highest)) / (1 + (lowest < highest))
        )

    def described(self, outcomes: Outcomes) -> Outcomes:
        return np.asarray(outcomes > self.categories[self.cut])

    def design(self, outcomes: Outcomes, used: Flags, counts: Floats, blocks: tuple[Block, ...]) -> Design:
        ranks = np.searchsorted(self.categories, np.arange(outcomes.max(initial=0) + 1)).astype(np.int16)
        answers = Design(used, used, counts, blocks)
        return OrdinalDesign.of(answers, ranks[outcomes * used], len(self.categories))

    def start(self, design: Design, columns: list[int]) -> Floats | Separation:
        logits, start = special.logit(self.above), np.zeros(design.width)
        start[0], start[design.plain.width :] = logits[0], logits[0] - logits[1:]
        return solve_or_separate(design, columns, start)

    def linearise(self, chunk: Chunk, coefficients: Floats, correlation: Independence) -> Linearised:
        halves, own = super().linearise(chunk, coefficients, correlation), cast(OrdinalChunk, chunk)
        scores = own.with_spacing(halves.sd * halves.residuals, coefficients)
        residuals = scores / np.maximum(halves.sd, 1e-300)
        spacing = own.spacing.surface(coefficients).information / own.spacing.responses
        return SpacedLinearised(chunk, halves.sd, residuals, halves.precision, spacing, own.plain.used.sum(0))

    def predicted(self, blocks: tuple[Block, ...], cells: int) -> tuple[Block, ...]:
        columns = -np.eye(len(self.above))[1:, [self.cut] * cells]
        return (*blocks, Block(columns, False)) if len(columns) else blocks


@dataclass(frozen=True)
class Linear(Family):
    """The mean score is `centre` + `scale` · x'b, so that the fitters never meet the scores' own unit."""

    name = "linear"

    centre: float
    scale: float

    @classmethod
    def of(cls, outcomes: Outcomes, used: Flags, counts: Floats) -> Self:
        scores, weights = outcomes[used], np.broadcast_to(counts, used.shape)[used]
        if not scores.size or np.ptp(scores) <= 1e-13 * np.abs(scores).max():
            return cls(0.0, float(np.abs(scores).max(initial=0)) or 1.0)
        centre = float(np.average(scores, weights=weights))
        return cls(centre, float(np.sqrt(np.average((scores - centre) ** 2, weights=weights))))

    @staticmethod
    def ends(outcomes: Outcomes, used: Flags) -> Outcomes:
        return np.broadcast_to(np.float32(0.5), used.shape)

    def design(self, outcomes: Outcomes, used: Flags, counts: Floats, blocks: tuple[Block, ...]) -> Design:
        return Design((outcomes - self.centre) / self.scale, used, counts, blocks)

    def surface(self, design: Design, coefficients: Floats) -> Surface:
        """With a residual variance of 1."""
        total = Surface.flat(coefficients)
        for chunk in design.chunks():
            residuals = chunk.events - chunk.used * chunk.linear(coefficients)
            value = -float((residuals**2).sum(0) @ chunk.counts) / 2
            total += Surface(coefficients, value, chunk.total(residuals), chunk.gram(chunk.used))
        return total

    def start(self, design: Design, columns: list[int]) -> Floats | Separation:
        """Scores that the predictors tell exactly leave nothing to estimate an error from."""
        point = newton_step(self.surface(design, np.zeros(design.width)), np.eye(design.width)[columns]).move
        if -2 * self.surface(design, point).value > EXACT_FIT * design.responses:
            return point
        return Separation(design.used, np.zeros(design.width))

    def linearise(self, chunk: Chunk, coefficients: Floats, correlation: Independence) -> Linearised:
        residuals = chunk.events - chunk.used * chunk.linear(coefficients)
        return Linearised(chunk, chunk.used, residuals, correlation.precision(chunk.used))

    def curve(self, sd: float) -> Curve:
        return lambda linear: (self.centre + self.scale * linear, np.full(linear.shape, self.scale), None)

    @property
    def unit(self) -> tuple[float, float]:
        return self.centre, self.scale
