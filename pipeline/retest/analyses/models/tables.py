"""The stored tables of both models."""

from dataclasses import replace

from retest.results.columns import (
    CATEGORY,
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
_PEOPLE = N.titled("$People")
_REFERENCE = Column(METHOD.name, "Reference", labels={"z": "normal"})
_ODDS_RATIO = (Column("odds_ratio", "Odds ratio", Kind.RATIO), *limits(Kind.RATIO, "odds_ratio"))
_ANSWER = Column("answer", "Answer")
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
        Column("se_robust", "SE, plain sandwich", Kind.NUMBER),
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
    "The mean if $everyone had this level and kept their other predictors, over the answers that the model "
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
                "subjects": "$People",
                "responses": "Answers",
                "correlation": "Working correlation",
                "qic": "QIC",
                "qicu": "QICu",
                "log_likelihood": "Log-likelihood",
                "subject_sd": "SD between $people",
                "subject_item_sd": "SD between one $person's items",
                "item_sd": "SD between items",
                "residual_sd": "Residual SD",
                "latent_icc": "Latent ICC",
                "latent_retest": "Latent reliability across $occasions",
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
    "$A_person counts as left out when none of their answers remains. Answers that a predictor tells "
    "perfectly still count in the test of that predictor.",
)
PROPORTIONAL_ODDS = Table(
    "proportional_odds",
    "The check of proportional odds",
    (TERM,),
    (
        _PEOPLE,
        Column("f", "F", Kind.STATISTIC),
        Column("df1", "df₁", Kind.DEGREES),
        DF2,
        P_VALUE,
        P_ADJUSTED,
        Column("misfit", "Misfit, percentage points", Kind.POINTS),
        Column(
            "proportional",
            "One odds ratio",
            labels={"holds": "no clear departure", "slight": "a slight departure", "fails": "does not fit"},
        ),
        NOTE,
    ),
    "Whether a predictor has one odds ratio at every cut of the scale, with Holm's adjustment. The misfit is "
    "the widest gap between an observed and a fitted share, if any stands out from chance.",
)
CUTS = Table(
    "cuts",
    "Effects at each cut of the scale",
    (TERM, _ANSWER, LEVEL),
    (*estimate("Probability", Kind.PERCENT), COMPARISON, *_ODDS_RATIO, NOTE),
    "For the predictors that fail the check of proportional odds, from a logistic GEE of each cut.",
)
SHARES = Table(
    "shares",
    "The answers at each level",
    (TERM, LEVEL, CATEGORY),
    (_PEOPLE, Column("observed", "Share of answers", Kind.PERCENT)),
    "As they were given. Levels that few $people have are withheld.",
    counts_answers=True,
)

_BINARY = (COEFFICIENTS, ODDS_RATIOS, PREDICTIONS, CONTRASTS, FIT)
_ORDINAL = (
    replace(
        COEFFICIENTS,
        caption=f"{COEFFICIENTS.caption} The log odds of an answer up to a category are its threshold less "
        "the effects, so a positive effect means higher answers.",
    ),
    replace(ODDS_RATIOS, caption=f"{ODDS_RATIOS.caption} The odds are of a higher answer, at any cut."),
    replace(PREDICTIONS, values=(_ANSWER, *PREDICTIONS.values)),
    replace(CONTRASTS, values=(_ANSWER, *CONTRASTS.values)),
    FIT,
)
_OF_SCORES = {
    "latent_icc": "ICC",
    "latent_retest": "Reliability across $occasions",
    "log_likelihood": "REML log-likelihood",
}
_LINEAR = (
    replace(
        COEFFICIENTS,
        values=(_LABEL, *estimate(), *(each for each in COEFFICIENTS.values[4:] if each not in _ODDS_RATIO)),
        caption=COEFFICIENTS.caption.replace("odds ratios", "differences"),
    ),
    replace(
        ODDS_RATIOS,
        name="effects",
        title="Differences",
        values=(COMPARISON, _PEOPLE, *estimate("Difference"), P_VALUE, NOTE),
    ),
    replace(
        PREDICTIONS,
        title="Predicted means",
        values=(_LABEL, _PEOPLE, *estimate("Mean"), Column("observed", "Observed", Kind.NUMBER), NOTE),
    ),
    replace(
        CONTRASTS,
        values=(_PEOPLE, *estimate("Difference"), SE, DF, P_VALUE, P_ADJUSTED, NOTE),
        caption="Second minus first, in predicted mean, with Holm's adjustment for each predictor.",
    ),
    replace(FIT, keys=(replace(FIT.keys[0], labels={**FIT.keys[0].labels, **_OF_SCORES}),)),
)
# For each level of measurement: the coefficients, effects, predictions, contrasts and fit.
BY_LEVEL = {"binary": _BINARY, "ordinal": _ORDINAL, "continuous": _LINEAR}
