"""The files of a draft, read whole, and the `data` entries that could describe them."""

import os
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from retest.data.account import Account
from retest.data.cells import column_key, natural_order
from retest.data.checks import spec_problems
from retest.data.decimals import mark_to_state
from retest.data.file import DataFile, load_file
from retest.data.layout.columns import Tables
from retest.data.layout.ids import id_text
from retest.data.layout.rows import Layout, lay_out
from retest.data.people.summaries import without_summaries
from retest.data.raw import Mask, RawTable, Wanted, any_filled
from retest.data.readers import read_table
from retest.data.spec import PanelSpec
from retest.errors import RefusalError
from retest.results.formatting import listing
from retest.study.draft.columns import named_once, usable_columns
from retest.study.draft.entries import Choices, Entry, UndecidedError
from retest.study.draft.evidence import is_counter
from retest.study.draft.occasions import in_time_order
from retest.study.draft.rows import id_columns, row_readings


class Source:
    """The tables as `data` describes them. `columns` are the usable ones of each."""

    def __init__(self, data: Entry, tables: Tables, choices: Choices) -> None:
        self.data, self.choices, self.spec = data, choices, self.study_of(data=data.values).data
        keys = Wanted(frozenset(), data=self.spec)
        self.tables = {occasion: without_summaries(table, keys) for occasion, table in tables.items()}
        if mark := mark_to_state(self.tables):
            guess = f"Numbers such as 1,234 or 1.234 have a decimal {mark}."
            self.data |= Entry({"decimal": mark}, {"decimal": guess})
            self.tables = {occasion: table.with_decimal(mark) for occasion, table in self.tables.items()}
        self.header = [key for table in tables.values() for key in table.by_key]
        self.layout = self.checked_layout(())
        if not len(self.layout.counts):
            raise RefusalError(f"No row has anything in {listing(self.spec.ids)}. Name another id.")
        self.has_several_rows = bool(self.layout.occasions or self.layout.raters or self.layout.items)
        stated = set(map(column_key, choices.names))
        self.columns = {
            occasion: usable_columns(rows, self.spec.keys, self.layout, stated)
            for occasion, rows in zip(tables, self.layout.rows, strict=True)
        }

    @staticmethod
    def study_of(**sections: object) -> PanelSpec:
        if problems := list(spec_problems(study := PanelSpec.model_validate(sections))):
            raise RefusalError(*problems)
        return study

    def checked_layout(self, asked: Container[str]) -> Layout:
        """Only rows with something in the `asked` columns need an id of their own."""

        def answered(table: RawTable, rows: Mask) -> Mask:
            return (rows & any_filled([column for column in table.columns if column.name in asked]))[rows]

        layout = lay_out(self.spec, self.tables, answered, account := Account(), repeats=self.spec.unordered)
        account.refuse_if_needed()
        return layout


def readings(
    paths: Sequence[Path | DataFile], folder: Path, choices: Choices, read: Callable[[DataFile], RawTable]
) -> Iterator[tuple[Entry | Choices, Tables]]:
    """The likeliest first, with its tables. Choices stand for a reading that has too little support."""
    files = [load_file(path) if isinstance(path, Path) else path for path in paths]
    tables = {f"T{number}": read(file) for number, file in enumerate(files, start=1)}
    relative = {name: _relative(path, folder) for name, path in zip(tables, paths, strict=True)}
    if len(files) > 1:
        data = Entry({"path": relative})
        if chosen := {name: table.sheet for name, table in tables.items() if table.other_sheets}:
            data |= Entry({"sheet": chosen}, {"sheet": "The data is on the largest sheet."})
        yield data | _matched("file", tables, choices), dict(tables.items())
        return
    largest, sheets = tables["T1"], {tables["T1"].sheet or "": tables["T1"]}
    for name in largest.other_sheets:
        with suppress(RefusalError):
            sheets[name] = read_table(files[0], sheet=name)
    alike = [n for n, own in sheets.items() if 2 * len(own.by_key.keys() & largest.by_key) > len(own.by_key)]
    if len(alike) > 1 and not (choices.occasion or choices.pair):
        tables = {name: sheets[name] for name in in_time_order(sorted(alike, key=natural_order))}
        data = Entry(
            {"path": dict.fromkeys(tables, relative["T1"]), "sheet": {name: name for name in tables}}
        )
        with suppress(RefusalError):
            yield data | _matched("sheet", tables, choices), dict(tables.items())
    suitable = [own for own in sheets.values() if set(map(column_key, choices.names)) <= own.by_key.keys()]
    for table in suitable or [largest]:
        data = Entry({"path": relative["T1"]})
        if others := listing(sorted({*sheets, *largest.other_sheets} - {table.sheet or ""}), 4, "or"):
            data |= Entry(
                {"sheet": table.sheet}, {"sheet": f"The data is on the sheet {table.sheet}, not on {others}."}
            )
        for rows in row_readings(table, choices):
            yield data | rows if isinstance(rows, Entry) else rows, {None: table}


def _matched(what: str, tables: Mapping[str, RawTable], choices: Choices) -> Entry:
    """By the column that matches most rows. Survey tools give each sitting an id, and number rows anew."""
    files = listing([table.file if what == "file" else name for name, table in tables.items()])
    order = {"path": f"Each {what} is an occasion, in the order {files}."}
    if choices.id:
        return Entry({"id": list(choices.id), **choices.facets}, order)
    first, *others = tables.values()
    named, worth = list(id_columns(first)), {}
    for column in dict.fromkeys([*named, *named_once(first)]):
        own = [column, *(c for table in others for c in table.by_key.get(column_key(column.name), ()))]
        if len(own) == len(tables) and (column in named or len(column.cells) > 0.9 * len(column.index)):
            earlier, *later = (set(map(id_text, each.cells)) - {""} for each in own)
            share = len(earlier & set().union(*later)) / min(len(each.cells) for each in own)
            worth[column] = share * (1 + (column in named) / 2) / (1 + all(map(is_counter, own)))
    best = max(worth, key=worth.__getitem__, default=None)
    if best and (best in named or worth[best] > (0.2 if best.words() else 0.5)):
        return Entry({"id": best.name, **choices.facets}, order | {"id": f"Rows are matched by {best.name}."})
    text = f"No column clearly matches the rows of {files}. Each needs an id column of the same name."
    raise UndecidedError(text, likeliest=replace(choices, id=(best.name,)) if best and worth[best] else None)


def _relative(path: Path | DataFile, folder: Path) -> str:
    """Links among the folders are followed, since '..' leads out of the real one."""
    if isinstance(path, DataFile):
        return path.name
    real = path.parent.resolve() / path.name
    same_drive = real.anchor == folder.resolve().anchor
    return Path(os.path.relpath(real, folder.resolve()) if same_drive else real).as_posix()
