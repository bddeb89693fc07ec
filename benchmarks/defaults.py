"""Whether the default intervals cover, and the default tests hold their level, by simulation.

    python benchmarks/defaults.py [FAMILY ...] [--runs 2000] [--people 30 45 200] [--all]

Synthetic scores are a person's own level plus error, in five shapes. Categorical answers are cuts of them.
Tests go through the analyses, so that what is counted is the warning that a report would give.
Prints the range of each quantity and every cell outside its bounds, and then exits with 1.
"""

import argparse
import sys
import zlib
from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np
from scipy.signal import lfilter
from threadpoolctl import threadpool_limits

import components
import model_calibration
from retest.analyses.registry import analysis
from retest.analyses.sample.first_answers import returned_selectively
from retest.data.panel import Measure, Panel, Sample, Variable
from retest.stats import cronbach_alpha, intraclass_correlations, measurement_error, two_way_anova
from retest.stats.agreement.pooled import pooled_kappa
from retest.stats.agreement.two_occasions import cohens_kappa
from retest.stats.crosstab import crosstab
from retest.stats.lagged import lagged_icc
from retest.stats.unbalanced import one_way_anova

SHAPES = ("normal", "floored", "skewed", "coarse", "contaminated")
# Where each shape's scores are cut into five categories. The second cut makes yes and no.
CUTS = {
    "normal": (-0.8, -0.25, 0.25, 0.8),
    "floored": (0, 0.5, 1, 1.6),
    "skewed": (1.2, 1.7, 2.2, 3),
    "coarse": (0.5, 1.5, 2.5, 3.5),
    "contaminated": (-1.3, -0.5, 0.5, 1.3),
}
COVERS, ERROR_COVERS, LEVEL, WIDTH, SETTLES = (0.9, 1), (0.85, 1), (0.02, 0.07), (0, 1.2), (0.8, 1)
POPULATION, ENOUGH_TO_DOUBT = 400_000, 200


@dataclass(frozen=True)
class Cell:
    quantity: str
    condition: str
    value: float
    bounds: tuple[float, float]

    @property
    def holds(self):
        return self.bounds[0] <= self.value <= self.bounds[1]


def scores(rng, shape, size, reliability):
    """`size` is people × items × occasions. Half of a person's level on an item is shared by all items."""
    people, items, _ = size
    level = (rng.normal(size=(people, 1, 1)) + rng.normal(size=(people, items, 1))) / np.sqrt(2)
    error = rng.normal(size=size)
    if shape == "contaminated":
        error *= np.where(rng.random(size) < 0.05, 3, 1)
    latent = np.sqrt(reliability) * level + np.sqrt(1 - reliability) * error
    if shape == "coarse":
        return np.digitize(latent, CUTS["contaminated"]).astype(float)
    return {"floored": np.maximum(latent, 0), "skewed": np.exp(0.6 * latent)}.get(shape, latent)


def answers(rng, shape, size, reliability, level):
    values = scores(rng, shape, size, reliability)
    cuts = CUTS[shape][1:2] if level == "binary" else CUTS[shape]
    return values if level == "continuous" else np.searchsorted(cuts, values).astype(np.int8)


def panel_of(values, level):
    people, items, occasions = values.shape
    codes = tuple(map(str, range({"binary": 2, "continuous": 0}.get(level, 5))))
    measure = Measure(
        name="m",
        label="m",
        level=level,
        values=values,
        categories=codes,
        codes=codes,
        scores=tuple(range(len(codes))),
        items=(None,) if items == 1 else tuple(map(str, range(items))),
        occasions=tuple(map(str, range(occasions))),
    )
    sites = (np.arange(people) % 2)[:, None, None]
    site = Variable(name="site", label="site", level="nominal", values=sites, categories=("a", "b"))
    return Panel(Sample(np.ones(people, np.int64)), {"m": measure}, {"site": site})


def section_on(kind, values, level):
    module, strata = analysis(kind), {"strata": "site"} if kind == "stratified_mcnemar" else {}
    return module.run(panel_of(values, level), module.OPTIONS(type=kind, measures=["m"], **strata))


def seeded(*condition):
    return np.random.default_rng(zlib.crc32(repr(condition).encode()))


def coverage(found, truth):
    """Among the samples that gave an interval."""
    low, high = np.array([(each.ci_low, each.ci_high) for each in found], float).T
    return float(((low <= truth) & (truth <= high))[~np.isnan(low + high)].mean())


def width(found):
    return np.nanmean([each.ci_high - each.ci_low for each in found])


def score_estimates(values, **interval):
    anova = two_way_anova(values[:, 0])
    errors = measurement_error(anova, **interval)
    found = {"ICC(A,1)": intraclass_correlations(anova, **interval)["ICC(A,1)"], "SEM and SDC": errors["sem"]}
    if "bias" in errors:
        found |= {"Mean difference": errors["bias"], "Limit of agreement": errors["upper_limit"]}
    return found


def alpha_estimates(values, **interval):
    return {"Alpha": cronbach_alpha(values[..., 0], **interval)}


def score_cells(runs, people):
    designs = [(score_estimates, 1, 2, 0.6), (score_estimates, 1, 2, 0.85), (score_estimates, 1, 3, 0.8)]
    designs += [(alpha_estimates, 4, 1, 0.7), (alpha_estimates, 10, 1, 0.5)]
    for shape, (estimates, items, occasions, reliability) in product(SHAPES, designs):
        rng = seeded(shape, items, occasions, reliability)
        truths = estimates(scores(rng, shape, (POPULATION, items, occasions), reliability), interval="normal")
        for n in people:
            samples = [scores(rng, shape, (n, items, occasions), reliability) for _ in range(runs)]
            found, compared = list(map(estimates, samples)), shape == "normal" and n >= 45
            normal = [estimates(sample, interval="normal") for sample in samples] if compared else []
            condition = f"{shape}, {n} × {items} × {occasions}, reliability {reliability}"
            for name, truth in truths.items():
                own = [each[name] for each in found]
                bounds = ERROR_COVERS if name.startswith(("SEM", "Limit")) else COVERS
                yield Cell(f"{name}, coverage", condition, coverage(own, truth.estimate), bounds)
                if compared:
                    ratio = width(own) / width([each[name] for each in normal])
                    yield Cell(f"{name}, width over that of the normal interval", condition, ratio, WIDTH)


def diary(rng, people, days, lasting, floor):
    """A lasting level, a state that keeps 0.8 of the day before's, and error. Some scores are missing."""
    state = lfilter([0.6], [1, -0.8], rng.normal(size=(people, days + 30)))[:, 30:]
    level = np.sqrt(lasting) * rng.normal(size=(people, 1)) + np.sqrt(1 - lasting) * state
    values = np.maximum(level + 0.4 * rng.normal(size=level.shape), floor)
    return one_way_anova(np.where(rng.random(values.shape) < 0.15, np.nan, values))


def lag_cells(runs, people):
    for floor, lasting, days in product((-np.inf, 0), (0, 0.4, 1), (8, 60)):
        rng = seeded(floor, lasting, days)
        everyone = diary(rng, POPULATION // 4, days, lasting, floor)
        for n, lag in product((10, *people), (1, 6)):
            find = partial(lagged_icc, lag=lag, absolute=True)
            found = [find(diary(rng, n, days, lasting, floor)) for _ in range(runs // 2)]
            name = f"ICC by lag{' from 10 people' * (n == 10)}, coverage"
            condition = f"floor {floor}, lasting {lasting}, {n} × {days}, lag {lag}"
            yield Cell(
                name, condition, coverage(found, find(everyone).estimate), ERROR_COVERS if n == 10 else COVERS
            )


def kappa_of(values, level):
    size, weights = (2, "none") if level == "binary" else (5, "linear" if level == "ordinal" else "none")
    if values.shape[1:] == (1, 2):
        table = crosstab([values[..., 0], values[..., 1]], [size, size], np.ones(len(values), np.int64))[0]
        return cohens_kappa(table, weights=weights)
    return pooled_kappa(values, categories=size, weights=weights)


def kappa_cells(runs, people):
    """In a battery or with three occasions, one answer in ten is missing."""
    designs = product(SHAPES, ("binary", "nominal", "ordinal"), ((1, 2), (1, 3), (8, 2)))
    for shape, level, design in designs:
        rng, single = seeded(shape, level, design), design == (1, 2)
        truth = kappa_of(answers(rng, shape, (POPULATION, *design), 0.8, level), level).estimate
        for n in people:
            samples = [answers(rng, shape, (n, *design), 0.8, level) for _ in range(runs // 2)]
            gaps = (np.where(rng.random(each.shape) < 0.1 * (not single), -1, each) for each in samples)
            rate = coverage([kappa_of(each, level) for each in gaps], truth)
            name = "Kappa" if single else "Pooled kappa"
            yield Cell(
                f"{name}, coverage", f"{shape}, {level}, {n} × {design[0]} × {design[1]}", rate, COVERS
            )


# The analysis, the level, items and occasions.
DRIFT_TESTS = [
    ("marginal_homogeneity", "binary", 1, 2),
    ("marginal_homogeneity", "binary", 1, 3),
    ("marginal_homogeneity", "nominal", 1, 2),
    ("marginal_homogeneity", "ordinal", 1, 2),
    ("marginal_homogeneity", "ordinal", 1, 3),
    ("marginal_homogeneity", "binary", 10, 2),
    ("marginal_homogeneity", "ordinal", 10, 2),
    ("icc", "continuous", 1, 2),
    ("icc", "continuous", 1, 3),
    ("square_models", "ordinal", 1, 2),
    ("latent_trait", "ordinal", 1, 2),
    ("stratified_mcnemar", "binary", 1, 2),
]


def level_of(warns, runs):
    """A rate outside the bounds may be chance, so it gets five times the runs."""
    warned = [warns() for _ in range(runs)]
    if runs >= ENOUGH_TO_DOUBT and not LEVEL[0] <= np.mean(warned) <= LEVEL[1]:
        warned += [warns() for _ in range(4 * runs)]
    return float(np.mean(warned))


def warns_of(code, rng, kind, level, shape, size):
    section = section_on(kind, answers(rng, shape, size, 0.6, level), level)
    return any(note.code == code for note in section.notes)


def drift_cells(runs, people):
    for (kind, level, items, occasions), shape, n in product(DRIFT_TESTS, SHAPES, people):
        study = seeded(kind, level, items, occasions, shape, n), kind, level, shape, (n, items, occasions)
        name = f"{kind}, {level}{' battery' * (items > 1)}, {occasions} occasions"
        rate = level_of(partial(warns_of, "drift", *study), runs // 2)
        yield Cell(f"Drift in {name}, level", f"{shape}, n = {n}", rate, LEVEL)


def warns_of_return(rng, shape, level, size):
    """A third of the people, taken at random, do not come back."""
    values = answers(rng, shape, size, 0.6, level)
    values[: len(values) // 3, :, 1] = np.nan if level == "continuous" else -1
    panel = panel_of(values, level)
    return returned_selectively(panel.measures["m"], panel)


def warning_cells(runs, people):
    for shape, (level, items), n in product(SHAPES, (("continuous", 1), ("binary", 10)), people):
        rate = level_of(partial(warns_of_return, seeded(shape, level, n), shape, level, (n, items, 2)), runs)
        yield Cell("Selective return, level", f"{shape}, {level}, n = {n}", rate, LEVEL)
    for n, occasions in product(people, (2, 3)):
        study = seeded(n, occasions), "icc", "continuous", "normal", (n, 1, occasions)
        # It must also be large enough to matter, so in a large study it is rightly rarer than the level.
        rate = level_of(partial(warns_of, "uneven_error", *study), runs // 2)
        yield Cell("Uneven error, level", f"{n} × {occasions}", rate, (0, LEVEL[1]))


def forecast_cells(runs, people):
    """A study that leaves the verdict open is taken as the truth, and redrawn at the size that it advises."""
    designs = (("kappa", "ordinal", "agreement", 0.84), ("icc", "continuous", "icc", 0.76))
    for shape, (kind, level, table, reliability), n in product(SHAPES, designs, people):
        rng, settled = seeded(shape, kind, n), []
        while len(settled) < runs // 8:
            values = answers(rng, shape, (n, 1, 2), reliability + rng.uniform(-0.12, 0.06), level)
            (row,) = (row for row in section_on(kind, values, level).table(table).rows if row["criterion"])
            if (needed := row["people_needed"]) and needed < 20_000:
                again = section_on(kind, values[rng.integers(n, size=needed)], level).findings[0]
                settled.append(again.verdict == ("met" if row["side"] == "above" else "not_met"))
        yield Cell(f"People to settle {kind}, settled", f"{shape}, n = {n}", np.mean(settled), SETTLES)


def model_cells(runs, _people):
    for name, kind, rate in model_calibration.cells(runs // 2):
        model, condition = name.split(", ", 1)
        what, bounds = ("level", LEVEL) if kind == "size" else (kind, COVERS)
        yield Cell(f"{model.upper()}, {what}", condition, rate, bounds)


def gap_cells(runs, people):
    for name, kind, rate in components.cells(runs // 2, people):
        what, condition = name.split(", ", 1)
        yield Cell(f"{what} with gaps, {kind}", condition, rate, components.BOUNDS[kind])


FAMILIES = {
    "scores": score_cells,
    "gaps": gap_cells,
    "lags": lag_cells,
    "kappa": kappa_cells,
    "drift": drift_cells,
    "warnings": warning_cells,
    "forecast": forecast_cells,
    "models": model_cells,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("families", nargs="*", help=", ".join(FAMILIES))
    parser.add_argument("--runs", type=int, default=1200)
    parser.add_argument("--people", type=int, nargs="+", default=[30, 45, 200])
    parser.add_argument("--all", action="store_true", help="list every cell")
    arguments, listed = parser.parse_args(), []
    print("| Quantity | Cells | Lowest | Highest | Outside |\n| --- |" + " --: |" * 4)
    for family in arguments.families or FAMILIES:
        cells = defaultdict(list)
        with threadpool_limits(1):
            for cell in FAMILIES[family](arguments.runs, arguments.people):
                cells[cell.quantity].append(cell)
        for quantity, own in cells.items():
            values, outside = [cell.value for cell in own], sum(not cell.holds for cell in own)
            print(
                f"| {quantity} | {len(own)} | {min(values):.3f} | {max(values):.3f} | {outside} |", flush=True
            )
            listed += [cell for cell in own if arguments.all or not cell.holds]
    for cell in listed:
        print(f"{'' if cell.holds else 'Outside: '}{cell.quantity}; {cell.condition}: {cell.value:.3f}")
    return int(not all(cell.holds for cell in listed))


if __name__ == "__main__":
    sys.exit(main())
