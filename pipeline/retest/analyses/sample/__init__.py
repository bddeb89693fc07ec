"""The section on the data: who was read, retested and left out, and how it was coded."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from retest.analyses.bibliography import method
from retest.analyses.drift import significant
from retest.analyses.sample.attendance import (
    attendance,
    left_out_table,
    measures_table,
    missing_table,
    people_table,
)
from retest.analyses.sample.comparing import IN_A_PAPER
from retest.analyses.sample.demographics import attrition_table, demographics_table, demographics_view
from retest.analyses.sample.first_answers import first_answers_table
from retest.analyses.sample.interval import interval_notes, interval_sentences, interval_table
from retest.analyses.sample.reshaping import reshaping_example
from retest.analyses.sample.scales import key_table, scale_table
from retest.analyses.sample.survey import design_methods, design_notes, design_sentence, design_table
from retest.data.panel import Measure, Panel
from retest.data.raw import factorize
from retest.results.formatting import APA, PLAIN, Style, count, counted, listing, number, percent
from retest.results.report import Block, Concern, Heading, Method, Note, Paper, Prose, Section
from retest.results.tables import Row, Table
from retest.results.words import worded, words
from retest.stats.arrays import ALPHA

_MUCH_MISSING = 0.1
_SHORT_TABLE = 12


def describe_sample(panel: Panel, sections: Mapping[str, Section], guesses: Sequence[str]) -> Section:
    attended = attendance(panel)
    first = first_answers_table(panel.measures.values(), panel.sample)
    people, missing, left_out = (
        people_table(panel, attended),
        missing_table(panel, attended),
        left_out_table(panel),
    )
    demographics, attrition = demographics_table(panel, attended), attrition_table(panel, attended)
    who, measures = demographics_view(demographics, weighted=bool(panel.sample.design)), measures_table(panel)
    design, interval = design_table(panel.sample), interval_table(panel)
    sentences = [
        _people(people, panel),
        design_sentence(design),
        *interval_sentences(interval, panel),
        _attrition(attrition, PLAIN),
        _first_answers(first, panel, PLAIN),
        _missing(missing, panel),
        _left_out(left_out),
    ]
    return Section(
        "The data",
        body=[
            Prose(" ".join(filter(None, sentences))),
            *scale_table(sections, panel.measures),
            key_table(panel.measures),
            who,
            *([left_out] if len(left_out.rows) <= _SHORT_TABLE else []),
        ],
        detail=[*map(Prose, panel.remarks), measures, missing, *reshaping_example(panel), *_coding(sections)],
        tables=[people, measures, missing, left_out, demographics, attrition, first, design, interval],
        notes=[
            *panel.doubts,
            *(
                Note("unconfirmed", f"Guessed, and not yet confirmed, for {text}", Concern.MISLEADING)
                for text in guesses
            ),
            *design_notes(design),
            *interval_notes(interval),
            *_attrition_note(attrition),
            *_selective_note(first, panel),
            *_missing_note(missing, panel),
        ],
        paper=Paper(
            methods=[*design_methods(panel.sample), *_methods(attrition, first)],
            results=" ".join(
                filter(
                    None,
                    [
                        _people(people, panel),
                        design_sentence(design),
                        *interval_sentences(interval, panel),
                        _participants(demographics),
                        _attrition(attrition, APA),
                        _first_answers(first, panel, APA),
                    ],
                )
            ),
        ),
    )


def _people(people: Table, panel: Panel) -> str:
    n, said = {row["quantity"]: row for row in people.rows}, words()
    text = f"The sample was {counted(n['read']['n'])}{_raters(panel)}."
    twice = "at least two ratings" if said.rated else f"answers on at least two {said.occasions}"
    if "retested" in n and n["retested"]["n"] == n["read"]["n"]:
        return f"{text} All had {twice}."
    if "retested" in n:
        again, once = n["retested"], n["not_retested"]["n"]
        text += f" Of these, {count(again['n'])} ({percent(again['share'])}) "
        text += "were retested" if said.occasion == "occasion" else f"had {twice}"
        only = "had only one" if said.rated else "answered once only"
        text += (
            f"; {count(once)} {only} and did not enter comparisons between {said.occasions}" * bool(once)
            + "."
        )
    if "no_answers" in n and n["no_answers"]["n"]:
        text += f" There were no answers from {counted(n['no_answers']['n'])}."
    return text


def _raters(panel: Panel) -> str:
    """', rated by 3 of 60 raters each'."""
    if not (rated := [measure for measure in panel.measures.values() if measure.across == "rater"]):
        return ""
    measure = max(rated, key=lambda each: each.answered.sum())
    raters, position = factorize(measure.facets["rater"])
    subject, at = np.nonzero(measure.present)
    each = np.bincount(np.unique(subject * len(raters) + position[at]) // len(raters))
    least, most = min(each[each > 0], default=0), each.max(initial=0)
    some = " to ".join(dict.fromkeys(map(count, (least, most))))
    when = f" on {counted(len({*measure.facets['occasion']}), 'occasion')}" if measure.crossed else ""
    return f", each rated by {f'{some} of ' * bool(least < len(raters))}{counted(len(raters), 'rater')}{when}"


def _missing(missing: Table, panel: Panel) -> str:
    if not missing.rows:
        return ""
    absent = sum(row["missing"] for row in missing.rows)
    if not absent:
        return "No answer is missing among those who took part on an occasion." * (panel.across == "occasion")
    worst = max(missing.rows, key=lambda row: row["share"] or 0)
    among = "Of the ratings that were begun" if words().rated else "Among those who took part"
    return f"{among}, answers are most often missing for {_gap(worst, panel)}."


def _gap(row: Row, panel: Panel) -> str:
    measure = panel.measures[row["measure"]]
    when = (
        row["occasion"]
        and f" {'from' if measure.across == 'rater' else 'at'} {measure.occasion_name(row['occasion'])}"
    )
    return f"{measure.label}{when or ''} ({percent(row['share'])})"


def _left_out(left_out: Table) -> str:
    return "The detail lists what reading left out, and why." if len(left_out.rows) > _SHORT_TABLE else ""


def _differing(attrition: Table) -> list[tuple[str, float]]:
    labels = attrition.keys[0].labels
    return [
        (labels[row["variable"]], row["p_adjusted"])
        for row in attrition.rows
        if row["p_adjusted"] is not None and row["p_adjusted"] < ALPHA
    ]


def _returners() -> str:
    return worded("The retested $people" if words().occasion == "occasion" else "The $people $retested")


def _attrition(attrition: Table, style: Style) -> str:
    if differing := _differing(attrition):
        named = listing([f"{label} (adjusted {style.p(p)})" for label, p in differing])
        return f"{_returners()} differed from the rest in {named}."
    labels = attrition.keys[0].labels
    tested = [labels[row["variable"]] for row in attrition.rows if row["p_value"] is not None]
    names = listing(tested, conjunction="or")
    return names and f"{_returners()} did not clearly differ from the rest in {names}."


def _first_answers(first: Table, panel: Panel, style: Style) -> str:
    differing: dict[str, Row] = {}
    for row in significant(first.rows):
        differing.setdefault(row["measure"], row)
    if differing:
        named = listing([_difference(row, panel.measures[name], style) for name, row in differing.items()], 4)
        return f"The first answers of those who came back differed from the rest's for {named}."
    if any(row["p_value"] < ALPHA for row in first.rows):
        return "There were signs that the first answers of those who came back differed, but none was clear."
    return "The first answers of those who came back did not clearly differ from the rest's." * bool(
        first.rows
    )


def _difference(row: Row, measure: Measure, style: Style) -> str:
    returned, rest = row["mean_returned"], row["mean_rest"]
    sizes = f"mean {number(returned)} against {number(rest)}, " * (returned is not None)
    if measure.level == "binary":
        sizes = f"“{measure.categories[1]}” {percent(returned)} against {percent(rest)}, "
    when = f"back at {measure.occasion_name(row['occasion'])}: " * (len(measure.occasions) > 2)
    return f"{measure.label} ({when}{sizes}adjusted {style.p(row['p_adjusted'])})"


def _selective_note(first: Table, panel: Panel) -> Iterator[Note]:
    if significant(first.rows):
        text = (
            f"{_first_answers(first, panel, PLAIN)} Such a group moves back towards the average even if "
            "nothing changed, and the tests of drift count that as drift. Their reliability may not hold "
            f"for {words().everyone}."
        )
        yield Note("selective_return", text, Concern.MISLEADING)


def _methods(attrition: Table, first: Table) -> Iterator[Method]:
    tested = {
        "background": [row for row in attrition.rows if row["p_value"] is not None],
        "first answers": first.rows,
    }
    if used := sorted({IN_A_PAPER[row["method"]] for rows in tested.values() for row in rows}, reverse=True):
        text = (
            worded("$People $who were and were not $retested were compared on their ")
            + f"{listing([name for name in tested if tested[name]])} with {listing(used, conjunction='or')}"
        )
        if max(map(len, tested.values())) > 1:
            yield method(f"{text}, with Holm's (1979) adjustment.", "holm1979")
        else:
            yield method(f"{text}.")


def _attrition_note(attrition: Table) -> Iterator[Note]:
    if _differing(attrition):
        text = f"{_attrition(attrition, PLAIN)} Reliability among them may not hold for the whole sample."
        yield Note("attrition", text, Concern.MISLEADING)


def _missing_note(missing: Table, panel: Panel) -> Iterator[Note]:
    thin = [_gap(row, panel) for row in missing.rows if (row["share"] or 0) > _MUCH_MISSING]
    if thin:
        yield Note("missing", f"Many answers are missing: {listing(thin, 5)}.", Concern.THIN_DATA)


def _participants(demographics: Table) -> str:
    """Continuous and two-category variables; longer lists belong in a table."""
    parts = []
    for name, label in demographics.keys[0].labels.items():
        rows = demographics.where(variable=name, people="all").rows
        if len(rows) == 1 and rows[0]["sd"] is not None:
            parts.append(f"{label} averaged {number(rows[0]['mean'])} (SD = {number(rows[0]['sd'])})")
        elif len(rows) == 2 and rows[0]["share"] is not None:
            most = max(rows, key=lambda row: row["n"])
            parts.append(f"{label} was “{most['category']}” for {percent(most['share'])}")
    return f"In the whole sample, {listing(parts, len(parts))}." if parts else ""


def _coding(sections: Mapping[str, Section]) -> list[Block]:
    tables: list[Table] = []
    for section in sections.values():
        for table in section.tables:
            if table.name == "coding" and all(table.rows != other.rows for other in tables):
                tables.append(replace(table, title=section.title))
    return [Heading("How each predictor was coded"), *tables] if tables else []
