"""Verbal bands, and the verdict on a headline estimate against its criterion."""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from retest.analyses.bibliography import method
from retest.analyses.frame import Caution
from retest.analyses.headlines import estimate_text, estimated
from retest.analyses.rows import items_named, join_notes
from retest.data.panel import Measure
from retest.results.columns import CRITERION, VERDICT
from retest.results.figures import Figure, Intervals, Point
from retest.results.formatting import APA, PLAIN, coefficient, count, counted, listing
from retest.results.report import Concern, Method, Verdict
from retest.results.tables import Column, Kind, Row

MOST_PEOPLE_ADVISED = 100_000
FEW_PEOPLE = 30

_UNSETTLED = f"No study of up to {count(MOST_PEOPLE_ADVISED)} people is likely to settle the verdict."


@dataclass(frozen=True)
class Bands:
    """A published rule of thumb. `starts` are where each word after the first begins, at two decimals."""

    rule: str
    words: Sequence[str]
    starts: Sequence[float]
    source: Method

    def word(self, estimate: float) -> str:
        # The estimate as printed, so that 0.60 is never in one band here and in another there.
        return self.words[bisect_right(self.starts, round(estimate, 2))]

    def reading(self, row: Row) -> str:
        """'0.77 (95% CI 0.66 to 0.86), substantial by the rule of Landis and Koch'."""
        return f"{estimate_text(row, PLAIN)}, {row['band']} by the rule of {self.rule}"

    @property
    def columns(self) -> tuple[Column, ...]:
        return (
            Column("band", f"Band ({self.rule})"),
            CRITERION,
            VERDICT,
            Column("side", "Estimate lies"),
            Column("people_needed", "People to settle it", Kind.COUNT),
        )


LANDIS_KOCH = Bands(
    "Landis and Koch",
    ("poor", "slight", "fair", "moderate", "substantial", "almost perfect"),
    (0, 0.21, 0.41, 0.61, 0.81),
    method("Verbal labels follow Landis and Koch (1977).", "landis1977"),
)
CICCHETTI = Bands(
    "Cicchetti",
    ("poor", "fair", "good", "excellent"),
    (0.4, 0.6, 0.75),
    method("Verbal labels follow Cicchetti (1994).", "cicchetti1994"),
)


def verdict_on(low: float, high: float, criterion: float) -> Verdict:
    return "met" if low >= criterion else "not_met" if high < criterion else "inconclusive"


def people_by_square_root(row: Row, criterion: float) -> float:
    """The n at which the limit that crosses the criterion would reach it, narrowing as 1 / √n."""
    gap = criterion - row["estimate"]
    reach = (row["ci_high"] if gap > 0 else row["ci_low"]) - row["estimate"]
    return float(row["n"] * (reach / gap) ** 2) if gap else math.inf


def judge(
    row: Row, criterion: float, bands: Bands, people: Callable[[Row, float], float] = people_by_square_root
) -> None:
    """Gives a stored row its criterion, band and verdict. `people` says how many would settle a doubt."""
    row["criterion"] = criterion
    if row["estimate"] is None:
        return
    row["band"] = bands.word(row["estimate"])
    row["side"] = "below" if row["estimate"] < criterion else "above" if row["estimate"] > criterion else "at"
    if row["ci_low"] is None or row["ci_high"] is None:
        return
    row["verdict"] = verdict_on(row["ci_low"], row["ci_high"], criterion)
    if row["verdict"] == "inconclusive":
        needed = max(people(row, criterion), row["n"] + 1)
        if needed > MOST_PEOPLE_ADVISED:
            row["note"] = join_notes(row["note"], _UNSETTLED)
        else:
            # Two digits are as many as such a forecast can bear.
            step = 10 ** max(math.floor(math.log10(needed)) - 1, 0)
            row["people_needed"] = step * math.ceil(needed / step)


def verdict_sentence(row: Row) -> str:
    criterion = f"the criterion of {coefficient(row['criterion'])}"
    if row["verdict"] is None:
        return f"Without an interval it cannot be judged against {criterion}."
    if row["verdict"] != "inconclusive":
        # An upper limit of 0.597 is printed as the criterion itself.
        below = "just below" if coefficient(row["ci_high"]) == coefficient(row["criterion"]) else "below"
        return f"The whole interval is {'at or above' if row['verdict'] == 'met' else below} {criterion}."
    outlook = _UNSETTLED
    if row["people_needed"]:
        outlook = f"If the estimate held, about {counted(row['people_needed'])} in all would settle it."
    return f"The estimate is {row['side']} {criterion}, but the interval reaches both sides. {outlook}"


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


def against_criterion(
    title: str, description: str, points: Sequence[Point], axis: str, criterion: float
) -> Iterator[Figure]:
    if sum(each.estimate is not None for each in points) > 1:
        yield Figure(
            title, description, Intervals(points, axis, criterion, f"criterion {coefficient(criterion)}")
        )


def verdict_cautions(measure: Measure, rows: Sequence[Row], criterion: float) -> Iterator[Caution]:
    """What fell below the criterion, the lowest first, and what rests on few people."""
    low = [row for row in estimated(rows) if row["side"] == "below"]
    below = f"below the criterion of {coefficient(criterion)}"
    clear = items_named(measure, (row for row in low if row["verdict"] == "not_met"))
    yield Caution(clear, "unstable", f"Clearly {below}: {{}}.", Concern.UNSTABLE)
    unclear = items_named(measure, (row for row in low if row["verdict"] != "not_met"))
    yield Caution(
        unclear, "borderline", f"Estimated {below}, though not beyond doubt: {{}}.", Concern.BORDERLINE
    )
    thin = items_named(measure, (row for row in rows if row["n"] < FEW_PEOPLE))
    text = f"Fewer than {FEW_PEOPLE} people could be compared for {{}}."
    yield Caution(thin, "few_people", text, Concern.THIN_DATA)
