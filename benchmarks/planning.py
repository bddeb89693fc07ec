"""Whether studies of the size that `retest plan` gives reach their aim as often as it says.

    python benchmarks/planning.py [icc] [kappa] [--runs 1000]

The studies are synthetic, drawn here and not by the planner, and get the report's headline interval.
Prints every plan, and exits with 1 if the share of successes is over 5 points below the assurance,
or over 5 points above it even with one person fewer.
"""

import argparse
import sys
from itertools import product

import numpy as np
from scipy import optimize, stats
from threadpoolctl import threadpool_limits

from defaults import seeded
from retest.analyses.planning import Assumptions, plan_study
from retest.stats.agreement.pooled import pooled_kappa
from retest.stats.agreement.two_occasions import cohens_kappa
from retest.stats.intraclass import intraclass_correlations

TOLERANCE = 0.05
AIMS = {
    "icc": [(0.8, 0.7, None), (0.9, 0.7, None), (0.6, 0.5, None), (0.85, None, 0.2), (0.5, None, 0.25)],
    "kappa": [(0.75, 0.6, None), (0.85, 0.6, None), (0.6, 0.4, None), (0.7, None, 0.3)],
}
# The shares, and whether they are ordered.
CATEGORIES = [
    ((0.5, 0.5), False),
    ((0.1, 0.9), False),
    ((0.6, 0.3, 0.1), False),
    ((0.4, 0.3, 0.15, 0.1, 0.05), True),
]


def plans(coefficient):
    kinds = CATEGORIES if coefficient == "kappa" else [((), False)] * 3
    assurances = (0.8, 0.9, 0.6)
    for (at, aim), (own, kind), occasions in product(
        enumerate(AIMS[coefficient]), enumerate(kinds), (2, 3, 5)
    ):
        yield Assumptions(coefficient, *aim, assurances[(at + own) % 3], occasions, *kind)


def normal_scores(rng, size, reliability):
    return np.sqrt(reliability) * rng.normal(size=(size[0], 1)) + np.sqrt(1 - reliability) * rng.normal(
        size=size
    )


def reliability_for(kappa, cuts):
    """Linear kappa is 1 less the ratio of observed to chance disagreement, each summed over the cuts."""
    below = stats.norm.cdf(cuts)

    def gap(r):
        both = stats.multivariate_normal(cov=[[1, r], [r, 1]]).cdf(np.c_[cuts, cuts])
        return 1 - (below - both).sum() / (below * (1 - below)).sum() - kappa

    return optimize.brentq(gap, 0, 0.9999)


def study_of(assumed):
    """A function that draws one study of n people, and gives its headline."""
    rng, k, size = seeded(assumed), assumed.occasions, len(assumed.shares)
    if assumed.coefficient == "icc":
        return lambda n: intraclass_correlations(normal_scores(rng, (n, k), assumed.expected))["ICC(A,1)"]
    cuts, weights = stats.norm.ppf(np.cumsum(assumed.shares)[:-1]), "linear" if assumed.ordinal else "none"
    reliability = reliability_for(assumed.expected, cuts)

    def study(n):
        if assumed.ordinal or size == 2:
            codes = np.searchsorted(cuts, normal_scores(rng, (n, k), reliability))
        else:
            rates = rng.dirichlet(np.multiply(assumed.shares, 1 / assumed.expected - 1), (n, 1))
            codes = (rng.random((n, k, 1)) > rates.cumsum(axis=2)[..., :-1]).sum(axis=2)
        if k > 2:
            return pooled_kappa(codes, categories=size, weights=weights)
        return cohens_kappa(
            np.bincount(codes @ [size, 1], minlength=size**2).reshape(size, size), weights=weights
        )

    return study


def success(assumed, n, runs):
    found = map(study_of(assumed), [n] * runs)
    low, high = np.array([(each.ci_low, each.ci_high) for each in found], float).T
    return float(np.mean(high - low <= assumed.width if assumed.width else low >= assumed.criterion))


def gap_of(assumed, n, runs):
    """A wide gap may be chance, so it gets five times the runs. In a small study, one person can span it."""
    gap = success(assumed, n, runs) - assumed.assurance
    if abs(gap) > TOLERANCE / 2:
        gap = success(assumed, n, 5 * runs) - assumed.assurance
    return max(success(assumed, n - 1, 5 * runs) - assumed.assurance, 0) if gap > TOLERANCE else gap


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("coefficients", nargs="*", default=list(AIMS))
    parser.add_argument("--runs", type=int, default=1000)
    arguments, outside = parser.parse_args(), 0
    for coefficient in arguments.coefficients:
        gaps = []
        for assumed in plans(coefficient):
            with threadpool_limits(1):
                n = plan_study(assumed).n
                gaps.append(gap_of(assumed, n, arguments.runs))
            aim = f"width {assumed.width}" if assumed.width else f"criterion {assumed.criterion}"
            design = f"{assumed.occasions} occasions {assumed.shares or ''}, assurance {assumed.assurance}"
            print(f"{coefficient} {assumed.expected}, {aim}, {design}: n = {n}, {gaps[-1]:+.3f}", flush=True)
        outside += sum(abs(gap) > TOLERANCE for gap in gaps)
        print(f"{len(gaps)} plans: from {100 * min(gaps):+.1f} to {100 * max(gaps):+.1f} points")
    return int(outside > 0)


if __name__ == "__main__":
    sys.exit(main())
