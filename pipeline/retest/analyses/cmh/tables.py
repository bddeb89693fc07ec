"""The tables of `cmh`, and their rows."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain

import numpy as np

from retest.analyses.cmh.strata import COMMON, CRUDE, Strata
from retest.analyses.privacy import FEWEST_DESCRIBED, too_small
from retest.results.columns import DF, METHOD, NOTE, P_VALUE, STATISTIC, STRATUM, N, estimate
from retest.results.tables import Column, Kind, Row, Table
from retest.stats.arrays import Floats
from retest.stats.results import Estimate
from retest.stats.stratified import association
from retest.stats.stratified.association import cochran_mantel_haenszel, informative, pearson_test
from retest.stats.stratified.homogeneity import breslow_day
from retest.stats.stratified.ratios import odds_ratio, relative_risk

NO_INFORMATION = "The exposure or the outcome does not vary, so there is nothing to compare."
_SPARSE = "The counts are too small for the chi-square approximation"
# Empty cells are listed only in tables of at most this size.
_SMALL_TABLE = 25

_STRATUM = replace(STRATUM, labels={CRUDE: "All together (crude)", COMMON: "Adjusted (common)"})
_INTERVAL = Column(METHOD.name, "Interval", labels={"wald": "Wald", "exact": "exact", "score": "score"})
_CHI_SQUARE = (N, STATISTIC.titled("χ²"), DF, P_VALUE)
_TEST_NAMES = {
    "cmh": "Cochran-Mantel-Haenszel",
    "mean_score": "Mean score",
    "correlation": "Correlation",
    "breslow_day": "Breslow-Day",
    "tarone": "Breslow-Day, Tarone's correction",
}

ODDS_RATIOS = Table(
    "odds_ratios", "Odds ratios", (_STRATUM,), (N, *estimate("Odds ratio", Kind.RATIO), _INTERVAL, NOTE)
)
RELATIVE_RISKS = Table(
    "relative_risks",
    "Relative risks",
    (_STRATUM,),
    (N, *estimate("Relative risk", Kind.RATIO), _INTERVAL, NOTE),
    "Not for case-control data, where $people were sampled by their outcome.",
)
TESTS = Table(
    "tests",
    "Tests over all strata",
    (Column("test", "Test", labels=_TEST_NAMES),),
    (*_CHI_SQUARE, Column("p_simulated", "Simulated p", Kind.P_VALUE), NOTE),
    "Without continuity correction. Breslow-Day asks whether the strata share one odds ratio; the others "
    "ask whether there is an association within strata.",
)
PEARSON = Table("pearson", "Pearson's test in each stratum", (_STRATUM,), (*_CHI_SQUARE, NOTE))
COUNTS = Table(
    "counts",
    "Partial and marginal tables",
    (_STRATUM, Column("exposure", "Exposure"), Column("outcome", "Outcome")),
    (N, Column("share", "Share of the exposure group", Kind.PERCENT)),
    f"Strata of fewer than {FEWEST_DESCRIBED} $people are withheld, and if need be the next smallest.",
    counts_answers=True,
)


def stored_tables(strata: Strata) -> dict[str, Table]:
    tables = [
        TESTS.fill(_test_rows(strata)),
        PEARSON.fill(_pearson_rows(strata)),
        COUNTS.fill(_count_rows(strata)),
    ]
    if strata.two_by_two:
        tables[:0] = (
            ODDS_RATIOS.fill(_ratio_rows(strata, odds_ratio)),
            RELATIVE_RISKS.fill(_ratio_rows(strata, relative_risk)),
        )
    return {table.name: table for table in tables}


def _ratio_rows(strata: Strata, ratio_of: Callable[[Floats], Estimate]) -> Iterator[Row]:
    for name, tables in (*strata.each(), (COMMON, strata.tables)):
        ratio, note = ratio_of(tables), None
        if math.isnan(ratio.estimate):
            note = NO_INFORMATION
        elif math.isinf(ratio.estimate):
            note = "An empty cell makes the estimate and its upper limit infinite."
        n = ratio.n if name == COMMON else tables.sum()
        yield ratio.cells() | {"stratum": name, "n": n, "note": note}


def _test_rows(strata: Strata) -> Iterator[Row]:
    n = strata.tables[informative(strata.tables)].sum()
    for name, scores in _association_tests(strata).items():
        test = cochran_mantel_haenszel(strata.tables, **scores)
        yield {"test": name, "n": n} | _chi_square_row(test, NO_INFORMATION)
    if strata.two_by_two:
        untestable = (
            "This needs two informative strata and a common odds ratio that is neither 0 nor infinite."
        )
        for name, test in zip(("breslow_day", "tarone"), breslow_day(strata.tables), strict=True):
            # On many small strata the chi-square p-value is not just rough but far too small.
            withheld = {"p_value": None} if test.sparse else {}
            yield {"test": name, "n": n} | _chi_square_row(test, untestable) | withheld


def _association_tests(strata: Strata) -> dict[str, dict[str, tuple[float, ...]]]:
    """The scores of each test that the levels allow. Two categories are ordered, and gain nothing by it."""
    sides = {"exposure_scores": strata.exposure, "outcome_scores": strata.outcome}
    graded = [key for key, side in sides.items() if side.level == "ordinal" and len(side.categories) > 2]
    tests: dict[str, dict[str, tuple[float, ...]]] = {"cmh": {}}
    if graded:
        tests["mean_score"] = {graded[-1]: sides[graded[-1]].scores}
        if all(key in graded or len(side.categories) == 2 for key, side in sides.items()):
            tests["correlation"] = {key: side.scores for key, side in sides.items()}
    return tests


def _pearson_rows(strata: Strata) -> Iterator[Row]:
    for name, tables in strata.each():
        yield {"stratum": name, "n": tables.sum()} | _chi_square_row(pearson_test(tables[0]), NO_INFORMATION)


def _chi_square_row(test: association.StratifiedTest, untestable: str) -> Row:
    if not test.df:
        return {"note": untestable}
    if test.p_simulated is not None:
        return test.cells() | {"note": f"{_SPARSE}. Use the simulated p-value."}
    withheld = {"p_value": None, "note": f"{_SPARSE}, so there is no p-value."} if test.sparse else {}
    return test.cells() | withheld


def _count_rows(strata: Strata) -> Iterator[Row]:
    exposures, outcomes = strata.exposure.categories, strata.outcome.categories
    sizes = {name: int(tables.sum()) for name, tables in strata.each()}
    withheld = {*chain(*too_small({name: sizes[name] for name in strata.names})), *too_small(sizes)[0]}
    for name, (table,) in (each for each in strata.each() if each[0] not in withheld):
        totals = table.sum(1, keepdims=True)
        for i, j in np.argwhere((totals > 0) & ((table > 0) | (table.size <= _SMALL_TABLE))).tolist():
            keys = {"stratum": name, "exposure": exposures[i], "outcome": outcomes[j]}
            yield keys | {"n": table[i, j], "share": table[i, j] / totals[i, 0]}
