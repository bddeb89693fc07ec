"""Each rater's severity and agreement with the others, and whom to retrain."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from retest.analyses.headlines import MOST_ROWS_SHOWN
from retest.analyses.privacy import FEWEST_DESCRIBED
from retest.analyses.rows import as_rows, item_phrase
from retest.data.panel import Measure
from retest.results.columns import ITEM, MEASURE, NOTE, RATER, N, estimate
from retest.results.figures import Figure, Intervals, Point
from retest.results.formatting import Style, count, counted, listing, number
from retest.results.tables import Column, Kind, Row, Table
from retest.results.words import words
from retest.stats.anova import Anova
from retest.stats.arrays import ALPHA, Flags, Floats
from retest.stats.components.columns import Columns
from retest.stats.multiplicity import adjust_p_values
from retest.stats.unbalanced import Unbalanced, fit_columns

RATERS = Table(
    "raters",
    "Each rater against the others",
    (MEASURE, ITEM, RATER),
    (
        N,
        *estimate("Severity"),
        Column("agreement", "r with the others", Kind.COEFFICIENT),
        Column("scatter", "SD of differences", Kind.NUMBER),
        Column("apart", "Scores apart", Kind.FLAG),
        Column("erratic", "Erratic", Kind.FLAG),
        NOTE,
    ),
    "Severity is how far a rater scores above (+) or below (−) the average rater, allowing for which $people "
    "each one rated. The correlation and the differences are with the other ratings of the same $people, "
    "with severity taken out.",
)
_TOO_FEW = f"Rated fewer than {FEWEST_DESCRIBED} $people that another rater also rated."
# To be named, a rater is this many error SDs from the middle rater, or has this many times their scatter.
_APART_FROM, _ERRATIC_FROM = 0.5, 1.25
_MOST_NAMED, _MOST_SHOWN = 5, 20


def rater_rows(anova: Anova, names: Sequence[str], items: int) -> list[Row]:
    """None for two raters, of whom neither can be called the one who is off."""
    if (
        anova.n < FEWEST_DESCRIBED
        or anova.design
        or not (anova.two_way and anova.error > 0)
        or len(names) < 3
    ):
        return []
    fitted = anova.fit if isinstance(anova, Unbalanced) else None
    columns = Columns.of(fitted or fit_columns(anova.deviations + anova.means, anova.counts))
    shift, agreement, scatter = columns.compared()
    told = columns.loads >= FEWEST_DESCRIBED
    if told.sum() < 3:
        return []

    def clear(p_values: Floats) -> Flags:
        """The chance of naming anyone by mistake is shared by the two tests and the items."""
        return np.asarray(adjust_p_values(np.where(told, p_values, np.nan)) < ALPHA / 2 / items)

    # One rater who is far off moves the average, and so makes all the others differ from it.
    distance = np.abs(shift.estimate - np.median(shift.estimate[told]))
    far = distance > np.maximum(_APART_FROM * np.sqrt(anova.error), shift.ci_high - shift.estimate)
    wide = scatter.estimate >= _ERRATIC_FROM * np.median(scatter.estimate[told])
    flags = {"apart": far & clear(shift.p_value), "erratic": wide & clear(scatter.p_value)}
    rows = as_rows(**shift.cells(), **flags, agreement=agreement, scatter=scatter.estimate)
    return [
        {"rater": names[place]} | (row if enough else {"n": row["n"], "note": _TOO_FEW})
        for place, row, enough in zip(columns.places, rows, told, strict=True)
    ]


def ranked(rows: Sequence[Row]) -> list[Row]:
    """The raters with an estimate: those who stand out first, and then by their intervals' nearer ends."""
    return sorted(
        (row for row in rows if row["estimate"] is not None),
        key=lambda row: (row["apart"] + row["erratic"], round(max(row["ci_low"], -row["ci_high"]), 6)),
        reverse=True,
    )


def retraining(measure: Measure, rows: Sequence[Row], style: Style) -> Iterator[str]:
    if not (told := ranked(rows)):
        return
    faults: dict[str, str] = {}
    for row in (row for row in told if row["apart"] or row["erratic"]):
        faults.setdefault(row["rater"], _fault(measure, row, told))
    raters = len({row["rater"] for row in told})
    among = counted(raters, "rater")
    if raters < len({row["rater"] for row in rows}):
        among += f" with {counted(FEWEST_DESCRIBED)} or more"
    if not faults:
        yield f"Of the {among}, none clearly stood apart from the rest" + (
            "." if style.apa else ", so there is no one to single out for retraining."
        )
    elif style.apa:
        yield f"Of the {among}, {count(len(faults))} clearly stood apart from the rest."
    else:
        named = [f"{rater} ({fault})" for rater, fault in faults.items()][:_MOST_NAMED]
        many = len(faults) > len(named)
        opening = f"Of the {among}, {count(len(faults))} clearly stand apart. Begin by retraining"
        yield f"{opening if many else 'To improve agreement, retrain'} {listing(named)}."


def _fault(measure: Measure, row: Row, rows: Sequence[Row]) -> str:
    usual = np.median([each["scatter"] for each in rows if each["item"] == row["item"]])
    side = "above" if row["estimate"] > 0 else "below"
    apart = f"scores {number(abs(row['estimate']))} {side} the average rater"
    erratic = (
        f"strays from the others by an SD of {number(row['scatter'])}, against the usual {number(usual)}"
    )
    where = f"on {item_phrase(measure, row['item'])}, " if len(measure.items) > 1 else ""
    return where + ", and ".join([apart] * row["apart"] + [erratic] * row["erratic"])


def severity_figures(measure: Measure, rows: Sequence[Row]) -> Iterator[Figure]:
    """Of a battery, for the item on which a rater stands out most."""
    if not (told := ranked(rows)):
        return
    told = [row for row in told if row["item"] == told[0]["item"]]
    points = [
        Point(
            f"{row['rater']}{' (erratic)' * row['erratic']}", row["estimate"], row["ci_low"], row["ci_high"]
        )
        for row in sorted(told[:_MOST_SHOWN], key=lambda row: -row["estimate"])
    ]
    some = f" These are the {_MOST_SHOWN} of {count(len(told))} raters who stand out most."
    yield Figure(
        f"Severity of the raters on {measure.item_name(told[0]['item'])}",
        f"How far each rater scores above or below the average rater, allowing for which {words().people} "
        f"they rated, with 95% intervals.{some * (len(told) > _MOST_SHOWN)}",
        Intervals(points, "Score against the average rater", 0, "average rater"),
    )


def standing_out(table: Table) -> Iterator[Table]:
    rows = ranked(table.rows)
    some = f"The {MOST_ROWS_SHOWN} of {count(len(rows))} who stand out most. " * (len(rows) > MOST_ROWS_SHOWN)
    yield replace(table, rows=tuple(rows[:MOST_ROWS_SHOWN]), caption=some + table.caption)
