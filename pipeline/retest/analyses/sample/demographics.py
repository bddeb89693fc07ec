"""Who the people are, and whether those who were retested differ from the rest."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from retest.analyses.privacy import FEWEST_DESCRIBED
from retest.analyses.rows import as_rows
from retest.analyses.sample.attendance import Attendance
from retest.analyses.sample.comparing import compare_means, compare_shares
from retest.data.panel import Coded, Panel, Sample, Variable
from retest.results.columns import CATEGORY, METHOD, NOTE, P_ADJUSTED, P_VALUE, N, limits
from retest.results.formatting import count, number, percent
from retest.results.tables import Column, Kind, Row, Table
from retest.results.words import USUAL, words
from retest.stats.arrays import Flags, divide
from retest.stats.crosstab import crosstab
from retest.stats.multiplicity import adjust_p_values
from retest.stats.survey.domain import shares_of
from retest.stats.two_groups import summarise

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
        *limits(Kind.PERCENT, "share"),
        Column("mean", "Mean", Kind.NUMBER),
        *limits(Kind.NUMBER, "mean"),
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


def compared_groups(panel: Panel, attended: Attendance, variable: Variable) -> dict[str, Flags]:
    """The rows of those who were and were not retested. Empty if either are too few to describe."""
    known = variable.answered.any(axis=(1, 2))
    rest = ~attended.retested
    # A few without any answer would stand out as the difference between everyone and the two groups.
    if panel.sample.people(known & ~attended.answered) >= FEWEST_DESCRIBED:
        rest = rest & attended.answered
    groups = {"retested": attended.retested, "not_retested": rest}
    return (
        groups
        if all(panel.sample.people(each & known) >= FEWEST_DESCRIBED for each in groups.values())
        else {}
    )


def demographics_table(panel: Panel, attended: Attendance) -> Table:
    rows = []
    for variable in person_variables(panel):
        if panel.sample.people(variable.answered.any(axis=(1, 2))) < FEWEST_DESCRIBED:
            continue
        sample, groups = (
            panel.sample,
            {"all": np.ones(len(panel.sample.counts), bool)} | compared_groups(panel, attended, variable),
        )
        if variable.occasions:
            came = np.column_stack(
                [attended.on.get(name, False * attended.answered) for name in variable.occasions]
            )
            sample, groups = sample.take(np.arange(len(came)).repeat(came.shape[1])), {"all": came.ravel()}
            variable = replace(variable, values=variable.values.reshape(-1, 1, 1))
        for name, among in groups.items():
            rows += [
                {"variable": variable.name, "people": name, **row}
                for row in _describe(variable, sample, among)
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
            rows.append(_compare(replace(variable, values=first), panel.sample, *groups.values()))
    adjusted = adjust_p_values([row["p_value"] for row in rows])
    return _labelled(
        ATTRITION.fill(row | {"p_adjusted": p} for row, p in zip(rows, adjusted, strict=True)), panel
    )


def demographics_view(demographics: Table, *, weighted: bool) -> Table:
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
    return replace(
        view, caption=f"Number of $people ({'weighted ' * weighted}share of those with a value)."
    ).fill(lines.values())


def _cell(row: Row) -> str:
    if row["category"] is None:
        return f"{number(row['mean'])} ({number(row['sd'])})"
    return f"{count(row['n'])} ({percent(row['share'])})"


def _describe(variable: Coded, sample: Sample, among: Flags) -> Iterator[Row]:
    values, counts, design = variable.values[:, 0, 0], sample.counts * among, sample.design
    known = among & variable.answered[:, 0, 0]
    missing = {"missing": sample.people(among & ~known)}
    if variable.level == "continuous":
        row = vars(summarise(values, counts, sample.weights)) | missing
        if design:
            mean = design.mean(np.where(known, values, np.nan)[:, None]).at(0)
            row |= {"mean_low": mean.ci_low, "mean_high": mean.ci_high}
        yield row
        return
    tally = crosstab([values[:, None]], [len(variable.categories)], counts)[0]
    shares = {"share": divide(tally, tally.sum())}
    if design:
        found = shares_of(design, np.where(known[:, None], values[:, None] == np.arange(len(tally)), np.nan))
        shares = {"share": found.estimate, "share_low": found.ci_low, "share_high": found.ci_high}
    yield from as_rows(category=np.array(variable.categories, object), n=tally, **shares, **missing)


def _compare(variable: Coded, sample: Sample, first: Flags, second: Flags) -> Row:
    if variable.level == "continuous":
        method, p = compare_means(variable.values[:, 0, 0], sample, first, second)
    else:
        method, (p,) = compare_shares(
            variable.values[:, :, 0], len(variable.categories), sample, first, second
        )
    note = "Too few $people, or no variation, to compare." if np.isnan(p) else None
    return {"variable": variable.name, "method": method, "p_value": p, "note": note}


def _labelled(table: Table, panel: Panel, if_changing: str = "") -> Table:
    labels = {
        name: variable.label + if_changing * variable.varies for name, variable in panel.variables.items()
    }
    return replace(table, keys=(replace(_VARIABLE, labels=labels), *table.keys[1:]))
