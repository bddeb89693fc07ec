"""results.json, the stored form of a run. docs/results-format.md describes it."""

import json
import math
from dataclasses import asdict
from typing import Any

from retest.results.formatting import as_sentence
from retest.results.report import Finding, Report, Section

FORMAT = 1
RESULTS = "results.json"

Results = dict[str, Any]


def results_document(report: Report) -> Results:
    return {
        "format": FORMAT,
        "title": report.title,
        "summary": list(report.summary),
        "run": asdict(report.run),
        "study_file": report.study_file,
        "measure_labels": report.measure_labels,
        "item_labels": report.item_labels,
        "changes": report.changes and _contents(report.changes),
        "data": _contents(report.data),
        "analyses": {
            name: {"type": section.type, "status": section.status, **_contents(section)}
            for name, section in report.analyses.items()
        },
        "verification": report.verification and _contents(report.verification),
    }


def render_json(report: Report) -> bytes:
    return json.dumps(results_document(report), ensure_ascii=False, allow_nan=False).encode()


def _contents(section: Section) -> dict[str, Any]:
    return {
        "title": section.title,
        "findings": [_finding(finding) for finding in section.findings],
        "notes": [{"code": note.code, "text": note.text} for note in section.notes],
        "keys": {table.name: [key.name for key in table.keys] for table in section.tables},
        "labels": {
            table.name: {key.name: dict(key.labels) for key in table.keys if key.labels}
            for table in section.tables
        },
        "tables": {table.name: table.rows for table in section.tables},
    }


def _finding(finding: Finding) -> dict[str, Any]:
    """As in a table, a number that does not exist is null."""
    stored = {
        name: None if isinstance(value, float) and not math.isfinite(value) else value
        for name, value in vars(finding).items()
    }
    told = finding.conclusion
    return stored | {"conclusion": told and as_sentence(told.clause), "claims": told and list(told.claims)}
