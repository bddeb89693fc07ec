"""The tables of `icc`, and their rows."""

import math
from collections.abc import Iterator

from retest.analyses.frame import Placed
from retest.analyses.verdicts import CICCHETTI
from retest.results.columns import DF, DF2, ITEM, MEASURE, NOTE, P_VALUE, STATISTIC, VERDICT, N, estimate
from retest.results.tables import Column, Kind, Row, Table
from retest.stats.intraclass import Anova, intraclass_correlations, measurement_error
from retest.stats.results import Estimate

HEADLINE = "ICC(A,1)"

# Each form's name in SPSS, and in Shrout and Fleiss (1979).
OTHER_NAMES = {
    "ICC(1,1)": ("one-way random, single measures", "ICC(1,1)"),
    "ICC(A,1)": ("two-way, absolute agreement, single measures", "ICC(2,1)"),
    "ICC(C,1)": ("two-way, consistency, single measures", "ICC(3,1)"),
    "ICC(1,k)": ("one-way random, average measures", "ICC(1,k)"),
    "ICC(A,k)": ("two-way, absolute agreement, average measures", "ICC(2,k)"),
    "ICC(C,k)": ("two-way, consistency, average measures", "ICC(3,k)"),
}
_QUANTITY = Column(
    "quantity",
    "Quantity",
    labels={
        "sem": "standard error of measurement",
        "sdc": "smallest detectable change",
        "bias": "mean difference",
        "lower_limit": "lower limit of agreement",
        "upper_limit": "upper limit of agreement",
    },
)

ICC = Table(
    "icc",
    "The six intraclass correlations",
    (MEASURE, ITEM, Column("form", "Form")),
    (
        N,
        *estimate("ICC", Kind.COEFFICIENT),
        STATISTIC.titled("F"),
        DF,
        DF2,
        P_VALUE,
        *CICCHETTI.columns,
        Column("spss", "In SPSS"),
        Column("shrout_fleiss", "In Shrout and Fleiss"),
        NOTE,
    ),
    "On the people with a score on every occasion. F tests the ICC against 0, not against the criterion.",
)
ERROR = Table(
    "error",
    "Measurement error",
    (MEASURE, ITEM, _QUANTITY),
    (N, *estimate(), NOTE),
    "In the unit of the score. A difference is the second occasion minus the first.",
)
VARIANCE = Table(
    "variance",
    "Variance components",
    (MEASURE, ITEM, Column("component", "Source", labels={"subject": "people", "occasion": "occasions"})),
    (N, Column("estimate", "Variance", Kind.NUMBER), Column("share", "Share", Kind.PERCENT), NOTE),
)

MAIN = Table(
    "main",
    "Reliability and measurement error",
    (MEASURE, ITEM),
    (
        N,
        *estimate(HEADLINE, Kind.COEFFICIENT),
        Column("sem", "SEM", Kind.NUMBER),
        Column("sdc", "SDC", Kind.NUMBER),
        VERDICT,
        NOTE,
    ),
    "SEM is the standard error of measurement, and SDC the smallest detectable change.",
)

_TOO_FEW = "Fewer than two people have a score on every occasion."


def item_rows(keys: Row, anova: Anova) -> Iterator[Placed]:
    for table, rows in ((ICC, _icc_cells), (ERROR, _error_cells), (VARIANCE, _variance_cells)):
        yield table, [keys | {"n": anova.n} | cells for cells in rows(anova)]


def _icc_cells(anova: Anova) -> Iterator[Row]:
    for form, icc in intraclass_correlations(anova).items():
        spss, shrout_fleiss = OTHER_NAMES[form]
        names = {"form": form, "spss": spss, "shrout_fleiss": shrout_fleiss}
        yield names | ({"note": _TOO_FEW} if anova.n < 2 else icc.cells() | {"note": _icc_note(anova, icc)})


def _icc_note(anova: Anova, icc: Estimate) -> str | None:
    if anova.subject == 0:
        return "People do not differ in their mean score, so there is nothing for an ICC to tell apart."
    if math.isinf(icc.statistic):
        return "There is no error variance, so F is infinite. Check that one column is not a copy of another."
    if math.isnan(icc.estimate):
        return "The occasions disagree too much for their mean to have a reliability."
    if math.isnan(icc.ci_low + icc.ci_high):
        return "The occasions disagree too much, for so few people, for the F interval to have both limits."
    return None


def _error_cells(anova: Anova) -> Iterator[Row]:
    for quantity, found in measurement_error(anova).items():
        yield found.cells() | {"quantity": quantity, "note": _TOO_FEW if anova.n < 2 else None}


def _variance_cells(anova: Anova) -> Iterator[Row]:
    total = sum(max(variance, 0) for variance in anova.components)
    for component, variance in zip(("subject", "occasion", "error"), anova.components, strict=True):
        cells: Row = {"component": component, "estimate": max(variance, 0)}
        if anova.n < 2:
            cells["note"] = _TOO_FEW
        elif total == 0:
            cells["note"] = "Every score is the same."
        else:
            cells["share"] = cells["estimate"] / total
            cells["note"] = "The estimate was negative, and counts as 0." if variance < 0 else None
        yield cells
