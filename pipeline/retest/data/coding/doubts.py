"""Undeclared values that would give a wrong result if they were taken as they stand."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from retest.data.account import Account, refuse_any
from retest.data.cells import IS_EVENT, cell_key, cell_text, is_non_answer, quoted
from retest.data.coding.observed import Observed
from retest.data.coding.scale import Question
from retest.data.coding.wording import carry_their_order
from retest.data.numbers import is_number, likely_missing_codes, plain_number
from retest.errors import Problem, RefusalError
from retest.results.formatting import listing


def non_answer_labels(labels: Mapping[str, str]) -> dict[str, str]:
    """Those that say so, and in any language those of codes such as 9 that stand apart from the scale."""
    codes = np.array([plain_number(code) for code in labels])
    known = codes[~np.isnan(codes)]
    is_bipolar = len(known) and known.min() == -known.max()
    apart = set(map(cell_key, likely_missing_codes(known))) if len(known) > 3 and not is_bipolar else set()
    return {code: label for code, label in labels.items() if is_non_answer(label) or code in apart}


def without_non_answers(question: Question) -> Question:
    """A 9 labelled "don't know" would be the top of a scale. It is refused, or dropped if nobody gave it."""
    labels = {
        code: label
        for column in question.columns
        for code, label in non_answer_labels(column.value_labels).items()
        if plain_number(code) not in map(plain_number, question.valid) or np.isnan(plain_number(code))
    }
    if not labels:
        return question
    problems, columns = [], []
    for column in question.columns:
        if cells := [position for position, cell in enumerate(column.cells) if cell_key(cell) in labels]:
            problems.append(
                f"{column.cite(cells)} is labelled {quoted(labels[cell_key(column.cells[cells[0]])])}, and "
                f"would count as a point on the scale of '{question.name}'. Add it to 'missing'; if it is "
                "such a point, to 'valid'."
            )
        kept = {code: label for code, label in column.value_labels.items() if code not in labels}
        columns.append(replace(column, value_labels=kept))
    refuse_any(problems, question.name)
    return replace(question, columns=columns)


def check_observed(observed: Observed, account: Account) -> None:
    """For a nominal or ordinal scale whose categories the study file does not give."""
    question = observed.question
    _check_odd_codes(observed, account)
    if question.is_measure and question.level == "ordinal":
        _refuse_words_among_numbers(observed)
        _refuse_unordered_words(observed)
    else:
        _refuse_codes_against_words(observed)
        _remark_on_letter_case(observed, account)


def odd_codes(question: Question, numbers: NDArray[np.float64]) -> list[float]:
    """Likely missing codes that the study file does not vouch for."""
    valid = set(map(plain_number, question.valid))
    return [code for code in likely_missing_codes(numbers) if code not in valid]


def remark_on_odd_codes(question: Question, codes: Sequence[float], account: Account) -> None:
    if codes:
        account.doubt(
            f"In {question.name}, what lies apart from the other values was read as an answer: "
            f"{listing([cell_text(code) for code in codes])}. If it means no answer, add it to 'missing'; "
            "if it is real, to 'valid'."
        )


def _check_odd_codes(observed: Observed, account: Account) -> None:
    """An unlabelled 9 beside labelled answers is a stray code. Without labels it may be an answer."""
    name = observed.question.name
    odd = odd_codes(observed.question, np.array([plain_number(code) for code in observed.codes()]))
    if len(observed.labels) > 1:
        strays = {*map(cell_key, odd), *_off_the_scale(observed)} - observed.labels.keys()
        problems = [
            f"{place} has no value label, and lies apart from the answers to '{name}' that have one. Add it "
            "to 'missing' if it is no answer, or else list all the 'categories'."
            for place in observed.cite(strays)
        ]
        refuse_any(problems, name)
    remark_on_odd_codes(
        observed.question, [code for code in odd if cell_key(code) in observed.spellings], account
    )


def _off_the_scale(observed: Observed) -> list[str]:
    """The codes of an ordinal scale that a gap separates from its labelled part."""
    if observed.question.level != "ordinal":
        return []
    codes = [code for code in observed.codes() if not np.isnan(plain_number(code))]
    stretch = np.cumsum(np.diff([plain_number(code) for code in codes], prepend=-np.inf) > 1)
    labelled = stretch[[code in observed.labels for code in codes]]
    return [
        code
        for code, own in zip(codes, stretch, strict=True)
        if len(labelled) and not labelled[0] <= own <= labelled[-1]
    ]


def _remark_on_letter_case(observed: Observed, account: Account) -> None:
    """AA, Aa and aa may be three genotypes. A longer word in two cases is one answer."""
    common: dict[str, set[str]] = {}
    for column, keys in zip(observed.question.columns, observed.keys, strict=True):
        for cell, key, rows in zip(column.cells, keys, np.bincount(column.index).tolist(), strict=True):
            if len(key) == 2 and key.isalpha() and key not in IS_EVENT and rows > 2:
                common.setdefault(key, set()).add(cell_text(cell))
    for spellings in (sorted(own) for own in common.values() if len(own) > 1):
        account.doubt(
            f"In {observed.question.name}, {listing(spellings)} were read as one answer. If they differ, "
            "list each under 'categories'."
        )


def _refuse_codes_against_words(observed: Observed) -> None:
    """Codes in one column and their labels in another would never agree."""
    question = observed.question
    kinds = {}
    for column, keys in zip(question.columns, observed.keys, strict=True):
        kinds[frozenset(is_number(key) for key in keys if key)] = column
    numbers, words = kinds.get(frozenset([True])), kinds.get(frozenset([False]))
    if numbers and words:
        text = (
            f"column '{numbers.name}' of {numbers.file} holds numbers, but column '{words.name}' of "
            f"{words.file} holds words. Say which is which, as in categories: {{1: first, 2: second}}."
        )
        raise RefusalError(Problem(text, question.key))


def _refuse_words_among_numbers(observed: Observed) -> None:
    name, codes = observed.question.name, observed.codes()
    words = [code for code in codes if np.isnan(plain_number(code))]
    problems = [
        f"{place} has no place among the numbers of '{name}', which is ordinal. Correct the cell, add the "
        "value to 'missing' if it is no answer, or list the 'categories' in order."
        for place in observed.cite(words if len(words) < len(codes) else ())
    ]
    refuse_any(problems, name)


def _refuse_unordered_words(observed: Observed) -> None:
    """The alphabet puts high before low. Only numbered words and consecutive letters carry their order."""
    question = observed.question
    words = [code for code in observed.codes() if not is_number(code)]
    problems = [
        f"{place} would count as a point on the scale of '{question.name}'. Add it to 'missing'; if it is "
        "such a point, list the 'categories' in order."
        for place in observed.cite(filter(is_non_answer, words))
    ]
    refuse_any(problems, question.name)
    if not carry_their_order(words):
        answers = listing([quoted(observed.name(word)) for word in words])
        text = (
            f"the answers {answers} in {question.columns[0].file} have no order of their own. List them "
            "under 'categories', from lowest to highest."
        )
        raise RefusalError(Problem(text, question.key))
