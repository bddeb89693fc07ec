"""The options of `loglinear`, and their check against the data."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from pydantic import Field

from retest.analyses import factors
from retest.analyses.factors import Complete, Factor, FactorOptions, Factors, complete_cases, factor_name
from retest.data.panel import Panel, Variable
from retest.data.spec import Names
from retest.errors import KeyPath, Problem
from retest.results.formatting import count, counted, offer
from retest.stats.hierarchical.model import Model

MOST_CELLS = 5_000
MOST_VARIABLES = 12
MOST_MODELS = 50

# For each axis that it restricts, the positions of the categories that a structural zero covers.
Region = dict[int, list[int]]


class LoglinearOptions(FactorOptions):
    variables: Factors = Field(min_length=2)
    """The variables to cross. An answer of a measure is written {measure, item, occasion}."""
    models: list[list[list[str]]] = Field(default_factory=list)
    """The models to fit, each a list of its highest terms, such as [[a, b], [b, c]]."""
    structural_zeros: list[dict[str, Names]] = Field(default_factory=list)
    """Combinations that cannot occur, such as {sex: male, pregnant: yes}."""

    @property
    def names(self) -> list[str]:
        return [factor_name(factor) for factor in self.variables]

    def factors(self) -> Sequence[tuple[KeyPath, Factor]]:
        return [(("variables", index), factor) for index, factor in enumerate(self.variables)]

    def given_models(self) -> list[Model]:
        """Every variable keeps its main effect, whether or not a model names it."""
        mains = [[axis] for axis in range(len(self.variables))]
        return [Model.of([*mains, *(map(self.names.index, term) for term in model)]) for model in self.models]

    def impossible(self, variables: Sequence[Variable]) -> list[Region]:
        def positions(name: str, categories: list[str]) -> list[int]:
            return [
                found
                for found in map(variables[self.names.index(name)].position, categories)
                if found is not None
            ]

        return [
            {self.names.index(name): positions(name, each) for name, each in zero.items()}
            for zero in self.structural_zeros
        ]

    def table_problems(self, panel: Panel, variables: Sequence[Variable]) -> Iterator[Problem]:
        complete = complete_cases(panel, variables)
        yield from _size_problems(complete)
        yield from self._model_problems()
        yield from list(self._zero_problems(variables)) or self._occupied_zeros(variables, complete)

    def _unknown(self, name: str, key: KeyPath) -> Problem:
        return Problem(f"'{name}' is not among this analysis's variables.{offer(name, self.names)}", key)

    def _model_problems(self) -> Iterator[Problem]:
        if len(self.models) > MOST_MODELS:
            yield Problem(
                f"there are {count(len(self.models))} models, and the limit is {MOST_MODELS}. List fewer.",
                ("models",),
            )
        for index, model in enumerate(self.models):
            unknown = dict.fromkeys(name for term in model for name in term if name not in self.names)
            yield from (self._unknown(name, ("models", index)) for name in unknown)

    def _zero_problems(self, variables: Sequence[Variable]) -> Iterator[Problem]:
        for index, zero in enumerate(self.structural_zeros):
            if not zero or not all(zero.values()):
                yield Problem(
                    "this names no cell. Write it as {variable: category, ...}.", ("structural_zeros", index)
                )
            for name, categories in zero.items():
                key = ("structural_zeros", index, name)
                if name not in self.names:
                    yield self._unknown(name, key)
                    continue
                for category in categories:
                    yield from factors.category_problems(variables[self.names.index(name)], category, key)

    def _occupied_zeros(self, variables: Sequence[Variable], complete: Complete) -> Iterator[Problem]:
        for index, region in enumerate(self.impossible(variables)):
            inside = np.logical_and.reduce(
                [np.isin(complete.codes[axis], covered) for axis, covered in region.items()]
            )
            if people := complete.counts[inside].sum():
                where = " and ".join(
                    f"{name} is {' or '.join(each)}" for name, each in self.structural_zeros[index].items()
                )
                yield Problem(
                    f"a structural zero cannot hold anyone, but the data has {counted(people)} where "
                    f"{where}. Correct the data, or remove this entry.",
                    ("structural_zeros", index),
                )


def _size_problems(complete: Complete) -> Iterator[Problem]:
    sizes = [len(complete.used(axis)) for axis in range(len(complete.codes))]
    if math.prod(sizes) > MOST_CELLS or len(sizes) > MOST_VARIABLES:
        yield Problem(
            f"the table has {math.prod(sizes):,} cells ({' × '.join(map(count, sizes))}), and the limit is "
            f"{count(MOST_CELLS)} cells and {MOST_VARIABLES} variables. Use fewer variables, or merge "
            f"categories.",
            ("variables",),
        )
