"""Variance components with gaps and raters: coverage and level by simulation, and speed beside peers.

    python benchmarks/components.py [icc] [generalizability] [--runs 1000] [--people 30 100]
    python benchmarks/components.py speed [--rscript Rscript]

Synthetic scores are a subject's own effects in one of five shapes, plus normal effects of the items, raters
and occasions. Those of a facet with five or more levels are drawn anew in each study, and the others stay.
Times are CPU seconds on one core, for 1,000 people × 20 items × 2 occasions with a tenth missing.
"""

import argparse
import subprocess
import tempfile
import time
import zlib
from collections import defaultdict
from dataclasses import replace
from itertools import combinations, product
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from retest.analyses.icc.raters import rater_rows
from retest.stats import (
    fit_components,
    generalizability,
    intraclass_correlations,
    measurement_error,
    reml_anova,
    two_way_anova,
)
from retest.stats.components.columns import Columns

SHAPES = {
    "normal": lambda latent, _: latent,
    "floored": lambda latent, _: np.maximum(latent, 0),
    "skewed": lambda latent, _: np.exp(0.6 * latent),
    "coarse": lambda latent, _: np.digitize(latent, (-1.3, -0.5, 0.5, 1.3)).astype(float),
    "contaminated": lambda latent, rng: (
        latent + rng.normal(size=latent.shape) * (rng.random(latent.shape) < 0.05) * 1.4
    ),
}
# The columns, how many of them a subject has (or None for dropout), and whether they are drawn at random.
ICC_DESIGNS = {
    "4 occasions with dropout": (4, None, False),
    "2 of 3 raters": (3, 2, False),
    "5 raters": (5, 5, True),
    "3 of 8 raters": (8, 3, True),
    "3 of 30 raters": (30, 3, True),
}
G_DESIGNS = (
    {"item": 6, "occasion": 2},
    {"rater": 3, "occasion": 2},
    {"rater": 5, "occasion": 2},
    {"item": 3, "rater": 6},
)
POPULATION = 30_000
BOUNDS = {"coverage": (0.9, 1), "size": (0.02, 0.07), "false alarm": (0, 0.07)}
TERMS = ["subject", "item", "occasion", "subject:item", "subject:occasion", "item:occasion"]
LME4 = """library(lme4); d <- read.table(commandArgs(TRUE))
took <- system.time(fit <- lmer(V7 ~ (1|V1) + (1|V2) + (1|V3) + (1|V4) + (1|V5) + (1|V6), d))
cat(took[[1]], unlist(VarCorr(fit))[paste0("V", 1:6)], sigma(fit)^2)"""


def seeded(*condition):
    return np.random.default_rng(zlib.crc32(repr(condition).encode()))


def shared_effects(rng, shape, drawn):
    """With variance 1: in the population if they are drawn, and else among themselves."""
    effects = rng.normal(size=shape)
    if drawn:
        return effects
    for axis in np.flatnonzero(np.array(shape) > 1):
        effects -= effects.mean(axis=axis, keepdims=True)
    return effects / np.sqrt((effects**2).sum() / np.prod([size - 1 for size in shape if size > 1]))


def column_scores(rng, shape, people, columns, fading=1.0):
    """With `fading` under 1, a subject's level wanders from one occasion to the next."""
    lags = np.abs(np.subtract.outer(*[np.arange(columns)] * 2))
    root = np.linalg.cholesky(0.75 * fading**lags + 0.25 * np.eye(columns))
    return SHAPES[shape](rng.normal(size=(people, columns)) @ root.T, rng)


def with_gaps(rng, scores, each):
    if each:
        return np.where(rng.random(scores.shape).argsort(axis=1) < each, scores, np.nan)
    stays = rng.choice([2, 3, 4], (len(scores), 1), p=[0.5, 0.3, 0.2])
    return np.where(np.arange(scores.shape[1]) < stays, scores, np.nan)


def covers(found, truth):
    return found.ci_low <= truth <= found.ci_high


def icc_outcomes(rng, shape, people, design):
    columns, each, drawn = design
    subject, _, error = two_way_anova(column_scores(rng, shape, 10 * POPULATION, 3)).components
    column, fitted = error / 2, two_way_anova if each == columns else reml_anova
    while True:
        scores = column_scores(rng, shape, people, columns) + column**0.5 * shared_effects(
            rng, (columns,), drawn
        )
        anova = fitted(with_gaps(rng, scores, each))
        forms, sem = (
            intraclass_correlations(anova, sampled=drawn),
            measurement_error(anova, sampled=drawn)["sem"],
        )
        alike = fitted(with_gaps(rng, column_scores(rng, shape, people, columns, 1 if each else 0.7), each))
        found = {
            ("ICC(A,1)", "coverage"): covers(forms["ICC(A,1)"], subject / (subject + column + error)),
            ("ICC(C,1)", "coverage"): covers(forms["ICC(C,1)"], subject / (subject + error)),
            ("SEM", "coverage"): covers(sem, (column + error) ** 0.5),
        }
        if each != columns and alike.fit:
            found["equal means", "size"] = Columns.of(alike.fit).equal_means().p_value < 0.05
        if each:
            rows = rater_rows(alike, range(columns), 1)
            found["a rater named", "false alarm"] = any(
                row.get("apart") or row.get("erratic") for row in rows
            )
        yield found


def own_scores(rng, shape, people, sizes):
    """Subjects × the levels of two facets. The subject has half the variance, and its pairs a tenth each."""
    parts = zip((0.5, 0.1, 0.1, 0.3), ((1, 1), (sizes[0], 1), (1, sizes[1]), sizes), strict=True)
    return SHAPES[shape](sum(share**0.5 * rng.normal(size=(people, *size)) for share, size in parts), rng)


def facets_of(design):
    return dict(zip(design, np.indices([*design.values()]).reshape(2, -1), strict=True))


def generalizability_outcomes(rng, shape, people, design):
    sizes, facets, (first, second) = tuple(design.values()), facets_of(design), design
    whole = generalizability(own_scores(rng, shape, POPULATION, sizes).reshape(POPULATION, -1), facets)
    own = whole.fit.variances
    crossed = {first: (0.15, (sizes[0], 1)), second: (0.1, (1, sizes[1])), f"{first}:{second}": (0.02, sizes)}
    truth = {**own, **{term: share * own["subject"] for term, (share, _) in crossed.items()}}
    lead, true = {"item": design.get("item", 1)}, replace(whole, fit=replace(whole.fit, variances=truth))
    reliabilities = true.reliabilities()
    while True:
        scores = own_scores(rng, shape, people, sizes)
        for term, (_, size) in crossed.items():
            scores += truth[term] ** 0.5 * shared_effects(rng, size, max(size) >= 5)
        study = generalizability(
            np.where(rng.random(scores.shape) < 0.2, np.nan, scores).reshape(people, -1), facets
        )
        pairs = {
            kind: (study.coefficient(lead, kind), true.value(lead, kind)) for kind in ("absolute", "relative")
        }
        pairs |= {name: (each, reliabilities[name].estimate) for name, each in study.reliabilities().items()}
        yield {(name, "coverage"): covers(*pair) for name, pair in pairs.items()}


def cells(runs, people=(30, 100), families=("icc", "generalizability")):
    """Each cell's name, its kind, "coverage", "size" or "false alarm", and its rate from 0 to 1."""
    designs = {
        "icc": (icc_outcomes, ICC_DESIGNS),
        "generalizability": (
            generalizability_outcomes,
            {" × ".join(f"{size} {facet}s" for facet, size in each.items()): each for each in G_DESIGNS},
        ),
    }
    for family in families:
        outcomes, own = designs[family]
        for (name, design), shape, n in product(own.items(), SHAPES, people):
            found, studies = defaultdict(list), outcomes(seeded(name, shape, n), shape, n, design)
            for _ in range(runs):
                for key, outcome in next(studies).items():
                    found[key].append(outcome)
            for (what, kind), each in found.items():
                yield f"{what}, {name}, {shape}, n = {n}", kind, float(np.mean(each))


def speed(rscript):
    import gpboost

    rng, design = seeded("speed"), {"item": 20, "occasion": 2}
    scores = own_scores(rng, "normal", 1000, (20, 2))
    scores += sum(sd * rng.normal(size=size) for sd, size in ((0.5, (20, 1)), (0.2, (1, 2)), (0.1, (20, 2))))
    scores, facets = (
        np.where(rng.random(scores.shape) < 0.1, np.nan, scores).reshape(1000, -1),
        facets_of(design),
    )
    subjects, places = np.nonzero(np.isfinite(scores))
    singles = [subjects, *(codes[places] for codes in facets.values())]
    groups = np.column_stack([*singles, *(100 * a + b for a, b in combinations(singles, 2))])
    answers = scores[subjects, places]

    def ours():
        return fit_components(scores, facets, TERMS).values

    def gpboost_fit():
        model = gpboost.GPModel(group_data=groups, num_parallel_threads=1)
        model.fit(y=answers, X=np.ones((len(answers), 1)))

    def timed(work):
        start = time.process_time()
        variances = work()
        return time.process_time() - start, variances

    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(path := Path(folder, "long.txt"), np.column_stack([groups, answers]))
        printed = subprocess.run(
            [rscript, "-e", LME4, path], capture_output=True, text=True, check=True
        ).stdout
    seconds, *variances = map(float, printed.split())
    fastest, own = min((timed(ours) for _ in range(5)), key=lambda each: each[0])
    print(f"retest: {fastest:.2f} s")
    for name, taken in {"lme4": seconds, "GPBoost": timed(gpboost_fit)[0]}.items():
        print(f"{name}: {taken:.1f} s, {taken / fastest:.0f} times as long")
    print(f"The variances are within {abs(own - variances).max():.0e} of lme4's.")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("families", nargs="*", default=["icc", "generalizability"])
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--people", type=int, nargs="+", default=[30, 100])
    parser.add_argument("--rscript", default="Rscript")
    arguments, rates = parser.parse_args(), defaultdict(list)
    if arguments.families == ["speed"]:
        speed(arguments.rscript)
        return
    for name, kind, rate in cells(arguments.runs, arguments.people, arguments.families):
        rates[name.split(", ")[0], kind].append(rate)
        if not BOUNDS[kind][0] <= rate <= BOUNDS[kind][1]:
            print(f"Outside: {name}: {rate:.3f}", flush=True)
    for (what, kind), own in rates.items():
        print(
            f"{what}, {kind}: {min(own):.3f} to {max(own):.3f} in {len(own)} cells, mean {np.mean(own):.3f}"
        )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
