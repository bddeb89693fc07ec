"""Reference values from R and from published tables, and the words of each case's report.

cases/README.md describes the files.
"""

import json
import zipfile
from functools import cache
from io import BytesIO
from pathlib import Path

import pytest

from report_text import report_text
from retest.errors import RefusalError
from retest.in_memory import sources_of
from retest.render.formats import render_files
from retest.render.results_json import render_json
from retest.stages import analyse, analyse_study

CASES = sorted(path.parent for path in Path(__file__).parent.glob("cases/*/expected.jsonl"))


def expectations(case):
    return [json.loads(line) for line in (case / "expected.jsonl").read_text("utf-8").splitlines()]


@cache
def outcome(case):
    """A case without a study file is drafted from its data."""
    try:
        if not (case / "study.yaml").exists():
            files = sorted(path for path in case.iterdir() if path.suffix not in (".jsonl", ".md", ".txt"))
            return analyse(sources_of(files if len(files) > 1 else files[0], None))
        return analyse_study(case / "study.yaml")
    except RefusalError as refusal:
        return refusal


each_case = pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)


@each_case
def test_results_match_the_reference(case):
    report, lines = outcome(case), expectations(case)
    if isinstance(report, RefusalError):
        words = lines[0].get("refused") or lines[0].get("or_refused")
        assert words, str(report)
        assert [word for word in words if word not in str(report)] == []
        return
    assert "refused" not in lines[0]
    results = json.loads(render_json(report))
    assert not [each["notes"] for each in results["analyses"].values() if each["status"] == "failed"]
    for line in lines:
        if "analysis" in line:
            check_sections(results, line)
        elif "no_type" in line:
            assert line["no_type"] not in {each["type"] for each in results["analyses"].values()}
        elif "or_refused" not in line:
            check_words(report, line)


@each_case
def test_the_words_match_the_snapshot(case, request):
    report, snapshot = outcome(case), case / "report.txt"
    text = f"Refused:\n{report}\n" if isinstance(report, RefusalError) else report_text(report)
    if request.config.getoption("--refresh-snapshots"):
        snapshot.write_text(text, "utf-8")
    assert text.splitlines() == snapshot.read_text("utf-8").splitlines()


def check_sections(results, line):
    named = {"data": results["data"], **results["analyses"]}
    sections = list(named.values()) if line["analysis"] == "*" else [named[line["analysis"]]]
    codes = [note["code"] for section in sections for note in section["notes"]]
    if "status" in line:
        assert sections[0]["status"] == line["status"]
    elif "note" in line:
        assert line["note"] in codes
    elif "no_note" in line:
        assert line["no_note"] not in codes
    else:
        tables = [
            {"findings": each["findings"], **each["tables"]}.get(line["table"], []) for each in sections
        ]
        rows = [row for table in tables for row in table if line["where"].items() <= row.items()]
        assert len(rows) == 1 or line["analysis"] == "*", line
        assert any(holds(row, line) for row in rows), (line, rows)


def holds(row, line):
    def matches(cell, expected):
        if expected is None:
            return cell is None and row["note"]
        if isinstance(expected, str):
            return cell == expected
        if isinstance(expected, dict):
            return cell is not None and cell < expected["below"]
        return cell == pytest.approx(expected, rel=line["tolerance"], abs=line["tolerance"])

    return all(matches(row[column], expected) for column, expected in line["values"].items())


def check_words(report, line):
    ((kind, words),) = line.items()
    if kind == "never_holds":
        files = render_files(report, ["html", "xlsx", "docx"], {})
        assert [name for name, content in files.items() if words.encode() in unpacked(content)] == []
    else:
        assert (words.lower() in report_text(report).lower()) == {"says": True, "never_says": False}[kind]


def unpacked(content):
    if not zipfile.is_zipfile(BytesIO(content)):
        return content
    with zipfile.ZipFile(BytesIO(content)) as archive:
        return b" ".join(map(archive.read, archive.namelist()))
