"""Data files made in memory, and the panel or the refusal that a study gets from them."""

import csv
import io
import tempfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
import xlwt
import yaml

from retest.data.build import build_panel
from retest.data.file import DataFile
from retest.data.spec import PanelSpec
from retest.errors import RefusalError


def text_file(rows, name="data.csv", delimiter=",", encoding="utf-8"):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return DataFile(name, text.getvalue().encode(encoding))


def workbook(sheets, name="data.xlsx", hidden=()):
    """`sheets` are rows by the name of their sheet, or the rows of the only one."""
    sheets = sheets if isinstance(sheets, dict) else {"Data": sheets}
    content = io.BytesIO()
    if name.endswith(".ods"):
        with pd.ExcelWriter(content, engine="odf") as writer:
            for title, rows in sheets.items():
                pd.DataFrame([dict(enumerate(row)) for row in rows], dtype=object).to_excel(
                    writer, sheet_name=title, header=False, index=False
                )
    elif name.endswith(".xls"):
        book = xlwt.Workbook()
        for title, rows in sheets.items():
            sheet = book.add_sheet(title)
            for r, row in enumerate(rows):
                for c, cell in enumerate(row):
                    sheet.write(r, c, cell)
        book.save(content)
    else:
        book = openpyxl.Workbook()
        book.remove(book.active)
        for title, rows in sheets.items():
            sheet = book.create_sheet(title)
            sheet.sheet_state = "hidden" if title in hidden else "visible"
            for row in rows:
                sheet.append(row)
        book.save(content)
    return DataFile(name, content.getvalue())


def labelled_file(columns, name="data.sav", labels=None, **metadata):
    """An SPSS or Stata file. `labels` are value labels by column."""
    suffix = Path(name).suffix
    write = {".dta": pyreadstat.write_dta, ".por": pyreadstat.write_por}.get(suffix, pyreadstat.write_sav)
    if labels:
        metadata["variable_value_labels"] = labels
    if suffix == ".zsav":
        metadata["compress"] = True
    with tempfile.TemporaryDirectory() as folder:
        write(pd.DataFrame(columns), Path(folder, name), **metadata)
        return DataFile(name, Path(folder, name).read_bytes())


def panel_of(data, study, used=()):
    """`data` is a file, CSV text, or a mapping of occasions to either. `study` is YAML without `path`."""
    given = data if isinstance(data, dict) else {None: data}
    files = {
        occasion: DataFile(f"{occasion or 'data'}.csv", file.encode()) if isinstance(file, str) else file
        for occasion, file in given.items()
    }
    tree = yaml.load(study, yaml.BaseLoader)
    path = files[None].name if None in files else {occasion: file.name for occasion, file in files.items()}
    tree["data"] = {"path": path, **tree.get("data", {})}
    return build_panel(PanelSpec(**tree), files, dict.fromkeys(used, ("analyses", "model")))


def refusal_of(data, study, used=()):
    with pytest.raises(RefusalError) as refusal:
        panel_of(data, study, used)
    return str(refusal.value)


def pair_study(level, extra="", data=""):
    """The measure m, in the columns a and b."""
    return f"data: {{{data}}}\nmeasures: {{m: {{level: {level}, columns: {{T1: a, T2: b}}, {extra}}}}}"


def answers(coded):
    """Each person's answers in one list, as categories or numbers, with None for no answer."""
    if coded.level == "continuous":
        shown = np.where(coded.answered, coded.values, None)
    else:
        shown = np.array([*(coded.typed or coded.categories), None], dtype=object)[coded.values]
    return shown.reshape(len(shown), -1).tolist()


def left_out(panel):
    return {(each.reason, each.unit): each.count for each in panel.left_out}
