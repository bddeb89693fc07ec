"""A study in the making. A change makes a new one, so tabs stay apart and the browser's Back undoes it."""

import json
import re
import secrets
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from importlib.resources import files
from pathlib import Path

from retest.data.build import build_panel
from retest.data.cells import natural_order
from retest.data.file import DataFile, load_file
from retest.data.layout.columns import columns_of
from retest.data.panel import Panel
from retest.data.raw import RawTable, Wanted
from retest.data.readers import read_table
from retest.data.spec import DataSpec, PanelSpec, for_occasion
from retest.errors import KeyPath, Problem, RefusalError
from retest.page.document import Changes, edited
from retest.page.folder import STUDIES, Folder, named_paths, plain_name
from retest.study.draft import draft_study
from retest.study.draft.entries import Choices, Entry, UndecidedError
from retest.study.draft.text import study_text
from retest.study.file import StudyFile, read_study_file
from retest.study.mapping import study_from
from retest.study.model import Study
from retest.study.plan import plan_study
from retest.study.sources import Sources
from retest.study.validation import validate


@dataclass(frozen=True, eq=False)
class Work:
    """`uploads` are held in memory until they are saved. `guesses` has the keys that rest on each guess.

    If no study could be drafted, `undecided` says why, and `likeliest` by which choices one might be.
    """

    folder: Folder
    file: StudyFile
    uploads: Mapping[str, DataFile]
    is_draft: bool = False
    has_own_questions: bool = True
    guesses: Mapping[str, Sequence[KeyPath]] = field(default_factory=dict)
    left_out: Mapping[str, Entry] = field(default_factory=dict)
    undecided: Sequence[Problem] = ()
    likeliest: Choices | None = None
    id: str = field(default_factory=lambda: secrets.token_hex(6), init=False)

    @cached_property
    def study(self) -> Study:
        """Without its analyses, which are a later step."""
        return validate(Study, self.file.tree | {"analyses": {"": {}}})

    @property
    def files(self) -> dict[Path, bytes]:
        """What saving writes."""
        used = [name for name in named_paths(self.study).values() if name in self.uploads]
        data = {self.file.path.with_name(name): self.uploads[name].content for name in used}
        return data | {self.file.path: self.file.content}

    def changed(self, changes: Changes) -> "Work":
        if not changes:
            return self
        spelt_out = self.study.model_dump(include={"variables", "measures"}, exclude_unset=True)
        content = edited(self.file.content, changes, self.file.tree | study_from(spelt_out).tree)
        return replace(self, file=read_study_file(self.file.path, content))


@dataclass
class Understood:
    """As much as could be read of a study's data, and the problems that stopped the rest."""

    sources: Sources | None = None
    tables: dict[str | None, RawTable] = field(default_factory=dict)
    panel: Panel | None = None
    problems: Sequence[Problem] = ()


@lru_cache(maxsize=3)
def understood(work: Work) -> Understood:
    seen, data = Understood(), work.study.data
    try:
        seen.sources = work.folder.sources(work.file, work.study, work.uploads)
        reading = data.model_dump_json(
            include={"header", "transpose", "delimiter", "short_rows"}, exclude_unset=True
        )
        for when, file in seen.sources.data.items():
            with suppress(RefusalError):  # It may be for a column that the study does not use.
                sheet, encoding = (for_occasion(each, when) for each in (data.sheet, data.encoding))
                seen.tables[when] = _whole_table(file, sheet, encoding, reading)
        if work.undecided:
            raise RefusalError(*work.undecided)
        seen.panel = panel = _panel(work, seen.sources, {})
        plan = plan_study(work.file)
        if used := plan.variables_used():
            panel = _panel(work, seen.sources, used)
        plan.check(panel)
    except RefusalError as refusal:
        seen.problems = [
            replace(each, key=each.key or _key_of_cell(each, work.study)) for each in refusal.problems
        ]
    return seen


def _panel(work: Work, sources: Sources, used: Mapping[str, KeyPath]) -> Panel:
    """Many changes, such as to a guess or a question, leave the data as it was read."""
    spec = {key: entry for key, entry in work.file.tree.items() if key in PanelSpec.model_fields}
    built = _built(json.dumps(spec), tuple(sources.data.items()), tuple(used.items()))
    if isinstance(built, Panel):
        return built
    raise RefusalError(*built)


@lru_cache(maxsize=3)
def _built(
    spec: str, files: tuple[tuple[str | None, DataFile], ...], used: tuple[tuple[str, KeyPath], ...]
) -> Panel | Sequence[Problem]:
    try:
        return build_panel(validate(PanelSpec, json.loads(spec)), dict(files), dict(used))
    except RefusalError as refusal:
        return refusal.problems


def _key_of_cell(problem: Problem, study: Study) -> KeyPath:
    """A fault in a cell comes with no key. It belongs to the entry that reads the column which it cites."""
    readers: dict[KeyPath, Wanted] = {("data",): columns_of((), study.data.keys)}
    readers |= {("measures", name): columns_of([spec], ()) for name, spec in study.measures.items()}
    readers |= {("variables", name): columns_of((), [name]) for name in study.variables}
    cited = re.search("column '(.*?)'[,.:]", problem.text)
    return next((key for key, columns in readers.items() if cited and cited[1] in columns), ())


@lru_cache(maxsize=4)
def _whole_table(file: DataFile, sheet: str | None, encoding: str | None, reading: str) -> RawTable:
    stated = json.loads(reading)
    wanted = Wanted(frozenset(), [re.compile(".*")], DataSpec.model_construct(path="", **stated))
    return read_table(file, wanted if stated else None, sheet=sheet, encoding=encoding)


def previewed(file: DataFile) -> RawTable:
    """A file with no word on how to read it, as a draft needs it too."""
    return _whole_table(file, None, None, "{}")


def from_folder(folder: Folder, path: Path) -> Work:
    path = folder.inside(path)
    if path.suffix.lower() in STUDIES:
        return _opened(Work(folder, read_study_file(path), {}))
    return drafted(folder, path, [load_file(path)], {}, Choices())


def from_uploads(folder: Folder, given: Sequence[DataFile]) -> Work:
    """Exports, one for each occasion, or a study with or without its exports."""
    named = {plain_name(file.name): file.content for file in given}
    uploads = {name: DataFile(name, named[name]) for name in sorted(named, key=natural_order)}
    studies = [uploads.pop(name) for name in named if name.lower().endswith(STUDIES)]
    if len(studies) > 1 or len(named) < len(given) or not any(named):
        raise RefusalError(
            "Choose one export, or one for each occasion with names that differ, or one study."
        )
    if not studies:
        return drafted(folder, folder.root / next(iter(uploads)), list(uploads.values()), uploads, Choices())
    work = _opened(Work(folder, read_study_file(folder.root / studies[0].name, studies[0].content), uploads))
    changes: Changes = {
        ("data", "path", *filter(None, [when])): plain_name(path)
        for when, path in named_paths(work.study).items()
        if path not in uploads and plain_name(path) in uploads
    }
    return work.changed(changes)


def examples() -> dict[str, StudyFile]:
    bundled = sorted(Path(str(file)) for file in files("retest.configs").iterdir())
    return {path.stem: read_study_file(path) for path in bundled if path.suffix in STUDIES}


def from_example(folder: Folder, study: StudyFile) -> Work:
    name = plain_name(study.tree["data"]["path"])
    data = DataFile(name, files("retest.data_examples").joinpath(name).read_bytes())
    return from_uploads(folder, [DataFile(study.path.name, study.content), data])


def _opened(work: Work) -> Work:
    """A study whose keys are wrong has no controls, so it is refused with its lines."""
    with work.file.locating():
        _ = work.study
    return work


def drafted(
    folder: Folder,
    beside: Path,
    exports: Sequence[DataFile],
    uploads: Mapping[str, DataFile],
    choices: Choices,
) -> Work:
    path = beside.with_suffix(".yaml")
    try:
        draft = draft_study(exports, Path(), choices, previewed)
    except RefusalError as refusal:
        for export in exports:  # No choice helps with a file that cannot be read.
            previewed(export)
        names = {f"T{number}": export.name for number, export in enumerate(exports, start=1)}
        data = {"path": names if len(names) > 1 else names["T1"], "id": choices.id or "", **choices.facets}
        likeliest = refusal.likeliest if isinstance(refusal, UndecidedError) else None
        work = Work(folder, study_from({"data": data}, path), uploads, undecided=refusal.problems)
    else:
        likeliest = draft.likeliest
        file, left_out = (
            read_study_file(path, study_text(draft).encode()),
            {m.name: m.entry for m in draft.left_out},
        )
        work = Work(folder, file, uploads, guesses=draft.guesses, left_out=left_out)
    return replace(work, is_draft=True, has_own_questions=False, likeliest=likeliest)
