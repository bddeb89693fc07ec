"""The page as its users meet it. Nothing is typed."""

import json
import os
import shutil

import docx
import openpyxl
import pyreadstat
import pytest
import yaml
from playwright.sync_api import expect, sync_playwright
from typer.testing import CliRunner

from retest.cli import app

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
pytestmark = pytest.mark.skipif(not CHROMIUM and not os.environ.get("CI"), reason="needs Chromium")

DROP = """([name, bytes]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
    document.body.dispatchEvent(new DragEvent('drop', {dataTransfer, bubbles: true, cancelable: true}));
}"""


@pytest.fixture(scope="module")
def server(serving):
    with serving() as server:
        yield server


@pytest.fixture(scope="module")
def browser():
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, chromium_sandbox=not is_root)


@pytest.fixture
def page(browser, server):
    with browser.new_context(viewport={"width": 1280, "height": 760}) as context:
        page, complaints, requests = context.new_page(), [], []
        for event in ("pageerror", "dialog"):
            page.on(event, lambda what: complaints.append(str(what)))
        page.on("console", lambda said: "status of 422" in said.text or complaints.append(said.text))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(server.address)
        yield page
    assert complaints == []
    assert [url for url in requests if not url.startswith((server.address, "data:"))] == []


def drop(page, name, content):
    with page.expect_navigation():
        page.evaluate(DROP, [name, list(content)])


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name).first.press("Enter")
    assert page.evaluate("document.documentElement.scrollWidth") <= 1280


def unfold(page, title):
    entry = page.locator(".entry").filter(has=page.locator("summary").get_by_text(title, exact=True))
    entry.locator("summary").press("Enter")
    return entry


def pick(select, column):
    select.focus()
    select.select_option(column)


def download(page, name, folder):
    with page.expect_download() as event:
        page.get_by_role("link", name=name).click()
    event.value.save_as(path := folder / event.value.suggested_filename)
    return path


def study_of(page):
    press(page, "Keep it")
    return yaml.safe_load(page.locator("details pre").text_content())


def test_from_a_dropped_sav_to_a_report_that_the_command_repeats(page, server, answers, tmp_path):
    pyreadstat.write_sav(answers, tmp_path / "clinic.sav")
    drop(page, "clinic.sav", (tmp_path / "clinic.sav").read_bytes())
    unfold(page, "mood").get_by_role("group", name="Reversed items").get_by_label("2").check()
    press(page, "All of these are right")
    press(page, "Next")
    page.get_by_role("checkbox", name="Did the answers as a whole shift").uncheck()
    press(page, "Run")
    expect(page.frame_locator("iframe").locator("h1")).to_contain_text("clinic.sav")
    page.reload()
    assert "clinic.sav" in " ".join(
        p.text for p in docx.Document(download(page, "Word", tmp_path)).paragraphs
    )
    assert len(openpyxl.load_workbook(download(page, "Excel", tmp_path)).sheetnames) > 3
    shown = json.loads(download(page, "results.json", tmp_path).read_bytes())
    assert list(server.folder.iterdir()) == []

    study = study_of(page)
    assert study["scores"]["mood_total"]["reverse"] == [2]
    assert "guesses" not in study
    assert [each["type"] for each in study["analyses"].values()] == ["kappa", "icc", "consistency"]
    press(page, "Save")
    assert CliRunner().invoke(app, ["run", str(server.folder / "clinic.yaml")]).exit_code == 0
    stored = json.loads((server.folder / "clinic-report" / "results.json").read_bytes())
    for results in (shown, stored):
        del results["run"]["time"]
    assert shown == stored


def test_a_wrong_pairing_is_mended_by_clicks_and_another_tab_keeps_its_own(page, answers):
    # The names mislead: the retest of the pain score is in 'again'.
    data = answers[["id", "pain_t1", "pain_t2"]].assign(
        again=answers.pain_t2, pain_t2=answers.pain_t2[::-1].to_numpy()
    )
    drop(page, "pain.csv", data.to_csv(index=False).encode())
    (other := page.context.new_page()).goto(page.url)
    second = unfold(page, "pain").get_by_role("combobox", name="Columns for").nth(2)
    pick(second, "pain_t1")
    press(page, "Next")
    expect(page.locator(".entry[open] .ordered .refusal")).to_contain_text("'pain_t1' is used 2 times")
    pick(second, "again")
    press(page, "Apply")
    page.reload()
    assert list(study_of(page)["measures"]["pain"]["columns"].values()) == ["pain_t1", "again"]
    assert list(study_of(other)["measures"]["pain"]["columns"].values()) == ["pain_t1", "pain_t2"]


def test_recovering_from_a_refused_file_and_from_one_that_shows_no_pair(page, answers):
    drop(page, "broken.sav", b"$FL2 and no more")
    expect(page.get_by_role("alert")).to_contain_text("broken.sav is cut short")
    script = "<img src=x onerror=alert(1)>"
    data = answers[["id"]].assign(**{script: answers.pain_t1, "other": answers.pain_t2[::-1].to_numpy()})
    drop(page, "odd.csv", data.assign(remark=script).to_csv(index=False).encode())
    expect(page.get_by_role("alert")).to_contain_text("looks repeated")
    assert page.locator(".preview").get_by_text(script).count() == 5
    for place, column in enumerate([script, "other"], start=1):
        pick(page.get_by_label(f"in order of time, {place}"), column)
    press(page, "Next")
    assert not page.get_by_role("checkbox", name="same answer again").is_enabled()
    expect(page.locator(".unsuited").first).to_contain_text("a score has no categories")
    assert page.get_by_role("checkbox", name="same score again").is_checked()


def test_the_planner_gives_the_number_of_the_command(page):
    page.get_by_role("link", name="how many people").click()
    press(page, "Work it out")
    asked = CliRunner().invoke(app, ["plan", "icc", "--expected", "0.85", "--criterion", "0.7", "--json"])
    expect(page.locator("section")).to_contain_text(json.loads(asked.stdout)["sentence"])
