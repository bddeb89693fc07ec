"""Reading a survey's design, and its one variance formula against R's survey (reference.R)."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest

import retest
from retest.errors import RefusalError
from retest.stages import read_study
from support import write_study

CASES = Path(__file__).parents[1] / "cases"
WHOLE = "weight: w, stratum: region, cluster: area"
HOURS = """
measures: {hours: {level: continuous, columns: {a: hours_1, b: hours_2}}}
analyses: {a: {type: icc, measures: [hours]}}
"""


@pytest.fixture
def survey():
    return pd.read_csv(CASES / "survey_reinterview/data.csv")


@pytest.fixture
def replicated():
    return pd.read_csv(CASES / "survey_replicates/data.csv")


def panel_of(folder, design, frame, rest=HOURS):
    return read_study(write_study(folder, f"data: {{path: data.csv, id: id, {design}}}{rest}", frame))[1]


def second_mean(panel):
    return panel.sample.design.mean(panel.measures["hours"].values[:, :, 1]).at(0)


@pytest.mark.parametrize(
    ("design", "mean", "se", "df"),
    [
        (WHOLE, 30.03153159, 0.696756687, 40),
        ("weight: w", 30.03153159, 0.3940886628, 652),
        ("weight: w, stratum: region", 30.03153159, 0.3909961371, 645),
        ("cluster: [region, area]", 30.12557427, 0.586906364, 47),
        (WHOLE + ", where: {area: [1, 2], sex: male}", 29.14530478, 0.6888380326, 8),
        ("weight: w, stratum: region, where: {sex: male}", 30.26444649, 0.5462778992, None),
    ],
)
def test_a_mean_and_its_standard_error_are_those_of_r(tmp_path, survey, design, mean, se, df):
    found = second_mean(panel := panel_of(tmp_path, design, survey))
    assert (found.estimate, found.se) == pytest.approx((mean, se), rel=1e-8)
    assert (
        found.df2 <= panel.sample.design.df(panel.measures["hours"].answered[:, :, 1]) == (df or found.n - 8)
    )


def test_a_group_is_a_domain_of_the_whole_design(tmp_path, survey):
    panel = panel_of(tmp_path, WHOLE, survey).take(
        np.flatnonzero((survey.area <= 2) & (survey.sex == "male"))
    )
    assert second_mean(panel).se == pytest.approx(0.6888380326, rel=1e-8)


def test_a_stratum_with_one_cluster_is_centred_on_the_whole_sample(tmp_path, survey):
    panel = panel_of(tmp_path, WHOLE, survey.query("region > 2 or area == 1"))
    assert second_mean(panel).se == pytest.approx(0.7813267856, rel=1e-8)
    assert "2 strata of region had only one cluster" in panel.doubts[0].text


@pytest.mark.parametrize(
    ("method", "se"), [("brr", 187.2843206), ("jackknife", 725.3490546), ("sdr", 374.5686411)]
)
def test_each_method_of_replication_has_its_own_scale(tmp_path, replicated, method, se):
    panel = panel_of(
        tmp_path, f"weight: w, replicates: {{columns: 'rep{{n}}', method: {method}}}", replicated
    )
    assert panel.sample.design.variances(panel.measures["hours"].values[:, :, 0]) == pytest.approx(se**2)


def test_a_row_for_each_occasion_may_give_the_design_once(tmp_path, survey):
    long = pd.wide_to_long(survey, ["hours"], "id", "time", sep="_").reset_index()
    long.loc[long.time == 2, ["w", "region", "area"]] = np.nan
    rest = HOURS.replace("{a: hours_1, b: hours_2}", "hours")
    assert second_mean(panel_of(tmp_path, WHOLE + ", occasion: time", long, rest)).se == pytest.approx(
        0.696756687
    )
    long.loc[len(long) - 1, "w"] = 3
    with pytest.raises(RefusalError, match=r"column 'w'.*is not the weight in another row"):
        panel_of(tmp_path, WHOLE + ", occasion: time", long, rest)


@pytest.mark.parametrize(
    ("column", "cell", "says"),
    [
        ("w", -1, "column 'w', row 5: '-1.0' is negative"),
        ("w", None, "column 'w', row 5: an empty cell is no weight"),
        ("area", None, "column 'area', row 5: an empty cell is no cluster"),
        ("region", None, "column 'region', row 5: an empty cell is no stratum"),
    ],
)
def test_a_gap_in_the_design_is_refused_by_name(tmp_path, survey, column, cell, says):
    survey.loc[3, column] = cell
    with pytest.raises(RefusalError, match=says):
        panel_of(tmp_path, WHOLE, survey)


def test_a_weight_of_zero_is_left_out_and_counted(tmp_path, survey):
    survey.loc[:6, "w"] = 0
    panel = panel_of(tmp_path, WHOLE, survey)
    assert panel.sample.people() == len(survey) - 7
    assert [(each.reason, each.count) for each in panel.left_out] == [("a weight of 0", 7)]


def test_replicate_factors_are_not_taken_for_weights(tmp_path, replicated):
    names = replicated.filter(like="rep").columns
    replicated[names] = replicated[names].div(replicated.w, axis=0)
    with pytest.raises(RefusalError, match="if they are factors"):
        panel_of(tmp_path, "weight: w, replicates: {columns: 'rep{n}', method: brr}", replicated)


def test_a_file_saved_with_its_weight_on_asks_which_kind_it_is():
    case = CASES / "refuse_spss_weight"
    with pytest.raises(RefusalError, match=r"add 'count: freq'.*add 'weight: freq'"):
        read_study(case / "study.yaml")


def test_a_weight_that_spss_calls_missing_is_no_weight(tmp_path, survey):
    survey.loc[3, "w"] = 999
    pyreadstat.write_sav(survey, tmp_path / "data.sav", missing_ranges={"w": [999]})
    (tmp_path / "study.yaml").write_text("data: {path: data.sav, weight: w}" + HOURS)
    with pytest.raises(RefusalError, match="'999' is no weight"):
        read_study(tmp_path / "study.yaml")


def test_the_sample_is_described_with_its_weights(survey):
    study = {
        "data": {"weight": "w", "stratum": "region", "cluster": "area"},
        "variables": {"sex": "nominal"},
        "measures": {"owns": {"level": "binary", "columns": {"a": "owns_1", "b": "owns_2"}}},
        "analyses": {"trait": {"type": "latent_trait", "measures": ["owns"]}},
    }
    report = retest.analyse(survey, study)
    data, male = report._report.data, survey.sex == "male"
    row = data.table("demographics").one(people="all", category="male")
    assert (row["n"], row["share"]) == (male.sum(), pytest.approx(np.average(male, weights=survey.w)))
    assert row["share_low"] < row["share"] < row["share_high"]
    kish = survey.w.sum() ** 2 / (survey.w**2).sum()
    assert "48 clusters in 8 strata and 40 degrees of freedom. " in data.body[0].text
    assert (
        f"effective sample size of {kish:.0f} (design effect {len(survey) / kish:.2f})" in data.body[0].text
    )
    assert data.table("attrition").rows[0]["method"] == "design-based Wald test"
    assert report["trait"].status == "not_applicable"
    assert "would mislead" in report["trait"].notes[0].text
