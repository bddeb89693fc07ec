"""Two runs side by side."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from heapq import nlargest
from itertools import groupby
from typing import Any, NamedTuple

from retest.history.estimates import Place, estimates, name_of, once_each
from retest.render.results_json import Results
from retest.results.columns import CRITERION, VERDICT, limits
from retest.results.formatting import sentence_case
from retest.results.tables import Column, Kind, Row, Table

# stats.arrays has the same level, but loads NumPy.
ALPHA = 0.05
MOST_MOVES_OF_AN_ANALYSIS = 3
_WORST_FIRST = (None, "not_met", "inconclusive", "met")


def _sides(kind: Kind) -> tuple[Column, Column]:
    return Column("before", "Before", kind), Column("after", "Now", kind)


def _moves(name: str, title: str, caption: str = "") -> Table:
    values = (*_sides(Kind.NUMBER), Column("change", "Change", Kind.NUMBER))
    return Table(name, title, (Column("subject", "Estimate"),), values, caption)


CONCLUSIONS = Table(
    "conclusions",
    "Conclusions that changed",
    (Column("subject", "Question"),),
    (Column("analysis", "Analysis"), *_sides(Kind.TEXT)),
)
VERDICTS = Table(
    "verdicts",
    "Verdicts that flipped",
    (Column("subject", "Estimate"),),
    (
        Column("verdict_before", "Verdict before", labels=VERDICT.labels),
        Column("verdict_after", "Verdict now", labels=VERDICT.labels),
        *(column for side in _sides(Kind.COEFFICIENT) for column in (side, *limits(side.kind, side.name))),
        CRITERION,
    ),
)
PEOPLE = Table(
    "people",
    "Counts of $people that changed",
    (Column("subject", "$People"),),
    (*_sides(Kind.COUNT), Column("change", "Change", Kind.COUNT)),
)
HEADLINES = _moves("headlines", "Headline estimates that moved")
OTHERS = _moves(
    "estimates",
    "Other estimates that moved most",
    f"Up to {MOST_MOVES_OF_AN_ANALYSIS} per analysis, by the move against the earlier interval's width.",
)
TESTS = Table(
    "tests",
    f"P-values that crossed {ALPHA}",
    (Column("subject", "Test"),),
    _sides(Kind.P_VALUE),
    "Adjusted p-values, where the analysis gives them.",
)


@dataclass(frozen=True)
class Comparison:
    """`moved` counts the estimates that differ, out of the `compared` that either run has a value for."""

    conclusions: Table
    verdicts: Table
    people: Table
    headlines: Table
    others: Table
    tests: Table
    compared: int
    moved: int

    @property
    def tables(self) -> tuple[Table, ...]:
        return self.conclusions, self.verdicts, self.people, self.headlines, self.others, self.tests


class _Pair(NamedTuple):
    place: Place
    old: Row
    new: Row

    def of(self, column: str) -> tuple[Any, Any]:
        return self.old.get(column), self.new.get(column)


def compare(before: Results, after: Results) -> Comparison:
    """Rows are matched by their keys. One that only one run has is not compared."""
    old = estimates(before)
    shared = {place: row for place, row in estimates(after).items() if place in old}
    pairs = {place: _Pair(place, old[place], row) for place, row in shared.items()}
    valued = [pairs[place] for place in once_each(shared) if pairs[place].of("estimate") != (None, None)]
    moved = [pair for pair in valued if _has_moved(*pair.of("estimate"))]

    def filled(table: Table, chosen: Iterable[_Pair], cells: Callable[[_Pair], Row]) -> Table:
        return table.fill({"subject": name_of(pair.place, pair.new, after), **cells(pair)} for pair in chosen)

    return Comparison(
        conclusions=CONCLUSIONS.fill(_conclusions(pairs.values(), after)),
        verdicts=filled(VERDICTS, _flipped(valued), _flip),
        people=PEOPLE.fill(_people(before, after)),
        headlines=filled(HEADLINES, (pair for pair in moved if not pair.place.table), _move),
        others=filled(OTHERS, _largest_moves(pair for pair in moved if pair.place.table), _move),
        tests=filled(TESTS, _crossed(pairs.values()), _p_values),
        compared=len(valued),
        moved=len(moved),
    )


def _conclusions(pairs: Iterable[_Pair], after: Results) -> Iterator[Row]:
    """A run that stored no conclusions is compared by its verdicts."""
    for pair in (pair for pair in pairs if pair.place.table is None):
        old, new = pair.of("verdict" if None in pair.of("claims") else "claims")
        if old != new:
            was, now = (row.get("conclusion") or sentence_case(row["text"]) for row in (pair.old, pair.new))
            subject = name_of(pair.place, pair.new | {"quantity": None}, after)
            yield {"subject": subject, "analysis": pair.place.analysis, "before": was, "after": now}


def _flipped(pairs: Iterable[_Pair]) -> list[_Pair]:
    """The headlines first, and within them and the rest, the worst verdicts first."""
    flipped = (pair for pair in pairs if pair.old.get("verdict") != pair.new.get("verdict"))
    return sorted(
        flipped, key=lambda pair: (bool(pair.place.table), _WORST_FIRST.index(pair.new.get("verdict")))
    )


def _flip(pair: _Pair) -> Row:
    cells = {"criterion": pair.new.get("criterion")}
    for side, row in (("before", pair.old), ("after", pair.new)):
        cells[f"verdict_{side}"] = row.get("verdict")
        cells |= {side: row["estimate"], f"{side}_low": row.get("ci_low"), f"{side}_high": row.get("ci_high")}
    return cells


def _move(pair: _Pair) -> Row:
    return _change(*pair.of("estimate"))


def _largest_moves(pairs: Iterable[_Pair]) -> Iterator[_Pair]:
    for _, of_analysis in groupby(pairs, key=lambda pair: pair.place.analysis):
        yield from nlargest(MOST_MOVES_OF_AN_ANALYSIS, of_analysis, key=_relative_move)


def _crossed(pairs: Iterable[_Pair]) -> Iterable[_Pair]:
    """A test that stands in two tables, as a coefficient and as an odds ratio, is told once."""
    crossed: dict[object, _Pair] = {}
    for pair in pairs:
        old, new = _p_values(pair).values()
        if None not in (old, new) and (old < ALPHA) != (new < ALPHA):
            crossed.setdefault((pair.place.analysis, pair.place.keys, old, new), pair)
    return crossed.values()


def _p_values(pair: _Pair) -> Row:
    old, new = pair.of("p_adjusted" if None not in pair.of("p_adjusted") else "p_value")
    return {"before": old, "after": new}


def _people(before: Results, after: Results) -> Iterator[Row]:
    old, new = (
        {row["quantity"]: row["n"] for row in results["data"]["tables"]["people"]}
        for results in (before, after)
    )
    labels = after["data"]["labels"]["people"].get("quantity", {})
    for quantity, n in new.items():
        if old.get(quantity, n) != n:
            yield {"subject": labels.get(quantity, quantity), **_change(old[quantity], n)}


def _change(old: float | None, new: float | None) -> Row:
    return {"before": old, "after": new, "change": None if old is None or new is None else new - old}


def _has_moved(old: float | None, new: float | None) -> bool:
    """Beyond the tolerance of a fit."""
    return old is None or new is None or not math.isclose(old, new, rel_tol=1e-7, abs_tol=1e-10)


def _relative_move(pair: _Pair) -> float:
    """Estimates come in many units, and the width of an interval puts them on one scale."""
    old, new = pair.of("estimate")
    low, high = pair.old.get("ci_low"), pair.old.get("ci_high")
    if old is None or new is None or low is None or high is None or low == high:
        return 0.0
    return float(abs(new - old) / (high - low))
