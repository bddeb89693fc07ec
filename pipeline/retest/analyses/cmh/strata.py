"""The exposure-by-outcome table of each stratum."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from retest.analyses.factors import Complete
from retest.data.panel import Variable
from retest.errors import Problem
from retest.results.formatting import count, listing
from retest.stats.arrays import Floats, Integers
from retest.stats.crosstab import crosstab

CRUDE, COMMON = "crude", "common"
MOST_CATEGORIES = 50
MOST_CELLS = 2_000_000
MOST_STRATA_LISTED = 500
# Past this many, strata that average under five people are matched sets, whose rows would identify people.
MOST_TINY_STRATA_LISTED = 20


@dataclass(frozen=True)
class Strata:
    """`exposure` and `outcome` hold the categories of the tables: those in use, with the reference first.

    `names` has one for each stratum, or is empty when the strata are not listed one by one.
    """

    exposure: Variable
    outcome: Variable
    held: str
    tables: Floats
    names: Sequence[str]

    @property
    def subject(self) -> str:
        return f"{self.exposure.label} and {self.outcome.label}"

    @property
    def two_by_two(self) -> bool:
        return self.tables.shape[1:] == (2, 2)

    def each(self) -> Iterator[tuple[str, Floats]]:
        """The listed strata and then the marginal table, each as a stack of one."""
        yield from ((name, self.tables[index : index + 1]) for index, name in enumerate(self.names))
        yield CRUDE, self.tables.sum(0, keepdims=True)


def size_problems(variables: Sequence[Variable], complete: Complete) -> Iterator[Problem]:
    sizes = [len(complete.used(axis)) for axis in (0, 1)]
    for key, variable, size in zip(("exposure", "outcome"), variables, sizes, strict=False):
        if size > MOST_CATEGORIES:
            yield Problem(
                f"'{variable.name}' has {count(size)} categories in use, and the limit is {MOST_CATEGORIES}. "
                f"Merge some of them.",
                (key,),
            )
    strata = len(_stratum_codes(complete)[0])
    if (cells := strata * sizes[0] * sizes[1]) > MOST_CELLS:
        yield Problem(
            f"{count(strata)} strata of {sizes[0]} × {sizes[1]} make {count(cells)} cells, and the limit is "
            f"{count(MOST_CELLS)}. Use fewer strata or categories.",
            ("strata",),
        )


def stratify(variables: Sequence[Variable], complete: Complete) -> Strata:
    examples, stratum = _stratum_codes(complete)
    (exposure, rows), (outcome, columns) = (_side(variables[axis], complete, axis) for axis in (0, 1))
    sizes = (len(examples), len(exposure.categories), len(outcome.categories))
    tables = crosstab([codes[:, None] for codes in (stratum, rows, columns)], sizes, complete.counts)[0]
    listed = len(tables) <= min(MOST_STRATA_LISTED, max(MOST_TINY_STRATA_LISTED, tables.sum() / 5))
    names = [_name(variables[2:], [codes[row] for codes in complete.codes[2:]]) for row in examples if listed]
    held = listing([variable.label for variable in variables[2:]])
    return Strata(exposure, outcome, held, tables.astype(float), names)


def _stratum_codes(complete: Complete) -> tuple[Integers, Integers]:
    """A row in each combination of the stratifying variables that occurs, and each row's combination."""
    examples = stratum = np.zeros(len(complete.counts), np.int64)
    for codes in complete.codes[2:]:
        _, examples, stratum = np.unique(
            stratum * (int(codes.max(initial=0)) + 1) + codes, return_index=True, return_inverse=True
        )
    return examples, stratum


def _side(variable: Variable, complete: Complete, axis: int) -> tuple[Variable, Integers]:
    """A variable cut down to its categories in use, but two at least, and each row's position in them."""
    used = complete.used(axis).tolist()
    kept = sorted(used + [position for position in (0, 1) if position not in used][: max(0, 2 - len(used))])
    if len(kept) == 2 and kept[1] == variable.reference:
        kept.reverse()
    positions = np.zeros(len(variable.categories), np.int64)
    positions[kept] = range(len(kept))
    scores = tuple(variable.scores[k] if variable.level == "ordinal" else float(k) for k in kept)
    return replace(
        variable, categories=tuple(variable.categories[k] for k in kept), scores=scores
    ), positions[complete.codes[axis]]


def _name(variables: Sequence[Variable], positions: Sequence[int]) -> str:
    name = " / ".join(
        variable.categories[position] for variable, position in zip(variables, positions, strict=True)
    )
    return f"{variables[0].label}: {name}" if name in (CRUDE, COMMON) else name
