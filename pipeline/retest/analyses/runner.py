"""Runs a study's analyses, each on its own so that one failure spares the rest."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from retest.analyses.groups import merge_groups, split_groups
from retest.analyses.models.comparison import compare_models
from retest.analyses.options import Options
from retest.analyses.registry import analysis
from retest.data.panel import Panel
from retest.data.people.where import in_words
from retest.errors import NotApplicableError
from retest.results.formatting import count, counted, listing
from retest.results.report import Concern, Method, Note, Paper, Prose, Section

_log = logging.getLogger(__name__)


def run_analyses(
    panel: Panel, analyses: Mapping[str, Options], progress: Callable[[str], None]
) -> dict[str, Section]:
    sections = {}
    for position, (name, options) in enumerate(analyses.items(), start=1):
        progress(f"Analysing {name} ({position} of {len(analyses)})")
        sections[name] = run_analysis(panel, options)
    return compare_models(sections, analyses)


def run_analysis(panel: Panel, options: Options) -> Section:
    panel = options.narrow(panel)
    section = _among_some(panel, options) if options.where else _by_groups(panel, options)
    return replace(
        section,
        type=options.type,
        title=options.title or section.title,
        question=options.question or section.question,
        remarks=options.remarks or "",
    )


def _by_groups(panel: Panel, options: Options) -> Section:
    if options.by is None:
        return _guarded(panel, options)
    by = panel.variables[options.by]
    groups = {name: _guarded(people, options) for name, people in split_groups(panel, by)}
    return merge_groups(analysis(options.type).TITLE, groups, panel, by)


def _among_some(panel: Panel, options: Options) -> Section:
    """The analysis of those whom `where` keeps. Its title, its text and Methods say who they are."""
    kept = options.covered(panel)
    whom = listing([in_words(panel.variables[name].label, each) for name, each in options.where.items()])
    if not kept.any():
        note = Note("not_applicable", f"There is nobody for whom {whom}. Check 'where'.")
        return Section(analysis(options.type).TITLE, status="not_applicable", notes=[note])
    section = _by_groups(panel.take(np.flatnonzero(kept)), options)
    covered, others = counted(panel.sample.people(kept)), panel.sample.people(~kept)
    known = np.logical_and.reduce([panel.variables[name].answered[:, 0, 0] for name in options.where])
    unknown = panel.sample.people(~known)
    left_out = f"Left out by 'where': {counted(others)}" + (
        f", {count(unknown)} for lack of a value." if unknown else "."
    )
    method = Method(
        f"The analysis was restricted to the {covered} for whom {whom}, which left out {count(others)}.",
        scope=section.title,
    )
    return replace(
        section,
        title=f"{section.title}, where {whom}",
        body=[Prose(f"This covers only the {covered} for whom {whom}."), *section.body],
        notes=[*([Note("left_out", left_out)] if others else []), *section.notes],
        paper=Paper(
            [*section.paper.methods, method],
            section.paper.results and f"(Where {whom}) {section.paper.results}",
        ),
    )


def _guarded(panel: Panel, options: Options) -> Section:
    module = analysis(options.type)
    try:
        return module.run(panel, options)
    except NotApplicableError as reason:
        return Section(module.TITLE, status="not_applicable", notes=[Note("not_applicable", str(reason))])
    except Exception as error:
        _log.debug("%s failed", options.type, exc_info=True)
        text = f"This analysis failed, so it reports no numbers ({type(error).__name__}: {error})."
        return Section(module.TITLE, status="failed", notes=[Note("failed", text, Concern.FAILED)])
