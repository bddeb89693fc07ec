"""The survey's design, in a table, a sentence and the Methods."""

from collections.abc import Iterator

import numpy as np

from retest.analyses.bibliography import method
from retest.data.panel import Sample
from retest.results.formatting import count, counted, fixed
from retest.results.report import Concern, Method, Note
from retest.results.tables import Column, Kind, Table

_FEW_DF = 12
_REPLICATION = {
    "jackknife": "the jackknife",
    "brr": "balanced repeated replication",
    "fay": "Fay's method",
    "sdr": "successive differences",
}
DESIGN = Table(
    "design",
    "The survey's design",
    (
        Column(
            "quantity",
            "Quantity",
            labels={
                "strata": "Strata",
                "clusters": "Clusters",
                "replicates": "Replicate weights",
                "df": "Degrees of freedom",
                "effective_n": "Effective sample size",
                "design_effect": "Design effect",
            },
        ),
    ),
    (Column("value", "Value", Kind.NUMBER),),
    "The last two are Kish's, from the unequal weights alone. Each estimate has its own beside it.",
)


def design_table(sample: Sample) -> Table:
    if not (design := sample.design):
        return DESIGN
    everyone, clusters = np.ones((sample.people(), 1), bool), design.cluster_count
    size = float(design.kish_size(everyone)[0])
    found = {
        "strata": len(design.sizes) * (len(design.sizes) > 1),
        "clusters": clusters * (clusters < sample.people()),
        "replicates": 0 if design.replicates is None else design.replicates.shape[1],
        "df": int(design.df(everyone)[0]),
        "effective_n": round(size),
        "design_effect": sample.people() / size,
    }
    return DESIGN.fill(
        {"quantity": name, "value": value} for name, value in found.items() if value or name == "df"
    )


def design_sentence(table: Table) -> str:
    if not (found := {row["quantity"]: row["value"] for row in table.rows}):
        return ""
    parts = [
        counted(found[many], one, many)
        for one, many in (("cluster", "clusters"), ("stratum", "strata"))
        if many in found
    ]
    drawn = f"{count(found['replicates'])} replicate weights" if "replicates" in found else " in ".join(parts)
    df = counted(found["df"], "degree of freedom", "degrees of freedom")
    text = f"Intervals and tests allow for the survey's design, with {f'{drawn} and ' * bool(drawn)}{df}."
    if fixed(found["design_effect"]) == fixed(1):
        return text
    return (
        f"{text} Estimates are weighted, while each n is a count. The unequal weights leave an effective "
        f"sample size of {count(found['effective_n'])} (design effect {fixed(found['design_effect'])})."
    )


def design_notes(table: Table) -> Iterator[Note]:
    if any(row["value"] < _FEW_DF for row in table.where(quantity="df").rows):
        text = (
            f"The design has fewer than {_FEW_DF} degrees of freedom, so its intervals are wide and "
            "themselves uncertain."
        )
        yield Note("few_clusters", text, Concern.THIN_DATA)


def design_methods(sample: Sample) -> Iterator[Method]:
    if not (design := sample.design):
        return
    how = (
        "by linearisation, with clusters taken as drawn with replacement within strata"
        if design.replicates is None
        else f"from replicate weights made by {_REPLICATION[design.method]}, about the full-sample estimate"
    )
    yield method(
        f"Design-based variances were found {how} (Wolter, 2007). Subgroups were treated as domains of the "
        "whole design, and t and F had its degrees of freedom (Korn & Graubard, 1999).",
        "wolter2007",
        "korn1999",
    )
    if (design.sizes == 1).any():
        yield method("A stratum's only cluster was centred on the mean of the whole sample.")
