import base64
import json
import os
import re
import shutil
import subprocess
import zipfile

import docx
import lxml.html
import openpyxl
import pytest
from lxml import etree

from retest.render.cells import FORMATTERS

NUMBER = re.compile(r"−?\d[\d,]*\.\d+(?:e[−+]\d+)?")


def stored(folder):
    return json.loads((folder / "results.json").read_text("utf-8"))


def numbers_in(value):
    if isinstance(value, dict | list):
        return [
            n for each in (value.values() if isinstance(value, dict) else value) for n in numbers_in(each)
        ]
    return [value] if isinstance(value, int | float) and not isinstance(value, bool) else []


def page(folder):
    return lxml.html.fromstring((folder / "report.html").read_text("utf-8"))


def figures(folder):
    return [
        base64.b64decode(source.partition(",")[2]) for source in page(folder).xpath("//a[@download]/@href")
    ]


def page_text(folder):
    return " ".join(page(folder).xpath("//body//text()[not(ancestor::script or ancestor::pre)]"))


def word_text(folder):
    document = docx.Document(folder / "report.docx")
    cells = [cell.text for table in document.tables for row in table.rows for cell in row.cells]
    return " ".join([*(p.text for p in document.paragraphs if p.style.name != "macro"), *cells])


def test_the_workbook_holds_every_stored_number_in_full(each_report):
    results = stored(each_report)
    sections = results["data"], *results["analyses"].values(), results["verification"]
    tables = [section["tables"] for section in sections if section]
    sheets = openpyxl.load_workbook(each_report / "report.xlsx").worksheets[2:]
    written = [numbers_in([cell.value for row in sheet.rows for cell in row]) for sheet in sheets]
    expected = [numbers_in(rows) for section in tables for rows in section.values() if rows]
    assert sorted(map(len, written)) == sorted(map(len, expected))
    assert sorted(numbers_in(written)) == pytest.approx(sorted(numbers_in(expected)), rel=1e-15)


@pytest.mark.parametrize("text_of", [page_text, word_text])
def test_every_decimal_on_a_page_is_a_stored_number_rounded(each_report, text_of):
    results = stored(each_report)
    values = {
        abs(number) for number in numbers_in([results["data"], results["analyses"], results["verification"]])
    }
    rounded = {show(value).strip("<>") for value in values for show in FORMATTERS.values()}
    text = text_of(each_report).partition("What it was made from")[2 if text_of is page_text else 0]
    text = re.sub(r"(retest|Python|\w+) \d+\.\d+\.\d+\S*|https://\S+", "", text)
    shown = {number.lstrip("−") for number in NUMBER.findall(text)}
    # The bounds of verbal bands, the level of tests and z are constants of the methods.
    constants = {"0.05", "0.20", "0.40", "0.60", "0.75", "0.80", "1.96", "0.5"}
    assert len(shown) > 10
    assert shown - rounded - constants == set()


@pytest.mark.parametrize("text_of", [page_text, word_text])
def test_no_sentence_shows_the_machinery(each_report, text_of):
    assert (
        re.findall(r"\bnan\b|\bNone\b[^ ]|[-−]0\.00\b|p = 0?\.000\b|\binf\b|= –", text_of(each_report)) == []
    )


def test_no_format_holds_an_id_or_a_folder(rendered):
    folder = rendered("awkward")
    contents = [(folder / name).read_bytes() for name in ("results.json", "report.html")] + figures(folder)
    for name in ("report.xlsx", "report.docx"):
        with zipfile.ZipFile(folder / name) as archive:
            contents += map(archive.read, archive.namelist())
    everything = b"".join(contents)
    assert b"secret-" not in everything
    assert folder.parent.name.encode() not in everything


def test_users_text_stays_text_on_the_page_and_in_figures(rendered):
    folder = rendered("awkward")
    assert page(folder).findtext(".//h1").startswith("<script>alert(1)</script>")
    assert len(page(folder).xpath("//script")) == 1
    assert page(folder).xpath("//*[@onerror]") == []
    drawn = {
        re.sub(r"^\d\. ", "", text)
        for figure in figures(folder)
        for text in etree.fromstring(figure).itertext()
    }
    assert {"$\\x{ and $", "장보기와 요리하기 <b>", "$a$ & <i>"} <= drawn


def test_users_text_stays_text_in_the_workbook(rendered):
    book = openpyxl.load_workbook(rendered("awkward") / "report.xlsx")
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    assert {cell.data_type for cell in cells} == {"s", "n"}
    assert "=1+1" in {cell.value for cell in cells}


def test_the_bundled_report_is_small(rendered):
    assert (rendered("acs") / "report.html").stat().st_size < 2_000_000


@pytest.mark.skipif(not shutil.which("soffice") and not os.environ.get("CI"), reason="needs LibreOffice")
@pytest.mark.parametrize(("name", "target"), [("report.xlsx", "csv"), ("report.docx", "txt")])
def test_an_office_suite_opens_it(rendered, tmp_path, name, target):
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    source = rendered("awkward") / name
    command = ["soffice", profile, "--headless", "--convert-to", target, "--outdir", tmp_path, source]
    subprocess.run(command, check=True, capture_output=True, timeout=180)
    text = (tmp_path / f"report.{target}").read_text("utf-8", errors="replace")
    assert "What needs attention" in text
    assert "=1+1" in text
