"""The tables of `kappa`. All of a measure's items and pairs of occasions are computed as one stack."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from retest.analyses import lags
from retest.analyses.frame import Placed
from retest.analyses.kappa.options import defined_as
from retest.analyses.kappa.paired import Paired
from retest.analyses.pairs import Pair
from retest.analyses.rows import NOBODY, Cells, by_column, first_reason
from retest.analyses.verdicts import BANDS
from retest.data.panel import Measure
from retest.results import columns
from retest.results.columns import (
    CATEGORY,
    FIRST,
    ITEM,
    MEASURE,
    NOTE,
    P_VALUE,
    PAIR,
    SE,
    SECOND,
    N,
    estimate,
)
from retest.results.tables import Column, Kind, Row, Table
from retest.results.words import words
from retest.stats.agreement import two_occasions
from retest.stats.agreement.coefficient import Coefficient
from retest.stats.agreement.interval import Interval
from retest.stats.agreement.many_occasions import DEFINITIONS, agreement
from retest.stats.agreement.pooled import PooledKappa, pooled_kappa
from retest.stats.agreement.ratings import Ratings, item_blocks
from retest.stats.arrays import Flags, Integers
from retest.stats.survey.design import Design, Weighting

COEFFICIENT = Column(
    "coefficient",
    "Coefficient",
    labels={
        "observed": "observed agreement",
        "kappa": "kappa",
        "linear": "linear weighted kappa",
        "quadratic": "quadratic weighted kappa",
        "ac1": "Gwet's AC1",
        "ac2": "Gwet's linear AC2",
        "ac2_quadratic": "Gwet's quadratic AC2",
        "pabak": "PABAK",
        "specific": "specific agreement",
        "fleiss": "Fleiss's kappa",
        "fleiss_linear": "Fleiss's linear weighted kappa",
        "fleiss_quadratic": "Fleiss's quadratic weighted kappa",
        "conger": "Conger's kappa",
        "krippendorff": "Krippendorff's alpha",
        "krippendorff_nominal": "Krippendorff's nominal alpha",
    },
)
_JUDGED = BANDS["landis_koch"].columns
_ESTIMATE = (N, *estimate(kind=Kind.COEFFICIENT), SE, *columns.DESIGN_EFFECT)
_CHANCE = Column("chance", "By chance", Kind.PERCENT)
_OBSERVED = Column("observed", "Observed", Kind.PERCENT)
_TESTED = (*_ESTIMATE, _OBSERVED, _CHANCE, columns.STATISTIC.titled("z"), P_VALUE, *_JUDGED, NOTE)
_POOLED = (Column("items", "Items", Kind.COUNT), *_ESTIMATE, _OBSERVED, _CHANCE, *_JUDGED, NOTE)
_CELL = (*PAIR, Column("first_category", "First answer"), Column("second_category", "Second answer"))

AGREEMENT = Table(
    "agreement",
    "Agreement between two $occasions",
    (*PAIR, COEFFICIENT),
    _TESTED,
    "SE is the large-sample standard error. z tests agreement against chance, not against the criterion. "
    "With weights, a near miss counts as part agreement.",
)
OVERALL = Table(
    "overall",
    "Agreement over all $occasions",
    (MEASURE, ITEM, COEFFICIENT),
    _TESTED,
    "Each coefficient uses $everyone with two or more answers.",
)
POOLED = Table(
    "pooled",
    "Pooled kappa",
    (MEASURE, FIRST, SECOND),
    _POOLED,
    "Unweighted kappa from the mean observed and the mean chance agreement of the items.",
)
BATTERY = Table(
    "battery",
    "Pooled kappa over all $occasions",
    (MEASURE, COEFFICIENT),
    _POOLED,
    "Pooled over every item and pair of $occasions. With weights, a near miss counts as part agreement.",
)
CATEGORIES = Table(
    "categories",
    "Agreement on each category",
    (*PAIR, CATEGORY, COEFFICIENT),
    (*_ESTIMATE, NOTE),
    "Each category that was used, against all the others. Specific agreement is the share of such answers "
    "that the other $occasion repeated.",
)
INDICES = Table(
    "indices",
    "What the margins do to kappa",
    PAIR,
    (
        N,
        Column("maximum_kappa", "Highest possible kappa", Kind.COEFFICIENT),
        Column("prevalence_index", "Prevalence index", Kind.COEFFICIENT),
        Column("bias_index", "Bias index", Kind.COEFFICIENT),
        NOTE,
    ),
    "The indices are for two categories. Prevalence is the share who gave the second answer both times "
    "minus the share who gave the first; bias is the change in the share of the second answer.",
)
SWITCHES = Table("switches", "The commonest switches", _CELL, (N,), counts_answers=True)
CROSSTAB = Table(
    "crosstab", "The cross-tables", _CELL, (N,), "Empty cells are left out.", counts_answers=True
)
LAGS = replace(
    lags.LAGS, keys=(*lags.LAGS.keys, COEFFICIENT), values=(*lags.LAGS.values[:-1], columns.SE, columns.NOTE)
)
STORED = (AGREEMENT, OVERALL, POOLED, BATTERY, CATEGORIES, INDICES, SWITCHES, CROSSTAB)


FOR_RATERS = {
    INDICES.caption: "The indices are for two categories. Prevalence is the share that both raters put in "
    "the second category minus the share that both put in the first; bias is the second rater's share of the "
    "second category minus the first rater's.",
    SWITCHES.title: "The commonest disagreements",
    "First answer": "First rater's rating",
    "Second answer": "Second rater's rating",
}

_UNTESTABLE = "With these margins kappa can only be 0, so it has no test."
_NOTHING_TO_POOL = "No item has two $people with answers $on two $occasions."
_NO_INTERVAL = "Too few $people for an interval."

_NUMBERS = (
    "n",
    "estimate",
    "se",
    "ci_low",
    "ci_high",
    "observed",
    "chance",
    "statistic",
    "p_value",
    "design_effect",
)
_SWITCHES_KEPT = 5


@dataclass(frozen=True)
class Settings:
    """The `leading` coefficient is found wherever it can be. `sampled_raters` stand for other raters."""

    leading: str
    interval: Interval
    sampled_raters: bool
    is_diary: bool


def lag_rows(measure: Measure, counts: Weighting, settings: Settings) -> Iterator[Row]:
    """Krippendorff's alpha cannot be pooled, so kappa stands in."""
    name = "kappa" if settings.leading.startswith("krippendorff") else settings.leading
    for lag in lags.chosen_lags(len(measure.occasions)):
        apart = np.stack([measure.values[:, :, :-lag], measure.values[:, :, lag:]], axis=3)
        each_an_item = replace(measure, values=apart.reshape(len(apart), -1, 2))
        pooled = pooled_over_all(each_an_item, counts, replace(settings, leading=name))
        yield from coefficient_rows({"measure": measure.name, "lag": lag}, {name: pooled})


def measure_rows(
    measure: Measure, paired: Paired | None, counts: Weighting, settings: Settings
) -> Iterator[Placed]:
    if len(measure.occasions) > 2 or not paired:
        yield OVERALL, _overall(measure, counts, settings)
    yield BATTERY, _battery(measure, counts, settings)
    if not paired:
        return
    yield AGREEMENT, _agreement(paired, settings)
    yield POOLED, _pooled(measure, paired.pairs, counts, settings.interval)
    if settings.is_diary:
        return
    yield CATEGORIES, _categories(paired)
    yield INDICES, _indices(paired)
    yield SWITCHES, _cells(paired, _commonest_switches(paired.tables))
    yield CROSSTAB, _cells(paired, np.nonzero(paired.tables))


def coefficient_rows(
    keys: Cells,
    coefficients: Mapping[str, Coefficient],
    kept: Flags | bool = True,
    tested: Sequence[str] = (),
) -> Iterable[Row]:
    """A row for each coefficient at each place that is `kept`."""
    shape = np.shape(next(iter(coefficients.values())).n)
    places = np.broadcast_to(kept, shape)
    cells: Cells = {name: np.broadcast_to(key, shape)[places][:, None] for name, key in keys.items()}
    for name in _NUMBERS:
        cells[name] = np.stack(
            [np.broadcast_to(getattr(c, name), shape)[places] for c in coefficients.values()], 1
        )
    cells["coefficient"] = list(coefficients)
    cells["note"] = first_reason(
        ((cells["n"] == 0) & ("items" in cells), _NOTHING_TO_POOL),
        *_reasons(cells["n"], np.isnan(cells["estimate"])),
        (np.isnan(cells["ci_low"]), _NO_INTERVAL),
        (np.isnan(cells["statistic"]) & np.isin(list(coefficients), tested), _UNTESTABLE),
    )
    return by_column(**cells)


def _reasons(n: ArrayLike, absent: Flags) -> list[tuple[ArrayLike, str]]:
    one, same = "answered on the $occasions compared", "gave the same answer"
    one, same = ("was rated by the raters compared", "got the same rating") if words().rated else (one, same)
    return [
        (np.equal(n, 0), NOBODY),
        (np.equal(n, 1), f"Only one $person {one}."),
        (absent, f"$Everyone {same}, so there is no chance disagreement to improve on."),
    ]


def _agreement(paired: Paired, settings: Settings) -> Iterable[Row]:
    names = ["observed", "kappa", "ac1", "pabak"]
    names += ["linear", "quadratic", "ac2", "ac2_quadratic"] * (paired.measure.level == "ordinal")
    names = names[:2] if settings.is_diary else names
    defined = {name: defined_as(name, paired.measure) for name in (*names, settings.leading)}
    found = dict(zip(defined, paired.coefficients(list(defined.values())).values(), strict=True))
    return coefficient_rows(
        paired.keys, found, tested=() if paired.design else ("kappa", "linear", "quadratic")
    )


def _categories(paired: Paired) -> Iterable[Row]:
    found = {name: paired.by_category[name] for name in ("kappa", "specific")}
    return coefficient_rows(paired.category_keys, found, paired.used)


def _indices(paired: Paired) -> Iterable[Row]:
    indices, n = two_occasions.margin_indices(paired.weighted), paired.tables.sum(axis=(1, 2))
    note = first_reason(*_reasons(n, np.isnan(indices.maximum_kappa)))
    return by_column(**paired.keys, n=n, **vars(indices), note=note)


def _commonest_switches(stack: Integers) -> tuple[Integers, ...]:
    """The positions of each table's fullest cells off the diagonal. Two categories have none to rank."""
    size = stack.shape[-1]
    switched = (stack * (1 - np.eye(size, dtype=int)) * (size > 2)).reshape(len(stack), size**2)
    fullest = np.argsort(-switched, axis=1, kind="stable")[:, :_SWITCHES_KEPT]
    table, rank = np.nonzero(np.take_along_axis(switched, fullest, axis=1))
    return table, *np.divmod(fullest[table, rank], size)


def _cells(paired: Paired, positions: tuple[Integers, ...]) -> Iterable[Row]:
    table, first, second = positions
    keys = {name: key[table] for name, key in paired.keys.items()}
    keys |= {
        "first_category": paired.categories[table, first],
        "second_category": paired.categories[table, second],
    }
    return by_column(**keys, n=paired.tables[positions])


def _overall(measure: Measure, counts: Weighting, settings: Settings) -> Iterator[Row]:
    ordinal, size = measure.level == "ordinal", len(measure.categories)
    names = ["observed", "kappa", "fleiss", "conger", "ac1"]
    names += [*["krippendorff_nominal", "linear", "ac2"] * ordinal, "krippendorff", settings.leading]
    definitions = {name: DEFINITIONS[defined_as(name, measure)] for name in names}
    for block in item_blocks(measure.values, size, by_row=isinstance(counts, Design)):
        ratings = Ratings.from_answers(measure.values[:, block], size, counts)
        find = partial(
            agreement,
            scores=measure.scores,
            interval=settings.interval,
            sampled_raters=settings.sampled_raters,
        )
        found = {
            name: find(ratings, defined_as(name, measure))
            for name, (model, _) in definitions.items()
            if model != "cohen" or measure.across != "repeat"
        }
        keys = {"measure": measure.name, "item": np.array(measure.items[block], object)}
        yield from coefficient_rows(keys, found)


def _pooled(
    measure: Measure, own_pairs: Sequence[Pair], counts: Weighting, interval: Interval
) -> Iterator[Row]:
    if len(measure.items) < 2:
        return
    for pair in own_pairs:
        i, j = pair.positions
        answers = measure.values[:, :, i : j + 1 : j - i]  # a view of the two occasions, not a copy
        pooled = pooled_kappa(answers, categories=len(measure.categories), counts=counts, interval=interval)
        keys = pair.keys(None) | {"items": pooled.items}
        yield from coefficient_rows(keys, {"kappa": pooled})


def _battery(measure: Measure, counts: Weighting, settings: Settings) -> Iterable[Row]:
    """The headline of a battery for which no row of `pooled` will do."""
    if len(measure.items) < 2 or (settings.leading == "kappa" and len(measure.occasions) == 2):
        return []
    pooled = pooled_over_all(measure, counts, settings)
    return coefficient_rows({"measure": measure.name, "items": pooled.items}, {settings.leading: pooled})


def pooled_over_all(measure: Measure, counts: Weighting, settings: Settings) -> PooledKappa:
    chance, weights = DEFINITIONS[settings.leading]
    return pooled_kappa(
        measure.values,
        categories=len(measure.categories),
        weights=weights,
        scores=measure.scores,
        counts=counts,
        interval=settings.interval,
        chance=chance,
        sampled_raters=settings.sampled_raters,
    )
