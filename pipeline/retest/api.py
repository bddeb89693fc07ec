"""The Python interface. Importing it is quick: the pipeline loads when a study is run."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from retest.errors import Problem, RefusalError
from retest.render.text import for_terminal

if TYPE_CHECKING:
    import pandas as pd

    from retest.results.report import Finding, Note, Report, Status
    from retest.study.sources import Sources

    Export = pd.DataFrame | str | PathLike[str]


@contextmanager
def _refusing_safely() -> Iterator[None]:
    """A refusal quotes cells, and Python prints it as it is."""
    try:
        yield
    except RefusalError as refusal:
        refusal.problems = refusal.args = tuple(
            Problem(for_terminal(p.text), p.key) for p in refusal.problems
        )
        raise


def analyse(
    data: Export | Sequence[Export], study: Mapping[str, Any] | str | PathLike[str] | None = None
) -> StudyReport:
    """The report of a study on this data, with nothing written.

    `data` is a DataFrame or a path, or a list with one for each occasion. `study` is a mapping with the keys
    of a study file, the path of one, or None for a draft. Raises RefusalError if either is refused.
    """
    from retest.in_memory import sources_of

    with _refusing_safely():
        return _analysed(sources_of(data, study))


def draft(
    data: Export | Sequence[Export],
    *,
    id: str | Sequence[str] = (),
    occasion: str | None = None,
    rater: str | None = None,
    item: str | None = None,
    pair: Sequence[str] | Sequence[Sequence[str]] = (),
) -> dict[str, Any]:
    """The study that `retest init` would draft, ready to edit and pass to `analyse`. Check its `guesses`.

    The keywords name columns, as the options of `retest init` do. `pair` is one question's columns, or a list
    of those. Raises RefusalError if nothing can be drafted, with the likeliest keywords if there are any.
    """
    from retest.in_memory import exports
    from retest.study.draft import draft_study
    from retest.study.draft.entries import Choices, UndecidedError

    if isinstance(pair, str):
        raise TypeError("pair is one text; it must be a list of columns, or a list of such lists")
    pairs = [pair] if pair and not isinstance(pair[0], list | tuple) else pair
    ids = tuple(map(str, id if isinstance(id, list | tuple) else [id]))
    choices = Choices(ids, occasion, rater, item, tuple(tuple(map(str, each)) for each in pairs))
    with _refusing_safely():
        try:
            return draft_study(exports(data), Path(), choices).mapping
        except UndecidedError as undecided:
            advice = "If something is repeated, name it with pair, or with id and occasion, rater or item."
            if undecided.likeliest:
                given = (f"{key}={value!r}" for key, value in vars(undecided.likeliest).items() if value)
                advice += f" The likeliest is retest.draft(data, {', '.join(given)})."
            raise RefusalError(*undecided.problems, advice) from None


def kappa(answers: Any, **options: Any) -> AnalysisResult:
    """Agreement between the columns, each an occasion. Ordered categoricals get weighted kappa.

    The options are those of `kappa` in a study file, and a measure's `level`, `categories` and `missing`.
    """
    from retest.in_memory import one_measure

    with _refusing_safely():
        return _analysed(one_measure("kappa", answers, options))["kappa"]


def icc(scores: Any, **options: Any) -> AnalysisResult:
    """The intraclass correlation and measurement error of the columns, each an occasion.

    The options are those of `icc` in a study file, and a measure's `level`, `categories` and `missing`.
    """
    from retest.in_memory import one_measure

    with _refusing_safely():
        return _analysed(one_measure("icc", scores, options))["icc"]


def _analysed(sources: Sources) -> StudyReport:
    from retest import stages

    report = stages.analyse(sources)
    for note in (note for section in (report.data, *report.sections.values()) for note in section.notes):
        if note.code in ("failed", "doubt", "disagreement"):
            warnings.warn(for_terminal(note.text), stacklevel=3)
    return StudyReport(report, sources.templates)


def run(
    path: str | PathLike[str],
    *,
    out: str | PathLike[str] | None = None,
    data: str | PathLike[str] | None = None,
    force: bool = False,
) -> StudyReport:
    """Run a study as `retest run` does, and return its report.

    `out` is the output folder, and `data` stands in for the study's data file. If nothing has changed, the
    analyses are repeated for the report, but no run is stored unless `force` is true.

    Raises RefusalError if the study file or the data is refused, or the output cannot be written. Warns of
    an analysis that failed, and of a file that was kept aside.
    """
    from retest.stages import run_study

    folder, export = Path(out) if out else None, Path(data) if data else None
    with _refusing_safely():
        outcome = run_study(Path(path), folder, export, force=force, always_report=True)
    assert outcome.report is not None
    for message in (*outcome.failures(), *outcome.publication.kept):
        warnings.warn(for_terminal(message), stacklevel=2)
    return StudyReport(outcome.report, outcome.templates, outcome.publication.files, outcome.causes)


class StudyReport(Mapping[str, "AnalysisResult"]):
    """The results of a study, by the name of the analysis. It displays itself in a notebook.

    `files` are the paths of the outputs. `causes` say why a run was stored, and are empty if none was.
    """

    def __init__(
        self,
        report: Report,
        templates: Mapping[str, str],
        files: Sequence[Path] = (),
        causes: Sequence[str] = (),
    ) -> None:
        self._report, self._templates = report, templates
        self.title = report.title
        self.summary = tuple(report.summary)
        self.run = report.run
        self.files = tuple(files)
        self.causes = tuple(causes)

    def save(self, path: str | PathLike[str]) -> Path:
        """Writes the report in the format that the name's ending tells: .html, .xlsx, .docx or .json.

        Raises RefusalError if it cannot be written, and then leaves an earlier file of that name as it was.
        """
        from retest.render.formats import ENDINGS, render_file
        from retest.render.saving import written_whole

        target = Path(path).expanduser()
        if (ending := target.suffix[1:].lower()) not in ENDINGS:
            raise ValueError(f"path is '{path}'; it must end in .html, .xlsx, .docx or .json")
        with written_whole(target) as draft:
            draft.write_bytes(render_file(self._report, ending, self._templates))
        return target

    def __getitem__(self, name: str) -> AnalysisResult:
        if name not in self._report.analyses:
            raise KeyError(f"no analysis '{name}'; there are: {', '.join(self)}")
        return AnalysisResult(self._report, name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._report.analyses)

    def __len__(self) -> int:
        return len(self._report.analyses)

    def __repr__(self) -> str:
        return "\n\n".join([for_terminal("\n".join([self.title, *self.summary])), *map(repr, self.values())])

    def _repr_html_(self) -> str:
        return _html(self._report, None)


class AnalysisResult:
    """What one analysis found. It displays itself in a notebook."""

    def __init__(self, report: Report, name: str) -> None:
        self._report = report
        self._section = report.analyses[name]
        self.name = name
        self.status: Status = self._section.status
        self.findings: Sequence[Finding] = tuple(self._section.findings)
        self.notes: Sequence[Note] = tuple(self._section.notes)
        self.table_names = tuple(table.name for table in self._section.tables)

    def table(self, name: str) -> pd.DataFrame:
        """A table of results.json, unrounded. A number that does not exist is NaN, and `note` says why."""
        import pandas as pd

        from retest.results.tables import Kind

        table = self._section.table(name)
        frame = pd.DataFrame(list(table.rows), columns=[column.name for column in table.columns])
        numeric = [column.name for column in table.columns if column.kind not in (Kind.TEXT, Kind.FLAG)]
        return frame.astype({column: float for column in numeric if frame[column].isna().all()})

    def __repr__(self) -> str:
        lines = [f"{finding.subject}: {finding.text}" for finding in self.findings]
        lines += [f"{note.text} {note.private}".rstrip() for note in self.notes]
        lines += [f"Tables: {', '.join(self.table_names)}"] if self.table_names else []
        return for_terminal("\n  ".join([f"{self.name}: {self._section.title}", *lines]))

    def _repr_html_(self) -> str:
        return _html(self._report, self.name)


def _html(report: Report, name: str | None) -> str:
    from retest.render.html import notebook_html

    return notebook_html(report, name)
