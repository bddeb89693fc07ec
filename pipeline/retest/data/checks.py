"""What is wrong with a study file's description of its data, whatever the files hold."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from retest.data.cells import cell_text, folded
from retest.data.spec import ITEM, DataSpec, MeasureSpec, PanelSpec, ScaleSpec, ScoreSpec
from retest.errors import KeyPath, Problem, near_name
from retest.results.formatting import listing


def spec_problems(spec: PanelSpec) -> Iterator[Problem]:
    yield from _row_problems(spec.data)
    yield from _data_problems(spec.data)
    yield from _design_problems(spec.data)
    yield from _date_problems(spec.data)
    for name, variable in spec.variables.items():
        yield from _category_problems(variable, variable.level, ("variables", name, "categories"))
    for name, measure in spec.measures.items():
        yield from _category_problems(measure, measure.level, ("measures", name, "categories"))
        yield from _repeats(measure.items or (), ("measures", name, "items"))
        yield from _entry_problems(measure, spec.data, ("measures", name))
        yield from _column_problems(measure, spec.data, ("measures", name))
        if measure.range and measure.level != "continuous":
            yield Problem("the categories give the range. Remove this.", ("measures", name, "range"))
        if measure.split:
            yield from _split_problems(measure, spec.data, ("measures", name, "split"))
    for name, score in spec.scores.items():
        yield from _score_problems(name, score, spec)


def _row_problems(data: DataSpec) -> Iterator[Problem]:
    per_occasion = data.path if isinstance(data.path, dict) else {}
    several_rows = {"path": per_occasion, "occasion": data.occasion, "rater": data.rater, "item": data.item}
    for key in (key for key, given in several_rows.items() if given):
        if data.count:
            text = "this cannot go with 'count': a frequency table has all of a person's answers in one row."
            yield Problem(text, ("data", key))
        elif not data.id:
            text = "a person has several rows, so add 'id': the column that tells people apart."
            if data.transpose:
                text = "once transposed, the first column names the columns. Give those under the measure."
            yield Problem(text, ("data", key))
    if data.unordered and (per_occasion or data.occasion or data.rater):
        text = "repeats in no order have no occasions or raters. Remove this, or those."
        yield Problem(text, ("data", "unordered"))


def _data_problems(data: DataSpec) -> Iterator[Problem]:
    per_occasion = data.path if isinstance(data.path, dict) else {}
    if not data.path:
        yield Problem("this names no file. Give the data file.", ("data", "path"))
    if per_occasion and data.occasion:
        yield Problem("the files tell the occasion. Remove this, or give one file.", ("data", "occasion"))
    if data.occasions and not data.occasion:
        text = "this orders the values of a column. Name that with 'occasion', or remove this."
        yield Problem(text, ("data", "occasions"))
    for key, each in {"sheet": data.sheet, "encoding": data.encoding}.items():
        if isinstance(each, dict) and not each.keys() <= per_occasion.keys():
            yield Problem("one for each occasion needs the same occasions under 'path'.", ("data", key))
    yield from _repeats(data.ids, ("data", "id"))
    yield from _repeats(data.occasions or (), ("data", "occasions"))
    if isinstance(data.occasions, dict):
        yield from _repeats(data.occasions.values(), ("data", "occasions"))


def _date_problems(data: DataSpec) -> Iterator[Problem]:
    key, files = ("data", "dates"), data.path if isinstance(data.path, dict) else {}
    if isinstance(data.dates, str) and not (data.occasion or files):
        yield Problem("give each occasion's column of dates, as in {T1: date_1, T2: date_2}.", key)
    elif isinstance(data.dates, dict) and data.occasion:
        yield Problem("the rows tell the occasion, so give the one column of dates.", key)
    elif isinstance(data.dates, dict) and files and not data.dates.keys() <= files.keys():
        yield Problem("one for each occasion needs the same occasions under 'path'.", key)


def _design_problems(data: DataSpec) -> Iterator[Problem]:
    if data.count and (data.weight or data.stratum or data.cluster):
        yield Problem(
            "a frequency table cannot hold a survey's design. Give a row for each person.", ("data", "count")
        )
    if data.replicates and not data.weight:
        yield Problem("add 'weight', the column of full-sample weights.", ("data", "replicates"))
    if data.replicates and (data.stratum or data.cluster):
        text = "these already allow for strata and clusters. Remove either them, or 'stratum' and 'cluster'."
        yield Problem(text, ("data", "replicates"))


def _category_problems(scale: ScaleSpec, level: str | None, key: KeyPath) -> Iterator[Problem]:
    if scale.categories and level == "continuous":
        yield Problem("a continuous scale has no categories. Remove them, or use 'level: ordinal'.", key)
    yield from _repeats(scale.categories or (), key, cell_text)


def _split_problems(measure: MeasureSpec, data: DataSpec, key: KeyPath) -> Iterator[Problem]:
    if measure.level != "binary" or measure.categories:
        yield Problem("each option is ticked or not. Use 'level: binary', with no 'categories'.", key)
    if data.item or any(len(names) > 1 or ITEM in "".join(names) for names in measure.entries().values()):
        yield Problem("the options are the items, so give one column for each occasion, and no 'item'.", key)


def _repeats(names: Iterable[str], key: KeyPath, spelt: Callable[[str], str] = folded) -> Iterator[Problem]:
    for name, times in Counter(map(spelt, names)).items():
        if not name:
            yield Problem("one of these is empty. Fill it in or remove it.", key)
        elif times > 1:
            yield Problem(f"'{name}' is given {times} times. Give each one once.", key)


def _entry_problems(measure: MeasureSpec, data: DataSpec, key: KeyPath) -> Iterator[Problem]:
    entries, whole = measure.entries(), (*key, *measure.key_of(None, None))
    raters, occasions = ({place[at] for place in entries} for at in (0, 1))
    if (measure.columns is None) == (measure.raters is None):
        yield Problem("give either 'columns' or 'raters'.", key)
    elif (
        not entries or not all(names and all(names) for names in entries.values()) or "" in raters | occasions
    ):
        yield Problem("something is empty here. Give a column, a list of columns or a pattern.", whole)
    elif measure.raters and (data.rater or data.unordered):
        yield Problem(
            f"this cannot go with '{'rater' if data.rater else 'unordered'}'. Use 'columns'.", whole
        )
    elif None in occasions and len(occasions) > 1:
        yield Problem("some raters have occasions and some have none. Give each rater's occasions.", whole)
    elif data.unordered and None in occasions and not data.id:
        yield Problem("give a column for each repeat, as in {1: a, 2: b}, or add 'id' under 'data'.", whole)
    if data.occasion and None not in occasions:
        yield Problem("the rows tell the occasion, so give the columns with no occasions above them.", whole)


def _column_problems(measure: MeasureSpec, data: DataSpec, key: KeyPath) -> Iterator[Problem]:
    for (rater, occasion), names in measure.entries().items():
        here = (*key, *measure.key_of(rater, occasion))
        has_pattern = any(ITEM in name for name in names)
        if data.item and (has_pattern or len(names) > 1):
            yield Problem("the rows tell the item, so give the one column that holds the answer.", here)
        elif has_pattern and len(names) > 1:
            yield Problem(f"a pattern with {ITEM} stands alone. Give either it or a list of columns.", here)
        if occasion and isinstance(data.path, dict) and occasion not in data.path:
            known = listing(list(data.path), 12, "or")
            yield Problem(f"'{occasion}' has no file under 'path'. Use {known}.", here)


def _score_problems(name: str, score: ScoreSpec, spec: PanelSpec) -> Iterator[Problem]:
    key, source = ("scores", name), score.source
    source_key = (*key, "sum" if score.sum else "mean")
    if name in spec.measures:
        yield Problem(f"'{name}' is already a measure. Give the score another name.", key)
    elif not source or (score.sum and score.mean):
        yield Problem("give either 'sum' or 'mean', with the name of a measure.", key)
    elif source not in spec.measures:
        hint = near_name(source, spec.measures) or " Define it under 'measures'."
        yield Problem(f"there is no measure '{source}'.{hint}", source_key)
    elif spec.measures[source].level == "nominal":
        text = f"the codes of '{source}' are nominal and cannot be added. Change its 'level' if they can."
        yield Problem(text, source_key)
    elif (
        score.reverse
        and not (score.range or spec.measures[source].range)
        and spec.measures[source].level == "continuous"
    ):
        text = "to reverse continuous items, give the ends of their scale, as in range: [0, 100]."
        yield Problem(text, (*key, "reverse"))
