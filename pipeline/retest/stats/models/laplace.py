"""The likelihood of a logit model with crossed random intercepts, by Laplace's approximation.

The log odds are x'b + s·z + t·v, for a standard normal z of each person and v of each item. People are
eliminated first, which leaves a matrix of items × items. With fewer people, it is inverted through theirs.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from typing import cast

import numpy as np

from retest.stats.arrays import Floats
from retest.stats.models.design import Block, Chunk, Design, outer_sum
from retest.stats.models.logistic import fitted, odds
from retest.stats.models.quadrature import LARGEST_SD, UnboundedSdError, person_modes
from retest.stats.newton import ConvergenceError, Step, Surface, ascend, maximise
from retest.stats.subspaces import along

_CHEAP_STEPS, _MOST_ITEM_STEPS = 20, 100


@dataclass(frozen=True)
class _AtModes:
    """A chunk with each person's z at its mode. `item_variances` is items × people."""

    chunk: Chunk
    z: Floats
    curvature: Floats
    residuals: Floats
    variances: Floats
    item_variances: Floats
    value: float


class _Covariance:
    """The inverse of diag(`diagonal`) − C C', from C if it is taller than wide, and else from C C'."""

    def __init__(self, diagonal: Floats, taken: Floats) -> None:
        self._own: Floats | None = None
        if taken.shape[1] < len(diagonal):  # Woodbury's identity.
            self._own, self._through = 1 / diagonal, taken / diagonal[:, None]
            core = np.eye(taken.shape[1]) - taken.T @ self._through
        else:
            core = np.diag(diagonal) - taken
        self._inverse = np.linalg.inv(core)
        self.log_determinant = -float(np.linalg.slogdet(core)[1])
        self.diagonal = np.diag(self._inverse)
        if self._own is not None:
            self.log_determinant += float(np.log(self._own).sum())
            self.diagonal = self._own + (self._through @ self._inverse * self._through).sum(1)

    def __matmul__(self, other: Floats) -> Floats:
        if self._own is None:
            return np.asarray(self._inverse @ other)
        return np.asarray(
            (self._own * other.T).T + self._through @ (self._inverse @ (self._through.T @ other))
        )


@dataclass(frozen=True)
class _ItemSurface(Surface):
    """Its `information` is the diagonal alone, from which the people's part is still to be `taken`."""

    taken: Floats


@dataclass(frozen=True)
class Laplace:
    """The likelihood of the coefficients, then s, then t. The modes are overwritten, to start the next call.

    The gradient is exact. The information is the average information of Gilmour, Thompson and Cullis
    (1995), which serves for the steps; `curvature` gives the exact one.
    """

    design: Design
    modes: Floats
    item_modes: Floats

    def __call__(self, point: Floats) -> Surface:
        if np.abs(point[-2:]).max() > LARGEST_SD:
            raise UnboundedSdError(f"an SD passed {LARGEST_SD}")
        density = partial(self._item_surface, point)
        items = density(self.item_modes.copy())
        for _ in range(_MOST_ITEM_STEPS):
            covariance = _Covariance(items.information, items.taken)
            move = covariance @ items.gradient
            if (gain := float(items.gradient @ move) / 2) < 1e-13:
                self.item_modes[:] = items.point + move
                return self._surface(point, self.item_modes.copy(), covariance)
            items = cast("_ItemSurface", ascend(density, Step(items, move, gain, concave=True)))
        raise ConvergenceError("the items' effects did not settle")

    def maximum(self, start: Floats, basis: Floats) -> tuple[Surface, "Laplace"]:
        """Steps are cheap at first. With few answers a person, it can take the exact curvature to finish."""
        calls = count()

        def likelihood(point: Floats) -> Surface:
            surface = self(point)
            exact = next(calls) >= _CHEAP_STEPS
            return replace(surface, information=self.curvature(surface, basis)) if exact else surface

        return maximise(likelihood, start, basis, 1e-8), self

    def curvature(self, top: Surface, basis: Floats) -> Floats:
        """The observed information along `basis`, by differences of the gradient."""
        steps = 1e-3 / np.sqrt(np.maximum(np.diag(along(top.information, basis)), 1))
        here = self(top.point).gradient
        slopes = [
            (here - self(top.point + step * row).gradient) / step
            for step, row in zip(steps, basis, strict=True)
        ]
        information = basis.T @ np.array(slopes) @ basis.T @ basis
        return np.asarray((information + information.T) / 2)

    @property
    def _items(self) -> int:
        return len(self.item_modes)

    def _by_item(self, cells: Floats) -> Floats:
        return np.asarray(cells.reshape(self._items, -1, cells.shape[1]).sum(1))

    def _by_cell(self, items: Floats) -> Floats:
        return np.repeat(items, self.design.used.shape[1], axis=0)

    def _parts(self, point: Floats, v: Floats) -> Iterator[_AtModes]:
        s, t = point[-2:]
        for chunk in self.design.chunks():
            logits = chunk.linear(point[:-2]) + self._by_cell(t * v)[:, None]
            z, _ = person_modes(chunk, odds(logits) * chunk.used, s, self.modes[chunk.rows], 1e-5)
            self.modes[chunk.rows] = z
            residuals, variances, value = fitted(chunk, logits + s * z)
            curvature = 1 + s**2 * variances.sum(0)
            value -= float(z**2 @ chunk.counts) / 2
            yield _AtModes(chunk, z, curvature, residuals, variances, self._by_item(variances), value)

    def _item_surface(self, point: Floats, v: Floats) -> _ItemSurface:
        """The joint log density as a function of v, with every z at its mode."""
        s, t = point[-2:]
        value, gradient, diagonal = -float(v @ v) / 2, -v, np.ones(len(v))
        are_few = len(self.modes) < len(v)
        taken = np.zeros((len(v), 0 if are_few else len(v)))
        for part in self._parts(point, v):
            counts = part.chunk.counts
            value += part.value
            gradient = gradient + t * self._by_item(part.residuals) @ counts
            diagonal += t**2 * part.item_variances @ counts
            coupling = s * t * part.item_variances * np.sqrt(counts / part.curvature)
            taken = np.hstack([taken, coupling]) if are_few else taken + coupling @ coupling.T
        return _ItemSurface(v, value, gradient, diagonal, taken)

    def _surface(self, point: Floats, v: Floats, covariance: _Covariance) -> Surface:
        """The joint log density at the modes, less half the log determinant of its curvature there.

        The determinant moves with the variances of the answers (`pull`), both directly and through the
        modes. The part that goes through v is known only when all people are summed (`through_items`).
        """
        s, t = point[-2:]
        value = (covariance.log_determinant - float(v @ v)) / 2
        gradient, information = np.zeros(len(point)), np.zeros((len(point), len(point)))
        crossed, via_modes = np.zeros((len(v), len(point))), np.zeros((len(v), len(point)))
        item_pull = np.zeros(len(v))
        for part in self._parts(point, v):
            chunk, counts = self._with_modes(part, v), part.chunk.counts
            value += part.value - float(np.log(part.curvature) @ counts) / 2
            coupling = s * t * part.item_variances / part.curvature
            zv = -(covariance @ coupling)
            zz, vv = 1 / part.curvature - (coupling * zv).sum(0), covariance.diagonal[:, None]
            leverage = self._by_cell(s**2 * zz + 2 * s * t * zv + t**2 * vv)
            pull = part.variances * (0.5 - chunk.events + part.residuals) * leverage
            person_pull, person_residuals = s * pull.sum(0), part.residuals.sum(0)
            shift = person_pull / part.curvature
            gradient += chunk.total(part.residuals - pull + part.variances * (s * shift))
            gradient[-2] -= (
                shift * person_residuals + (part.item_variances * (s * zz + t * zv)).sum(0)
            ) @ counts
            gradient[-1] -= (part.item_variances * (s * zv + t * vv)).sum(0) @ counts
            item_pull += (t * self._by_item(pull) - coupling * person_pull) @ counts
            via_modes[:, -2] += (coupling * person_residuals) @ counts
            via_modes[:, -1] -= self._by_item(part.residuals) @ counts

            sums, shrinkage = chunk.by_person(part.variances), s**2 * counts / part.curvature
            information += chunk.gram(part.variances) - outer_sum(sums, shrinkage)
            crossed += (
                self._by_item(chunk.by_cell(part.variances).T) - (part.item_variances * shrinkage) @ sums.T
            )
        through_items = covariance @ item_pull
        gradient += through_items @ (t * crossed + via_modes)
        information -= t**2 * crossed.T @ (covariance @ crossed)
        doubled = np.sqrt(np.append(np.ones(len(point) - 2), [2, 2]))
        information *= np.outer(doubled, doubled)
        # Near 0 an SD has no average information, and this term of its exact curvature is all there is.
        information[[-2, -1], [-2, -1]] += (
            np.abs(gradient[-2:]) / np.maximum(np.abs(point[-2:]), 1e-300) + 1e-8
        )
        return self.design.spaced(Surface(point, value, gradient, information))

    def _with_modes(self, part: _AtModes, v: Floats) -> Chunk:
        """The chunk with z and v as two more columns, whose coefficients are the SDs."""
        by_cell = np.repeat(v, self.design.plain.used.shape[1])
        return part.chunk.with_blocks(
            Block(part.z[None], on_people=True), Block(by_cell[None], on_people=False)
        )
