"""The rows of `marginal_homogeneity` under a survey's design: weighted changes, and Wald's tests."""

from collections.abc import Iterator, Sequence

import numpy as np

from retest.analyses.bibliography import method
from retest.analyses.drift import unchanged
from retest.analyses.frame import Placed
from retest.analyses.marginal_homogeneity.rows import (
    by_category,
    by_item,
    margin_rows,
    overall_margin_rows,
)
from retest.analyses.marginal_homogeneity.tables import (
    BATTERY,
    CATEGORIES,
    MARGINS,
    OVERALL,
    OVERALL_MARGINS,
    PAIRS,
    THRESHOLDS,
)
from retest.analyses.pairs import Pair, Stack
from retest.analyses.rows import NOBODY, Cells, as_rows, first_reason
from retest.data.panel import Measure
from retest.results.report import Method
from retest.results.words import words
from retest.stats.arrays import Floats, Integers
from retest.stats.crosstab import crosstab
from retest.stats.results import Estimate
from retest.stats.survey import changes
from retest.stats.survey.design import Design

_MOST_MARGINS = 400
_TOO_MANY = "There are too many $occasions and categories to test at once."
_NO_DF = "The $people compared lie in too few clusters for a test."


def measure_rows(measure: Measure, pairs: Sequence[Pair], design: Design) -> Iterator[Placed]:
    size, points = len(measure.categories), measure.category_points[:, None]
    if len(measure.occasions) > 2:
        yield from _overall(measure, design)
    for pair in pairs:
        answers, stack = measure.values[:, :, pair.positions], Stack([pair])
        # A binary item's two categories mirror each other, so the event's change serves for both.
        shares = changes.share_changes(design, answers, np.eye(size)[:, measure.level == "binary" :])
        tests: dict[str, Cells] = {"mcnemar": _cells(shares.at(np.s_[:, 0]))}
        if measure.level != "binary":
            tests = {"wald": _wald_cells(design, answers, np.eye(size))}
            yield CATEGORIES, by_category(stack, _cells(shares), stack.used)
        if measure.level == "ordinal":
            moves = changes.category_moves(answers, points)[:, :, 0]
            tests["mean_score"] = _cells(changes.mean_change(design, moves))
            below = changes.share_changes(design, answers, np.triu(np.ones((size, size))))
            yield THRESHOLDS, by_category(stack, _cells(below), stack.below_top)
        yield PAIRS, by_item(stack.keys, tests, next(iter(tests)))
        yield MARGINS, margin_rows(stack)
        if len(measure.items) > 1 and measure.level != "nominal":
            whole = changes.mean_change(
                design, measure.person_means(pair.positions[1], pair.positions[0])[:, None]
            )
            yield (
                BATTERY,
                as_rows(**_cells(whole), measure=measure.name, first=pair.first, second=pair.second),
            )


def _overall(measure: Measure, design: Design) -> Iterator[Placed]:
    size, values = len(measure.categories), measure.values
    tests = {"wald": _wald_cells(design, values, np.eye(size))}
    if measure.level == "ordinal":
        tests["mean_score"] = _wald_cells(design, values, measure.category_points[:, None])
    yield OVERALL, by_item({"measure": measure.name, "item": np.array(measure.items, object)}, tests, "wald")
    twice = np.where(measure.answered.sum(axis=2, keepdims=True) > 1, values, -1)
    counted, weighted = (
        np.stack([crosstab([each], [size], weights) for each in np.moveaxis(twice, 2, 0)], axis=1)
        for weights in (None, design.weights)
    )
    yield OVERALL_MARGINS, overall_margin_rows(measure, counted, weighted, tests["wald"]["n"])


def _cells(found: Estimate) -> Cells:
    is_constant = np.isnan(found.se) & (found.estimate == 0)
    note = first_reason(
        (found.n == 0, NOBODY),
        (found.df < 1, _NO_DF),
        (is_constant, unchanged()),
        (np.isnan(found.se), "The change is the same in every cluster, so its variance is 0."),
    )
    return found.cells() | {"df2": np.nan, "method": "t", "note": note}


def _wald_cells(design: Design, answers: Integers, held: Floats) -> Cells:
    """`answers` is rows × items × occasions."""
    n = ((answers >= 0).sum(axis=2) > 1).sum(axis=0)
    if answers.shape[2] > 2 and answers.shape[2] * held.shape[1] > _MOST_MARGINS:
        return {"n": n, "note": _TOO_MANY}
    padded = np.vstack([held, np.full(held.shape[1], np.nan)])
    tests = [changes.equal_margins(design, padded[item]) for item in answers.swapaxes(0, 1)]
    cells = {
        name: np.array([getattr(test, name) for test in tests])
        for name in ("statistic", "df", "df2", "p_value", "method")
    }
    note = first_reason(
        (n == 0, NOBODY), (np.isnan(cells["p_value"]), _NO_DF), (cells["df"] == 0, unchanged())
    )
    return cells | {"n": n, "note": note}


def methods(measure: Measure) -> Iterator[Method]:
    yield method(
        f"Weighted differences between {words().occasions} were tested by design-based t tests. The "
        "interval of a difference in a share was Tango's (1998), on the effective sample size.",
        "tango1998",
    )
    if measure.level != "binary" or len(measure.occasions) > 2:
        yield method(
            "Marginal homogeneity was tested by a design-based Wald test, referred to F (Korn & Graubard, "
            "1999), or by Bonferroni's method where the contrasts were more than half the design's degrees "
            "of freedom.",
            "korn1999",
        )
