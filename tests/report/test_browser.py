import os
import re
import shutil
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

from pdf_text import pdf_pages
from retest.render.html import render_html
from retest.results.report import Concern, Note
from retest.stages import analyse_study
from support import write_study

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
pytestmark = pytest.mark.skipif(not CHROMIUM and not os.environ.get("CI"), reason="needs Chromium")

A4_TEXT_WIDTH = 657
SUMMARY = ["Partly reliable.", "Reword the <last> items."]
OVERFLOWING = """selector => [...document.querySelectorAll(selector)].filter(block =>
    [...block.querySelectorAll('.scroll, .picture, .scroll th, .scroll td')].some(part =>
        part.scrollWidth > part.clientWidth + 1 || part.getBoundingClientRect().right > innerWidth)
).map(block => block.innerText.slice(0, 80))"""
BROKEN_WORDS = """() => [...document.querySelectorAll('section > .table :is(th, td):not(.unbroken)')]
    .map(cell => document.createTreeWalker(cell, NodeFilter.SHOW_TEXT).nextNode()).filter(Boolean)
    .flatMap(text => [...text.data.matchAll(/\\w+/g)].filter(word => {
        const range = new Range();
        range.setStart(text, word.index);
        range.setEnd(text, word.index + word[0].length);
        return new Set([...range.getClientRects()].map(box => box.top)).size > 1;
    }).map(String))"""
FIGURE_TYPE_SIZES = """() => [
    ...[...document.querySelectorAll('.forest :is(td, text)')]
        .map(text => parseFloat(getComputedStyle(text).fontSize)),
    ...[...document.images].flatMap(image => {
        const svg = new DOMParser().parseFromString(atob(image.src.split(',')[1]), 'image/svg+xml');
        const scale = image.width / svg.documentElement.viewBox.baseVal.width;
        return [...svg.querySelectorAll('text')]
            .map(text => scale * text.getAttribute('style').match(/([\\d.]+)px/)[1]);
    })]"""
INVENTORY = """
data: {path: data.csv}
variables: {sex: {level: nominal}, site: {level: nominal}}
measures:
  habits:
    level: binary
    items: {LABELS}
    columns: {T1: "a{item}", T2: "b{item}"}
analyses:
  items: {type: kappa, measures: habits}
"""


@pytest.fixture(scope="module")
def inventory(tmp_path_factory):
    """57 items with long labels, every verdict, and more warnings than the first page leaves open."""
    folder, rng = tmp_path_factory.mktemp("inventory"), np.random.default_rng(3)
    data = {"sex": rng.choice(["f", "m"], 120), "site": rng.choice(["north", "south"], 120)}
    for item in range(1, 58):
        data[f"a{item}"] = rng.integers(0, 2, 120) * (item != 5)
        data[f"b{item}"] = data[f"a{item}"] ^ (rng.random(120) < item / 130) * (item != 5)
    labels = ", ".join(
        f"{item}: Do you often find that habit {item} gets in the way" for item in range(1, 58)
    )
    report = analyse_study(write_study(folder, INVENTORY.replace("LABELS", labels), data))
    doubts = [Note("doubt", f"Doubt number {number}.", Concern.THIN_DATA) for number in range(7)]
    report = replace(report, summary=SUMMARY, data=replace(report.data, notes=doubts))
    (folder / "report.html").write_text(render_html(report, {}), "utf-8")
    return folder


@pytest.fixture(scope="module")
def browser():
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, chromium_sandbox=not is_root)


@pytest.mark.parametrize("width", [390, 1280])
def test_the_page_is_quiet_self_contained_and_fits(browser, each_report, width):
    address = (each_report / "report.html").as_uri()
    page = browser.new_page(viewport={"width": width, "height": 800})
    complaints, requests = [], []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda what: complaints.append(str(what)))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(address)
    page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
    assert complaints == []
    assert [url for url in requests if not url.startswith("data:")] == [address]
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.evaluate(OVERFLOWING, "section > .table") == []
    assert page.evaluate(OVERFLOWING, "section > figure") == []
    assert page.evaluate(BROKEN_WORDS) == []
    assert min(page.evaluate(FIGURE_TYPE_SIZES), default=11) >= 11
    assert (
        page.evaluate("[...document.images].map(image => image.naturalWidth > 0 && image.alt.length > 20)")
        == [True] * page.locator("figure:not(:has(.forest))").count()
    )
    assert page.evaluate(
        "[...document.querySelectorAll('a[href^=\"#\"]')].every(a => document.querySelector(a.hash))"
    )
    page.close()


def test_it_reads_the_same_without_javascript(visit, inventory):
    with_it, without = (visit(inventory, java_script_enabled=on).inner_text("body") for on in (True, False))
    assert with_it.split() == without.split()


def test_a_column_sorts_by_value_with_absent_numbers_last(visit, rendered):
    page = visit(rendered("acs"))
    page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
    table = page.locator("#analysis-2 details details table").first
    column = table.locator("th").all_inner_texts().index("Estimate")
    for descending in (False, True):
        table.locator("th button").nth(column).click()
        cells = table.locator(f"td:nth-child({column + 1})").all_inner_texts()
        numbers = [float(cell.replace("−", "-")) for cell in cells[: cells.index("–")]]
        assert numbers == sorted(numbers, reverse=descending)
        assert min(numbers) < 0.2 < 0.9 < max(numbers)
        assert set(cells[len(numbers) :]) == {"–"}


def test_a_figure_downloads(visit, rendered):
    page = visit(rendered("acs"))
    with page.expect_download() as download:
        page.locator("a.download").first.click()
    assert b"<svg" in download.value.path().read_bytes()


@pytest.fixture
def visit(browser):
    pages = []

    def visit(folder, width=1280, **options):
        pages.append(browser.new_page(viewport={"width": width, "height": 800}, **options))
        pages[-1].goto((folder / "report.html").as_uri())
        return pages[-1]

    yield visit
    for page in pages:
        page.close()


def letters(text):
    """What stays the same however the lines break."""
    return "".join(text.split()).casefold()  # This also parts ligatures.


def printed(page):
    return [letters(text) for text in pdf_pages(page.pdf(prefer_css_page_size=True))]


def missing_from(sheets, page):
    needed = "h1, .summary, .findings li, .attention li, section > .table tr, .manuscript p"
    texts = page.locator(needed).all_text_contents()
    assert len(texts) > 10
    # Letters that no installed font has are printed as boxes.
    return [text for text in texts if not re.search("[가-힣]", text) and not is_on(sheets, letters(text))]


def is_on(sheets, text):
    """On one sheet, or begun on one and ended on the next."""
    return any(text in sheet for sheet in sheets) or any(
        text[:cut] in first and text[cut:] in second
        for first, second in pairwise(sheets)
        for cut in range(1, len(text))
    )


@pytest.mark.parametrize("scripts", [True, False])
def test_print_holds_the_first_page_the_main_tables_and_the_paper(visit, each_report, scripts):
    page = visit(each_report, java_script_enabled=scripts)
    assert missing_from(printed(page), page) == []


@pytest.mark.parametrize("scripts", [True, False])
def test_a_long_inventory_prints_whole_on_numbered_and_headed_pages(visit, inventory, scripts):
    page = visit(inventory, java_script_enabled=scripts)
    sheets = printed(page)
    assert missing_from(sheets, page) == []
    assert all(f"page{number}of{len(sheets)}" in sheet for number, sheet in enumerate(sheets, start=1))
    with_items = [sheet for sheet in sheets if re.search(r"intheway120\d+%", sheet)]
    assert len(with_items) > 1
    assert all("endorsedsameanswer" in sheet for sheet in with_items)
    assert "notprinted:" in "".join(sheets)


def test_no_table_is_clipped_and_no_word_broken_on_a4(visit, each_report):
    page = visit(each_report, A4_TEXT_WIDTH)
    page.emulate_media(media="print")
    page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
    assert page.evaluate(OVERFLOWING, ".table") == []
    assert page.evaluate(BROKEN_WORDS) == []


def test_a_phone_shows_every_item_and_the_way_back(visit, inventory):
    page = visit(inventory, 390)
    assert page.inner_text("#answer h2 + p") == " ".join(SUMMARY)
    assert page.evaluate(OVERFLOWING, "section > .table") == []
    assert page.locator("section > figure .forest td", has_text="gets in the way").count() == 57
    page.locator("#attention li", has_text="Clearly below").first.locator("a").click()
    assert page.locator(":target tbody tr").count() == 57
    assert page.locator(":target .scroll").evaluate("box => box.scrollHeight <= box.clientHeight + 1")
    assert 0 < page.locator(".back").bounding_box()["y"] < 800
    page.click(".back")
    assert page.locator("#answer").bounding_box()["y"] == pytest.approx(0, abs=1)


def test_verdicts_sort_by_gravity_and_items_by_number(visit, inventory):
    table = visit(inventory).locator("#analysis-1-items")
    table.get_by_role("button", name="Verdict").click()
    verdicts = table.locator("td.verdict").all_inner_texts()
    assert verdicts == sorted(verdicts, key=["not met", "inconclusive", "met", ""].index)
    assert len(set(verdicts)) == 4
    table.get_by_role("button", name="Item").click()
    items = table.locator("td:first-child").all_inner_texts()
    assert [int(item.partition(".")[0]) for item in items] == list(range(1, 58))


def test_only_what_can_be_sorted_offers_it(visit, inventory):
    people = visit(inventory).get_by_role("region", name="Who took part")
    assert (people.locator("tbody tr").count(), people.locator("button").count()) == (4, 0)
    assert visit(inventory, java_script_enabled=False).locator("button").count() == 0


def test_a_dark_screen_gets_a_dark_page_and_a_light_print(visit, inventory):
    page = visit(inventory, color_scheme="dark")
    background = "getComputedStyle(document.body).backgroundColor"
    assert max(map(int, re.findall(r"\d+", page.evaluate(background)))) < 40
    page.emulate_media(media="print")
    assert page.evaluate(background) == "rgb(255, 255, 255)"
