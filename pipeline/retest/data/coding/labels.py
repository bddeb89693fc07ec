"""The value labels of several columns, taken together."""

from collections import Counter
from collections.abc import Sequence

from retest.data.cells import cell_key, quoted
from retest.data.coding.scale import Question
from retest.data.raw import RawColumn
from retest.errors import Problem, RefusalError


def agreed_labels(columns: Sequence[RawColumn]) -> dict[str, str]:
    """Each code's label, from whichever column has one; none at all if columns word a code differently."""
    labels: dict[str, str] = {}
    for column in columns:
        for key, label in column.value_labels.items():
            known = labels.setdefault(key, label)
            if known != label and cell_key(known) != cell_key(label):
                return {}
    return labels


def refuse_conflicting_labels(question: Question) -> None:
    """Items may have their own labels. No label may change its code, nor an item's code its label."""
    by_code: dict[tuple[str | None, str], RawColumn] = {}
    by_label: dict[str, tuple[str, RawColumn]] = {}
    for item, column in zip(question.items, question.columns, strict=True):
        for code, label in column.value_labels.items():
            twin = by_code.setdefault((item, code), column)
            other_code, other = by_label.setdefault(cell_key(label), (code, column))
            if cell_key(twin.value_labels[code]) != cell_key(label):
                raise _conflict(question, twin, code, column, code)
            if cell_key(other.value_labels.get(code, "")) != cell_key(label):
                raise _conflict(question, other, other_code, column, code)


def distinct_names(names: Sequence[str], codes: Sequence[str]) -> tuple[str, ...]:
    """Two codes with one label stay two categories, each named with its code."""
    times = Counter(names)
    return tuple(
        f"{name} ({code})" if times[name] > 1 else name for name, code in zip(names, codes, strict=True)
    )


def _conflict(
    question: Question, first: RawColumn, first_code: str, second: RawColumn, code: str
) -> RefusalError:
    said = [
        f"{key} is {quoted(column.value_labels[key])} in column '{column.name}' of {column.file}"
        for column, key in ((first, first_code), (second, code))
    ]
    text = (
        f"the value labels disagree: {said[0]}, but {said[1]}. Under 'categories', list the labels to match "
        "answers by their labels, or the codes to match them by their codes."
    )
    return RefusalError(Problem(text, question.key))
