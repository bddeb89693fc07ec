"""The first table of a scale's paper, from the rows of `icc` and `consistency`, and the scoring key."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from retest.data.cells import cell_text
from retest.data.panel import Measure
from retest.results.columns import NOTE, VERDICT
from retest.results.formatting import ABSENT, Formatter, coefficient, count, listing, number, percent, signed
from retest.results.report import Finding, Section
from retest.results.tables import Column, Row, Table

_MOST_OCCASIONS = 4
_VERDICTS = {**VERDICT.labels, "inconclusive": "in doubt"}
_SCORE = Column("score", "Score")
_BY_OCCASION = {"floor": "Floor", "ceiling": "Ceiling", "alpha": "α", "omega": "ω"}
_CHANGE = {"bias": "Mean change", "icc": "ICC (95% CI)", "sem": "SEM", "sdc": "SDC", "mic": "MIC"}
_LAST = {"limits": "Limits of agreement", "verdicts": "Verdicts"}
KEY = Table(
    "key",
    "Scoring key",
    (_SCORE,),
    tuple(Column(name, name.title()) for name in ("rule", "items", "reversed", "range")),
)


@dataclass(frozen=True)
class _Result:
    """What one analysis found for one score, in one group."""

    section: Section
    finding: Finding

    @property
    def people(self) -> tuple[str | None, ...]:
        told = self.finding.conclusion
        return (told and told.measure) or None, self.finding.group, (told and told.where) or None

    def rows(self, table: str, key: str) -> dict[str, Row]:
        measure, group, _ = self.people
        own = self.section.table(table).where(measure=measure).rows
        return {row[key]: row for row in own if row.get("group") == group}


def scale_table(sections: Mapping[str, Section], measures: Mapping[str, Measure]) -> Iterator[Table]:
    results = [
        _Result(section, finding)
        for section in sections.values()
        for finding in section.findings
        if section.type in ("icc", "consistency") and finding.conclusion and finding.within is None
    ]
    alphas = {each.people: each for each in reversed(results) if each.section.type == "consistency"}
    scores = [
        (each, measure)
        for each in results
        if each.section.type == "icc" and (measure := measures[each.people[0] or ""]).level == "continuous"
        if len(measure.items) == 1 and measure.across == "occasion"
    ]
    if not scores:
        return
    names = {name: m.occasion_name(name) for each, m in scores for name in each.rows("scores", "occasion")}
    shown = list(names) if len(names) <= _MOST_OCCASIONS else [next(iter(names)), next(reversed(names))]
    rows = [_cells(each, alphas.get(each.people), measure, shown) for each, measure in scores]
    headings = {"items": "Items", "n": "n"} | {f"mean {at}": f"Mean (SD), {names[at]}" for at in shown}
    values = (Column(*each) for each in (headings | _BY_OCCASION | _CHANGE | _LAST).items())
    caption = _caption(rows, [names[at] for at in shown], [each.finding for each, _ in scores])
    yield Table("scales", "The scales at a glance", (_SCORE,), (*values, NOTE), caption).fill(rows)


def _cells(icc: _Result, consistency: _Result | None, measure: Measure, occasions: Sequence[str]) -> Row:
    def each(rows: Mapping[str, Row], name: str, show: Formatter) -> str | None:
        values = [rows.get(at, {}).get(name) for at in occasions]
        return " / ".join(map(show, values)) if any(value is not None for value in values) else None

    found, (_, *among) = icc.finding, icc.people
    scores, error = icc.rows("scores", "occasion"), icc.rows("error", "quantity")
    alpha, omega = (consistency.rows(name, "occasion") if consistency else {} for name in ("alpha", "omega"))
    verdicts = {"ICC": found.verdict, "α": consistency and consistency.finding.verdict}
    is_uneven = bool(icc.rows("error_by_level", "level"))
    estimate, low, high = (
        coefficient(v, found.criterion) for v in (found.estimate, found.ci_low, found.ci_high)
    )
    row = {
        "score": ", ".join([measure.label, *filter(None, among)]),
        "items": measure.key and count(len(measure.key.items)),
        "n": count(found.n),
        **{
            f"mean {at}": f"{number(own['mean'])} ({number(own['sd'])})"
            if own["mean"] is not None
            else ABSENT
            for at, own in scores.items()
        },
        **{end: each(scores, end, percent) for end in ("floor", "ceiling")},
        "alpha": each(alpha, "estimate", coefficient),
        "omega": each(omega, "estimate", coefficient),
        "icc": estimate + f" ({low} to {high})" * (ABSENT not in (low, high)),
        **{name: number(error[name]["estimate"] or None) for name in ("sem", "sdc")},
        "mic": measure.mic and cell_text(measure.mic),
        "verdicts": "; ".join(f"{name} {_VERDICTS[own]}" for name, own in verdicts.items() if own) or None,
        "note": "The error depends on the score, so these are averages. Report it by level." * is_uneven
        or None,
    }
    if "bias" in error and error["bias"]["estimate"] is not None:
        row["bias"] = signed(error["bias"]["estimate"])
        row["limits"] = " to ".join(number(error[f"{end}_limit"]["estimate"]) for end in ("lower", "upper"))
    return row


def _caption(rows: Sequence[Row], occasions: Sequence[str], findings: Sequence[Finding]) -> str:
    split = [heading for name, heading in _BY_OCCASION.items() if any(row[name] for row in rows)]
    split = [heading.lower() if at else heading for at, heading in enumerate(split)]
    forms = listing(
        list(dict.fromkeys(f"{each.quantity} ≥ {coefficient(each.criterion)}" for each in findings)), 3, "or"
    )
    parts = [
        "n counts those in the ICC; the means are of $everyone with that score.",
        f"{listing(split)} are for {' / '.join(occasions)}." * bool(split),
        "SEM is the standard error of measurement, and SDC the smallest detectable change.",
        "MIC is the minimal important change." * any(row["mic"] for row in rows),
        f"A criterion, such as {forms}, is met when the whole 95% interval reaches it.",
    ]
    return " ".join(filter(None, parts))


def key_table(measures: Mapping[str, Measure]) -> Table:
    def listed(items: Sequence[str | None]) -> str | None:
        return ", ".join(filter(None, items)) or None

    return KEY.fill(
        {
            "score": measure.label,
            "rule": key.rule,
            "items": listed(key.items),
            "reversed": listed(key.reverse),
            "range": measure.range and " to ".join(map(cell_text, measure.range)),
        }
        for measure in measures.values()
        if (key := measure.key)
    )
