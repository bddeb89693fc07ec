import datetime
import io
import re
import zipfile

import numpy as np
import pytest
import xlwt

from data.exports import answers, left_out, pair_study, panel_of, refusal_of, workbook
from retest.data.file import DataFile
from retest.data.readers import read_table

ROWS = [["id", "a", "b"], [1, 1.5, "2"], [2, " 3 ", None]]
CLEAN = [[1.5, 2], [3, None]]
STUDY = pair_study("continuous", data="id: id")
EACH_FORMAT = pytest.mark.parametrize("name", ["data.xlsx", "data.xls", "data.ods"])


@EACH_FORMAT
def test_data_is_found_behind_notes_and_a_title(name):
    notes = [["column", "meaning"], ["id", "person"], ["a", "first"], ["b", "second"], ["c", "unused"]]
    file = workbook({"Notes": notes, "Data": [["Pilot"], [None], *([None, *row] for row in ROWS)]}, name)
    assert answers(panel_of(file, STUDY).measures["m"]) == CLEAN


@EACH_FORMAT
def test_row_numbers_are_those_of_the_sheet(name):
    file = workbook([[None], [None], *([None, *row] for row in [*ROWS, [3, "ten", 1]])], name)
    assert "column 'a', row 6: 'ten'" in refusal_of(file, STUDY)


def test_sheets_that_could_each_hold_the_data_are_refused():
    sheets = {"Raw": [ROWS[0], [1, 9, 9]], "Clean": ROWS}
    assert "'Raw' and 'Clean'" in refusal_of(workbook(sheets), STUDY)
    assert answers(panel_of(workbook(sheets, hidden=["Raw"]), STUDY).measures["m"]) == CLEAN
    named = pair_study("continuous", data="sheet: clean")
    assert answers(panel_of(workbook(sheets), named).measures["m"]) == CLEAN
    assert "Did you mean 'Clean'" in refusal_of(workbook(sheets), named.replace("clean", "claen"))
    table = read_table(workbook(sheets))
    assert (table.sheet, table.other_sheets) == ("Clean", ["Raw"])


def test_a_sheet_per_occasion():
    file = workbook({"May": [["id", "x"], [1, 5]], "June": [["id", "x"], [1, 6]]})
    study = "data: {id: id, sheet: {T1: May, T2: June}}\nmeasures: {m: {level: continuous, columns: x}}"
    assert answers(panel_of({"T1": file, "T2": file}, study).measures["m"]) == [[5, 6]]


def test_formula_errors_are_counted():
    panel = panel_of(workbook([*ROWS, [3, "#DIV/0!", "#N/A"]]), STUDY)
    assert answers(panel.measures["m"]) == [*CLEAN, [None, None]]
    assert left_out(panel) == {("formula error", "answers"): 2}


def test_booleans_are_binary_answers_and_no_quantities():
    file = workbook([["a", "b"], [True, False], [False, "true"]])
    assert panel_of(file, pair_study("binary")).measures["m"].values[:, 0].tolist() == [[1, 0], [0, 1]]
    assert "'TRUE' is not a number" in refusal_of(file, pair_study("continuous"))


def test_dates_are_occasions_in_order_of_time():
    rows = [["id", "day", "x"], [1, datetime.datetime(2021, 1, 5), 2], [1, datetime.date(2020, 12, 1), 1]]
    study = "data: {id: id, occasion: day}\nmeasures: {m: {level: continuous, columns: x}}"
    assert panel_of(workbook(rows), study).measures["m"].occasions == ("2020-12-01", "2021-01-05")


@EACH_FORMAT
def test_a_workbook_that_is_cut_short_is_refused(name):
    content = workbook(ROWS, name).content
    for length in (10, len(content) // 4, len(content) // 2):
        assert "cut short" in refusal_of(DataFile(name, content[:length]), STUDY)


def test_password_is_named():
    content = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600) + "EncryptedPackage".encode("utf-16-le")
    assert "password" in refusal_of(DataFile("data.xlsx", content), STUDY)
    assert "password" in refusal_of(DataFile("data.xls", content[:600]), STUDY)


def test_empty_workbook_is_refused():
    assert "data.xlsx is empty" in refusal_of(workbook([]), STUDY)


def test_limits_are_checked_before_unpacking(monkeypatch):
    far_corner = workbook([*ROWS, *[[]] * 40_000, {"XFD": 1}])
    assert "cell XFD40004" in refusal_of(far_corner, STUDY)
    monkeypatch.setattr("retest.data.readers.workbook.MAX_UNPACKED_BYTES", 1000)
    assert "unpacks to more" in refusal_of(workbook(ROWS), STUDY)


def edited(file, part, old, new):
    """The workbook with a change in the XML of one part."""
    content = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(file.content)) as source, zipfile.ZipFile(content, "w") as target:
        assert old in source.read(part)
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(old, new) if name == part else source.read(name))
    return DataFile(file.name, content.getvalue())


def ods_with(*rows):
    """A sheet with the columns id, a and b, and then these rows of XML."""
    xml = "".join(rows).replace("<row", "<table:table-row").replace("</row", "</table:table-row")
    xml = re.sub(r"\[(\d+)(.*?)\]", r'<table:table-cell office:value-type="float" office:value="\1"\2/>', xml)
    return edited(
        workbook(ROWS[:1], "data.ods"), "content.xml", b"</table:table>", f"{xml}</table:table>".encode()
    )


SHEET = "xl/worksheets/sheet1.xml"
LONG = "data: {id: id, occasion: a}\nmeasures: {m: {level: continuous, columns: b}}"


def test_merged_cells_hold_for_all_their_rows():
    rows = [[None, *row] for row in (ROWS[0], [7, 1, 5], [None, 2, 6])]
    merge = b'</sheetData><mergeCells><mergeCell ref="B2:B3"/></mergeCells>'
    book = xlwt.Workbook()
    sheet = book.add_sheet("Data")
    for (r, c), cell in np.ndenumerate(np.array(rows, object)):
        if cell and cell != 7:
            sheet.write(r, c, cell)
    sheet.write_merge(1, 2, 1, 1, 7)
    book.save(old := io.BytesIO())
    files = [
        edited(workbook(rows), SHEET, b"</sheetData>", merge),
        DataFile("data.xls", old.getvalue()),
        ods_with(
            '<row>[7 table:number-rows-spanned="2"][1][5]</row>',
            "<row><table:covered-table-cell/>[2][6]</row>",
        ),
    ]
    assert [answers(panel_of(file, LONG).measures["m"]) for file in files] == [[[5, 6]]] * 3


def test_hidden_rows_are_read_and_pointed_out():
    xlsx = edited(workbook(ROWS), SHEET, b'<row r="3"', b'<row r="3" hidden="true"')
    for file in xlsx, ods_with("<row>[1][2][3]</row>", '<row table:visibility="filter">[2][4][5]</row>'):
        panel = panel_of(file, STUDY)
        assert (panel.sample.people(), panel.doubts[0].code) == (2, "hidden_rows")
        assert "1 hidden row," in panel.doubts[0].text


def test_formulas_without_a_value_are_refused_where_they_are_used():
    file = workbook([*ROWS, [3, 4, "=1+1"]])
    ods = ods_with("<row>[1][2][3]</row>" * 2, '<row>[3][4]<table:table-cell table:formula="of:=1+1"/></row>')
    empty = re.search(rb"<v ?/>|<v></v>", zipfile.ZipFile(io.BytesIO(file.content)).read(SHEET))[0]
    for each in file, ods, edited(file, SHEET, empty, b"<v>0</v>"):
        assert "column 'b', row 4: this formula was never calculated" in refusal_of(each, STUDY)
    assert answers(panel_of(edited(file, SHEET, empty, b"<v>2</v>"), STUDY).measures["m"])[2] == [4, 2]
    blank_text = edited(file, SHEET, b'<c r="C4"', b'<c r="C4" t="str"')
    assert answers(panel_of(blank_text, STUDY).measures["m"])[2] == [4, None]
    unused = workbook([[*ROWS[0], "c"], [*ROWS[1], "=1+1"], ROWS[2], ["Total", "=SUM(B2:B3)"]])
    assert answers(panel_of(unused, STUDY).measures["m"]) == CLEAN


def test_a_sheets_stated_size_is_not_its_data():
    file = edited(workbook(ROWS), SHEET, b'ref="A1:C3"', b'ref="A1:AMJ1048576"')
    formatted = b'<row r="1048576"><c r="AMJ1048576" s="0"/></row></sheetData>'
    assert answers(panel_of(edited(file, SHEET, b"</sheetData>", formatted), STUDY).measures["m"]) == CLEAN


def test_a_stray_cell_in_an_opendocument_sheet_is_named():
    gap = '<row table:number-rows-repeated="20000"><table:table-cell/></row>'
    stray = '<row><table:table-cell table:number-columns-repeated="16383"/>[1]</row>'
    assert "cell XFD20003" in refusal_of(ods_with("<row>[1][2][3]</row>", gap, stray), STUDY)


@EACH_FORMAT
def test_without_a_header_columns_have_the_sheets_letters(name):
    study = "data: {header: none}\nmeasures: {m: {level: continuous, columns: {T1: C, T2: D}}}"
    file = workbook([[None, *row] for row in ROWS[1:]], name)
    assert answers(panel_of(file, study).measures["m"]) == CLEAN
