"""What was understood of the data, as controls, and the study that follows when they are changed."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from retest.data.account import Account
from retest.data.cells import cell_key, cell_text, is_blank, natural_order
from retest.data.file import DataFile
from retest.data.layout.columns import columns_of, find_slots
from retest.data.panel import Coded, Measure
from retest.data.spec import ITEM, MeasureSpec, ScoreSpec, VariableSpec
from retest.errors import KeyPath, Problem, RefusalError
from retest.page.controls import Control, Form, Group, name_of
from retest.page.document import Changes
from retest.page.folder import named_paths
from retest.page.work import Work, drafted, previewed, understood
from retest.results.formatting import listing
from retest.study.draft import draft_study
from retest.study.draft.analyses import analyses
from retest.study.draft.entries import Choices, Entry
from retest.study.draft.names import free_name
from retest.study.review import measure_line

_LEVELS = {
    "binary": "Binary: yes or no",
    "nominal": "Nominal: categories in no order",
    "ordinal": "Ordinal: categories in order",
    "continuous": "Continuous: an amount",
}
_FACETS = ("occasion", "rater", "item")
_PAIR, _ASIDE = ("pair",), ("pair", "aside")
_DESIGN = {"count": "Count, in a frequency table", "weight": "Survey weight", "stratum": "Survey stratum"}
_MOST_ORDERED = 20


def groups(work: Work) -> list[Group]:
    study = work.study
    report = [
        Control(("title",), "Title", "text", study.title),
        Control(("report", "author"), "Author", "text", study.report.author),
        Control(("report", "client"), "Client", "text", study.report.client),
    ]
    keys = {"id": listing(study.data.ids)} | {key: getattr(study.data, key) for key in _FACETS}
    rows = "; ".join(f"{key}: {name}" for key, name in keys.items() if name) or "no id"
    entries = (names for each in study.measures.values() for names in each.entries().values())
    patterns = {text: text.replace(ITEM, "…") for names in entries for text in names if ITEM in text}
    return [
        Group(("data",), "Rows", rows, list(_rows(work))),
        *(_measure(work, name, spec, patterns) for name, spec in study.measures.items()),
        Group(_PAIR, "Pair columns", "add a question that was asked more than once", list(_pairs(work))),
        Group(
            ("variables",),
            "Groups and predictors",
            listing(list(study.variables), 12),
            list(_variables(work)),
        ),
        Group(("report",), "Heading of the report", study.title or "", report),
    ][: 2 if work.undecided else None]


def _rows(work: Work) -> Iterator[Control]:
    data, seen = work.study.data, understood(work)
    paths = named_paths(work.study)
    offered = {name: name for name in (*paths.values(), *work.uploads)}
    for when, path in paths.items() if len(offered) > 1 else ():
        yield Control(
            ("data", "path", *filter(None, [when])), f"File for {when or 'the study'}", "one", path, offered
        )
    if (table := seen.tables.get(None)) and table.other_sheets:
        sheets = {name: name for name in (table.sheet or "", *table.other_sheets)}
        yield Control(("data", "sheet"), "Sheet", "one", data.sheet or table.sheet, sheets)
    anew = " Changing it drafts anew." if work.is_draft and not work.undecided else ""
    for key in _FACETS:
        hint = f"Only if each {key} has its own row.{anew}"
        yield Control(("data", key), f"Column that tells the {key}", "one", getattr(data, key), hint=hint)
    yield Control(("data", "id"), "Id", "ordered", data.ids)
    if work.undecided:
        return
    yield Control(
        ("data", "missing"), "Missing codes, in every column", "list", data.missing, hint="Such as 98, 99."
    )
    unit = data.unit and data.unit.one
    yield Control(
        ("data", "unit"), "What is measured, if not people", "text", unit, hint="Such as essay or knee."
    )
    for key, label in _DESIGN.items():
        yield Control(("data", key), label, "one", getattr(data, key))
    yield Control(("data", "cluster"), "Survey cluster", "ordered", data.clusters)
    if data.occasions:
        yield _order(("data", "occasions"), "Occasions, in order of time", data.occasions, {})


def _order(key: KeyPath, label: str, given: list[str] | dict[str, str], names: dict[str, str]) -> Control:
    """`names` are the codes that may be put in order, if none are `given`, with their labels."""
    labels = given if isinstance(given, dict) else {}

    def write(sent: list[str]) -> Changes:
        is_labelled = labels and len(set(sent)) == len(sent)  # A mapping would hide a repeat.
        return {key: ({code: labels[code] for code in sent} if is_labelled else sent) or None}

    options = {code: labels.get(code) or names.get(code, code) for code in given or names}
    return Control(key, label, "ordered", given, options, write=write, starts_row=True)


def _scale(key: KeyPath, spec: MeasureSpec | VariableSpec, coded: Coded | None, label: str) -> Control:
    def write(sent: list[str]) -> Changes:
        changes: Changes = {(*key, "categories"): None} if sent == ["continuous"] else {}
        return changes | {(*key, "level"): sent[0] if sent else None}

    unstated = {} if spec.level else {"": f"As in the file{f': {coded.level}' if coded else ''}"}
    return Control((*key, "level"), label, "one", spec.level, unstated | _LEVELS, write=write)


def _measure(work: Work, name: str, spec: MeasureSpec, patterns: dict[str, str]) -> Group:
    key, panel = ("measures", name), understood(work).panel
    coded = panel.measures[name] if panel else None
    controls = [
        _scale(key, spec, coded, "Level"),
        Control((*key, "missing"), "Missing codes", "list", spec.missing, hint="Besides the file's own."),
        Control((*key, "label"), "Name in the report", "text", spec.label),
        *_columns(work, name, spec, patterns),
    ]
    if spec.valid or not coded:
        controls.append(
            Control((*key, "valid"), "Valid answers that look like missing codes", "list", spec.valid)
        )
    if spec.categories or (spec.level in ("binary", "ordinal") and not spec.split):
        names = dict(zip(coded.codes, coded.categories, strict=False)) if coded else _cells(work, spec)
        label = "Categories: no, then yes" if spec.level == "binary" else "Categories, in order"
        order = _order((*key, "categories"), label, spec.categories or list(names if coded else ()), names)
        controls += [order] * (0 < len(order.options or ()) <= _MOST_ORDERED)
    scores = {own: score for own, score in work.study.scores.items() if score.source == name}
    if not scores and coded and len(coded.items) > 1 and coded.level != "nominal":
        scores = {free_name(f"{name}_total", [*work.study.measures, *work.study.scores]): ScoreSpec()}
    for own, score in scores.items():
        controls += _score(own, score, name, spec, coded)
    gone: Changes = dict.fromkeys([key, *(("scores", own) for own in scores)])
    controls.append(Control((*key, "keep"), "Leave this measure out", "tick", write=lambda _: gone))
    about = measure_line(coded).removeprefix(f"{name}: ") if coded else spec.level
    about += "".join(f"; score: {own}" for own, score in scores.items() if score.source)
    return Group(key, name, about, controls)


def _cells(work: Work, spec: MeasureSpec) -> dict[str, str]:
    """The answers to a measure that could not be coded, as for want of their order."""
    wanted, tables = columns_of([spec], ()), understood(work).tables.values()
    columns = [column for table in tables for column in table.columns if column.name in wanted]
    found = {
        cell_key(cell): cell_text(cell) for column in columns for cell in column.cells if not is_blank(cell)
    }
    return {text: text for text in sorted(found.values(), key=natural_order)}


def _columns(work: Work, name: str, spec: MeasureSpec, patterns: dict[str, str]) -> Iterator[Control]:
    keys = {place: ("measures", name, *spec.key_of(*place)) for place in spec.entries()}
    for place, names in spec.entries().items():
        label = "Columns" + (f" for {' at '.join(filter(None, place))}" if any(place) else "")
        is_pattern = any(each in patterns for each in names)
        yield Control(
            keys[place], label, "one" if is_pattern else "ordered", names, patterns if is_pattern else None
        )

    def one_by_one(_: list[str]) -> Changes:
        slots = find_slots(name, work.study, understood(work).tables, Account())
        items = list(dict.fromkeys(slot.item or "" for slot in slots))
        return ({} if spec.items else {("measures", name, "items"): items}) | {
            key: [slot.column.name for slot in slots if (slot.rater, slot.occasion) == place]
            for place, key in keys.items()
        }

    if None in understood(work).tables and any(patterns.keys() & names for names in spec.entries().values()):
        yield Control(
            ("measures", name, "items"), "List the columns, to pair them one by one", "tick", write=one_by_one
        )


def _score(
    name: str, score: ScoreSpec, source: str, spec: MeasureSpec, coded: Measure | None
) -> Iterator[Control]:
    key, kinds = ("scores", name), {"sum": "The sum of the items", "mean": "The mean of the items"}

    def write(sent: list[str]) -> Changes:
        return {(*key, kind): source if kind in sent else None for kind in kinds} if sent else {key: None}

    kind = next((kind for kind in kinds if getattr(score, kind)), None)
    yield Control(key, f"Score: {name}", "one", kind, {"": "No score"} | kinds, write=write, starts_row=True)
    items = {item: coded.numbered(item) for item in coded.items if item} if coded else {}
    items = {item: label for item, label in items.items() if item in (score.items or items)}
    counts = {"": "All of them"} | {str(n): f"At least {n}" for n in range(len(items) - 1, 0, -1)}
    yield Control((*key, "min_answered"), "Items needed for a score", "one", score.min_answered, counts)
    if spec.level == "continuous":
        ends = [f"{end:g}" for end in score.range or ()]
        yield Control(
            (*key, "range"), "Lowest and highest possible answer", "list", ends, hint="Such as 0, 10."
        )
    yield Control((*key, "reverse"), "Reversed items", "some", score.reverse, items)


def _pairs(work: Work) -> Iterator[Control]:
    yield Control(_PAIR, "The columns of one question, in order of time", "ordered")
    if aside := {name: name for name in work.left_out if name not in work.study.measures}:
        yield Control(_ASIDE, "Bring in what the draft left out", "some", None, aside)


def _variables(work: Work) -> Iterator[Control]:
    panel, declared = understood(work).panel, work.study.variables
    for name, spec in declared.items():
        level = _scale(("variables", name), spec, panel.variables[name] if panel else None, name)
        yield replace(level, key=("variables", name))

    def add(sent: list[str]) -> Changes:
        return {("variables", name): {} for name in sent if name not in declared}

    def drop(sent: list[str]) -> Changes:
        return {("variables", name): None for name in sent}

    yield Control(("variables", "", "add"), "Add columns", "ordered", write=add, starts_row=True)
    if names := {name: name for name in declared}:
        yield Control(("variables", "", "drop"), "Leave out", "some", None, names, write=drop)


def applied(work: Work, form: Form) -> Work:
    changes = {
        k: v for group in groups(work) for each in group.controls for k, v in each.changes(form).items()
    }
    pair, brought = changes.pop(_PAIR, None), changes.pop(_ASIDE, ())
    if isinstance(pair, str):
        raise RefusalError(Problem("Pick a column for each occasion: two or more.", _PAIR))
    new = work.changed(changes | _unconfirmed(work, changes, form))
    data = new.study.data
    choices = Choices(tuple(data.ids), data.occasion, data.rater, data.item, (pair,) if pair else ())
    if work.likeliest and form("likeliest"):
        return _redrafted(new, work.likeliest)
    if work.is_draft and (
        any(("data", key) in changes for key in _FACETS) or (work.undecided and (changes or pair))
    ):
        return _redrafted(new, choices)
    for name in brought:
        new = _with_measure(new, name, work.left_out[name])
    new = _with_pair(new, choices) if pair else new
    return new if new is work or new.has_own_questions else _with_usual_questions(new)


def _unconfirmed(work: Work, changes: Changes, form: Form) -> Changes:
    """A guess goes when it is confirmed, or when all that rested on it has been changed."""

    def is_changed(key: KeyPath) -> bool:
        keys = [key, (*key[:2], "reverse")]  # A guess about a sum says which items are reversed.
        return any(
            each[: len(other)] == other or (len(each) > 2 and other[:3] == each)
            for each in keys
            for other in changes
        )

    left = [
        guess
        for guess in work.study.guesses
        if not (form("confirm") or form(name_of(("guesses", guess))))
        and not (guess in work.guesses and all(map(is_changed, work.guesses[guess])))
    ]
    return {} if left == work.study.guesses else {("guesses",): left or None}


def _exports(work: Work) -> Sequence[DataFile]:
    return list(dict.fromkeys(work.folder.sources(work.file, work.study, work.uploads).data.values()))


def _redrafted(work: Work, choices: Choices) -> Work:
    return drafted(work.folder, work.file.path, _exports(work), work.uploads, choices)


def _with_pair(work: Work, choices: Choices) -> Work:
    """The measure that a draft makes of the pair joins the study."""
    try:
        draft = draft_study(_exports(work), Path(), choices, previewed)
    except RefusalError as refusal:
        raise RefusalError(*(Problem(problem.text, _PAIR) for problem in refusal.problems)) from None
    for own, entry in [*draft.sections["measures"].items(), *((m.name, m.entry) for m in draft.left_out)]:
        if choices.pair[0][0] in columns_of([MeasureSpec(**entry.values)], ()):
            return _with_measure(work, free_name(own, [*work.study.measures, *work.study.scores]), entry)
    raise RefusalError(Problem("These columns cannot be read as answers to one question.", _PAIR))


def _with_measure(work: Work, name: str, entry: Entry) -> Work:
    """Its guesses take the place of one that said it was left out."""
    guesses = {f"{name}: {guess}": [("measures", name, key)] for key, guess in entry.guesses.items()}
    kept = [guess for guess in work.study.guesses if not guess.startswith(f"{name}: ")]
    new = work.changed({("measures", name): entry.values, ("guesses",): [*kept, *guesses] or None})
    return replace(new, guesses={**work.guesses, **guesses}, likeliest=None)


def _with_usual_questions(work: Work) -> Work:
    """Until the user chooses, the questions are those that a draft asks of these measures."""
    if not (work.study.measures and (panel := understood(work).panel)):
        return work
    scores = {name: Entry({"sum": score.source}) for name, score in work.study.scores.items()}
    measures = [panel.measures[name] for name in work.study.measures]
    usual = {name: entry.values for name, entry in analyses(measures, scores, []).items()}
    return work if usual == work.file.tree.get("analyses") else work.changed({("analyses",): usual})
