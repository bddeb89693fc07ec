"""The first page of a report, for the terminal."""

from collections.abc import Iterator

from retest.render import outline
from retest.render.text import Styled
from retest.results.formatting import count, counted
from retest.results.report import Report

_COLOURS = {"met": "green", "inconclusive": "yellow", "not_met": "red", "failed": "red"}


def findings(report: Report) -> Iterator[Styled]:
    yield "\nThe answer\n", "bold"
    yield from ((f"  {sentence}\n", "") for sentence in report.summary)
    for section in filter(None, (*report.sections.values(), report.changes)):
        yield f"\n{section.title}\n", "bold"
        for answer in outline.answers(section):
            yield f"  {answer.subject}: " if answer.subject else "  ", "cyan"
            yield answer.finding.text, ""
            yield "" if answer.finding.n is None else f" n = {count(answer.finding.n)}", "dim"
            yield answer.outcome and f" [{answer.outcome_text}]", _COLOURS.get(answer.outcome, "dim")
            yield "\n", ""
    attention = outline.needs_attention(report)
    if attention:
        yield "\nWhat needs attention\n", "bold"
    for each in attention[: outline.MOST_CONCERNS]:
        yield f"  {each.kind} ({each.name or 'data'}): ", "yellow"
        yield f"{each.note.text} {each.note.private}".rstrip() + "\n", ""
    if rest := attention[outline.MOST_CONCERNS :]:
        yield f"  The report has {counted(len(rest), 'more note')}.\n", "dim"
    yield "\n", ""
