"""The files of a draft, read whole, and the `data` entry that describes them."""

import os
from collections.abc import Container, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from retest.data.account import Account
from retest.data.cells import column_key, natural_order
from retest.data.decimals import mark_to_state
from retest.data.file import DataFile, load_file
from retest.data.layout.columns import Tables
from retest.data.layout.ids import id_text
from retest.data.layout.rows import Layout, lay_out
from retest.data.people.summaries import without_summaries
from retest.data.raw import Mask, RawTable, Wanted, any_filled
from retest.data.readers import read_table
from retest.data.spec import DataSpec, PanelSpec
from retest.errors import RefusalError
from retest.results.formatting import listing
from retest.study.draft.columns import Column, usable_columns
from retest.study.draft.entries import Entry
from retest.study.draft.occasions import in_time_order
from retest.study.draft.rows import find_rows, id_columns


@dataclass(frozen=True)
class Source:
    """`columns` are the usable ones of each table."""

    data: Entry
    tables: Tables
    layout: Layout
    columns: Mapping[str | None, Sequence[Column]]

    def study_of(self, section: str, name: str, entry: Entry) -> PanelSpec:
        """A study with this one measure or variable."""
        return PanelSpec.model_validate({"data": self.data.values, section: {name: entry.values}})


def read_source(paths: Sequence[Path | DataFile], folder: Path) -> Source:
    """`folder` is where the study file will be."""
    data, tables = _several_files(paths, folder) if len(paths) > 1 else _one_file(paths[0], folder)
    keys = Wanted(frozenset(), data=DataSpec(**data.values))
    tables = {occasion: without_summaries(table, keys) for occasion, table in tables.items()}
    if mark := mark_to_state(tables):
        data |= Entry(
            {"decimal": mark}, {"decimal": f"Numbers such as 1,234 or 1.234 have a decimal {mark}."}
        )
        tables = {occasion: table.with_decimal(mark) for occasion, table in tables.items()}
    layout = checked_layout(data, tables, ())
    columns = {
        occasion: usable_columns(rows, keys.data.keys, layout)
        for occasion, rows in zip(tables, layout.rows, strict=True)
    }
    return Source(data, tables, layout, columns)


def checked_layout(data: Entry, tables: Tables, asked: Container[str]) -> Layout:
    """Only rows with something in the `asked` columns need an id of their own."""

    def answered(table: RawTable, rows: Mask) -> Mask:
        return (rows & any_filled([column for column in table.columns if column.name in asked]))[rows]

    account = Account()
    layout = lay_out(DataSpec(**data.values), tables, answered, account)
    account.refuse_if_needed()
    return layout


def _one_file(path: Path | DataFile, folder: Path) -> tuple[Entry, Tables]:
    file, relative = _loaded(path), _relative(path, folder)
    table = read_table(file)
    data = Entry({"path": relative})
    if not table.other_sheets:
        return data | find_rows(table), {None: table}
    sheets = _sheets_alike(file, table)
    if len(sheets) > 1 and (person := _shared_id(sheets)):
        data = Entry({"path": dict.fromkeys(sheets, relative), "sheet": {name: name for name in sheets}})
        return data | _matched("sheet", sheets, person), dict(sheets.items())
    guess = f"The data is on the sheet {table.sheet}, not on {listing(table.other_sheets, 4, 'or')}."
    return data | Entry({"sheet": table.sheet}, {"sheet": guess}) | find_rows(table), {None: table}


def _several_files(paths: Sequence[Path | DataFile], folder: Path) -> tuple[Entry, Tables]:
    by_name = {f"T{number}": path for number, path in enumerate(paths, start=1)}
    tables = {name: read_table(_loaded(path)) for name, path in by_name.items()}
    person = _shared_id(tables)
    if person is None:
        raise RefusalError(
            f"{listing([path.name for path in paths])} share no id column, so nobody can be matched. "
            "Name that column 'id' in each file."
        )
    data = Entry({"path": {name: _relative(path, folder) for name, path in by_name.items()}})
    if sheets := {name: table.sheet for name, table in tables.items() if table.other_sheets}:
        data |= Entry({"sheet": sheets}, {"sheet": "The data is on the largest sheet."})
    return data | _matched("file", tables, person), dict(tables.items())


def _sheets_alike(file: DataFile, largest: RawTable) -> dict[str, RawTable]:
    """The sheets that have most of the largest one's columns, in order of time."""
    sheets = {largest.sheet or "": largest}
    for name in largest.other_sheets:
        with suppress(RefusalError):
            table = read_table(file, sheet=name)
            if 2 * len(table.by_key.keys() & largest.by_key.keys()) > len(table.by_key):
                sheets[name] = table
    return {name: sheets[name] for name in in_time_order(sorted(sheets, key=natural_order))}


def _shared_id(tables: Mapping[str, RawTable]) -> str | None:
    """The likeliest that matches anyone, since survey tools give each sitting an id of its own."""
    first, *others = tables.values()
    shared = [c for c in id_columns(first) if all(column_key(c.name) in table.by_key for table in others)]
    for column in shared:
        later = (id_text(cell) for table in others for cell in table.by_key[column_key(column.name)][0].cells)
        if not set(map(id_text, column.cells)).isdisjoint(filter(None, later)):
            return column.name
    return shared[0].name if shared else None


def _matched(what: str, tables: Mapping[str, RawTable], person: str) -> Entry:
    files = listing([table.file if what == "file" else name for name, table in tables.items()])
    return Entry({"id": person}, {"path": f"Each {what} is an occasion, in the order {files}."})


def _loaded(path: Path | DataFile) -> DataFile:
    return load_file(path) if isinstance(path, Path) else path


def _relative(path: Path | DataFile, folder: Path) -> str:
    """Links among the folders are followed, since '..' leads out of the real one."""
    if isinstance(path, DataFile):
        return path.name
    real = path.parent.resolve() / path.name
    same_drive = real.anchor == folder.resolve().anchor
    return Path(os.path.relpath(real, folder.resolve()) if same_drive else real).as_posix()
