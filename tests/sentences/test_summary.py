"""The opening answer, on studies whose verdicts are known."""

from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import retest
from retest.stages import analyse_study
from sentences.reading import says, switched

# How many of 200 people move up and down: kappa 0.96, 0.62 and 0.20, and 0.40 with a drift.
GOOD, OPEN, POOR, DRIFTING = (2, 2), (19, 19), (40, 40), (60, 0)
KAPPA, DRIFT = {"type": "kappa"}, {"type": "marginal_homogeneity"}


def report(analyses, **measures):
    """A measure is the moves of its one question, or a list of them for its items."""
    data, declared = {}, {}
    for name, moves in measures.items():
        items = dict(enumerate(moves, 1)) if isinstance(moves, list) else {"": moves}
        for item, move in items.items():
            data |= {f"{name}_a{item}": switched(0, 0), f"{name}_b{item}": switched(*move)}
        slot = "{item}" * isinstance(moves, list)
        declared[name] = {"level": "binary", "columns": {"T1": f"{name}_a{slot}", "T2": f"{name}_b{slot}"}}
    planned = {f"a{at}": each | {"measures": list(measures)} for at, each in enumerate(analyses)}
    return retest.analyse(pd.DataFrame(data), {"measures": declared, "analyses": planned})


def example(name):
    return analyse_study(Path(str(files("retest.configs") / f"{name}.yaml")))


@pytest.mark.parametrize(
    ("measures", "opening"),
    [
        ({"pain": GOOD, "mood": GOOD}, "Reliable: pain and mood meet the criterion of 0.60."),
        (
            {"pain": GOOD, "mood": GOOD, "sleep": OPEN},
            "Mostly reliable: pain and mood meet the criterion of 0.60.",
        ),
        (
            {"pain": GOOD, "mood": OPEN},
            "Shown to be reliable only in part: pain meets the criterion of 0.60.",
        ),
        (
            {"pain": GOOD, "mood": POOR},
            "Reliable only in part: pain meets the criterion of 0.60, but mood falls short.",
        ),
        ({"pain": OPEN, "mood": POOR}, "Not reliable enough: mood falls short of the criterion of 0.60."),
        (
            {"pain": OPEN},
            "Not yet shown to be reliable: this study cannot place pain against the criterion of 0.60.",
        ),
    ],
)
def test_the_opening_claims_what_the_verdicts_do(measures, opening):
    assert report([KAPPA], **measures).summary[0] == opening


def test_weak_items_are_named_with_the_one_that_drifted():
    found = report([KAPPA, DRIFT], pain=[GOOD] * 30 + [POOR, (55, 25), OPEN])
    assert found.summary == (
        "Mostly reliable: agreement on pain meets the criterion of 0.60.",
        "Reword or drop 2 items of pain: item 31 and item 32.",
        "Of these, item 32 also drifted.",
        "The verdict is still open for 1 item of pain, so study more people.",
    )
    items = found["a0"].table("items").set_index("item")
    assert list(items.index[items["drifted"] == True]) == ["32"]  # noqa: E712
    assert items.loc["32", ["endorsed", "observed", "kappa", "change"]].tolist() == pytest.approx(
        [0.5, 0.6, 0.2, 0.15]
    )


def test_the_paper_names_every_item_that_failed():
    results = report([KAPPA], pain=[POOR] * 40 + [GOOD])._report.analyses["a0"].paper.results
    says(results, f"Items {', '.join(map(str, range(1, 40)))} and 40 fell short")


@pytest.mark.parametrize(("moves", "way"), [(DRIFTING, "upwards"), (DRIFTING[::-1], "downwards")])
def test_drift_alone_says_nothing_of_reliability(moves, way):
    first, second = report([DRIFT], pain=moves).summary
    assert first == f"The answers to pain drifted {way} between T1 and T2."
    says(second, "look for the cause")


def test_alpha_alone_does_not_make_a_scale_reliable():
    rng = np.random.default_rng(1)
    data = pd.DataFrame(rng.normal(size=(200, 1)) * 2 + rng.normal(size=(200, 4))).add_prefix("q")
    measures = {"pain": {"level": "continuous", "columns": "q{item}"}}
    found = retest.analyse(
        data, {"measures": measures, "analyses": {"a": {"type": "consistency", "measures": "pain"}}}
    )
    says(found.summary[0], "Consistent: the internal consistency of pain meets")


def test_two_verdicts_on_one_measure_are_told_apart():
    found = report([KAPPA, KAPPA | {"criterion": 0.999}], pain=(10, 10))
    says(found.summary[0], "pain (in the analysis “a0”) meets…but pain (in the analysis “a1”) falls short")


def test_a_failed_analysis_is_never_crowded_out(monkeypatch):
    monkeypatch.setattr("retest.analyses.latent_trait.run", lambda *_: 1 / 0)
    with pytest.warns(UserWarning, match="failed"):
        found = report([KAPPA, DRIFT, {"type": "latent_trait"}], pain=[GOOD, DRIFTING, OPEN], mood=POOR)
    says(found.summary[-1], "an analysis failed")


@settings(max_examples=15)
@given(
    st.lists(
        st.lists(st.sampled_from([GOOD, OPEN, POOR, DRIFTING]), min_size=2, max_size=4),
        min_size=1,
        max_size=6,
    )
)
def test_it_is_short_and_reliable_only_if_nothing_falls_short(batteries):
    summary = report([KAPPA, DRIFT], **{f"m{at}": each for at, each in enumerate(batteries)}).summary
    moves = {move for each in batteries for move in each}
    assert 2 <= len(summary) <= 5
    assert ("Reword or drop" in summary[1]) == bool(moves & {POOR, DRIFTING})
    assert not (summary[0].startswith("Reliable:") and moves & {POOR, DRIFTING})
    assert any("drifted" in each for each in summary) == (DRIFTING in moves)


@pytest.mark.parametrize(("shares", "higher"), [((0.2, 0.7), "south"), ((0.7, 0.2), "north")])
def test_a_model_says_who_answers_yes_more_often(shares, higher):
    site = np.repeat([0, 1], 60)
    answers = np.random.default_rng(2).random((120, 2)) < np.take(shares, site)[:, None]
    data = pd.DataFrame(answers.astype(int), columns=["a", "b"]).assign(
        site=np.take(["north", "south"], site)
    )
    models = {kind: {"type": kind, "measure": "pain", "predictors": ["site"]} for kind in ("gee", "glmm")}
    measures = {"pain": {"level": "binary", "columns": {"T1": "a", "T2": "b"}}}
    found = retest.analyse(data, {"measures": measures, "analyses": models})
    assert found.summary[:-1] == (f"The chance of “1” on pain varies with site (higher for {higher}).",)
    assert ">120<" in found["gee"]._repr_html_().replace("&gt;", ">").replace("&lt;", "<")
    assert "120.00" not in found["gee"]._repr_html_()


def test_a_named_partition_that_differs_is_told():
    found = example("survey_years")
    says(found.summary[0], "inconsistently does vary with year")
    says(found.analyses["years"].paper.results, "Grouped as in partition C, they differed", "ΔG²(2) = 9.73")


@pytest.mark.parametrize("name", ["acs", "film_critics", "hip_replacement", "infant_care", "survey_years"])
def test_each_example_asks_a_question_and_answers_without_statistics(name):
    found = example(name)
    assert found.question
    assert 2 <= len(found.summary) <= 5
    assert not np.any([sign in text for text in found.summary for sign in ("²", "p =", "CI", "kappa", "ICC")])
