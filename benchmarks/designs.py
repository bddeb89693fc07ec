"""Whether intervals cover, and tests hold their level, under a survey's design.

    python benchmarks/designs.py [--runs 1000]

Synthetic samples have 24 clusters in 4 strata. Weights are lognormal, with a coefficient of variation near
0.75, and partly shared within a cluster. A cluster has its own level, its own reliability and its own shift
between occasions, which is 0 on average. Everything goes through the analyses. Exits with 1 if a cell fails.
"""

import argparse
import sys
import zlib
from collections import defaultdict
from dataclasses import replace
from itertools import chain, product

import numpy as np
from threadpoolctl import threadpool_limits

from defaults import Cell, panel_of
from retest.analyses.registry import analysis
from retest.analyses.runner import run_analysis
from retest.data.panel import Variable
from retest.stats.survey.design import Design

CLUSTERS, STRATA, POPULATION = 24, 4, 20_000
COVERS, LEVEL = (0.92, 1), (0, 0.07)
# The level, the cuts of the scores, and the numbers of items and occasions.
MEASURES = {
    "even yes and no": ("binary", [0], 1, 2),
    "rare yes": ("binary", [1.6], 1, 2),
    "five categories": ("nominal", [-1.2, -0.3, 0.4, 1.5], 1, 2),
    "ordered, on three occasions": ("ordinal", [-1.2, -0.3, 0.4, 1.5], 1, 3),
    "six yes-or-no items": ("binary", [0.5], 6, 2),
    "a skewed score": ("continuous", None, 1, 2),
    "a score with gaps": ("continuous", None, 1, 3),
    "five Likert items": ("ordinal", [-1.2, -0.3, 0.4, 1.5], 5, 1),
}


def drawn(rng, clusters, size, measure):
    level, cuts, items, occasions = MEASURES[measure]
    cluster = np.arange(clusters).repeat(size)

    def shared(sd, *shape):
        return rng.normal(0, sd, (clusters, *shape))[cluster]

    def own(sd, *shape):
        return rng.normal(0, sd, (len(cluster), *shape))

    trait = shared(0.3, 1, 1) + own(0.7, 1, 1) + own(0.6, items, 1)
    scores = trait + shared(0.08, 1, occasions) + own(0.4, items, occasions) * np.exp(shared(0.4, 1, 1))
    values = np.searchsorted(cuts, scores).astype(np.int8) if cuts else np.exp(0.3 * scores)
    if occasions == 3:
        values[rng.random(values.shape) < 0.15] = -1 if cuts else np.nan
    weights = np.exp(shared(0.35) + own(0.55))
    design = Design(weights / weights.mean(), cluster, cluster % STRATA, np.full(STRATA, clusters // STRATA))
    panel = panel_of(values, level)
    return replace(panel, sample=replace(panel.sample, design=design))


def results(panel):
    """The rows that have intervals, by name, and whether drift was found."""

    def section(kind, **options):
        found = run_analysis(panel, analysis(kind).OPTIONS(type=kind, measures=["m"], **options))
        assert found.status == "ok", found.notes
        return found

    (measure,) = panel.measures.values()
    if len(measure.occasions) == 1:
        found = section("consistency")
        return {name: found.table(name).rows[0] for name in ("alpha", "omega")}, None
    if measure.level == "continuous":
        tests = section("icc")
        rows = {"ICC": vars(tests.findings[0])} | {row["quantity"]: row for row in tests.table("error").rows}
    else:
        kappa, tests = section("kappa", reinterview=True), section("marginal_homogeneity")
        rows = {"kappa": vars(kappa.findings[0])}
        rows |= {row["quantity"]: row for row in kappa.table("reinterview").where(category="1").rows}
    return rows, any(note.code == "drift" for note in tests.notes)


def model_tests(rng, panel):
    """Whether the GEE finds each of some effects that are not there."""
    cluster = panel.sample.design.clusters
    drawn_for = {
        "person": rng.integers(2, size=len(cluster)),
        "cluster": cluster // STRATA % 2,
        "job": rng.integers(4, size=len(cluster)),
    }
    variables = {
        name: Variable(
            name=name,
            label=name,
            level="nominal",
            values=own[:, None, None],
            categories=tuple("abcd"[: own.max() + 1]),
        )
        for name, own in drawn_for.items()
    }
    options = analysis("gee").OPTIONS(type="gee", measure="m", predictors=["occasion", *variables])
    found = run_analysis(replace(panel, variables=variables), options)
    return {
        row["term"]: row["p_value"] < 0.05 for row in found.table("terms").rows if row["p_value"] is not None
    }


def model_cells(runs):
    for measure in ("even yes and no", "ordered, on three occasions", "a skewed score"):
        rng, seen = np.random.default_rng(zlib.crc32(measure.encode())), defaultdict(list)
        for _ in range(runs):
            for term, rejected in model_tests(rng, drawn(rng, CLUSTERS, 15, measure)).items():
                seen[term].append(rejected)
        yield from (Cell(f"GEE, {term}", measure, np.mean(own), LEVEL) for term, own in seen.items())


def cells(runs):
    for measure, size in product(MEASURES, (6, 30)):
        condition = f"{measure}, {size} in a cluster"
        rng = np.random.default_rng(zlib.crc32(condition.encode()))
        truth, seen = results(drawn(rng, POPULATION, 6, measure))[0], defaultdict(list)
        for _ in range(runs):
            rows, drifted = results(drawn(rng, CLUSTERS, size, measure))
            seen["drift", LEVEL] += [drifted] * (drifted is not None)
            for name, row in rows.items():
                if row["ci_low"] is not None and name in truth:
                    seen[name, COVERS].append(row["ci_low"] <= truth[name]["estimate"] <= row["ci_high"])
        yield from (
            Cell(name, condition, np.mean(own), bounds) for (name, bounds), own in seen.items() if own
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--runs", type=int, default=1000)
    failed = False
    with threadpool_limits(1):
        runs = parser.parse_args().runs
        for cell in chain(cells(runs), model_cells(runs)):
            print(
                f"{cell.value:6.1%}{' ' if cell.holds else '!'} {cell.quantity}: {cell.condition}", flush=True
            )
            failed |= not cell.holds
    sys.exit(failed)


if __name__ == "__main__":
    main()
