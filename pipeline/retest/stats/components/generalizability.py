"""Generalizability theory (Brennan 2001): coefficients from the variances of subjects and facets."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from math import prod

import numpy as np
from numpy.typing import ArrayLike

from retest.stats.arrays import Z_95, Floats, divide
from retest.stats.components.fit import Components, fit_components
from retest.stats.components.layout import ERROR, Answers, facets_of, holds_subject
from retest.stats.components.separation import separable
from retest.stats.jackknife import FEWEST_SAMPLED, ratio_reach
from retest.stats.newton import ConvergenceError
from retest.stats.results import Estimate

# How many levels of each facet a score is the mean of.
Sizes = Mapping[str, int]


@dataclass(frozen=True)
class Generalizability:
    """`joined` has each fitted term, with those that the design cannot tell from it.

    The study has so many `levels` of each facet, and the median subject has its `own` number of them.
    Without residual error there are no intervals.
    """

    fit: Components
    joined: Mapping[str, list[str]]
    levels: Sizes
    own: Sizes

    @property
    def fixed(self) -> list[str]:
        """The facets with too few levels to speak for others. Intervals are for the levels in the study."""
        return [
            facet for facet, size in self.levels.items() if size < FEWEST_SAMPLED and facet in self.joined
        ]

    @cached_property
    def variances(self) -> dict[str, Estimate]:
        if not self.fit.variances[ERROR]:
            return {
                term: Estimate(n=self.fit.n, estimate=value) for term, value in self.fit.variances.items()
            }
        found, (squares, df) = self.fit.estimates(), self.fit.mean_squares
        for j, (term, value) in enumerate(self.fit.variances.items()):
            if not holds_subject(term) and set(facets_of(term)) <= set(self.fixed):
                # The root of the variance of these very levels is as good as normal.
                noise = max(squares[j] - value, 0)
                roots = np.sqrt(squares[j]) + Z_95 * np.sqrt(noise / df[j]) * np.array([-1, 1])
                low, high = np.maximum(np.maximum(roots, 0) ** 2 - noise * (1 - 1 / df[j]), 0)
                found[term] = Estimate(n=self.fit.n, estimate=value, ci_low=min(low, value), ci_high=high)
        return found

    def error_weights(self, sizes: Sizes, coefficient: str) -> Floats:
        """What each term adds to the error of a mean score. `relative` error is in those with the subject."""
        weights = self._shares(sizes) * self._having(
            lambda term: coefficient == "absolute" or holds_subject(term)
        )
        return np.append(0, weights[1:])

    def value(self, sizes: Sizes, coefficient: str) -> float:
        subject = self.fit.variances["subject"]
        return float(divide(subject, subject + self.error_weights(sizes, coefficient) @ self.fit.values))

    def coefficient(self, sizes: Sizes, coefficient: str) -> Estimate:
        return self._ratio(np.eye(len(self.joined))[0], self.error_weights(sizes, coefficient))

    def reliabilities(self) -> dict[str, Estimate | None]:
        """Of the mean over the study's items. None if the design mixes what one must keep apart.

        `inter_rater` holds the items and the occasion fixed, and `intra_rater` the items and the rater.
        `change` is Cranford et al.'s (2006).
        """
        found = {}
        if "rater" in self.levels:
            found["inter_rater"] = self._holding("occasion")
        if "rater" in self.levels and "occasion" in self.levels:
            found["intra_rater"] = self._holding("rater")
        if "item" in self.levels and "occasion" in self.levels:
            rest = [term for term in self._terms if term not in ("subject:occasion", ERROR)]
            found["change"] = self._within(["subject:occasion"], rest)
        return found

    @property
    def _terms(self) -> list[str]:
        return [each for term, others in self.joined.items() for each in (term, *others)]

    def _holding(self, facet: str) -> Estimate | None:
        return self._within(["subject", "subject:item", f"subject:{facet}"], ["item", facet, f"item:{facet}"])

    def _within(self, signal: Collection[str], ignored: Collection[str]) -> Estimate | None:
        roles = [
            {(t in signal, t in ignored) for t in (term, *others)} for term, others in self.joined.items()
        ]
        if any(len(own) > 1 for own in roles):
            return None
        shares = self._shares({"item": self.own.get("item", 1)})
        is_signal, is_ignored = (self._having(each.__contains__) for each in (signal, ignored))
        return self._ratio(shares * is_signal, shares * (1 - is_signal - is_ignored))

    def _having(self, holds: Callable[[str], bool]) -> Floats:
        return np.array([holds(term) for term in self.joined], float)

    def _shares(self, sizes: Sizes) -> Floats:
        """What is left of each term in a mean. Of joined terms, the most that is left of any."""

        def size(term: str) -> int:
            return prod(sizes.get(facet, 1) for facet in (self.levels if term == ERROR else facets_of(term)))

        return np.array([1 / min(map(size, (term, *others))) for term, others in self.joined.items()])

    def _ratio(self, signal: Floats, error: Floats) -> Estimate:
        """signal / (signal + error), each a weighted sum of the variances.

        On Fisher's z, the jackknife over subjects is joined with the limits of each crossed term (Zou 2013).
        """
        fit, own, first = self.fit, self._having(holds_subject), int(signal.argmax())
        top, bottom = signal @ fit.values, error @ fit.values
        if not (bottom and fit.variances[ERROR]):
            return Estimate(n=fit.n, estimate=float(divide(top, top + bottom)), ci_low=np.nan, ci_high=np.nan)
        # As with the ICC, the log is of a mean square over the error, and so is finite when the signal is 0.
        k = bottom / max(signal[first] * (fit.mean_squares[0][first] - fit.values[first]), 1e-6 * bottom)
        errors = (error * own) @ fit.jackknifed + (error * (1 - own)) @ fit.values
        squares = k * signal @ fit.jackknifed + errors
        slope = ((k * signal + error) / squares[0] - error / bottom) * own
        reach = ratio_reach(
            squares, errors, fit.counts, slope @ fit.variance_covariance @ slope, self._kurtosis
        )
        limits = np.array([(each.ci_high, each.ci_low) for each in self.variances.values()]).T
        shifts = np.log1p(
            k * top / np.maximum(bottom + (limits - fit.values) * error * (1 - own), 1e-6 * bottom)
        )
        z = np.log1p(k * top / bottom)
        ratios = (
            np.maximum(np.expm1(z + np.hypot(reach, np.linalg.norm(shifts - z, axis=1)) * [-1, 1]), 0) / k
        )
        low, high = ratios / (1 + ratios)
        return Estimate(n=fit.n, estimate=top / (top + bottom), ci_low=low, ci_high=high)

    @cached_property
    def _kurtosis(self) -> float:
        answers = self.fit.top.layout.answers
        squares = (answers.values - self.fit.coefficients[0]) ** 2
        return float(
            answers.weights.sum() * (answers.weights @ squares**2) / (answers.weights @ squares) ** 2
        )


def generalizability(
    scores: ArrayLike, facets: Mapping[str, ArrayLike], *, counts: ArrayLike | None = None
) -> Generalizability:
    """`scores` is subjects × cells, and `facets` give each cell's `item`, `rater`, `occasion` or `repeat`.

    The terms are the subject, the facets and their pairs. Anything higher is in the error. Repeats are in
    no order, so they have no effect that subjects share.
    """
    answers = Answers.of(scores, facets, counts)
    if answers.counts @ (answers.by_subject(np.ones(len(answers.values))) > 1) < 3:
        raise ConvergenceError("there are too few answers")
    levels = {name: size for name in facets if (size := int(answers.levels(name).max()) + 1) > 1}
    names = ["subject", *levels]
    terms = [*names, *(map(":".join, combinations(names, 2)) if len(names) > 2 else ())]
    joined = separable(answers, [term for term in terms if holds_subject(term) or "repeat" not in term])
    fit = fit_components(scores, facets, list(joined)[:-1], counts=counts)
    return Generalizability(fit, joined, levels, {name: _own(answers, name) for name in levels})


def _own(answers: Answers, facet: str) -> int:
    first = np.unique(answers.levels(f"subject:{facet}"), return_index=True)[1]
    sizes = np.bincount(answers.subjects[first], minlength=len(answers.counts))
    return int(np.quantile(sizes, 0.5, weights=answers.counts * (sizes > 0), method="inverted_cdf"))
