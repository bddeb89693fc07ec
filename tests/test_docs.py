"""The manual's examples run, its links lead somewhere, and the tutorial does what it says."""

import doctest
import re
import shlex
from pathlib import Path

import pytest
from typer.testing import CliRunner

from retest import stats
from retest.cli import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_public_statistics_are_documented():
    page = ROOT / "docs" / "python.md"
    assert [name for name in stats.__all__ if f"`{name}`" not in page.read_text("utf-8")] == []
    assert [name for name in stats.__all__ if not getattr(stats, name).__doc__] == []


def test_the_examples_work_as_shown():
    outcome = doctest.testfile(str(ROOT / "docs" / "python.md"), module_relative=False, encoding="utf-8")
    assert outcome.attempted
    assert not outcome.failed


def test_the_tutorial_runs(tmp_path, monkeypatch):
    def retest(command):
        result = CliRunner().invoke(app, shlex.split(command))
        assert result.exit_code == 0, result.stderr
        return result.stderr

    text = (ROOT / "docs" / "tutorial.md").read_text("utf-8")
    copy, *steps = re.findall(r"^retest (.*)", text, re.MULTILINE)
    monkeypatch.chdir(tmp_path)
    retest(copy)
    monkeypatch.chdir("demo")
    assert "Small repairs" in [retest(step) for step in steps][-1]
    with Path("mine.yaml").open("a", encoding="utf-8") as study:
        study.writelines(re.findall(r"```yaml\n(.*?)```", text, re.DOTALL)[1:])
    assert "What changed" in retest("run mine.yaml")
    assert Path("mine-report/report.docx").exists()
    assert len(list(Path("mine-report/runs").iterdir())) == 2


def test_an_example_never_replaces_a_users_file(tmp_path):
    (tmp_path / "acs.yaml").write_text("mine")
    result = CliRunner().invoke(app, ["example", "acs", str(tmp_path)])
    assert result.exit_code == 2
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("acs.yaml", "mine")]
