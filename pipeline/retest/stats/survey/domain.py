"""The rows behind each of a stack of estimates, and how many people drawn at random they are worth."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from retest.stats.arrays import Z_95, Flags, Floats, Integers, divide
from retest.stats.results import Estimate, Numbers
from retest.stats.survey.design import Design, t_quantile

# A few people show little of a design effect. It is drawn towards that of the weights and of clusters with
# this correlation, which counts for so many people. Both were chosen by simulation: benchmarks/designs.py.
_USUAL_CORRELATION, _PRIOR_PEOPLE = 0.05, 8


@dataclass(frozen=True)
class Domain:
    """`among` is rows × estimates."""

    design: Design
    among: Flags

    @cached_property
    def n(self) -> Integers:
        return np.asarray(self.among.sum(axis=0))

    @cached_property
    def df(self) -> Integers:
        return self.design.df(self.among)

    @cached_property
    def scale(self) -> Floats:
        """What makes the weights of each estimate add up to its n."""
        return np.nan_to_num(divide(self.n, self.design.weights @ self.among))

    def effective_size(self, design_effect: Floats, telling: Floats, most_df: float = np.inf) -> Floats:
        """For an interval made for random samples, with t's extra width (Korn and Graubard 1998).

        The design effect was seen in so many `telling` people, and is never taken to be below 1.
        """
        weights = divide(self.scale**2 * (self.design.weights**2 @ self.among), self.n)
        per_cluster = np.maximum(self.n / self.design.cluster_count, 1)
        usual = weights * (1 + _USUAL_CORRELATION * (per_cluster - 1))
        seen = np.nan_to_num(telling * np.isfinite(design_effect))
        effect = (seen * np.nan_to_num(design_effect) + _PRIOR_PEOPLE * usual) / (seen + _PRIOR_PEOPLE)
        return np.asarray(
            self.n
            / np.maximum(effect, 1)
            * (t_quantile(self.n - 1) / t_quantile(np.minimum(self.df, most_df))) ** 2
        )


def effect_of(variance: Floats, at_random: Floats) -> Floats:
    """The design effect. Clusters that happen to be exactly alike show none."""
    effect = divide(variance, at_random)
    return np.where(effect > 1e-9, effect, np.nan)


def shares_of(design: Design, indicators: Floats) -> Estimate:
    """The mean of each column of 0, 1 and NaN, with Wilson's interval on the effective sample size."""
    found, domain = design.mean(indicators), Domain(design, ~np.isnan(indicators))
    share: Numbers = found.estimate
    spread = np.maximum(share * (1 - share), 0)
    pull = Z_95**2 / domain.effective_size(divide(found.se**2 * found.n, spread), found.n * spread)
    centre, margin = share + pull / 2, np.sqrt(pull * spread + pull**2 / 4)
    return replace(found, ci_low=(centre - margin) / (1 + pull), ci_high=(centre + margin) / (1 + pull))
