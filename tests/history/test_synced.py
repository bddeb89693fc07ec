"""An output folder that SharePoint syncs, or that a virus scanner watches."""

import os
import shutil
import subprocess
import zipfile
from collections import Counter
from pathlib import Path

import openpyxl
import pytest

LINK = b'<Relationship Id="x" Type="customXml" Target="../customXml/item2.xml"/>'
PROPERTIES = (
    b"\r\n<!--[if gte mso 9]><xml>\r\n<mso:CustomDocumentProperties>\r\n<mso:Order>1</mso:Order>\r\n"
    b"</mso:CustomDocumentProperties>\r\n</xml><![endif]-->\r\n"
)


def repack(path, edits, added=()):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()} | dict(added)
    for name, (old, new) in edits.items():
        assert old in parts[name]
        parts[name] = parts[name].replace(old, new)
    with zipfile.ZipFile(path, "w") as archive:
        for name in sorted(parts):
            archive.writestr(name, parts[name])


def sync(folder):
    """As SharePoint does, adds the library's properties to each report, stored or not."""
    for path in folder.rglob("*.html"):
        page = path.read_bytes().replace(b"<html", b'<html xmlns:mso="urn:schemas-microsoft-com:office"', 1)
        path.write_bytes(page.replace(b"</head>", PROPERTIES + b"</head>"))
    for pattern, main in (("*.xlsx", "xl/_rels/workbook"), ("*.docx", "word/_rels/document")):
        link = b"</Relationships>", LINK + b"</Relationships>"
        edits = {
            "[Content_Types].xml": (b"</Types>", b'<Default Extension="dat" ContentType="a/b"/></Types>'),
            "docProps/core.xml": (b"</cp:coreProperties>", b"<cp:version>2</cp:version></cp:coreProperties>"),
            "_rels/.rels": link,
            f"{main}.xml.rels": link,
        }
        added = {
            "customXml/item2.xml": os.urandom(8),
            "docProps/custom.xml": b"<a/>",
            "[trash]/0000.dat": b"",
        }
        for path in folder.rglob(pattern):
            repack(path, edits, added)


@pytest.fixture
def synced(project):
    project.edit("[xlsx]", "[html, xlsx, docx]\nkeep_runs: 1")
    project.run()
    sync(project.out)
    return project


def test_a_synced_folder_settles(synced):
    before = synced.top()
    assert synced.run("--quiet") == ""
    assert (synced.top(), len(synced.runs())) == (before, 1)
    synced.collect(44)
    assert synced.run("--quiet") == ""
    assert [run.name[:4] for run in synced.runs()] == ["0002"]
    synced.assert_published()


def edit_a_cell(folder):
    book = openpyxl.load_workbook(folder / "report.xlsx")
    book.worksheets[0]["Z1"] = "Ask Jo"
    book.save(folder / "report.xlsx")
    return "xlsx"


def edit_a_word(folder):
    repack(folder / "report.docx", {"word/document.xml": (b"Walking", b"Hiking")})
    return "docx"


def edit_the_title_property(folder):
    repack(folder / "report.xlsx", {"docProps/core.xml": (b"Walking", b"Hiking")})
    return "xlsx"


def edit_the_page(folder):
    page = folder / "report.html"
    page.write_bytes(page.read_bytes().replace(b"Walking", b"Hiking", 1))
    return "html"


@pytest.mark.parametrize("edit", [edit_a_cell, edit_a_word, edit_the_title_property, edit_the_page])
def test_an_edit_in_a_synced_folder_is_kept_once(synced, edit):
    ending = edit(synced.out)
    edit(stored := synced.runs()[0])
    sync(synced.out)
    edited, archived = synced.top()[f"report.{ending}"], (stored / f"report.{ending}").read_bytes()
    assert f"kept as report-kept-1.{ending}" in synced.run("--quiet")
    assert synced.top()[f"report-kept-1.{ending}"] == edited
    assert (stored / f"report.{ending}").read_bytes() == archived
    sync(synced.out)
    assert synced.run("--quiet") == ""
    assert (len(synced.runs()), len(synced.top())) == (2, 5)


@pytest.mark.skipif(not shutil.which("sha256sum"), reason="needs sha256sum")
def test_sha256sum_checks_a_stored_run(ran):
    check = ["sha256sum", "--check", "--strict", "SHA256SUMS"]
    assert subprocess.check_output(check, cwd=ran.runs()[0], text=True).count(": OK") == 3


def test_every_rename_outlasts_a_scanner(project, monkeypatch):
    tries = Counter()

    def held_twice(rename):
        def held(source, target):
            tries[source] += 1
            if tries[source] < 3:
                raise PermissionError(13, "Access is denied")
            rename(source, target)

        return held

    project.out.mkdir()
    (project.out / "report.xlsx").write_bytes(b"mine")
    monkeypatch.setattr(Path, "replace", held_twice(os.replace))
    monkeypatch.setattr(Path, "rename", held_twice(os.rename))
    project.run()
    assert list(tries.values()) == [3] * 5
    (project.out / "report-kept-1.xlsx").unlink()
    project.assert_published()


def test_leftovers_that_a_scanner_holds_do_not_stop_a_run(project, monkeypatch):
    monkeypatch.setattr(shutil, "rmtree", lambda *_, **__: None)
    project.run()
    monkeypatch.undo()
    assert "Unchanged" in project.run()
    project.assert_published()
