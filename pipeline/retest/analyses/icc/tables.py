"""The tables of `icc`, and their rows."""

import math
from collections.abc import Iterator

import numpy as np

from retest.analyses.drift import changed
from retest.analyses.frame import Placed
from retest.analyses.rows import join_notes
from retest.analyses.verdicts import CICCHETTI
from retest.results import columns
from retest.results.columns import DF, DF2, ITEM, MEASURE, NOTE, P_ADJUSTED, P_VALUE, VERDICT, N, estimate
from retest.results.tables import Column, Kind, Row, Table
from retest.results.words import words
from retest.stats.anova import Anova
from retest.stats.arrays import ALPHA
from retest.stats.components.columns import Columns
from retest.stats.homogeneity.means import equal_means
from retest.stats.intraclass import intraclass_correlations
from retest.stats.jackknife import Interval
from retest.stats.results import Estimate
from retest.stats.score_error import error_trend, level_cuts, measurement_error, person_means
from retest.stats.survey.changes import equal_margins
from retest.stats.unbalanced import Unbalanced

# Each form's name in SPSS, and in Shrout and Fleiss (1979).
OTHER_NAMES = {
    "ICC(1,1)": ("one-way random, single measures", "ICC(1,1)"),
    "ICC(A,1)": ("two-way, absolute agreement, single measures", "ICC(2,1)"),
    "ICC(C,1)": ("two-way, consistency, single measures", "ICC(3,1)"),
    "ICC(1,k)": ("one-way random, average measures", "ICC(1,k)"),
    "ICC(A,k)": ("two-way, absolute agreement, average measures", "ICC(2,k)"),
    "ICC(C,k)": ("two-way, consistency, average measures", "ICC(3,k)"),
}
_QUANTITIES = {
    "sem": "standard error of measurement",
    "sdc": "smallest detectable change",
    "bias": "mean difference",
    "lower_limit": "lower limit of agreement",
    "upper_limit": "upper limit of agreement",
}
_QUANTITY = Column("quantity", "Quantity", labels=_QUANTITIES)
_F_TEST = (columns.STATISTIC.titled("F"), DF, DF2, P_VALUE)
_NAMES = (Column("spss", "In SPSS"), Column("shrout_fleiss", "In Shrout and Fleiss"))

_HARMONIC = "The number of scores averaged is the harmonic mean of the numbers that $people have."

ICC = Table(
    "icc",
    "The intraclass correlations",
    (MEASURE, ITEM, Column("form", "Form")),
    (
        N,
        *estimate("ICC", Kind.COEFFICIENT),
        *columns.DESIGN_EFFECT,
        Column("averaged", "Scores averaged", Kind.NUMBER),
        *_F_TEST,
        *CICCHETTI.columns,
        *_NAMES,
        NOTE,
    ),
    "F tests the ICC against 0, not against the criterion.",
)
ERROR = Table(
    "error",
    "Measurement error",
    (MEASURE, ITEM, _QUANTITY),
    (N, *estimate(), columns.SE, NOTE),
    "In the unit of the score. A difference is the second $occasion minus the first.",
)
ERROR_BY_LEVEL = Table(
    "error_by_level",
    "Measurement error by level",
    (MEASURE, ITEM, columns.LEVEL, _QUANTITY),
    (
        Column("above", "Scores above", Kind.NUMBER),
        Column("up_to", "Up to", Kind.NUMBER),
        N,
        *estimate(),
        NOTE,
    ),
    "For a score whose error depends on its level. The level goes by $a_person's mean score.",
)
VARIANCE = Table(
    "variance",
    "Variance components",
    (
        MEASURE,
        ITEM,
        Column(
            "component", "Source", labels={"subject": "$people", "occasion": "occasions", "rater": "raters"}
        ),
    ),
    (N, Column("estimate", "Variance", Kind.NUMBER), Column("share", "Share", Kind.PERCENT), NOTE),
)
DRIFT = Table(
    "drift",
    "Is the mean the same $on every $occasion?",
    (MEASURE, ITEM),
    (N, *_F_TEST, P_ADJUSTED, NOTE),
    "For two $occasions, the paired t test. Adjusted over a measure's items by Holm's method.",
)

_TOO_FEW = "Fewer than two $people have the scores to compare."
_ONE_WAY = "The $occasions are too many, or have too few $people each, to be told from the error."
_NO_ERROR = "No error was seen, so there is no interval. Check that one column is not a copy of another."
_NO_INTERVAL = "Too few $people, or $occasions that disagree too much, for an interval with both limits."
_AVERAGED = "An average over levels whose errors differ. Use the table by level."
_LEVELS = {1: ("low", "high"), 2: ("low", "middle", "high")}
# A trend that leaves the largest error under this many times the smallest changes nobody's reading.
_UNEVEN_FROM = 1.25


def main_table(form: str) -> Table:
    errors = Column("sem", "SEM", Kind.NUMBER), Column("sdc", "SDC", Kind.NUMBER)
    return Table(
        "items",
        "Reliability and measurement error",
        (MEASURE, ITEM),
        (N, *estimate(form, Kind.COEFFICIENT), *errors, VERDICT, NOTE),
        "SEM is the standard error of measurement, and SDC the smallest detectable change.",
    )


def item_rows(keys: Row, anova: Anova, interval: Interval, items: int, sampled: bool) -> Iterator[Placed]:
    keys, levels = keys | {"n": anova.n}, _level_rows(anova, interval, ALPHA / items)
    errors = _error_rows(anova, interval, sampled)
    averaged = [row | {"note": _AVERAGED} if levels and row["quantity"] != "bias" else row for row in errors]
    yield ICC, [keys | row for row in _icc_rows(anova, interval, sampled)]
    yield ERROR, [keys | row for row in averaged]
    yield ERROR_BY_LEVEL, [keys | row for row in levels]
    yield VARIANCE, [keys | row for row in _variance_rows(anova)]
    yield DRIFT, [] if words().occasion == "repeat" else [keys | drift_cells(anova)]


def drift_cells(anova: Anova) -> Row:
    if anova.n < 2 or not anova.two_way:
        return {"note": _TOO_FEW if anova.n < 2 else _ONE_WAY if anova.error else _NO_ERROR}
    if anova.design:
        test = equal_margins(anova.design, (anova.deviations + anova.means)[:, :, None])
        f = test.statistic * test.df2 / (test.df2 + test.df - 1) / test.df if test.df else math.nan
        return test.cells() | {"statistic": f, "note": _NO_INTERVAL if math.isnan(test.p_value) else None}
    fit = anova.fit if isinstance(anova, Unbalanced) else None
    return (Columns.of(fit).equal_means() if fit else equal_means(anova)).cells()


def _icc_rows(anova: Anova, interval: Interval, sampled: bool) -> Iterator[Row]:
    for form, icc in intraclass_correlations(anova, interval=interval, sampled=sampled).items():
        spss, shrout_fleiss = OTHER_NAMES[form]
        names = {"form": form, "spss": spss, "shrout_fleiss": shrout_fleiss}
        if words().occasion == "repeat" and "(1" not in form:
            continue
        if anova.n < 2 or ("C," in form and anova.error and not anova.two_way):
            yield names | {"note": _TOO_FEW if anova.n < 2 else _ONE_WAY}
            continue
        uneven = "k" in form and np.isnan(anova.deviations).any()
        note = join_notes(_icc_note(anova, icc), _HARMONIC if uneven else None)
        yield names | icc.cells() | {"averaged": anova.occasions if uneven else None, "note": note}


def _icc_note(anova: Anova, icc: Estimate) -> str | None:
    if anova.subject == 0:
        return "$People do not differ in their mean score, so there is nothing for an ICC to tell apart."
    if math.isnan(icc.estimate):
        return "The $occasions disagree too much for their mean to have a reliability."
    if math.isnan(icc.ci_low + icc.ci_high):
        return _NO_INTERVAL if anova.error else _NO_ERROR
    return (
        f"$Everyone {changed()} by the same amount, so F is infinite." if math.isinf(icc.statistic) else None
    )


def _error_rows(anova: Anova, interval: Interval, sampled: bool = False) -> list[Row]:
    why = _TOO_FEW if anova.n < 2 else _NO_INTERVAL if anova.error else _NO_ERROR
    return [
        found.cells() | {"quantity": quantity, "note": why if math.isnan(found.ci_low) else None}
        for quantity, found in measurement_error(anova, interval=interval, sampled=sampled).items()
    ]


def _level_rows(anova: Anova, interval: Interval, alpha: float) -> list[Row]:
    """None unless the size of the error goes with the score, clearly and by enough to matter."""
    if not (anova.error > 0 and error_trend(anova).p_value < alpha and (cuts := level_cuts(anova))):
        return []
    level = np.searchsorted(cuts, person_means(anova))
    rows: list[Row] = []
    for at, (name, above, up_to) in enumerate(
        zip(_LEVELS[len(cuts)], [None, *cuts], [*cuts, None], strict=True)
    ):
        own = anova.among(level == at)
        rows += [row | {"level": name, "above": above, "up_to": up_to} for row in _error_rows(own, interval)]
    sems = [row["estimate"] for row in rows if row["quantity"] == "sem"]
    return rows if max(sems) >= _UNEVEN_FROM * min(sems) else []


def _variance_rows(anova: Anova) -> Iterator[Row]:
    total = sum(max(variance, 0) for variance in anova.components)
    for component, variance in zip(("subject", words().occasion, "error"), anova.components, strict=True):
        if component == words().occasion and not anova.two_way:
            continue
        cells: Row = {"component": component, "estimate": max(variance, 0.0)}
        if anova.n < 2:
            cells["note"] = _TOO_FEW
        elif total == 0:
            cells["note"] = "Every score is the same."
        else:
            cells["share"] = cells["estimate"] / total
            cells["note"] = "The estimate was negative, and counts as 0." if variance < 0 else None
        yield cells
