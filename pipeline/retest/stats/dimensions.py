"""How many dimensions a set of items shows, by parallel analysis, and which items share each."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special

from retest.stats.anova import complete_cases
from retest.stats.arrays import ALPHA, Flags, Floats, Integers
from retest.stats.survey.design import Design, Weighting, weights_of

_SEED = 0
# A larger study is held to the chance level of one of this size, so that a trifle is no dimension.
MOST_SIMULATED = 2000
# Large tables differ little from draw to draw, so fewer are drawn.
_MOST_DRAWS, _LEAST_DRAWS, _CELLS = 100, 5, 300_000
# How far an eigenvalue must pass that of a single trait, whose shape the simulation can only guess.
_BEYOND_ONE_TRAIT = 1.1
_LEAST_LOADING = 0.4


@dataclass(frozen=True)
class Correlations:
    """Of the items that vary, among those who answered all. `scores` are standardised by `sd`."""

    scores: Floats
    weighting: Weighting
    sd: Floats
    varies: Flags

    @classmethod
    def of(cls, scores: ArrayLike, *, counts: ArrayLike | Design | None = None) -> Self:
        """`scores` is people × items, with NaN for no answer. Row r stands for `counts[r]` people."""
        values, weighting, _ = complete_cases(scores, counts)
        frequencies = weights_of(weighting)
        varies, n = (values != values[:1]).any(axis=0), max(frequencies.sum(), 1)
        values = values if varies.all() else values[:, varies]
        values -= frequencies @ values / n
        sd = np.sqrt(np.einsum("i,ij,ij->j", frequencies, values, values) / n)
        values /= sd
        return cls(values, weighting, sd, varies)

    @property
    def counts(self) -> NDArray[Any]:
        return weights_of(self.weighting)

    @property
    def n(self) -> int:
        return round(float(self.counts.sum()))

    @cached_property
    def matrix(self) -> Floats:
        weighted = self.scores * np.sqrt(self.counts)[:, None] if self.counts.max() > 1 else self.scores
        return weighted.T @ weighted / self.n

    @cached_property
    def components(self) -> tuple[Floats, Floats]:
        """The eigenvalues, the largest first, and a column for each one's vector."""
        values, vectors = np.linalg.eigh(self.matrix)
        return np.maximum(values[::-1].round(12), 0), vectors[:, ::-1]

    @property
    def shared(self) -> Floats:
        """Rough loadings on one factor: those of the first component, less what each item adds itself."""
        (values, vectors), k = self.components, len(self.sd)
        first = vectors[:, 0] * np.sign(vectors[np.abs(vectors[:, 0]).round(6).argmax(), 0])
        return np.asarray(first * np.sqrt(max(values[0] - 1, 0) * k / (k - 1)))


@dataclass(frozen=True)
class Dimensions:
    """`count` eigenvalues in a row pass their `chance` level. An item's group is 0 if it has none."""

    eigenvalues: Floats
    chance: Floats
    count: int | None
    groups: Integers


def parallel_analysis(items: Correlations) -> Dimensions:
    """Horn's (1965), against the 95th percentile for the same answers in shuffled order.

    Items of one trait that differ in how often they are endorsed give further large eigenvalues. So from
    the second on, the level is also above that of answers with the same margins and one normal trait.
    """
    n, eigenvalues = min(items.n, MOST_SIMULATED), items.components[0]
    places = (np.arange(n) + 0.5) / n
    margins = np.array(
        [np.quantile(own, places, weights=items.counts, method="inverted_cdf") for own in items.scores.T]
    )
    margins -= margins.mean(axis=1, keepdims=True)
    margins /= np.maximum(np.linalg.norm(margins, axis=1, keepdims=True), 1e-6)
    rng, draws = np.random.default_rng(_SEED), min(max(_CELLS // margins.size, _LEAST_DRAWS), _MOST_DRAWS)
    answers = np.tile(margins, (draws, 1, 1))
    chance = _level(rng.permuted(answers, axis=2, out=answers))

    # Cutting a normal score into answers weakens its correlation with the trait by this factor.
    kept = margins @ special.ndtri(places) / np.sqrt(n)
    loadings = np.clip(items.shared / np.maximum(kept, 1e-6), -0.95, 0.95)[:, None]
    latent = loadings * rng.normal(size=(draws, 1, n)) + np.sqrt(1 - loadings**2) * rng.normal(
        size=answers.shape
    )
    np.put_along_axis(answers, latent.argsort(axis=2), margins, axis=2)
    chance[1:] = np.maximum(chance, _BEYOND_ONE_TRAIT * _level(answers))[1:]
    count = int(np.logical_and.accumulate(eigenvalues > chance).sum())
    return Dimensions(eigenvalues, chance, count, _groups(items, count))


def _level(draws: Floats) -> Floats:
    eigenvalues = np.linalg.eigvalsh(draws @ draws.swapaxes(1, 2))[:, ::-1]
    return np.asarray(eigenvalues.mean(axis=0) + special.ndtri(1 - ALPHA) * eigenvalues.std(axis=0, ddof=1))


def _groups(items: Correlations, count: int) -> Integers:
    """By each item's largest loading after a varimax rotation. Groups come in the order of their items."""
    groups = np.zeros(len(items.sd), np.int64)
    if count < 2:
        return groups
    values, vectors = items.components
    loadings = np.abs(_varimax(vectors[:, :count] * np.sqrt(values[:count])))
    homes = np.where(loadings.max(axis=1) >= _LEAST_LOADING, loadings.argmax(axis=1), -1)
    for number, home in enumerate(dict.fromkeys(homes[homes >= 0]), 1):
        groups[homes == home] = number
    return groups


def _varimax(loadings: Floats) -> Floats:
    """Kaiser's rotation, a pair of axes at a time, since the usual iteration stalls on two equal groups."""
    rotated = loadings.copy()
    for _ in range(20):
        turned = 0.0
        for pair in zip(*np.triu_indices(rotated.shape[1], 1), strict=True):
            points = rotated[:, pair] @ [1, 1j]
            angle = np.angle((points**4).sum() - (points**2).sum() ** 2 / len(points)) / 4
            points *= np.exp(-1j * angle)
            rotated[:, pair], turned = np.c_[points.real, points.imag], max(turned, abs(angle))
        if turned < 1e-3:
            break
    return rotated
