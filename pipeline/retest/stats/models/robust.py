"""The sandwich covariance of a mixed model, by person, so that it holds if the random effects are wrong.

The scores are the model's own. Each person's leverage, and the df, depend mostly on the design, and come
from the population-averaged model that the fit implies.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from retest.stats.arrays import Floats, divide
from retest.stats.models.design import outer_sum
from retest.stats.models.laplace import Laplace
from retest.stats.models.logistic import fitted
from retest.stats.models.quadrature import Posterior, Quadrature
from retest.stats.models.sandwich import Sandwich
from retest.stats.newton import Surface
from retest.stats.subspaces import inverse


def by_person(likelihood: Quadrature, point: Floats, covariance: Floats, working: Sandwich) -> Floats:
    """`covariance` is the inverse of the information."""

    def products(own: Posterior) -> Floats:
        chunk = own.chunk
        scores = working.unshrunk(chunk, chunk.by_person(chunk.with_spacing(own.residuals, point)))
        return outer_sum(np.vstack([scores, own.sd_scores]), chunk.counts)

    meat = sum(likelihood.over(point, products), np.zeros(covariance.shape))
    return covariance @ meat @ covariance


@dataclass(frozen=True)
class Crossed:
    """With random items, the coefficients vary with the sample of people and with the sample of items.

    `joint` is the model's covariance of the coefficients and, after them, of the items' `effects`.
    """

    working: Sandwich
    effects: Floats
    joint: Floats
    people: Floats
    items: Floats
    item_df: float

    def covariance(self, model_based: Floats) -> Floats:
        """Of all the parameters. What comes from not knowing the SDs is taken from the model."""
        with_sds = model_based[:, -2:]
        from_sds = with_sds @ np.linalg.pinv(with_sds[-2:]) @ with_sds.T
        return np.asarray(np.pad(self.people + self.items, (0, 2)) + from_sds)

    def degrees(self, contrasts: Floats) -> Floats:
        return self._combined([row[None] for row in contrasts], self.working.degrees(contrasts))

    def term_degrees(self, terms: Sequence[Floats], repeats: Sequence[float]) -> tuple[Floats, Floats]:
        df, wishart = self.working.term_degrees(terms, repeats)
        return self._combined(terms, df), self._combined(terms, wishart)

    def _combined(self, terms: Sequence[Floats], people_df: Floats) -> Floats:
        """Satterthwaite's df of the sum of the two parts."""
        people, items = (
            np.array([((rows @ part) * rows).sum() for rows in terms]) for part in (self.people, self.items)
        )
        share = np.nan_to_num(divide(items, people + items))
        return np.asarray(1 / ((1 - share) ** 2 / people_df + share**2 / self.item_df))


def crossed(likelihood: Laplace, point: Floats, working: Sandwich) -> Crossed:
    """From the model made linear at the modes."""
    design, width = likelihood.design, likelihood.design.width
    sd, effects = float(point[-2]), np.append(point[:width], likelihood.item_modes)
    wide = design.with_items(float(point[-1]))
    information = wide.spaced(Surface.flat(effects)).information
    residuals = np.empty((design.used[..., 0].size, len(design.counts)))
    for chunk in wide.chunks():
        own, variances, _ = fitted(chunk, chunk.linear(effects) + sd * likelihood.modes[chunk.rows])
        residuals[:, chunk.rows] = chunk.with_spacing(own, effects)
        shrinkage = sd**2 * chunk.counts / (1 + sd**2 * variances.sum(0))
        information += chunk.gram(variances) - outer_sum(chunk.by_person(variances), shrinkage)
    return crossed_sandwich(working, information, residuals, likelihood.item_modes.copy(), float(point[-1]))


def crossed_sandwich(
    working: Sandwich, information: Floats, residuals: Floats, effects: Floats, item_sd: float
) -> Crossed:
    """`information` is on the coefficients and the items' `effects`, in SDs. Σ residual · x is a score."""
    design = working.equations.model.design
    width, items = design.width, len(design.used)
    information = information + np.diag(np.append(np.zeros(width), np.ones(items)))
    basis = np.vstack([np.pad(working.basis, ((0, 0), (0, items))), np.eye(width + items)[width:]])
    joint = inverse(information, basis)
    covariance, with_items = joint[:width, :width], joint[:width, width:]
    precision = inverse(covariance, working.basis)

    meat, through_items = np.zeros((width, width)), precision @ with_items * item_sd
    for chunk in design.chunks():
        own = residuals[:, chunk.rows]
        scores = chunk.by_person(own) + through_items @ own.reshape(items, -1, own.shape[1]).sum(1)
        meat += outer_sum(working.unshrunk(chunk, scores), chunk.counts)
    # Maximum likelihood divides the items' variance by their number, where it should divide by their df.
    part, answered = with_items @ with_items.T, int(design.used.any((1, 2)).sum())
    df = max(answered - float((precision * part).sum()), 1e-6)
    return Crossed(working, effects, joint, covariance @ meat @ covariance, part * answered / df, df)
