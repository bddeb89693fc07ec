"""The report as one HTML file that needs nothing from outside."""

import traceback
from collections.abc import Mapping
from functools import partial
from typing import Any

from jinja2 import (
    ChoiceLoader,
    Environment,
    FunctionLoader,
    PackageLoader,
    StrictUndefined,
    TemplateSyntaxError,
)
from jinja2.sandbox import SandboxedEnvironment
from markupsafe import Markup, escape

from retest.errors import RefusalError
from retest.render import outline
from retest.render.figures.embedded import picture
from retest.render.figures.forest import caption, forest
from retest.render.page_table import page_table
from retest.render.table_layout import table_layout
from retest.render.text import italic_runs, printable
from retest.results.formatting import count, counted
from retest.results.report import Report
from retest.results.words import speaking

_FRAME_STYLE = "width:100%;height:720px;border:0;resize:vertical"


def render_html(report: Report, templates: Mapping[str, str]) -> str:
    """`templates` holds the user's own templates, by the names of those that they replace."""
    try:
        return _render("report.html.j2", report, templates)
    except Exception as error:
        if (place := _place_in(templates, error)) is None:
            raise
        raise RefusalError(
            f"The template {place}: {error}. Correct it, or remove it to use the bundled one."
        ) from None


def notebook_html(report: Report, name: str | None = None) -> str:
    """The report, or one analysis, in a frame that keeps its styles from the notebook's."""
    with speaking(report.words):
        page = _render("report.html.j2" if name is None else "one.html.j2", report, {}, name=name)
    return f'<iframe title="{escape(report.title)}" srcdoc="{escape(page)}" style="{_FRAME_STYLE}"></iframe>'


def _render(template: str, report: Report, templates: Mapping[str, str], **context: Any) -> str:
    bundled = PackageLoader("retest.templates", "")
    # The sandbox is for the user's own templates. It checks each attribute, which slows large tables.
    environment = (SandboxedEnvironment if templates else Environment)(
        loader=ChoiceLoader([FunctionLoader(partial(_own_template, templates)), bundled]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    anchors: dict[str | None, str] = {None: "data"}
    anchors.update((name, f"analysis-{position}") for position, name in enumerate(report.sections, start=1))
    environment.globals.update(
        report=report,
        outline=outline,
        anchors=anchors,
        # The user's own templates may not mark the item tables, and their colours may not suit a dark page.
        marks_items=templates.keys().isdisjoint({"blocks.html.j2", "section.html.j2"}),
        may_be_dark=not templates or any("prefers-color-scheme" in text for text in templates.values()),
    )
    environment.filters.update(
        count=count,
        counted=counted,
        block_type=lambda block: type(block).__name__,
        page_table=partial(page_table, report=report),
        table_layout=partial(table_layout, report=report),
        image=lambda figure: picture(figure).address,
        picture=picture,
        forest=forest,
        caption=caption,
        apa_italics=_apa_italics,
    )
    return printable(environment.get_template(template).render(context))


def _own_template(templates: Mapping[str, str], name: str) -> tuple[str, str, None] | None:
    """Its name stands as its file name, so that an error can be traced to its line."""
    return (templates[name], name, None) if name in templates else None


def _place_in(templates: Mapping[str, str], error: Exception) -> str | None:
    if isinstance(error, TemplateSyntaxError):
        return f"{error.name}, line {error.lineno}" if error.name in templates else None
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename in templates]
    return f"{frames[-1].filename}, line {frames[-1].lineno}" if frames else None


def _apa_italics(text: str, *, reference: bool) -> Markup:
    return Markup().join(
        Markup("<i>{}</i>").format(run) if italic else run
        for run, italic in italic_runs(text, reference=reference)
    )
