"""The level, the categories and the missing codes that answers suggest."""

import re
from collections.abc import Sequence

import numpy as np

from retest.data.cells import cell_key, cell_text, natural_order
from retest.data.coding.private import labels_were_typed
from retest.data.numbers import plain_number
from retest.data.raw import RawColumn
from retest.results.formatting import listing
from retest.study.draft import names
from retest.study.draft.answers import HIGHEST_POINT, Answers
from retest.study.draft.batteries import Battery
from retest.study.draft.entries import Entry
from retest.study.draft.wordings import in_natural_order

# A longer rating scale is treated as an amount.
_MOST_ORDINAL_POINTS = 7


def measure_scale(battery: Battery) -> Entry:
    answers = battery.answers
    if answers.are_events:
        level = Entry({"level": "binary"})
    elif (first := battery.repeats[0].first.raw).ordered:
        order = [name for name in first.categories if name not in answers.non_answers]
        level = _binary(order) if len(order) == 2 else Entry({"level": "ordinal"})
    elif answers.are_labelled:
        level = _labelled(battery)
    else:
        level = _numbers(battery) if answers.are_numbers else _words(answers)
    return level | missing_codes(
        answers, [c.raw for repeat in battery.repeats for c in repeat.columns.values()]
    )


def missing_codes(answers: Answers, columns: Sequence[RawColumn]) -> Entry:
    """Those that the file declares on any occasion need no mention."""
    declared = {code for column in columns for code in column.missing_codes}
    by_key = {
        cell_key(code): code for code in (*map(cell_text, answers.odd_codes), *sorted(answers.non_answers))
    }
    codes = [code for key, code in by_key.items() if key not in declared]
    if not codes:
        return Entry()
    return Entry(
        {"missing": codes}, {"missing": f"{listing(codes)} mean{'s' * (len(codes) == 1)} no answer."}
    )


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
    is_rating = (
        battery.repeats[0].first.raw.level_hint == "ordinal"
        or len(battery.repeats) > 2
        or 2 * len(ordered) > len(labels)
    )
    if is_rating and len(labels) <= HIGHEST_POINT + 1 and not names.CHOICE.search(battery.stem):
        return _ordinal(labels, is_declared=bool(np.isnan(plain_number(codes[0]))))
    return _nominal("The answers")


def _numbers(battery: Battery) -> Entry:
    values = battery.answers.values
    span = f"The numbers from {cell_text(values[0])} to {cell_text(values[-1])}"
    are_whole = (values % 1 == 0).all()
    if values.tolist() == [1, 2]:
        return _binary(["1", "2"])
    if are_whole and (names.CHOICE.search(battery.stem) or _changes_ignore_distance(battery)):
        return _nominal(span)
    if are_whole and not battery.answers.are_quantities and values[-1] - values[0] < _MOST_ORDINAL_POINTS:
        return Entry(
            {"level": "ordinal"}, {"level": f"{span} are in order. If they only name things, write nominal."}
        )
    guess = f"{span} are amounts. If they only name things, write nominal."
    return Entry({"level": "continuous"}, {"level": guess} if are_whole else {})


def _changes_ignore_distance(battery: Battery) -> bool:
    """People who change a code jump anywhere. An amount mostly changes by a little."""
    columns = list(battery.repeats[0].columns.values())
    if len(columns) < 2 or len(battery.repeats) > 1 or columns[0].raw.rows is not columns[1].raw.rows:
        return False
    pairs = np.array([column.sample() for column in columns[:2]])
    first, second = pairs[:, ~np.isnan(pairs).any(axis=0)]
    changed = first != second
    if not 12 <= len(battery.answers.values) <= 100 or not 10 <= changed.sum() <= 0.6 * len(changed):
        return False
    by_chance = np.abs(first[:500, None] - second[:500]).mean()
    return bool(np.abs(first - second)[changed].mean() > 0.75 * by_chance)


def _words(answers: Answers) -> Entry:
    words = sorted(answers.spellings.values(), key=natural_order)
    ordered = answers.ordered_words
    # A draft that listed what one person typed would have it printed.
    if len(ordered or words) == 2 and (ordered or not answers.lone):
        return _binary(ordered or words)
    if len(ordered) > 2:
        return _ordinal(ordered)
    numbers = {match[1] for word in words if (match := re.match(r"(\d+) ?[-=.:)(] ?\D", word))}
    if len(numbers) == len(words) > 2:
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
    return Entry(values, {"categories": f"{guess} Add any that nobody chose."})


def _nominal(subject: str) -> Entry:
    return Entry({"level": "nominal"}, {"level": f"{subject} name things, and have no order."})
