"""The ICC and the mean difference of two occasions or raters at a time, beside those of them all."""

from collections.abc import Iterator, Sequence

import numpy as np

from retest.analyses import drift
from retest.analyses.headlines import estimated, lowest_rows
from retest.analyses.icc.tables import drift_cells
from retest.analyses.lags import chosen_lags
from retest.analyses.privacy import FEWEST_DESCRIBED
from retest.analyses.rows import FEW_PEOPLE, MOST_OF
from retest.results.columns import NOTE, P_ADJUSTED, P_VALUE, PAIR, N, estimate, limits
from retest.results.formatting import Style, count, number
from retest.results.tables import Column, Kind, Row, Table
from retest.stats.anova import Anova
from retest.stats.intraclass import intraclass_correlations
from retest.stats.jackknife import Interval
from retest.stats.lagged import lagged_icc
from retest.stats.score_error import measurement_error

PAIRS = Table(
    "pairs",
    "Two $occasions at a time",
    PAIR,
    (
        N,
        *estimate("ICC", Kind.COEFFICIENT),
        Column("bias", "Mean difference", Kind.NUMBER),
        *limits(Kind.NUMBER, "bias"),
        P_VALUE,
        P_ADJUSTED,
        NOTE,
    ),
    "On the $people with both scores. The ICC is the leading form, for a single score. A difference is "
    "second minus first, with its paired t test adjusted by Holm's method.",
)
_TOO_FEW = f"Fewer than {FEWEST_DESCRIBED} $people have both scores."
_NO_INTERVAL = "The scores vary too little for an interval."


def pair_cells(anova: Anova, form: str, interval: Interval) -> Row:
    if anova.n < FEWEST_DESCRIBED:
        return {"n": anova.n, "note": _TOO_FEW}
    icc = intraclass_correlations(anova, interval=interval)[form.replace("k", "1")]
    bias = measurement_error(anova, interval="normal")["bias"]
    return icc.cells() | {
        "bias": bias.estimate,
        "bias_low": bias.ci_low,
        "bias_high": bias.ci_high,
        "p_value": drift_cells(anova).get("p_value"),
        "note": _NO_INTERVAL if np.isnan(icc.ci_low + icc.ci_high) else None,
    }


def lag_rows(anova: Anova, form: str) -> Iterator[Row]:
    for lag in chosen_lags(len(anova.means)):
        icc = lagged_icc(anova, lag, absolute="C," not in form)
        if icc.n < FEWEST_DESCRIBED:
            yield {"lag": lag, "n": icc.n, "note": _TOO_FEW}
        else:
            yield icc.cells() | {"lag": lag, "note": _NO_INTERVAL if np.isnan(icc.ci_low) else None}


def pair_range(rows: Sequence[Row], style: Style) -> Iterator[str]:
    """A pair that few share would mostly set the range by chance."""
    least = min(FEW_PEOPLE, MOST_OF * max((row["n"] for row in rows), default=0))
    if len(rows := estimated(row for row in rows if row["n"] >= least)) > 1:
        lowest, highest = (
            f"{style.coefficient(row['estimate'])} ({row['first']} and {row['second']}, n = "
            f"{count(row['n'])})"
            for row in (rows[0], rows[-1])
        )
        yield f"Over {count(len(rows))} pairs, the ICC of one score ranged from {lowest} to {highest}."


def largest_shift(rows: Sequence[Row], style: Style) -> Iterator[str]:
    """The pair whose interval lies farthest from no difference."""
    if clear := [row for row in drift.significant(rows) if row["bias_low"] is not None]:
        row = max(clear, key=lambda row: max(row["bias_low"], -row["bias_high"]))
        bias = {"estimate": row["bias"], "ci_low": row["bias_low"], "ci_high": row["bias_high"]}
        yield (
            f"Most clearly, {drift.from_to(row['first'], row['second'])} the mean "
            f"{drift.change_phrase(bias, style, '', number)}, n = {count(row['n'])}."
        )


def shown(table: Table) -> Iterator[Table]:
    if estimated(table.rows):
        yield lowest_rows(table, table.rows)
