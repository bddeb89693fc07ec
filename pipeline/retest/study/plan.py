"""A study with each analysis's options typed and its names checked."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from retest.analyses.options import Options
from retest.analyses.registry import MODULES, analysis
from retest.data.checks import spec_problems
from retest.data.panel import Panel
from retest.errors import KeyPath, Problem, RefusalError
from retest.results.formatting import offer
from retest.study.file import StudyFile
from retest.study.model import Study
from retest.study.validation import validate


@dataclass(frozen=True)
class Plan:
    study: Study
    analyses: Mapping[str, Options]

    def variables_used(self) -> dict[str, KeyPath]:
        """Each variable that an analysis names, with a place where one does."""
        uses = [
            (variable, ("analyses", name, key))
            for name, options in reversed(list(self.analyses.items()))
            for key, variable in options.variables_used()
        ]
        if not self.study.has_raters:  # Then a column may be called that.
            uses += [
                ("rater", ("analyses", name, "predictors"))
                for name, options in self.analyses.items()
                if "rater" in getattr(options, "names", ())
            ]
        # A variable needs a level unless only 'where' names it, so any other use stands.
        return dict(uses) | {variable: key for variable, key in uses if key[-1] != "where"}

    def check(self, panel: Panel) -> None:
        problems = [
            Problem(problem.text, ("analyses", name, *problem.key))
            for name, options in self.analyses.items()
            for problem in options.problems(panel)
        ]
        if problems:
            raise RefusalError(*problems)


def plan_study(file: StudyFile) -> Plan:
    """Refuses with every problem of the study file at once."""
    problems: list[Problem] = []
    try:
        study = validate(Study, file.tree)
        problems += spec_problems(study)
    except RefusalError as refusal:
        problems += refusal.problems
    measures = [*_entries(file, "measures"), *_entries(file, "scores")]
    # When 'measures' itself is misspelt, each use of a measure is no further mistake.
    is_unreadable = bool(problems) and not _entries(file, "measures")
    analyses = {}
    for name, tree in _entries(file, "analyses").items():
        try:
            if isinstance(tree, dict):
                analyses[name] = _options(tree, ("analyses", name))
                if not is_unreadable:
                    problems += _unknown_measures(analyses[name], measures, ("analyses", name))
        except RefusalError as refusal:
            problems += refusal.problems
    if problems:
        raise RefusalError(*problems)
    return Plan(study, analyses)


def _entries(file: StudyFile, key: str) -> dict[str, Any]:
    entries = file.tree.get(key)
    return entries if isinstance(entries, dict) else {}


def _options(tree: dict[str, Any], key: KeyPath) -> Options:
    type_name = str(tree.get("type", ""))
    if type_name not in MODULES:
        fault = f"'{type_name}' is not a type of analysis." if type_name else "'type' is missing."
        raise RefusalError(Problem(fault + offer(type_name, MODULES), (*key, "type")))
    return validate(analysis(type_name).OPTIONS, tree, key)


def _unknown_measures(options: Options, known: list[str], key: KeyPath) -> Iterator[Problem]:
    for option, name in options.measures_used():
        if name not in known:
            hint = offer(name, known) or " Define it under 'measures'."
            yield Problem(f"there is no measure or score '{name}'.{hint}", (*key, option))
