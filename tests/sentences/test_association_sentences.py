"""What cmh and loglinear say."""

import numpy as np
import pytest

from sentences.reading import Told, cells, intervals_surround, says
from support import analyse

STUDY = """
data: {path: data.csv, count: n}
variables:
  smoking: {level: binary, categories: {0: never, 1: daily}}
  cough: {level: binary, categories: {0: absent, 1: present}}
  site: {level: binary, categories: {0: north, 1: south}}
analyses: {it: %s}
"""
CMH = "{type: cmh, exposure: smoking, outcome: cough, strata: site}"
LOGLINEAR = "{type: loglinear, variables: [smoking, cough, site]}"
BOTH_WAYS = pytest.mark.parametrize("way", [1, -1], ids=["more", "less"])

# Site × smoking × cough. The odds ratios are those of each site, and then the crude one.
REVERSED = np.array([[[40, 200], [10, 100]], [[100, 10], [200, 40]]])  # 2, 2 and 4/9
SPURIOUS = np.array([[[160, 40], [40, 10]], [[10, 40], [40, 160]]])  # 1, 1 and (17/8)²
HIDDEN = np.array([[[100, 180], [20, 100]], [[100, 20], [180, 100]]])  # 25/9, 25/9 and 1
OPPOSED = np.array([[[60, 20], [20, 60]], [[20, 60], [60, 20]]])  # 9, 1/9 and 1


def tell(folder, analysis, table):
    return Told(analyse(folder, STUDY % analysis, cells(table, ["site", "smoking", "cough"]))["it"])


@BOTH_WAYS
def test_simpsons_paradox_keeps_crude_and_adjusted_apart(tmp_path, way):
    told = tell(tmp_path, CMH, REVERSED[:, :, ::way])
    crude, adjusted = (4 / 9) ** way, 2**way
    says(told.everywhere, f"site held fixed, there was an association: odds ratio {adjusted:.2f}")
    intervals_surround(told.everywhere, adjusted)
    says(told.accounts, f"ignoring site, the odds ratio was {crude:.2f}", "ratios did not clearly differ")
    says(told.accounts, "smoking “daily” with “never”", "cough “present” rather than “absent”")
    says(told.notes["simpsons_paradox"], "reverses", f"{crude:.2f} crude and {adjusted:.2f} adjusted")
    assert "Only" not in told.notes["simpsons_paradox"]


@pytest.mark.parametrize(
    ("table", "found", "effect", "ratios"),
    [
        (SPURIOUS, "no clear association", "is no longer clear", "4.52 crude and 1.00 adjusted"),
        (HIDDEN, "an association", "appears only", "1.00 crude and 2.78 adjusted"),
    ],
)
def test_confounding_makes_or_hides_an_association(tmp_path, table, found, effect, ratios):
    told = tell(tmp_path, CMH, table)
    says(told.everywhere, f"there was {found}")
    says(told.notes["confounding"], f"{effect} when site is held fixed", ratios)


def test_a_reversal_that_only_the_crude_ratio_shows_clearly(tmp_path):
    says(tell(tmp_path, CMH, REVERSED // 5).notes["simpsons_paradox"], "only the crude one differs clearly")


def test_opposed_strata_get_no_common_ratio(tmp_path):
    told = tell(tmp_path, CMH, OPPOSED)
    says(told.everywhere, "odds ratio differed with site")
    assert told.findings[0].estimate is None


@pytest.mark.parametrize(
    ("table", "kind", "meaning"),
    [
        (np.full((2, 2, 2), 30), "mutual independence", "smoking, cough and site are independent"),
        ([OPPOSED[0]] * 2, "joint independence", "smoking is associated with cough; site is independent"),
        (
            SPURIOUS,
            "conditional independence",
            "smoking and cough are each associated with site, and independent",
        ),
        (
            np.swapaxes(SPURIOUS, 0, 2),
            "conditional independence",
            "smoking and site are each associated with cough",
        ),
        (HIDDEN, "homogeneous association", "every two of…are associated, and as strongly"),
        (OPPOSED, "saturated", "association of smoking and cough differs with site"),
    ],
)
def test_the_meaning_of_a_loglinear_model(tmp_path, table, kind, meaning):
    told = tell(tmp_path, LOGLINEAR, table)
    says(told.accounts, f"model was {kind}")
    says(told.everywhere, meaning)


@BOTH_WAYS
def test_each_conditional_odds_ratio_names_its_categories(tmp_path, way):
    told = tell(tmp_path, LOGLINEAR, HIDDEN[:, :, ::way])
    for account in told.accounts:
        ratios = account.partition("odds ratios")[2].split(";")
        says(ratios[0], f"{(25 / 9) ** way:.2f}…smoking “daily” with cough “present”")
        says(ratios[1], "9.00…smoking “daily” with site “south”")
