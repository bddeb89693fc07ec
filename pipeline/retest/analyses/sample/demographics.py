"""Who the people are, and whether those who were retested differ from the rest."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from retest.analyses.privacy import FEWEST_DESCRIBED
from retest.analyses.sample.attendance import Attendance
from retest.analyses.sample.first_answers import PEARSON, WELCH
from retest.data.panel import Coded, Panel, Variable
from retest.results.columns import CATEGORY, METHOD, NOTE, P_ADJUSTED, P_VALUE, N
from retest.results.formatting import count, number, percent
from retest.results.tables import Column, Kind, Row, Table
from retest.results.words import USUAL, words
from retest.stats.arrays import Integers, divide
from retest.stats.crosstab import crosstab
from retest.stats.multiplicity import adjust_p_values
from retest.stats.two_groups import same_shares_p_value, summarise, welch_p_value

_VARIABLE = Column("variable", "Variable")
_PEOPLE = Column(
    "people", "$People", labels={"all": "All", "retested": "$Retested", "not_retested": "Not $retested"}
)
DEMOGRAPHICS = Table(
    "demographics",
    "Demographics",
    (_VARIABLE, CATEGORY, _PEOPLE),
    (
        N,
        Column("share", "Share", Kind.PERCENT),
        Column("mean", "Mean", Kind.NUMBER),
        Column("sd", "SD", Kind.NUMBER),
        Column("missing", "Missing", Kind.COUNT),
    ),
    "Shares are of those with a value. A variable that changes is described over the visits that were made.",
)
ATTRITION = Table(
    "attrition",
    "$Retested against not $retested",
    (_VARIABLE,),
    (METHOD, P_VALUE, P_ADJUSTED, NOTE),
    "Adjusted by Holm's method.",
)


def person_variables(panel: Panel) -> list[Variable]:
    """One that follows the items or the raters describes them, not people."""
    people = panel.sample.people()
    return [v for v in panel.variables.values() if not (v.items or v.raters or _names_people(v, people))]


def _names_people(variable: Coded, people: int) -> bool:
    """Ids and matched sets may serve as strata, but a list of their values would name the respondents."""
    categories = len(variable.categories)
    return people < categories * (5 if categories > 20 else 2) and categories > 2


def compared_groups(panel: Panel, attended: Attendance, variable: Variable) -> dict[str, Integers]:
    """The people of each row who were and were not retested. Empty if either are too few to describe."""
    counts, known = panel.sample.counts, variable.answered.any(axis=(1, 2))
    rest = ~attended.retested
    # A few without any answer would stand out as the difference between everyone and the two groups.
    if panel.sample.people(known & ~attended.answered) >= FEWEST_DESCRIBED:
        rest = rest & attended.answered
    groups: dict[str, Integers] = {"retested": counts * attended.retested, "not_retested": counts * rest}
    return groups if all(each @ known >= FEWEST_DESCRIBED for each in groups.values()) else {}


def demographics_table(panel: Panel, attended: Attendance) -> Table:
    rows = []
    for variable in person_variables(panel):
        if panel.sample.people(variable.answered.any(axis=(1, 2))) < FEWEST_DESCRIBED:
            continue
        groups = {"all": panel.sample.counts} | compared_groups(panel, attended, variable)
        if variable.occasions:
            came = np.column_stack(
                [attended.on.get(name, False * attended.answered) for name in variable.occasions]
            )
            groups = {"all": (panel.sample.counts[:, None] * came).ravel()}
            variable = replace(variable, values=variable.values.reshape(-1, 1, 1))
        for name, counts in groups.items():
            rows += [
                {"variable": variable.name, "people": name, **row} for row in _describe(variable, counts)
            ]
    return _labelled(DEMOGRAPHICS.fill(rows), panel, " over visits")


def attrition_table(panel: Panel, attended: Attendance) -> Table:
    """A variable that changes is compared at its first known value."""
    rows = []
    for variable in person_variables(panel):
        if groups := compared_groups(panel, attended, variable):
            first = np.take_along_axis(
                variable.values, variable.answered.argmax(axis=2, keepdims=True), axis=2
            )
            rows.append(_compare(replace(variable, values=first), *groups.values()))
    adjusted = adjust_p_values([row["p_value"] for row in rows])
    return _labelled(
        ATTRITION.fill(row | {"p_adjusted": p} for row, p in zip(rows, adjusted, strict=True)), panel
    )


def demographics_view(demographics: Table) -> Table:
    """The first table of a paper: a row for each category, a column for each set of people."""
    label = demographics.keys[0].labels
    lines: dict[tuple[str, str | None], Row] = {}
    for row in demographics.rows:
        is_first = not lines or next(reversed(lines))[0] != row["variable"]
        names = {
            "name": label[row["variable"]] if is_first else "",
            "category": row["category"] or "mean (SD)",
        }
        lines.setdefault((row["variable"], row["category"]), names)[row["people"]] = _cell(row)
    columns = tuple(Column(name, heading) for name, heading in _PEOPLE.labels.items())
    title = "Who took part" if words().people == USUAL.people else "The $people"
    view = Table("demographics", title, (), (Column("name", "Variable"), CATEGORY, *columns))
    return replace(view, caption="Number of $people (share of those with a value).").fill(lines.values())


def _cell(row: Row) -> str:
    if row["category"] is None:
        return f"{number(row['mean'])} ({number(row['sd'])})"
    return f"{count(row['n'])} ({percent(row['share'])})"


def _describe(variable: Coded, counts: Integers) -> Iterator[Row]:
    missing = counts @ ~variable.answered[:, 0, 0]
    if variable.level == "continuous":
        summary = summarise(variable.values[:, 0, 0], counts)
        yield {"n": summary.n, "mean": summary.mean, "sd": summary.sd, "missing": missing}
        return
    tally = _tally(variable, counts)
    for category, n, share in zip(variable.categories, tally, divide(tally, tally.sum()), strict=True):
        yield {"category": category, "n": n, "share": share, "missing": missing}


def _compare(variable: Coded, first: Integers, second: Integers) -> Row:
    if variable.level == "continuous":
        values = variable.values[:, 0, 0]
        method, p = WELCH, welch_p_value(summarise(values, first), summarise(values, second))
    else:
        method = PEARSON
        p = same_shares_p_value(_tally(variable, first), _tally(variable, second))
    note = "Too few $people, or no variation, to compare." if np.isnan(p) else None
    return {"variable": variable.name, "method": method, "p_value": p, "note": note}


def _tally(variable: Coded, counts: Integers) -> Integers:
    tally: Integers = crosstab([variable.values[:, :, 0]], [len(variable.categories)], counts)[0]
    return tally


def _labelled(table: Table, panel: Panel, if_changing: str = "") -> Table:
    labels = {
        name: variable.label + if_changing * variable.varies for name, variable in panel.variables.items()
    }
    return replace(table, keys=(replace(_VARIABLE, labels=labels), *table.keys[1:]))
