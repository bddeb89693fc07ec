"""A measure's columns, coded and placed in an array of people × items × occasions."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import compress, product

import numpy as np

from retest.data.account import MOST_PROBLEMS_ALIKE, Account, refuse_any
from retest.data.cells import cell_key, column_key, natural_order
from retest.data.coding.answers import code_answers
from retest.data.coding.missing import without_missing
from retest.data.coding.private import without_lone_words
from retest.data.coding.scale import Question, own_categories, refuse_many_categories
from retest.data.coding.ticks import split_ticks, ticks_scale
from retest.data.layout.columns import Slot
from retest.data.layout.rows import Layout, Rows
from retest.data.limits import MAX_CATEGORIES
from retest.data.panel import Measure
from retest.data.raw import Index, Mask, RawColumn, RawTable, any_filled
from retest.data.scores import refuse_beyond
from retest.data.spec import MeasureSpec, PanelSpec
from retest.data.typed import check_wording, checked_options
from retest.errors import Problem, near_name
from retest.results.formatting import listing, sentence_case
from retest.results.words import words

# What the occasion of a measure that was asked once is called.
ONLY_OCCASION = "1"


def build_measure(
    name: str, study: PanelSpec, slots: Sequence[Slot], layout: Layout, account: Account
) -> Measure:
    spec = study.measures[name]
    items = _row_items(name, spec, layout) or tuple(dict.fromkeys(slot.item for slot in slots))
    occasions = tuple(dict.fromkeys(slot.occasion for slot in slots if slot.occasion))
    occasions = occasions or layout.occasions or (ONLY_OCCASION,)
    raters = tuple(dict.fromkeys(slot.rater for slot in slots if slot.rater)) or layout.raters
    position: dict[str | None, int] = {item: p for p, item in enumerate(items)}
    # Where each item of the rows stands among the measure's; -1 if it is another measure's.
    item_of = np.array([position.get(item, -1) for item in layout.items] or [0])
    used = {rows.table: _rows_used(rows, slots, item_of) for rows in layout.rows}
    question = _question(name, study, slots, [slot.column.take(used[slot.table]) for slot in slots])
    # Spellings and missing codes cannot shrink so many cells to the limit, and are slow to look for.
    most = max(len(column.cells) for column in question.columns)
    if spec.level != "continuous" and most > 20 * MAX_CATEGORIES:
        refuse_many_categories(question, most)
    question = without_missing(question, account, layout.weights)
    if spec.split:
        options, columns = split_ticks(question, spec.split, list(spec.items or ()), account)
        items, position = tuple(options), {option: p for p, option in enumerate(options)}
        slots = [replace(slot, item=option) for option in options for slot in slots]
        question = replace(question, columns=[column for own in columns for column in own])
        scale = ticks_scale(question)
    else:
        scale = code_answers(question, account)
    shape = layout.shape(name, len(items), max(len(raters), 1) * len(occasions))
    # People run along the last axis while the columns are filled in, which is several times quicker.
    values = scale.unanswered((*shape[1:], shape[0]))
    where = {
        rows.table: [
            axis[used[rows.table]] for axis in (item_of[rows.item], rows.rater, rows.occasion, rows.person)
        ]
        for rows in layout.rows
    }
    for slot, column, lookup in zip(slots, question.columns, scale.lookups, strict=True):
        item, rater, occasion, person = where[slot.table]
        across = item if layout.items else position[slot.item]
        along = occasions.index(slot.occasion) if slot.occasion else occasion
        if raters:
            along = along + len(occasions) * (raters.index(slot.rater) if slot.rater else rater)
        values[across, along, person] = lookup[column.index]
    measure = Measure(
        name=name,
        label=spec.label or name,
        level=spec.level,
        values=np.ascontiguousarray(values.transpose(2, 0, 1)),
        categories=scale.categories,
        codes=scale.codes,
        scores=scale.scores,
        items=items,
        occasions=occasions,
        item_labels=_item_labels(spec, items, slots, layout),
        occasion_word=word_for(study.data.occasion, "occasion"),
        rater_word=word_for(study.data.rater, "rater"),
        range=(min(spec.range), max(spec.range)) if spec.range else None,
        mic=spec.mic,
    )
    if measure.range:
        refuse_beyond(measure, measure.range, ("measures", name, "range"))
    if raters:
        measure = measure.rated(list(product(raters, occasions)))
    if spec.split and not spec.items:
        measure = checked_options(measure, layout, account)
    elif not spec.split and not question.categories:
        check_wording(measure, question, layout)
        measure = measure if layout.weights is not None else without_lone_words(measure, question, account)
    measure = _where_asked(
        measure,
        account,
        items=bool(layout.items and not spec.items),
        occasions=bool(study.data.occasion or raters),
    )
    return replace(measure, across="repeat", crossed=()) if study.data.unordered else measure


def word_for(column: str | None, otherwise: str) -> str:
    """A column named Visit or Marker gives the study's own word."""
    return column.lower() if column and column.isalpha() and len(column) > 2 else otherwise


def answered_rows(study: PanelSpec, slots: Mapping[str, Sequence[Slot]], table: RawTable, rows: Mask) -> Mask:
    """Which of these rows have an answer to any measure; in a study of variables alone, anything at all."""
    if not slots:
        keys = set(map(column_key, study.data.keys))
        columns = [column.take(rows) for column in table.columns if column_key(column.name) not in keys]
        return np.broadcast_to(any_filled(columns), rows.sum())
    answered = np.zeros(rows.sum(), bool)
    for name, every in slots.items():
        if own := [slot for slot in every if slot.table is table]:
            question = _question(name, study, own, [slot.column.take(rows) for slot in own])
            answered |= any_filled(without_missing(question, Account()).columns)
    return answered


def _question(name: str, study: PanelSpec, slots: Sequence[Slot], columns: Sequence[RawColumn]) -> Question:
    spec = study.measures[name]
    return Question(
        name=name,
        key=("measures", name),
        level=spec.level,
        columns=columns,
        items=[slot.item for slot in slots],
        categories=spec.declared() or own_categories([slot.column for slot in slots], spec.level),
        missing=[*study.data.missing, *spec.missing],
        valid=spec.valid,
        decimal=study.data.decimal,
    )


def count_unused_rows(study: PanelSpec, layout: Layout, account: Account) -> None:
    """Counts the rows whose item no measure lists."""
    if layout.items and all(measure.items for measure in study.measures.values()):
        listed = {cell_key(item) for measure in study.measures.values() for item in measure.items or ()}
        unused = [position for position, item in enumerate(layout.items) if cell_key(item) not in listed]
        account.leave_out(
            "item in no measure", sum(int(np.isin(r.item, unused).sum()) for r in layout.rows), "rows"
        )


def _row_items(name: str, spec: MeasureSpec, layout: Layout) -> tuple[str | None, ...]:
    """The measure's items among those that the rows tell, spelt as the rows have them."""
    if not (layout.items and spec.items):
        return layout.items
    known = {cell_key(item): item for item in layout.items}
    unknown = [item for item in spec.items if cell_key(item) not in known]
    problems = [
        Problem(
            f"no row has the item '{item}'.{near_name(item, layout.items) or ' Remove it from the list.'}",
            ("measures", name, "items"),
        )
        for item in unknown[:MOST_PROBLEMS_ALIKE]
    ]
    refuse_any(problems, name, len(unknown))
    return tuple(dict.fromkeys(known[cell_key(item)] for item in spec.items))


def _rows_used(rows: Rows, slots: Sequence[Slot], item_of: Index) -> Mask:
    columns = [slot.column for slot in slots if slot.table is rows.table]
    for key in ("item", "rater", "occasion"):
        rows.refuse_blank(key, columns)
    used: Mask = rows.placed & (item_of[rows.item] >= 0)
    if rows.by_instrument:
        used &= any_filled(columns)
        rows.refuse_repeats(used)
    return used


def _item_labels(
    spec: MeasureSpec, items: Sequence[str | None], slots: Sequence[Slot], layout: Layout
) -> dict[str, str]:
    """From the study file, else the first occasion's variable label, else the item column's value label."""
    labels = {cell_key(item): label for item, label in layout.item_labels.items()}
    for slot in slots:
        if (
            slot.item
            and not spec.split
            and column_key(slot.column.label) not in ("", column_key(slot.column.name))
        ):
            labels.setdefault(cell_key(slot.item), slot.column.label)
    if isinstance(spec.items, dict):
        labels |= {cell_key(item): label for item, label in spec.items.items() if label}
    return {item: labels[cell_key(item)] for item in items if item and cell_key(item) in labels}


def _where_asked(measure: Measure, account: Account, *, items: bool, occasions: bool) -> Measure:
    """Rows tell all the study's `items` or `occasions`, of which a measure may have had only some."""
    if not (items or occasions) or not measure.answered.any():
        return measure
    if items:
        asked = np.flatnonzero(measure.answered.any(axis=(0, 2)))
        kept = tuple(measure.items[position] for position in asked)
        _remark_unasked(measure, "for the items", set(measure.items) - set(kept), account)
        measure = replace(measure, items=kept, values=measure.values[:, asked])
    if occasions:
        has_any = np.atleast_1d(measure.answered.any(axis=(0, 1)))
        for kind, names in measure.facets.items():
            _remark_unasked(
                measure, "from" if kind == "rater" else "at", {*names} - {*compress(names, has_any)}, account
            )
        measure = measure.at(np.flatnonzero(has_any).tolist())
    return measure


def _remark_unasked(measure: Measure, where: str, names: Iterable[str | None], account: Account) -> None:
    if shown := listing(sorted(filter(None, names), key=natural_order)):
        account.remarks.append(
            f"{sentence_case(words().nobody)} has an answer to {measure.label} {where} {shown}, so that was "
            "left out."
        )
