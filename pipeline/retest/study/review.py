"""What was understood of a study and its data, and what would go wrong, without fitting anything."""

from collections.abc import Iterator

from retest.analyses.options import Needs, OccasionOptions, Options
from retest.analyses.sample.attendance import attendance, people_table
from retest.data.cells import cell_text
from retest.data.panel import Coded, Measure, Panel, Variable
from retest.data.people.where import in_words
from retest.render.text import printable
from retest.results.formatting import count, counted, listing
from retest.results.words import speaking, worded, words
from retest.study.plan import Plan

_ATTENDANCE = {
    "retested": "with answers $on two or more $occasions",
    "not_retested": "with answers $on one $occasion only",
    "no_answers": "with no answer",
}


def review(plan: Plan, panel: Panel) -> str:
    with speaking(panel.words.across(panel.across)):
        return _review(plan, panel)


def _review(plan: Plan, panel: Panel) -> str:
    trouble = [
        f"{name}: {text}" for name, options in plan.analyses.items() for text in obstacles(panel, options)
    ]
    parts = {
        worded("$People"): list(_people_lines(panel)),
        "Measures": [line for measure in panel.measures.values() for line in _measure_lines(panel, measure)],
        "Variables": [_variable_line(panel, variable) for variable in panel.variables.values()],
        "Left out": list(_left_out_lines(panel)),
        "How the data was read": panel.remarks,
        "Please check": [note.text for note in panel.doubts],
        "Analyses": [_analysis_line(name, options) for name, options in plan.analyses.items()],
        "What would go wrong": trouble,
    }
    blocks = ["\n  ".join([heading, *lines]) for heading, lines in parts.items() if lines]
    verdict = (
        "The study will run, but without the results named above."
        if trouble
        else "The study is ready to run."
    )
    return printable("\n\n".join([*blocks, verdict]))


def measure_line(measure: Measure) -> str:
    items = f"{counted(len(measure.items), 'item')}, " if len(measure.items) > 1 else ""
    told = {kind: listing(list(dict.fromkeys(names))) for kind, names in measure.facets.items()}
    when = " ".join(f"{'by' if kind == 'rater' else 'at'} {names}" for kind, names in told.items())
    when = when or f"up to {len(measure.occasions)} times in no order"
    when = when if len(measure.occasions) > 1 or "rater" in told else "on one occasion"
    return f"{measure.name}: {items}{_scale(measure)}, {when}"


def obstacles(panel: Panel, options: Options) -> Iterator[str]:
    """Why an analysis would give no result for a measure, as far as that shows before fitting."""
    panel = (
        OccasionOptions.narrow(options, panel)
        if isinstance(options, OccasionOptions)
        else options.narrow(panel)
    )
    yield from filter(None, [options.ignores_design(panel)])
    for measure in panel.measures.values():
        if obstacle := _measure_obstacle(measure, options.needs):
            yield obstacle
    if not (covered := options.covered(panel)).any():
        yield "nobody meets its 'where'. Check the values."
        return
    for name in dict.fromkeys(name for key, name in options.variables_used() if key != "where"):
        variable = panel.variables[name]
        values = variable.values[covered][variable.answered[covered]]
        if not len(values):
            yield f"nobody has a value of {variable.name}. Check its column and its missing codes."
        elif values.min() == values.max():
            yield f"{variable.name} is the same for everyone, so it compares nothing. Leave it out."


def _measure_obstacle(measure: Measure, needs: Needs) -> str | None:
    name = measure.name
    if reason := needs.unmet(measure):
        return reason
    if not (answered := measure.answered).any():
        return f"nobody has an answer to {name}. Check its columns and its missing codes."
    if all(item.sum(axis=1).max() < needs.occasions for item in answered.swapaxes(0, 1)):
        return f"nobody answered {name} on two occasions. Check its columns, and that people keep their ids."
    return None


def _people_lines(panel: Panel) -> Iterator[str]:
    yield f"{count(panel.sample.people())} read"
    for row in people_table(panel, attendance(panel)).rows:
        if row["quantity"] in _ATTENDANCE and (row["n"] or row["quantity"] == "retested"):
            yield f"{count(row['n'])} {worded(_ATTENDANCE[row['quantity']])}"


def _measure_lines(panel: Panel, measure: Measure) -> Iterator[str]:
    yield measure_line(measure)
    if len(measure.items) > 1:
        yield f"  items: {listing([item or '' for item in measure.items])}"
    people = panel.sample.counts @ measure.present
    answering = [
        f"{count(n)} {'from' if measure.across == 'rater' else 'at'} {occasion}"
        for n, occasion in zip(people, measure.occasions, strict=True)
    ]
    yield f"  {words().people} with answers: {listing(answering) if len(answering) > 1 else count(people[0])}"


def _variable_line(panel: Panel, variable: Variable) -> str:
    absent = panel.sample.people(~variable.answered.any(axis=(1, 2)))
    return f"{variable.name}: {_scale(variable)}" + (f", missing for {counted(absent)}" if absent else "")


def _scale(coded: Coded) -> str:
    if coded.level == "binary":
        return f"binary (the event is {coded.categories[1]})"
    if coded.level != "continuous":
        return f"{coded.level} ({listing(coded.categories, 7) or 'no categories'})"
    values = coded.values[coded.answered]
    return (
        f"continuous ({cell_text(values.min())} to {cell_text(values.max())})"
        if len(values)
        else "continuous"
    )


def _left_out_lines(panel: Panel) -> Iterator[str]:
    for each in panel.left_out:
        unit = None if each.unit == "people" else each.unit.removesuffix("s")
        yield f"{f'{each.name}: ' if each.name else ''}{counted(each.count, unit)} ({each.reason})"


def _analysis_line(name: str, options: Options) -> str:
    subjects = [used for _, used in options.measures_used()] or [used for _, used in options.variables_used()]
    parts = [f"{name}: {options.type} of {listing(subjects)}", *([f"by {options.by}"] if options.by else [])]
    return ", ".join([*parts, *(f"where {in_words(*each)}" for each in options.where.items())])
