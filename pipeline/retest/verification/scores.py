"""Intraclass correlations and alpha."""

import numpy as np
import pandas as pd
import pingouin

from retest.results.tables import Row
from retest.verification.check import SEARCHED, NotComparedError, Theirs, check
from retest.verification.models import reml
from retest.verification.people import People, once, wide


@once
def _scores(people: People) -> pd.DataFrame:
    scores = wide(people, "points")
    return scores.dropna() if people.analysis.options["incomplete"] == "drop" else scores


def _long(people: People, seconds: float) -> pd.DataFrame:
    scores = people.one_by_one(_scores(people), seconds)
    if scores.min(axis=1).equals(scores.max(axis=1)):
        raise NotComparedError("The libraries are wrong when every score repeats exactly.")
    scores -= scores.mean(axis=None)  # pingouin loses digits far from 0.
    return scores.melt(var_name="occasion", value_name="points", ignore_index=False).dropna().reset_index()


@once
def _has_gaps(people: People) -> bool:
    return bool(_scores(people).isna().any(axis=None))


@once
def _six_forms(people: People) -> dict[str, Row]:
    people.analysis.spend(0.04)
    long, usual = _long(people, 3e-6), dict(pingouin.options)
    pingouin.options.update({"round": None, "round.column.CI95": None})
    try:
        forms = pingouin.intraclass_corr(long, "person", "occasion", "points")
    finally:
        pingouin.options.update(usual)
    return {form["Type"]: form for form in forms.to_dict("records")}


@check("icc", "icc", "estimate statistic p_value", "pingouin")
@check("icc", "icc", "ci_low ci_high", "pingouin", interval="normal")
def icc(row: Row, people: People) -> Theirs:
    if _has_gaps(people):
        return {}
    found = _six_forms(people)[row["form"]]
    test: Theirs = {"statistic": found["F"], "p_value": found["pval"]}
    if abs(found["F"]) > 1e8:
        test = dict.fromkeys(test, "pingouin loses an error variance of 0 in rounding.")
    return {"estimate": found["ICC"], "ci_low": found["CI95"][0], "ci_high": found["CI95"][1], **test}


@once
def _variances(people: People, two_way: bool) -> dict[str, float]:
    long = _long(people, 1e-6)
    intercept = pd.DataFrame({"intercept": np.ones(len(long))})
    return reml(people, long, intercept, ["subject", *["occasion"] * two_way])[1]


@check("icc", "icc", "estimate", tolerance=SEARCHED, form="ICC(1,1) ICC(A,1) ICC(C,1)")
def icc_with_gaps(row: Row, people: People) -> Theirs:
    """From the variances of one mixed model, since pingouin would leave out everyone who lacks a score."""
    if not _has_gaps(people):
        return {}
    if (two_way := len(people.stored("variance").rows) > 2) == (row["form"] == "ICC(1,1)"):
        return {}
    found = _variances(people, two_way)
    total = found["subject"] + found["error"] if row["form"] == "ICC(C,1)" else sum(found.values())
    return {"estimate": found["subject"] / total}


@once
def _items(people: People, occasion: str) -> pd.DataFrame:
    """Of those who answered them all."""
    measure, long = people.measure, people.long()
    own = long[long["occasion"] == measure.occasions.index(occasion)]
    items = own.pivot(index="person", columns="item", values="points").reindex(
        columns=range(len(measure.items))
    )
    reverse = measure.key.reverse if measure.key else people.analysis.options["reverse"]
    return people.one_by_one(items.dropna() * [-1 if item in reverse else 1 for item in measure.items], 1e-7)


@check("consistency", "alpha", "estimate", "pingouin")
@check("consistency", "items", "alpha_if_dropped", "pingouin")
def alpha(row: Row, people: People) -> Theirs:
    items = _items(people, row["occasion"])
    people.analysis.spend(2e-8 * items.size)
    if "item" in row:
        items = items.drop(columns=people.measure.items.index(row["item"]))
    return dict.fromkeys(("estimate", "alpha_if_dropped"), pingouin.cronbach_alpha(items)[0])
