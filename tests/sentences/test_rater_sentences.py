"""What `icc` and `generalizability` say of raters, dropout and designs whose truth is known."""

import re

import numpy as np
import pandas as pd
import pytest

from sentences.reading import Told, intervals_surround, says, tell
from support import analyse


def marks(essays=80, raters=6, seed=0):
    rng = np.random.default_rng(seed)
    return 3 * rng.normal(size=(essays, 1)) + rng.normal(size=(essays, raters))


def some(scores, each):
    return np.where(np.random.default_rng(1).random(scores.shape).argsort(axis=1) < each, scores, np.nan)


def rated(folder, scores, analysis="icc", layout="rater: marker"):
    essays, markers = np.nonzero(np.isfinite(scores))
    study = f"""
    data: {{path: data.csv, id: essay, unit: essay, {layout}}}
    measures: {{mark: {{level: continuous, columns: mark}}}}
    analyses: {{it: {{measures: [mark], type: {analysis}}}}}
    """
    data = {"essay": essays + 1, "marker": markers + 1, "mark": scores[essays, markers].round(3)}
    return analyse(folder, study, data)["it"]


def everything(section):
    told = Told(section)
    methods = [each.text for each in section.paper.methods]
    return " ".join(
        [section.title, section.question, section.rationale, *told.everywhere, *told.notes.values(), *methods]
    )


def test_the_harsh_and_the_erratic_rater_are_named_and_no_other(tmp_path):
    scores = marks()
    scores[:, 1] -= 3
    scores[:, 4] += 3 * np.random.default_rng(5).normal(size=80)
    section = rated(tmp_path, some(scores, 4))
    advice = Told(section).body.split("retrain")[1]
    says(advice, "marker 2 (scores 2.56 below the average rater)", "marker 5 (strays from the others")
    assert sorted(re.findall(r"marker (\d)", advice)) == ["2", "5"]
    says(everything(section), "inter-rater reliability", "rater bias", "allows for other raters")
    assert not re.search("drift|practice|retest|people|person|occasion", everything(section))


def test_hundreds_of_like_raters_are_left_in_peace(tmp_path):
    says(Told(rated(tmp_path, some(marks(600, 250), 3))).body, "none clearly stood apart")


def test_a_few_raters_speak_for_themselves(tmp_path):
    says(Told(rated(tmp_path, marks(raters=3))).body, "interval is for these raters")


def test_dropping_the_incomplete_may_leave_nothing(tmp_path):
    kept, dropped = (rated(tmp_path, some(marks(), 3), each) for each in ("icc", "icc, incomplete: drop"))
    assert (kept.findings[0].n, dropped.findings[0].n) == (80, 0)


def test_raters_with_one_essay_each_give_no_consistency(tmp_path):
    section = rated(tmp_path, np.where(np.eye(30).repeat(2, axis=1), marks(30, 60), np.nan))
    forms = {row["form"]: row["estimate"] for row in section.table("icc").rows}
    assert forms["ICC(A,1)"] == forms["ICC(1,1)"] > 0.8
    assert forms["ICC(C,1)"] is None


@pytest.mark.parametrize(
    "scores", [marks(raters=2) + np.array([0, 2]), np.vstack([marks(raters=3), some(marks(20, 3, 1), 2)])]
)
def test_repeats_have_the_one_way_forms_and_no_drift(tmp_path, scores):
    section = rated(tmp_path, scores, layout="unordered: true")
    assert [row["form"] for row in section.table("icc").rows] == ["ICC(1,1)", "ICC(1,k)"]
    assert section.findings[0].quantity == "ICC(1,1)"
    assert not re.search("drift|shift|limits of agreement|occasion", everything(section), re.I)


def test_drift_is_found_among_those_who_dropped_out(tmp_path):
    scores = marks(200, 3) + np.array([0, 1, 1])
    scores[6:, 2] = np.nan
    told = tell(tmp_path, "icc", "continuous", dict(zip("abc", scores.T, strict=True)))
    assert told.findings[0].n == 200
    says(told.accounts, "means of the occasions differed", "from T1 to T2 the mean changed by")
    intervals_surround(told.accounts, round((scores[:, 1] - scores[:, 0]).mean(), 2))


def battery(subject, item, occasion, people=300):
    """Four items on two occasions, from the SDs of the subject and of its two pairs. The error's is 1."""
    rng = np.random.default_rng(3)
    parts = {(1, 1): subject, (4, 1): item, (1, 2): occasion, (4, 2): 1}
    scores = sum(sd * rng.normal(size=(people, *size)) for size, sd in parts.items())
    return pd.DataFrame(scores.reshape(people, 8), columns=[f"{o}{i}" for i in "1234" for o in "ab"])


def test_error_in_the_items_calls_for_more_items(tmp_path):
    told = tell(tmp_path, "generalizability", "continuous", battery(1, 2, 0))
    says(
        told.accounts, "largest sources of error: person × item", "would reach 0.70 with…items and 1 occasion"
    )
    assert 9 <= int(re.search(r"with (\d+) items", told.body)[1]) <= 15
    assert told.findings[0].verdict == "not_met"


def test_error_in_the_occasions_calls_for_more_occasions(tmp_path):
    told = tell(tmp_path, "generalizability", "continuous", battery(2, 0, 1.7))
    says(told.accounts, "error: person × occasion", "would reach 0.70 with 4 items and 2 occasions")


def test_a_reliable_score_may_be_shortened_and_noise_cannot_be_mended(tmp_path):
    good, noise = (tell(tmp_path, "generalizability", "continuous", battery(sd, 0, 0)) for sd in (1.25, 0))
    says(good.accounts, "would still reach 0.70 with 2 items")
    says(noise.accounts, "would not reach 0.70 even with", "estimated at zero for")


def test_an_item_that_runs_against_the_rest_is_pointed_out(tmp_path):
    data = battery(2, 0, 0)
    data[["a3", "b3"]] *= -1
    says(tell(tmp_path, "generalizability", "continuous", data).notes["reversed_item"], "item 3")


def test_a_reversed_item_is_turned_on_the_range_of_its_score(tmp_path):
    study = """
    data: {path: data.csv}
    measures: {mood: {level: continuous, columns: {T1: "a{item}", T2: "b{item}"}}}
    scores: {total: {sum: mood, range: [0, 100], reverse: REVERSE}}
    analyses: {it: {type: generalizability, measures: [total]}}
    """
    data = battery(2, 1, 0) + 20
    plain = analyse(tmp_path, study.replace("REVERSE", "[]"), data)["it"]
    data[["a3", "b3"]] = 100 - data[["a3", "b3"]]
    turned = analyse(tmp_path, study.replace("REVERSE", "[3]"), data)["it"]
    assert turned.findings[0].estimate == pytest.approx(plain.findings[0].estimate)


def test_nested_raters_are_said_to_be_joined(tmp_path):
    section = rated(
        tmp_path, np.where(np.eye(30).repeat(2, axis=1), marks(30, 60), np.nan), "generalizability"
    )
    says(Told(section).accounts, "cannot separate raters from residual error")
