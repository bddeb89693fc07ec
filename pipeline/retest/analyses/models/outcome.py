"""The words and number formats that depend on the kind of answer."""

from dataclasses import dataclass

from retest.data.panel import Measure
from retest.results.formatting import Formatter, number, percent, points, ratio
from retest.results.words import USUAL, words
from retest.stats.models.family import Family, Ordinal


@dataclass(frozen=True)
class Outcome:
    """`event` is the answer whose chance is told, and `told` that chance or the mean, in full.

    `show_mean`, `show_gap` and `show_effect` format a prediction, a difference between two, and a row of the
    table `effects`, in which `no_effect` means none. `unit` follows a gap.
    """

    kind: str
    event: str
    told: str
    mean: str = "chance"
    effect: str = "odds ratio"
    effects: str = "odds_ratios"
    no_effect: float = 1
    unit: str = " percentage points"
    show_mean: Formatter = percent
    show_gap: Formatter = points
    show_effect: Formatter = ratio

    @property
    def linear(self) -> bool:
        return self.kind == "linear"


def outcome_of(measure: Measure, family: Family) -> Outcome:
    if family.name == "linear":
        unit = " points" if measure.key else ""
        return Outcome(
            "linear", "", "the mean", "mean", "difference", "effects", 0, unit, number, number, number
        )
    if isinstance(family, Ordinal):
        event = from_category(measure, int(family.categories[family.cut + 1]))
        return Outcome("cumulative-logit", event, f"the chance of {event}")
    event = from_category(measure, len(measure.categories) - 1)
    return Outcome("logistic", event, f"the chance of {event}")


def from_category(measure: Measure, category: int) -> str:
    """'“agree” or higher'."""
    last = len(measure.categories) - 1
    return f"“{measure.categories[min(category, last)]}”" + " or higher" * (category < last)


def participants() -> tuple[str, str]:
    """What a paper calls one of the people, and several."""
    return (
        ("participant", "participants")
        if words().people == USUAL.people
        else (words().person, words().people)
    )
