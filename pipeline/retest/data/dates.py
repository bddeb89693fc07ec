"""The day on which each person answered."""

import re
from collections.abc import Collection, Iterator, Sequence

import numpy as np

from retest.data.calendar import DAYS, date_readings, fitting_texts
from retest.data.cells import cell_key, cell_text, means_no_answer
from retest.data.layout.columns import find_column
from retest.data.layout.rows import Layout
from retest.data.measures import word_for
from retest.data.panel import Measure
from retest.data.raw import RawColumn
from retest.data.spec import DataSpec
from retest.errors import Problem, RefusalError
from retest.stats.arrays import Floats

_KEY = ("data", "dates")
_TIME = re.compile(r"[ T]+\d?\d:\d\d.*")


def read_dates(data: DataSpec, layout: Layout) -> Measure:
    """Each person's day on each occasion, as a number. Of several rows, the earliest counts."""
    occasions = tuple(data.dates) if isinstance(data.dates, dict) else layout.occasions
    places = []
    for rows in layout.rows:
        own = layout.occasions[rows.occasion[0]] if len(layout.rows) > 1 else None
        if isinstance(data.dates, str):
            places.append((rows, rows.occasion, find_column(rows.table, data.dates, _KEY)))
        for at, (occasion, name) in enumerate(data.dates.items() if isinstance(data.dates, dict) else ()):
            if own in (None, occasion):
                places.append((rows, np.full(len(rows.person), at), find_column(rows.table, name, _KEY)))
    columns = [column.take(rows.placed) for rows, _, column in places]
    values = np.full((len(layout.counts), 1, len(occasions)), np.nan)
    for (rows, when, _), column, days in zip(places, columns, _days(columns, data.missing), strict=True):
        np.fmin.at(values[:, 0], (rows.person[rows.placed], when[rows.placed]), days[column.index])
    word = word_for(data.occasion, "occasion")
    return Measure(
        name="",
        label="",
        level="continuous",
        values=values,
        items=(None,),
        occasions=occasions,
        occasion_word=word,
    )


def _days(columns: Sequence[RawColumn], missing: Collection[str]) -> Iterator[Floats]:
    codes = set(map(cell_key, missing))
    texts = [
        [
            ""
            if means_no_answer(key := cell_key(cell)) or key in codes | column.missing_codes
            else _TIME.sub("", cell_text(cell))
            for cell in column.cells
        ]
        for column in columns
    ]
    distinct = list({text: None for own in texts for text in own if text})
    readings = date_readings(distinct)
    if not readings:
        fitting = max((fitting_texts(distinct, layout) for layout in DAYS), key=len)
        column, own = next(each for each in zip(columns, texts, strict=True) if {*each[1]} - {"", *fitting})
        odd = [at for at, text in enumerate(own) if text and text not in fitting]
        raise RefusalError(
            f"{column.cite(odd)} is no date like the others. Write all alike, as in 2026-01-31."
        )
    if len(readings) > 1:
        text = "these dates could have the day or the month first. Write them as in 2026-01-31."
        raise RefusalError(Problem(text, _KEY))
    day = {text: moment.toordinal() for text, moment in zip(distinct, readings.pop(), strict=True)}
    return (np.array([day.get(text, np.nan) for text in own]) for own in texts)
