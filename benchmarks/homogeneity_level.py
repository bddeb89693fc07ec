"""How often the tests of marginal homogeneity reject a true null hypothesis, by seeded simulation.

    python benchmarks/homogeneity_level.py [--samples 4000] [--seed 1] [--only complete|gaps]

Prints two Markdown tables, and exits with 1 if the leading test rejects more than 6% of the time on top-1
choices. The circle rows show its limit: their margins are equal, but their occasions cannot be swapped.
The second table has gaps, and a tenth of the samples.
"""

import argparse
import sys
from collections import Counter

import numpy as np

from retest.analyses import kappa, marginal_homogeneity
from retest.data.panel import Measure, Panel, Sample
from retest.results.words import USUAL, speaking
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


# What is repeated, the level, people, occasions or raters, the answers that each has, categories and skew.
WITH_GAPS = [
    ("occasion", "ordinal", 200, 4, 2, 4, 0),
    ("occasion", "binary", 60, 4, 3, 2, 2),
    ("rater", "ordinal", 150, 8, 3, 4, 1),
    ("rater", "binary", 300, 60, 2, 2, 3),
    ("rater", "nominal", 200, 60, 3, 3, 2),
    ("rater", "ordinal", 1100, 569, 3, 5, 1),
]


def analysed(analysis, answers, categories, level="nominal", across="occasion"):
    """One sample as the one measure of its own study, so the report's own rule picks the leading test."""
    names = tuple(map(str, range(categories)))
    measure = Measure(
        name="m",
        label="m",
        level=level,
        values=answers[:, None].astype(np.int8),
        categories=names,
        codes=names,
        scores=tuple(range(categories)),
        items=(None,),
        occasions=tuple(map(str, range(answers.shape[1]))),
        across=across,
    )
    panel = Panel(Sample(np.ones(len(answers), np.int64)), {"m": measure}, {})
    with speaking(USUAL.across(across)):
        return analysis.run(panel, analysis.OPTIONS(type=analysis.__name__, measures=["m"]))


def false_alarms(random, samples, across, level, people, occasions, each, categories, skew):
    """How often the overall test rejects, the report finds drift or bias, and it names a rater to retrain."""
    found = []
    for _ in range(samples):
        answers = np.full((people, occasions), -1)
        own = random.random(answers.shape).argpartition(each, axis=1)[:, :each]
        np.put_along_axis(answers, own, favourites(random, (people, 1, each), categories, 0.7, skew)[:, 0], 1)
        tests, agreement = (
            analysed(one, answers, categories, level, across) for one in (marginal_homogeneity, kappa)
        )
        notes = {note.code for note in (*tests.notes, *agreement.notes)}
        found.append(
            (tests.table("overall").one(leads=True)["p_value"] < ALPHA, "drift" in notes, "retrain" in notes)
        )
    return np.mean(found, axis=0)


def rejections(answers, categories):
    _, samples, occasions = answers.shape
    rejected = Counter()
    for sample in range(samples):
        section = analysed(marginal_homogeneity, answers[:, sample], categories)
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
    parser.add_argument("--only", choices=["complete", "gaps"])
    arguments = parser.parse_args()
    worst = complete_table(arguments) if arguments.only != "gaps" else 0
    if arguments.only != "complete":
        gaps_table(arguments)
    return int(worst > MOST_REJECTED)


def gaps_table(arguments):
    headings = [
        "Across",
        "Level",
        "People",
        "Of",
        "Each has",
        "Categories",
        "Skew",
        "Overall test",
        "Report",
        "Named",
    ]
    print(f"\n| {' | '.join(headings)} |\n{'| --- ' * len(headings)}|")
    for design in WITH_GAPS:
        rates = false_alarms(np.random.default_rng(arguments.seed), arguments.samples // 10, *design)
        print(f"| {' | '.join([*map(str, design), *(f'{rate:.1%}' for rate in rates)])} |", flush=True)


def complete_table(arguments):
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
    return worst


if __name__ == "__main__":
    sys.exit(main())
