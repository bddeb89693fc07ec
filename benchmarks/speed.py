"""The ratios to the peers, and the time and memory of whole commands. It takes about ten minutes.

uv run --group benchmark python benchmarks/speed.py [PART ...]

The parts are fits, nested, items, command, shapes, scale, groups and start.
"""

import json
import sys
import tempfile
import timeit
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.inter_rater import cohens_kappa

import model_fits
from retest.analyses.runner import run_analyses
from retest.stages import read_study
from retest.stats import fit_glmm
from studies import MODELS, RELIABILITY, Cost, python, retest, write_study
from synthetic import synthetic_study


def fits(_: Path) -> None:
    model_fits.main()


def nested(_: Path) -> None:
    study = synthetic_study(3000, occasions=2, item_sd=1.5)
    (answers, design, people), item = study.matrices(), study.long()["item"].to_numpy()
    groups = np.column_stack([people, 100 * people + item])
    own, found = model_fits.timed(lambda: model_fits.ours(study, fit_glmm))
    peer, expected = model_fits.timed(lambda: model_fits.gpboost_glmm(answers, design, groups, std_err=False))
    _compare("GLMM with person × item, 3,000 × 33 × 2", own, peer, np.abs(found[0] - expected.ravel()).max())


def items(folder: Path) -> None:
    """Both sides start from data in memory. Ours builds all its tables and sentences too."""
    wide = synthetic_study(80, 1000, 2).wide()
    wide.to_csv(folder / "items.csv", index=False)
    analyses = {"kappa": RELIABILITY["kappa"] | {"interval": "wald"}, "drift": RELIABILITY["drift"]}
    plan, panel = read_study(write_study(folder / "items.csv", analyses, occasions=2))
    frame = pd.read_csv(folder / "items.csv")

    def ours():
        return run_analyses(panel, plan.analyses, lambda _: None)

    def loop():
        tables = (pd.crosstab(frame[f"t1_{n}"], frame[f"t2_{n}"]).to_numpy() for n in range(1, 1001))
        return [(cohens_kappa(table), mcnemar(table)) for table in tables]

    sections = ours()
    kappas = sections["kappa"].table("agreement").where(coefficient="kappa").rows
    tests = sections["drift"].table("pairs").where(test="mcnemar").rows
    found = [(k["estimate"], k["ci_low"], t["p_value"]) for k, t in zip(kappas, tests, strict=True)]
    gap = np.nanmax(np.abs(np.subtract(found, [(k.kappa, k.kappa_low, t.pvalue) for k, t in loop()])))
    own, peer = (min(timeit.repeat(side, number=1, repeat=5)) for side in (ours, loop))
    _compare("Kappa and McNemar, 1,000 items × 80 people", own, peer, gap)


def command(folder: Path) -> None:
    data = folder / "command.csv"
    synthetic_study(30_000).wide().to_csv(data, index=False)
    study = write_study(data, MODELS, occasions=1, formats=[])
    own = retest("run", study, "--force", "--out", folder / "out", repeats=3)
    peer = python(Path(__file__).with_name("peer_pipeline.py"), data, folder / "peer.json")
    analyses = json.loads((folder / "out" / "results.json").read_text("utf-8"))["analyses"]
    for model, estimates in json.loads((folder / "peer.json").read_text("utf-8")).items():
        estimates["intercept"] = estimates.pop("const")
        found = {
            "_".join(filter(None, (row["term"], row["level"]))): row["estimate"]
            for row in analyses[model]["tables"]["coefficients"]
        }
        gap = max(abs(found[name] - estimate) for name, estimate in estimates.items())
        _compare(f"Whole command, 30,000 people ({model} compared)", own.seconds, peer.seconds, gap)


def shapes(folder: Path) -> None:
    """Small files with many occasions, categories or items. Each run writes the default reports."""
    agreement = {name: RELIABILITY[name] for name in ("kappa", "drift")}
    crossed = {"glmm": {"type": "glmm", "measure": "does", "random": ["subject", "item"]}}
    for people, size, occasions, categories, analyses in (
        (60, 33, 2, 2, agreement),
        (60, 33, 20, 2, agreement),
        (10, 1, 365, 2, agreement),
        (300, 500, 2, 2, agreement),
        (30, 100, 2, 970, agreement),
        (20, 3000, 1, 2, crossed),
    ):
        study, data = synthetic_study(people, size, occasions), folder / f"{size}x{occasions}.csv"
        codes = np.random.default_rng(0).integers(categories - 1, size=(people, size, 1))
        replace(study, answers=study.answers + codes).wide().to_csv(data, index=False)
        level = "binary" if categories == 2 else "nominal"
        cost = retest("run", write_study(data, analyses, occasions=occasions, level=level))
        _report(f"{people} people × {size:,} items × {occasions} occasions, {categories} categories", cost)


def scale(folder: Path) -> None:
    """`item_sd` is that of a person's own leaning on each item. At 0 the GLMM must also profile it."""
    alone = {"gee": MODELS["gee"]}
    for people, (item_sd, models) in product(
        (100_000, 1_000_000), ((1.5, alone), (1.5, MODELS), (0, MODELS))
    ):
        name = f"{people:,} × 33 × 2, SD {item_sd}, {' and '.join(models)}"
        data = folder / f"{people} {item_sd} {len(models)}.csv"
        synthetic_study(people, occasions=2, item_sd=item_sd, missing=0.01).wide().to_csv(data, index=False)
        reading = min(timeit.repeat(partial(pd.read_csv, data), number=1, repeat=5))
        cost = retest("run", write_study(data, RELIABILITY | models, occasions=2))
        _report(f"{name}: {cost.seconds / reading:.0f} times read_csv's {reading:.2f} s", cost)


def groups(folder: Path) -> None:
    wide = synthetic_study(600 * 45, 24).wide()
    wide.assign(site=wide["id"] % 600).to_csv(folder / "groups.csv", index=False)
    analyses, site = {"gee": MODELS["gee"] | {"by": "site"}}, {"site": {"level": "nominal"}}
    cost = retest("run", write_study(folder / "groups.csv", analyses, occasions=1, variables=site))
    _report("The default GEE in 600 groups of 45 people × 24 items", cost)


def start(folder: Path) -> None:
    retest("example", "acs", folder)
    study = folder / "acs.yaml"
    costs = {
        "The bundled study": retest("run", study, "--force", repeats=5),
        "The same, unchanged": retest("run", study, repeats=5),
        "retest --help": retest("--help", repeats=5),
        "import pandas": python("-c", "import pandas", repeats=5),
    }
    for name, cost in costs.items():
        _report(name, cost)


def _report(name: str, cost: Cost) -> None:
    print(f"| {name} | {cost.seconds:.2f} s | {cost.gigabytes:.2f} GB |")


def _compare(name: str, own: float, peer: float, gap: float) -> None:
    print(f"| {name} | {own:.3g} s | {peer:.3g} s | {peer / own:.0f} times | estimates within {gap:.0e} |")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (fits, nested, items, command, shapes, scale, groups, start)}
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](Path(scratch))
        print(flush=True)
