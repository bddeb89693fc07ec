"""One item's measurement error in words: overall, or level by level where it depends on the score."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from retest.analyses.drift import changed
from retest.results.formatting import Style, count, number
from retest.results.tables import Row
from retest.results.words import words


@dataclass
class ItemErrors:
    """The stored rows by quantity: `overall`, and in `levels` from the lowest up if the error is uneven."""

    overall: dict[str, Row] = field(default_factory=dict)
    levels: dict[str, dict[str, Row]] = field(default_factory=dict)

    @property
    def trend(self) -> str:
        low, *_, high = (own["sem"]["estimate"] for own in self.levels.values())
        return "grows" if high > low else "shrinks"

    @property
    def parts(self) -> Sequence[dict[str, Row]]:
        return list(self.levels.values()) or [self.overall]

    def in_brief(self) -> str:
        sdcs = [number(own["sdc"]["estimate"]) for own in self.parts]
        if self.levels:
            return f"smallest detectable change from {sdcs[0]} for low scores to {sdcs[-1]} for high ones"
        return f"smallest detectable change {sdcs[0]}"

    def sentences(self, style: Style) -> Iterator[str]:
        if not self.overall["sem"]["estimate"]:
            yield f"No score {changed()}, so the size of the error cannot be told."
        elif self.levels:
            yield from self._by_level(style)
        else:
            sem, sdc = (number(self.overall[quantity]["estimate"]) for quantity in ("sem", "sdc"))
            plain = f"A score is typically off by {sem}, so {_must_pass(sdc)}."
            yield f"The SEM was {sem} and the SDC {sdc}." if style.apa else plain
            if "bias" in self.overall:
                opening = (
                    "The limits of agreement were" if style.apa else "95% of differences are expected between"
                )
                yield f"{opening} {_limits(self.overall)}."

    def _by_level(self, style: Style) -> Iterator[str]:
        yield f"The error {'depended on' if style.apa else self.trend + ' with'} the score."
        for own in self.parts:
            sem, sdc = (number(own[quantity]["estimate"]) for quantity in ("sem", "sdc"))
            scores = f"For scores {_range(own['sem'])}"
            if style.apa:
                limits = f", with limits of agreement of {_limits(own)}" if "bias" in own else ""
                yield f"{scores} (n = {count(own['sem']['n'])}), the SEM was {sem} and the SDC {sdc}{limits}."
            else:
                yield f"{scores}, {_must_pass(sdc)}."


def _must_pass(sdc: str) -> str:
    gap = f"a difference between two raters' scores of one {words().person}"
    change = f"one {words().person}'s change"
    return f"{gap if words().rated else change} must pass {sdc} to be more than error"


def _limits(errors: dict[str, Row]) -> str:
    return f"{number(errors['lower_limit']['estimate'])} and {number(errors['upper_limit']['estimate'])}"


def _range(row: Row) -> str:
    above, up_to = (number(row[end]).removesuffix(".00") for end in ("above", "up_to"))
    if row["above"] is None:
        return f"up to {up_to}"
    return f"above {above}" if row["up_to"] is None else f"between {above} and {up_to}"
