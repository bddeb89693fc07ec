"""A report as the plain text that its reader meets: sentences, captions and the main tables."""

from retest.render import outline
from retest.render.page_table import page_table
from retest.results.figures import Figure, Intervals
from retest.results.formatting import number
from retest.results.report import Heading, Prose


def report_text(report):
    lines = ["# The answer", *report.summary]
    for section in report.analyses.values():
        lines.append(f"## {section.title}")
        lines += map(answer_line, outline.answers(section, most=None))
    lines.append("# What needs attention")
    lines += [f"{each.kind}: {each.note.text}" for each in outline.needs_attention(report)]
    for section in (report.data, *report.analyses.values()):
        lines += [f"# {section.title}", section.question, section.rationale]
        lines += [line for block in section.body for line in block_lines(block, report)]
        lines += [f"(folded) {line}" for block in section.detail for line in block_lines(block, report, 0)]
        lines += [f"Note ({note.code}): {note.text}" for note in section.notes]
    paper = outline.manuscript(report)
    lines += ["# Methods", *paper.methods, "# Results", *paper.results, "# References", *paper.references]
    text = "".join(f"{line}\n" for line in lines if line)
    return text.replace(f"retest {report.run.versions['retest']}", "retest")


def answer_line(answer):
    n = answer.finding.n
    return " | ".join(
        filter(None, [answer.subject, answer.finding.text, n is not None and f"n = {n}", answer.outcome_text])
    )


def block_lines(block, report, most_rows=None):
    if isinstance(block, Prose | Heading):
        yield block.text
    elif isinstance(block, Figure):
        yield f"Figure: {block.title}. {block.description}"
        if isinstance(block.plot, Intervals):
            yield "; ".join(f"{point.label} {number(point.estimate)}" for point in block.plot.points[:6])
    elif block.rows:
        table = page_table(block, report)
        yield " ".join(filter(None, [f"Table: {table.title}.", table.scope, table.caption]))
        if rows := table.rows[:most_rows]:
            yield " | ".join(column.heading for column in table.columns)
            yield from (" | ".join([*row.cells, *filter(None, [row.mark])]) for row in rows)
            yield from (f"{mark}: {note}" for mark, note in table.footnotes.items())
