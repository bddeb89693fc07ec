"""What kappa, icc and consistency say."""

import numpy as np
import pytest

from sentences.reading import (
    battery,
    cells,
    intervals_surround,
    says,
    signed,
    switched,
    tell,
    tell_each,
    unrelated,
)

# The paragraph, the paper and the warning.
VERDICTS = {
    "met": ("whole interval is at or above", "0.60 was met", {}),
    "above": ("is above the criterion…both sides", "interval included the criterion", {}),
    "below": ("is below the criterion…both sides", "interval included the criterion", {"borderline"}),
    "not_met": ("whole interval is below", "0.60 was not met", {"unstable"}),
}
WARNINGS = {"borderline": "below the criterion…not beyond doubt", "unstable": "clearly below the criterion"}


def gives_verdict(told, verdict):
    body, paper, warnings = VERDICTS[verdict]
    assert told.findings[0].verdict == (verdict if "met" in verdict else "inconclusive")
    says(told.body, body)
    says(told.paper, paper)
    assert told.notes.keys() & WARNINGS.keys() == set(warnings)
    for code in warnings:
        says(told.notes[code], WARNINGS[code])


def scores(between, error, shift=0, people=200):
    """Two occasions with these variances between people and of error."""
    trait, noise = unrelated(2, people)
    mean, difference = trait * np.sqrt(between + error / 2), shift + noise * np.sqrt(2 * error)
    return {"a": mean - difference / 2, "b": mean + difference / 2}


@pytest.mark.parametrize(
    ("same", "other", "band", "verdict"),
    [
        (190, 10, "almost perfect", "met"),
        (17, 3, "moderate to almost perfect", "above"),
        (15, 5, "slight to substantial", "below"),
        (130, 70, "fair", "not_met"),
    ],
)
def test_the_verdict_on_kappa(tmp_path, same, other, band, verdict):
    told = tell(tmp_path, "kappa", "binary", cells([[same, other], [other, same]]))
    kappa = (same - other) / (same + other)
    gives_verdict(told, verdict)
    says(told.everywhere, f"kappa…{kappa:.2f}", band)
    says(told.body, f"matched for {same / (same + other):.0%}", "50% would by chance")
    says(told.paper, f"observed agreement was {same / (same + other):.0%}", f"n = {2 * (same + other)}")
    intervals_surround(told.everywhere, kappa)


@pytest.mark.parametrize(
    ("icc", "people", "band", "verdict"),
    [
        (0.9, 200, "excellent", "met"),
        (0.65, 40, "poor to excellent", "above"),
        (0.5, 40, "poor to excellent", "below"),
        (0.3, 200, "poor", "not_met"),
    ],
)
def test_the_verdict_on_the_icc(tmp_path, icc, people, band, verdict):
    # With this shift the variance between occasions is estimated as exactly 0.
    shift = np.sqrt(2 * (1 - icc) / people)
    told = tell(tmp_path, "icc, criterion: 0.6", "continuous", scores(icc, 1 - icc, shift, people))
    gives_verdict(told, verdict)
    says(told.everywhere, f"ICC(A,1)…{icc:.2f}", band)
    intervals_surround(told.everywhere, icc)


@pytest.mark.parametrize(("order", "lowest", "highest"), [(1, 6, 1), (-1, 1, 6)])
def test_a_battery_is_tallied_and_its_extremes_are_named(tmp_path, order, lowest, highest):
    # Kappa is 1 − moves / 50.
    data = battery(*[(moves, moves) for moves in (2, 5, 6, 18, 19, 40)[::order]])
    told = tell(tmp_path, "kappa", "binary", data)
    says([told.finding, told.paper], "3 met", "2 were inconclusive", "1 fell short", "pooled kappa…0.70")
    says(told.accounts, f"from 0.20 (…{lowest}) to 0.96 (…{highest})")
    says(told.notes["unstable"], f"item {lowest}")


@pytest.mark.parametrize(
    ("late", "worst", "best"), [("c", "T1 and T3", "T1 and T2"), ("b", "T1 and T2", "T1 and T3")]
)
def test_the_pairs_of_occasions_that_agree_least_and_most(tmp_path, late, worst, best):
    data = {"a": switched(0, 0), "b": switched(5, 5), "c": switched(5, 5)} | {late: switched(22, 22)}
    told = tell(tmp_path, "kappa", "binary", data)
    says(told.body, f"from 0.56 ({worst}) to 0.90 ({best})")
    says(told.notes["unstable_pair"], "pairs of occasions are below")


@pytest.mark.parametrize(("axes", "switch"), [("ab", "“0” to “2”"), ("ba", "“2” to “0”")])
def test_the_commonest_switch(tmp_path, axes, switch):
    told = tell(tmp_path, "kappa", "nominal", cells([[50, 4, 12], [1, 50, 2], [3, 5, 50]], axes))
    says(told.body, f"from {switch} (12 people)")


def test_only_measures_that_meet_the_criterion_share_a_sentence(tmp_path):
    told = tell_each(tmp_path, "kappa", mood=(2, 2), pain=(40, 40), sleep=(3, 3))
    says(told.body, "mood and sleep, the whole interval is at or above", "pain: kappa is 0.20")


def test_a_dominant_answer_keeps_agreement_kappa_and_ac1_apart(tmp_path):
    told = tell(tmp_path, "kappa", "binary", cells([[2, 8], [8, 182]]))
    # Chance agreement is 0.905 for kappa, and 0.095 for AC1.
    says(told.notes["prevalence"], "agreement is 92%", "AC1…is 0.91")
    says(told.paper, "kappa = 0.16", "agreement was 92%", "AC1 was 0.91")


@pytest.mark.parametrize("shift", [2, -2])
def test_each_error_of_a_score_has_its_own_name(tmp_path, shift):
    told = tell(tmp_path, "icc", "continuous", scores(between=39, error=9, shift=shift))
    sem = np.sqrt(9 + shift**2 / 2 - 9 / 200)
    sdc = f"{1.96 * np.sqrt(2) * sem:.2f}"
    lower, upper = (signed(shift + side * 1.96 * np.sqrt(18)) for side in (-1, 1))
    says(told.finding, f"smallest detectable change {sdc}")
    says(told.body, f"off by {sem:.2f}", f"must pass {sdc}")
    says(told.body, "78% lies between people", "4% between occasions", "18% is error")
    says(told.paper, f"SEM was {sem:.2f}", f"SDC {sdc}")
    says(told.accounts, f"From T1 to T2 the mean changed by {signed(shift, '+.2f')}")
    says([*told.accounts, told.captions], f"{lower} and {upper}")
    intervals_surround([told.paper], shift)


@pytest.mark.parametrize(("weak", "strong"), [(1, 2), (2, 1)])
def test_the_least_and_most_reliable_score(tmp_path, weak, strong):
    items = {weak: scores(0.2, 0.8), strong: scores(0.9, 0.1)}
    data = {f"{name}{item}": values for item, each in items.items() for name, values in each.items()}
    told = tell(tmp_path, "icc", "continuous", data)
    says(told.everywhere, f"from 0.20 (…{weak}) to 0.90 (…{strong})", "1 met", "1 fell short")


@pytest.mark.parametrize("stray", [1, 4])
def test_the_item_whose_loss_would_raise_alpha(tmp_path, stray):
    trait, other, *noise = unrelated(6)
    data = {f"a{item}": (other if item == stray else trait) + noise[item - 1] for item in range(1, 5)}
    told = tell(tmp_path, "consistency", "continuous", data)
    # Variances are 2, and three items covary by 1: 4/3 × (1 − 8/14) with it, 3/2 × (1 − 6/12) without.
    says(told.everywhere, "4 items…0.57")
    intervals_surround(told.everywhere, 0.57)
    says(told.body, f"without item {stray} it would be 0.75")
    says(told.notes["weak_item"], f"below 0.20 for mood (item {stray})")


@pytest.mark.parametrize(
    ("loadings", "rest"), [((1, 2), "0.94 at T2"), ((2, 1), "0.80 at T2"), ((1, 3, 2), "0.94 to 0.97")]
)
def test_each_occasion_has_its_own_alpha(tmp_path, loadings, rest):
    trait, *noise = unrelated(5)
    occasions = dict(zip("abc", loadings, strict=False))
    data = {f"{name}{at + 1}": occasions[name] * trait + noise[at] for name in occasions for at in range(4)}
    told = tell(tmp_path, "consistency", "continuous", data)
    first, second, *_ = (f"{4 * loading**2 / (4 * loading**2 + 1):.2f}" for loading in loadings)
    says([told.finding, told.body], f"{first}…at T1", rest)
    says(told.paper, f"T1…α = {first}", f"T2…α = {second}")
    says(told.body, "would not raise it")
    assert not told.notes
