"""The table that the models are fitted to, and the words for its parts and its models."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np

from retest.analyses.factors import Complete
from retest.analyses.loglinear.options import Region
from retest.data.panel import Variable
from retest.results.formatting import listing
from retest.stats.crosstab import crosstab
from retest.stats.hierarchical.model import Model, Term
from retest.stats.hierarchical.table import MultiwayTable


@dataclass(frozen=True)
class Layout:
    """`levels` are the categories that somebody is in, and `references` are positions in them."""

    variables: Sequence[Variable]
    levels: Sequence[Sequence[str]]
    references: Sequence[int]
    table: MultiwayTable

    def model_name(self, model: Model) -> str:
        return "".join(
            f"[{', '.join(self.variables[axis].name for axis in term)}]" for term in model.generators
        )

    def term_name(self, term: Term) -> str:
        return ":".join(self.variables[axis].name for axis in term) or "intercept"

    def labels(self, axes: Sequence[int]) -> list[str]:
        return [self.variables[axis].label for axis in axes]

    def cells(self, axes: Term) -> Iterator[tuple[str, ...]]:
        """The categories of each cell of a margin, in C order."""
        return product(*(self.levels[axis] for axis in axes))

    def at_reference(self, axes: Term, cell: Sequence[str]) -> bool:
        return any(
            self.levels[axis][self.references[axis]] == level for axis, level in zip(axes, cell, strict=True)
        )


def lay_out(variables: Sequence[Variable], complete: Complete, impossible: Sequence[Region]) -> Layout:
    used = [complete.used(axis) for axis in range(len(variables))]
    codes = [np.searchsorted(kept, each)[:, None] for kept, each in zip(used, complete.codes, strict=True)]
    counts = crosstab(codes, [len(kept) for kept in used], complete.counts)[0]
    possible = np.ones(counts.shape, bool)
    for region in impossible:
        possible[np.ix_(*(np.isin(kept, region.get(axis, kept)) for axis, kept in enumerate(used)))] = False
    return Layout(
        variables,
        [
            [variable.categories[position] for position in kept]
            for variable, kept in zip(variables, used, strict=True)
        ],
        [int(np.argmax(kept == variable.reference)) for variable, kept in zip(variables, used, strict=True)],
        MultiwayTable(counts, possible=possible),
    )


_MOST_TOLD = 3
_THREE_WAY_KINDS = (
    "mutual independence",
    "joint independence",
    "conditional independence",
    "homogeneous association",
)


def kind(model: Model, axes: int) -> str | None:
    """The model's usual name, if it has one."""
    order = max(map(len, model.generators))
    if order == axes:
        return "saturated"
    if axes == 3:
        return _THREE_WAY_KINDS[len(model.edges)]
    if model != Model.of_order(order, axes):
        return None
    return (
        _THREE_WAY_KINDS[0] if order == 1 else _THREE_WAY_KINDS[3] if order == 2 else f"all {order}-way terms"
    )


def meaning(model: Model, layout: Layout) -> str:
    """A clause that says what the model says of the variables."""
    among = "" if layout.table.possible.all() else " (among the combinations that can occur)"
    axes = range(len(layout.variables))
    linked = sorted({axis for edge in model.edges for axis in edge})
    absent = [pair for pair in combinations(linked, 2) if pair not in model.edges]
    if not linked or len(axes) == 2:
        return f"{_named(layout, *axes)} are {'associated' if linked else 'independent of each other'}{among}"
    if model == Model.of_order(2, len(axes)):
        return (
            f"every two of {_named(layout, *axes)} are associated, and as strongly at each level of the "
            f"others{among}"
        )
    if len(axes) == 3 and absent:
        two, third = _named(layout, *absent[0]), _named(layout, *(set(axes) - set(absent[0])))
        return (
            f"{two} are each associated with {third}, and independent of each other once it is held "
            f"fixed{among}"
        )
    clauses = [*_steady_associations(model, layout), *_varying_associations(model, layout)]
    if alone := [axis for axis in axes if axis not in linked]:
        clauses.append(
            f"{_named(layout, *alone)} {'is' if len(alone) == 1 else 'are each'} independent of the rest"
        )
    if absent:
        clauses.append("any other two are independent once the rest are held fixed")
    return "; ".join(clauses) + among


def _steady_associations(model: Model, layout: Layout) -> Iterator[str]:
    if pairs := [layout.labels(term) for term in model.generators if len(term) == 2]:
        named = [" is associated with ".join(pairs[0]), *(" with ".join(pair) for pair in pairs[1:])]
        yield listing(named) + ", each as strongly at every level of the others" * (len(pairs) > 1)


def _varying_associations(model: Model, layout: Layout) -> Iterator[str]:
    higher = [term for term in model.generators if len(term) > 2]
    for term in higher[:_MOST_TOLD]:
        yield f"the association of {_named(layout, *term[:2])} differs with {_named(layout, *term[2:])}"
    if len(higher) > _MOST_TOLD:
        yield "other associations differ likewise"


def _named(layout: Layout, *axes: int) -> str:
    return listing(layout.labels(axes), 12)
