"""The two categories of an undeclared binary scale, with the event second."""

from collections import Counter

import numpy as np

from retest.data.account import Account, refuse_any
from retest.data.cells import EVENT_PAIRS, IS_EVENT, cell_key, quoted
from retest.data.coding.observed import Observed
from retest.data.coding.scale import Scale
from retest.errors import Problem, RefusalError
from retest.results.formatting import listing


def binary_scale(observed: Observed, account: Account) -> Scale:
    question, codes = observed.question, observed.codes()
    events = _events(observed)
    if events and observed.spellings.keys() <= events.keys():
        _remark_on_ticks(observed, events, account)
        return observed.scale(_pair(observed, events), {code: int(event) for code, event in events.items()})
    # A label that nobody chose, such as "don't know", is no third category.
    if len(codes) > 2 and len(observed.spellings) == 2:
        codes = [code for code in codes if code in observed.spellings]
    if not codes:
        return observed.scale(["0", "1"])
    if len(codes) == 2 and (not question.is_measure or set(codes) <= observed.labels.keys()):
        if question.is_measure:
            account.remarks.append(
                f"The event of {question.name} is '{observed.name(codes[1])}', its second label."
            )
        return observed.scale(codes)
    if len(codes) > 2:
        _refuse_strays(
            observed, _pair(observed, events) if len(set(events.values())) == 2 else _commonest(observed)
        )
    shown = listing([quoted(observed.name(code)) for code in codes])
    example = "{1: no, 2: yes}" if set(codes) <= {"1", "2"} else "[absent, present]"
    text = (
        f"{question.columns[0].file} holds {shown} for '{question.name}', which does not say what the event "
        f"is. Give both 'categories' with the event second, as in categories: {example}."
    )
    raise RefusalError(Problem(text, question.key))


def _remark_on_ticks(observed: Observed, events: dict[str, bool], account: Account) -> None:
    """Survey tools write a ticked box as 1, and leave an unticked one as empty as one never shown."""
    if {events[code] for code in observed.spellings} == {True} and any("" in keys for keys in observed.keys):
        account.doubt(
            f"Every answer to {observed.question.name} is the event, and empty cells were read as no answer. "
            "If they are unticked boxes, fill them with 0."
        )


def _events(observed: Observed) -> dict[str, bool]:
    """Whether each code is the event, for those that say so. Labels of no and yes overrule the codes."""
    labelled = {
        code: IS_EVENT[key] for code, label in observed.labels.items() if (key := cell_key(label)) in IS_EVENT
    }
    words = {code: IS_EVENT[code] for code in observed.codes() if code in IS_EVENT}
    if any(IS_EVENT.get(code) != event for code, event in labelled.items()):
        words = {code: event for code, event in words.items() if not code.isdigit()}
    elif "0" not in words and not labelled and observed.labels.keys() - {"1"}:
        # Labels on 1 and 2: that nobody chose 2 does not make 1 the event.
        return {}
    return words | labelled


def _pair(observed: Observed, events: dict[str, bool]) -> list[str]:
    """The code that stands for each category. If everyone gave one answer, the other is its usual partner."""
    words = [word for pair in EVENT_PAIRS for word in pair]
    ranked = sorted(
        events, key=lambda code: (code not in observed.labels, words.index(code) if code in words else 0)
    )
    usual = next(
        pair for pair in EVENT_PAIRS if ranked[0] in pair or cell_key(observed.name(ranked[0])) in pair
    )
    return [next((code for code in ranked if events[code] == event), usual[event]) for event in (False, True)]


def _commonest(observed: Observed) -> list[str]:
    tally: Counter[str] = Counter()
    for column, keys in zip(observed.question.columns, observed.keys, strict=True):
        for key, rows in zip(keys, np.bincount(column.index).tolist(), strict=True):
            tally[key] += rows
    return sorted(observed.codes(), key=lambda code: -tally[code])[:2]


def _refuse_strays(observed: Observed, pair: list[str]) -> None:
    name = observed.question.name
    events = _events(observed).keys()
    known = events if events >= set(pair) else set(pair)
    answers = listing([quoted(observed.name(code)) for code in pair])
    problems = [
        f"{place} is a third answer to '{name}', which is binary with {answers}. Correct the cell, add the "
        "value to 'missing' if it is no answer, or change 'level'."
        for place in observed.cite(observed.spellings.keys() - known)
    ]
    refuse_any(problems, name)
