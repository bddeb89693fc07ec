"""What the statistics return: a test, or an estimate with its interval and any test of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

# One number, or for a stack of tables or items an array of them.
Numbers = Any

# NaN, like any number that does not exist, but known by its identity as one that was never given.
_NOT_GIVEN = float("nan")


@dataclass(frozen=True, kw_only=True)
class Result:
    """`n` people stand behind it, and `method` says how it was found where there is a choice."""

    n: Numbers = _NOT_GIVEN
    statistic: Numbers = _NOT_GIVEN
    df: Numbers = _NOT_GIVEN
    df2: Numbers = _NOT_GIVEN
    p_value: Numbers = _NOT_GIVEN
    method: Any = None

    def cells(self) -> dict[str, Any]:
        """The fields that were given, by the names that the tables use too."""
        return {
            name: cell for name, cell in vars(self).items() if cell is not _NOT_GIVEN and cell is not None
        }

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """Stacks, one after the other."""
        return cls(
            **{name: np.concatenate([vars(each)[name] for each in parts]) for name in parts[0].cells()}
        )

    def reshaped(self, shape: tuple[int, ...]) -> Self:
        return replace(self, **{name: cell.reshape(shape)[()] for name, cell in self.cells().items()})

    def at(self, index: Any) -> Self:
        """Part of a stack."""
        stacked = {name: cell for name, cell in self.cells().items() if isinstance(cell, np.ndarray)}
        return replace(self, **{name: cell[index] for name, cell in stacked.items()})


@dataclass(frozen=True, kw_only=True)
class Test(Result):
    """`sparse` says that the counts are too small for the large-sample p-value to be trusted."""

    __test__ = False  # pytest would collect it by its name.

    sparse: Numbers = False


@dataclass(frozen=True, kw_only=True)
class Estimate(Result):
    """With its 95% interval. The test, where there is one, is that the true value is 0.

    Under a survey's design, its variance is `design_effect` times that in a random sample of as many people.
    """

    estimate: Numbers = _NOT_GIVEN
    se: Numbers = _NOT_GIVEN
    ci_low: Numbers = _NOT_GIVEN
    ci_high: Numbers = _NOT_GIVEN
    design_effect: Numbers = _NOT_GIVEN
