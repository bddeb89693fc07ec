"""Runs a study's analyses, each on its own so that one failure spares the rest."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import product

import numpy as np

from retest.analyses.facets import merge_facets, split_facets
from retest.analyses.groups import merge_groups, restricted, split_groups
from retest.analyses.models.comparison import compare_models
from retest.analyses.options import Options
from retest.analyses.privacy import FEWEST_DESCRIBED
from retest.analyses.registry import analysis
from retest.data.panel import Panel
from retest.data.people.where import in_words
from retest.errors import NotApplicableError
from retest.results.formatting import counted, listing
from retest.results.report import DRIFT, Concern, Conclusion, Note, Section
from retest.results.words import speaking, worded

_log = logging.getLogger(__name__)


def run_analyses(
    panel: Panel, analyses: Mapping[str, Options], progress: Callable[[str], None]
) -> dict[str, Section]:
    sections = {}
    for position, (name, options) in enumerate(analyses.items(), start=1):
        progress(f"Analysing {name} ({position} of {len(analyses)})")
        sections[name] = run_analysis(panel, options)
    _mark_drifted_items(sections, analyses)
    with speaking(panel.words):
        return compare_models(sections, analyses)


def _mark_drifted_items(sections: Mapping[str, Section], analyses: Mapping[str, Options]) -> None:
    """In kappa's table of items, from the tests of drift on the same people and occasions."""

    def scope(name: str) -> list[object]:
        return [getattr(analyses[name], key, None) for key in ("by", "where", "occasions")]

    done = {name: section for name, section in sections.items() if section.status == "ok"}
    for (name, kappa), (other, tests) in product(done.items(), repeat=2):
        if (kappa.type, tests.type) == ("kappa", "marginal_homogeneity") and scope(name) == scope(other):
            found: dict[object, Conclusion] = {
                (f.group, f.across, f.within, f.conclusion.measure): f.conclusion
                for f in tests.findings
                if f.conclusion
            }
            for row in kappa.table("items").rows:
                place = tuple(map(row.get, ("group", "across", "within", "measure")))
                if (told := found.get(place)) and told.claims:
                    row["drifted"] = (
                        row["item"] in told.items.get(DRIFT, ()) if row["item"] else DRIFT in told.claims
                    )


def run_analysis(panel: Panel, options: Options) -> Section:
    panel = options.narrow(panel)
    with speaking(panel.words.across(panel.across)):
        if reason := options.ignores_design(panel):
            section = _not_applicable(options, reason)
        else:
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
        return _by_facets(panel, options)
    by = panel.variables[options.by]
    groups = {name: _by_facets(people, options) for name, people in split_groups(panel, by)}
    return merge_groups(worded(analysis(options.type).TITLE), groups, panel, by)


def _by_facets(panel: Panel, options: Options) -> Section:
    kinds = {"both" if measure.crossed else measure.across for measure in panel.measures.values()}
    if not options.splits_raters or (len(kinds) < 2 and "both" not in kinds):
        return _guarded(panel, options)
    sections = {
        part: _guarded(own, options.model_copy(update={"measures": list(own.measures)}))
        for part, own in split_facets(panel).items()
    }
    return merge_facets(worded(analysis(options.type).TITLE), sections, panel)


def _among_some(panel: Panel, options: Options) -> Section:
    kept = options.covered(panel)
    whom = listing([in_words(panel.variables[name].label, each) for name, each in options.where.items()])
    if panel.sample.people(kept) < FEWEST_DESCRIBED:
        few = f"are fewer than {counted(FEWEST_DESCRIBED)}" if kept.any() else f"is {panel.words.nobody}"
        return _not_applicable(options, f"There {few} for whom {whom}. Check 'where'.")
    known = np.logical_and.reduce([panel.variables[name].answered[:, 0, 0] for name in options.where])
    section = _by_groups(panel.take(np.flatnonzero(kept)), options)
    return restricted(section, whom, *map(panel.sample.people, (kept, ~kept, ~known)))


def _guarded(panel: Panel, options: Options) -> Section:
    module = analysis(options.type)
    title = worded(module.TITLE)
    try:
        with speaking(panel.words.across(panel.across)):
            return module.run(panel, options)
    except NotApplicableError as reason:
        return _not_applicable(options, str(reason))
    except Exception as error:
        _log.debug("%s failed", options.type, exc_info=True)
        text = f"This analysis failed, so it reports no numbers ({type(error).__name__}: {error})."
        return Section(title, status="failed", notes=[Note("failed", text, Concern.FAILED)])


def _not_applicable(options: Options, reason: str) -> Section:
    title = worded(analysis(options.type).TITLE)
    return Section(title, status="not_applicable", notes=[Note("not_applicable", reason)])
