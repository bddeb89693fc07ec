"""A survey's design, from the columns that `data` names."""

import re
from collections.abc import Sequence

import numpy as np

from retest.data.account import Account
from retest.data.cells import column_key, natural_order
from retest.data.layout.columns import Tables, find_column, replicate_pattern
from retest.data.layout.ids import id_column, number_people
from retest.data.layout.rows import Layout, Rows
from retest.data.numbers import TWO_READINGS
from retest.data.raw import Index, Mask, RawColumn, RawTable
from retest.data.spec import DataSpec, Replicates
from retest.errors import Problem, RefusalError
from retest.results.formatting import counted, listing, number
from retest.results.words import words
from retest.stats.arrays import Floats
from retest.stats.survey.design import Design

# Replicate weights add up to about as much as the weights do. Factors to multiply them by do not.
_MOST_APART = 1.5


def read_design(data: DataSpec, layout: Layout, whole: Tables, account: Account) -> Design:
    """`whole` are the tables before `where`, whose clusters all count. Rows of weight 0 are still there."""
    people = len(layout.counts)
    weights = _numbers(data.weight, "weight", layout) if data.weight else np.ones(people)
    if not weights.any():
        raise RefusalError(Problem(f"every weight in '{data.weight}' is 0.", ("data", "weight")))
    names, strata = (
        _codes([data.stratum], "stratum", layout) if data.stratum else ([""], np.zeros(people, int))
    )
    clusters = _codes(data.clusters, "cluster", layout)[1] if data.cluster else np.arange(people)
    _, first, clusters = np.unique(clusters * len(names) + strata, return_index=True, return_inverse=True)
    sizes = np.maximum(np.bincount(strata[first]), _sizes(data, names, whole) if data.where else 0)
    if sizes.sum() < 2:
        key = "cluster" if data.cluster else "weight"
        raise RefusalError(
            Problem("there is only one cluster, so no variance can be estimated.", ("data", key))
        )
    if len(lonely := np.flatnonzero(sizes == 1)):
        account.doubt(
            f"{counted(len(lonely), 'stratum', 'strata')} of {data.stratum} had only one cluster, which was "
            "compared with the mean of the whole sample. That errs on the side of wide intervals.",
            "lonely_cluster",
        )
    account.leave_out("a weight of 0", int((weights == 0).sum()), "people")
    unit = weights[weights > 0].mean()
    if not data.replicates:
        return Design(weights / unit, clusters, strata, sizes)
    replicates = _replicates(data, data.replicates, weights, layout)
    return Design(weights / unit, clusters, strata, sizes, replicates / unit, data.replicates.method)


def _holders(names: Sequence[str], layout: Layout) -> Sequence[Rows]:
    """With a file for each occasion, one of them may hold the design."""
    return [rows for rows in layout.rows if column_key(names[0]) in rows.table.by_key] or layout.rows[:1]


def _numbers(name: str, key: str, layout: Layout) -> Floats:
    holders = _holders([name], layout)
    columns = [find_column(rows.table, name, ("data", key)).take(rows.person >= 0) for rows in holders]
    values = []
    for column in columns:
        numbers, ambiguous = column.readings
        if ambiguous.any():
            raise RefusalError(f"{column.cite(np.flatnonzero(ambiguous))} {TWO_READINGS}")
        # Successive differences make some replicate weights negative.
        if key == "weight" and (numbers < 0).any():
            text = "is negative. A weight must be 0 or more."
            raise RefusalError(f"{column.cite(np.flatnonzero(numbers < 0))} {text}")
        codes = [float(code) for code in column.missing_codes if re.fullmatch(r"-?[\d.]+", code)]
        absent = np.isin(numbers, codes)
        for low, high in column.missing_ranges:
            absent |= (low <= numbers) & (numbers <= high)
        values.append(np.where(absent, np.nan, numbers)[column.index])
    return _per_person(values, columns, holders, layout, "weight")


def _codes(names: Sequence[str], key: str, layout: Layout) -> tuple[list[str], Index]:
    holders = _holders(names, layout)
    columns = [id_column(rows.table, names, key).take(rows.person >= 0) for rows in holders]
    texts, codes = number_people(columns)
    values = [np.where(own < 0, np.nan, own) for own in codes]
    used, positions = np.unique(_per_person(values, columns, holders, layout, key), return_inverse=True)
    return [texts[int(at)] for at in used], positions


def _per_person(
    values: Sequence[Floats], columns: Sequence[RawColumn], holders: Sequence[Rows], layout: Layout, what: str
) -> Floats:
    """A value that stands on one of a person's rows holds for the others."""
    found = np.full(len(layout.counts), np.nan)
    people = [rows.person[rows.person >= 0] for rows in holders]
    for own, person in zip(values, people, strict=True):
        given = ~np.isnan(own)
        found[person[given]] = own[given]
    for own, person, column in zip(values, people, columns, strict=True):
        if (lacking := np.isnan(found[person])).any():
            text = (
                f"is no {what}. Every {words().person} needs one: fill it in, or leave the row out with "
                "'where'."
            )
            raise RefusalError(f"{_cite(column, lacking)} {text}")
        if (differs := ~np.isnan(own) & (own != found[person])).any():
            text = f"is not the {what} in another row of this {words().person}. It must be the same in all."
            raise RefusalError(f"{_cite(column, differs)} {text}")
    if lacking_people := int(np.isnan(found).sum()):
        raise RefusalError(
            f"'{columns[0].name}' gives no {what} for {counted(lacking_people)}, since {columns[0].file} "
            "has no row for them. Add the column to the other files."
        )
    return found


def _cite(column: RawColumn, rows: Mask) -> str:
    own = column.take(rows)
    return own.cite(range(len(own.cells)))


def _sizes(data: DataSpec, strata: Sequence[str], whole: Tables) -> list[int]:
    """The clusters of each of these strata, with those that `where` left out."""
    finest = data.clusters or data.ids
    clusters: dict[str, set[object]] = {name: set() for name in strata}
    for table in whole.values():
        if all(column_key(name) in table.by_key for name in (data.stratum, *finest) if name):
            own = _texts(table, finest) if finest else range(1, len(table.rows) + 1)
            within = _texts(table, [data.stratum]) if data.stratum else [""] * len(own)
            for stratum, cluster in set(zip(within, own, strict=True)):
                clusters.get(stratum, set()).update(filter(None, [cluster]))
    return [len(own) for own in clusters.values()]


def _texts(table: RawTable, names: Sequence[str]) -> Sequence[str]:
    texts, (codes,) = number_people([id_column(table, names)])
    return list(np.array([*texts, ""], object)[codes])


def _replicates(data: DataSpec, spec: Replicates, weights: Floats, layout: Layout) -> Floats:
    key, names = ("data", "replicates", "columns"), spec.columns
    if pattern := replicate_pattern(spec):
        found = {name for rows in layout.rows for name in rows.table.by_key if pattern.fullmatch(name)}
        names = sorted(found - {column_key(data.weight or "")}, key=natural_order)
    if len(names) < 2:
        text = (
            f"this finds {counted(len(names), 'column')}. Name them all, or write a pattern such as "
            "'rep{n}'."
        )
        raise RefusalError(Problem(text, key))
    replicates = np.stack([_numbers(name, "replicates", layout) for name in names])
    ratio = np.median(replicates.sum(axis=1)) / weights.sum()
    if not 1 / _MOST_APART < ratio < _MOST_APART:
        text = (
            f"{listing(names, 3)} add up to {number(ratio)} times as much as '{data.weight}'. They must be "
            "whole weights on its scale: if they are factors, multiply each by the weight."
        )
        raise RefusalError(Problem(text, key))
    size = len(names)
    scale = {"jackknife": size - 1, "brr": 1, "sdr": 4, "fay": 1 / (1 - (spec.rho or 0)) ** 2}[
        spec.method
    ] / size
    return np.asarray((replicates - weights).T * np.sqrt(scale))
