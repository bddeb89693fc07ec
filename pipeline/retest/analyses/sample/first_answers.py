"""Whether those who came back had given other first answers than those who did not."""

from collections.abc import Iterable, Iterator

import numpy as np

from retest.analyses.privacy import FEWEST_DESCRIBED
from retest.analyses.sample.comparing import compare_means, compare_shares
from retest.data.panel import Measure, Panel, Sample
from retest.results.columns import MEASURE, METHOD, OCCASION, P_ADJUSTED, P_VALUE, N
from retest.results.tables import Column, Kind, Row, Table
from retest.stats.arrays import ALPHA
from retest.stats.multiplicity import adjust_p_values
from retest.stats.two_groups import summarise

SELECTIVE = "Those who came back differed in their first answers, which alone can bring about such a change."
FIRST_ANSWERS = Table(
    "first_answers",
    "First answers of those who came back and of the rest",
    (MEASURE, OCCASION.titled("Came back at")),
    (
        N,
        Column("returned", "Came back", Kind.COUNT),
        Column("mean_returned", "Mean of those", Kind.NUMBER),
        Column("mean_rest", "Mean of the rest", Kind.NUMBER),
        METHOD,
        P_VALUE,
        P_ADJUSTED,
    ),
    "The mean is over $a_person's items, and for yes and no it is a share. Adjusted by Holm's method.",
)


def first_answers_table(measures: Iterable[Measure], sample: Sample) -> Table:
    rows = [row for measure in measures for row in _rows(measure, sample) if not np.isnan(row["p_value"])]
    adjusted = adjust_p_values([row["p_value"] for row in rows])
    return FIRST_ANSWERS.fill(row | {"p_adjusted": p} for row, p in zip(rows, adjusted, strict=True))


def returned_selectively(measure: Measure, panel: Panel, drifted: Iterable[Row] = ()) -> bool:
    """At an occasion that the `drifted` rows compare. Bonferroni's bound never says more than the table."""
    tests = sum(len(each.occasions) - 1 for each in panel.measures.values())
    compared = {row.get("second") for row in drifted} - {None}
    return any(
        row["p_value"] * tests < ALPHA and (not compared or row["occasion"] in compared)
        for row in _rows(measure, panel.sample)
    )


def _rows(measure: Measure, sample: Sample) -> Iterator[Row]:
    if measure.across != "occasion":
        return
    (first, *later), means = measure.present.T, None
    for occasion, present in zip(measure.occasions[1:], later, strict=True):
        back, gone = first & present, first & ~present
        if min(map(sample.people, (back, gone))) < FEWEST_DESCRIBED:
            continue
        row = {
            "measure": measure.name,
            "occasion": occasion,
            "n": sample.people(first),
            "returned": sample.people(back),
        }
        if measure.level != "nominal":
            means = measure.person_means(0) if means is None else means
            returned, rest = (summarise(means, sample.counts * own, sample.weights) for own in (back, gone))
            row |= {"mean_returned": returned.mean, "mean_rest": rest.mean}
        if measure.level == "nominal" or (measure.level == "binary" and len(measure.items) == 1):
            method, each = compare_shares(
                measure.values[:, :, 0], len(measure.categories), sample, back, gone
            )
            # That of the item which differs most, adjusted for the number of items.
            p_value = float(np.fmin.reduce(adjust_p_values(each)))
        else:
            assert means is not None
            method, p_value = compare_means(means, sample, back, gone)
        yield row | {"method": method, "p_value": p_value}
