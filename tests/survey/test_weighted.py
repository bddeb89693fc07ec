"""The analyses under a survey's design, against R's survey (reference.R) and on data whose truth is known."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import retest
from retest.errors import RefusalError

DESIGN = {"weight": "w", "stratum": "region", "cluster": "area"}
MEASURES = {
    "owns": {"level": "binary", "columns": {"a": "owns_1", "b": "owns_2"}},
    "work": {"level": "ordinal", "columns": {"a": "work_1", "b": "work_2"}},
    "hours": {"level": "continuous", "columns": {"a": "hours_1", "b": "hours_2"}},
    "mixed": {"level": "continuous", "columns": ["hours_1", "hours_2", "owns_1"]},
}


@pytest.fixture
def survey():
    return pd.read_csv(Path(__file__).parents[1] / "cases/survey_reinterview/data.csv")


def result(frame, design=DESIGN, **analysis):
    used = {name: MEASURES[name] for name in analysis.get("measures") or [analysis["measure"]]}
    return retest.analyse(frame, {"data": design, "measures": used, "analyses": {"a": analysis}})["a"]


def row(found, table, **cells):
    return found._section.table(table).one(**cells)


def text(found):
    return found._section.paper.results


@pytest.mark.parametrize(
    ("measure", "effect", "se"),
    [("hours", 0.2471871842, 0.6729460165), ("work", 0.2609325530, 0.15776572173)],
)
def test_linear_and_ordinal_models_are_those_of_svyglm_and_svyolr(survey, measure, effect, se):
    options = {
        "predictors": ["sex"],
        "occasions": ["a"],
        "correlation": "independence",
        "covariance": "robust",
    }
    found = row(result(survey, type="gee", measure=measure, **options), "coefficients", term="sex")
    assert found["estimate"] == pytest.approx(effect, abs=1e-4)
    assert found["se"] == pytest.approx(se, rel=0.01)
    assert found["df"] <= 40


def test_alpha_is_that_of_svycralpha_and_its_dimensions_are_not_counted(survey):
    found = result(survey, type="consistency", measures=["mixed"])
    assert found.findings[0].estimate == pytest.approx(0.6841057572)
    assert row(found, "omega")["dimensions"] is None
    assert "no_design_form" in [note.code for note in found.notes]


def test_a_group_and_a_subset_are_domains(survey):
    grouped = row(
        result(survey, type="kappa", measures=["owns"], by="sex"),
        "agreement",
        group="male",
        coefficient="kappa",
    )
    assert (grouped["estimate"], grouped["se"]) == pytest.approx((0.72236476, 0.05219), abs=1e-5)
    some = row(
        result(survey, type="kappa", measures=["owns"], where={"sex": "male"}),
        "agreement",
        coefficient="kappa",
    )
    assert {"group": "male"} | some == grouped


@pytest.mark.parametrize("kind", ["kappa", "icc", "marginal_homogeneity"])
def test_the_unit_of_the_weights_changes_nothing(survey, kind):
    found, scaled = (
        result(survey.assign(w=survey.w * unit), type=kind, measures=["work"]) for unit in (1, 1e-4)
    )
    assert text(found) == text(scaled)


def test_copies_of_each_person_in_one_cluster_add_no_certainty(survey):
    survey = survey.dropna()
    for kind, measure in (("kappa", "owns"), ("icc", "hours")):
        (plain,) = result(survey, {}, type=kind, measures=[measure]).findings
        copied = result(
            pd.concat([survey] * 4, ignore_index=True), {"cluster": "id"}, type=kind, measures=[measure]
        )
        (found,) = copied.findings
        assert (found.n, found.estimate) == (4 * plain.n, pytest.approx(plain.estimate, abs=0.001))
        assert found.ci_high - found.ci_low == pytest.approx(plain.ci_high - plain.ci_low, rel=0.06)
        assert "design effect was 4.0" in text(copied)


def test_perfect_agreement_in_a_few_clusters_is_not_certain(survey):
    few = survey.query("region == 1").assign(owns_2=lambda frame: frame.owns_1)
    (found,) = result(few, type="kappa", measures=["owns"]).findings
    (plain,) = result(few, {}, type="kappa", measures=["owns"]).findings
    assert found.estimate == 1
    assert found.ci_low < plain.ci_low - 0.05


def test_drift_that_only_the_heavily_weighted_show_leads():
    """Fifty of weight 10 take up the answer, and as many of weight 1 give it up."""
    frame = pd.DataFrame({"owns_1": [0, 1, 0, 1] * 50, "owns_2": [1, 0, 0, 1] * 50, "w": [10, 1, 5, 5] * 50})
    assert "no clear drift" in text(result(frame, {}, type="marginal_homogeneity", measures=["owns"]))
    told = text(result(frame, {"weight": "w"}, type="marginal_homogeneity", measures=["owns"]))
    assert "the answers drifted (design-based t test, p < .001)" in told
    assert "changed by +42.9 percentage points" in told


def test_normal_intervals_cannot_ignore_a_design(survey):
    with pytest.raises(RefusalError, match="cannot allow for the survey's design"):
        result(survey, type="icc", measures=["hours"], interval="normal")


def test_the_reinterview_measures_follow_their_definitions_without_a_design():
    # 300 said no twice, 100 yes twice, 70 yes only the second time and 30 only the first.
    frame = pd.DataFrame({"owns_1": [0, 1, 0, 1], "owns_2": [0, 1, 1, 0], "n": [300, 100, 70, 30]})
    found = result(frame, {"count": "n"}, type="kappa", measures=["owns"], reinterview=True)
    first, second = 130 / 500, 170 / 500
    index = 0.2 / (first * (1 - second) + second * (1 - first))
    for quantity, expected in {
        "gross_difference": 0.2,
        "net_difference": 0.08,
        "inconsistency": index,
    }.items():
        assert row(found, "reinterview", category="1", quantity=quantity)["estimate"] == pytest.approx(
            expected
        )
    assert row(found, "reinterview", category=None, quantity="inconsistency")["band"] == "moderate to high"
    assert f"index of inconsistency was {100 * index:.1f}" in text(found)
    assert "net difference was clear for “0” (−8.0 points) and “1” (+8.0 points)" in text(found)
    assert np.isnan(found.table("agreement")["design_effect"]).all()
