"""What the forms do to a study file. They are read and sent as a browser would."""

import io
from pathlib import Path

import pytest
from lxml import html
from werkzeug.datastructures import MultiDict

from retest.data.readers.text import read_text
from retest.page.controls import name_of
from retest.page.document import edited
from retest.page.folder import Folder
from retest.page.views import Page
from retest.page.work import examples, understood
from retest.study.file import read_study_file

STUDY = """\
# Agreed with the client.
title: 010
keep_runs: 5

data:
  path: data.csv  # The May export.
  id: id
  missing: [no, '099', 1e3]

variables:
  sex: nominal

measures:
  first: &rating
    level: ordinal
    columns: {T1: mood1_t1, T2: mood1_t2}
  second:
    <<: *rating
    columns: {T1: mood2_t1, T2: mood2_t2}
  pain:
    level: continuous
    raters: [pain_t1, pain_t2]

# As in the protocol.
analyses:
  agreement: {type: kappa, measures: [first, second], criterion: 0.50}
  drift:
    type: marginal_homogeneity
    measures: [first]

# For the cover.
report: {author: yes}
"""


class Tab:
    def __init__(self, folder, **start):
        self.page = Page(Folder(folder))
        self.client = self.page.app.test_client()
        self.post("/", start)

    def post(self, address, form):
        reply = self.client.post(address, data=form, follow_redirects=True)
        assert reply.status_code == 200, reply.text
        self.address, self.html = reply.request.path, html.fromstring(reply.text)
        self.work = self.page.works[self.address.split("/")[1]]
        self.tree = self.work.file.tree

    def send(self, chosen=(), **buttons):
        form = MultiDict(self.html.forms[0].form_values())
        for key, values in dict(chosen).items():
            form.setlist(name_of(key), values)
        form.update(buttons)
        self.post(self.address, form)
        return self

    def refusal(self, key, suffix=""):
        return self.html.get_element_by_id(f"{name_of(key)}{suffix}-refusal").text_content()


def dropped(folder, **frames):
    files = [
        (io.BytesIO(frame.to_csv(index=False).encode()), f"{name}.csv") for name, frame in frames.items()
    ]
    return Tab(folder, files=files)


@pytest.fixture
def opened(tmp_path, answers):
    answers.to_csv(tmp_path / "data.csv", index=False)
    (tmp_path / "study.yaml").write_text(STUDY)
    return Tab(tmp_path, name="study.yaml")


@pytest.mark.parametrize("name", examples())
def test_forms_that_are_sent_untouched_change_nothing(tmp_path, name):
    tab = Tab(tmp_path, example=name)
    first = tab.work
    assert tab.send(go="questions").send(go="save").address.endswith("/save")
    assert tab.work is first


def test_an_opened_study_keeps_all_that_was_not_changed(opened):
    opened.send({("variables", "sex"): ["binary"]}).send({("variables", "sex"): ["nominal"]}, go="questions")
    opened.send({("analyses", "drift"): [], ("analyses", "agreement", "by"): ["sex"]}, go="save")
    drift = "  drift:\n    type: marginal_homogeneity\n    measures: [first]\n"
    expected = STUDY.replace(drift, "").replace("0.50}", "0.50, by: sex}")
    assert opened.work.file.content.decode() == expected.replace("sex: nominal", "sex:\n    level: nominal")


def test_entries_that_share_an_anchor_change_one_at_a_time(opened):
    for name, other in (("first", "second"), ("second", "first")):
        tab = Tab(opened.page.folder.root, name="study.yaml").send({("measures", name, "level"): ["nominal"]})
        assert [tab.tree["measures"][each]["level"] for each in (name, other)] == ["nominal", "ordinal"]


@pytest.mark.parametrize(
    "text", ["no", "010", "null", "~", "<<", "a: b", "{item}", "#1", "*a", "it's\n", "병원"]
)
def test_a_value_is_read_back_as_it_was_chosen(text):
    content = edited(b"a: {b: x}\n", {("a", "b"): [text], ("c", text): text}, {})
    assert read_study_file(Path("study"), content).tree == {"a": {"b": [text]}, "c": {text: text}}


def test_a_value_that_cannot_be_taken_is_refused_beside_its_box(opened):
    key = ("measures", "pain", "missing")
    assert "several codes" in opened.send({key: ["98 99"]}, go="questions").refusal(key)
    assert opened.html.get_element_by_id(name_of(key)).value == "98 99"
    assert opened.send({key: ["98, 99"]}).tree["measures"]["pain"]["missing"] == ["98", "99"]


def test_the_file_is_read_again_only_for_a_change_that_bears_on_the_data(tmp_path, answers, monkeypatch):
    reads = []
    monkeypatch.setattr(
        "retest.data.readers.text.read_text", lambda *given: reads.append(given) or read_text(*given)
    )
    tab = dropped(tmp_path, unseen=answers)
    assert len(reads) == 2  # Whole, and as the study has it.
    tab.send({("title",): ["Mood"]}, confirm="all", go="questions").send(
        {("analyses", "drift"): []}, go="data"
    )
    assert (len(reads), tab.tree["title"], "drift" in tab.tree["analyses"]) == (2, "Mood", False)
    tab.send({("measures", "mood", "missing"): ["5"]})
    assert (len(reads), understood(tab.work).panel.measures["mood"].values.min()) == (3, -1)


def test_a_stray_cell_is_refused_at_its_measure(opened, answers):
    answers.assign(pain_t2=["torn", *answers.pain_t2[1:]]).to_csv(
        opened.page.folder.root / "data.csv", index=False
    )
    tab = Tab(opened.page.folder.root, name="study.yaml")
    assert "'torn'" in tab.refusal(("measures", "pain"), "-all")
    refused = tab.address
    assert tab.send({("measures", "pain", "missing"): ["torn"]}, go="questions").address.endswith("questions")
    assert "is not a number" in tab.client.get(refused).text
    answers.to_csv(opened.page.folder.root / "data.csv", index=False)
    assert "is not a number" not in tab.client.get(refused).text


def test_words_are_put_in_order_by_picking_them(tmp_path, answers):
    words = {1: "calm", 2: "calm", 3: "uneasy", 4: "frantic", 5: "frantic"}
    tab = dropped(
        tmp_path,
        a=answers[["id"]].assign(state_t1=answers.mood1_t1.map(words), state_t2=answers.mood1_t2.map(words)),
    )
    key, order = ("measures", "state", "categories"), ["calm", "uneasy", "frantic"]
    assert tab.send({("measures", "state", "level"): ["ordinal"]}, go="questions").address.endswith("data")
    assert [
        set(each.value_options) for each in tab.html.get_element_by_id(name_of(key)).findall("select")
    ] == [{"", *order}] * 3
    assert tab.send({key: order}, go="questions").address.endswith("questions")
    assert not any("no order" in guess for guess in tab.tree["guesses"])


def test_a_drafts_questions_follow_its_measures_until_the_user_chooses(tmp_path, answers):
    tab = dropped(tmp_path, a=answers).send({("measures", "mood", "keep"): ["yes"]})
    assert tab.tree["analyses"] == {"reliability": {"type": "icc", "measures": ["pain"]}}
    tab.send({("pair",): ["mood1_t1", "mood3_t2"]}, go="questions")
    (added,) = tab.tree["analyses"]["agreement"]["measures"]
    assert list(tab.tree["measures"][added]["columns"].values()) == ["mood1_t1", "mood3_t2"]
    tab.send({("analyses", name): [] for name in tab.tree["analyses"]}, go="report")
    assert "at least one question" in tab.html.text_content()


def test_a_pattern_is_spelt_out_to_pair_items_one_by_one(tmp_path, answers):
    tab = dropped(tmp_path, a=answers).send({("measures", "mood", "items"): ["yes"]}, go="questions")
    assert list(tab.tree["measures"]["mood"]["columns"].values())[1] == ["mood1_t2", "mood2_t2", "mood3_t2"]
    assert tab.address.endswith("questions")


def test_predictors_are_picked(tmp_path, answers):
    tab = dropped(
        tmp_path,
        a=answers[["id", "sex"]].assign(ill_t1=(answers.pain_t1 > 5) * 1, ill_t2=(answers.pain_t2 > 4) * 1),
    )
    key = ("analyses", "predictors")
    tab.send(go="questions").send({key: ["yes"], (*key, "predictors"): ["sex", "occasion"]}, go="save")
    assert tab.tree["analyses"]["predictors"] == {
        "type": "gee",
        "measure": "ill",
        "predictors": ["sex", "occasion"],
    }


def test_several_files_are_occasions_and_a_column_of_raters_can_be_named(tmp_path, answers):
    visits = {f"visit{n}": answers[["id"]].assign(pain=answers[f"pain_t{n}"]) for n in (2, 1)}
    assert list(dropped(tmp_path, **visits).tree["data"]["path"].values()) == ["visit1.csv", "visit2.csv"]
    tab = dropped(
        tmp_path,
        a=answers.melt("id", ["pain_t1", "pain_t2"], "time", "pain").replace({"pain_t1": 1, "pain_t2": 2}),
    )
    tab.send({("data", "occasion"): [], ("data", "rater"): ["time"]}, go="questions")
    assert (tab.tree["data"]["rater"], "occasion" in tab.tree["data"]) == ("time", False)
    assert "Do the raters give the same scores?" in tab.html.text_content()


def test_a_measure_that_the_draft_left_out_is_brought_in_and_mended(tmp_path, answers):
    whole = answers.drop(columns="sex").astype(int)
    tab = dropped(tmp_path, a=whole.assign(mood1_t2=["2,3", *whole.mood1_t2[1:]]))
    assert "two ticks" in tab.send({("pair", "aside"): ["mood"]}).refusal(("measures", "mood"), "-all")
    assert not any("Left out" in guess for guess in tab.tree["guesses"])
    mended = {("measures", "mood", "missing"): ['"2,3"'], ("measures", "mood", "level"): ["ordinal"]}
    tab.send(mended | {("variables", "", "add"): ["pain_t1"]})
    assert tab.tree["analyses"]["agreement"]["measures"] == ["mood"]
    assert "pain_t1" in tab.tree["variables"]


def test_the_likeliest_pair_is_offered_and_not_assumed(tmp_path, answers):
    noisy = (answers.pain_t1 + answers.pain_t2[::-1].to_numpy() * 1.5 - 7.5).round(1)
    tab = dropped(tmp_path, a=answers[["id"]].assign(this=answers.pain_t1, that=noisy))
    assert "measures" not in tab.tree
    (measure,) = tab.send(likeliest="yes").tree["measures"].values()
    assert list(measure["columns"].values()) == ["this", "that"]
