"""What one or several columns hold, as far as a draft needs to know."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from retest.data.account import Account
from retest.data.cells import IS_EVENT, cell_key, cell_text, is_non_answer
from retest.data.coding.doubts import non_answer_labels
from retest.data.coding.durations import minutes
from retest.data.coding.missing import without_missing
from retest.data.coding.private import is_open, lone_words
from retest.data.coding.scale import Question
from retest.data.limits import MAX_CATEGORIES
from retest.data.numbers import likely_missing_codes, read_numbers
from retest.data.raw import Index, RawColumn
from retest.study.draft.wordings import in_natural_order

# Whole numbers up to here are the points of a rating scale.
HIGHEST_POINT = 10


@dataclass(frozen=True)
class Answers:
    """`numbers` are distinct and ascending, and `times` counts each. `words` and `labels` go by `cell_key`.

    The file's missing codes are left out, and so are `non_answers`: words and labels such as "don't know".
    `lone` are the words and labels that only one person gave.
    """

    numbers: NDArray[np.float64]
    times: NDArray[np.float64]
    words: Counter[str]
    spellings: Mapping[str, str]
    labels: Mapping[str, str]
    non_answers: frozenset[str]
    lone: frozenset[str]

    @classmethod
    def pooled(cls, parts: Iterable[Self]) -> Self:
        parts = list(parts)
        numbers, position = np.unique(np.concatenate([part.numbers for part in parts]), return_inverse=True)
        return cls(
            numbers,
            np.bincount(position, np.concatenate([part.times for part in parts])).astype(float),
            sum((part.words for part in parts), Counter()),
            {key: text for part in reversed(parts) for key, text in part.spellings.items()},
            {key: label for part in parts for key, label in part.labels.items()},
            frozenset().union(*(part.non_answers for part in parts)),
            frozenset().union(*(p.lone for p in parts)).difference(*(p.words.keys() - p.lone for p in parts)),
        )

    @property
    def given(self) -> int:
        return int(self.times.sum()) + self.words.total()

    @property
    def are_numbers(self) -> bool:
        return bool(self.labels) or self.times.sum() > self.words.total()

    @cached_property
    def odd_codes(self) -> list[float]:
        """Unlabelled numbers that look like codes for no answer."""
        odd = set(likely_missing_codes(self.numbers))
        rest = self.numbers[~np.isin(self.numbers, list(odd))]
        if _are_points(rest[rest >= 0]) and (self.numbers % 1 == 0).all():
            is_bipolar = -1 in self.numbers and rest.max() <= 1 - self.numbers[self.numbers > -7].min()
            low = self.numbers[self.numbers < (-6 if is_bipolar else 0)]
            odd = {*(code for code in odd if code > 0), *low, *_odd_high_points(self.numbers, self.times)}
        return sorted(code for code in odd if cell_key(code) not in self.labels)

    @cached_property
    def values(self) -> NDArray[np.float64]:
        return self.numbers[~np.isin(self.numbers, self.odd_codes)]

    @cached_property
    def are_events(self) -> bool:
        """No and yes, in words, in labels or as 0 and 1."""
        if not self.given or len(self.values) > 2:
            return False
        codes = [*self.words, *map(cell_key, self.values.tolist()), *self.labels]
        return all(cell_key(self.labels.get(code, code)) in IS_EVENT for code in codes)

    @property
    def are_quantities(self) -> bool:
        return self.are_numbers and not self.are_labelled and not _are_points(self.values)

    @cached_property
    def are_labelled(self) -> bool:
        """Not if only the ends of a scale have labels."""
        return len(self.labels) > 1 and all(cell_key(value) in self.labels for value in self.values)

    @cached_property
    def ordered_words(self) -> list[str]:
        """The words from lowest to highest, if a known wording holds all but a slip of the pen."""
        ordered = in_natural_order(self.words) if len(self.words) < 30 else []
        known = sum(self.words[word] for word in ordered)
        return [self.spellings[word] for word in ordered] if known >= 0.98 * self.given else []

    @property
    def are_closed(self) -> bool:
        """Whether people chose from a scale, and so cannot have typed anything personal."""
        return self.are_events or bool(self.ordered_words) or (self.are_numbers and not self.are_quantities)

    @property
    def are_open(self) -> bool:
        known = in_natural_order(self.labels.values() or self.words) if 0 < len(self.lone) < 30 else []
        return is_open(self.words, self.labels, self.lone - set(known), self.given)

    def resemble(self, other: "Answers") -> bool:
        """Whether both could be answers to one question."""
        if self.are_events and other.are_events:
            return True
        if self.are_numbers and other.are_numbers and len(self.values) and len(other.values):
            return bool(self.values[0] <= other.values[-1] + 1 and other.values[0] <= self.values[-1] + 1)
        both = Answers.pooled([self, other])
        return bool(self.words.keys() & other.words.keys() or both.ordered_words)


def read_answers(raw: RawColumn, person: Index, counts: Index | None) -> tuple[Answers, NDArray[np.float64]]:
    """Also gives a number for each cell by which columns can be correlated: NaN if it is no answer."""
    question = Question(name=raw.name, key=("data",), level="nominal", columns=[raw], items=[None])
    (column,) = without_missing(question, Account()).columns
    non_answers = set(non_answer_labels(column.value_labels))
    labels = {code: label for code, label in column.value_labels.items() if code not in non_answers}
    numbers = column.readings[0].copy()
    for position in np.flatnonzero(np.isnan(numbers)).tolist():
        numbers[position] = minutes(column.cells[position])
    tally = np.bincount(column.index, counts, len(numbers))
    code_of = {cell_key(label): code for code, label in column.value_labels.items()}
    words: Counter[str] = Counter()
    spellings: dict[str, str] = {}
    keys: dict[int, str] = {}
    for position in np.flatnonzero(np.isnan(numbers))[: 2 * MAX_CATEGORIES].tolist():
        text = cell_text(column.cells[position])
        key = code_of.get(cell_key(text), cell_key(text))
        if text and is_non_answer(text):
            non_answers.add(text)
        elif text and key not in non_answers:
            words[key] += int(tally[position])
            spellings.setdefault(key, text)
            keys[position] = key
    unanswered = np.isin(numbers, read_numbers(sorted(non_answers))[0])
    kept = ~np.isnan(numbers) & ~unanswered
    lone = lone_words(column, person) if counts is None and (words or labels) else frozenset()
    counted = numbers[kept], tally[kept].astype(float)
    answers = Answers.pooled([Answers(*counted, words, spellings, labels, frozenset(non_answers), lone)])
    ranks = {cell_key(word): rank for rank, word in enumerate(answers.ordered_words)} | IS_EVENT
    places = numbers.copy()
    # Words in no order are scattered along the line, each in the same spot in every column.
    places[list(keys)] = [ranks.get(key, crc32(key.encode(errors="replace")) % 97) for key in keys.values()]
    return answers, np.where(unanswered | np.isin(numbers, answers.odd_codes), np.nan, places)


def _are_points(numbers: NDArray[np.float64]) -> bool:
    return bool(len(numbers) and np.abs(numbers).max() <= HIGHEST_POINT and (numbers % 1 == 0).all())


def _odd_high_points(numbers: NDArray[np.float64], times: NDArray[np.float64]) -> list[float]:
    """8 and 9 past a gap at the top of a rating scale, or a rare slip among zeros and ones."""
    kept = (numbers >= 0) & (numbers <= HIGHEST_POINT)
    points, times = numbers[kept], times[kept]
    if {0, 1} <= set(points) and times[points > 1].sum() <= min(2, times.sum() / 100):
        return list(points[points > 1].tolist())
    high = points[points >= (8 if 7 not in points else 9)]
    low = points[: len(points) - len(high)]
    is_apart = 9 in high and 10 not in high and len(low) > 1 and high[0] - low[-1] > 1
    return list(high.tolist()) if is_apart and (np.diff(low) == 1).all() and times.sum() >= 30 else []
