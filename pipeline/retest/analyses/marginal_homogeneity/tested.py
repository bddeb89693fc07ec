"""The rows of `marginal_homogeneity`: every test of a measure, from its stacks of square tables."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

import numpy as np

from retest.analyses import drift
from retest.analyses.drift import mcnemar_cells, unchanged
from retest.analyses.frame import Placed
from retest.analyses.marginal_homogeneity.rows import (
    by_category,
    by_item,
    margin_rows,
    overall_margin_rows,
)
from retest.analyses.marginal_homogeneity.tables import (
    BATTERY,
    BOOTSTRAP,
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
from retest.results.tables import Row
from retest.stats.agreement.raters import Marks
from retest.stats.arrays import Flags, Floats, Integers
from retest.stats.homogeneity.changes import Changes, category_changes, direction_changes, threshold_changes
from retest.stats.homogeneity.mcnemar import McNemarVariant, bootstrap_change
from retest.stats.homogeneity.means import mean_change
from retest.stats.homogeneity.occasions import OverallTest, madansky
from retest.stats.homogeneity.permutation import permutation_test
from retest.stats.homogeneity.quadratic import bhapkar, bowker, stuart_maxwell
from retest.stats.results import Test

_NO_VARIANCE = "The difference is the same for $everyone, so its variance is 0."
_TOO_MANY = "There are too many $occasions for chi-square."


def measure_rows(
    measure: Measure, pairs: Sequence[Pair], counts: Integers, variant: McNemarVariant, *, is_diary: bool
) -> Iterator[Placed]:
    if len(measure.occasions) > 2:
        test = partial(madansky, measure.values, categories=len(measure.categories), counts=counts)
        overall = test()
        yield (
            OVERALL,
            _overall_rows(
                measure, overall, test(scores=measure.category_points) if measure.level == "ordinal" else None
            ),
        )
        yield (
            OVERALL_MARGINS,
            overall_margin_rows(measure, overall.margins.astype(np.int64), overall.margins, overall.n),
        )
    if not pairs:
        return
    if len(measure.items) > 1 and measure.level != "nominal":
        yield BATTERY, _battery_rows(measure, pairs, counts)
    stack = Stack(pairs)
    changes = category_changes(stack.tables)
    # One test leads for the whole measure, so that its p-values are adjusted as one family.
    leading = "permutation" if changes.sparse.any() else "stuart_maxwell"
    leading = "mcnemar" if measure.level == "binary" else leading
    tests = _pair_tests(stack, variant)
    tests = {name: cells for name, cells in tests.items() if not is_diary or name in (leading, "mean_score")}
    yield PAIRS, by_item(stack.keys, {name: cells() for name, cells in tests.items()}, leading)
    yield MARGINS, margin_rows(stack)
    if not is_diary or measure.level != "binary":
        yield CATEGORIES, by_category(stack, mcnemar_cells(changes, variant), stack.used)
    if not is_diary:
        yield BOOTSTRAP, _bootstrap_rows(stack)
    if not is_diary and measure.level == "ordinal":
        below = mcnemar_cells(threshold_changes(stack.tables), variant)
        yield THRESHOLDS, by_category(stack, below, stack.below_top)


def overall_test(measure: Measure) -> str:
    return "cochran_q" if measure.level == "binary" else "madansky"


def _pair_tests(stack: Stack, variant: McNemarVariant) -> dict[str, Callable[[], Cells]]:
    """Each is worked out only if it is called."""
    marginal, moves = stuart_maxwell(stack.tables), direction_changes(stack.tables)

    def direction() -> Cells:
        return mcnemar_cells(moves, variant) | {"df": 1, "sparse": moves.sparse}

    def wald() -> Cells:
        return _chi_square_cells(bhapkar(marginal))

    def bootstrap() -> Cells:
        if stack.measure.level != "binary":
            return wald() | _withheld_if_sparse(wald(), marginal.sparse)
        resampled = _bootstrap_cells(moves)
        return wald() | {
            name: resampled[name] for name in ("estimate", "ci_low", "ci_high", "p_value", "note")
        }

    if stack.measure.level == "binary":
        return {"mcnemar": direction, "bootstrap": bootstrap}
    ordered = {"mean_score": lambda: _mean_score_cells(stack), "direction": direction}
    return {
        "stuart_maxwell": lambda: _chi_square_cells(marginal),
        "bhapkar": wald,
        "bowker": lambda: _chi_square_cells(bowker(stack.tables)),
        "permutation": lambda: _permutation_cells(stack.tables, marginal),
        **(ordered if stack.measure.level == "ordinal" else {}),
        "bootstrap": bootstrap,
    }


def _mean_score_cells(stack: Stack) -> Cells:
    points = stack.measure.category_points
    return _mean_cells((points - points[:, None]).ravel(), stack.tables.reshape(len(stack.tables), -1))


def all_raters_row(measure: Measure, marks: Marks, counts: Integers) -> list[Row]:
    """A battery as a whole, where the raters are too many for all their pairs: a test of mean scores."""
    scores, codes = np.unique(marks.above[:, 0].round(12), return_inverse=True)
    means = np.full((len(counts), 1, marks.raters), -1, np.min_scalar_type(-len(scores) - 1))
    means[marks.row, 0, marks.rater] = codes
    test = madansky(means, categories=len(scores), counts=counts, scores=scores) if len(scores) else None
    return as_rows(**_trusted_cells(test), measure=measure.name) if test else []


def _battery_rows(measure: Measure, pairs: Sequence[Pair], counts: Integers) -> Iterator[Row]:
    for pair in pairs:
        i, j = pair.positions
        changes = measure.person_means(j, less=i)
        # By distinct change, so that the order of the rows cannot touch the last digit.
        seen = ~np.isnan(changes) & (counts > 0)
        distinct, position = np.unique(changes[seen], return_inverse=True)
        cells = _mean_cells(distinct, np.bincount(position, counts[seen]).astype(np.int64))
        yield from as_rows(**cells, measure=measure.name, first=pair.first, second=pair.second)


def _mean_cells(changes: Floats, counts: Integers) -> Cells:
    test = mean_change(changes, counts)
    note = first_reason(
        (test.n == 0, NOBODY),
        (np.isnan(test.se) & (test.estimate == 0), unchanged()),
        (np.isnan(test.se), _NO_VARIANCE),
    )
    return test.cells() | {"method": "t", "note": note}


def _overall_rows(measure: Measure, overall: OverallTest, means: OverallTest | None) -> Iterator[Row]:
    name, cells = overall_test(measure), _chi_square_cells(overall)
    too_many = np.isnan(overall.df)
    tests: dict[str, Cells] = {name: cells | {"note": np.where(too_many, _TOO_MANY, cells["note"])}}
    if overall.sparse.any():
        tests["permutation"] = _trusted_cells(overall)
    if means:
        tests["mean_score"] = _trusted_cells(means)
    keys = {"measure": measure.name, "item": np.array(measure.items, object)}
    return by_item(keys, tests, "permutation" if overall.sparse.any() else name)


def _trusted_cells(test: OverallTest) -> Cells:
    """With the p-value of chi-square, or of permutation where that is needed."""
    return _chi_square_cells(test) | {
        "p_value": np.where(test.sparse, test.permutation_p, test.p_value),
        "method": test.method,
        "note": first_reason(*_untestable(test)[:2]),
    }


def _bootstrap_rows(stack: Stack) -> Iterable[Row]:
    """A binary item's two categories mirror each other, so the event stands for both."""
    shown = stack.used
    if stack.measure.level == "binary":
        shown = shown.any(1, keepdims=True) & np.array([False, True])
    return by_category(stack, _bootstrap_cells(category_changes(stack.tables)), shown)


def _untestable(test: Test) -> list[tuple[Flags, str]]:
    return [(test.n == 0, NOBODY), (test.df == 0, unchanged()), (np.isnan(test.statistic), _NO_VARIANCE)]


def _chi_square_cells(test: Test) -> Cells:
    note = first_reason(*_untestable(test), (test.sparse, drift.few_changed()))
    numbers = {name: getattr(test, name) for name in ("n", "statistic", "df", "p_value", "sparse")}
    return numbers | {"method": "chi_square", "note": note}


def _permutation_cells(tables: Integers, marginal: Test) -> Cells:
    tests = [permutation_test(table) for table in tables]
    return marginal.cells() | {
        "p_value": np.where(marginal.n > 0, [test.p_value for test in tests], np.nan),
        "method": [test.method for test in tests],
        "note": first_reason(*_untestable(marginal)),
    }


def _bootstrap_cells(changes: Changes) -> Cells:
    test = bootstrap_change(changes)
    note = first_reason(
        (changes.n == 0, NOBODY), (changes.changers == 0, unchanged()), (test.se == 0, _NO_VARIANCE)
    )
    cells = test.cells() | {"note": note}
    return cells | _withheld_if_sparse(cells, changes.sparse)


def _withheld_if_sparse(cells: Cells, sparse: Flags) -> Cells:
    """Resamples of a few changers vary too little, which would make drift look certain."""
    numbers = {
        name: np.where(sparse, np.nan, cells[name])
        for name in cells.keys() & {"p_value", "ci_low", "ci_high"}
    }
    return {
        **numbers,
        "note": np.where(sparse, drift.few_changed("a bootstrap test or interval"), cells["note"]),
    }
