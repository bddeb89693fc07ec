"""The tables of `marginal_homogeneity`."""

from retest.analyses import drift
from retest.analyses.drift import CHANGE, LEADS, MCNEMAR_COLUMNS
from retest.results.columns import (
    CATEGORY,
    DF,
    DF2,
    FIRST,
    ITEM,
    MEASURE,
    NOTE,
    OCCASION,
    P_ADJUSTED,
    P_VALUE,
    PAIR,
    SE,
    SECOND,
    N,
    estimate,
)
from retest.results.tables import Column, Kind, Table

TEST = Column(
    "test",
    "Test",
    labels={
        "mcnemar": "McNemar",
        "stuart_maxwell": "Stuart-Maxwell",
        "bhapkar": "Bhapkar",
        "bowker": "Bowker (symmetry)",
        "permutation": "Permutation",
        "mean_score": "Mean score",
        "direction": "Moves up and down",
        "bootstrap": "Bootstrap",
        "battery": "All items together",
        "cochran_q": "Cochran's Q",
        "madansky": "Madansky",
        "wald": "Design-based Wald",
        "rater": "One rater against the others",
    },
)
_VERDICT = (Column("statistic", "χ², or t", Kind.STATISTIC), DF, DF2, P_VALUE, P_ADJUSTED, drift.P_SOURCE)
_SPARSE = Column("sparse", "Sparse", Kind.FLAG)

PAIRS = Table(
    "pairs",
    "Tests for each pair of $occasions",
    (*PAIR, TEST),
    (
        N,
        drift.GAINED.titled("Moved up"),
        drift.LOST.titled("Moved down"),
        *estimate("Change"),
        SE,
        *_VERDICT,
        LEADS,
        _SPARSE,
        NOTE,
    ),
    "A change is second minus first: in a share, in the mean score, or in the share who moved up less the "
    "share who moved down. The report rests on the test that leads.",
)
BATTERY = Table(
    "battery",
    "All the items together",
    (MEASURE, FIRST, SECOND),
    (N, *estimate("Mean change per item"), *_VERDICT[:-1], NOTE),
    "A paired t test of each $person's mean change, over the items that they answered both times. The "
    "adjusted p allows for the tests of single items too.",
)
OVERALL = Table(
    "overall",
    "Tests over all $occasions",
    (MEASURE, ITEM, TEST),
    (N, *_VERDICT, LEADS, _SPARSE, NOTE),
    "On $everyone with two or more answers.",
)
CATEGORIES = Table(
    "categories",
    "Each category against the rest",
    (*PAIR, CATEGORY),
    MCNEMAR_COLUMNS,
    "McNemar's test of the change in the category's share, with Tango's score interval.",
)
THRESHOLDS = Table(
    "thresholds",
    "Each threshold of the scale",
    (*PAIR, CATEGORY),
    MCNEMAR_COLUMNS,
    "McNemar's test of the change in the share at or below the category. A fall means higher answers.",
)
BOOTSTRAP = Table(
    "bootstrap",
    "Bootstrap of each category's change",
    (*PAIR, CATEGORY),
    (
        N,
        *CHANGE,
        Column("se", "Bootstrap SD", Kind.POINTS),
        Column("statistic", "z", Kind.STATISTIC),
        P_VALUE,
        P_ADJUSTED,
        NOTE,
    ),
    "The SD is that over all possible resamples of the $people.",
)
MARGINS = Table(
    "margins",
    "Margins side by side",
    (*PAIR, CATEGORY),
    (
        N,
        Column("count_first", "$People, first", Kind.COUNT),
        Column("count_second", "$People, second", Kind.COUNT),
        Column("share_first", "Share, first", Kind.PERCENT),
        Column("share_second", "Share, second", Kind.PERCENT),
        Column("cumulative_first", "Cumulative, first", Kind.PERCENT),
        Column("cumulative_second", "Cumulative, second", Kind.PERCENT),
    ),
    "On the $people with both answers. Categories that none of them used are left out.",
    counts_answers=True,
)
OVERALL_MARGINS = Table(
    "overall_margins",
    "Margins $on all $occasions",
    (MEASURE, ITEM, OCCASION, CATEGORY),
    (
        N,
        Column("count", "$People", Kind.COUNT),
        Column("share", "Share", Kind.PERCENT),
        Column("cumulative", "Cumulative", Kind.PERCENT),
    ),
    "On $everyone with two or more answers, so with gaps the $people differ between $occasions. Categories "
    "that none of them used are left out.",
    counts_answers=True,
)
MAIN = Table("leading", "Tests of $drift", PAIR, (TEST, N, *CHANGE, P_ADJUSTED))
STORED = (BATTERY, OVERALL, PAIRS, CATEGORIES, THRESHOLDS, BOOTSTRAP, MARGINS, OVERALL_MARGINS)

FOR_RATERS = {
    PAIRS.caption: "A difference is the second rater minus the first: in a share, in the mean score, or in "
    "the share rated higher less the share rated lower. The report rests on the test that leads.",
    BATTERY.caption: "A paired t test of each $person's mean difference, over the items that both raters "
    "rated. A row without raters tests them all, by chi-square or permutation. The adjusted p allows for the "
    "tests of single items too.",
    CATEGORIES.caption: "McNemar's test of the difference in the category's share, with Tango's interval.",
    THRESHOLDS.caption: "McNemar's test of the difference in the share at or below the category. A negative "
    "one means that the second rater rates higher.",
    BOOTSTRAP.title: "Bootstrap of each category's difference",
    "Moved up": "Second higher",
    "Moved down": "Second lower",
    "Moved in": "Second alone",
    "Moved out": "First alone",
    "Change": "Difference",
    "Change, percentage points": "Difference, percentage points",
    "Mean change per item": "Mean difference per item",
}
FOR_A_SURVEY = {
    CATEGORIES.caption: "The weighted change in the category's share, with its design-based t test.",
    THRESHOLDS.caption: "The weighted change in the share at or below the category, with its t test.",
    MARGINS.caption: f"{MARGINS.caption} Shares are weighted.",
    OVERALL_MARGINS.caption: f"{OVERALL_MARGINS.caption} Shares are weighted.",
    "χ²": "t",
}
