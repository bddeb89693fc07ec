"""The columns and rows that report a log-linear model's cells and estimates."""

import math

import numpy as np

from retest.analyses.rows import as_rows, first_reason
from retest.results.columns import NOTE
from retest.results.tables import Column, Kind, Row
from retest.stats.large_sample import rescaled
from retest.stats.results import Estimate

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
