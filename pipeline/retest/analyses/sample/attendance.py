"""Who answered on which occasion, and how many answers are missing."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from retest.data.panel import Measure, Panel
from retest.results.columns import MEASURE, OCCASION, N
from retest.results.formatting import listing
from retest.results.tables import Column, Kind, Row, Table
from retest.stats.arrays import Flags, divide

_MOST_RATERS_LISTED = 12
PEOPLE = Table(
    "people",
    "$People",
    (
        Column(
            "quantity",
            "$People",
            labels={
                "read": "Read from the file",
                "retested": "Answers $on two or more $occasions",
                "not_retested": "Answers $on one $occasion only",
                "no_answers": "No answer",
            },
        ),
    ),
    (N, Column("share", "Share", Kind.PERCENT)),
)
MEASURES = Table(
    "measures",
    "What was asked",
    (MEASURE,),
    (
        Column("level", "Level"),
        Column("items", "Items", Kind.COUNT),
        Column("categories", "Categories", Kind.COUNT),
        Column("event", "Counted as yes"),
        Column("occasions", "$Occasions"),
    ),
)
MISSING_ANSWERS = Table(
    "missing",
    "Missing answers",
    (MEASURE, OCCASION),
    (N.titled("$People"), Column("missing", "Missing", Kind.COUNT), Column("share", "Share", Kind.PERCENT)),
    "Among the $people $who have any answer $on that $occasion.",
)
LEFT_OUT = Table(
    "left_out",
    "Left out while reading",
    (Column("name", "Where"), Column("reason", "Reason"), Column("unit", "Unit")),
    (N,),
)


@dataclass(frozen=True)
class Attendance:
    """For each row of the panel: whether it has any answer, on each occasion and at all."""

    on: dict[str, Flags]
    answered: Flags
    retested: Flags


def attendance(panel: Panel) -> Attendance:
    nobody = np.zeros(len(panel.sample.counts), bool)
    on: dict[str, Flags] = {}
    answered = retested = nobody
    for measure in panel.measures.values():
        present = measure.present
        for names in {measure.occasions, measure.facets.get("occasion", measure.occasions)}:
            for occasion, people in zip(names, present.T, strict=True):
                on[occasion] = on.get(occasion, nobody) | people
        times = present.sum(axis=1)
        answered, retested = answered | (times > 0), retested | (times > 1)
    return Attendance(on, answered, retested)


def people_table(panel: Panel, attended: Attendance) -> Table:
    people = {"read": panel.sample.people()}
    if any(len(measure.occasions) > 1 for measure in panel.measures.values()):
        people["retested"] = panel.sample.people(attended.retested)
        people["not_retested"] = panel.sample.people(attended.answered & ~attended.retested)
    if panel.measures:
        people["no_answers"] = panel.sample.people(~attended.answered)
    return PEOPLE.fill(
        {"quantity": name, "n": n, "share": divide(n, panel.sample.people())} for name, n in people.items()
    )


def measures_table(panel: Panel) -> Table:
    return MEASURES.fill(
        {
            "measure": measure.name,
            "level": measure.level,
            "items": len(measure.items),
            "categories": len(measure.categories) or None,
            "event": measure.categories[1] if measure.level == "binary" else None,
            "occasions": listing(measure.occasions),
        }
        for measure in panel.measures.values()
    )


def missing_table(panel: Panel, attended: Attendance) -> Table:
    return MISSING_ANSWERS.fill(
        row for m in panel.measures.values() for row in _missing_rows(panel, m, attended)
    )


def _missing_rows(panel: Panel, measure: Measure, attended: Attendance) -> Iterator[Row]:
    given = panel.sample.counts @ measure.answered.sum(axis=1)
    present = [panel.sample.people(attended.on[occasion]) for occasion in measure.occasions]
    parts: Iterable[tuple[str | None, int, int]] = zip(measure.occasions, present, given, strict=True)
    if measure.across != "occasion" and len(present) > _MOST_RATERS_LISTED:
        parts = [(None, sum(present), given.sum())]
    for occasion, people, answers in parts:
        asked = people * len(measure.items)
        missing = asked - answers
        yield {
            "measure": measure.name,
            "occasion": occasion,
            "n": people,
            "missing": missing,
            "share": divide(missing, asked),
        }


def left_out_table(panel: Panel) -> Table:
    labels = {name: each.label for name, each in (*panel.variables.items(), *panel.measures.items())}
    where, reason, unit = LEFT_OUT.keys
    keys = replace(where, labels=labels), reason, replace(unit, labels={"people": "$people"})
    return replace(LEFT_OUT, keys=keys).fill(
        {"name": each.name, "reason": each.reason, "unit": each.unit, "n": each.count}
        for each in panel.left_out
    )
