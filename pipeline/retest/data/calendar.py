"""The ways in which a set of dates can be read."""

import datetime
from collections.abc import Sequence
from contextlib import suppress

DAYS = (
    *("%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d.%m.%y", "%Y-%m", "%m/%Y"),
    *("%d/%m/%Y", "%d/%m/%y", "%d-%m-%Y", "%d-%m-%y", "%m/%d/%Y", "%m/%d/%y", "%m-%d-%Y", "%m-%d-%y"),
    *("%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%b-%y", "%d%b%Y", "%b %d, %Y", "%B %d, %Y"),
    *("%b %Y", "%B %Y", "%b-%y"),
)
_TIMES = ("", " %H:%M", " %H:%M:%S", "T%H:%M:%S")


def date_readings(texts: Sequence[str]) -> set[tuple[datetime.datetime, ...]]:
    """One for each way of writing dates that fits all the texts and gives other dates."""
    readings = set()
    for layout in (day + time for day in DAYS for time in _TIMES):
        with suppress(ValueError):
            readings.add(tuple(datetime.datetime.strptime(text, layout) for text in texts))
    return readings


def fitting_texts(texts: Sequence[str], layout: str) -> set[str]:
    found = set()
    for text in texts:
        with suppress(ValueError):
            datetime.datetime.strptime(text, layout)
            found.add(text)
    return found
