"""The stored tables of the stratified McNemar analysis."""

from retest.analyses.drift import MCNEMAR_COLUMNS
from retest.analyses.fit_tables import (
    COMPARISON_COLUMNS,
    FIT_CAPTION,
    FIT_COLUMNS,
    GENERAL,
    MODEL,
    RESTRICTED,
)
from retest.results.columns import NOTE, PAIR, STRATUM
from retest.results.tables import Column, Kind, Table

_CLASSES = (
    Column("error_rate", "Error rate, %", Kind.POINTS),
    Column("class_share", "True events, %", Kind.POINTS),
)

STRATA = Table(
    "strata",
    "McNemar's test in each stratum",
    (*PAIR, STRATUM),
    (*MCNEMAR_COLUMNS[:-1], *_CLASSES, NOTE),
    "The change is in the event's share, second minus first. The error rate is the stratum's own.",
)
POOLED = Table("pooled", "McNemar's test on all strata together", PAIR, MCNEMAR_COLUMNS)
FIT = Table(
    "fit",
    "Fit of the error-rate models",
    (*PAIR, MODEL),
    (Column("error_rates", "Error rates", Kind.COUNT), *FIT_COLUMNS),
    f"Homogeneous has one error rate, and heterogeneous one for each stratum. {FIT_CAPTION}",
)
COMPARISONS = Table(
    "comparisons",
    "Comparisons of the models",
    (*PAIR, RESTRICTED, GENERAL),
    (*COMPARISON_COLUMNS, NOTE),
    "A small p means that the further error rates of the general model are needed.",
)
CLASSES = Table(
    "classes",
    "Error rates and class shares under each model",
    (*PAIR, MODEL, STRATUM),
    (Column("set", "Set", Kind.COUNT), *_CLASSES, NOTE),
    "The strata of one set share an error rate. True events are those whose true answer is the event.",
)
