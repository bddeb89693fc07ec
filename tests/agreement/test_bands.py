"""The published bands, and the rule that their words never contradict a verdict."""

from itertools import combinations

import pytest

from retest.analyses.verdicts import BANDS, judge

EDGES = {
    "landis_koch": {-0.01: "poor", 0: "slight", 0.6: "moderate", 0.61: "substantial", 0.81: "almost perfect"},
    "altman": {0.2: "poor", 0.21: "fair", 0.6: "moderate", 0.8: "good", 0.81: "very good"},
    "fleiss": {0.39: "poor", 0.4: "fair to good", 0.75: "fair to good", 0.76: "excellent"},
    "mchugh": {0.2: "absent", 0.39: "minimal", 0.59: "weak", 0.6: "moderate", 0.9: "strong"},
    "cicchetti": {0.39: "poor", 0.59: "fair", 0.74: "good", 0.75: "excellent"},
    "koo_li": {0.49: "poor", 0.5: "moderate", 0.75: "good", 0.9: "good", 0.91: "excellent"},
}


def judged(rule, estimate, low, high, criterion=0.7):
    row = {"n": 50, "estimate": estimate, "ci_low": low, "ci_high": high, "note": None}
    judge(row, criterion, BANDS[rule], forecast=False)
    return row


@pytest.mark.parametrize("rule", BANDS)
def test_the_edges_are_the_published_ones(rule):
    assert {value: BANDS[rule].word(value, 0.99) for value in EDGES[rule]} == EDGES[rule]


@pytest.mark.parametrize(
    ("rule", "numbers", "band"),
    [
        ("cicchetti", (0.85, 0.72, 0.9), "excellent"),
        ("cicchetti", (0.67, 0.65, 0.69), "insufficient"),
        ("cicchetti", (0.67, 0.61, 0.73), "uncertain"),
        ("cicchetti", (0.8, 0.3, 0.95), "poor to excellent"),
        ("cicchetti", (0.5, 0.3, 0.65), "fair"),
        ("fleiss", (0.6, 0.3, 0.72), "poor to good"),
        ("fleiss", (0.6, 0.5, 0.65), "insufficient"),
        ("landis_koch", (1, None, None), "uncertain"),
    ],
)
def test_the_band_follows_the_verdict(rule, numbers, band):
    row = judged(rule, *numbers)
    assert row["band"] == band
    assert (BANDS[rule].rule in BANDS[rule].reading(row)) == (band not in ("insufficient", "uncertain"))


@pytest.mark.parametrize("rule", BANDS)
def test_no_band_opens_with_praise_unless_the_criterion_is_met(rule):
    for low, estimate, high in combinations([each / 20 for each in range(4, 20)], 3):
        row = judged(rule, estimate, low, high, 0.85)
        praised = row["band"].startswith(("good", "very", "excellent", "strong", "substantial", "almost"))
        assert praised == (row["verdict"] == "met")
