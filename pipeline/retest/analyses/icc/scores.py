"""A score's mean, floor and ceiling on each occasion, and its error against the change that matters."""

from collections.abc import Iterator, Sequence

import numpy as np

from retest.analyses.bibliography import method
from retest.analyses.frame import Caution
from retest.analyses.icc.errors import ItemErrors
from retest.analyses.privacy import FEWEST_DESCRIBED
from retest.analyses.rows import well_founded
from retest.data.cells import cell_text
from retest.data.panel import Measure, Sample
from retest.results.columns import ITEM, MEASURE, NOTE, OCCASION, N
from retest.results.formatting import Style, listing, number, percent
from retest.results.report import Concern, Method
from retest.results.tables import Column, Kind, Row, Table
from retest.results.words import words
from retest.stats.arrays import Z_95, Floats
from retest.stats.two_groups import summarise

MOST_AT_AN_END = 0.15
_MOST_TOLD = 4
_ENDS = {"floor": ("lowest", "fall"), "ceiling": ("highest", "rise")}
SCORES = Table(
    "scores",
    "The scores $on each $occasion",
    (MEASURE, ITEM, OCCASION),
    (
        N,
        Column("mean", "Mean", Kind.NUMBER),
        Column("sd", "SD", Kind.NUMBER),
        Column("floor", "Floor", Kind.PERCENT),
        Column("ceiling", "Ceiling", Kind.PERCENT),
        NOTE,
    ),
    "Of $everyone with that score. Floor and ceiling are the shares with the lowest and the highest "
    "possible one.",
)


def score_rows(measure: Measure, scores: Floats, sample: Sample) -> Iterator[Row]:
    for occasion, own in () if measure.across == "repeat" else zip(measure.occasions, scores.T, strict=True):
        rows = np.flatnonzero(~np.isnan(own))
        held, people = (
            own[rows],
            (sample.counts[rows], None if sample.weights is None else sample.weights[rows]),
        )
        row = vars(summarise(held, *people))
        if row["n"] < FEWEST_DESCRIBED:
            row = {"n": row["n"], "note": f"Fewer than {FEWEST_DESCRIBED} $people have this score."}
        elif measure.ends:
            row |= {
                name: summarise(1.0 * np.isclose(held, end), *people).mean
                for name, end in zip(_ENDS, measure.ends, strict=True)
            }
        yield {"occasion": occasion} | row


def crowded_ends(measure: Measure, rows: Sequence[Row]) -> dict[str, Row]:
    """For the floor and the ceiling, the occasion on which most have it, if they are too many.

    A single item has few categories, so its ends are always crowded.
    """

    def flagged(end: str) -> list[Row]:
        def is_clear(row: Row) -> bool:
            return bool(row[end] - MOST_AT_AN_END > Z_95 * np.sqrt(row[end] * (1 - row[end]) / row["n"]))

        return well_founded((row for row in rows if (row[end] or 0) > MOST_AT_AN_END), rows, is_clear)

    return {
        end: max(own, key=lambda row: row[end]) for end in _ENDS if measure.range and (own := flagged(end))
    }


def _when(row: Row) -> str:
    return f"{'from' if words().rated else 'at'} {row['occasion']}"


def describe(measure: Measure, rows: Sequence[Row], style: Style) -> Iterator[str]:
    told = [row for row in rows if row["mean"] is not None]
    if 0 < len(told) <= _MOST_TOLD and measure.across == "occasion":
        means = [
            f"{number(row['mean'])} (SD {'= ' * style.apa}{number(row['sd'])}) {_when(row)}" for row in told
        ]
        yield f"The mean was {listing(means)}."
    for end, row in (crowded := crowded_ends(measure, rows)).items():
        yield (
            f"There was a {end} effect: {percent(row[end])} had the {_ENDS[end][0]} possible score "
            f"{_when(row)}."
        )
    shares = [row[end] for row in told for end in _ENDS if row[end] is not None]
    if style.apa and measure.range and shares and not crowded and max(shares) <= MOST_AT_AN_END:
        yield "There was no floor or ceiling effect."


def end_cautions(measure: Measure, rows: Sequence[Row]) -> Iterator[Caution]:
    for end, row in crowded_ends(measure, rows).items():
        extreme, move = _ENDS[end]
        text = (
            f"More than {percent(MOST_AT_AN_END)} have the {extreme} possible score on {{}}. It cannot tell "
            f"them apart, or show a further {move}."
        )
        yield Caution(f"{measure.label} ({percent(row[end])} {_when(row)})", end, text, Concern.MISLEADING)


def detects(errors: ItemErrors, mic: float | None) -> str | None:
    """Whether the SDC is below the minimal important change at every level, as a verdict."""
    sdcs = [own["sdc"] for own in errors.parts]
    if mic is None or any(row["ci_low"] is None or row["ci_high"] is None for row in sdcs):
        return None
    if all(row["ci_high"] < mic for row in sdcs):
        return "met"
    return "not_met" if any(row["ci_low"] > mic for row in sdcs) else "inconclusive"


def against_mic(errors: ItemErrors, mic: float | None, style: Style) -> Iterator[str]:
    if mic is None or (verdict := detects(errors, mic)) is None:
        return
    row = max((own["sdc"] for own in errors.parts), key=lambda row: row["estimate"])
    is_, side = "was" if style.apa else "is", "below" if row["estimate"] < mic else "above"
    text = (
        f"The {'largest ' * bool(errors.levels)}SDC ({style.interval(row['ci_low'], row['ci_high'])}) {is_} "
        f"{side} the minimal important change of {cell_text(mic)}"
    )
    if verdict == "inconclusive":
        yield f"{text}, but not beyond doubt."
    else:
        can = {"met": "can", "not_met": "cannot"}[verdict]
        yield f"{text}, so a change of that size in one {words().person} {can} be told from error."


def mic_caution(label: str, errors: ItemErrors, mic: float | None) -> Caution:
    above = detects(errors, mic) and mic and any(own["sdc"]["estimate"] > mic for own in errors.parts)
    doubt = ", though not beyond doubt" * (detects(errors, mic) == "inconclusive")
    text = (
        f"The smallest detectable change of {{}} is above its minimal important change{doubt}. A change that "
        "matters to one $person may be lost in error."
    )
    return Caution(
        label * bool(above), "sdc_above_mic", text, Concern.BORDERLINE if doubt else Concern.UNSTABLE
    )


def score_methods(measure: Measure) -> Iterator[Method]:
    if measure.range:
        yield method(
            f"A floor or ceiling effect was more than {percent(MOST_AT_AN_END)} at the lowest or the highest "
            "possible score (Terwee et al., 2007).",
            "terwee2007",
        )
    if measure.mic:
        yield method(
            "The SDC was compared with the minimal important change (Terwee et al., 2007).", "terwee2007"
        )
