"""Simulated studies with a known ICC or kappa, under the report's default intervals."""

import math
from collections.abc import Callable, Sequence
from functools import cache, reduce

import numpy as np
from scipy import special

from retest.stats.agreement.coefficient import Weights, cohen_chance, distance_matrix, pseudo_people
from retest.stats.agreement.interval import Contributions, confidence_limits
from retest.stats.agreement.ratings import Ratings
from retest.stats.arrays import Floats, divide
from retest.stats.intraclass import intraclass_correlations
from retest.stats.sample_size import CHANCES, FEWEST_PEOPLE, Studies

Design = Callable[[int], Studies]

_SEED = 0
# The sizes at which the ICC's interval is simulated. Between them its reach is interpolated.
_SIZES = FEWEST_PEOPLE * np.array([1, 2, 5, 20, 100])
_RUNS, _KINDS = 4000, 1000
# With more patterns of answers than this, people are drawn one by one, and so many answers in all.
_MOST_PATTERNS, _MOST_ANSWERS = 125, 400_000


def icc_design(icc: float, occasions: int) -> Design:
    """Normal scores without drift.

    The ratio of mean squares is then a scaled F. How far its limits reach on the log scale does not
    depend on it, so each simulated reach is paired with every quantile of F.
    """
    k = occasions

    def studies(n: int) -> Studies:
        ratios = (1 + k * icc / (1 - icc)) * special.fdtri(n - 1, n * (k - 1), CHANCES)[:, None]
        place = float(np.interp(-1 / n, -1 / _SIZES, range(len(_SIZES))))
        smaller, larger = (_reaches(int(_SIZES[near(place)]), k) for near in (math.floor, math.ceil))
        reach = (smaller + place % 1 * (larger - smaller)) / math.sqrt(n)
        low, high = (1 - k / (ratios * np.exp(side * reach) + k - 1) for side in (-1, 1))
        return Studies(n, icc, low.ravel(), high.ravel())

    return studies


@cache
def _reaches(n: int, k: int) -> Floats:
    """In order, and times √n. Large studies differ little, so fewer of them serve."""
    rng, reaches = np.random.default_rng(_SEED), []
    for _ in range(min(max(_MOST_ANSWERS // (n * k), 20), len(CHANCES))):
        scores = rng.normal(size=(n, k)) + rng.normal(0, 2, (n, 1))
        found = intraclass_correlations(scores)["ICC(A,1)"]
        low, high = (k / (1 - limit) - k + 1 for limit in (found.ci_low, found.ci_high))
        reaches.append(math.log(high / low) / 2)
    return np.asarray(np.quantile(reaches, CHANCES) * math.sqrt(n))


def kappa_design(kappa: float, occasions: int, shares: Sequence[float], weights: Weights = "none") -> Design:
    """People are of several kinds, and each kind answers at its own rates on every occasion."""
    size, distances = len(shares), distance_matrix(len(shares), weights)
    margin = np.divide(shares, sum(shares))
    unordered = weights == "none" and size > 2
    kinds, rates = _dirichlet(kappa, margin) if unordered else _near_misses(kappa, margin, distances)

    def tabulated(n: int, rng: np.random.Generator) -> Ratings:
        patterns = np.indices((size,) * occasions).reshape(occasions, 1, -1)
        chances = kinds @ reduce(np.multiply, (rates[:, codes[0]] for codes in patterns))
        counts = rng.multinomial(n, chances / chances.sum(), _RUNS).astype(float)
        return Ratings.from_patterns(np.moveaxis(patterns, 0, 2), counts, size)

    def listed(n: int, rng: np.random.Generator) -> Ratings:
        runs = min(max(_MOST_ANSWERS // (n * occasions), _RUNS // 8), _RUNS // 2)
        kind, draws = rng.choice(len(kinds), (runs, n), p=kinds), rng.random((occasions, runs, n), np.float32)
        codes = np.zeros(draws.shape, np.int8)
        for edge in rates.cumsum(axis=1, dtype=np.float32).T[:-1]:
            codes += draws > edge[kind]
        return Ratings.from_patterns(np.moveaxis(codes, 0, 2), np.ones((runs, n)), size)

    @cache
    def studies(n: int) -> Studies:
        rng = np.random.default_rng(_SEED)
        return Studies(
            n,
            kappa,
            *_limits(tabulated(n, rng) if is_tabulated(size, occasions) else listed(n, rng), distances),
        )

    # With 100 people, and 30 outside the commonest category, 1 / √n can take over.
    most = max(100, round(30 / (1 - margin.max())))
    return studies if is_tabulated(size, occasions) else lambda n: studies(min(n, most))


def is_tabulated(categories: int, occasions: int) -> bool:
    """Whether a large study takes no longer to simulate than a small one."""
    return bool(categories**occasions <= _MOST_PATTERNS)


def _limits(ratings: Ratings, distances: Floats) -> tuple[Floats, Floats]:
    """Those of `cohens_kappa`, or with more occasions of `pooled_kappa`, for a whole stack of studies."""
    k, n, chance = ratings.occasions, ratings.counts[0].sum(), cohen_chance(ratings, distances)
    own, expected = ratings.disagreement(distances), ratings.mean_of(chance)
    people = Contributions(ratings.counts, own, expected)
    estimate = 1 - divide(people.total(own), people.total(expected))
    if k > 2:
        # Without gaps, the jackknife's pseudo-values come to this.
        people = Contributions(ratings.counts, own, (n * expected - own) / (n - 1))
    pseudo = pseudo_people(ratings, distances, chance, ratings.comparisons)
    return confidence_limits(estimate, people.standard_error(), people, pseudo, "small_sample")


def _dirichlet(kappa: float, margin: Floats) -> tuple[Floats, Floats]:
    """Unordered answers are Dirichlet-multinomial. The rates are drawn too wide, and shrunk to fit."""
    rng, shape = np.random.default_rng(_SEED), margin * (1 / (0.97 * kappa + 0.03) - 1)
    # Those who first gave each answer are drawn apart, so that a rare answer keeps its share.
    rates = np.concatenate([rng.dirichlet(shape + first, _KINDS) for first in np.eye(len(margin))])
    kinds = np.repeat(margin, _KINDS) / _KINDS
    mean = kinds @ rates
    drawn = kinds @ ((rates - mean) ** 2).sum(axis=1) / (1 - mean @ mean)
    return kinds, mean + min(math.sqrt(kappa / drawn), 1) * (rates - mean)


def _near_misses(kappa: float, margin: Floats, distances: Floats) -> tuple[Floats, Floats]:
    """Binary and ordered answers are cuts of a normal score, whose reliability is found by halving."""
    levels, cuts = np.linspace(-5, 5, _KINDS), special.ndtri(margin.cumsum()[:-1])
    kinds = special.softmax(-(levels**2) / 2)
    reliability = 0.5
    for halving in range(2, 20):
        below = special.ndtr((cuts - math.sqrt(reliability) * levels[:, None]) / math.sqrt(1 - reliability))
        rates = np.diff(below, prepend=0, append=1)
        disagreement = kinds @ (rates @ distances * rates).sum(axis=1) / (margin @ distances @ margin)
        reliability += math.copysign(0.5**halving, kappa - (1 - disagreement))
    return kinds, rates
