"""The section "What changed": the same for a report and for `retest diff`."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from retest.history.changes import sentences
from retest.history.changes.tables import compare
from retest.history.estimates import followed, without_tables
from retest.history.runs import StoredRun, readable, run_number
from retest.render.results_json import Results, results_document
from retest.results.figures import Figure, Point, Trends
from retest.results.report import Note, Prose, Report, Section
from retest.results.words import speaking, worded

MOST_RUNS_DRAWN = 20
MOST_HEADLINES = 12

REPEATED_LOOKS = (
    "Repeated looks at growing data are not independent tests. The more often you look, the likelier it is "
    "that a verdict flips or a p-value passes 0.05 by chance. Conclude at the sample size you planned."
)
NET_COUNTS = (
    "The counts of $people are net. No ids are stored, so one $person added and one gone look like no change."
)


def with_changes(report: Report, runs: Sequence[StoredRun]) -> Report:
    earlier = readable(run for run in runs if run.number < run_number(report.run.id))
    with speaking(report.words):
        return replace(report, changes=describe_changes(results_document(report), earlier))


def describe_changes(after: Results, earlier: Iterable[Results]) -> Section | None:
    """`earlier` has the runs before this one, the latest first. The first run has no such section."""
    earlier = iter(earlier)
    before = next(earlier, None)
    if before is None:
        return None
    runs = [after, before, *map(without_tables, islice(earlier, MOST_RUNS_DRAWN - 2))]
    comparison = compare(before, after)
    trends = list(_trends(runs[::-1]))
    return Section(
        "What changed",
        question=f"How does {sentences.run_name(after)} differ from {sentences.run_name(before)}?",
        findings=list(sentences.findings(comparison, before, after)),
        body=[Prose(" ".join(sentences.inputs(before, after)))],
        detail=trends,
        tables=[table for table in comparison.tables if table.rows],
        notes=[Note("repeated_looks", REPEATED_LOOKS), Note("net_counts", worded(NET_COUNTS))],
    )


def _trends(runs: Sequence[Results]) -> Iterator[Figure]:
    labels = [sentences.run_label(results) for results in runs]
    estimates = followed(runs)
    series = {
        name: [
            Point(label, finding.get("estimate"), finding.get("ci_low"), finding.get("ci_high"))
            for label, finding in zip(labels, findings, strict=True)
        ]
        for name, findings in islice(estimates.items(), MOST_HEADLINES)
    }
    if series:
        which = (
            "Each headline estimate"
            if len(series) == len(estimates)
            else f"The first {len(series)} estimates"
        )
        description = f"{which} in the last {len(runs)} runs, with 95% intervals."
        yield Figure("Headline estimates across runs", description, Trends(series))
