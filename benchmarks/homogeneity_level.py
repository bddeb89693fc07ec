"""How often the tests of marginal homogeneity reject a true null hypothesis, by seeded simulation.

    python benchmarks/homogeneity_level.py [--samples 4000] [--seed 1]

Prints a Markdown table, and exits with 1 if the leading test rejects more than 6% of the time on top-1
choices. The circle rows show its limit: their margins are equal, but their occasions cannot be swapped.
"""

import argparse
import sys
from collections import Counter

import numpy as np

from retest.analyses import marginal_homogeneity
from retest.data.panel import Measure, Panel, Sample
from retest.stats.arrays import ALPHA

MOST_REJECTED = 0.06
COMPARED = {"stuart_maxwell": "Chi-square", "madansky": "Chi-square", "bhapkar": "Bhapkar"}


def favourites(random, shape, categories, kept, skew):
    """Top-1 choices: a person names their favourite with probability `kept`, else any popular one."""
    popularity = np.arange(1.0, categories + 1) ** -skew
    choices = random.choice(categories, (*shape[:2], shape[2] + 1), p=popularity / popularity.sum())
    return np.where(random.random(shape) < kept, choices[..., :1], choices[..., 1:])


def circle(random, shape, categories, kept, skew):
    """Equal margins without symmetry: whoever changes moves to the next category round a circle."""
    steps = (random.random(shape) > kept).cumsum(-1)
    return (random.integers(categories, size=(*shape[:2], 1)) + steps) % categories


# The model, people, categories, occasions, the chance of keeping an answer, and the skew of popularity.
SCENARIOS = [
    (favourites, 30, 33, 2, 0.8, 1),
    (favourites, 60, 33, 2, 0.8, 1),
    (favourites, 60, 33, 2, 0.5, 1),
    (favourites, 60, 33, 2, 0.5, 0),
    (favourites, 60, 33, 2, 0.8, 2),
    (favourites, 200, 33, 2, 0.8, 1),
    (favourites, 60, 5, 2, 0.8, 1),
    (favourites, 100, 5, 2, 0.5, 0),
    (circle, 60, 33, 2, 0.6, 0),
    (circle, 60, 5, 2, 0.6, 0),
    (favourites, 60, 33, 3, 0.8, 1),
    (favourites, 100, 5, 3, 0.5, 1),
]


def rejections(answers, categories):
    """Each sample is the one measure of its own study, so the report's own rule picks the leading test."""
    people, samples, occasions = answers.shape
    options = marginal_homogeneity.OPTIONS(type="marginal_homogeneity", measures=["top1"])
    rejected = Counter()
    for sample in range(samples):
        measure = Measure(
            name="top1",
            label="top1",
            level="nominal",
            values=answers[:, sample, None],
            categories=tuple(map(str, range(categories))),
            items=(None,),
            occasions=tuple(map(str, range(occasions))),
        )
        section = marginal_homogeneity.run(
            Panel(Sample(np.ones(people, np.int64)), {"top1": measure}, {}), options
        )
        for row in section.table("pairs" if occasions == 2 else "overall").rows:
            below = row["p_value"] is not None and row["p_value"] < ALPHA
            rejected["Leading test"] += below and row["leads"]
            if row["test"] in COMPARED:
                rejected[COMPARED[row["test"]]] += below
    return {test: times / samples for test, times in rejected.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--samples", type=int, default=4000)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    random, tests = np.random.default_rng(arguments.seed), ["Leading test", "Chi-square", "Bhapkar"]
    headings = ["Answers", "People", "Categories", "Occasions", "Kept", "Skew", *tests]
    print(f"| {' | '.join(headings)} |\n{'| --- ' * len(headings)}|")
    worst = 0
    for model, *design in SCENARIOS:
        people, categories, occasions, kept, skew = design
        answers = model(random, (people, arguments.samples, occasions), categories, kept, skew)
        rates = rejections(answers, categories)
        cells = [model.__name__, *map(str, design), *(f"{rates[t]:.1%}" if t in rates else "" for t in tests)]
        print(f"| {' | '.join(cells)} |", flush=True)
        if model is favourites:
            worst = max(worst, rates["Leading test"])
    return int(worst > MOST_REJECTED)


if __name__ == "__main__":
    sys.exit(main())
