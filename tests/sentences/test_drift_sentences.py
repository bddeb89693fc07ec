"""What marginal_homogeneity, square_models, latent_trait and stratified_mcnemar say."""

import numpy as np
import pytest
from scipy.stats import multivariate_normal

from sentences.reading import battery, cells, intervals_surround, says, signed, switched, tell, tell_each

BOTH_WAYS = pytest.mark.parametrize("sign", [1, -1], ids=["up", "down"])
# Of 400 people, 90 move up a step and 30 down.
RISING = np.array([[100, 45, 0], [15, 80, 45], [0, 15, 100]])


def turned(table, sign):
    return cells(table if sign > 0 else np.transpose(table))


def normal_table(correlation, shift):
    """4,000 people with a normal trait that is cut at −1, 0 and 1."""
    cuts = np.array([-9, -1, 0, 1, 9])
    trait = multivariate_normal([0, shift], [[1, correlation], [correlation, 1]], seed=1)
    below = trait.cdf(np.dstack(np.meshgrid(cuts, cuts, indexing="ij")))
    return cells(np.rint(4000 * np.diff(np.diff(below, axis=0))).astype(int))


def by_site(folder, north, south):
    return tell(folder, "stratified_mcnemar, strata: site", "binary", cells([north, south], ["site", *"ab"]))


@BOTH_WAYS
def test_the_sign_of_a_change_in_share(tmp_path, sign):
    told = tell(tmp_path, "marginal_homogeneity", "binary", turned([[70, 30], [6, 94]], sign))
    says(told.everywhere, f"“often” changed by {signed(12 * sign, '+.1f')}")
    intervals_surround(told.everywhere, 12 * sign)
    assert told.finding.startswith("drift")
    says(told.accounts, "the answers drifted", "from T1 to T2")
    says(told.notes["drift"], "drifted in mood")


@BOTH_WAYS
def test_a_small_change_is_not_drift_whichever_way_it_leans(tmp_path, sign):
    told = tell(tmp_path, "marginal_homogeneity", "binary", turned([[4750, 260], [240, 4750]], sign))
    says(told.everywhere, "no clear drift")
    # The far limit is about (20 + 1.96 × √500) / 10,000.
    says(told.finding, "up to 0.6 percentage points")
    assert "drift" not in told.notes


@BOTH_WAYS
def test_the_mean_score_speaks_for_the_direction(tmp_path, sign):
    told = tell(tmp_path, "marginal_homogeneity", "ordinal", turned(RISING, sign))
    says(told.everywhere, f"mean score changed by {signed(sign * 0.15, '+.2f')}")


@pytest.mark.parametrize(("order", "item"), [(1, 1), (-1, 3)])
def test_the_item_that_drifted_most(tmp_path, order, item):
    data = battery(*[(2, 42)[::order], (22, 2)[::order], (9, 9)][::order])
    told = tell(tmp_path, "marginal_homogeneity", "binary", data)
    says(told.everywhere, "2 of 3 items", f"item {item}…changed by {signed(-20 * order, '+.1f')}")


def test_only_measures_without_drift_share_a_sentence(tmp_path):
    told = tell_each(tmp_path, "marginal_homogeneity", mood=(9, 8), pain=(40, 2), sleep=(5, 7))
    says(told.body, "no clear drift in mood or sleep", "pain…the answers drifted")


def test_a_battery_without_drift(tmp_path):
    told = tell(tmp_path, "marginal_homogeneity", "binary", battery((9, 8), (5, 7)))
    says(told.finding, "no clear drift in 2 items")
    says(told.accounts, "none of 2 items drifted")


@BOTH_WAYS
def test_the_occasion_that_differs(tmp_path, sign):
    data = {"a": switched(0, 0), "b": switched(*(4, 2)[::sign]), "c": switched(*(44, 4)[::sign])}
    told = tell(tmp_path, "marginal_homogeneity", "binary", data)
    says(told.everywhere, "from T1 to T3", f"changed by {signed(20 * sign, '+.1f')}")
    says(told.accounts, "differed for…T1 against T3", "differed for…T2 against T3")
    assert "T1 against T2" not in told.body


@BOTH_WAYS
def test_the_sign_of_a_shift_in_log_odds(tmp_path, sign):
    told = tell(
        tmp_path, "square_models", "ordinal", turned([[300, 60, 20], [30, 300, 60], [5, 30, 300]], sign)
    )
    # A step up is twice as common as a step down, and two steps four times.
    says(told.everywhere, "a clear shift")
    says(told.accounts, f"from T1 to T2 was {signed(sign * np.log(2))}")
    intervals_surround(told.accounts, sign * np.log(2))
    says(told.notes["drift"], "drifted in mood")


@pytest.mark.parametrize(
    ("table", "found", "meaning"),
    [
        (np.outer([2, 4, 6, 8], [8, 6, 4, 2]), "a", "one answer says nothing about the other"),
        (np.outer([2, 4, 6, 8], [8, 6, 4, 2]) + 90 * np.eye(4, dtype=int), "a", "some agree outright"),
        ([[90, 40, 9, 9], [40, 90, 9, 9], [9, 9, 90, 40], [9, 9, 40, 90]], "no", "as common as its reverse"),
    ],
)
def test_the_pattern_of_a_square_table(tmp_path, table, found, meaning):
    told = tell(tmp_path, "square_models", "nominal", cells(table))
    says(told.everywhere, f"{found} clear change in the shares")
    says(told.accounts, meaning)
    assert ("drift" in told.notes) == (found == "a")


@pytest.mark.parametrize(
    ("order", "low", "high"), [(1, "“0” and “1”", "“1” and “2”"), (-1, "“1” and “2”", "“0” and “1”")]
)
def test_the_categories_told_apart_worst_and_best(tmp_path, order, low, high):
    table = np.full((3, 3), 20) + np.diag([20, 40, 80][::order])
    told = tell(tmp_path, "square_models", "nominal", cells(table))
    says(told.accounts, f"from 6.00 ({low}) to 15.00 ({high})")


@pytest.mark.parametrize(
    ("analysis", "drift", "none"),
    [
        ("square_models", "drift in 1 of 2 tables…item 2", "no clear drift in 2 tables"),
        ("latent_trait", "thresholds moved for item 2", "thresholds did not clearly move"),
    ],
)
def test_a_model_names_the_item_that_drifted(tmp_path, analysis, drift, none):
    says(tell(tmp_path, analysis, "binary", battery((20, 20), (50, 10))).accounts, drift)
    says(tell(tmp_path, analysis, "binary", battery((20, 20), (30, 30))).accounts, none)


@BOTH_WAYS
def test_the_sign_of_a_latent_shift(tmp_path, sign):
    told = tell(tmp_path, "latent_trait", "ordinal", normal_table(0.6, 0.4 * sign))
    says(told.everywhere, "polychoric correlation was 0.60")
    says([told.finding, told.notes["drift"]], "thresholds moved")
    says(told.accounts, f"from T1 to T2 was {signed(0.4 * sign)}", "shift was clear", "thresholds differed")
    intervals_surround(told.accounts, 0.4 * sign)


def test_a_trait_that_stays(tmp_path):
    told = tell(tmp_path, "latent_trait", "ordinal", normal_table(0.6, 0))
    says(told.accounts, "no clear shift", "thresholds did not clearly differ")
    assert "moved" not in told.finding
    assert not told.notes


def test_the_range_of_latent_correlations(tmp_path):
    # With even margins the correlation is cos(π × the share who switch).
    told = tell(tmp_path, "latent_trait", "binary", battery((10, 10), (25, 25)))
    says(told.everywhere, "tetrachoric correlations ran from 0.71 to 0.95")


@pytest.mark.parametrize(("late", "verdict"), [(1, "did not clearly differ"), (5, "differed")])
def test_thresholds_over_three_occasions(tmp_path, late, verdict):
    table = np.array([[[60, 10], [10, 10]], [[10, 10], [10, 60]]]) * [1, late]
    says(
        tell(tmp_path, "latent_trait", "binary", cells(table)).accounts,
        f"all occasions the thresholds {verdict}",
    )


@pytest.mark.parametrize(("sign", "site"), [(1, "north"), (-1, "south")])
def test_the_stratum_that_drifted(tmp_path, sign, site):
    moving = np.array([[60, 45], [5, 90]])
    told = by_site(tmp_path, *[moving if sign > 0 else moving.T, [[90, 10], [10, 90]]][::sign])
    says(told.everywhere, f"drift where site is {site};")
    says(told.accounts, f"“often” changed by {signed(10 * sign, '+.1f')}")
    assert "drift" in told.notes


@pytest.mark.parametrize(("order", "careful", "careless"), [(1, "north", "south"), (-1, "south", "north")])
def test_each_stratum_has_its_own_error_rate(tmp_path, order, careful, careless):
    # With an error rate e, a share of 2e(1 − e) switches: 9.5% for 5%, 32% for 20%, and 20.75% for 11.8%.
    told = by_site(tmp_path, *[[[181, 19], [19, 181]], [[136, 64], [64, 136]]][::order])
    says(told.everywhere, "no clear drift in any stratum", "error rate…11.8%")
    says(told.accounts, "5.0% to 20.0%, and differed", f"5.0% for {careful}", f"20.0% for {careless}")
    assert "drift" not in told.notes


def test_strata_that_drift_only_together_and_err_alike(tmp_path):
    told = by_site(tmp_path, *[[[80, 20], [9, 80]]] * 2)
    says(told.everywhere, "drift in the strata taken together")
    says(told.accounts, "did not clearly differ")
