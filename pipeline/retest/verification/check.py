"""A check is a function that recomputes some columns of a stored row."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from retest.results.tables import Row

if TYPE_CHECKING:
    from retest.verification.people import People

# By column, the library's number, or why it is not to be compared.
Theirs = Mapping[str, float | str]
Function = Callable[[Row, "People"], Theirs]

# The tolerance where the library searches for a maximum, and stops near it.
SEARCHED = 1e-4


class NotComparedError(Exception):
    """Its message is the note on the numbers concerned."""


@dataclass(frozen=True)
class Check:
    """`when` has the values, of a row's cells or of the analysis's options, for which it holds."""

    function: Function
    columns: list[str]
    when: Mapping[str, str]
    library: str
    tolerance: float = 1e-6

    def suits(self, cells: Row) -> bool:
        return all(cells.get(name) in values.split() for name, values in self.when.items())


# By the type of analysis and the table.
CHECKS: dict[tuple[str, str], list[Check]] = defaultdict(list)


def check(
    kind: str,
    tables: str,
    columns: str,
    library: str = "statsmodels",
    tolerance: float = Check.tolerance,
    **when: str,
) -> Callable[[Function], Function]:
    """Several tables, columns or values stand with spaces between them."""

    def register(function: Function) -> Function:
        for table in tables.split():
            CHECKS[kind, table].append(Check(function, columns.split(), when, library, tolerance))
        return function

    return register
