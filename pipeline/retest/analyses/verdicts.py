"""Verbal bands, and the verdict on a headline estimate against its criterion."""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from retest.analyses.bibliography import method
from retest.analyses.frame import Caution
from retest.analyses.headlines import estimate_text, estimated
from retest.analyses.rows import FEW_PEOPLE, MOST_NUMBERS, items_listed, join_notes
from retest.data.panel import Measure, Sample
from retest.results.columns import CRITERION, VERDICT
from retest.results.figures import Figure, Intervals, Point
from retest.results.formatting import APA, PLAIN, Style, coefficient, count, counted, listing, sentence_case
from retest.results.report import Concern, Conclusion, Method, Verdict
from retest.results.tables import Column, Kind, Row
from retest.results.words import worded, words
from retest.stats.arrays import Floats
from retest.stats.sample_size import MOST_PEOPLE, Studies

_UNSETTLED = f"No study of up to {count(MOST_PEOPLE)} $people is likely to settle the verdict."
VERBS = {"met": "meets", "not_met": "falls short of", "inconclusive": "may or may not meet"}
COLUMNS = (
    CRITERION,
    VERDICT,
    Column("side", "Estimate lies"),
    Column("people_needed", "$People to settle it", Kind.COUNT),
)

# The forecast rests on one study's interval, so it aims higher to settle at least four studies in five.
_ASSURANCE = 0.85
# By how much one person must move an estimate, across its criterion, to be called out.
WIDE_MARGIN = 0.2
# The words that read as a pass, and what stands for them beside a verdict that is not one.
_PRAISE = ("substantial", "strong", "good", "very good", "excellent", "almost perfect")
_SHORT, _OPEN = "insufficient", "uncertain"


@dataclass(frozen=True)
class Bands:
    """A published rule of thumb. `starts` are where each word after the first begins, at two decimals."""

    rule: str
    year: int
    reference: str
    words: Sequence[str]
    starts: Sequence[float]

    def word(self, estimate: float, criterion: float) -> str:
        # The estimate as printed, so that 0.60 is never in one band here and in another there.
        printed = float(coefficient(estimate, criterion).replace("−", "-").replace(",", ""))
        return self.words[bisect_right(self.starts, printed)]

    def band(self, row: Row) -> str:
        """The words for a judged row. They span an open interval, and never praise what has not passed."""
        verdict = row.get("verdict")
        ends = ("ci_low", "ci_high") if verdict == "inconclusive" else ("estimate",)
        spanned = [part for end in ends for part in self.word(row[end], row["criterion"]).split(" to ")]
        if verdict != "met" and spanned[0 if verdict == "inconclusive" else -1] in _PRAISE:
            return _SHORT if verdict == "not_met" else _OPEN
        return " to ".join(dict.fromkeys((spanned[0], spanned[-1])))

    def reading(self, row: Row) -> str:
        """'0.77 (95% CI 0.66 to 0.86), substantial by the rule of Landis and Koch'."""
        named = f", {row['band']} by the rule of {self.rule}"
        return estimate_text(row, PLAIN) + named * (row["band"] not in (_SHORT, _OPEN))

    @property
    def source(self) -> Method:
        return method(
            f"Verbal labels follow {self.rule} ({self.year}), and span the interval where it included the "
            "criterion. A favourable label alone was given only where the criterion was met.",
            self.reference,
        )

    @property
    def columns(self) -> tuple[Column, ...]:
        return (Column("band", f"Band ({self.rule})"), *COLUMNS)


BANDS: dict[str, Bands] = {
    "landis_koch": Bands(
        "Landis and Koch",
        1977,
        "landis1977",
        ("poor", "slight", "fair", "moderate", "substantial", "almost perfect"),
        (0, 0.21, 0.41, 0.61, 0.81),
    ),
    "altman": Bands(
        "Altman",
        1991,
        "altman1991",
        ("poor", "fair", "moderate", "good", "very good"),
        (0.21, 0.41, 0.61, 0.81),
    ),
    "fleiss": Bands("Fleiss", 1981, "fleiss1981", ("poor", "fair to good", "excellent"), (0.4, 0.76)),
    # McHugh calls the lowest level "none", which cannot stand before "agreement".
    "mchugh": Bands(
        "McHugh",
        2012,
        "mchugh2012",
        ("absent", "minimal", "weak", "moderate", "strong", "almost perfect"),
        (0.21, 0.4, 0.6, 0.8, 0.91),
    ),
    "cicchetti": Bands(
        "Cicchetti", 1994, "cicchetti1994", ("poor", "fair", "good", "excellent"), (0.4, 0.6, 0.75)
    ),
    "koo_li": Bands(
        "Koo and Li", 2016, "koo2016", ("poor", "moderate", "good", "excellent"), (0.5, 0.75, 0.91)
    ),
}
LANDIS_KOCH, CICCHETTI = BANDS["landis_koch"], BANDS["cicchetti"]


def verdict_on(low: float, high: float, criterion: float) -> Verdict:
    return "met" if low >= criterion else "not_met" if high < criterion else "inconclusive"


def judge(row: Row, criterion: float, bands: Bands | None = None, *, forecast: bool = True) -> None:
    """Gives a stored row its criterion, band and verdict, and may `forecast` who would settle a doubt."""
    row["criterion"] = criterion
    if (estimate := row["estimate"]) is None:
        return
    row["side"] = "below" if estimate < criterion else "above" if estimate > criterion else "at"
    if row["ci_low"] is not None and row["ci_high"] is not None:
        row["verdict"] = verdict_on(row["ci_low"], row["ci_high"], criterion)
    if bands:
        row["band"] = bands.band(row)
    if row.get("verdict") == "inconclusive" and forecast:
        studies = Studies.like(row["n"], estimate, row["ci_low"], row["ci_high"])
        needed = studies.people_to_settle(criterion, _ASSURANCE)
        if needed > MOST_PEOPLE:
            row["note"] = join_notes(row["note"], worded(_UNSETTLED))
        else:
            # Two digits are as many as such a forecast can bear.
            step = 10 ** max(math.floor(math.log10(needed)) - 1, 0)
            row["people_needed"] = step * math.ceil(needed / step)


def verdict_sentence(row: Row) -> str:
    criterion = f"the criterion of {coefficient(row['criterion'])}"
    if row["verdict"] is None:
        return f"Without an interval it cannot be judged against {criterion}."
    if row["verdict"] != "inconclusive":
        return f"The whole interval is {'at or above' if row['verdict'] == 'met' else 'below'} {criterion}."
    text = f"The estimate is {row['side']} {criterion}, but the interval reaches both sides."
    if people := row["people_needed"]:
        return f"{text} If it is the true value, a study of about {counted(people)} would probably settle it."
    return f"{text} {worded(_UNSETTLED)}" if worded(_UNSETTLED) in (row.get("note") or "") else text


def verdict_clause(row: Row) -> str:
    """For a paper: ', and the criterion of .60 was met'."""
    if row["verdict"] is None:
        return ""
    criterion = f"the criterion of {APA.coefficient(row['criterion'])}"
    if row["verdict"] == "inconclusive":
        return f", and the interval included {criterion}"
    return f", and {criterion} was {VERDICT.labels[row['verdict']]}"


def criterion_method(criterion: float) -> Method:
    return method(
        f"The criterion of {APA.coefficient(criterion)} counted as met when the whole interval was at or "
        "above it, and as not met when the whole interval was below it."
    )


def tally(rows: Sequence[Row]) -> str:
    """'Of 33 items, 20 met the criterion, 12 were inconclusive and 1 could not be judged.'"""
    verdicts = Counter(row["verdict"] for row in rows)
    outcomes = {
        "met": "met the criterion",
        "inconclusive": f"{'was' if verdicts['inconclusive'] == 1 else 'were'} inconclusive",
        "not_met": "fell short" if verdicts["met"] else "fell short of the criterion",
        None: "could not be judged",
    }
    parts = [f"{count(verdicts[verdict])} {text}" for verdict, text in outcomes.items() if verdicts[verdict]]
    return f"Of {counted(len(rows), 'item')}, {listing(parts)}."


def short_items(measure: Measure, rows: Iterable[Row]) -> Iterator[str]:
    """For a paper, which has no table to point to: every item that failed."""
    if short := [row["item"] for row in rows if row["verdict"] == "not_met"]:
        yield f"{sentence_case(items_listed(measure, short))} fell short."


def conclusion_on(subject: str, headline: Row, measure: Measure, rows: Sequence[Row] = ()) -> Conclusion:
    """`rows` are those of a battery's items."""
    items = {
        each: [row["item"] for row in rows if row["verdict"] == each] for each in ("not_met", "inconclusive")
    }
    verdict, short = headline["verdict"], items["not_met"]
    text = (
        f"{subject} {VERBS.get(verdict, 'cannot be judged against')} the criterion of "
        f"{coefficient(headline['criterion'])}"
    )
    if short and verdict != "not_met":
        text += (
            f", but {items_listed(measure, short, MOST_NUMBERS)} {'falls' if len(short) == 1 else 'fall'} "
            "short"
        )
    claims = (verdict, *(short if verdict != "not_met" else ())) if verdict else ()
    return Conclusion(text, claims, items=items, people_needed=headline.get("people_needed"))


def against_criterion(
    title: str, description: str, points: Sequence[Point], axis: str, criterion: float
) -> Iterator[Figure]:
    if sum(each.estimate is not None for each in points) > 1:
        yield Figure(
            title, description, Intervals(points, axis, criterion, f"criterion {coefficient(criterion)}")
        )


def verdict_cautions(
    named: Callable[[Iterable[Row]], str], rows: Sequence[Row], criterion: float
) -> Iterator[Caution]:
    """What fell below the criterion, the lowest first, and what rests on few people."""
    low = [row for row in estimated(rows) if row["side"] == "below"]
    below = f"below the criterion of {coefficient(criterion)}"
    clear = named(row for row in low if row["verdict"] == "not_met")
    yield Caution(clear, "unstable", f"Clearly {below}: {{}}.", Concern.UNSTABLE)
    unclear = named(row for row in low if row["verdict"] != "not_met")
    yield Caution(
        unclear, "borderline", f"Estimated {below}, though not beyond doubt: {{}}.", Concern.BORDERLINE
    )
    thin = named(row for row in rows if row["n"] < FEW_PEOPLE)
    text = f"Fewer than {FEW_PEOPLE} {words().people} could be compared for {{}}."
    yield Caution(thin, "few_people", text, Concern.THIN_DATA)


@dataclass(frozen=True)
class Decider:
    """The one person `without` whom a headline estimate would tell another story."""

    row: Row
    without: float
    place: int

    def sentence(self, style: Style) -> str:
        without = style.coefficient(self.without, self.row["criterion"])
        verb = "decided" if style.apa else "decides"
        return f"One {words().person} {verb} this: without {_them()} it would be {without}."

    def caution(self, where: str, quantity: str) -> Caution:
        without, whole = (
            coefficient(each, self.row["criterion"]) for each in (self.without, self.row["estimate"])
        )
        their = "their" if words().who == "who" else f"that {words().person}'s"
        return Caution(
            where,
            "influential",
            f"One {words().person} decides the result for {{}}: without {_them()} {quantity} would be "
            f"{without}, not {whole}. Check {their} answers for a slip. The terminal gives {their} row.",
            Concern.MISLEADING,
            f"It is row {self.place} of the data." * (self.place >= 0),
        )


def _them() -> str:
    return "them" if words().who == "who" else f"that {words().person}"


def deciders(row: Row, without_each: Floats, people: Sample) -> list[Decider]:
    """One or none. `without_each` has the `row`'s estimate without one person of each row of `people`."""
    estimate, criterion = row["estimate"], row["criterion"]
    if people.design:  # The estimates are without an average weight, which is no one's.
        return []
    moves = np.nan_to_num(np.abs(without_each - estimate))
    across = ((without_each < criterion) != (estimate < criterion)) & (moves >= WIDE_MARGIN)
    # One slip can also hold three quarters of all error, and so leave open a verdict that is plain.
    slip = (1 - without_each <= (1 - estimate) / 4) & (without_each < 1 - 1e-9) & (moves >= WIDE_MARGIN / 2)
    moves *= across | (slip & (row["verdict"] == "inconclusive"))
    if not moves.any():
        return []
    row["people_needed"], at = None, int(moves.argmax())
    return [Decider(row, float(without_each[at]), -1 if people.places is None else int(people.places[at]))]
