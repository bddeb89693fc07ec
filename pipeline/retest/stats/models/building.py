"""From answers and predictors to a model, with the checks of what the caller gave."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from retest.stats.models.coding import Predictor, Term, hierarchy
from retest.stats.models.family import Family, Linear, Ordinal
from retest.stats.models.levels import people_last
from retest.stats.models.model import Given, Model, built
from retest.stats.survey.design import Design as Survey

FAMILIES: dict[str, type[Family]] = {family.name: family for family in (Family, Ordinal, Linear)}


def repeated_model(
    family: str,
    answers: ArrayLike,
    terms: Sequence[str | Term],
    predictors: Mapping[str, Predictor] | None = None,
    *,
    references: Mapping[str, int] | None = None,
    counts: ArrayLike | None = None,
    survey: Survey | None = None,
) -> Model:
    """The model that `fit_gee` and `fit_glmm` take.

    `answers` is people × items × occasions. For the family `binary` it holds 1 for the event and 0 for the
    other answer, and for `ordinal` the category's position, with a negative number for no answer. For
    `linear` it holds scores, with NaN for none.
    A term is a name or, for an interaction, a tuple of names, which brings its lower-order terms with it.
    A name is one of `predictors`, or `item` or `occasion`. A factor's reference is level 0 unless
    `references` says otherwise. Row r stands for `counts[r]` people, or is one of a `survey`,
    which only `fit_gee` allows for.
    """
    answers = np.asarray(answers, float if family == "linear" else None)
    if family not in FAMILIES:
        raise ValueError(f"family is {family!r}; it must be one of {tuple(FAMILIES)}")
    if answers.ndim != 3 or (family != "linear" and answers.dtype.kind not in "bi"):
        raise ValueError("answers must be people × items × occasions, and integers unless they are scores")
    if family == "binary" and answers.max(initial=0) > 1:
        raise ValueError("answers must be 1, 0, or negative for none")
    full = hierarchy([(), *((term,) if isinstance(term, str) else tuple(term) for term in terms)])
    chosen = _checked(answers, [term[0] for term in full if len(term) == 1], predictors or {})
    weights = np.ones(len(answers)) if counts is None else np.asarray(counts, float)
    if weights.shape != answers.shape[:1] or (weights < 0).any():
        raise ValueError("counts must hold one number, 0 or more, for each row of answers")
    for name, level in (references or {}).items():
        if name not in chosen or not 0 <= level < max(chosen[name].levels or 1, 1):
            raise ValueError(f"references gives {name!r} the level {level}, which the model does not have")

    # Once glibc has freed one large block, it reuses smaller ones and stops handing them back to the system.
    # Page faults on each chunk's arrays would otherwise nearly double the time of a fit.
    np.empty(2**24, np.uint8)
    answered = people_last(np.isfinite(answers) if family == "linear" else answers >= 0) & (weights > 0)
    outcomes = (
        people_last(answers == 1) if family == "binary" else np.where(answered, people_last(answers), 0)
    )
    return built(Given(FAMILIES[family], outcomes, answered, weights, chosen, references or {}, survey), full)


logistic_model = partial(repeated_model, "binary")
ordinal_model = partial(repeated_model, "ordinal")
linear_model = partial(repeated_model, "linear")


def dichotomised(model: Model, category: int) -> Model:
    """The logistic model of whether an ordinal answer is this category or a higher one."""
    given = replace(model.given, family=Family, outcomes=model.given.outcomes >= category)
    return built(given, model.coding.terms)


def _checked(
    answers: NDArray[Any], names: Sequence[str], predictors: Mapping[str, Predictor]
) -> dict[str, Predictor]:
    _, items, occasions = answers.shape
    offered = {
        "item": Predictor(np.arange(items).reshape(1, -1, 1), items),
        "occasion": Predictor(np.arange(occasions).reshape(1, 1, -1), occasions),
        **predictors,
    }
    chosen = {}
    for name in names:
        if name not in offered:
            raise ValueError(f"terms names {name!r}, which is not among the predictors")
        values, levels = np.asarray(offered[name].values), offered[name].levels
        values = values[:, None, None] if values.ndim == 1 else values
        if values.ndim != 3 or any(
            own not in (1, n) for own, n in zip(values.shape, answers.shape, strict=True)
        ):
            raise ValueError(
                f"predictors[{name!r}] has the shape {values.shape}; answers has {answers.shape}"
            )
        if levels is not None and (values.dtype.kind != "i" or values.max(initial=-1) >= levels):
            raise ValueError(f"predictors[{name!r}] must hold integer codes below its {levels} levels")
        chosen[name] = Predictor(values, levels)
    return chosen
