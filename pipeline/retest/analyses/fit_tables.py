"""The columns, rows and phrases that report a model of counts: its fit, its cells and its estimates."""

import math
from collections.abc import Mapping

import numpy as np

from retest.analyses.rows import as_rows, first_reason
from retest.results.columns import DF, METHOD, NOTE, P_ADJUSTED, P_VALUE, STATISTIC, N
from retest.results.formatting import PLAIN, Style, degrees, fixed
from retest.results.tables import Column, Kind, Row
from retest.stats.goodness import Goodness
from retest.stats.large_sample import rescaled
from retest.stats.results import Estimate, Test

G2 = Column("g2", "G²", Kind.STATISTIC)
X2 = Column("x2", "X²", Kind.STATISTIC)
AIC = Column("aic", "AIC", Kind.STATISTIC)
BIC = Column("bic", "BIC", Kind.STATISTIC)
P_METHOD = Column(
    METHOD.name,
    "p from",
    labels={"chi_square": "chi-square", "simulated": "simulation", "exact": "exact test", "pearson": "X²"},
)

FIT_COLUMNS = (N, G2, X2, DF, P_VALUE, AIC, BIC, P_METHOD, NOTE)
COMPARISON_COLUMNS = (N, STATISTIC.titled("Difference in G²"), DF, P_VALUE, P_METHOD, P_ADJUSTED)
NOT_CONVERGED = "The fit did not converge."
FIT_CAPTION = "A small p means that the model does not fit. Lower AIC and BIC are better."

_SPARSE = "The counts are too small for the chi-square approximation, so"
_NOTES = {
    "chi_square": None,
    "pearson": "The counts are too small for G² to follow chi-square, so the p-value is that of X².",
    "exact": f"{_SPARSE} the p-value is exact.",
    "simulated": f"{_SPARSE} the p-value is simulated.",
    None: f"{_SPARSE} there is no p-value.",
}


def model_columns(labels: Mapping[str, str] | None = None) -> tuple[Column, ...]:
    """The keys of a model, and of the restricted and the general model of a comparison."""
    headings = {"model": "Model", "restricted": "Restricted model", "general": "General model"}
    return tuple(Column(name, heading, labels=labels or {}) for name, heading in headings.items())


def fit_row(fit: Goodness) -> Row:
    """The cells of FIT_COLUMNS."""
    row = _test_row(fit, "The model reproduces the table, so its fit cannot be tested.")
    return row | {"g2": fit.g2, "aic": fit.aic, "bic": fit.bic}


def comparison_row(comparison: Test) -> Row:
    """The cells of COMPARISON_COLUMNS before adjustment, and a note."""
    return _test_row(comparison, "The two models are the same on this table, so there is nothing to test.")


def g2_phrase(row: Row, style: Style = PLAIN) -> str:
    """'G²(3) = 0.59, p = 0.898' from a stored row of either kind, with what there is of a p-value."""
    symbol, statistic = ("G²", row["g2"]) if "g2" in row else ("ΔG²", row["statistic"])
    phrase = f"{symbol}({degrees(row['df'])}) = {fixed(statistic)}"
    if row["p_value"] is None:
        return phrase
    if row["method"] == "pearson":
        return f"{phrase}, {style.test('X²', row['x2'], row['p_value'], row['df'])}"
    method = "" if row["method"] == "chi_square" else f"{row['method']} "
    return f"{phrase}, {method}{style.p(row['p_value'])}"


def _test_row(test: Test, untestable: str) -> Row:
    if not math.isfinite(test.statistic):
        return {"n": test.n, "note": NOT_CONVERGED}
    return test.cells() | {"note": untestable if test.df <= 0 and not test.method else _NOTES[test.method]}


OBSERVED = Column("observed", "Observed", Kind.COUNT)
CELL_COLUMNS = (
    OBSERVED,
    Column("fitted", "Fitted", Kind.STATISTIC),
    Column("residual", "Standardized residual", Kind.STATISTIC),
    NOTE,
)
UNDETERMINED = "Empty cells make this infinite, or leave it undetermined."


def cell_row(observed: float, fitted: float, residual: float) -> Row:
    """The cells of CELL_COLUMNS."""
    note = "The model reproduces this cell, so it has no residual." if math.isnan(residual) else None
    return {"observed": observed, "fitted": fitted, "residual": residual, "note": note}


def estimate_rows(estimates: Estimate, undetermined: str = UNDETERMINED) -> list[Row]:
    """A row for each estimate, in C order."""
    return as_rows(**estimates.cells(), note=first_reason((np.isnan(estimates.se), undetermined)))


def ratio_rows(logs: Estimate) -> list[Row]:
    """A row for each ratio whose log was estimated, in C order."""
    ratios = rescaled(logs, np.exp)
    return as_rows(**ratios.cells(), note=first_reason((~np.isfinite(ratios.ci_high), UNDETERMINED)))
