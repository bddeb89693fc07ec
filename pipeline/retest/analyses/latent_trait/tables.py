"""The stored tables of the latent trait analysis."""

from dataclasses import replace

from retest.analyses.fit_tables import (
    COMPARISON_COLUMNS,
    FIT_CAPTION,
    FIT_COLUMNS,
    GENERAL,
    MODEL,
    RESTRICTED,
)
from retest.results.columns import (
    CATEGORY,
    ITEM,
    MEASURE,
    METHOD,
    NOTE,
    P_ADJUSTED,
    P_VALUE,
    PAIR,
    SE,
    STATISTIC,
    N,
    estimate,
)
from retest.results.tables import Column, Kind, Table

_MODELS = {"free": "Free thresholds", "shifted": "Shifted thresholds", "equal": "Equal thresholds"}

CORRELATION = Table(
    "correlation",
    "Correlation of the underlying trait",
    PAIR,
    (N, *estimate("Correlation", Kind.COEFFICIENT), SE, METHOD.titled("Kind"), NOTE),
    "By full maximum likelihood, with the profile-likelihood interval.",
)
THRESHOLDS = Table(
    "thresholds",
    "Thresholds",
    (*PAIR, CATEGORY),
    (
        N,
        Column("threshold_first", "First", Kind.NUMBER),
        Column("se_first", "SE, first", Kind.NUMBER),
        Column("threshold_second", "Second", Kind.NUMBER),
        Column("se_second", "SE, second", Kind.NUMBER),
        *estimate("Difference"),
        SE,
        STATISTIC.titled("z"),
        P_VALUE,
        P_ADJUSTED,
        NOTE,
    ),
    "The upper limit of each category on the trait, in SDs. A lower second threshold means higher answers.",
)
FIT = Table("fit", "Fit of the models", (*PAIR, replace(MODEL, labels=_MODELS)), FIT_COLUMNS, FIT_CAPTION)
COMPARISONS = Table(
    "comparisons",
    "Comparisons of the models",
    (*PAIR, replace(RESTRICTED, labels=_MODELS), replace(GENERAL, labels=_MODELS)),
    (*COMPARISON_COLUMNS, *estimate("Shift, SDs"), NOTE),
    "A small p favours the general model. The shift is positive when the second occasion is higher.",
)
OVERALL = Table(
    "overall",
    "Equal thresholds on all occasions",
    (MEASURE, ITEM),
    (*COMPARISON_COLUMNS, NOTE),
    "Equal against free thresholds under a single trait, on the people who answered on every occasion.",
)
