"""The report as a Word document, for editing before it goes to the client."""

import io
from collections import Counter
from collections.abc import Iterable
from datetime import datetime

import docx
from docx.enum.section import WD_ORIENT
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Cm, Emu, Inches, Pt, RGBColor
from docx.text.paragraph import Paragraph
from docx.text.run import Run

from retest.render import outline
from retest.render.figures import draw
from retest.render.figures.canvas import WIDTH
from retest.render.page_table import page_table
from retest.render.text import italic_runs, printable
from retest.render.word_figure import in_parts
from retest.render.word_layout import A4, MARGIN, lay_out
from retest.render.word_table import add_apa_table
from retest.results.figures import Figure
from retest.results.formatting import count
from retest.results.report import Block, Heading, Prose, Report, Section
from retest.results.tables import Table

# With its title and note, it still fits a page.
_TALLEST_PICTURE = Cm(20.5)
_W = nsdecls("w")
_PAGE_NUMBER = f'<w:fldSimple {_W} w:instr="PAGE"><w:r><w:t>1</w:t></w:r></w:fldSimple>'


def render_word(report: Report) -> bytes:
    writer = _Writer(report)
    writer.heading(report.title, 0)
    writer.paragraph(outline.byline(report))
    writer.paragraph(report.question, lead="Question. ")
    writer.first_page()
    sections = [report.data, *report.sections.values()]
    for name, section in zip([None, *report.sections], sections, strict=True):
        writer.section(name, section)
    writer.manuscript()
    writer.heading("What it was made from")
    writer.blocks([outline.source_files(report), Prose(outline.source_versions(report))])
    writer.paragraph(report.study_file, style="macro")
    for section in sections:
        if section.detail:
            writer.heading(f"Appendix: {section.title}")
            writer.blocks(section.detail)
    if changes := report.changes:
        writer.heading(f"Appendix: {changes.title}")
        writer.blocks(
            [*(b for b in changes.body if not isinstance(b, Prose)), *changes.detail, *changes.tables]
        )
        writer.notes(changes)
    content = io.BytesIO()
    writer.document.save(content)
    return content.getvalue()


class _Writer:
    def __init__(self, report: Report) -> None:
        self.report = report
        self.numbered: Counter[str] = Counter()
        self.bookmarks = {name: number for number, name in enumerate([None, *report.sections])}
        self.document = docx.Document()
        page = self.document.sections[0]
        page.page_width, page.page_height = A4
        page.left_margin = page.right_margin = MARGIN
        page.footer.paragraphs[0].alignment = WD_ALIGN_PARAGRAPH.CENTER
        page.footer.paragraphs[0]._p.append(parse_xml(_PAGE_NUMBER))
        text = self.document.styles["Normal"].font
        text.name, text.size = "Arial", Pt(10)
        answer = self.document.styles.add_style("Answer", WD_STYLE_TYPE.PARAGRAPH)
        answer.base_style, answer.font.size = self.document.styles["Normal"], Pt(12)
        answer.paragraph_format.space_after = Pt(4)
        self.document.styles["macro"].font.size = Pt(8)
        for style in ("Title", "Heading 1", "Heading 2"):
            self.document.styles[style].font.color.rgb = RGBColor(0x1C, 0x25, 0x30)
        about = self.document.core_properties
        about.title, about.author = printable(report.title)[:255], printable(report.author)[:255]
        about.comments = about.last_modified_by = ""
        about.created = about.modified = datetime.fromisoformat(report.run.time)

    def heading(self, text: str, level: int = 1) -> Paragraph:
        heading: Paragraph = self.document.add_heading(printable(text), level)
        return heading

    def paragraph(self, text: str, *, lead: str = "", style: str | None = None) -> None:
        if text:
            self._add(text, lead=lead, style=style)

    def first_page(self) -> None:
        self.heading("The answer")
        for sentence in self.report.summary:
            self._add(sentence, style="Answer")
        if self.report.summary:
            self.heading("The numbers behind it", 2)
        for name, section in self.report.sections.items():
            title = self._add("")
            title.paragraph_format.keep_with_next, title.paragraph_format.space_after = True, Pt(2)
            self._link(title, section.title, name).bold = True
            self._answers(section)
        if attention := outline.needs_attention(self.report):
            self.heading("What needs attention")
        for each in attention:
            line = self._add(f"{each.note.text} See ", lead=f"{each.kind}. ", style="List Bullet")
            self._link(line, each.section.title, each.name)
            line.add_run(".")
        if changes := self.report.changes:
            self.heading(changes.title)
            self.paragraph(changes.question)
            self._answers(changes)
            self.blocks(block for block in changes.body if isinstance(block, Prose))

    def section(self, name: str | None, section: Section) -> None:
        heading, number = self.heading(section.title)._p, self.bookmarks[name]
        heading.insert(1, parse_xml(f'<w:bookmarkStart {_W} w:id="{number}" w:name="section_{number}"/>'))
        heading.append(parse_xml(f'<w:bookmarkEnd {_W} w:id="{number}"/>'))
        self.paragraph(section.question, lead="Question. ")
        self.paragraph(
            section.rationale and outline.rationale(self.report, section), lead="Why this method. "
        )
        self.blocks(section.body)
        self.paragraph(section.remarks, lead="Remarks. ")
        self.notes(section)

    def notes(self, section: Section) -> None:
        for note in section.notes:
            self.paragraph(note.text, style="List Bullet")

    def manuscript(self) -> None:
        paper = outline.manuscript(self.report)
        self.heading("For the paper")
        self.paragraph(paper.still_to_add)
        self.blocks(
            [Heading("Methods"), *map(Prose, paper.methods), Heading("Results"), *map(Prose, paper.results)]
        )
        if paper.references:
            self.heading("References", 2)
        for reference in paper.references:
            hanging = self._add(reference, reference=True).paragraph_format
            hanging.left_indent, hanging.first_line_indent = Inches(0.5), Inches(-0.5)

    def blocks(self, blocks: Iterable[Block]) -> None:
        for block in blocks:
            match block:
                case Prose():
                    self.paragraph(block.text)
                case Heading():
                    self.heading(block.text, 2)
                case Figure():
                    self._figure(block)
                case Table() if block.rows:
                    self._table(block)

    def _answers(self, section: Section) -> None:
        for answer in outline.answers(section):
            size = "" if answer.finding.n is None else f" (n = {count(answer.finding.n)})"
            subject = f"{answer.subject}: " if answer.subject else ""
            line = self._add(f"{subject}{answer.finding.text}{size} ", style="List Bullet")
            line.add_run(answer.outcome_text.capitalize()).bold = True

    def _link(self, paragraph: Paragraph, text: str, name: str | None) -> Run:
        run = paragraph.add_run(printable(text))
        run.underline, run.font.color.rgb = True, RGBColor(0x0B, 0x5C, 0x8F)
        link = parse_xml(f'<w:hyperlink {_W} w:anchor="section_{self.bookmarks[name]}"/>')
        paragraph._p.append(link)
        link.append(run._r)
        return run

    def _figure(self, figure: Figure) -> None:
        self.numbered["Figure"] += 1
        for part in in_parts(figure):
            self._title("Figure", part.title)
            holder = self._add("")
            holder.alignment, holder.paragraph_format.keep_with_next = WD_ALIGN_PARAGRAPH.CENTER, True
            picture = holder.add_run().add_picture(io.BytesIO(draw(part.plot, "png")), width=Inches(WIDTH))
            if picture.height > _TALLEST_PICTURE:
                picture.width = Emu(picture.width * _TALLEST_PICTURE // picture.height)
                picture.height = _TALLEST_PICTURE
            holder._p.xpath(".//wp:docPr")[0].set("descr", printable(part.description))
            self._note(part.description)

    def _table(self, table: Table) -> None:
        shown = page_table(table, self.report)
        layout = lay_out(shown)
        if layout.is_landscape:
            self._turn_page(WD_ORIENT.LANDSCAPE)
        self.numbered["Table"] += 1
        self._title("Table", shown.title)
        add_apa_table(self.document, shown, layout)
        self._note(
            " ".join(filter(None, [shown.scope and f"{shown.scope}.", shown.caption])), shown.footnotes
        )
        if layout.is_landscape:
            self._turn_page(WD_ORIENT.PORTRAIT)

    def _turn_page(self, orientation: WD_ORIENT) -> None:
        page = self.document.add_section()
        page.page_width, page.page_height = page.page_height, page.page_width
        page.orientation = orientation

    def _title(self, kind: str, title: str) -> None:
        label = self._add("", lead=f"{kind} {self.numbered[kind]}\n")
        label.add_run(printable(title)).italic = True
        label.paragraph_format.keep_with_next = label.paragraph_format.keep_together = True

    def _note(self, text: str, footnotes: dict[str, str] | None = None) -> None:
        note = self._add("")
        note.paragraph_format.space_before = Pt(4)
        if text:
            note.add_run("Note. ").italic = True
            note.add_run(f"{printable(text)} ")
        for mark, footnote in (footnotes or {}).items():
            note.add_run(mark).font.superscript = True
            note.add_run(f" {printable(footnote)} ")
        for run in note.runs:
            run.font.size = Pt(9)

    def _add(
        self, text: str, *, lead: str = "", style: str | None = None, reference: bool = False
    ) -> Paragraph:
        paragraph = self.document.add_paragraph(style=style)
        if lead:
            paragraph.add_run(printable(lead)).bold = True
        for run, italic in italic_runs(printable(text), reference=reference):
            paragraph.add_run(run).italic = italic or None
        return paragraph
