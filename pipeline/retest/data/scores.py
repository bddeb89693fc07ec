"""Sums and means of a measure's items."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from retest.data.account import Account, refuse_any
from retest.data.cells import cell_text, folded
from retest.data.panel import Measure, ScoringKey
from retest.data.spec import ScoreSpec
from retest.errors import Problem, RefusalError, near_name
from retest.results.formatting import counted, listing


def build_score(
    name: str, spec: ScoreSpec, measure: Measure, counts: NDArray[np.int64], account: Account
) -> Measure:
    """A prorated sum is the mean of the answered items times the number of items."""
    items = _positions(name, "items", spec.items, measure, range(len(measure.items))) or range(
        len(measure.items)
    )
    reverse = set(_positions(name, "reverse", spec.reverse, measure, items))
    needed = spec.min_answered or len(items)
    if needed > len(items):
        text = f"the score has only {counted(len(items), 'item')}. Use that number or less."
        raise RefusalError(Problem(text, ("scores", name, "min_answered")))
    ends = _ends(name, spec, measure, account) if reverse else 0.0
    total = np.zeros((len(counts), len(measure.occasions)))
    answered = np.zeros(total.shape, np.intp)
    for item in items:
        numbers = measure.points(np.s_[:, item])
        given = ~np.isnan(numbers)
        total += np.where(given, ends - numbers if item in reverse else numbers, 0)
        answered += given
    enough = answered >= needed
    divisor = np.where(enough, answered, np.nan)
    score = total * (len(items) / divisor) if spec.sum else total / divisor
    lost = ((answered > 0) & ~enough).any(axis=1)
    reason = f"fewer than {needed} items answered" if needed < len(items) else "an item unanswered"
    account.leave_out(f"no score on an occasion: {reason}", int(counts[lost].sum()), "people", name)
    if prorated := int(counts[(enough & (answered < len(items))).any(axis=1)].sum()):
        account.remarks.append(
            f"For {counted(prorated)}, {spec.label or name} was prorated from the items answered."
        )
    return Measure(
        name=name,
        label=spec.label or name,
        level="continuous",
        values=score[:, None],
        items=(None,),
        occasions=measure.occasions,
        item_labels=measure.item_labels,
        key=ScoringKey(
            measure.name, *(tuple(measure.items[at] for at in sorted(own)) for own in (items, reverse))
        ),
    )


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


def _ends(name: str, spec: ScoreSpec, measure: Measure, account: Account) -> float:
    """The lowest plus the highest possible answer, from which a reversed answer is taken."""
    points = measure.values[measure.answered] if measure.level == "continuous" else measure.category_points
    if not len(points):
        return 0.0
    low, high = sorted(spec.range or (points.min(), points.max()))
    if points.min() < low or points.max() > high:
        text = (
            f"the answers to '{measure.name}' run from {_span(points.min(), points.max())}, beyond this "
            "range. Widen it, or add the stray value to 'missing'."
        )
        raise RefusalError(Problem(text, ("scores", name, "range")))
    reversed_items = listing([measure.item_name(item) for item in spec.reverse])
    account.remarks.append(
        f"Reversed in {spec.label or name}, on a scale from {_span(low, high)}: {reversed_items}."
    )
    return float(low + high)


def _span(low: float, high: float) -> str:
    return f"{cell_text(low)} to {cell_text(high)}"
