"""A study's measure and predictors as a model, and the words for that model's parts."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product

import numpy as np

from retest.analyses.models.options import ModelOptions, facet
from retest.analyses.models.outcome import Outcome, outcome_of
from retest.data.panel import Measure, Panel
from retest.errors import NotApplicableError
from retest.results.formatting import count, number
from retest.results.words import words
from retest.stats.models import ConvergenceError, Model, Predictor
from retest.stats.models.building import repeated_model
from retest.stats.models.coding import CodedFactor, Key, Term
from retest.stats.models.model import MOST_COEFFICIENTS, TooLargeError

_MOST_LEVELS_COMPARED = 12
_MOST_CELLS = 24
_FAMILIES = {"binary": "binary", "ordinal": "ordinal", "continuous": "linear"}


@dataclass(frozen=True)
class Setting:
    """`measure` has the chosen occasions. `references` are those asked for; the model may replace them."""

    model: Model
    options: ModelOptions
    measure: Measure
    outcome: Outcome
    people: int
    labels: Mapping[str, str]
    levels: Mapping[str, tuple[str, ...]]
    references: Mapping[str, int]

    @property
    def terms(self) -> list[Term]:
        return [term for term in self.model.coding.terms if term]

    @property
    def factors(self) -> dict[str, CodedFactor]:
        return {
            name: each for name, each in self.model.coding.predictors.items() if isinstance(each, CodedFactor)
        }

    @property
    def compared(self) -> list[str]:
        if self.options.contrasts is not None:
            return self.options.contrasts
        return [name for name in self.factors if len(self.levels[name]) <= _MOST_LEVELS_COMPARED]

    def grid(self, term: Term) -> list[dict[str, float]]:
        """Where to predict, besides at a factor's levels, so that no odds ratio has to speak for itself.

        That is at the quartiles of a continuous predictor, and in the cells of a small interaction.
        """
        model, level = self.model, self.measure.level
        lone = len(term) == 1 and (term[0] in self.factors or level == "continuous")
        if (
            level == "binary"
            or lone
            or len(term) > 2
            or "item" in term
            or any(k[0][0] in term for k in model.aliased)
        ):
            return []
        values = [
            np.flatnonzero(self.factors[name].kept).tolist()
            if name in self.factors
            else model.quartiles(name).tolist()
            for name in term
        ]
        if not all(len(each) > 1 for each in values) or math.prod(map(len, values)) > _MOST_CELLS:
            return []
        return [dict(zip(term, cell[::-1], strict=True)) for cell in product(*values[::-1])]

    def value_names(self, name: str, value: float) -> tuple[str, str]:
        """A level or a quartile: in a table's key, and in a sentence."""
        if name in self.factors:
            return self.levels[name][int(value)], self.level_label(name, int(value))
        distinct = len({*map(amount, self.model.quartiles(name))}) > 1
        text = amount(value) if distinct else repr(value)
        return text, f"{self.labels[name]} {text}"

    def partners(self, term: Term) -> list[str]:
        """The labels of the predictors that share an interaction with the term."""
        names = (name for other in self.model.coding.holding(term) for name in other if name not in term)
        return [self.labels[name] for name in dict.fromkeys(names)]

    def unanimous(self, name: str) -> list[int]:
        """The levels of a predictor that several people have, all at one end of the scale."""
        factor = self.factors.get(name)
        return np.flatnonzero(factor.unanimous & (factor.people > 1)).tolist() if factor else []

    def term_label(self, term: Term) -> str:
        return " × ".join(self.labels[name] for name in term)

    def level_label(self, name: str, level: int) -> str:
        """A level on its own: 'female', '“Cooking”' or 'job 3'."""
        if name == "item":
            item = self.measure.items[level]
            return (
                f"“{self.measure.item_name(item)}”"
                if item in self.measure.item_labels
                else self.measure.item_name(item)
            )
        text = self.levels[name][level]
        return text if any(letter.isalpha() for letter in text) else f"{self.labels[name]} {text}"

    def full_label(self, key: Key) -> str:
        """A column with its predictors named: 'sex “female” × age'."""
        parts = []
        for name, level in key:
            label = self.labels[name] if level is None else self.level_label(name, level)
            parts.append(
                label
                if name == "item" or label.startswith(self.labels[name])
                else f"{self.labels[name]} “{label}”"
            )
        return " × ".join(parts)

    def keys(self, key: Key) -> dict[str, str | None]:
        """`term` and `level` of a coefficient's row."""
        levels = [self.levels[name][level] for name, level in key if level is not None]
        return {"term": term_name(term_of(key)), "level": ":".join(levels) or None}


def amount(value: float) -> str:
    return number(value).removesuffix(".00")


def term_of(key: Key) -> Term:
    return tuple(name for name, _ in key)


def term_name(term: Term) -> str:
    return ":".join(term) or "intercept"


def set_up(panel: Panel, options: ModelOptions) -> Setting:
    measure = panel.measures[options.measure]
    if reason := options.needs.unmet(measure):
        raise NotApplicableError(reason)
    measure = options.chosen(panel)
    levels = {name: options.levels(panel, name) for name in ("item", *options.names)}
    references = {name: options.reference_of(panel, name) or 0 for name in options.names}
    variables = {name: panel.variables[name] for name in options.names if not options.is_axis(panel, name)}
    predictors = {
        name: Predictor(each.aligned(measure), None if each.level == "continuous" else len(each.categories))
        for name, each in variables.items()
    }
    for name in {*options.names} - {"item", *variables}:
        codes = np.array([levels[name].index(each) for each in facet(measure, name)], int)
        predictors[name] = Predictor(codes[None, None], len(levels[name]))
    values = measure.values
    is_ordered = measure.across != "rater" or getattr(options, "correlation", "") == "unstructured"
    if not is_ordered and all(np.shape(each.values)[2] == 1 for each in predictors.values()):
        # It does not matter who rated, so each subject's ratings close ranks, and the cost follows them.
        first = np.argsort(~measure.present, axis=1, kind="stable")[
            :, : measure.present.sum(1).max(initial=1)
        ]
        values = np.take_along_axis(values, first[:, None], axis=2)
    try:
        model = repeated_model(
            _FAMILIES[measure.level],
            values,
            options.terms,
            predictors,
            references=references,
            counts=panel.sample.counts,
            survey=panel.sample.design,
        )
    except TooLargeError as error:
        raise NotApplicableError(
            f"The predictors make more coefficients than can be fitted (at most {count(MOST_COEFFICIENTS)}, "
            f"and fewer for very many {words().people}). Merge levels, take out an interaction, or declare "
            "a quantity as continuous."
        ) from error
    except ConvergenceError as error:
        raise NotApplicableError(
            "The predictors tell the answers almost perfectly, and no stable fit exists. Use fewer "
            "predictors, and check the continuous ones for stray values."
        ) from error
    labels = {name: variables[name].label if name in variables else name for name in levels}
    return Setting(
        model,
        options,
        measure,
        outcome_of(measure, model.family),
        panel.sample.people(),
        labels,
        levels,
        references,
    )
