"""What changed, in words."""

from collections.abc import Iterator
from typing import Any

from retest.history.changes.study_edits import study_edits
from retest.history.changes.tables import ALPHA, Comparison
from retest.history.estimates import people_read
from retest.history.fingerprint import differences
from retest.history.runs import run_number
from retest.render.results_json import Results
from retest.results.columns import VERDICT
from retest.results.formatting import PLAIN, as_sentence, coefficient, count, counted, listing
from retest.results.report import Finding
from retest.results.tables import Row

MOST_TOLD = 3
MOST_EDITS_TOLD = 4


def run_name(results: Results) -> str:
    run = results["run"]
    return f"run {run_number(run['id'])} of {run['time'][:10]}"


def run_label(results: Results) -> str:
    return f"Run {run_number(results['run']['id'])}"


def findings(comparison: Comparison, before: Results, after: Results) -> Iterator[Finding]:
    """A few lines, with the conclusions first. The tables hold the rest."""
    changed, flips = comparison.conclusions.rows, comparison.verdicts.rows
    for row in changed[:MOST_TOLD]:
        yield Finding(
            "Now" if row["after"].startswith(row["subject"]) else row["subject"], conclusion_sentence(row)
        )
    if more := changed[MOST_TOLD:]:
        yield Finding("Other conclusions", f"{count(len(more))} more changed. A table lists them all.")
    if not changed:
        yield Finding("Conclusions", "No conclusion changed.")
    flipped = f"{counted(len(flips), 'verdict')} flipped. " * bool(flips)
    yield Finding(
        "Numbers", f"{_people(people_read(before), people_read(after))} {flipped}{_moves(comparison)}"
    )


def conclusion_sentence(row: Row) -> str:
    return f"{row['after']} Before: {row['before']}"


def flip_sentence(flip: Row) -> str:
    was, now = (VERDICT.labels.get(flip[side], "none") for side in ("verdict_before", "verdict_after"))
    old = "absent" if flip["before"] is None else coefficient(flip["before"])
    limits = flip["after_low"], flip["after_high"]
    new = "absent" if flip["after"] is None else PLAIN.estimate(flip["after"], *limits, coefficient)
    return f"The verdict flipped from {was} to {now}. It was {old} and is {new}."


def inputs(before: Results, after: Results) -> Iterator[str]:
    """The causes: the study file's edits stand in place of the bare fact that it changed."""
    edits = study_edits(before, after)
    if edits:
        yield as_sentence(listing(edits, MOST_EDITS_TOLD) + " edits" * (len(edits) > MOST_EDITS_TOLD))
    run = before["run"] | ({"study": after["run"]["study"]} if edits else {})
    if (others := list(differences(run, after["run"]))) or edits:
        yield from others
    else:
        yield "The data, the study file and the versions are the same."
    yield from _statuses(before["analyses"], after["analyses"])


def _people(old: int, new: int) -> str:
    if old == new:
        return f"{counted(new)}, as many as before."
    change = "added" if new > old else "gone"
    return f"{counted(abs(new - old))} {change}: {count(old)} before, {count(new)} now."


def _moves(comparison: Comparison) -> str:
    moved = f"{count(comparison.moved)} of {counted(comparison.compared, 'estimate')} moved."
    text = moved if comparison.moved else "No estimate moved."
    if crossed := len(comparison.tests.rows):
        text += f" {counted(crossed, 'p-value')} crossed {ALPHA}."
    return text


def _statuses(before: dict[str, Any], after: dict[str, Any]) -> Iterator[str]:
    words = {"ok": "has results", "not_applicable": "is not applicable", "failed": "failed"}
    for name, each in after.items():
        if before.get(name, each)["status"] != each["status"]:
            yield f"The analysis “{each['title']}” now {words[each['status']]}, so it is not compared."
