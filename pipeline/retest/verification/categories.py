"""Agreement and drift of categorical answers."""

import gc
from functools import cache

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from statsmodels.stats import contingency_tables, inter_rater, multitest

from retest.results.tables import Row, Table
from retest.verification.check import Function, NotComparedError, Theirs, check
from retest.verification.people import People, once, wide

Square = NDArray[np.float64]

_FAMILY = ("group", "across", "within", "measure", "test")
_KAPPAS = "kappa linear quadratic"
_NOBODY_CHANGED = "statsmodels divides by 0 when there is no change."


@once
def square(people: People, first: str, second: str) -> Square:
    """On all the measure's categories, so that the two sides line up."""
    both = wide(people, "answer")[[people.measure.occasions.index(name) for name in (first, second)]].dropna()
    people.analysis.spend(0.001 + 3e-8 * len(both))
    table = np.zeros([len(people.measure.categories)] * 2)
    np.add.at(table, tuple(both.to_numpy(int).T), people.counts(both.index))
    return table


def _split(table: Square, inside: NDArray[np.bool_]) -> Square:
    """Some categories against the rest."""
    sides = np.array([~inside, inside], float)
    return np.asarray(sides @ table @ sides.T)


def _category(row: Row, people: People) -> NDArray[np.intp]:
    """Where each category stands from the row's own."""
    names = people.measure.categories
    return np.arange(len(names)) - names.index(row["category"])


def _cohen(table: Square, **weights: object) -> Theirs:
    with np.errstate(invalid="ignore", divide="ignore"):  # A variance of 0 is dealt with below.
        found = inter_rater.cohens_kappa(table, **weights)
    spread: Theirs = {
        "se": found.std_kappa,
        "ci_low": max(found.kappa_low, -1),
        "ci_high": min(found.kappa_upp, 1),
    }
    if found.var_kappa * table.sum() < 1e-8:
        spread = dict.fromkeys(spread, "statsmodels loses a standard error of 0 in rounding.")
    test: Theirs = {"statistic": found.z_value, "p_value": found.pvalue_two_sided}
    if table.max() > 0.9999 * table.sum():
        test = dict.fromkeys(test, "statsmodels loses digits of this test when nearly all answers are alike.")
    return {"estimate": found.kappa, "maximum_kappa": found.kappa_max, **spread, **test}


@check("kappa", "agreement", "estimate se statistic p_value", coefficient=_KAPPAS)
@check("kappa", "agreement", "ci_low ci_high", coefficient=_KAPPAS, interval="wald")
@check("kappa", "indices", "maximum_kappa")
def kappa(row: Row, people: People) -> Theirs:
    table, weights = square(people, row["first"], row["second"]), row.get("coefficient", "kappa")
    return _cohen(table) if weights == "kappa" else _cohen(table, weights=people.measure.scores, wt=weights)


@check("kappa", "items", "kappa", coefficient=_KAPPAS)
def item_kappa(row: Row, people: People) -> Theirs:
    if len(people.measure.occasions) > 2 or people.measure.across == "repeat":
        return {}
    first, second = people.measure.occasions
    return {"kappa": kappa(row | {"first": first, "second": second}, people)["estimate"]}


@check("kappa", "categories", "estimate se", coefficient="kappa")
def category_kappa(row: Row, people: People) -> Theirs:
    return _cohen(_split(square(people, row["first"], row["second"]), _category(row, people) == 0))


@check("kappa", "overall agreement", "estimate", coefficient="fleiss")
def fleiss(row: Row, people: People) -> Theirs:
    answers = wide(people, "answer")
    if "first" in row:
        answers = answers[[people.measure.occasions.index(row[key]) for key in ("first", "second")]].dropna()
    if answers.count(axis=1).nunique() > 1:
        raise NotComparedError("statsmodels needs the same number of answers for $everyone.")
    answers = people.one_by_one(answers, 1e-6)
    tallies = pd.concat(
        [answers.eq(code).sum(axis=1) for code in range(len(people.measure.categories))], axis=1
    )
    return {"estimate": inter_rater.fleiss_kappa(tallies)}


def _mcnemar(table: Square, variant: str) -> Theirs:
    if not table[0, 1] + table[1, 0]:
        statistic: float | str = _NOBODY_CHANGED
    else:
        statistic = contingency_tables.mcnemar(table, exact=False, correction=False).statistic
    if variant == "mid_p":
        return {"statistic": statistic, "p_value": "statsmodels has no mid-p test."}
    if variant != "exact" and table[0, 1] == table[1, 0]:
        return {
            "statistic": statistic,
            "p_value": "With equal changes p is 1, which statsmodels' chi-square can miss.",
        }
    found = contingency_tables.mcnemar(table, exact=variant == "exact", correction=variant == "corrected")
    return {"statistic": statistic, "p_value": found.pvalue}


@check("marginal_homogeneity", "pairs", "statistic p_value", test="mcnemar direction")
@check("stratified_mcnemar", "strata pooled", "statistic p_value")
def mcnemar(row: Row, people: People) -> Theirs:
    table = square(people, row["first"], row["second"])
    moves = np.array([[np.trace(table), np.triu(table, 1).sum()], [np.tril(table, -1).sum(), 0]])
    return _mcnemar(moves, people.analysis.options["mcnemar"])


@check("marginal_homogeneity", "categories", "statistic p_value")
def category_mcnemar(row: Row, people: People) -> Theirs:
    table = _split(square(people, row["first"], row["second"]), _category(row, people) == 0)
    return _mcnemar(table, people.analysis.options["mcnemar"])


@check("marginal_homogeneity", "thresholds", "statistic p_value")
def threshold_mcnemar(row: Row, people: People) -> Theirs:
    table = _split(square(people, row["first"], row["second"]), _category(row, people) <= 0)
    return _mcnemar(table, people.analysis.options["mcnemar"])


@check("marginal_homogeneity", "pairs", "statistic p_value", test="stuart_maxwell bhapkar bowker")
def whole_table(row: Row, people: People) -> Theirs:
    table = square(people, row["first"], row["second"])
    links = (table + table.T > 0) & ~np.eye(len(table), dtype=bool)
    if not (mixed := links.any(axis=0)).any():
        raise NotComparedError(_NOBODY_CHANGED)
    # Categories that were never left or entered bear only on n, so one cell can hold their people.
    kept, links = table[np.ix_(mixed, mixed)], links[np.ix_(mixed, mixed)]
    kept[0, 0] += table.sum() - kept.sum()
    tests = contingency_tables.SquareTable(kept, shift_zeros=False)
    if row["test"] == "bowker":
        found, full = tests.symmetry(), links.sum(axis=0).min() == len(kept) - 1
        return {
            "statistic": found.statistic,
            "p_value": found.pvalue if full else "statsmodels counts empty pairs of cells in the df.",
        }
    if np.linalg.matrix_rank(np.diag(links.sum(axis=0)) - links) < len(kept) - 1:
        raise NotComparedError("statsmodels is wrong when some categories never mix with the others.")
    found = tests.homogeneity(row["test"])
    return {"statistic": found.statistic, "p_value": found.pvalue}


@check("marginal_homogeneity", "overall", "statistic p_value", test="cochran_q")
def cochran(row: Row, people: People) -> Theirs:
    answers = wide(people, "answer").dropna(axis=1, how="all")
    if answers.isna().any(axis=None):
        raise NotComparedError("statsmodels needs every answer of $everyone.")
    if answers.min(axis=1).equals(answers.max(axis=1)):
        raise NotComparedError(_NOBODY_CHANGED)
    found = contingency_tables.cochrans_q(people.one_by_one(answers, 1e-6))
    return {"statistic": found.statistic, "p_value": found.pvalue}


def adjusted(table: Table) -> Function:
    """The check of a table's adjusted p-values."""

    @cache
    def family(keys: tuple[object, ...], method: str) -> dict[float, float]:
        own = [row for row in table.rows if tuple(map(row.get, _FAMILY)) == keys]
        if table.name == "strata" and any(row["p_value"] is None and row["n"] != 0 for row in own):
            raise NotComparedError("The adjustment counts tests that are withheld.")
        p_values = [row["p_value"] for row in own if row["p_value"] is not None]
        gc.freeze()  # multipletests collects all garbage on each call, which takes longer than the study.
        try:
            return dict(zip(p_values, multitest.multipletests(p_values, method=method)[1], strict=True))
        finally:
            gc.unfreeze()

    def p_adjusted(row: Row, people: People) -> Theirs:
        found = family(
            tuple(map(row.get, _FAMILY)), people.analysis.options["adjust"].replace("fdr", "fdr_bh")
        )
        # The test of all strata together gets only a share of the level, by a rule of our own.
        return {} if table.name == "pooled" else {"p_adjusted": found[row["p_value"]]}

    return p_adjusted
