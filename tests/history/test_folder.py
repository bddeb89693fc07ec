"""What is kept, and what is left alone, in an output folder."""

import json
import os
import shutil
import zipfile
from pathlib import Path

import pytest

from history.project import Project, command, snapshot


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("title:", "titel:"),
        ("data.csv", "absent.csv"),
        ("data.csv", "[data.csv]"),
        ("data.csv", "{T1: [a]}"),
        ("T2: second", "T2: third"),
        ("title: Walking", "keep_runs: 0"),
        ("title: Walking", "output: [a]"),
        ("[xlsx]", "[html]\n  templates: absent"),
        ("[xlsx]", "[html]\n  templates: broken"),
    ],
)
@pytest.mark.parametrize("fixture", ["project", "ran"])
def test_a_refused_study_creates_and_changes_nothing(request, fixture, old, new):
    project = request.getfixturevalue(fixture)
    (project.folder / "broken").mkdir()
    (project.folder / "broken" / "report.html.j2").write_text("{% if %}")
    project.edit(old, new)
    before = snapshot(project.folder)
    project.run(status=2)
    project.run("--out", project.folder / "new" / "deep", status=2)
    assert snapshot(project.folder) == before


def test_the_users_files_stay(project):
    project.out.mkdir()
    theirs = {"notes.txt": b"a", "report.docx": b"b", "report.xlsx": b"c", "results.json": b"[1]"}
    for name, content in theirs.items():
        (project.out / name).write_bytes(content)
    project.run()
    project.run("--force")
    places = {"report.xlsx": "report-kept-1.xlsx", "results.json": "results-kept-1.json"}
    assert {name: project.top()[places.get(name, name)] for name in theirs} == theirs
    assert len(project.top()) == 6


def test_each_edit_of_a_report_is_kept_aside(ran):
    (ran.out / "report.xlsx").write_bytes(b"first edit")
    assert "kept as report-kept-1.xlsx" in ran.run("--quiet")
    (ran.out / "report.xlsx").write_bytes(b"second edit")
    ran.run("--force")
    assert (ran.top()["report-kept-1.xlsx"], ran.top()["report-kept-2.xlsx"]) == (
        b"first edit",
        b"second edit",
    )


def test_a_dropped_format_leaves_no_stale_report(ran):
    ran.edit("[xlsx]", "[]")
    ran.run()
    assert set(ran.top()) == {"results.json"}
    assert (ran.runs()[0] / "report.xlsx").exists()


def test_an_edited_report_in_a_dropped_format_is_kept_aside(ran):
    (ran.out / "report.xlsx").write_bytes(b"edited")
    ran.edit("[xlsx]", "[]")
    ran.run()
    assert set(ran.top()) == {"results.json", "report-kept-1.xlsx"}


def test_a_workbook_held_open_keeps_the_run_and_its_alerts(project, monkeypatch):
    def replace_as_on_windows(source, target):
        if Path(target).suffix == ".xlsx":
            raise PermissionError(13, "Access is denied")
        os.replace(source, target)  # noqa: PTH105 (Path.replace is what this stands in for)

    project.edit("[xlsx]", "[html, xlsx]")
    project.run()
    before = project.top()
    project.collect(20, 20)
    monkeypatch.setattr(Path, "replace", replace_as_on_windows)
    monkeypatch.setattr("retest.render.saving.PAUSES", [0])
    said = project.run(status=2)
    assert "report.xlsx cannot be replaced. Close it if it is open in Excel" in said
    assert f"kept in {project.runs()[1]}" in said
    assert project.top() == before

    monkeypatch.undo()
    assert "flipped from met to not met" in project.run("--quiet")
    assert len(project.runs()) == 2
    project.assert_published()


def test_data_is_not_taken_for_an_edited_report(project):
    project.data.rename(project.folder / "report.xlsx")
    project.edit("data.csv", "report.xlsx")
    assert "stands where the report is written" in project.run("--out", project.folder, status=2)


def test_a_file_in_place_of_the_folder_is_refused(project):
    assert "cannot be written" in project.run("--out", project.data, status=2)


@pytest.mark.parametrize("name", ["study", "other"])
def test_the_folder_of_another_study_is_refused(ran, name):
    other = Project(ran.folder / "elsewhere", name).create()
    before = snapshot(ran.out)
    assert "belongs to another study" in other.run("--out", ran.out, "--force", status=2)
    assert command("history", other.study, "--out", ran.out).exit_code == 2
    assert snapshot(ran.out) == before


def test_a_moved_or_copied_project_keeps_its_history(ran, tmp_path):
    assert "Unchanged" in Project(shutil.copytree(ran.folder, tmp_path / "copy")).run()
    assert "Unchanged" in Project(ran.folder.rename(tmp_path / "moved")).run()


def test_a_renamed_study_takes_its_folder_along(ran):
    renamed = Project(ran.folder, "renamed")
    ran.study.rename(renamed.study)
    assert "Unchanged" in renamed.run("--out", ran.out)
    renamed.edit("Walking", "Strolling")
    renamed.run("--out", ran.out)
    assert "belongs to another study" in ran.create().run(status=2)


def test_the_folder_of_a_deleted_study_is_not_taken_unasked(ran):
    other = Project(ran.folder, "other").create()
    other.edit("Walking", "Sleep")
    ran.study.unlink()
    assert ".retest" in other.run("--out", ran.out, status=2)
    (ran.out / ".retest" / "owner").unlink()
    other.run("--out", ran.out)


@pytest.mark.parametrize("where", ["top", "run"])
def test_a_newer_format_is_refused_by_name(ran, where):
    file = (ran.out if where == "top" else ran.runs()[0]) / "results.json"
    file.write_text(json.dumps({"format": 2}))
    before = snapshot(ran.out)
    assert f"{file} is in format 2" in ran.run("--force", status=2)
    assert snapshot(ran.out) == before


def test_retention_spares_runs_that_the_user_has_touched(ran):
    for _ in range(3):
        ran.run("--force")
    annotated, edited, _, latest = ran.runs()
    (annotated / "sent.txt").write_text("to the client")
    (edited / "report.xlsx").write_text("edited")
    (ran.out / "runs" / "mine").mkdir()
    ran.edit("title: Walking", "keep_runs: 2")
    ran.run()
    assert [run.name[:4] for run in ran.runs()] == ["0001", "0002", latest.name[:4], "0005", "mine"]


def test_no_output_holds_an_id_or_a_folder(project):
    (project.folder / "style").mkdir()
    project.edit("data.csv", f"'{project.data}'")
    project.edit("[xlsx]", f"[html, xlsx]\n  templates: {project.folder / 'style'}  # see {project.folder}")
    project.edit("title: Walking", f"output: {project.out}")
    project.run()
    project.collect(30, 4)
    project.run()
    for path in project.out.rglob("*.*"):
        if path.suffix == ".xlsx":
            with zipfile.ZipFile(path) as workbook:
                content = b"".join(map(workbook.read, workbook.namelist()))
        else:
            content = path.read_bytes() if path.is_file() else b""
        assert b"person1" not in content
        assert path.name == "study.yaml" or project.folder.parent.name.encode() not in content
    assert "path: 'data.csv'" in project.results()["study_file"]
