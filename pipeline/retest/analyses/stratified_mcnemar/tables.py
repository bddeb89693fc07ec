"""The tables of `stratified_mcnemar`, and their rows for one item and pair of occasions."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from retest.analyses import fit_tables
from retest.analyses.drift import MCNEMAR_COLUMNS, mcnemar_cells
from retest.analyses.fit_tables import comparison_row, fit_row
from retest.analyses.frame import Placed
from retest.analyses.privacy import FEWEST_DESCRIBED, too_small
from retest.analyses.rows import NOBODY, as_rows, first_reason, join_notes
from retest.analyses.stratified_mcnemar.options import StratifiedMcNemarOptions, occupied_strata
from retest.data.panel import Measure, Panel
from retest.results.columns import NOTE, PAIR, STRATUM
from retest.results.tables import Column, Kind, Row, Table
from retest.results.words import worded
from retest.stats.arrays import Integers
from retest.stats.crosstab import crosstab
from retest.stats.error_rates.model import ErrorRateFit, best_partition, fit_error_rates
from retest.stats.goodness import compare_fits
from retest.stats.homogeneity.changes import direction_changes, too_few_changers

MODEL, RESTRICTED, GENERAL = fit_tables.model_columns()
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
    (Column("error_rates", "Error rates", Kind.COUNT), *fit_tables.FIT_COLUMNS),
    f"Homogeneous has one error rate, and heterogeneous one for each stratum. {fit_tables.FIT_CAPTION}",
)
COMPARISONS = Table(
    "comparisons",
    "Comparisons of the models",
    (*PAIR, RESTRICTED, GENERAL),
    (*fit_tables.COMPARISON_COLUMNS, NOTE),
    "A small p means that the further error rates of the general model are needed.",
)
CLASSES = Table(
    "classes",
    "Error rates and class shares under each model",
    (*PAIR, MODEL, STRATUM),
    (Column("set", "Set", Kind.COUNT), *_CLASSES, NOTE),
    "The strata of one set share an error rate. True events are those whose true answer is the event.",
)


SEARCHED = "The best partition was chosen to suit these data, so its fit is optimistic."
HELD = "The two answers are less alike than two classes allow, so the class share is held at its limit."
GUESSING = (
    "The error rate is at its limit of 50%, where answers say nothing of class, so there is no class share."
)
_WITHHELD = f"Withheld, since the stratum has fewer than {FEWEST_DESCRIBED} $people."
_IRREGULAR = "An error rate or a class share is at its limit, so G² does not follow chi-square."


def measure_rows(
    measure: Measure, positions: Sequence[tuple[int, int]], panel: Panel, options: StratifiedMcNemarOptions
) -> Iterator[Placed]:
    variable = panel.variables[options.strata]
    occupied = occupied_strata(panel, variable)
    strata = np.array(variable.categories, object)[occupied]
    named = {name: sets[occupied] for name, sets in options.named_partitions(variable).items()}
    for i, j in positions:
        first, second = measure.occasions[i], measure.occasions[j]
        codes = variable.values[:, :, 0], measure.values[:, :, i], measure.values[:, :, j]
        stack = crosstab(codes, (len(variable.categories), 2, 2), panel.sample.counts)[:, occupied]
        # Each item's strata are tested at once, and after them all its strata together.
        changes = direction_changes(np.concatenate([stack, stack.sum(1, keepdims=True)], axis=1))
        tests = iter(as_rows(**mcnemar_cells(changes, options.mcnemar)))
        for item, counts in zip(measure.items, stack, strict=True):
            keys = {"measure": measure.name, "item": item, "first": first, "second": second}
            for table, rows in _item_rows(counts, strata, named, list(islice(tests, len(strata) + 1))):
                yield table, [keys | row for row in rows]


def _item_rows(
    counts: Integers, strata: NDArray[np.object_], named: Mapping[str, Integers], tests: list[Row]
) -> Iterator[Placed]:
    answered = counts.any((1, 2))
    counts, names = counts[answered], strata[answered]
    apart = np.arange(len(counts))
    sets = {
        "homogeneous": 0 * apart,
        "heterogeneous": apart,
        **{name: own[answered] for name, own in named.items()},
    }
    sets["best"] = best_partition(counts) if len(counts) else apart
    fits = {model: fit_error_rates(counts, own) for model, own in sets.items()} if len(counts) else {}
    classes = {
        model: _class_rows(fit, stratum=names, model=model, set=sets[model] + 1)
        for model, fit in fits.items()
    }

    *within, pooled = tests
    own = {row["stratum"]: row for row in classes.get("heterogeneous", ())}
    yield POOLED, [pooled]
    yield STRATA, [_stratum_row(name, test, own.get(name)) for name, test in zip(strata, within, strict=True)]
    yield CLASSES, [row for rows in classes.values() for row in rows]
    yield FIT, [{"model": model} | _fit_row(model, fits.get(model), own) for model, own in sets.items()]
    yield COMPARISONS, _comparisons(fits, list(named), pooled["gained"] + pooled["lost"]) if fits else ()


def withhold_small_strata(strata: Iterable[Row], classes: Iterable[Row]) -> None:
    """A stratum's changes and class share spell out its cross table. The pooled results keep it."""
    by_pair: dict[tuple[str, ...], dict[str, Row]] = defaultdict(dict)
    for row in strata:
        by_pair[row["item"], row["first"], row["second"]][row["stratum"]] = row
    for rows in by_pair.values():
        small, covering = too_small({name: row["n"] for name, row in rows.items()})
        for name in small:
            rows[name] |= {column.name: None for column in STRATA.values[1:]} | {"note": worded(_WITHHELD)}
        for name in covering:
            rows[name] |= {"gained": None, "lost": None, "statistic": None}
    for row in classes:
        if by_pair[row["item"], row["first"], row["second"]][row["stratum"]]["note"] == worded(_WITHHELD):
            row |= {"class_share": None, "note": worded(_WITHHELD)}


def _class_rows(fit: ErrorRateFit, **keys: object) -> list[Row]:
    note = first_reason((np.isnan(fit.class_share), GUESSING), (fit.boundary, HELD))
    cells: Row = {**keys, "error_rate": fit.error_rate, "class_share": fit.class_share, "note": note}
    return as_rows(**cells)


def _stratum_row(name: str, test: Row, classes: Row | None) -> Row:
    row = test | {"stratum": name}
    if classes:
        row |= {key: classes[key] for key in ("error_rate", "class_share")}
        row["note"] = join_notes(test["note"], classes["note"])
    return row


def _fit_row(model: str, fit: ErrorRateFit | None, sets: Integers) -> Row:
    if fit is None:
        return {"n": 0, "note": NOBODY}
    row: Row = fit_row(fit.fit) | {"error_rates": len(np.unique(sets))}
    reason = _IRREGULAR if fit.at_limit else row.get("note")
    return row | {"note": join_notes(reason, SEARCHED if model == "best" else None)}


def _comparisons(fits: Mapping[str, ErrorRateFit], named: list[str], changers: int) -> Iterator[Row]:
    """`best` is left out: the search has already used the evidence that a test would weigh."""
    nested = [("homogeneous", "heterogeneous")]
    nested += [pair for name in named for pair in (("homogeneous", name), (name, "heterogeneous"))]
    for restricted, general in nested:
        narrow, wide = fits[restricted].fit, fits[general].fit
        comparison = compare_fits(narrow, wide, sparse=too_few_changers(changers, narrow.df - wide.df))
        yield {"restricted": restricted, "general": general} | comparison_row(comparison)
