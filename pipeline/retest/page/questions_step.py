"""The analyses as questions in plain words. Each analysis says for itself what suits it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from retest.analyses.registry import MODULES, analysis
from retest.data.panel import Panel
from retest.errors import KeyPath
from retest.page.controls import Control, Form, Group, as_list
from retest.page.document import Changes
from retest.page.work import Work, understood
from retest.results.words import speaking, worded
from retest.study.draft.names import free_name
from retest.study.review import obstacles

# By type: the name that a new analysis gets, and its question.
QUESTIONS = {
    "kappa": ("agreement", "Do $people give the same answer again?"),
    "icc": ("reliability", "Do $people get the same score again, and how large is a real change?"),
    "marginal_homogeneity": ("drift", "Did the answers as a whole shift from one $occasion to another?"),
    "consistency": ("consistency", "Do the items hold together as one scale?"),
    "generalizability": ("sources_of_error", "Where does the error come from, and what would reduce it?"),
    "gee": ("predictors", "Which groups of $people answer differently?"),
}
_OF_RATERS = {"kappa": "Do the raters agree?", "icc": "Do the raters give the same scores?"}


def groups(work: Work) -> list[Group]:
    """The study's own analyses, and then the questions that it does not ask."""
    panel, own = understood(work).panel, work.file.tree.get("analyses")
    assert panel
    asked = {n: e for n, e in own.items() if isinstance(e, dict)} if isinstance(own, dict) else {}
    kinds = [entry.get("type") for entry in asked.values()]
    others = {
        free_name(name, asked): {"type": kind} for kind, (name, _) in QUESTIONS.items() if kind not in kinds
    }
    with speaking(panel.words.across(panel.across)):
        return [_question(panel, name, entry, name in asked) for name, entry in (asked | others).items()]


def _question(panel: Panel, name: str, entry: Mapping[str, Any], is_asked: bool) -> Group:
    key, kind = ("analyses", name), str(entry.get("type"))
    switch = Control(
        key, "", "tick", ["yes"] * is_asked, write=lambda sent: {key: dict(entry) if sent else None}
    )
    if kind not in MODULES:
        return Group(key, name, "", [], switch)
    module = analysis(kind)
    method = worded(module.TITLE)
    usual = _OF_RATERS.get(kind) if panel.across == "rater" else None
    question = str(entry.get("question") or usual or worded(QUESTIONS.get(kind, ("", method))[1]))
    about = f"{entry['title']} · " if entry.get("title") else ""
    about += f"{method} (kappa)" if kind == "kappa" else method
    if kind not in (*QUESTIONS, "glmm"):
        return Group(key, question, about, [], switch)
    is_model = "measure" in module.OPTIONS.model_fields
    field = "measure" if is_model else "measures"
    reasons = {}
    for each in panel.measures:
        options = module.OPTIONS.model_validate({"type": kind, field: each if is_model else [each]})
        reasons[each] = next(obstacles(panel, options), "")
    suited = {each: panel.measures[each].label for each, reason in reasons.items() if not reason}
    notes = list(dict.fromkeys(filter(None, reasons.values())))
    if not suited and not is_asked:
        return Group(key, question, about, [], notes=notes or ["The study has no measure."])
    chosen = as_list(entry.get(field)) if is_asked else list(suited)[: 1 if is_model else None]
    about = ". ".join([about, *filter(None, map(reasons.get, chosen))])
    measures = Control((*key, field), field.capitalize(), "one" if is_model else "some", chosen, suited)
    other = _predictors(panel, key, entry) if is_model else _by(panel, key, entry)
    return Group(key, question, about, [measures, other], switch, notes)


def _by(panel: Panel, key: KeyPath, entry: Mapping[str, Any]) -> Control:
    groups = {name: each.label for name, each in panel.variables.items() if each.level != "continuous"}
    return Control((*key, "by"), "Separately for each", "one", entry.get("by"), {"": "No groups"} | groups)


def _predictors(panel: Panel, key: KeyPath, entry: Mapping[str, Any]) -> Control:
    options = {name: each.label for name, each in panel.variables.items()}
    for measure in panel.measures.values():
        options |= {axis: f"the {axis}" for axis in ["item"] * (len(measure.items) > 1) + [*measure.facets]}
    return Control((*key, "predictors"), "Predictors", "some", entry.get("predictors"), options)


def applied(work: Work, form: Form) -> Work:
    changes: Changes = {}
    for group in groups(work):
        if not group.switch:
            continue
        changes |= group.switch.changes(form)
        for control in group.controls if group.switch.sent(form) else ():
            # A question that is new has none of its values in the study yet.
            changes |= (control if group.switch.value else replace(control, value=None)).changes(form)
    return replace(work.changed(changes), has_own_questions=True) if changes else work
