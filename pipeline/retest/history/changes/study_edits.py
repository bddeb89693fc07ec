"""How the study file was edited, in a client's words."""

from collections.abc import Iterator, Mapping
from typing import Any

import yaml

from retest.history.fingerprint import differing_keys
from retest.render.results_json import Results
from retest.results.formatting import coefficient

_WORDING = {"title", "question", "remarks", "label", "client", "author"}
_TOPICS = {
    "path": "data file",
    "sheet": "data file",
    "missing": "codes for a missing answer",
    "valid": "range of valid answers",
    "where": "sample",
    "by": "grouping",
    "occasions": "choice of occasions",
    "measures": "choice of measures",
    "measure": "choice of measures",
    "predictors": "choice of predictors",
    "items": "choice of items",
    "reverse": "choice of reversed items",
    "min_answered": "number of answers that a score needs",
    "columns": "choice of columns",
    "categories": "list of categories",
    "level": "kind of answer",
    "interval": "method for intervals",
    "adjust": "adjustment for several tests",
    "form": "form of the ICC",
    "strata": "choice of strata",
}


def study_edits(before: Results, after: Results) -> list[str]:
    """Clauses such as 'the criterion was raised from 0.60 to 0.75 for “Single activities”'."""
    old, new = (
        yaml.load(results["study_file"], Loader=yaml.CBaseLoader) or {} for results in (before, after)
    )
    edits = [*_criteria(before, after)]
    for part in differing_keys(old, new):
        was, now = (each if isinstance(each := study.get(part), dict) else {} for study in (old, new))
        if part == "data":
            edits += _settings(was, now, "", "way the data is read")
        elif part in ("variables", "measures", "scores", "analyses"):
            for name in differing_keys(was, now):
                edits += _entry(
                    was.get(name), now.get(name), _name(part, name, after if name in now else before)
                )
        else:
            edits.append(
                "the guesses were reviewed"
                if part == "guesses"
                else "the report's wording or form was changed"
            )
    return list(dict.fromkeys(edits))


def _name(part: str, name: str, results: Results) -> str:
    if part == "analyses":
        return f"the analysis “{results['analyses'].get(name, {}).get('title', name)}”"
    return str(results["measure_labels"].get(name, name))


def _entry(was: Any, now: Any, name: str) -> Iterator[str]:
    if was is None or now is None:
        yield f"{name} was {'added' if was is None else 'removed'}"
    elif isinstance(was, dict) and isinstance(now, dict):
        yield from _settings(was, now, f" for {name}", "definition")
    else:
        yield f"the definition was changed for {name}"


def _settings(was: Mapping[str, Any], now: Mapping[str, Any], place: str, otherwise: str) -> Iterator[str]:
    for key in differing_keys(was, now):
        if key != "criterion":
            yield f"the {'wording' if key in _WORDING else _TOPICS.get(key, otherwise)} was changed{place}"


def _criteria(before: Results, after: Results) -> Iterator[str]:
    """From the results, which also know a criterion that was left to its default."""
    for name, analysis in after["analyses"].items():
        old, new = (
            next(
                (each["criterion"] for each in own.get("findings", ()) if each["criterion"] is not None), None
            )
            for own in (before["analyses"].get(name, {}), analysis)
        )
        if old is not None and new is not None and old != new:
            yield (
                f"the criterion was {'raised' if new > old else 'lowered'} from {coefficient(old, new)} to "
                f"{coefficient(new, old)} for {_name('analyses', name, after)}"
            )
