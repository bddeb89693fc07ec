"""The entries that `retest schedule` prints."""

import plistlib
import re
import runpy
import shutil
import subprocess
import sys
from datetime import time
from importlib.util import find_spec
from inspect import signature
from pathlib import Path

import pytest

from history.project import Project, command, snapshot
from retest.cli.schedulers import Every, Job, systemd, windows

AWKWARD = 'Jo\'s 50% \\%s $HOME "x" 연구'


def entry(project, *options):
    result = command("schedule", project.study, *options)
    assert result.exit_code == 0, result.stderr
    return result.stdout


def as_cron_reads(text):
    """crontab(5): the command ends at the first bare %, and an escaped one loses its backslash."""
    kept = re.match(r"(?:\\.|[^%\\])*", text)[0]
    return re.sub(r"\\(.)", lambda match: "%" if match[1] == "%" else match[0], kept)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")
def test_the_cron_command_runs_in_a_bare_environment(tmp_path, monkeypatch):
    project = Project(tmp_path / AWKWARD).create()
    (tmp_path / "random.py").write_text("raise SystemExit('a file in the home folder was imported')")
    monkeypatch.chdir(project.folder)
    before = snapshot(tmp_path)
    *when, line = command("schedule", "study.yaml", "--every", "day", "--for", "cron").stdout.split(" ", 5)
    assert when == ["0", "6", "*", "*", "*"]
    assert snapshot(tmp_path) == before

    bare = {"HOME": str(tmp_path), "SHELL": "/bin/sh", "PATH": "/usr/bin:/bin"}
    process = subprocess.run(
        ["/bin/sh", "-c", as_cron_reads(line)], env=bare, cwd=tmp_path, capture_output=True
    )
    assert (process.returncode, process.stdout, process.stderr) == (0, b"", b"")
    project.assert_published()


@pytest.mark.parametrize(("every", "when"), [("hour", "30 * * * * "), ("week", "30 18 * * 1 ")])
def test_cron_times_and_options(project, every, when):
    line = entry(
        project, "--for", "cron", "--every", every, "--at", "18:30", "--strict", "--out", "elsewhere"
    )
    assert line.startswith(when)
    assert str(Path("elsewhere").absolute()) in line
    assert line.endswith("--strict\n")


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd")
@pytest.mark.parametrize("every", Every)
def test_systemd_accepts_the_units(tmp_path, every):
    text = entry(Project(tmp_path / AWKWARD, "my study").create(), "--for", "systemd", "--every", every)
    _, *parts = re.split(r"^# (\S+)\n", text, flags=re.MULTILINE)
    units = {tmp_path / name: unit for name, unit in zip(parts[::2], parts[1::2], strict=True)}
    assert [path.suffix for path in units] == [".service", ".timer"]
    for path, unit in units.items():
        path.write_text(unit, encoding="utf-8")
    process = subprocess.run(["systemd-analyze", "verify", *units], capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    assert "retest-" not in process.stderr


@pytest.mark.parametrize(
    ("every", "when"), [("hour", {}), ("day", {"Hour": 18}), ("week", {"Weekday": 1, "Hour": 18})]
)
def test_launchd_times(project, every, when):
    agent = plistlib.loads(entry(project, "--for", "launchd", "--every", every, "--at", "18:30").encode())
    assert agent["StartCalendarInterval"] == when | {"Minute": 30}
    assert agent["Label"].startswith("retest-study-")


def test_the_launchd_command_runs_and_logs_its_alerts(tmp_path):
    project = Project(tmp_path / "R&D 연구").create()
    project.collect(20, 20)
    agent = plistlib.loads(entry(project, "--for", "launchd", "--strict").encode())
    assert subprocess.run(agent["ProgramArguments"], cwd=tmp_path.anchor).returncode == 3
    assert "below its criterion" in (project.folder / "study-alerts.log").read_text("utf-8")


@pytest.mark.parametrize(("platform", "default"), [("darwin", "launchd"), ("win32", "windows")])
def test_the_default_is_the_systems_own_scheduler(monkeypatch, platform, default):
    monkeypatch.setattr(sys, "platform", platform)
    schedule = runpy.run_path(find_spec("retest.cli.schedule").origin)["schedule"]
    assert signature(schedule).parameters["scheduler"].default == default


def test_systemd_quoting():
    units, _ = systemd(Job(Path("a.yaml"), ["/my env/python", "run", '/5% "$x"\\'], Every.DAY, time(6)))
    assert 'ExecStart="/my env/python" run "/5%% \\"$$x\\"\\\\"\n' in units


def test_windows_quoting():
    words = [r"C:\My Env\python.exe", "run", r"C:\Jo's data\%PATH% 5%.yaml", "--out", "D:\\"]
    script, _ = windows(Job(Path("a.yaml"), words, Every.WEEK, time(6, 5)))
    assert r"""-Execute '"C:\My Env\python.exe"' """ in script
    assert (
        r"""-Argument 'run "C:\Jo''s data\\"%"PATH"%" 5"%".yaml" --out "D:\\" --log "a-alerts.log"'"""
        in script
    )
    assert "-Weekly -DaysOfWeek Monday -At 06:05" in script


def test_what_cannot_be_scheduled_is_refused(project):
    assert "not a time of day" in command("schedule", project.study, "--at", "25:00").stderr
    assert "no study file" in command("schedule", project.folder / "absent.yaml").stderr
    assert "line break" in command("schedule", project.study, "--out", "a\nb").stderr


def test_the_workflow_installs_retest_from_a_file():
    page = (Path(__file__).parents[2] / "docs" / "scheduling.md").read_text("utf-8")
    assert re.findall("pip install (.*)", page) == ["-r vendor/libraries.txt ./vendor/*.whl"]
