"""What reaches a terminal, a redirected stream and a log."""

import os
import re
import subprocess
import sys

import pytest

import retest
from history.project import command, export
from retest import cli
from retest.cli.console import showing_progress

# It would retitle the window, clear the screen, and write from the right.
NASTY = "\x1b]0;x\x07\x9b2J\u202ez"
CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]")


def process(project, *words, **environment):
    return subprocess.run(
        [sys.executable, "-m", "retest", *words],
        cwd=project.folder,
        env=os.environ | environment,
        capture_output=True,
    )


@pytest.fixture
def nasty(project):
    """Control characters are in a category, a label and a file's name."""
    answers = [f"a{NASTY}", "b"]
    rows = [f"{i},{answers[i % 2]},{answers[i // 2 % 2]},{answers[i // 20]}" for i in range(40)]
    name = "data.csv" if sys.platform == "win32" else f"data{NASTY}.csv"
    project.data.unlink()
    (project.folder / name).write_text("\n".join(["id,first,second,note", *rows]), encoding="utf-8")
    project.edit("data.csv", "'data*.csv'")
    project.edit("level: binary", 'level: nominal\n    label: "w\\e]0;x\\a"')
    project.edit("measures: [walks]", "measures: [walks], by: note")
    project.edit("title: Walking", "variables: {note: {level: nominal}}")
    return project


def test_no_command_prints_a_control_character(nasty):
    (data,) = nasty.folder.glob("*.csv")
    log = nasty.folder / "alerts.log"
    said = [
        command("check", nasty.study).output,
        command("init", data).output,
        nasty.run("--log", log),
        nasty.run("--strict", "--quiet", status=3),
    ]
    data.write_bytes(b"\n".join(data.read_bytes().split(b"\n")[:-3]))
    said += [nasty.run(), command("history", nasty.study).output, command("diff", nasty.study).output]
    nasty.edit("level: nominal\n", "level: continuous\n")
    said += [nasty.run(status=2), command("check", nasty.study).output, log.read_text("utf-8")]
    for text in said:
        assert "]0;x" in text
        assert not CONTROL.search(text)


def test_python_shows_no_control_character(nasty, monkeypatch):
    def fail(panel, options):
        raise ArithmeticError(NASTY)

    shown = [repr(retest.run(nasty.study))]
    monkeypatch.setattr("retest.analyses.kappa.run", fail)
    (data,) = nasty.folder.glob("*.csv")
    with pytest.warns(UserWarning, match="0;x") as warned:
        retest.run(nasty.study, force=True), retest.analyse(data, nasty.study)
    nasty.edit("level: nominal\n", "level: continuous\n")
    with pytest.raises(retest.RefusalError) as refused:
        retest.analyse(data, nasty.study)
    for text in [*shown, *(str(warning.message) for warning in warned), str(refused.value)]:
        assert "]0;x" in text
        assert not CONTROL.search(text)


def test_the_spinner_shows_no_control_character(monkeypatch):
    shown = []
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setattr("rich.status.Status.update", lambda _, text: shown.append(text.plain))
    with showing_progress() as progress:
        progress(NASTY)
    assert shown == [" ]0;x  2Jz"]


def test_a_librarys_warning_shows_no_control_character():
    script = f"import warnings, retest.cli as c; c.prepare_streams(); warnings.warn({NASTY!a})"
    said = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr
    assert said == "Warning:  ]0;x  2Jz\n"


@pytest.mark.parametrize("code_page", ["cp1252", "cp437", "cp949"])
def test_output_redirected_in_a_code_page_keeps_its_minus_signs(project, code_page):
    project.edit("level: binary", 'level: binary\n    label: "\\u0141\\u0645"')
    project.run()
    project.collect(10, 30)
    for name in ("run", "history", "diff"):
        done = process(project, name, "study.yaml", PYTHONIOENCODING=code_page, COLUMNS="200")
        text = (done.stderr if name == "run" else done.stdout).decode(code_page)
        assert done.returncode == 0
        assert "-0.50" in text
        assert "\\u0645" in text


def test_an_entry_is_not_printed_with_another_path(project):
    words = ["schedule", "study.yaml", "--out", "연구", "--for"]
    done = process(project, *words, "windows", PYTHONIOENCODING="cp1252")
    assert (done.returncode, done.stdout) == (2, b"")
    assert b"cp1252 cannot hold" in done.stderr
    assert b"&#50672;&#44396;" in process(project, *words, "launchd", PYTHONIOENCODING="cp1252").stdout


def test_the_log_gains_each_alert_with_its_time(project):
    log = project.folder / "alerts.log"
    project.run("--quiet", "--log", log)
    assert not log.exists()
    project.collect(10, 30)
    project.run("--quiet", "--strict", "--log", log, status=3)
    project.data.unlink()
    project.run("--quiet", "--log", log, status=2)
    alert, refusal = log.read_text("utf-8").strip().split("\n\n")
    assert re.match(
        r"\d{4}-\d\d-\d\d \d\d:\d\d .*study.yaml, status 3:\n.*falls short.*\n.*flipped.*\n.*−0.50, below",
        alert,
    )
    assert re.search("status 2:\n.*there is no file", refusal)


def test_a_log_that_cannot_be_written_is_told(ran):
    assert "Name another file with --log" in ran.run("--log", ran.folder, status=2)


def test_on_windows_the_pattern_of_data_is_left_to_retest(project, monkeypatch):
    given = []
    for name in ("e_1.csv", "e_2.csv", "a1.yaml", "a[1].yaml"):
        (project.folder / name).write_text(export())
    monkeypatch.chdir(project.folder)
    monkeypatch.setattr(cli, "app", given.extend)
    monkeypatch.setattr(cli, "prepare_streams", lambda: None)
    monkeypatch.setattr(
        sys, "argv", ["retest", "run", "s*.yaml", "a[1].yaml", "~/$HOME", "--data", "e_*.csv"]
    )
    with monkeypatch.context() as windows:
        windows.setattr("gc.set_threshold", lambda _: None)
        windows.setattr(sys, "platform", "win32")
        cli.main()
    assert given == ["run", "study.yaml", "a[1].yaml", f"{project.folder.home()}/$HOME", "--data", "e_*.csv"]


def test_a_pattern_that_the_shell_expanded_is_refused(project):
    assert "Put the pattern in quotes" in project.run("--data", project.data, "newer.csv", status=2)
    assert not project.out.exists()
