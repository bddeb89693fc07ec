"""DataFrames, mappings and plain data give what files give, and write nothing."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pingouin
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn.metrics import cohen_kappa_score

import retest
from retest import stats
from support import analyse

CASES = Path(__file__).parent / "cases"
GRADES = pd.CategoricalDtype(["low", "medium", "high"], ordered=True)


def twice(seed=1, people=60, size=3):
    rng = np.random.default_rng(seed)
    first = rng.integers(size, size=people)
    second = np.where(rng.random(people) < 0.7, first, rng.integers(size, size=people))
    return pd.DataFrame({"t1": first, "t2": second})


def graded(codes):
    return codes.apply(lambda column: pd.Categorical.from_codes(column, dtype=GRADES))


def study_of(level, kind="kappa", **more):
    measure = {"level": level, "columns": {"T1": "t1", "T2": "t2"}, **more}
    return {"measures": {"m": measure}, "analyses": {"a": {"type": kind, "measures": ["m"]}}}


@pytest.mark.parametrize("case", ["file_clean", "vision_agreement", "respiratory_visits", "infant_care"])
def test_a_frame_and_a_mapping_give_what_the_files_give(case, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = CASES / case / "study.yaml"
    study = yaml.load(path.read_text("utf-8"), yaml.BaseLoader)
    data = path.parent / study["data"].pop("path")
    from_files, in_memory = (
        retest.analyse(data, path),
        retest.analyse(pd.read_csv(data, dtype={"id": str}, keep_default_na=False), study),
    )
    assert list(tmp_path.iterdir()) == []
    for name, result in from_files.items():
        assert in_memory[name].findings == result.findings
        for table in result.table_names:
            pd.testing.assert_frame_equal(in_memory[name].table(table), result.table(table))


@given(st.integers(0, 999), st.sampled_from(["Int64", "Float32", "category", "string", "object", "float64"]))
def test_no_dtype_changes_kappa(seed, dtype):
    frame = twice(seed).astype("Int64")
    frame.loc[::7, "t2"] = pd.NA
    complete = frame.dropna().astype(int)
    expected = pytest.approx(cohen_kappa_score(complete.t1, complete.t2))
    frame = frame.astype(dtype)
    assert retest.kappa(frame).findings[0].estimate == expected
    assert stats.cohens_kappa(frame.t1, frame.t2).estimate == expected


def test_an_ordered_categorical_gives_the_order():
    codes = twice()
    frame = graded(codes)
    expected = pytest.approx(cohen_kappa_score(codes.t1, codes.t2, weights="linear"))
    assert retest.kappa(frame).findings[0].estimate == expected
    assert stats.cohens_kappa(frame.t1, frame.t2, weights="linear").estimate == expected
    drafted = retest.analyse(frame.rename(columns={"t1": "grade_t1", "t2": "grade_t2"}))
    assert drafted["agreement"].findings[0].estimate == expected


def test_the_alphabet_gives_no_order():
    words = graded(twice()).astype(str).astype("category")
    with pytest.raises(retest.RefusalError, match="no order of their own"):
        retest.analyse(words, study_of("ordinal"))
    with pytest.raises(ValueError, match="no order"):
        stats.cohens_kappa(words.t1, words.t2, weights="linear")


def test_true_is_the_event():
    frame = pd.DataFrame({"t1": [False] * 9 + [None], "t2": [True] * 6 + [False] * 4}, dtype="boolean")
    change = retest.analyse(frame, study_of("binary", "marginal_homogeneity"))["a"].findings[0]
    assert (change.n, change.estimate) == (9, pytest.approx(6 / 9))


def test_a_named_index_is_the_id_and_an_ordered_occasion_keeps_its_order():
    long = twice().rename_axis("person").rename(columns={"t1": "pre", "t2": "post"}).stack().rename("answer")
    long = long.rename_axis(["person", "time"]).reset_index("time").iloc[::-1]
    long["time"] = pd.Categorical(long["time"], ["pre", "post", "later"], ordered=True)
    study = study_of("nominal", columns="answer") | {"data": {"id": "person", "occasion": "time"}}
    row = retest.analyse(long, study)["a"].table("agreement").iloc[0]
    assert (row["first"], row["second"], row["n"]) == ("pre", "post", 60)


def test_a_frame_is_refused_as_a_file_is():
    frame = twice()
    frame.loc[17, "t2"] = 9
    with pytest.raises(retest.RefusalError, match="column 't2', row 17: '9' is not one of the categories"):
        retest.analyse(frame, study_of("ordinal", categories=range(3)))
    assert retest.kappa(frame, categories=[0, 1, 2], missing=[9]).findings[0].n == 59
    with pytest.raises(retest.RefusalError, match=r"\(analyses.kappa.intervall\).*Did you mean 'interval'"):
        retest.kappa(frame, intervall="wald")


def test_a_draft_can_be_edited_and_its_guesses_reach_the_report(tmp_path):
    frame = twice(size=5).rename(columns={"t1": "pain_t1", "t2": "pain_t2"})
    study = retest.draft(frame)
    study["measures"]["pain"]["label"] = "Pain today"
    report = retest.analyse(frame, study)
    assert report["agreement"].findings[0].subject == "Pain today"
    notes = json.loads(report.save(tmp_path / "r.json").read_bytes())["data"]["notes"]
    assert any(note["code"] == "unconfirmed" and "pain_t1 and pain_t2" in note["text"] for note in notes)


def test_a_frame_for_each_occasion():
    codes = twice().rename_axis("id")
    waves = [
        codes[[name]].set_axis(["pain"], axis=1).sample(frac=1, random_state=n)
        for n, name in enumerate(codes)
    ]
    report = retest.analyse(waves, study_of("nominal", columns="pain") | {"data": {"id": "id"}})
    assert report["a"].findings[0].estimate == pytest.approx(cohen_kappa_score(codes.t1, codes.t2))


@pytest.mark.parametrize(
    ("ending", "start"), [("html", b"<!"), ("xlsx", b"PK"), ("docx", b"PK"), ("json", b"{")]
)
def test_save_writes_one_file(tmp_path, ending, start):
    report = retest.analyse(twice(), study_of("nominal"))
    assert report.save(tmp_path / f"report.{ending}").read_bytes().startswith(start)
    with pytest.raises(ValueError, match=r"must end in \.html"):
        report.save(tmp_path / "report.pdf")
    assert len(list(tmp_path.iterdir())) == 1


def test_icc_of_columns():
    frame = pd.DataFrame(np.random.default_rng(3).normal(size=(20, 3)) + np.arange(20)[:, None] / 5)
    long = frame.rename_axis("who").reset_index().melt("who")
    expected = pingouin.intraclass_corr(long, "who", "variable", "value")["ICC"].tolist()
    assert retest.icc(frame).table("icc")["estimate"].tolist() == pytest.approx(expected)
    found = stats.intraclass_correlations(frame.astype("Float64"))
    assert [each.estimate for each in found.values()] == pytest.approx(expected)


def test_the_statistics_take_a_table_or_two_series():
    frame = twice(size=2)
    table = pd.crosstab(frame.t1, frame.t2)
    expected = binomtest(table[1][0], table[1][0] + table[0][1]).pvalue
    assert (
        stats.mcnemar(table).p_value == stats.mcnemar(frame.t1, frame.t2).p_value == pytest.approx(expected)
    )
    for name in ("cohens_kappa", "gwet_ac", "pabak", "mcnemar", "bootstrap_change", "polychoric"):
        assert isinstance(getattr(stats, name)(frame.t1, frame.t2), stats.Estimate), name
    for name in ("stuart_maxwell", "bhapkar", "bowker", "permutation_test"):
        assert isinstance(getattr(stats, name)(table), stats.Test), name
    assert stats.madansky(frame).statistic == pytest.approx(stats.stuart_maxwell(table).statistic)
    assert stats.rater_agreement(frame).conger.estimate == pytest.approx(stats.cohens_kappa(table).estimate)


def test_a_crosstab_is_matched_by_its_labels():
    first, second = pd.Series([1, 1, 2, 2, 3, 3]), pd.Series([2, 2, 3, 3, 4, 4])
    assert stats.cohens_kappa(pd.crosstab(first, second)).estimate == pytest.approx(-2 / 7)


def test_alpha_of_a_score_takes_its_items_key_and_points(tmp_path):
    rng = np.random.default_rng(0)
    points = np.array([0, 1, 2, 10])[
        np.digitize(rng.normal(size=(80, 1)) + rng.normal(size=(80, 4)), [-1, 0, 1])
    ]
    study = """
data: {path: data.csv}
measures: {q: {level: ordinal, categories: [0, 1, 2, 10], columns: 'q{item}'}}
scores: {part: {sum: q, items: [1, 2, 4], reverse: [4]}}
analyses: {alpha: {type: consistency, measures: [part]}}
"""
    section = analyse(tmp_path, study, {f"q{n + 1}": points[:, n] for n in range(4)})["alpha"]
    scored = pd.DataFrame({"a": points[:, 0], "b": points[:, 1], "d": 10 - points[:, 3]})
    assert section.findings[0].estimate == pytest.approx(pingouin.cronbach_alpha(scored)[0])
    assert [row["item"] for row in section.table("items").where(reversed=True).rows] == ["4"]
