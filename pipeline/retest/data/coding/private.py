"""Words that only one person typed, which could name them and must reach no report."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import count, pairwise
from typing import TypeVar

import numpy as np

from retest.data.account import Account
from retest.data.cells import IS_EVENT, cell_key, folded, is_non_answer
from retest.data.coding.scale import Question
from retest.data.limits import MAX_CATEGORIES
from retest.data.numbers import is_number
from retest.data.panel import Coded
from retest.data.raw import Index, RawColumn, factorize
from retest.results.formatting import counted
from retest.results.words import words

# What most people write under an open question.
_NOTHING = re.compile(
    r"no|nope|nil|none|nothing.*|no (?:comments?|thanks)|nein|nichts|keine|rien|non|nada|없음"
)

Answers = TypeVar("Answers", bound=Coded)


def without_lone_words(coded: Answers, question: Question, account: Account) -> Answers:
    """The same categories, but those that one person typed go by a number. So no result changes."""
    if question.categories or coded.level == "continuous":
        return coded
    labels = {code: label for column in question.columns for code, label in column.value_labels.items()}
    words = [p for p, name in enumerate(coded.categories) if is_typed(name)]
    if not words:
        return coded
    people = np.arange(len(coded.values))
    shared = _are_shared(coded.values.reshape(len(people), -1), people, len(coded.categories))
    lone = {position for position in words if not shared[position]}
    if not labels_were_typed(labels, [coded.categories[position] for position in lone]):
        lone = {position for position in lone if cell_key(coded.codes[position]) not in labels}
    shown = withheld(coded.categories, lone, coded.label, "categories", account)
    return replace(coded, categories=shown, typed=coded.categories) if lone else coded


def lone_words(column: RawColumn, person: Index) -> frozenset[str]:
    """The keys of the words, and the value labels, that only one person has in a column."""
    if len(column.cells) > 2 * MAX_CATEGORIES:
        return frozenset()  # So many different words are no scale anyway.
    texts, text_of = factorize([column.value_labels.get(key, key) for key in map(cell_key, column.cells)])
    shared = _are_shared(text_of[column.index][:, None], person, len(texts))
    words = (text for text, is_shared in zip(texts, shared, strict=True) if not is_shared)
    return frozenset(text for text in words if is_typed(text) and not is_non_answer(text))


def withheld(
    names: Sequence[str], lone: Collection[int], subject: str, key: str, account: Account
) -> tuple[str, ...]:
    if lone:
        account.remarks.append(
            f"In {subject}, {counted(len(lone), 'answer')} that no two {words().people} gave "
            f"{'is' if len(lone) == 1 else 'are'} shown as a numbered 'rare answer', since the words could "
            f"identify someone. To show them, list the '{key}'."
        )
    numbers = count(1)
    return tuple(f"rare answer {next(numbers)}" if p in lone else name for p, name in enumerate(names))


def is_typed(text: str) -> bool:
    """Numbers, single letters and the words for yes and no are nobody's own."""
    return len(text) > text.isascii() and not is_number(text) and cell_key(text) not in IS_EVENT


def labels_were_typed(labels: Mapping[str, str], lone: Iterable[str]) -> bool:
    """Whether value labels were made from typed text, and not from a questionnaire's list of options.

    AUTORECODE, encode and factor number the texts in alphabetical order. Failing that, sentences that one
    person chose give it away.
    """
    if not labels or not all(code.isdigit() for code in labels):
        return False
    texts = [labels[code] for code in sorted(labels, key=int)]
    is_sorted = any(all(a <= b for a, b in pairwise(order)) for order in (texts, map(folded, texts)))
    sentences = [text for text in lone if _is_sentence(text)]
    is_telling = (
        len(texts) > 3 or bool(sentences) or any(_NOTHING.fullmatch(cell_key(text)) for text in texts)
    )
    return (is_sorted and is_telling) or len(sentences) >= max(2, len(texts) / 3)


def is_open(words: Mapping[str, int], labels: Mapping[str, str], lone: Collection[str], given: int) -> bool:
    """Whether people answered in their own words, even if most wrote "nothing"."""
    has_sentences = any(map(_is_sentence, lone))
    if labels:
        return (has_sentences or 2 * len(lone) > len(labels)) and labels_were_typed(labels, lone)
    said = [word for word in words if not _NOTHING.fullmatch(word)]
    are_few = 2 * sum(words[word] for word in said) < given
    return 2 * sum(words.values()) >= given and 2 * len(lone) > len(said) and (are_few or has_sentences)


def _is_sentence(text: str) -> bool:
    return text.count(" ") >= 3 or len(text) > 30


def _are_shared(values: Index, people: Index, categories: int) -> list[bool]:
    """For each category, whether two people gave it. One who gave it twice is still one."""
    holder = np.full(categories + 1, -1)
    shared = np.zeros(len(holder), bool)
    for column in values.T:
        holder[column] = people
    for column in values.T:
        shared[column[holder[column] != people]] = True
    return list(shared[:-1])
