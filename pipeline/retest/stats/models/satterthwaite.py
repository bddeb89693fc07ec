"""The t and F references of a mixed model.

As in a split-plot design, part of a contrast's variance comes from between people, and is known only as
well as the people allow. Maximum likelihood divides that part by their number where it should divide by
their df. The same holds for random items. In a balanced linear model this gives the exact F test.
"""

from dataclasses import dataclass

import numpy as np

from retest.stats.arrays import Floats, divide
from retest.stats.models.design import Design, outer_sum
from retest.stats.models.logistic import fitted
from retest.stats.subspaces import inverse

# With this many df, t and the normal distribution agree to three digits.
_AS_GOOD_AS_NORMAL = 2000
# People whose totals are all alike, as when each must choose five items, are not taken to have no variance.
_LEAST_DISPERSION = 0.2


@dataclass(frozen=True)
class VarianceSource:
    """`covariance` is the part that these units give the coefficients, and `inflation` its correction."""

    covariance: Floats
    inflation: float
    df: float


@dataclass(frozen=True)
class Satterthwaite:
    """`joint` is the covariance of the coefficients and, after them, of any items' random effects."""

    covariance: Floats
    joint: Floats
    sources: list[VarianceSource]

    def reference(self, contrasts: Floats) -> tuple[Floats, Floats]:
        total = ((contrasts @ self.covariance) * contrasts).sum(1)
        shares = [divide(((contrasts @ each.covariance) * contrasts).sum(1), total) for each in self.sources]
        return self._combined(np.nan_to_num(shares))

    def joint_reference(self, contrasts: Floats) -> tuple[float, float]:
        """The reference of several contrasts tested together, from their mean shares."""
        precision = np.linalg.inv(contrasts @ self.covariance @ contrasts.T)
        shares = [(precision * (contrasts @ each.covariance @ contrasts.T)).sum() for each in self.sources]
        inflation, df = self._combined(np.array(shares)[:, None] / len(contrasts))
        return float(inflation[0]), float(df[0])

    def _combined(self, shares: Floats) -> tuple[Floats, Floats]:
        inflations, dfs = np.array([(each.inflation, each.df) for each in self.sources]).T
        inflation = 1 + (inflations - 1) @ shares
        noise = (inflations**2 / dfs) @ shares**2 / inflation**2
        df = np.where(noise < 1 / _AS_GOOD_AS_NORMAL, np.inf, divide(1, noise))
        return np.where(np.isinf(df), 1.0, inflation), np.where(df < 0.9, np.nan, df)


def satterthwaite(
    design: Design, basis: Floats, point: Floats, modes: Floats, item_modes: Floats
) -> Satterthwaite:
    """The references of the model made linear at the modes. `item_modes` is empty if items are not random."""
    width, items, sd = design.width, len(item_modes), float(point[design.width])
    if items:
        design = design.with_items(float(point[-1]))
    information = np.diag(np.append(np.zeros(width), np.ones(items)))
    between, dispersion = np.zeros(information.shape), np.zeros(2)
    for chunk in design.chunks():
        logits = chunk.linear(np.append(point[:width], item_modes)) + sd * modes[chunk.rows]
        residuals, variances, _ = fitted(chunk, logits)
        sums, weights = chunk.by_person(variances), variances.sum(0)
        counts = chunk.counts / (1 + sd**2 * weights)
        information += chunk.gram(variances) - outer_sum(sums, sd**2 * counts)
        between += outer_sum(sums, counts / weights)
        dispersion += np.array([residuals.sum(0) ** 2, weights]) @ chunk.counts

    joint = inverse(
        information, np.vstack([np.pad(basis, ((0, 0), (0, items))), np.eye(width + items)[width:]])
    )
    covariance, with_items = joint[:width, :width], joint[:width, width:]
    precision = inverse(covariance, basis)

    def source(part: Floats, units: int, scale: float) -> VarianceSource:
        df = max(units - float((precision * part).sum()), 1e-6)
        return VarianceSource(part, scale * units / df, df)

    # An SD of 0 is a variance estimate cut off from below. The exact test uses it uncut.
    scale = 1.0 if sd else float(np.clip(dispersion[0] / dispersion[1], _LEAST_DISPERSION, 1))
    sources = [source(joint[:width] @ between @ joint[:width].T, design.people, scale)]
    if items:
        sources.append(source(with_items @ with_items.T, int(design.used.any((1, 2)).sum()), 1.0))
    return Satterthwaite(covariance, joint, sources)
