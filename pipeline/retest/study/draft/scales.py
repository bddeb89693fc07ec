"""The level, the categories and the missing codes that answers suggest."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from retest.data.cells import cell_key, cell_text, natural_order
from retest.data.coding.private import labels_were_typed
from retest.data.numbers import plain_number
from retest.data.panel import Measure
from retest.data.raw import RawColumn
from retest.results.formatting import listing
from retest.study.draft import names
from retest.study.draft.answers import HIGHEST_POINT, Answers
from retest.study.draft.batteries import Battery
from retest.study.draft.entries import Entry
from retest.study.draft.evidence import sample_rows
from retest.study.draft.wordings import in_natural_order

# A longer rating scale is treated as an amount.
_MOST_ORDINAL_POINTS = 7


def measure_scale(battery: Battery) -> Entry:
    answers = battery.answers
    if mark := next((column.separator for column in battery.asked if column.separator), None):
        guess = f"A cell lists the ticked options, with '{mark}' between them."
        level = Entry({"level": "binary", "split": mark}, {"split": guess})
    elif answers.are_events:
        level = Entry({"level": "binary"})
    elif (first := battery.repeats[0].first.raw).ordered:
        order = [name for name in first.categories if name not in answers.non_answers]
        level = _binary(order) if len(order) == 2 else Entry({"level": "ordinal"})
    elif answers.are_labelled:
        level = _labelled(battery)
    else:
        level = _numbers(battery) if answers.are_numbers else _words(answers)
    return level | missing_codes(answers, [column.raw for column in battery.asked])


def without_order(battery: Battery, measure: Measure, counts: NDArray[np.int64]) -> Entry | None:
    """Nominal, if the numbers are codes: an amount mostly changes by a little, but a code jumps anywhere."""
    answers = battery.answers
    are_codes = 12 <= len(answers.values) <= 100 and (answers.values % 1 == 0).all()
    if measure.level == "nominal" or len(measure.items) > 1 or not (are_codes or _are_numbered(answers)):
        return None
    points = measure.points(np.s_[sample_rows(counts), 0, :6])
    steps = np.abs(points[:, :, None] - points[:, None])[:, *np.triu_indices(points.shape[1], 1)]
    changes, known = steps[steps > 0], points[~np.isnan(points)]
    if not 10 <= len(changes) <= 0.6 * (steps >= 0).sum():
        return None
    by_chance = np.abs(np.random.default_rng(0).permutation(known) - known)
    if changes.mean() - 1 <= 0.7 * (by_chance[by_chance > 0].mean() - 1):
        return None
    return _nominal("The numbers") | missing_codes(answers, [column.raw for column in battery.asked])


def missing_codes(answers: Answers, columns: Sequence[RawColumn]) -> Entry:
    """Those that the file declares on any occasion need no mention."""
    declared = {code for column in columns for code in column.missing_codes}
    found = (*map(cell_text, answers.odd_codes), *sorted(answers.non_answers))
    codes = [code for key, code in {cell_key(code): code for code in found}.items() if key not in declared]
    guess = f"{listing(codes)} mean{'s' * (len(codes) == 1)} no answer."
    return Entry({"missing": codes}, {"missing": guess}) if codes else Entry()


def _labelled(battery: Battery) -> Entry:
    answers = battery.answers
    codes = sorted(answers.labels, key=lambda code: (np.nan_to_num(plain_number(code)), code))
    labels = [answers.labels[code] for code in codes]
    ordered = in_natural_order(labels)
    if len(ordered) < len(labels) and answers.lone and labels_were_typed(answers.labels, answers.lone):
        return _nominal("The answers")
    if len(labels) == 2:
        return _binary(ordered if len(ordered) == 2 else labels)
    if len(ordered) == len(labels):
        in_code_order = labels in (ordered, ordered[::-1]) and not np.isnan(plain_number(codes[0]))
        return _ordinal(labels, is_declared=False) if in_code_order else _ordinal(ordered)
    is_hinted = battery.repeats[0].first.raw.level_hint == "ordinal"
    is_rating = is_hinted or len(battery.repeats) > 2 or 2 * len(ordered) > len(labels)
    if is_rating and len(labels) <= HIGHEST_POINT + 1 and not names.CHOICE.search(battery.stem):
        return _ordinal(labels, is_declared=bool(np.isnan(plain_number(codes[0]))))
    return _nominal("The answers")


def _numbers(battery: Battery) -> Entry:
    values = battery.answers.values
    span = f"The numbers from {cell_text(values[0])} to {cell_text(values[-1])}"
    are_whole = (values % 1 == 0).all()
    if values.tolist() == [1, 2]:
        return _binary(["1", "2"])
    if are_whole and names.CHOICE.search(battery.stem):
        return _nominal(span)
    if are_whole and not battery.answers.are_quantities and values[-1] - values[0] < _MOST_ORDINAL_POINTS:
        guess = f"{span} are in order. If they only name things, write nominal."
        return Entry({"level": "ordinal"}, {"level": guess})
    guess = f"{span} are amounts. If they only name things, write nominal."
    return Entry({"level": "continuous"}, {"level": guess} if are_whole else {})


def _are_numbered(answers: Answers) -> bool:
    """As in '1 = few' and '2nd grade'."""
    numbers = {match[1] for word in answers.words if (match := re.match(r"(\d+)\D", word))}
    return len(numbers) == len(answers.words) > 2


def _words(answers: Answers) -> Entry:
    words = sorted(answers.spellings.values(), key=natural_order)
    ordered = answers.ordered_words
    # A draft that listed what one person typed would have it printed.
    if len(ordered or words) == 2 and (ordered or not answers.lone):
        return _binary(ordered or words)
    if len(ordered) > 2:
        return _ordinal(ordered)
    if _are_numbered(answers):
        return _ordinal(words)
    guess = "The answers have no order. If they have, write ordinal and list the categories."
    return Entry({"level": "nominal"}, {"level": guess})


def _binary(categories: Sequence[str]) -> Entry:
    guess = f"{categories[1]} counts as yes, and {categories[0]} as no. If not, swap them."
    return Entry({"level": "binary", "categories": list(categories)}, {"categories": guess})


def _ordinal(categories: Sequence[str], *, is_declared: bool = True) -> Entry:
    guess = f"The answers run in order from {categories[0]} to {categories[-1]}."
    if not is_declared:
        return Entry({"level": "ordinal"}, {"level": guess})
    values = {"level": "ordinal", "categories": list(categories)}
    return Entry(values, {"categories": f"{guess} Add any that was never chosen."})


def _nominal(subject: str) -> Entry:
    return Entry({"level": "nominal"}, {"level": f"{subject} name things, and have no order."})
