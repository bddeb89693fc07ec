"""Population-averaged and person-specific effects side by side, where a study fits both models."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace

from retest.analyses.models.options import ModelOptions
from retest.analyses.models.sizes import quotable
from retest.analyses.options import Options
from retest.results.columns import NOTE, limits
from retest.results.formatting import number, ratio
from retest.results.report import Prose, Section
from retest.results.tables import Column, Kind, Row, Table
from retest.results.words import USUAL, worded, words
from retest.stats.models.coding import hierarchy

_MOST_ROWS_SHOWN = 16
_ALIKE = (
    "In a linear model, a difference between groups as a whole is also the difference for $a_person, so the "
    "two models estimate the same effects. They part only in how they weigh the values. Quote the GLMM if "
    "values are missing, since it stays right when those $who drop out had higher or lower values before."
)


def _values(kind: Kind) -> tuple[Column, ...]:
    return (
        Column("population", "Population-averaged (GEE)", kind),
        *limits(kind, "population"),
        Column("person", "$Person-specific (GLMM)", kind),
        *limits(kind, "person"),
        NOTE,
    )


def compare_models(sections: dict[str, Section], analyses: Mapping[str, Options]) -> dict[str, Section]:
    """The sections, with a `comparison` table in each glmm for which there is a gee of the same model."""
    models = {
        name: _model(options)
        for name, options in analyses.items()
        if isinstance(options, ModelOptions) and sections[name].tables
    }
    populations = {model: name for name, model in reversed(models.items()) if analyses[name].type == "gee"}
    compared = {
        name: _with_comparison(sections[name], sections[populations[model]])
        for name, model in models.items()
        if analyses[name].type == "glmm" and model in populations
    }
    return sections | compared


def _model(options: ModelOptions) -> tuple[object, ...]:
    """What two analyses must share. Both must allow for the items, as fixed or as random, or neither."""
    random = {("item",)} if "item" in (getattr(options, "random", None) or ()) else set()
    terms = frozenset(map(frozenset, {*hierarchy(options.terms), *random}))
    return (
        options.measure,
        frozenset(options.occasions or ()),
        frozenset(options.raters or ()),
        options.by,
        repr(options.where),
        terms,
    )


def _with_comparison(person: Section, population: Section) -> Section:
    names = {table.name for table in person.tables}
    linear = "effects" in names
    effects, others = (each.table("effects" if linear else "odds_ratios") for each in (person, population))
    groups, comparison, values = effects.keys[:-2], effects.values[0], _values(effects.values[2].kind)
    rows = list(_rows(effects, others))
    if not any(None not in (row["population"], row["person"]) for row in rows):
        return person
    title = f"Population-averaged and $person-specific {effects.title.lower()}"
    stored = Table("comparison", title, effects.keys, (comparison, *values)).fill(rows)
    shown = replace(stored, keys=(*groups, comparison), values=stored.values[1:])
    # The GEE's section has told which predictors matter, so only the opening prose stays unfolded.
    own = len(person.body) if groups else 2 if linear or "shares" in names else 1
    body = [*person.body[:own], Prose(worded(_ALIKE if linear else _why(stored, person.table("fit"))))]
    return replace(
        person,
        tables=[*person.tables, stored],
        body=[*body, shown] if len(rows) <= _MOST_ROWS_SHOWN else body,
        detail=[*person.body[own:], *person.detail],
    )


def _rows(person: Table, population: Table) -> Iterator[Row]:
    names = [*(key.name for key in person.keys), "comparison"]
    others = {tuple(row[name] for name in names): row for row in population.rows}
    for row in person.rows:
        if other := others.get(tuple(row[name] for name in names)):
            both = {name: row[name] for name in names} | {"note": row["note"] or other["note"]}
            for side, source in (("population", other), ("person", row)):
                both |= {
                    side: source["estimate"],
                    f"{side}_low": source["ci_low"],
                    f"{side}_high": source["ci_high"],
                }
            yield both


def _why(comparison: Table, fit: Table) -> str:
    text = (
        "The two models answer different questions. The GEE compares groups as a whole. The GLMM compares "
        f"answers at the same {'personal' if words().people == USUAL.people else 'underlying'} tendency to "
        "give them"
    )
    sds = [row["estimate"] or 0 for row in fit.rows if row["quantity"] in ("subject_sd", "subject_item_sd")]
    if not any(sds):
        return f"{text}. $People do not differ in that tendency here, so the odds ratios nearly agree."
    text += ", and the more $people differ in it, the further its odds ratios lie from 1"
    rows = [
        row for row in comparison.rows if quotable(*(row[column.name] for column in comparison.values[1:-1]))
    ]
    if len(fit.where(quantity="subject_sd").rows) == 1 and rows:
        row = max(rows, key=lambda row: max(row["person_low"], 1 / row["person_high"]))
        text += (
            f": with {'an' if len(sds) == 1 else 'a combined'} SD of {number(math.hypot(*sds))}, "
            f"{ratio(row['population'])} becomes {ratio(row['person'])} "
            f"({row['comparison']})"
        )
    return f"{text}. Quote the GEE for statements about groups, and the GLMM for statements about $a_person."
