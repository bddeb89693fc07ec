"""The tables of `loglinear`, and their rows."""

from collections.abc import Iterator

from retest.analyses import fit_tables
from retest.analyses.fit_tables import cell_row, comparison_row, estimate_rows, fit_row, ratio_rows
from retest.analyses.loglinear.layout import Layout, kind
from retest.results.columns import LEVEL, NOTE, SE, TERM, estimate
from retest.results.tables import Column, Kind, Row, Table
from retest.stats.hierarchical.parameters import ModelDetails, model_details
from retest.stats.hierarchical.selection import Selection

MODEL, RESTRICTED, GENERAL = fit_tables.model_columns()
MOST_PARAMETERS = 1_000

FIT = Table(
    "fit",
    "Fit of each model",
    (MODEL,),
    (Column("kind", "Kind"), *fit_tables.FIT_COLUMNS[:-1], Column("selected", "Selected", Kind.FLAG), NOTE),
    f"Variables in one bracket are associated. {fit_tables.FIT_CAPTION}",
)
COMPARISONS = Table(
    "comparisons",
    "Nested models compared",
    (RESTRICTED, GENERAL),
    (*fit_tables.COMPARISON_COLUMNS, NOTE),
    "A small p means that the restricted model is worse. Adjusted by Holm's method.",
)
STEPS = Table(
    "steps",
    "Backward elimination",
    (Column("step", "Step"),),
    (Column("dropped", "Term dropped"), *COMPARISONS.values),
    "Each step drops the term with the largest p-value. The first step that clearly worsens the fit ends the "
    "choice; the later ones show how strong the remaining terms are.",
)
PARAMETERS = Table(
    "parameters",
    "Parameters",
    (MODEL, Column("coding", "Coding"), TERM, LEVEL),
    (*estimate(), SE, NOTE),
    "On the log scale. Reference coding is 0 at each reference category; effect coding sums to 0.",
)
ODDS_RATIOS = Table(
    "odds_ratios",
    "Conditional odds ratios",
    (MODEL, TERM, LEVEL, Column("given", "Among")),
    (Column("reference", "Against"), *estimate("Odds ratio", Kind.RATIO), NOTE),
    "The odds ratio of two categories against their reference categories, with all other variables held "
    "fixed.",
)
CELLS = Table(
    "cells",
    "Fitted counts and residuals",
    (MODEL, Column("cell", "Cell")),
    fit_tables.CELL_COLUMNS,
    "A residual beyond ±2 marks a cell that the model misses. Cells fitted at 0 are not listed.",
    counts_answers=True,
)


def stored_tables(layout: Layout, selection: Selection) -> dict[str, Table]:
    comparisons = list(_comparison_rows(layout, selection))
    tables = [FIT.fill(_fit_rows(layout, selection)), COMPARISONS.fill(comparisons)]
    if selection.searched:
        tables.append(STEPS.fill(_step_rows(layout, selection, comparisons)))
    fit = selection.described
    if fit.model.parameters(layout.table.shape) <= MOST_PARAMETERS:
        details = model_details(layout.table, fit, references=layout.references)
        model = {"model": layout.model_name(fit.model)}
        names = map(":".join, layout.cells(tuple(range(len(layout.levels)))))
        cells = zip(names, layout.table.counts.flat, fit.fitted.flat, details.residuals.flat, strict=True)
        tables += [
            PARAMETERS.fill(model | row for row in _parameter_rows(layout, details)),
            ODDS_RATIOS.fill(model | row for row in _odds_rows(layout, details)),
            CELLS.fill(model | {"cell": name} | cell_row(n, m, left) for name, n, m, left in cells if m),
        ]
    return {table.name: table for table in tables}


def _fit_rows(layout: Layout, selection: Selection) -> Iterator[Row]:
    for fit in selection.fits:
        names = {"model": layout.model_name(fit.model), "kind": kind(fit.model, len(layout.variables))}
        yield names | fit_row(fit.goodness) | {"selected": fit is selection.selected}


def _comparison_rows(layout: Layout, selection: Selection) -> Iterator[Row]:
    for each in selection.comparisons:
        names = {"restricted": layout.model_name(each.restricted), "general": layout.model_name(each.general)}
        yield names | comparison_row(each.comparison) | {"p_adjusted": each.p_adjusted}


def _step_rows(layout: Layout, selection: Selection, comparisons: list[Row]) -> Iterator[Row]:
    for step, (each, row) in enumerate(zip(selection.comparisons, comparisons, strict=True), start=1):
        (dropped,) = set(each.general.terms) - set(each.restricted.terms)
        yield row | {"step": step, "dropped": layout.term_name(dropped)}


def _parameter_rows(layout: Layout, details: ModelDetails) -> Iterator[Row]:
    for coding, terms in (("reference", details.reference_coding), ("effect", details.effect_coding)):
        for term, estimates in terms.items():
            if any(len(layout.levels[axis]) == 1 for axis in term):
                continue
            for cell, row in zip(layout.cells(term), estimate_rows(estimates), strict=True):
                if coding == "effect" or not layout.at_reference(term, cell):
                    yield row | {
                        "coding": coding,
                        "term": layout.term_name(term),
                        "level": ":".join(cell) or None,
                    }


def _odds_rows(layout: Layout, details: ModelDetails) -> Iterator[Row]:
    for odds in details.odds:
        reference = ":".join(layout.levels[axis][layout.references[axis]] for axis in odds.pair)
        keys = {"term": layout.term_name(odds.pair), "reference": reference}
        cells = layout.cells(odds.pair + odds.given)
        for cell, row in zip(cells, ratio_rows(odds.log_odds_ratios), strict=True):
            if not layout.at_reference(odds.pair, cell[:2]):
                given = ", ".join(map("{} {}".format, layout.labels(odds.given), cell[2:]))
                yield row | keys | {"level": ":".join(cell[:2]), "given": given or None}
