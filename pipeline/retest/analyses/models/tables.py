"""The stored tables of both models."""

from retest.results.columns import (
    DF,
    DF2,
    LEVEL,
    METHOD,
    NOTE,
    P_ADJUSTED,
    P_VALUE,
    SE,
    STATISTIC,
    TERM,
    N,
    estimate,
    limits,
)
from retest.results.tables import Column, Kind, Table

_LABEL = Column("label", "Label")
_PEOPLE = N.titled("People")
_REFERENCE = Column(METHOD.name, "Reference", labels={"z": "normal"})
_ODDS_RATIO = (Column("odds_ratio", "Odds ratio", Kind.RATIO), *limits(Kind.RATIO, "odds_ratio"))
COMPARISON = Column("comparison", "Comparison")
TEST = Column(
    METHOD.name,
    "Test",
    labels={
        "wald": "Wald χ²",
        "wald_f": "Wald F",
        "score_f": "score F",
        "score": "score χ²",
        "likelihood_ratio": "likelihood ratio",
    },
)

COEFFICIENTS = Table(
    "coefficients",
    "Coefficients",
    (TERM, LEVEL),
    (
        _LABEL,
        *estimate("Log odds ratio"),
        SE,
        Column("se_corrected", "SE, corrected", Kind.NUMBER),
        *_ODDS_RATIO,
        STATISTIC.titled("Estimate / SE"),
        DF,
        P_VALUE,
        _REFERENCE,
        NOTE,
    ),
    "Each level against its reference, and each continuous predictor per unit. A predictor in an interaction "
    "is taken at the other's reference or 0; the tests and the odds ratios average over it.",
)
TERMS = Table(
    "terms",
    "Tests of the predictors",
    (TERM,),
    (
        _PEOPLE,
        STATISTIC.titled("χ²"),
        DF,
        Column("f", "F", Kind.STATISTIC),
        Column("df1", "df₁", Kind.DEGREES),
        DF2,
        Column("score", "Score χ²", Kind.STATISTIC),
        P_VALUE,
        TEST,
        NOTE,
    ),
    "Each predictor, given all the others. Where there is an F or a score χ², p comes from it.",
)
ODDS_RATIOS = Table(
    "odds_ratios",
    "Odds ratios",
    (TERM, LEVEL),
    (COMPARISON, _PEOPLE, *estimate("Odds ratio", Kind.RATIO), P_VALUE, NOTE),
    "The effects other than the items', averaged over any interactions, with continuous predictors in round "
    "steps.",
)
PREDICTIONS = Table(
    "predictions",
    "Predicted probabilities",
    (TERM, LEVEL),
    (
        _LABEL,
        _PEOPLE,
        *estimate("Probability", Kind.PERCENT),
        Column("observed", "Observed", Kind.PERCENT),
        NOTE,
    ),
    "The mean if everyone had this level and kept their other predictors, over the answers that the model "
    "covers.",
)
CONTRASTS = Table(
    "contrasts",
    "Levels compared in pairs",
    (TERM, Column("first", "First"), Column("second", "Second")),
    (
        _PEOPLE,
        *estimate("Difference, percentage points", Kind.POINTS),
        SE,
        *_ODDS_RATIO,
        DF,
        P_VALUE,
        P_ADJUSTED,
        NOTE,
    ),
    "Second minus first, in predicted probability. The test is of the odds ratio, with Holm's adjustment "
    "for each predictor.",
)
FIT = Table(
    "fit",
    "The fit",
    (
        Column(
            "quantity",
            "Quantity",
            labels={
                "subjects": "People",
                "responses": "Answers",
                "correlation": "Working correlation",
                "qic": "QIC",
                "qicu": "QICu",
                "log_likelihood": "Log-likelihood",
                "subject_sd": "SD between people",
                "subject_item_sd": "SD between one person's items",
                "item_sd": "SD between items",
                "latent_icc": "Latent ICC",
                "latent_retest": "Latent retest reliability",
                "nodes": "Quadrature nodes",
            },
        ),
    ),
    (*estimate(), STATISTIC.titled("χ²"), P_VALUE, METHOD, NOTE),
)
CODING = Table(
    "coding",
    "How each predictor was coded",
    (TERM, LEVEL),
    (Column("type", "Type"), Column("role", "Role"), _PEOPLE),
)
LEFT_OUT = Table(
    "left_out",
    "Left out of the estimates",
    (
        Column(
            "reason",
            "Reason",
            labels={
                "unanswered": "No answer",
                "missing_predictor": "A predictor is missing",
                "one_outcome": "Every answer at their item or level is the same",
                "combination": "A combination of predictors tells the answer",
            },
        ),
    ),
    (_PEOPLE, Column("answers", "Answers", Kind.COUNT)),
    "A person counts as left out when none of their answers remains. Answers that a predictor tells "
    "perfectly still count in the test of that predictor.",
)
