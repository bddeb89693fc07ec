"""The pipeline: fingerprint, read and reshape, analyse, compare, render, store, publish.

The numerical libraries are imported where the work starts, so that an unchanged run loads none of them.
"""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from retest.history.causes import causes_to_run
from retest.history.changes import with_changes
from retest.history.disk import locked, writing
from retest.history.fingerprint import fingerprint
from retest.history.outcome import Outcome
from retest.history.owner import check_folder
from retest.history.publish import publish
from retest.history.runs import stored_runs
from retest.history.store import prune_runs, store_run
from retest.results.report import Report, Run
from retest.results.words import speaking
from retest.study.file import read_study_file
from retest.study.shareable import shareable_text
from retest.study.sources import Sources, output_folder, read_sources, runs_to_keep, title_of

if TYPE_CHECKING:
    from retest.data.panel import Panel
    from retest.study.plan import Plan

Progress = Callable[[str], None]


def _silent(_: str) -> None:
    """Shows no progress."""


def run_study(
    path: Path,
    out: Path | None = None,
    data: Path | None = None,
    *,
    force: bool = False,
    always_report: bool = False,
    progress: Progress = _silent,
) -> Outcome:
    """Stores a run if there is cause to. `always_report` repeats the analyses of one that stands."""
    folder = output_folder(read_study_file(path), out)
    with locked(folder, progress):
        sources = read_sources(path, data)  # Under the lock, so that a run that waited is not out of date.
        check_folder(folder, sources)
        runs = stored_runs(folder)
        run = fingerprint(sources, number=runs[0].number + 1 if runs else 1)
        causes = causes_to_run(folder, runs, run, force=force)
        report = None
        if causes or always_report:
            report = analyse(sources, run if causes else runs[0].run, progress)
            report = with_changes(report, runs)
            if causes:
                store_run(folder, run.id, _render(sources, folder, report, progress), sources.study)
                runs = stored_runs(folder)
        publication = publish(folder, runs, sources.study)
        prune_runs(folder, runs_to_keep(sources.study))
    return Outcome(causes, report, publication, sources.templates)


def read_study(path: Path, data: Path | None = None) -> "tuple[Plan, Panel]":
    """The checked study and its coded data."""
    return _read(read_sources(path, data))


def analyse_study(path: Path) -> Report:
    """The report of a study, with nothing written."""
    return analyse(read_sources(path))


def verify_study(path: Path, progress: Progress = _silent) -> Report:
    """The same with the second opinion, whether or not the study asks for it, and with more time for it."""
    return analyse(read_sources(path), progress=progress, thorough=True)


def _read(sources: Sources, progress: Progress = _silent) -> "tuple[Plan, Panel]":
    progress("Reading the data")
    from retest.data.build import build_panel
    from retest.study.plan import plan_study

    with sources.study.locating():
        plan = plan_study(sources.study)
        panel = build_panel(plan.study, sources.data, plan.variables_used())
        plan.check(panel)
    return plan, panel


def analyse(
    sources: Sources, run: Run | None = None, progress: Progress = _silent, *, thorough: bool = False
) -> Report:
    """The core, which touches no path."""
    plan, panel = _read(sources, progress)

    from threadpoolctl import threadpool_limits

    from retest.analyses.runner import run_analyses
    from retest.analyses.sample import describe_sample
    from retest.analyses.summary import summarise

    with threadpool_limits(1):  # The matrices are small, and threads would only wait for each other.
        sections = run_analyses(panel, plan.analyses, progress)
        verification = None
        if plan.study.verify or thorough:
            progress("Comparing with statsmodels and pingouin")
            from retest.verification import verify

            options = {name: dict(each) for name, each in plan.analyses.items()}
            verification = verify(panel, options, sections, thorough=thorough)
    with speaking(spoken := panel.words.across(panel.across)):
        data = describe_sample(panel, sections, plan.study.guesses)
        summary = summarise(sections, [data, *filter(None, [verification])], panel.measures)
    return Report(
        title=title_of(sources.study),
        run=run or fingerprint(sources),
        study_file=shareable_text(sources.study),
        data=data,
        summary=summary,
        analyses=sections,
        verification=verification,
        measure_labels={name: measure.label for name, measure in panel.measures.items()},
        item_labels={name: measure.item_labels for name, measure in panel.measures.items()},
        client=plan.study.report.client,
        author=plan.study.report.author,
        question=plan.study.report.question,
        formats=plan.study.report.formats,
        words=spoken,
    )


def _render(sources: Sources, folder: Path, report: Report, progress: Progress) -> dict[str, bytes]:
    from retest.render.formats import render_files

    progress("Writing the reports")
    with sources.study.locating(), writing(folder):
        return render_files(report, report.formats, sources.templates)
