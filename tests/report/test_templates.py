from dataclasses import replace

import lxml.html
import pytest

from retest.errors import RefusalError
from retest.render.html import notebook_html, render_html
from retest.results.figures import Figure, Intervals, Point
from retest.results.report import Finding, Prose, Section
from retest.stages import analyse_study
from support import write_study

STUDY = """
title: A & B
data: {path: data.csv}
measures: {mood: {level: binary, columns: {T1: a, T2: b}}}
analyses:
  agreement: {type: kappa, measures: mood, title: Mood, question: Is it stable?, remarks: Seen by the clinic.}
report: {client: The clinic, author: The statistics unit, question: Can we use it?}
"""


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    data = {"a": [0, 1, 1, 0, 1], "b": [0, 1, 0, 0, 1]}
    return analyse_study(write_study(tmp_path_factory.mktemp("study"), STUDY, data))


def test_the_consultants_words_come_in_the_order_of_the_consultation(report):
    page = render_html(report, {})
    parts = ["For The clinic", "By The statistics unit", "Can we use it?", "<h2>The answer", "<h2>The data"]
    parts += ["<h2>Mood", "Is it stable?", "Seen by the clinic.", "<h2>For the paper", "<h2>What it was made"]
    places = [page.index(part) for part in parts]
    assert places == sorted(places)


def test_a_users_template_replaces_the_bundled_one_and_is_escaped(report):
    page = render_html(
        report, {"header.html.j2": "<h1>Unit: {{ report.title }}</h1>", "custom.css": "h1{x:y}"}
    )
    assert "<h1>Unit: A &amp; B</h1>" in page
    assert "h1{x:y}" in page
    assert "Statistical consultation" not in page


@pytest.mark.parametrize(
    "mistake", ["{% if %}", "{{ report.titel }}", "{% include 'absent' %}", "{{ 1 / 0 }}"]
)
def test_a_mistake_in_a_template_is_refused_with_its_line(report, mistake):
    with pytest.raises(RefusalError, match=r"header\.html\.j2, line 2"):
        render_html(report, {"header.html.j2": f"fine\n{mistake}"})


def test_a_notebook_shows_the_whole_or_one_analysis(report):
    whole, one = notebook_html(report), notebook_html(report, "agreement")
    assert "For the paper" in whole
    assert "Is it stable?" in one
    assert "For the paper" not in one


def test_what_changed_follows_the_answer_with_its_figure_folded(report):
    figure = Figure("Across runs", "", Intervals([Point("run 1", 0.5)], "Kappa"))
    changes = Section(
        "What changed", findings=[Finding("People", "20 added.")], body=[Prose("New data."), figure]
    )
    page = lxml.html.fromstring(render_html(replace(report, changes=changes), {}))
    assert page.xpath("//main/section/@id") == ["answer", "attention", "changes"]
    shown = " ".join(page.xpath("//*[@id='changes']//text()[not(ancestor::details)]"))
    assert ("20 added." in shown, "New data." in shown, "Across runs" in shown) == (True, True, False)
    assert page.xpath("//*[@id='changes']/details/figure/p/text()") == ["Across runs"]


@pytest.mark.parametrize(
    ("style", "is_dark"), [("h1 { color: navy; }", False), ("/* prefers-color-scheme */", True)]
)
def test_a_house_style_stays_light_unless_it_allows_for_dark(report, style, is_dark):
    assert ("color-scheme: dark;" in render_html(report, {"custom.css": style})) == is_dark
