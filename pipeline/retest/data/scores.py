"""Sums and means of a measure's items."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from retest.data.account import Account, refuse_any
from retest.data.cells import cell_text, folded
from retest.data.panel import Measure, ScoringKey
from retest.data.spec import ScoreSpec
from retest.errors import KeyPath, Problem, RefusalError, near_name
from retest.results.formatting import counted, listing, sentence_case


def build_score(
    name: str, spec: ScoreSpec, measure: Measure, counts: NDArray[np.int64], account: Account
) -> Measure:
    """A prorated sum is the mean of the answered items times the number of items."""
    items = _positions(name, "items", spec.items, measure, range(len(measure.items))) or range(
        len(measure.items)
    )
    reverse = set(_positions(name, "reverse", spec.reverse, measure, items))
    label, needed = spec.label or name, spec.min_answered or len(items)
    if needed > len(items):
        text = f"the score has only {counted(len(items), 'item')}. Use that number or less."
        raise RefusalError(Problem(text, ("scores", name, "min_answered")))
    ends = (min(spec.range), max(spec.range)) if spec.range else measure.ends
    if ends and spec.range:
        refuse_beyond(measure, ends, ("scores", name, "range"))
    if ends and reverse:
        named = listing([measure.item_name(item) for item in spec.reverse])
        account.remarks.append(f"Reversed in {label}, on a scale from {_span(*ends)}: {named}.")
    total = np.zeros((len(counts), len(measure.occasions)))
    answered = np.zeros(total.shape, np.intp)
    for item in items:
        numbers = measure.points(np.s_[:, item])
        given = ~np.isnan(numbers)
        total += np.where(given, sum(ends or ()) - numbers if item in reverse else numbers, 0)
        answered += given
    enough = answered >= needed
    divisor = np.where(enough, answered, np.nan)
    score = total * (len(items) / divisor) if spec.sum else total / divisor
    lost = ((answered > 0) & ~enough).any(axis=1)
    reason = f"fewer than {needed} items answered" if needed < len(items) else "an item unanswered"
    when = "from a rater" if measure.across == "rater" else "on an occasion"
    account.leave_out(f"no score {when}: {reason}", int(counts[lost].sum()), "people", name)
    if prorated := int(counts[(enough & (answered < len(items))).any(axis=1)].sum()):
        account.remarks.append(f"For {counted(prorated)}, {label} was prorated from the items answered.")
    taken, turned = (tuple(measure.items[at] for at in sorted(own)) for own in (items, reverse))
    kind = "sum" if spec.sum else "mean"
    rule = f"{kind}{f', prorated from {needed}' * (needed < len(items))}"
    rule += f"; a point for each “{measure.categories[1]}”" if measure.level == "binary" else ""
    description = _described(label, kind, measure, taken, turned, needed)
    times = len(items) if spec.sum else 1
    return replace(
        measure,
        name=name,
        label=label,
        level="continuous",
        values=score[:, None],
        categories=(),
        codes=(),
        scores=(),
        typed=(),
        items=(None,),
        range=ends and (ends[0] * times, ends[1] * times),
        mic=spec.mic,
        key=ScoringKey(measure.name, taken, turned, ends, description, rule),
    )


def _described(
    label: str,
    kind: str,
    measure: Measure,
    items: Sequence[str | None],
    reverse: Sequence[str | None],
    needed: int,
) -> str:
    def named(own: Sequence[str | None]) -> str:
        return f"item{'s' * (len(own) > 1)} {listing([item or measure.label for item in own], len(own))}"

    taken = f"the {counted(len(items), 'item')}" if len(items) == len(measure.items) else named(items)
    text = f"{sentence_case(label)} was the {kind} of {taken} of {measure.label}"
    if measure.level == "binary":
        text += f", each scored 1 for “{measure.categories[1]}” and otherwise 0"
    elif measure.level == "ordinal" and len(points := measure.category_points):
        even = len(points) > 2 and (np.diff(points) == 1).all()
        text += (
            ", each scored "
            f"{_span(points[0], points[-1]) if even else listing(list(map(cell_text, points)), 12, 'or')}"
        )
    text += f", with {named(reverse)} reversed" if reverse else ""
    if needed == len(items):
        return f"{text}, and was missing if any was unanswered."
    return f"{text}, and was prorated from the mean of those answered if there were at least {needed}."


def _positions(
    name: str, key: str, given: Sequence[str] | None, measure: Measure, among: Sequence[int]
) -> list[int]:
    known = {folded(measure.items[position] or ""): position for position in among}
    problems = [
        Problem(
            f"'{item}' is not an item of this score."
            + (
                near_name(item, known)
                or f" Use {listing([measure.items[p] or '' for p in among], 12, 'or')}."
            ),
            ("scores", name, key),
        )
        for item in given or ()
        if folded(item) not in known
    ]
    refuse_any(problems, name)
    return sorted({known[folded(item)] for item in given or ()})


def refuse_beyond(measure: Measure, ends: tuple[float, float], key: KeyPath) -> None:
    points = measure.values[measure.answered] if measure.level == "continuous" else measure.category_points
    if len(points) and (points.min() < ends[0] or points.max() > ends[1]):
        text = (
            f"the answers to '{measure.name}' run from {_span(points.min(), points.max())}, beyond this "
            "range. Widen it, or add the stray value to 'missing'."
        )
        raise RefusalError(Problem(text, key))


def _span(low: float, high: float) -> str:
    return f"{cell_text(low)} to {cell_text(high)}"
