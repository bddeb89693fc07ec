"""Word and Excel as a client meets them. No Excel is at hand, so its rules are checked one by one."""

import re
from dataclasses import replace
from io import BytesIO
from pathlib import Path

import docx
import matplotlib
import numpy as np
import openpyxl
import pytest
from docx.enum.section import WD_ORIENT
from docx.shared import Cm

from retest.render import outline
from retest.render.word import render_word
from retest.render.word_figure import in_parts
from retest.render.workbook import render_workbook
from retest.results.figures import Figure, Intervals, Point
from retest.results.report import Concern, Finding, Note, Prose, Section
from retest.results.tables import Column, Kind, Table
from retest.stages import analyse_study
from support import write_study

STUDY = """
data: {path: data.csv, id: id}
measures:
  mood: {level: binary, items: {LABELS}, columns: {T1: "a{item}", T2: "b{item}"}}
analyses:
  drift: {type: marginal_homogeneity, measures: [mood]}
  agreement: {type: kappa, measures: [mood]}
"""
LABELS = {n: f"Do you feel uncharacteristically apprehensive in situation {n}?" for n in range(1, 58)}
SUMMARY = ["Mostly reliable.", "=Reword three items."]
CHANGES = Section(
    "What changed", findings=[Finding("Mood", "It is now reliable.")], body=[Prose("More came.")]
)


@pytest.fixture(scope="module")
def inventory(tmp_path_factory):
    rng = np.random.default_rng(3)
    data = {"id": range(120)}
    for item in LABELS:
        first = rng.integers(0, 2, 120)
        data |= {f"a{item}": first, f"b{item}": np.where(rng.random(120) < item / 150, 1 - first, first)}
    study = STUDY.replace("LABELS", ", ".join(f'{n}: "{label}"' for n, label in LABELS.items()))
    report = analyse_study(write_study(tmp_path_factory.mktemp("inventory"), study, data))
    failed = Section("Broken", status="failed", notes=[Note("failed", "It broke.", Concern.FAILED)])
    return replace(report, summary=SUMMARY, changes=CHANGES, analyses={**report.analyses, "broken": failed})


@pytest.fixture(scope="module")
def document(inventory):
    return docx.Document(BytesIO(render_word(inventory)))


@pytest.fixture(scope="module")
def book(inventory):
    return workbook(inventory)


def workbook(report):
    return openpyxl.load_workbook(BytesIO(render_workbook(report)))


def target(cell):
    """The cell that a link leads to."""
    sheet, address = re.fullmatch(r"'(.+)'!(\w+)", cell.hyperlink.location).groups()
    return cell.parent.parent[sheet][address]


def assert_opens_in_order(lines, report):
    warnings = [each.note.text for each in outline.needs_attention(report)]
    technical = report.analyses["agreement"].findings[0].text[1:]
    text = "\n".join(lines)
    places = [text.index(part) for part in (*SUMMARY, technical, *warnings, "now reliable", "More came")]
    assert places == sorted(places)


def assert_excel_accepts(book):
    sheets = [name.casefold() for name in book.sheetnames]
    assert len(set(sheets) - {"history"}) == len(sheets)
    for name in book.sheetnames:
        assert 0 < len(name.encode("utf-16-le")) <= 2 * 31
        assert not re.search(r"[\[\]:*?/\\]|^'|'$", name)
    names = []
    for sheet in book.worksheets[2:]:
        (table,) = sheet.tables.values()
        names.append(table.displayName.casefold())
        assert re.fullmatch(r"table\w{0,250}", table.displayName, re.ASCII)
        header, *rows = sheet[table.ref]
        headings = [cell.value for cell in header]
        assert rows[-1][-1].coordinate == sheet.dimensions.partition(":")[2]
        assert table.autoFilter.ref == table.ref
        assert not sheet.merged_cells.ranges
        assert {cell.data_type for cell in header} == {"s"}
        assert headings == table.column_names
        assert len({heading.casefold() for heading in headings}) == len(headings)
        assert all(0 < len(each.encode("utf-16-le")) <= 2 * 255 and "\n" not in each for each in headings)
    assert len(set(names)) == len(names)
    linked = {target(cell).parent.title for cell in book["Contents"]["A"] if cell.hyperlink}
    assert linked == set(book.sheetnames[2:])


def test_excel_accepts_each_workbook(each_report):
    assert_excel_accepts(openpyxl.load_workbook(each_report / "report.xlsx"))


def test_excel_accepts_odd_names_and_headings(inventory):
    headings = ["n", "N", "n (2)", "", " ", "=1+1", "2024", "a\nb", "a b", "\x07", "😀" * 300, "😀" * 301]
    columns = tuple(Column(str(at), heading, Kind.COUNT) for at, heading in enumerate(headings))
    empty = Table("history", "Odd", (), columns)
    tables = [empty.fill([{column.name: 1 for column in columns}]), replace(empty, name="empty")]
    names = [
        "history",
        "HISTORY",
        "'",
        "설문",
        "조사",
        "R1C1",
        "Data",
        "😀" * 40,
        "x" * 40,
        "X" * 41,
        "[a]:'b'",
    ]
    book = workbook(replace(inventory, analyses={name: Section(name, tables=tables) for name in names}))
    assert_excel_accepts(book)
    assert sum(sheet["A1"].value.endswith(": Odd") for sheet in book) == len(names)


def test_the_workbook_opens_with_the_answer(inventory, book):
    assert_opens_in_order([str(cell) for row in book["Summary"].values for cell in row], inventory)
    assert {cell.data_type for cell in book["Summary"]["A"]} == {"s", "n"}


def test_the_item_table_is_the_first_link_and_the_first_table(book):
    sheet = target(next(cell for cell in book["Summary"]["A"] if cell.hyperlink)).parent
    assert sheet is book.worksheets[2]
    assert [cell.value for cell in sheet["B"][4:]] == [f"{n}. {label}" for n, label in LABELS.items()]
    assert sheet.freeze_panes == "C5"


def test_a_warning_in_the_workbook_links_to_its_table_or_else_its_notes(book):
    links = {row[1].value: target(row[0]) for row in book["Summary"].rows if row[0].hyperlink}
    assert links["Unstable"].parent.title == "agreement items"
    assert (links["Failed"].value, links["Failed"].offset(1).value) == ("Broken", "It broke.")


def test_counts_among_estimates_have_no_decimals(rendered):
    sheet = openpyxl.load_workbook(rendered("acs") / "report.xlsx")["person fit"]
    formats = {row[0].value: row[1].number_format for row in sheet.iter_rows(min_row=5)}
    assert "." not in formats["People"] + formats["Answers"] + formats["Quadrature nodes"]
    assert ".000" in formats["SD between people"]


def test_word_opens_with_the_answer(inventory, document):
    lines = [paragraph.text for paragraph in document.paragraphs]
    assert_opens_in_order(lines[: lines.index(inventory.data.title)], inventory)


def test_a_warning_in_word_links_to_its_section(inventory, document):
    marked = {name: p.text for p in document.paragraphs for name in p._p.xpath("w:bookmarkStart/@w:name")}
    attention = outline.needs_attention(inventory)
    lines = [next(p for p in document.paragraphs if each.note.text in p.text) for each in attention]
    assert [marked[line.hyperlinks[0].fragment] for line in lines] == [a.section.title for a in attention]


def assert_no_word_is_broken(table):
    """Helvetica, which ships with matplotlib, has the widths of Arial."""
    metrics = Path(matplotlib.get_data_path(), "fonts/pdfcorefonts/Helvetica.afm").read_text()
    ems = {chr(int(code)): int(width) / 1000 for code, width in re.findall(r"C (\d+) ; WX (\d+)", metrics)}
    size = table.cell(0, 0).paragraphs[0].style.font.size.pt
    for row in table.rows:
        for cell in row.cells:
            for word in cell.text.split():
                assert size * sum(ems.get(letter, 0.6) for letter in word) <= cell.width.pt - 6, word


def test_the_item_table_in_word_is_whole_and_fits_an_upright_page(document):
    (table,) = [table for table in document.tables if len(table.rows) == len(LABELS) + 1]
    (page,) = document.sections
    assert sum(column.width for column in table.columns) <= page.page_width - 2 * page.left_margin
    assert_no_word_is_broken(table)
    assert table.rows[0]._tr.xpath("w:trPr/w:tblHeader")
    assert table._tbl.getprevious().xpath("w:pPr/w:keepNext")
    assert page.footer._element.xpath(".//w:fldSimple/@w:instr") == ["PAGE"]


def test_a_table_too_wide_for_the_page_turns_it(inventory):
    columns = tuple(Column(str(at), "Responsiveness") for at in range(10))
    wide = Table("wide", "Wide", (), columns).fill([{column.name: "<yes> & no" for column in columns}])
    report = replace(inventory, analyses={"wide": Section("Wide", body=[wide])})
    document = docx.Document(BytesIO(render_word(report)))
    pages = [(page.orientation, page.page_width > page.page_height) for page in document.sections]
    assert pages == [(WD_ORIENT.PORTRAIT, False), (WD_ORIENT.LANDSCAPE, True), (WD_ORIENT.PORTRAIT, False)]
    assert_no_word_is_broken(next(table for table in document.tables if len(table.columns) == 10))


def test_each_picture_fits_a_page_at_full_size_and_follows_its_title(document):
    assert len({picture.width for picture in document.inline_shapes}) == 1
    assert max(picture.height for picture in document.inline_shapes) < Cm(21)
    titles = [p for p in document.paragraphs if re.match(r"Figure \d+\n", p.text)]
    assert len(titles) == len(document.inline_shapes)
    assert all(title.paragraph_format.keep_with_next for title in titles)
    assert sum("(part 2 of 2)" in title.text for title in titles) == 2


def plot_of(rows):
    return Figure("Odds", "", Intervals([Point(str(n), n + 1, n, n + 2) for n in range(rows)], "", log=True))


@pytest.mark.parametrize("rows", [37, 57, 73, 216])
def test_the_parts_of_a_plot_have_every_point_and_one_range(rows):
    parts = [part.plot.points for part in in_parts(plot_of(rows))]
    assert [point for part in parts for point in part if point.label] == plot_of(rows).plot.points
    assert {(min(p.low for p in part if p.low), max(p.high for p in part)) for part in parts} == {
        (1, rows + 1)
    }


def test_a_plot_of_very_many_points_shows_both_ends_and_says_so():
    first, last = in_parts(plot_of(1000))
    assert (first.plot.points[1].label, last.plot.points[-2].label) == ("0", "999")
    assert "Of 1,000 rows, 940 in the middle are left out" in last.description


def test_a_text_that_looks_like_a_sheets_own_markup_stays_text(inventory):
    title = "<r><t>a</t></r>"
    content = render_workbook(replace(inventory, title=title))
    assert openpyxl.load_workbook(BytesIO(content)).worksheets[0]["A1"].value == title
