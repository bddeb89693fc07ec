"""A full disk, damaged records, odd names and lost fonts end in a result or a plain refusal."""

import hashlib
import os
import stat
import subprocess
import sys
from pathlib import Path

import pytest
from matplotlib import font_manager

import retest
from history.project import Project, command, snapshot

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="uses its limits, modes and file names")
ODD = "caf\udce9"


def with_room_for(size, folder, *arguments):
    import resource

    return subprocess.run(
        [sys.executable, "-B", *arguments],
        cwd=folder,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)),
    )


@linux_only
@pytest.mark.parametrize(
    ("size", "words"),
    [
        (100, "init data.csv -o new.yaml"),
        (100, "example acs"),
        (100, "reshape study.yaml -o earlier.csv"),
        (100, "reshape study.yaml -o earlier.xlsx"),
        (0, "reshape study.yaml -o earlier.sav"),
        (100, "reshape study.yaml -o earlier.sav"),
        (1000, "run study.yaml"),
    ],
)
def test_a_full_disk_changes_nothing(project, size, words):
    for ending in ("csv", "xlsx", "sav"):
        (project.folder / f"earlier.{ending}").write_text("earlier")
    before = snapshot(project.folder)
    done = with_room_for(size, project.folder, "-m", "retest", *words.split())
    assert done.returncode == 2
    assert "cannot be written" in done.stderr
    assert "Traceback" not in done.stderr
    assert snapshot(project.folder) == before


@linux_only
def test_a_sav_file_that_lacks_only_its_last_row_is_refused(project):
    command("reshape", project.study, "-o", project.folder / "whole.sav")
    size = (project.folder / "whole.sav").stat().st_size - 16
    done = with_room_for(size, project.folder, "-m", "retest", "reshape", "study.yaml", "-o", "cut.sav")
    assert (done.returncode, (project.folder / "cut.sav").exists()) == (2, False)


@linux_only
def test_a_report_that_cannot_be_saved_leaves_the_earlier_one(project):
    script = """
import retest
report = retest.analyse("data.csv", "study.yaml")
for ending in ("json", "html", "docx", "xlsx"):
    try:
        report.save(f"earlier.{ending}")
    except retest.RefusalError as refusal:
        print(refusal)
"""
    for ending in ("json", "html", "docx", "xlsx"):
        (project.folder / f"earlier.{ending}").write_text("earlier")
    before = snapshot(project.folder)
    done = with_room_for(100, project.folder, "-c", script)
    assert (done.returncode, done.stdout.count("cannot be written")) == (0, 4)
    assert snapshot(project.folder) == before


def test_a_file_is_made_in_the_folder_whose_rights_it_is_to_have(project, monkeypatch):
    sources = []
    replace = os.replace
    monkeypatch.setattr(Path, "replace", lambda source, to: (sources.append(source), replace(source, to)))
    command("reshape", project.study, "-o", project.folder / "long.csv")
    assert [source.parent for source in sources] == [project.folder.resolve()]


@linux_only
def test_a_replaced_file_keeps_its_mode_and_its_links(project):
    private, link = project.folder / "private.csv", project.folder / "link.csv"
    private.touch(0o600)
    link.symlink_to(private)
    command("reshape", project.study, "-o", link)
    assert "person1" in private.read_text()
    assert stat.S_IMODE(private.stat().st_mode) == 0o600


@pytest.mark.parametrize("record", [b"\0" * 13, b"..", b"\xff\xfe", b"x" * 5000], ids=lambda text: text[:2])
def test_a_damaged_owner_is_mended_and_gives_the_folder_to_no_other(ran, record):
    owner = ran.out / ".retest" / "owner"
    owner.write_bytes(record)
    other = Project(ran.folder, "other").create()
    other.edit("Walking", "Sleep")
    assert "belongs to another study" in other.run("--out", ran.out, status=2)
    assert command("history", ran.study).exit_code == 0
    assert "Unchanged" in ran.run()
    assert owner.read_bytes() == b"../study.yaml"


@pytest.mark.parametrize("listed", [False, True])
@pytest.mark.parametrize("content", [b"\0" * 99, b'{"format": 1}', b"[" * 99_999], ids=lambda text: text[:2])
def test_damaged_results_are_passed_over(ran, content, listed):
    ran.run("--force")
    results, checksums = ran.runs()[1] / "results.json", ran.runs()[1] / "SHA256SUMS"
    old, new = (hashlib.sha256(each).hexdigest() for each in (results.read_bytes(), content))
    results.write_bytes(content)
    checksums.write_text(checksums.read_text().replace(old, new if listed else old))
    assert "incomplete or altered" in " ".join(command("history", ran.study).stdout.split())
    assert "incomplete or altered" in command("diff", ran.study).stderr
    assert "run 2 are incomplete or altered" in ran.run()
    assert "differ from run 1" in command("diff", ran.study).stdout


@linux_only
def test_odd_bytes_in_names_reach_the_reports_as_question_marks(tmp_path):
    project = Project(tmp_path / ODD, ODD).create()
    data = project.data.rename(project.folder / f"{ODD}.csv")
    (project.folder / f"{ODD}.css").touch()
    project.edit("data.csv", "'caf*.csv'")
    project.edit("title: Walking\n", "")
    project.edit("[xlsx]", "[html, xlsx, docx]\n  templates: .")
    project.run()
    results = project.results()
    assert (results["title"], results["run"]["data"][0]["name"]) == ("caf?", "caf?.csv")
    assert "Unchanged" in project.run()
    assert "caf?.csv" in retest.analyse(data, project.study).save(tmp_path / f"{ODD}.html").read_text("utf-8")
    assert command("reshape", project.study, "-o", project.folder / f"{ODD}.sav").exit_code == 0
    assert "Rename it" in command("schedule", project.study).stderr


@linux_only
def test_no_study_is_drafted_that_cannot_name_its_data(tmp_path):
    project = Project(tmp_path / ODD).create()
    assert command("init", project.data).exit_code == 0
    assert "Rename it" in command("init", project.data, "-o", tmp_path / "outside.yaml").stderr
    assert not (tmp_path / "outside.yaml").exists()


def test_fonts_that_are_gone_or_damaged_are_passed_over(project, monkeypatch):
    lost = [
        font_manager.FontEntry(str(path), f"A Sans {path.stem}", weight=400)
        for path in (project.folder / "gone.ttf", project.data)
    ]
    monkeypatch.setattr(font_manager.fontManager, "ttflist", [*font_manager.fontManager.ttflist, *lost])
    project.edit("level: binary", 'level: binary\n    label: "\\uc5f0"')
    project.edit("[xlsx]", "[docx]")
    project.run()
    project.collect(30, 4)
    project.run()  # Its figure of the runs has the label.
    assert b"word/media/" in project.top()["report.docx"]
