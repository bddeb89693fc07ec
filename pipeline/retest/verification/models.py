"""The GEE and the linear mixed model, with designs built from the names of the stored coefficients."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from statsmodels.genmod import cov_struct, families
from statsmodels.genmod.generalized_estimating_equations import GEE
from statsmodels.regression.mixed_linear_model import MixedLM, VCSpec

from retest.results.tables import Row
from retest.verification.check import SEARCHED, NotComparedError, Theirs, check
from retest.verification.people import People, once

_SDS = {"subject_sd": "subject", "subject_item_sd": "subject:item", "item_sd": "item", "residual_sd": "error"}


def independent(design: pd.DataFrame) -> pd.DataFrame:
    """Without the columns that earlier ones explain."""
    left, kept = design.to_numpy(copy=True), []
    for at, size in enumerate(np.linalg.norm(left, axis=0)):
        if (length := np.linalg.norm(left[:, at])) > 1e-8 * size:
            left[:, at + 1 :] -= np.outer(left[:, at], left[:, at] @ left[:, at + 1 :]) / length**2
            kept.append(at)
    return design.iloc[:, kept]


def _predictor(people: People, name: str, long: pd.DataFrame) -> Any:
    """Each answer's number, or the label of its level."""
    measure, variable = people.measure, people.analysis.panel.variables.get(name)
    facets = {str(kind): names for kind, names in measure.facets.items()}
    if name == "item":
        return np.array([item or measure.name for item in measure.items], object)[long["item"]]
    if name in facets or variable is None:
        return np.array(facets.get(name, [measure.within] * len(measure.occasions)), object)[long["occasion"]]
    values = np.broadcast_to(variable.aligned(measure), measure.values.shape)[
        long["person"], long["item"], long["occasion"]
    ]
    return values if variable.level == "continuous" else np.array([*variable.categories, None])[values]


def _design(people: People) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The answers, and a column for each coefficient, in treatment coding."""
    if people.stored("left_out").where(reason="combination").rows:
        raise NotComparedError("Some answers are told by the predictors, and statsmodels then misleads.")
    rows, long = people.stored("coefficients").rows, people.long()
    cells = people.counts(long["person"]).sum() * len(rows)
    # For the fit too, so that no design is built in vain.
    people.analysis.spend(4e-4 * people.counts(people.rows).sum() + cells * (3e-7 + 3e-9 * len(rows)))
    names = {name.strip() for text in people.analysis.options["predictors"] for name in text.split(":")}
    predictors = pd.DataFrame({name: _predictor(people, name, long) for name in names}, long.index).dropna()
    for level in people.stored("coding").where(role="set aside").rows:
        predictors = predictors[predictors[level["term"]] != level["level"]]
    parts = {
        name: [((), values)]
        if values.dtype.kind == "f"
        else [((label,), own) for label, own in pd.get_dummies(values).items()]
        for name, values in predictors.items()
    }
    columns: dict[tuple[str, str | None], Any] = {("intercept", None): np.ones(len(predictors))}
    for term in {row["term"] for row in rows} - {"intercept"}:
        for combination in product(*(parts[name] for name in term.split(":"))):
            labels, values = zip(*combination, strict=True)
            columns[term, ":".join(sum(labels, ())) or None] = np.prod(values, axis=0)
    # A coefficient without an estimate stays in only if the others need it.
    keys = [(row["term"], row["level"]) for row in sorted(rows, key=lambda row: row["estimate"] is None)]
    long = long.loc[predictors.index].set_index("person")
    design = pd.DataFrame(
        {repr(key): columns[key] for key in keys if key in columns}, long.index, dtype=float
    )
    return people.one_by_one(long, 1e-7).reset_index(), people.one_by_one(independent(design), 1e-7)


def _standardised(design: pd.DataFrame) -> tuple[Any, Any]:
    """Orthogonal columns, on which statsmodels keeps its digits, and the way back to the coefficients."""
    columns, triangle = np.linalg.qr(design)
    return columns * len(design) ** 0.5, np.linalg.inv(triangle) * len(design) ** 0.5


def _coefficient(row: Row, found: pd.DataFrame) -> Theirs:
    cells: dict[Any, Any] = found.loc[repr((row["term"], row["level"]))].to_dict()
    return cells


@once
def _gee(people: People) -> tuple[pd.DataFrame, float]:
    level, working = people.measure.level, people.stored("fit").one(quantity="correlation")
    if level == "ordinal":
        raise NotComparedError("statsmodels' ordinal GEE solves other equations.")
    if working["method"] not in ("independence", "exchangeable"):
        raise NotComparedError("statsmodels estimates AR(1) and unstructured correlations otherwise.")
    if working["estimate"] is not None and working["note"]:
        raise NotComparedError("statsmodels does not keep the correlation within its range.")
    long, design = _design(people)
    sizes = long["person"].value_counts()
    if (exchangeable := working["estimate"] is not None) and sizes @ (sizes - 1) / 2 <= design.shape[1]:
        raise NotComparedError("statsmodels needs more pairs of answers than coefficients.")
    unit, (columns, back) = 1 if level == "binary" else long["points"].std(), _standardised(design)
    family = families.Binomial() if level == "binary" else families.Gaussian()
    structure = cov_struct.Exchangeable() if exchangeable else cov_struct.Independence()
    model = GEE(
        long["points"].to_numpy() / unit,
        columns,
        long["person"].to_numpy(),
        family=family,
        cov_struct=structure,
    )
    fit = model.fit(maxiter=200, ctol=1e-8)
    with np.errstate(invalid="ignore", divide="ignore"):  # A level that one person has may get no variance.
        found = fit.t_test(back * unit).summary_frame().set_axis(design.columns)
    found.columns = ["estimate", "se", "statistic", "p_value", "ci_low", "ci_high"]
    return found.assign(se_robust=found["se"]), structure.dep_params


@check("gee", "coefficients", "estimate se_robust", tolerance=SEARCHED)
@check("gee", "coefficients", "se statistic p_value ci_low ci_high", tolerance=SEARCHED, covariance="robust")
def gee_coefficient(row: Row, people: People) -> Theirs:
    return _coefficient(row, _gee(people)[0])


@check("gee", "fit", "estimate", tolerance=SEARCHED, quantity="correlation")
def gee_correlation(row: Row, people: People) -> Theirs:
    return {"estimate": _gee(people)[1]}


def reml(
    people: People, long: pd.DataFrame, design: pd.DataFrame, effects: Sequence[str]
) -> tuple[pd.DataFrame, dict[str, float]]:
    """The coefficients, and the variance of each effect and of `error`. Crossed effects make one group."""
    long = long.rename(columns={"person": "subject"})
    groups = long["subject"] * all("subject" in effect for effect in effects)
    people.analysis.spend(0.1 + (0.001 * len(effects) + 1e-6 * groups.value_counts() ** 2).sum())
    codes = [long.groupby(effect.split(":")).ngroup() for effect in effects]
    blocks = [[pd.get_dummies(own).to_numpy(float) for _, own in each.groupby(groups)] for each in codes]
    names = [[[*map(str, range(block.shape[1]))] for block in own] for own in blocks]
    unit, (columns, back) = long["points"].std(), _standardised(design)
    model = MixedLM(
        long["points"].to_numpy() / unit, columns, groups.to_numpy(), exog_vc=VCSpec(effects, names, blocks)
    )
    fit = model.fit(method="bfgs", gtol=1e-7)
    if fit.vcomp.max() > 1000 * fit.scale:
        raise NotComparedError("statsmodels stops short of the maximum when the error is next to nothing.")
    found = pd.DataFrame({"estimate": back @ fit.fe_params * unit}, design.columns)
    return found, dict(zip([*effects, "error"], np.append(fit.vcomp, fit.scale) * unit**2, strict=True))


@once
def _mixed(people: People) -> tuple[pd.DataFrame, dict[str, float]]:
    if people.measure.level != "continuous":
        raise NotComparedError("statsmodels has no maximum-likelihood fit of a logistic mixed model.")
    sds = {row["quantity"] for row in people.stored("fit").rows}
    return reml(people, *_design(people), [effect for sd, effect in _SDS.items() if sd in sds][:-1])


@check("glmm", "coefficients", "estimate", tolerance=SEARCHED)
def mixed_coefficient(row: Row, people: People) -> Theirs:
    return _coefficient(row, _mixed(people)[0])


@check("glmm", "fit", "estimate", tolerance=SEARCHED, quantity=" ".join(_SDS))
def mixed_sd(row: Row, people: People) -> Theirs:
    return {"estimate": _mixed(people)[1][_SDS[row["quantity"]]] ** 0.5}
