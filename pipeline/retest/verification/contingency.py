"""Stratified 2 × 2 tables, and log-linear fits."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.stats import chi2
from statsmodels.genmod.families import Poisson
from statsmodels.genmod.generalized_linear_model import GLM
from statsmodels.stats.contingency_tables import StratifiedTable, Table

from retest.data.panel import Coded
from retest.results.tables import Row
from retest.verification.categories import Square, square
from retest.verification.check import SEARCHED, NotComparedError, Theirs, check
from retest.verification.models import independent
from retest.verification.people import People, once


@once
def _crossed(people: People) -> tuple[dict[str, Coded], "pd.Series[int]"]:
    """The scale of each side, and the people in each combination that occurs."""
    options = people.analysis.options
    factors = options.get("variables") or [options["exposure"], options["outcome"], *options["strata"]]
    names, scales, values = zip(*map(people.answer, factors), strict=True)
    people.analysis.spend(5e-8 * len(people.rows) * len(names))
    known = np.all(np.array(values) >= 0, axis=0)
    counts = pd.Series(people.counts(people.rows[known])).groupby([each[known] for each in values]).sum()
    return dict(zip(names, scales, strict=True)), counts.rename_axis(names)


@once
def _strata(people: People) -> dict[str, Square]:
    """By name. The second category of two comes first, as statsmodels expects, unless it is the reference."""
    scales, counts = _crossed(people)
    exposure, outcome, *held = scales.values()
    sides = [
        sorted(counts.index.unique(at), key=lambda code: (code == getattr(scale, "reference", 0), -code))
        for at, scale in enumerate((exposure, outcome))
    ]
    cells = counts.unstack([0, 1]).reindex(columns=pd.MultiIndex.from_product(sides)).fillna(0)
    people.analysis.spend(2e-5 * len(cells))
    tables = {}
    for codes, table in zip(cells.index.to_frame().to_numpy(), cells.to_numpy(float), strict=True):
        name = " / ".join(scale.categories[code] for scale, code in zip(held, codes, strict=True))
        tables[f"{held[0].label}: " * (name in ("crude", "common")) + name] = table.reshape(len(sides[0]), -1)
    return tables


def _tables(row: Row, people: People) -> list[Square]:
    tables, stratum = _strata(people), row.get("stratum", "common")
    if stratum == "crude":
        return [np.sum([*tables.values()], axis=0)]
    return [*tables.values()] if stratum == "common" else [tables[stratum]]


def _informative(tables: list[Square]) -> StratifiedTable:
    if tables[0].shape != (2, 2):
        raise NotComparedError("statsmodels has these tests only for strata of 2 × 2.")
    return StratifiedTable([table for table in tables if table.sum(0).all() and table.sum(1).all()])


@check("cmh", "tests", "statistic p_value", test="cmh breslow_day tarone")
def stratified_test(row: Row, people: People) -> Theirs:
    strata = _informative(_tables(row, people))
    if row["test"] != "cmh" and abs(strata.logodds_pooled) < 1e-4:
        raise NotComparedError("statsmodels' Breslow-Day test fails when the common odds ratio is 1.")
    found = (
        strata.test_null_odds() if row["test"] == "cmh" else strata.test_equal_odds(row["test"] == "tarone")
    )
    return {"statistic": found.statistic, "p_value": found.pvalue}


@check("cmh", "odds_ratios", "estimate ci_low ci_high", method="wald")
def odds_ratio(row: Row, people: People) -> Theirs:
    strata = _informative(_tables(row, people))
    low, high = strata.oddsratio_pooled_confint()
    return {"estimate": strata.oddsratio_pooled, "ci_low": low, "ci_high": high}


@check("cmh", "relative_risks", "estimate", method="wald")
def relative_risk(row: Row, people: People) -> Theirs:
    return {"estimate": StratifiedTable(_tables(row, people)).riskratio_pooled}


@check("cmh", "pearson", "statistic p_value")
def pearson(row: Row, people: People) -> Theirs:
    (table,) = _tables(row, people)
    found = Table(
        table[np.ix_(table.any(axis=1), table.any(axis=0))], shift_zeros=False
    ).test_nominal_association()
    return {"statistic": found.statistic, "p_value": found.pvalue}


def _poisson(
    row: Row,
    people: People,
    counts: NDArray[Any],
    factors: Sequence[NDArray[Any]],
    slopes: Sequence[Square] = (),
) -> Theirs:
    """Each factor gives each cell a level. The cells of an empty level are fitted at 0, and stay out."""
    cells = pd.Series(counts)
    kept = np.all([cells.groupby(levels).transform("sum") > 0 for levels in factors], axis=0)
    width = sum(len(np.unique(levels)) for levels in factors)
    people.analysis.spend(0.015 + 1e-8 * kept.sum() * width**2)
    design = independent(
        pd.DataFrame(
            np.column_stack([*(pd.get_dummies(f[kept]) for f in factors), *(s[kept] for s in slopes)]),
            dtype=float,
        )
    )
    if design.shape[1] == kept.sum():
        raise NotComparedError("The model reproduces the table, of which statsmodels gives a false warning.")
    fit = GLM(counts[kept], design.to_numpy(), Poisson()).fit(tol=1e-9)
    if not fit.converged:
        raise NotComparedError("statsmodels did not converge.")
    statistic = fit.pearson_chi2 if row["method"] == "pearson" else fit.deviance
    p_value = (
        chi2.sf(statistic, fit.df_resid)
        if fit.mu.min() > 1e-7
        else "statsmodels counts cells fitted at 0 in the df."
    )
    return {"g2": fit.deviance, "x2": fit.pearson_chi2, "p_value": p_value}


@check("loglinear", "fit", "g2 x2", tolerance=SEARCHED)
@check("loglinear", "fit", "p_value", tolerance=SEARCHED, method="chi_square pearson")
def loglinear(row: Row, people: People) -> Theirs:
    scales, counts = _crossed(people)
    counts = counts.reindex(pd.MultiIndex.from_product([*map(counts.index.unique, scales)]), fill_value=0)
    for zero in people.analysis.options["structural_zeros"]:
        inside = [counts.index.isin([*map(scales[name].position, own)], name) for name, own in zero.items()]
        counts = counts[~np.all(inside, axis=0)]
    terms = (term for size in range(len(scales)) for term in combinations(scales, size + 1))
    factors = [
        counts.groupby([*term]).ngroup().to_numpy()
        for term in terms
        if f"[{', '.join(term)}]" in row["model"]
    ]
    return _poisson(row, people, counts.to_numpy(), factors)


_SQUARE_MODELS = (
    "independence quasi_independence symmetry quasi_symmetry ordinal_quasi_symmetry uniform_association "
    "agreement_and_association"
)


@check("square_models", "fit", "g2 x2", tolerance=SEARCHED, model=_SQUARE_MODELS)
@check(
    "square_models", "fit", "p_value", tolerance=SEARCHED, model=_SQUARE_MODELS, method="chi_square pearson"
)
def square_model(row: Row, people: People) -> Theirs:
    table = square(people, row["first"], row["second"])
    i, j = np.indices(table.shape).reshape(2, -1)
    pair, agreed = np.minimum(i, j) * len(table) + np.maximum(i, j), i == j
    scores = np.array(people.measure.scores) - np.mean(people.measure.scores)
    terms = [
        ([i, j], []),
        ([i, j, np.where(agreed, i, -1)], []),
        ([pair], []),
        ([i, j, pair], []),
        ([pair], [scores[j]]),
        ([i, j], [scores[i] * scores[j]]),
        ([i, j, agreed], [scores[i] * scores[j]]),
    ]
    return _poisson(row, people, table.ravel(), *terms[_SQUARE_MODELS.split().index(row["model"])])
