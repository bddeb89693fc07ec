"""A variable's columns, coded and kept once per person unless they differ between a person's rows."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from retest.data.account import Account
from retest.data.cells import cell_key, column_key, quoted
from retest.data.coding.answers import code_answers
from retest.data.coding.missing import without_missing
from retest.data.coding.private import without_lone_words
from retest.data.coding.scale import Question, Scale, own_categories
from retest.data.layout.columns import find_column
from retest.data.layout.rows import Layout, Rows
from retest.data.numbers import is_number
from retest.data.panel import Variable, is_answer
from retest.data.spec import Level, PanelSpec, VariableSpec
from retest.errors import KeyPath, Problem, RefusalError
from retest.results.formatting import counted, offer


def build_variable(
    name: str, study: PanelSpec, used_at: KeyPath | None, layout: Layout, account: Account
) -> Variable:
    """`used_at` is an entry of the study file that uses the variable, if one does."""
    spec, key = _declaration(name, study, used_at or ())
    sources = [rows for rows in layout.rows if column_key(name) in rows.table.by_key] or layout.rows[:1]
    columns = [find_column(rows.table, name, key).take(rows.person >= 0) for rows in sources]
    # 'where' only compares values, so it needs no level and prints no id.
    is_used = used_at is not None and used_at[-1] != "where"
    if used_at and is_used:
        _refuse_id(name, study, layout, used_at)
    question = Question(
        name=name,
        key=key,
        level=spec.level or "nominal",
        columns=columns,
        items=[None] * len(sources),
        categories=spec.declared() or own_categories(columns, spec.level or "nominal"),
        missing=[*study.data.missing, *spec.missing],
        valid=spec.valid,
        decimal=study.data.decimal,
    )
    question = without_missing(question, account, layout.weights)
    question = replace(question, level=spec.level or _level(question, used=is_used))
    scale = code_answers(question, account)
    values, (items, raters, occasions) = _fewest_values(question, scale, sources, layout, account)
    variable = Variable(
        name=name,
        label=spec.label or name,
        level=question.level,
        values=values,
        categories=scale.categories,
        codes=scale.codes,
        scores=scale.scores,
        items=layout.items if items > 1 else (),
        raters=layout.raters if raters > 1 else (),
        occasions=layout.occasions if occasions > 1 else (),
    )
    variable = replace(variable, reference=_reference(variable, spec.reference, key))
    return variable if layout.weights is not None else without_lone_words(variable, question, account)


def _refuse_id(name: str, study: PanelSpec, layout: Layout, used_at: KeyPath) -> None:
    """Of an id of several columns, the one with the most values tells people apart. The others group them."""
    table = layout.rows[0].table
    parts = [column for part in study.data.ids for column in table.by_key.get(column_key(part), [])]
    finest = max(reversed(parts), key=lambda column: len(column.cells), default=None)
    if finest and layout.weights is None and column_key(finest.name) == column_key(name):
        text = (
            f"'{name}' is the id, so it cannot be a group, stratum or predictor: the report would name each "
            "person. Use a variable that people share."
        )
        raise RefusalError(Problem(text, used_at))


def _declaration(name: str, study: PanelSpec, used_at: KeyPath) -> tuple[VariableSpec, KeyPath]:
    """Like a column, a declared variable is found whatever its case."""
    for declared in sorted(study.variables, key=lambda declared: declared != name):
        if column_key(declared) == column_key(name):
            return study.variables[declared], ("variables", declared)
    return VariableSpec(), used_at


def _level(question: Question, *, used: bool) -> Level:
    """Words and labelled codes are categories. Bare numbers could be codes or quantities."""
    labelled = {code for column in question.columns for code in column.value_labels}
    cells = [cell for column in question.columns for cell in column.cells if cell != ""]
    bare = next((cell for cell in cells if is_number(cell) and cell_key(cell) not in labelled), None)
    if bare is None or question.categories:
        return "ordinal" if question.columns[0].ordered and question.categories else "nominal"
    if not used:
        return "continuous" if all(map(is_number, cells)) else "nominal"
    name = question.name
    text = (
        f"column '{name}' of {question.columns[0].file} holds bare numbers such as {quoted(bare)}, which "
        f"could be codes or quantities. Under 'variables', write {name}: {{level: nominal}} for codes, or "
        f"{name}: {{level: continuous}} for quantities."
    )
    raise RefusalError(Problem(text, question.key))


def _fewest_values(
    question: Question, scale: Scale, sources: Sequence[Rows], layout: Layout, account: Account
) -> tuple[NDArray[Any], tuple[int, ...]]:
    """The smallest array that holds each row's value, and its numbers of items, raters and occasions.

    So a value that is given on a single row holds for the person.
    """
    coded = np.concatenate(
        [lookup[c.index] for lookup, c in zip(scale.lookups, question.columns, strict=True)]
    )
    where = np.hstack([np.stack([r.person, r.item, r.rater, r.occasion])[:, r.person >= 0] for r in sources])
    given = is_answer(coded)
    coded, where = coded[given], where[:, given]
    lengths = [
        dict.fromkeys([1, len(names) or 1]) for names in (layout.items, layout.raters, layout.occasions)
    ]
    changed = 0
    for sizes in product(*lengths):
        shape = layout.shape(question.name, sizes[0], sizes[1] * sizes[2])
        values = scale.unanswered(shape).reshape(shape[0], *sizes)
        at = where * (np.array(values.shape) > 1)[:, None]
        values[tuple(at)] = coded
        differs = (values[tuple(at)] != coded) | (at < 0).any(axis=0)
        if not differs.any():
            if changed:
                remark = (
                    f"{question.name} differs between the rows of {counted(changed)}; each row keeps its own."
                )
                account.remarks.append(remark)
            return values.reshape(shape), sizes
        changed = changed or len(np.unique(where[0, differs]))
    row = np.concatenate([column.rows for column in question.columns])[given][differs.argmax()]
    raise RefusalError(
        f"{question.columns[0].file}, column '{question.name}', row {row}: another row of this person has "
        "another value, and no occasion tells the two apart. Correct one of them."
    )


def _reference(variable: Variable, reference: str | None, key: KeyPath) -> int:
    position = 0 if reference is None else variable.position(reference)
    if position is not None:
        return position
    if variable.level == "continuous":
        text = "a continuous variable has no reference category. Remove this, or change 'level'."
    else:
        known = variable.categories
        hint = offer(reference or "", known)
        text = f"'{reference}' is not a category of '{variable.name}'.{hint}"
    raise RefusalError(Problem(text, (*key, "reference")))
