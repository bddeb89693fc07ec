"""How often parallel analysis finds more than one dimension, and whether omega's interval covers.

    python benchmarks/dimensions.py [--runs 100]

Synthetic items are cuts of a trait plus normal error. Prints each condition.
"""

import argparse
from itertools import product

import numpy as np
from threadpoolctl import threadpool_limits

from defaults import coverage, seeded
from retest.stats.dimensions import Correlations, parallel_analysis
from retest.stats.omega import mcdonald_omega

# The cuts of an average item, and how far those of the others lie to either side.
SHAPES = {
    "binary": ((0,), 1.3),
    "rare binary": ((1.2,), 0.4),
    "Likert": ((-1.3, -0.5, 0.5, 1.3), 0.5),
    "skewed Likert": ((0.4, 1, 1.5, 2), 0.5),
    "Likert skewed both ways": ((-0.75, -0.25, 0.25, 0.75), 1.4),
}


def answers(rng, shape, n, items, loading, between=1.0, skewed_trait=False):
    """Odd and even items have a trait each, which correlate by `between`."""
    common = (rng.gamma(4, size=(n, 1)) - 4) / 2 if skewed_trait else rng.normal(size=(n, 1))
    traits = np.sqrt(between) * common + np.sqrt(1 - between) * rng.normal(size=(n, 2))
    loadings = loading + 0.1 * np.cos(2 * np.arange(items))
    latent = loadings * traits[:, np.arange(items) % 2] + np.sqrt(1 - loadings**2) * rng.normal(
        size=(n, items)
    )
    cuts, spread = SHAPES[shape]
    return np.searchsorted(cuts, latent + np.linspace(-spread, spread, items)).astype(float)


def counts(runs, *condition):
    rng = seeded(*condition)
    return np.array([parallel_analysis(Correlations.of(answers(rng, *condition))).count for _ in range(runs)])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=100)
    runs = parser.parse_args().runs
    print("| Items | People | Found in one dimension | Found in two | Omega covers | No omega |")
    print("| --- |" + " --: |" * 5)
    for shape, n in product(SHAPES, (50, 200, 2000)):
        one = [
            counts(runs, shape, n, k, each, 1, skew) for k, each, skew in product((6, 24), (0.5, 0.8), (0, 1))
        ]
        two = counts(4 * runs, shape, n, 12, 0.75, 0.3)
        rng, covered, absent = seeded(shape, n), [], []
        for design in ((6, 0.7), (15, 0.6)):
            truth = mcdonald_omega(Correlations.of(answers(rng, shape, 200_000, *design))).estimate
            found = [
                mcdonald_omega(Correlations.of(answers(rng, shape, n, *design))) for _ in range(10 * runs)
            ]
            covered.append(coverage([each for each in found if not each.failure], truth))
            absent += [bool(each.failure) for each in found]
        wrong = np.greater(one, 1).mean(axis=1)
        print(
            f"| {shape} | {n} | {wrong.mean():.1%}, at most {wrong.max():.0%} | {np.mean(two > 1):.0%} | "
            f"{min(covered):.0%} to {max(covered):.0%} | {np.mean(absent):.0%} |",
            flush=True,
        )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
