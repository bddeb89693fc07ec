"""What the analyses of drift share: McNemar's options and columns, and the phrases that report a change."""

from collections.abc import Iterable, Sequence

from retest.analyses.bibliography import method
from retest.analyses.options import MeasuresOptions
from retest.analyses.rows import MOST_NUMBERS, MOST_OF, NOBODY, Cells, first_reason, items_listed
from retest.data.panel import Measure
from retest.results.columns import METHOD, NOTE, P_ADJUSTED, P_VALUE, STATISTIC, N, estimate
from retest.results.figures import Intervals, Point
from retest.results.formatting import Formatter, Style, listing, points, signed
from retest.results.report import DRIFT, NO_DRIFT, WHOLE, Conclusion, Method
from retest.results.tables import Column, Kind, Row
from retest.results.words import worded, words
from retest.stats.arrays import ALPHA
from retest.stats.homogeneity.changes import Changes
from retest.stats.homogeneity.mcnemar import McNemarVariant, mcnemar
from retest.stats.multiplicity import Adjustment

VARIANTS = {
    "exact": "exact",
    "mid_p": "mid-p",
    "asymptotic": "asymptotic",
    "corrected": "continuity-corrected",
}
P_SOURCE = Column(
    METHOD.name,
    "p from",
    labels=VARIANTS
    | {
        "chi_square": "chi-square",
        "simulated": "simulation",
        "fitted": "curve fitted to simulation",
        "bound": "upper bound",
        "t": "t test",
        "wald": "F",
    },
)
LEADS = Column("leads", "Leads", Kind.FLAG)
GAINED = Column("gained", "Moved in", Kind.COUNT)
LOST = Column("lost", "Moved out", Kind.COUNT)
CHANGE = estimate("Change, percentage points", Kind.POINTS)
MCNEMAR_COLUMNS = (N, GAINED, LOST, *CHANGE, STATISTIC.titled("χ²"), P_VALUE, P_ADJUSTED, P_SOURCE, NOTE)

_ADJUSTMENTS = {
    "holm": ("Holm's (1979) method", "holm1979"),
    "fdr": ("the false discovery rate method of Benjamini and Hochberg (1995)", "benjamini1995"),
    "bonferroni": ("the Bonferroni method",),
}


class AdjustedOptions(MeasuresOptions):
    adjust: Adjustment = "holm"
    """How p-values allow for the number of tests on a measure: holm, bonferroni, fdr or none."""


class McNemarOptions(AdjustedOptions):
    mcnemar: McNemarVariant = "exact"
    """How McNemar's p-value is found: exact, mid_p, asymptotic, or corrected for continuity."""


def advice() -> str:
    """What to do about drift or rater bias."""
    if words().rated:
        return "Go over the rating rules with the raters before treating them as interchangeable."
    return (
        "Look for a cause, such as practice, a real change or a difference in wording, before treating the "
        "occasions as interchangeable."
    )


def from_to(first: str, second: str) -> str:
    """'from T1 to T2', or of raters 'for B against A'. What follows is second minus first."""
    return f"for {second} against {first}" if words().rated else f"from {first} to {second}"


def unchanged() -> str:
    """The note on a test that has nothing to go on."""
    return "The raters never differed." if words().rated else "$Nobody changed."


def few_changed(purpose: str = "the chi-square approximation") -> str:
    who = "The raters differed on too few $people" if words().rated else "Too few $people changed"
    return worded(f"{who} for {purpose}.")


def changed() -> str:
    return "differed" if words().rated else "changed"


def mcnemar_cells(changes: Changes, variant: McNemarVariant) -> Cells:
    test = mcnemar(changes, variant=variant)
    note = first_reason(
        (changes.n == 0, NOBODY),
        (changes.changers == 0, unchanged()),
        (changes.sparse & (variant in ("asymptotic", "corrected")), few_changed()),
    )
    return vars(changes) | test.cells() | {"method": variant, "note": note}


def significant(rows: Iterable[Row]) -> list[Row]:
    """The rows that survive adjustment, the clearest first."""
    kept = (row for row in rows if row["p_adjusted"] is not None and row["p_adjusted"] < ALPHA)
    return sorted(kept, key=lambda row: row["p_value"])


def share_level(rows: Iterable[Row], measure: Measure, adjustment: Adjustment) -> None:
    """Tests of the whole lead beside those of its parts, so they get only a share of the level.

    The exact tests of binary items leave more of it unused.
    """
    for row in rows:
        if row["p_adjusted"] is not None and adjustment != "none":
            row["p_adjusted"] = min((2 if measure.level == "binary" else 3) * row["p_adjusted"], 1.0)


def speaks_for(overall: Iterable[Row], pairs: Iterable[Row]) -> bool:
    """Whether tests on the people with every occasion hold enough of them to lead."""
    return bool(max((row["n"] for row in overall), default=-1) >= MOST_OF * max(row["n"] for row in pairs))


def adjusted_p(row: Row, family: Iterable[Row], style: Style) -> str:
    """'adjusted p = 0.032', without the word where adjustment changed nothing."""
    word = "adjusted " if any(each["p_adjusted"] != each["p_value"] for each in family) else ""
    return word + style.p(row["p_adjusted"])


def drift_conclusion(measure: Measure, tested: bool, drifted: Iterable[Row], way: str = "") -> Conclusion:
    """`drifted` are the leading tests that were clear. One without an item is of the whole measure."""
    places = {row.get("item") for row in drifted}
    between = "between " + (listing(measure.occasions) if len(measure.occasions) == 2 else words().occasions)
    if not tested:
        return Conclusion(f"{words().drift} in {measure.label} could not be tested")
    if not places:
        return Conclusion(f"on the whole, {measure.label} did not clearly differ {between}", (NO_DRIFT,))
    items = [item for item in measure.items if item and item in places] if len(measure.items) > 1 else []
    answers, drifted_word = ("ratings of", "differed") if words().rated else ("answers to", "drifted")
    if items and None not in places:
        listed = items_listed(measure, items, MOST_NUMBERS)
        text = f"the {answers} {listed} of {measure.label} {drifted_word} {between}"
        return Conclusion(text, (DRIFT, *items), items={DRIFT: items})
    text = f"the answers to {measure.label} drifted {way}{' ' * bool(way)}{between}"
    if words().rated:
        first, *_, second = measure.occasions
        higher = f"{second} rated {measure.label} {'higher' if way == 'upwards' else 'lower'} than {first}"
        text = higher if way else f"the ratings of {measure.label} differed systematically {between}"
    return Conclusion(text, (DRIFT, WHOLE, *way.split()), items={DRIFT: items})


def allowed_change(rows: Iterable[Row]) -> str:
    """The largest change, either way, that the rows' intervals still hold."""
    widest = max(max(-row["ci_low"], row["ci_high"]) for row in rows)
    change = (
        "a rating's share may still differ" if words().rated else "an answer's share may still have changed"
    )
    return f"{change} by up to {points(max(widest, 0.001))} percentage points"


def change_phrase(row: Row, style: Style, unit: str = "percentage points", show: Formatter = points) -> str:
    """'changed by +5.0 percentage points (95% CI −1.2 to 11.0)'."""
    size = f"{changed()} by {signed(row['estimate'], show)} {unit}".strip()
    if row["ci_low"] is None:
        return size
    interval = style.interval(row["ci_low"], row["ci_high"], show)
    return f"{size}, {interval}" if style.apa else f"{size} ({interval})"


def adjustment_method(adjustment: Adjustment) -> Method:
    if adjustment == "none":
        return method("P-values were not adjusted for multiple testing.")
    name, *cites = _ADJUSTMENTS[adjustment]
    return method(f"P-values were adjusted over the tests of one kind on each measure by {name}.", *cites)


def mcnemar_method(opening: str, variant: McNemarVariant) -> Method:
    test = f"the {VARIANTS[variant]} McNemar (1947) test"
    return method(
        f"{opening} with {test} and estimated with Tango's (1998) score interval.", "mcnemar1947", "tango1998"
    )


def change_axis(points: Sequence[Point]) -> Intervals:
    change = "difference" if words().rated else "change"
    return Intervals(points, f"{change.title()}, percentage points", 0, f"no {change}", percent=True)
