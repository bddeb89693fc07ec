"""From the files of a study to its panel."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from itertools import combinations

import numpy as np

from retest.data.account import Account
from retest.data.checks import spec_problems
from retest.data.dates import read_dates
from retest.data.decimals import with_decimal_marks
from retest.data.file import DataFile
from retest.data.layout.columns import Tables, columns_of, find_slots, wanted_columns
from retest.data.layout.rows import lay_out
from retest.data.measures import answered_rows, build_measure, count_unused_rows
from retest.data.panel import Panel, Sample
from retest.data.people.where import rows_where
from retest.data.raw import Wanted
from retest.data.readers import read_table
from retest.data.readers.encoding import is_text, shared_encoding
from retest.data.remarks import tell_encodings, tell_hidden_rows
from retest.data.scores import build_score
from retest.data.spec import DataSpec, PanelSpec, for_occasion
from retest.data.variables import build_variable
from retest.errors import KeyPath, RefusalError
from retest.results.words import speaking


def build_panel(spec: PanelSpec, files: Mapping[str | None, DataFile], used: Mapping[str, KeyPath]) -> Panel:
    """The coded data, or a refusal with every problem found.

    `files` goes by occasion, or by None if there is one file. `used` names the variables that analyses
    use, declared or not, each with an entry of the study file that does.
    """
    if problems := list(spec_problems(spec)):
        raise RefusalError(*problems)
    with speaking(spec.words):
        return _build(spec, files, used)


def _build(spec: PanelSpec, files: Mapping[str | None, DataFile], used: Mapping[str, KeyPath]) -> Panel:
    account = Account()
    names = list(dict.fromkeys([*spec.variables, *used]))
    whole = _read_tables(spec.data, files, wanted_columns(spec, names), account)
    account.refuse_if_needed()
    tables = _with_marks(spec, rows_where(spec, whole, account))
    tell_hidden_rows(tables, account)
    slots = account.each(spec.measures, lambda name: find_slots(name, spec, tables, account))
    with account.collecting():
        repeats = spec.data.unordered and any((None, None) in m.entries() for m in spec.measures.values())
        layout = lay_out(spec.data, tables, partial(answered_rows, spec, slots), account, repeats=repeats)
        count_unused_rows(spec, layout, account)
        measures = account.each(slots, lambda name: build_measure(name, spec, slots[name], layout, account))
        variables = account.each(
            names, lambda name: build_variable(name, spec, used.get(name), layout, account)
        )
        scores = {name: score for name, score in spec.scores.items() if score.source in measures}
        measures |= account.each(
            scores,
            lambda name: build_score(
                name, scores[name], measures[scores[name].source], layout.counts, account
            ),
        )
        dates, design = read_dates(spec.data, layout) if spec.data.dates else None, None
        if spec.data.weight or spec.data.stratum or spec.data.cluster:
            from retest.data.design import (
                read_design,  # It loads SciPy, which reading needs for nothing else.
            )

            design = read_design(spec.data, layout, whole, account)
    account.refuse_if_needed()
    ids = None if layout.ids is None else np.array(layout.ids, dtype=object)
    tell_encodings(spec.data, tables, [*measures.values(), *variables.values()], account)
    remarks, doubts = list(dict.fromkeys(account.remarks)), list(dict.fromkeys(account.doubts))
    sample = Sample(layout.counts, ids, layout.places, design)
    panel = Panel(sample, measures, variables, account.left_out(), remarks, doubts, spec.words, dates)
    counted = layout.counts if design is None else design.weights
    return panel if counted.all() else panel.take(np.flatnonzero(counted))


def _read_tables(
    data: DataSpec, files: Mapping[str | None, DataFile], wanted: Wanted, account: Account
) -> Tables:
    stated = {occasion: for_occasion(data.encoding, occasion) for occasion in files}
    unknown = [file for occasion, file in files.items() if is_text(file) and not stated[occasion]]
    shared = shared_encoding(unknown) if unknown else None
    tables = account.each(
        files,
        lambda occasion: read_table(
            files[occasion],
            wanted,
            sheet=for_occasion(data.sheet, occasion),
            encoding=stated[occasion] or (shared if is_text(files[occasion]) else None),
        ),
    )
    for table in tables.values():
        account.remarks += table.remarks
        account.doubts += table.doubts
        for reason, rows in table.set_aside.items():
            account.leave_out(reason, rows, "rows")
    for first, second in combinations(tables, 2):
        if tables[first].sheet == tables[second].sheet and files[first].content == files[second].content:
            account.doubt(f"The files for {first} and {second} are identical. Check that this is meant.")
    return tables


def _with_marks(spec: PanelSpec, tables: Tables) -> Tables:
    measures = [measure for measure in spec.measures.values() if measure.level == "continuous"]
    variables = {name: each for name, each in spec.variables.items() if each.level == "continuous"}
    missing = [
        *spec.data.missing,
        *(code for each in (*measures, *variables.values()) for code in each.missing),
    ]
    numeric = columns_of(measures, [*variables, spec.data.weight or ""])
    return with_decimal_marks(tables, replace(numeric, data=spec.data), missing)
