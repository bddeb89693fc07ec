"""`where`: the rows that a study keeps, and the people whom an analysis covers."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from retest.data.account import Account
from retest.data.cells import cell_key, cell_text, column_key
from retest.data.coding.continuous import continuous_scale
from retest.data.coding.missing import without_missing
from retest.data.coding.scale import Question
from retest.data.layout.columns import Tables, find_column
from retest.data.layout.counts import read_counts
from retest.data.layout.ids import id_column, number_people
from retest.data.numbers import plain_number
from retest.data.panel import Variable
from retest.data.raw import Index, Mask, RawColumn
from retest.data.spec import Bounds, Condition, PanelSpec, VariableSpec
from retest.errors import KeyPath, Problem, RefusalError, near_name
from retest.results.formatting import counted, listing

OUTSIDE = "not kept by 'where'"


def in_words(name: str, condition: Condition) -> str:
    if not isinstance(condition, Bounds):
        return f"{name} is {listing(condition, 8, 'or')}"
    ends = {"at least": condition.min, "at most": condition.max}
    return (
        f"{name} is {listing([f'{word} {cell_text(end)}' for word, end in ends.items() if end is not None])}"
    )


def people_where(variable: Variable, condition: Condition) -> Mask:
    """Whom the condition covers. Refuses a value that the variable cannot have."""
    values = variable.values[:, 0, 0]
    if variable.level == "continuous":
        numbers = values
    elif isinstance(condition, Bounds):
        numbers = np.array([*map(plain_number, variable.codes), np.nan])[values]
    else:
        positions = {value: variable.position(value) for value in condition}
        _refuse_unknown(
            [v for v, p in positions.items() if p is None], variable.name, variable.categories, ()
        )
        return np.isin(values, [position for position in positions.values() if position is not None])
    if not isinstance(condition, Bounds):
        return np.isin(numbers, list(map(plain_number, condition)))
    return _within(numbers, condition)


def rows_where(study: PanelSpec, tables: Tables, account: Account) -> Tables:
    """The tables without the rows that `data.where` leaves out, which are counted."""
    data = study.data
    if not data.where:
        return tables
    sizes = [len(table.rows) for table in tables.values()]
    has_ids = bool(data.ids and not data.count)
    ids = [id_column(table, data.ids) for table in tables.values()] if has_ids else []
    person = np.concatenate(number_people(ids)[1]) if has_ids else np.arange(sum(sizes))
    kept = np.ones(len(person), bool)
    for name, condition in data.where.items():
        kept &= _with_own_other_rows(*_judged(name, condition, study, tables), person)
    covered = listing([in_words(*each) for each in data.where.items()])
    parts = dict(zip(tables, np.split(kept, np.cumsum(sizes)[:-1]), strict=True))
    for occasion, part in parts.items():
        if not part.any():
            text = f"{tables[occasion].file} has no row where {covered}. Correct the condition."
            raise RefusalError(Problem(text, ("data", "where")))
    stays = np.isin(person, person[kept]) | (person < 0)
    people = len(np.unique(person[~stays]))
    if data.count:
        (table,) = tables.values()
        people = int(read_counts(table, find_column(table, data.count, ("data", "count")))[~kept].sum())
    account.leave_out(OUTSIDE, people, "people")
    account.leave_out(OUTSIDE, int((stays & ~kept).sum()), "rows")
    account.remarks.append(f"Only rows where {covered} were read, which left out {counted(people)}.")
    return {occasion: table.take(parts[occasion]) for occasion, table in tables.items()}


def _judged(name: str, condition: Condition, study: PanelSpec, tables: Tables) -> tuple[Mask, Mask]:
    """For the rows of all tables, whether each meets the condition, and whether it has a value at all."""
    key = ("data", "where", name)
    holders = [table for table in tables.values() if column_key(name) in table.by_key]
    columns = [find_column(table, name, key) for table in holders or tables.values()]
    spec = next((v for n, v in study.variables.items() if column_key(n) == column_key(name)), VariableSpec())
    is_range = isinstance(condition, Bounds)
    question = Question(
        name=name,
        key=key,
        level="continuous" if is_range else "nominal",
        columns=columns,
        items=[None] * len(columns),
        # A listed value is an answer, even if it is NA.
        categories={} if isinstance(condition, Bounds) else dict.fromkeys(condition, "") | spec.declared(),
        missing=[*study.data.missing, *spec.missing] if is_range else (),
        valid=spec.valid,
        decimal=study.data.decimal,
    )
    question = without_missing(question, Account())
    if isinstance(condition, Bounds):
        meets = [_within(numbers, condition) for numbers in continuous_scale(question, Account()).lookups]
    else:
        meets = _among(replace(question, categories=spec.declared()), condition)
    judged = {
        table: np.stack([own[column.index], column.filled()])
        for table, column, own in zip(holders, question.columns, meets, strict=True)
    }
    met, given = np.hstack([judged.get(t, np.zeros((2, len(t.rows)), bool)) for t in tables.values()])
    return met, given


def _among(question: Question, values: Sequence[str]) -> list[Mask]:
    """Which cells of each column hold one of these codes or labels."""
    declared = {cell_key(code): label for code, label in question.categories.items()}
    labels = [{**column.value_labels, **declared} for column in question.columns]
    known = {cell_text(cell) for column in question.columns for cell in column.cells}
    known |= {text for own in labels for pair in own.items() for text in pair}
    keys, wanted = set(map(cell_key, known)), set(map(cell_key, values))
    _refuse_unknown([v for v in values if cell_key(v) not in keys], question.name, known, question.key)
    return [_cells_among(column, own, wanted) for column, own in zip(question.columns, labels, strict=True)]


def _cells_among(column: RawColumn, labels: Mapping[str, str], wanted: set[str]) -> Mask:
    for code, label in labels.items():
        if label and wanted & {code, cell_key(label)}:
            wanted = wanted | {code, cell_key(label)}
    return np.array([cell_key(cell) in wanted for cell in column.cells], bool)


def _with_own_other_rows(meets: Mask, given: Mask, person: Index) -> Mask:
    """A row with no value follows the person's other rows, as when age was asked at the first visit only."""
    follows = np.isin(person, person[meets]) & ~np.isin(person, person[given & ~meets]) & (person >= 0)
    kept: Mask = meets | (~given & follows)
    return kept


def _within(numbers: NDArray[Any], bounds: Bounds) -> Mask:
    low, high = -np.inf if bounds.min is None else bounds.min, np.inf if bounds.max is None else bounds.max
    within: Mask = (low <= numbers) & (numbers <= high)
    return within


def _refuse_unknown(values: Sequence[str], name: str, known: Iterable[str], key: KeyPath) -> None:
    """A misspelt value would leave its people out."""
    if values:
        hint = near_name(values[0], known) or " Correct it, or remove it from the list."
        raise RefusalError(Problem(f"'{name}' never holds '{values[0]}'.{hint}", key))
