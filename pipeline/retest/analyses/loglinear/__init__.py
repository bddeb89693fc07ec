"""`loglinear`: which variables of a multi-way table are associated, given the others?"""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from retest.analyses.bibliography import method
from retest.analyses.factors import complete_cases
from retest.analyses.fit_tables import g2_phrase
from retest.analyses.headlines import MOST_ROWS_SHOWN
from retest.analyses.loglinear.layout import Layout, lay_out, meaning
from retest.analyses.loglinear.options import LoglinearOptions
from retest.analyses.loglinear.tables import FIT, MOST_PARAMETERS, stored_tables
from retest.data.panel import Panel
from retest.results.figures import Figure, Graph
from retest.results.formatting import APA, PLAIN, Style, count, counted, listing, ratio
from retest.results.report import Concern, Conclusion, Finding, Method, Note, Paper, Prose, Section
from retest.results.tables import Row, Table
from retest.results.words import worded, words
from retest.stats.arrays import ALPHA
from retest.stats.goodness import CLEAR_AIC_GAP
from retest.stats.hierarchical.model import Model, three_way_models
from retest.stats.hierarchical.selection import Selection, eliminate_backward, select_model

TITLE = "Log-linear models"
OPTIONS = LoglinearOptions

MOST_RATIOS_TOLD = 3
_LONGEST_HEADLINE = 130
# By the number of variables. Past three there are too many.
_ALL_MODELS = {2: [Model.of_order(1, 2), Model.of_order(2, 2)], 3: three_way_models()}
RULE = (
    "It is the simplest model that fits (p ≥ 0.05) and is not clearly worse than one containing it "
    "(Holm-adjusted p < 0.05)."
)


def run(panel: Panel, options: LoglinearOptions) -> Section:
    variables = options.resolve(panel)
    complete = complete_cases(panel, variables)
    if not complete.counts.any():
        text = worded("$Nobody has a value on all the variables, so no model can be fitted.")
        notes = [Note("nobody", text, Concern.THIN_DATA), *complete.notes]
        return Section(TITLE, body=[Prose(text)], tables=[FIT], notes=notes)
    layout = lay_out(variables, complete, options.impossible(variables))
    models = options.given_models() or _ALL_MODELS.get(len(variables))
    selection = select_model(layout.table, models) if models else eliminate_backward(layout.table)
    tables = stored_tables(layout, selection)
    labels, model = layout.labels(range(len(layout.variables))), selection.described.model
    subject = listing(labels, 6)
    graph = Figure(
        "Association graph",
        f"The model {layout.model_name(model)}. A line joins two variables that are associated when the "
        f"others are held fixed.",
        Graph(labels, [(labels[a], labels[b]) for a, b in model.edges]),
    )
    return Section(
        f"Log-linear models of {subject}",
        question=f"Which of {subject} are associated, once the others are held fixed?",
        rationale="Two variables can look associated only because both go with a third. Log-linear models "
        "weigh all the associations in a table at once, and treat no variable as the outcome.",
        findings=[_finding(subject, layout, selection)],
        body=[Prose(_results(layout, selection, tables, PLAIN)), graph, _main_table(selection, tables)],
        tables=list(tables.values()),
        notes=[*complete.notes, *_table_notes(layout), *_model_notes(layout, selection, tables)],
        paper=Paper(list(_methods(layout, selection)), _results(layout, selection, tables, APA)),
    )


def _finding(subject: str, layout: Layout, selection: Selection) -> Finding:
    model = selection.described.model
    name, told = layout.model_name(model), meaning(model, layout)
    if sum(len(levels) > 1 for levels in layout.levels) < 2:
        text = "fewer than two of them vary, so there is nothing to test"
        conclusion = Conclusion(f"fewer than two of {subject} vary")
    elif not selection.selected:
        text, conclusion = (
            "none of the models fits the table",
            Conclusion(f"no model of {subject} fits", ("none",)),
        )
    elif len(told) <= _LONGEST_HEADLINE:
        text, conclusion = (
            f"in the simplest model that fits, {told}",
            Conclusion(f"as far as the data show, {told}", (name,)),
        )
    else:
        text = f"the simplest model that fits is {name}"
        links = listing([" with ".join(layout.labels(edge)) for edge in model.edges], 5)
        conclusion = Conclusion(f"these go together when the others are held fixed: {links}", (name,))
    return Finding(subject, f"{text}.", selection.described.goodness.n, conclusion=conclusion)


def _results(layout: Layout, selection: Selection, tables: Mapping[str, Table], style: Style) -> str:
    model = selection.described.model
    row = tables["fit"].one(model=layout.model_name(model))
    name = f"{row['kind']}, {row['model']}" if row["kind"] else row["model"]
    if not selection.selected:
        return f"None of the models fitted. The one with the lowest AIC was {name}, {g2_phrase(row, style)}."
    fit = f", {g2_phrase(row, style)}" if row["df"] else ", which reproduces the table"
    sentences = [
        f"The selected model was {name}{fit}.",
        *[RULE] * (not style.apa),
        f"In it, {meaning(model, layout)}.",
    ]
    odds = tables["odds_ratios"].rows if "odds_ratios" in tables else ()
    if 0 < len(odds) <= MOST_RATIOS_TOLD and not any(each["note"] for each in odds):
        sizes = [
            f"{style.estimate(each['estimate'], each['ci_low'], each['ci_high'], ratio)}{',' * style.apa} "
            f"for {_contrast(layout, pair, each['level'])}"
            for pair in model.edges
            for each in tables["odds_ratios"].where(term=layout.term_name(pair)).rows
        ]
        sentences.append(
            f"The conditional odds {'ratio was' if len(sizes) == 1 else 'ratios were'} {'; '.join(sizes)}."
        )
    return " ".join(sentences)


def _contrast(layout: Layout, pair: tuple[int, ...], level: str) -> str:
    cell = next(cell for cell in layout.cells(pair) if ":".join(cell) == level)
    return " with ".join(
        f"{label} “{category}”" for label, category in zip(layout.labels(pair), cell, strict=True)
    )


def _main_table(selection: Selection, tables: Mapping[str, Table]) -> Table:
    fit = tables["fit"]
    if not selection.searched:
        columns = "kind", "g2", "df", "p_value", "aic", "selected", "note"
        return fit.view(fit.title, *columns, caption=fit.caption)
    steps, last = tables["steps"], [each is selection.described for each in selection.fits].index(True)
    start = max(0, last + 3 - MOST_ROWS_SHOWN)
    end = (
        f"The model described is the one before step {last + 1}."
        if last < len(steps.rows)
        else "None was needed."
    )
    caption = f"From {fit.rows[0]['kind']}, each step drops the weakest term. {end}"
    shown = replace(steps, rows=steps.rows[start : last + 3])
    return shown.view(steps.title, "dropped", "statistic", "df", "p_adjusted", "note", caption=caption)


def _table_notes(layout: Layout) -> Iterator[Note]:
    if impossible := int((~layout.table.possible).sum()):
        text = f"Left out of the table and the df as impossible: {counted(impossible, 'cell')}."
        yield Note("structural_zeros", text)
    axes = list(zip(layout.variables, layout.levels, strict=True))
    if unused := [f"{v.label} “{name}”" for v, used in axes for name in v.categories if name not in used]:
        text = f"Left out of the table because {words().nobody} is in them: {listing(unused)}."
        yield Note("unused_categories", text)
    if constant := [variable.label for variable, used in axes if len(used) == 1]:
        text = (
            f"No association can be found with what is the same for {words().everyone}: {listing(constant)}."
        )
        yield Note("constant", text, Concern.THIN_DATA)


def _model_notes(layout: Layout, selection: Selection, tables: Mapping[str, Table]) -> Iterator[Note]:
    if not selection.selected:
        yield Note(
            "no_model_fits",
            "None of the models fits. The details describe the one with the lowest AIC, so that its "
            "residuals can show where it fails. Add terms to it.",
            Concern.MISLEADING,
        )
    if rival := _rival(layout, selection, tables):
        yield Note(
            "weak_association",
            f"The model {rival['general']} fits better than the one selected, {g2_phrase(rival)}, though not "
            "after allowing for the number of comparisons. Do not report that what it adds is absent.",
            Concern.BORDERLINE,
        )
    if vanished := _fitted_at_zero(layout, selection):
        yield Note(
            "sampling_zeros",
            f"The model fits {counted(vanished, 'empty cell')} at exactly 0. They do not count in its df, "
            f"and estimates that need them are not given.",
        )
    if any(
        row["df"] and row["p_value"] is None for name in ("fit", "comparisons") for row in tables[name].rows
    ):
        yield Note(
            "sparse",
            f"The table is too sparse for some p-values. In their place, a model counted as worse only if "
            f"its AIC was over {CLEAR_AIC_GAP} higher, so a weak association may have been missed.",
            Concern.THIN_DATA,
        )
    if "parameters" not in tables:
        yield Note(
            "too_many_parameters",
            f"The model has over {count(MOST_PARAMETERS)} parameters, so they, the odds ratios and the "
            f"residuals are not listed. Merge categories to see them.",
        )


def _rival(layout: Layout, selection: Selection, tables: Mapping[str, Table]) -> Row | None:
    """The clearest comparison that only the adjustment keeps from ruling out the selected model."""
    if not selection.selected:
        return None
    rows = tables["comparisons"].where(restricted=layout.model_name(selection.selected.model)).rows
    clear = (row for row in rows if row["p_value"] is not None and row["p_value"] < ALPHA)
    return min(clear, key=lambda row: row["p_value"], default=None)


def _fitted_at_zero(layout: Layout, selection: Selection) -> int:
    return int((layout.table.possible & (selection.described.fitted == 0)).sum())


def _methods(layout: Layout, selection: Selection) -> Iterator[Method]:
    yield method(
        f"Hierarchical log-linear models were fitted to the {' × '.join(map(count, layout.table.shape))} "
        "table by maximum likelihood (Agresti, 2002).",
        "agresti2002",
    )
    yield method(
        "The simplest model that fitted and was not significantly worse than a model containing it was "
        "chosen "
        + (
            "by backward elimination."
            if selection.searched
            else f"among {counted(len(selection.fits), 'model')}."
        )
    )
    if len(selection.comparisons) > 1:
        yield method("The p-values of these comparisons were adjusted by Holm's (1979) method.", "holm1979")
    if not layout.table.possible.all():
        yield method("Structural zeros were excluded from the table.")
    if _fitted_at_zero(layout, selection):
        cells = "the cells with positive fitted counts (Fienberg & Rinaldo, 2012)"
        yield method(f"Degrees of freedom were counted on {cells}.", "fienberg2012")
