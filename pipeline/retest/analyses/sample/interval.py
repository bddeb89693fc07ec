"""The time between occasions."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from retest.analyses.privacy import FEWEST_DESCRIBED
from retest.data.panel import Panel
from retest.results.columns import FIRST, SECOND, N
from retest.results.formatting import count, counted, degrees
from retest.results.report import Concern, Note
from retest.results.tables import Column, Kind, Table
from retest.stats.two_groups import summarise

_MOST_TOLD = 3
_QUANTILES = {"shortest": 0, "lower_quartile": 0.25, "median": 0.5, "upper_quartile": 0.75, "longest": 1}
INTERVAL = Table(
    "interval",
    "Days between occasions",
    (FIRST, SECOND),
    (
        N,
        *(Column(name, name.replace("_", " ").capitalize(), Kind.DEGREES) for name in _QUANTILES),
        Column("mean", "Mean", Kind.NUMBER),
        Column("sd", "SD", Kind.NUMBER),
        Column("reversed", "Dated the wrong way round", Kind.COUNT),
    ),
    "Of the $people with both dates, unweighted. Those whose second date is the earlier are left out.",
)


def interval_table(panel: Panel) -> Table:
    rows, counts = [], panel.sample.counts
    for at, (first, second) in enumerate(pairwise(panel.dates.occasions if panel.dates else ())):
        assert panel.dates
        days = np.diff(panel.dates.values[:, 0, at : at + 2])[:, 0]
        row, kept = {"first": first, "second": second, "reversed": counts @ (days < 0)}, days >= 0
        summary = summarise(days[kept], counts[kept])
        if summary.n >= FEWEST_DESCRIBED:
            quantiles = np.quantile(days[kept].repeat(counts[kept]), list(_QUANTILES.values()))
            row |= vars(summary) | dict(zip(_QUANTILES, quantiles, strict=True))
        rows.append(row | {"n": summary.n})
    return INTERVAL.fill(rows)


def interval_sentences(table: Table, panel: Panel) -> Iterator[str]:
    for row in [row for row in table.rows if row["median"] is not None][:_MOST_TOLD]:
        assert panel.dates
        first, second = (panel.dates.occasion_name(row[key]) for key in ("first", "second"))
        shortest, low, median, high, longest = (degrees(row[name]) for name in _QUANTILES)
        days = f"{median} day{'s' * (median != '1')}"
        spread = f"interquartile range {low} to {high}, range {shortest} to {longest}; "
        length = f"always {days} (" if shortest == longest else f"a median of {days} ({spread}"
        yield f"The interval from {first} to {second} was {length}n = {count(row['n'])})."


def interval_notes(table: Table) -> Iterator[Note]:
    if wrong := sum(row["reversed"] for row in table.rows):
        text = (
            f"For {counted(wrong)}, a later occasion has an earlier date. Check the dates, and that the "
            "answers stand under the right occasion."
        )
        yield Note("dates_reversed", text, Concern.MISLEADING)
