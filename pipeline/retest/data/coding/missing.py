"""Which cells are no answer: blanks, markers such as NA, and the missing codes of the study and the file."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from retest.data.account import Account
from retest.data.cells import BLANKS, FORMULA_ERRORS, MARKERS, cell_key
from retest.data.coding.scale import Question
from retest.data.numbers import plain_number
from retest.data.raw import RawColumn

# The reason of a plain blank, which is not counted here.
_BLANK = ""


def without_missing(
    question: Question, account: Account, weights: NDArray[np.int64] | None = None
) -> Question:
    """The question with "" for each cell that is no answer, and no missing code as a category or label.

    `weights` are the people in each row of a frequency table.
    """
    study = _Codes.of_study(question)
    in_file = _Codes.in_file(question.columns, study)
    categories = {
        code: label
        for code, label in question.categories.items()
        if not (study.hold(cell_key(code)) or in_file.hold(cell_key(code)))
    }
    labels = {label for column in question.columns for label in column.value_labels.values()}
    labels = {label for label in labels if cell_key(label) not in in_file.keys}
    answers = frozenset(map(cell_key, filter(None, [*categories, *categories.values(), *labels])))
    # Categorical items share one scale; the items of a continuous measure may each have their own range.
    by_item = {item: _Codes.in_file(columns, study) for item, columns in question.columns_by_item().items()}
    lost: Counter[str] = Counter()
    columns = []
    for item, column in zip(question.items, question.columns, strict=True):
        shared = by_item[item] if question.level == "continuous" else in_file
        rule = _Rule(column, study, _Codes.in_file([column], study), shared, answers)
        reasons = rule.reasons()
        columns.append(rule.blanked(reasons))
        if any(reasons.values()):
            tally = np.bincount(column.index, weights)
            for position, reason in reasons.items():
                lost[reason] += int(tally[position])
    for reason in sorted(filter(None, lost)):
        account.leave_out(reason, lost[reason], "answers", question.name)
    return replace(question, columns=columns, categories=categories)


@dataclass(frozen=True)
class _Codes:
    """Missing codes: the keys of the codes and of their labels, and ranges of numbers."""

    keys: frozenset[str]
    ranges: frozenset[tuple[float, float]] = frozenset()

    @classmethod
    def of_study(cls, question: Question) -> Self:
        named = _keys(question.missing)
        pairs = (_keys(pair) for pair in question.categories.items())
        return cls(named.union(*(pair for pair in pairs if pair & named)))

    @classmethod
    def in_file(cls, columns: Sequence[RawColumn], study: Self) -> Self:
        """Those that the file declares. A value label and its code are missing together."""
        names: set[str] = set()
        for column in columns:
            declared = cls(column.missing_codes | study.keys, frozenset(column.missing_ranges))
            names |= column.missing_codes
            for code, label in column.value_labels.items():
                if declared.hold(code) or cell_key(label) in study.keys:
                    names |= {code, label} if np.isnan(plain_number(label)) else {code}
        return cls(_keys(names), frozenset(each for column in columns for each in column.missing_ranges))

    def hold(self, key: str) -> bool:
        return key in self.keys or any(low <= plain_number(key) <= high for low, high in self.ranges)


@dataclass(frozen=True)
class _Rule:
    """`shared` are the codes that the file declares for related columns: often only one occasion has them.

    `answers` are the keys that the study file or a value label makes a category.
    """

    column: RawColumn
    study: _Codes
    own: _Codes
    shared: _Codes
    answers: frozenset[str]

    def reasons(self) -> dict[int, str]:
        """The position of each cell that is no answer, with its reason."""
        cells = self.column.cells
        numbers, _ = self.column.readings
        named = [
            plain_number(key) for key in {*self.study.keys, *self.shared.keys, *self.column.value_labels}
        ]
        suspect = np.isnan(numbers) | np.isin(numbers, named)
        for low, high in self.shared.ranges:
            suspect |= (low <= numbers) & (numbers <= high)
        found = {
            position: self._reason(
                cell_key(cells[position] if np.isnan(numbers[position]) else numbers[position])
            )
            for position in np.flatnonzero(suspect).tolist()
        }
        # Two ticks, as in 2,3, are named as they were typed.
        if ticks := {key for key in self.study.keys if "," in key}:
            found |= {p: self._reason(key) for p, key in enumerate(map(cell_key, cells)) if key in ticks}
        return {position: reason for position, reason in found.items() if reason is not None}

    def blanked(self, positions: Iterable[int]) -> RawColumn:
        cells = list(self.column.cells)
        for position in positions:
            cells[position] = ""
        labels = {key: text for key, text in self.column.value_labels.items() if self._reason(key) is None}
        if cells == self.column.cells and labels == self.column.value_labels:
            return self.column  # It has read its numbers already.
        return replace(self.column, cells=cells, value_labels=labels)

    def _reason(self, key: str) -> str | None:
        label = self.column.value_labels.get(key)
        if label:
            borrowed = np.isnan(plain_number(label)) and cell_key(label) in self.shared.keys
        else:
            borrowed = self.shared.hold(key) and key not in self.answers
        if borrowed or self.study.hold(key) or self.own.hold(key):
            is_named = key in self.study.keys or key in self.shared.keys
            return f"missing code {key}" if is_named else "in a range of missing codes"
        if key in self.answers or (label and key):
            return None
        if key in MARKERS:
            return f"marked {key if key.startswith('.') else key.upper()}"
        return "formula error" if key in FORMULA_ERRORS else _BLANK if key in BLANKS else None


def _keys(names: Iterable[str]) -> frozenset[str]:
    """A number goes by its value, so that the code 99.90 finds the cell 99.9."""
    numbers = ((name, plain_number(name)) for name in names if name)
    return frozenset(cell_key(name if np.isnan(number) else number) for name, number in numbers)
