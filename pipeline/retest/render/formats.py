"""Every output file of a report. A format's library loads only when the study asks for it."""

from collections.abc import Mapping, Sequence

from retest.render.results_json import RESULTS, render_json
from retest.results.report import Report
from retest.results.words import speaking

ENDINGS = ("html", "xlsx", "docx", "json")


def render_files(report: Report, formats: Sequence[str], templates: Mapping[str, str]) -> dict[str, bytes]:
    """File name: content. `templates` holds the text of the user's own templates, by file name."""
    names = {RESULTS: "json"} | {f"report.{ending}": ending for ending in ENDINGS if ending in formats}
    return {name: render_file(report, ending, templates) for name, ending in names.items()}


def render_file(report: Report, ending: str, templates: Mapping[str, str]) -> bytes:
    with speaking(report.words):
        return _rendered(report, ending, templates)


def _rendered(report: Report, ending: str, templates: Mapping[str, str]) -> bytes:
    if ending == "html":
        from retest.render.html import render_html

        return render_html(report, templates).encode()
    if ending == "xlsx":
        from retest.render.workbook import render_workbook

        return render_workbook(report)
    if ending == "docx":
        from retest.render.word import render_word

        return render_word(report)
    return render_json(report)
