"""The first table of a scale's paper, its floor and ceiling, and the SDC against the change that matters."""

import numpy as np
import pandas as pd
import pytest

import retest
from retest.errors import RefusalError

ITEMS = [f"q{n}" for n in range(1, 5)]


def answers(centre=3.0, people=300):
    """Four items from 1 to 5 on two occasions. The last is worded the other way round."""
    rng = np.random.default_rng(8)
    values = (rng.normal(centre, 0.8, (people, 1, 1)) + rng.normal(0, 0.5, (people, 2, 4))).round().clip(1, 5)
    totals = values.sum(axis=2)
    values[:, :, 3] = 6 - values[:, :, 3]
    index = pd.MultiIndex.from_product([range(people), ["pre", "post"]], names=["id", "time"])
    return pd.DataFrame(values.reshape(-1, 4), index, ITEMS).reset_index(), totals


def report_on(frame, **score):
    study = {
        "data": {"id": "id", "occasion": "time"},
        "measures": {"q": {"level": "ordinal", "categories": [1, 2, 3, 4, 5], "columns": ITEMS}},
        "scores": {"total": {"sum": "q", "reverse": ["q4"], **score}},
        "analyses": {kind: {"type": kind, "measures": ["total"]} for kind in ("icc", "consistency")},
    }
    return retest.analyse(frame, study)._report


def shown(report, name):
    return next(block for block in report.data.body if getattr(block, "name", "") == name)


def test_the_table_gathers_each_number_of_the_score():
    frame, totals = answers()
    report = report_on(frame, mic=5)
    (row,), change = shown(report, "scales").rows, totals[:, 1] - totals[:, 0]
    icc, alpha = (report.analyses[kind].findings[0] for kind in ("icc", "consistency"))
    reach = 1.959964 * change.std(ddof=1)
    assert (row["items"], row["n"], row["mic"]) == ("4", "300", "5")
    assert row["mean post"] == f"{totals[:, 1].mean():.2f} ({totals[:, 1].std(ddof=1):.2f})"
    assert row["icc"] == f"{icc.estimate:.2f} ({icc.ci_low:.2f} to {icc.ci_high:.2f})"
    assert row["alpha"].startswith(f"{alpha.estimate:.2f} / ")
    assert row["limits"] == f"−{reach - change.mean():.2f} to {change.mean() + reach:.2f}"
    assert row["verdicts"] == "ICC met; α met"
    key = {"score": "total", "rule": "sum", "items": "q1, q2, q3, q4", "reversed": "q4", "range": "4 to 20"}
    assert shown(report, "key").rows == (key,)
    assert "There was no floor or ceiling effect." in report.analyses["icc"].paper.results


@pytest.mark.parametrize(("centre", "end", "score"), [(1.4, "floor", 4), (4.6, "ceiling", 20)])
def test_a_crowded_end_is_flagged(centre, end, score):
    frame, totals = answers(centre)
    section, share = report_on(frame).analyses["icc"], (totals == score).mean(axis=0)
    assert [row[end] for row in section.table("scores").rows] == pytest.approx(share)
    assert {note.code for note in section.notes} & {"floor", "ceiling"} == {end}
    assert f"There was a {end} effect: {share.max():.0%} had the" in section.paper.results


@pytest.mark.parametrize(
    ("mic", "says", "warns"),
    [
        (5, "below the minimal important change of 5, so a change of that size in one person can be", False),
        (
            2,
            "above the minimal important change of 2, so a change of that size in one person cannot be",
            True,
        ),
        (3.2, "above the minimal important change of 3.2, but not beyond doubt.", True),
    ],
)
def test_the_sdc_is_compared_with_the_minimal_important_change(mic, says, warns):
    section = report_on(answers()[0], mic=mic).analyses["icc"]
    assert says in section.paper.results
    assert ("sdc_above_mic" in [note.code for note in section.notes]) == warns


def test_a_total_made_elsewhere_may_state_its_range():
    frame = pd.DataFrame(answers(1.4)[1], columns=["a", "b"])
    measure = {"level": "continuous", "columns": {"a": "a", "b": "b"}, "range": [4, 20]}
    study = {"measures": {"m": measure}, "analyses": {"a": {"type": "icc", "measures": ["m"]}}}
    assert "floor" in [note.code for note in retest.analyse(frame, study)["a"].notes]
    measure["range"] = [5, 20]
    with pytest.raises(RefusalError, match="beyond this range"):
        retest.analyse(frame, study)


def test_a_change_says_whose_it_is_where_the_means_are_of_others():
    frame, _ = answers()
    whole, gapped = (report_on(each).analyses["icc"].paper.results for each in (frame, frame[3:]))
    assert "the mean changed by" in whole
    assert "the mean of the 298 with both scores changed by" in gapped
