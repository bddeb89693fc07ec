"""Small files with very many occasions, categories or items."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import retest
from retest.errors import RefusalError
from retest.stats import cohens_kappa, gwet_ac, pabak
from sentences.reading import Told, says


def study(level, *kinds, columns="y", **options):
    return {
        "data": {"id": "id", "occasion": "day"},
        "measures": {"m": {"level": level, "columns": columns}},
        "analyses": {kind: {"type": kind, "measures": ["m"], **options} for kind in kinds},
    }


def diary(answers):
    """People × days × items."""
    index = pd.MultiIndex.from_product(map(range, answers.shape[:2]), names=["id", "day"])
    names = ["y"] if answers.shape[2] == 1 else [f"y{n}" for n in range(answers.shape[2])]
    return pd.DataFrame(answers.reshape(len(index), -1), index, names).reset_index()


def switching(people, days):
    """A tenth of the people switch each day, so kappa at a lag is 0.8 to the power of the lag."""
    switches = np.random.default_rng(1).random((people, days, 1)) < 0.1
    return diary((np.arange(people)[:, None, None] + switches.cumsum(axis=1)) % 2)


def test_agreement_by_lag_is_that_of_the_process():
    result = retest.analyse(switching(400, 40), study("binary", "kappa"))["kappa"]
    lags = result.table("lags")
    assert lags["lag"].tolist() == [*"1234567", "14", "28", "39"]
    assert lags["estimate"][:8].tolist() == pytest.approx(0.8 ** lags["lag"][:8].astype(int), abs=0.05)
    told = Told(result._section)
    says(told.accounts, "For occasions 1 apart, kappa was…for those 28 apart")
    says(told.notes["fading"], "(from 0.80 to")


def moods(people, days, error):
    """A state that keeps 0.9 of the day before's, so the ICC at a lag is 0.9 to its power over 1 + error²."""
    rng = np.random.default_rng(1)
    state = lfilter([0.19**0.5], [1, -0.9], rng.normal(size=(people, days + 60)))[:, 60:]
    return diary((state + error * rng.normal(size=state.shape))[..., None])


def test_the_icc_by_lag_is_that_of_the_process_and_of_the_one_pair_at_the_longest():
    frame = moods(300, 30, 0.3).assign(y=lambda each: each.y + 0.01 * each.day)
    for form in ("ICC(A,1)", "ICC(C,1)"):
        result = retest.analyse(frame, study("continuous", "icc", form=form))["icc"]
        lags, pair = result.table("lags"), result.table("pairs").query("first == '0' and second == '29'")
        assert lags["estimate"][:8].tolist() == pytest.approx(
            0.9 ** lags["lag"][:8].astype(int) / 1.09, abs=0.05
        )
        assert lags["estimate"].iloc[-1] == pytest.approx(pair["estimate"].item())


@pytest.mark.parametrize(
    ("frame", "level", "kind", "nearest"),
    [
        (switching(400, 40), "binary", "kappa", "kappa is 0.80"),
        (moods(100, 60, 0.3), "continuous", "icc", "ICC(A,1) is 0.8"),
    ],
)
def test_real_change_over_many_days_is_not_blamed_on_the_wording(frame, level, kind, nearest):
    answer = " ".join(retest.analyse(frame, study(level, kind)).summary)
    says(
        answer,
        f"Over all occasions, …falls short…fades with time…1 apart {nearest}…which meets the criterion.",
    )
    assert "wording" not in answer


def test_measures_that_fade_share_a_sentence_and_leave_the_verdict_to_the_rest():
    frame = moods(100, 60, 0.3).assign(mood=lambda each: each.y, calm=lambda each: -each.y)
    frame["height"] = frame.id + frame.y
    measures = {name: {"level": "continuous", "columns": name} for name in ("mood", "calm", "height")}
    analyses = {"icc": {"type": "icc", "measures": list(measures)}}
    first, second, *_ = retest.analyse(
        frame, study("") | {"measures": measures, "analyses": analyses}
    ).summary
    says(first, "Reliable: height meets")
    says(second, "Agreement fades with time for mood and calm…judge them by the nearest occasions.")


def test_a_diary_that_falls_short_from_one_day_to_the_next_is_unreliable():
    report = retest.analyse(moods(100, 60, 1), study("continuous", "icc"))
    says(
        " ".join(report.summary),
        "Not reliable enough: m falls short…0.70. Do not rely on m until clearer wording",
    )
    assert "fading" in [note.code for note in report["icc"].notes]


def test_rounding_error_gives_no_icc_where_every_score_but_one_is_the_same():
    answers = np.full((12, 8, 1), 0.7)
    answers[0, 3], answers[1:6, 2] = 2.1, np.nan
    result = retest.analyse(diary(answers), study("continuous", "icc"))["icc"]
    assert result.table("lags")["estimate"].isna().tolist() == [False] * 4 + [True] * 3
    assert "influential" not in [note.code for note in result.notes]


def test_a_steady_trait_does_not_fade():
    rng = np.random.default_rng(1)
    answers = rng.normal(size=(200, 1, 1)) + rng.normal(size=(200, 20, 1)) > 0
    assert (
        "fading" not in Told(retest.analyse(diary(answers), study("binary", "kappa"))["kappa"]._section).notes
    )


def test_many_occasions_keep_the_leading_results_unless_all_are_asked_for():
    kinds = "kappa", "marginal_homogeneity", "latent_trait", "square_models"
    chosen, every = (
        retest.analyse(switching(60, 8), study("binary", *kinds, pairs=which)) for which in ("chosen", "all")
    )
    for kind, table in zip(kinds, ("agreement", "pairs", "correlation", "fit"), strict=True):
        few, many = (each[kind].table(table) for each in (chosen, every))
        assert [len(each.groupby(["first", "second"])) for each in (few, many)] == [13, 28]
        assert "some_pairs" in [note.code for note in chosen[kind].notes]
    few, many = (each["kappa"].table("agreement") for each in (chosen, every))
    assert len(few.merge(many)) == len(few) == 2 * 13
    assert chosen["kappa"].findings == every["kappa"].findings


def test_items_with_categories_of_their_own_get_what_the_whole_table_gives():
    rng = np.random.default_rng(2)
    first = rng.integers(6, size=(80, 1, 12)) + 5 * np.arange(12)
    answers = np.hstack([first, np.where(rng.random(first.shape) < 0.3, first[::-1], first)])
    kinds = "kappa", "marginal_homogeneity"
    report = retest.analyse(diary(answers), study("nominal", *kinds, columns="y{item}"))
    table = np.zeros((61, 61), int)
    np.add.at(table, tuple(answers[:, :, 9].T), 1)
    rows = report["kappa"].table("agreement").query("item == '9'").set_index("coefficient")
    for name, whole in {"kappa": cohens_kappa, "ac1": gwet_ac, "pabak": pabak}.items():
        expected = whole(table)
        assert rows.loc[name, ["estimate", "ci_low"]].tolist() == pytest.approx(
            [expected.estimate, expected.ci_low]
        )
    cells = report["kappa"].table("crosstab").query("item == '9'")
    assert table[cells.first_category.astype(int), cells.second_category.astype(int)].tolist() == [*cells.n]
    margins = report["marginal_homogeneity"].table("margins").query("item == '9'")
    assert table.sum(0)[margins.category.astype(int)].tolist() == [*margins.count_second]


def test_too_many_tables_are_refused_before_any_is_made():
    with pytest.raises(RefusalError, match=r"999,000 tables.*Remove 'pairs: all'"):
        retest.analyse(
            diary(np.ones((3, 1000, 2), int)), study("binary", "kappa", columns="y{item}", pairs="all")
        )


def test_a_crowd_of_raters_needs_few_tables_and_is_not_refused():
    rows = np.arange(1200)
    crowd = study("ordinal", "kappa") | {"data": {"id": "id", "rater": "rater"}}
    frame = pd.DataFrame({"id": rows // 2, "rater": rows % 600, "y": rows // 2 % 250})
    assert retest.analyse(frame, crowd)["kappa"].findings[0].estimate == pytest.approx(1)


def test_rows_that_share_hardly_any_occasion_or_item_are_refused():
    rows = np.arange(4000)
    frame = pd.DataFrame({"id": rows // 2, "day": rows % 365, "item": rows % 499, "y": rows % 2})
    sparse = study("binary", "kappa")
    sparse["data"]["item"] = "item"
    with pytest.raises(RefusalError, match="2,000 people × 499 items × 365 occasions from only 4,000 rows"):
        retest.analyse(frame, sparse)


def test_crossed_effects_are_the_same_with_people_and_items_swapped():
    rng = np.random.default_rng(3)
    logits = 1.2 * rng.normal(size=(12, 1)) + 0.7 * rng.normal(size=90)
    answers = (rng.logistic(size=logits.shape) < logits).astype(int)
    wide, tall = (
        retest.stats.fit_glmm(retest.stats.logistic_model(each[:, :, None], []), random=["subject", "item"])
        for each in (answers, answers.T)
    )
    assert wide.log_likelihood == pytest.approx(tall.log_likelihood)
    assert wide.parameters == pytest.approx(tall.parameters[[0, 2, 1]], abs=1e-3)


@pytest.mark.parametrize("kind", ["gee", "glmm"])
def test_a_model_that_ignores_who_rated_is_that_of_the_ratings_alone(kind):
    rng = np.random.default_rng(4)
    frame = diary(np.digitize(rng.normal(size=(60, 1, 2)) + rng.normal(size=(60, 3, 2)), [-1, 1]))
    frame["rater"] = (frame.id + 7 * frame.day) % 40
    plan = study("ordinal", columns="y{item}") | {
        "analyses": {"a": {"type": kind, "measure": "m", "predictors": ["item"]}}
    }
    by_day, by_rater = (
        retest.analyse(frame, plan | {"data": {"id": "id", **keys}})["a"].table("coefficients")
        for keys in ({"occasion": "day"}, {"rater": "rater"})
    )
    for column in ("estimate", "ci_low"):
        assert by_rater[column].tolist() == pytest.approx(by_day[column].tolist(), abs=1e-6)
