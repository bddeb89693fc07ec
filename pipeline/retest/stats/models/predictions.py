"""Predictions averaged over the sample, and contrasts between a factor's levels."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, islice
from typing import Any

import numpy as np
from scipy import special

from retest.stats.arrays import Floats, Integers, divide
from retest.stats.large_sample import rescaled
from retest.stats.models.coding import CodedFactor, Coding
from retest.stats.models.design import Block, Design
from retest.stats.models.family import Family
from retest.stats.models.glmm import GlmmFit
from retest.stats.models.inference import Fit, ModelEstimate
from retest.stats.models.model import Model, Reason
from retest.stats.subspaces import touches


@dataclass(frozen=True)
class Prediction:
    """One predictor. `means` are each level's probability or mean score, and `people` those who have it.

    For each of `pairs`, `differences` is the second mean less the first, and `effects` the contrast that is
    tested: of the coefficients, averaged over any interactions, or else of the means' logits.
    """

    people: Integers
    means: ModelEstimate
    pairs: list[tuple[int, int]]
    differences: ModelEstimate
    effects: ModelEstimate

    @property
    def probabilities(self) -> ModelEstimate:
        return self.means


@dataclass(frozen=True)
class _Functions:
    """Functions of the parameters, before their standard errors are known."""

    values: Floats
    gradients: Floats
    reasons: list[Reason | None]


def predict(fit: Fit, *, compare: Collection[str] = ()) -> dict[str, Prediction]:
    """For each factor, the mean if everyone had each level and kept their other predictors.

    It is of the event, of an ordinal answer above the family's `cut`, or of the score.

    The mean is over all people and cells of the fit, answered or not, and over any random effects, so
    it describes the population in either model. The factors in `compare` get all pairwise contrasts.
    Random items are predicted too, each at its most likely effect.
    """
    model = fit.model
    factors = {name: each for name, each in model.coding.predictors.items() if isinstance(each, CodedFactor)}
    if unknown := set(compare) - set(factors):
        raise ValueError(f"compare names {sorted(unknown)}, but the model's factors are {list(factors)}")
    coding, everyone = _everyone(model)
    predictions = _random_items(fit, everyone)
    if not factors:
        return predictions
    averager = _Averager(model.family, everyone, fit.parameters + 1e3 * _known_limit(fit))
    pairs, functions = {}, []
    for name, factor in factors.items():
        pairs[name] = list(combinations(np.flatnonzero(factor.kept).tolist(), 2)) if name in compare else []
        means = _means(model, coding, averager, name, factor)
        logits = _linked(model, means)
        tested = _coefficients(fit, name, factor)
        if model.coding.holding((name,)) and any(model.reasons(tested.gradients[:, : model.design.width])):
            tested = logits
        functions += [logits, *(_differences(model, each, pairs[name]) for each in (means, tested))]
    estimates = _estimated(fit, functions)
    for name, factor in factors.items():
        linked, differences, effects = islice(estimates, 3)
        predictions[name] = Prediction(
            factor.people, _unlinked(model, linked), pairs[name], differences, effects
        )
    return predictions


def predict_at(fit: Fit, values: Sequence[Mapping[str, float]]) -> Prediction:
    """As `predict`, if everyone had these levels and values of some predictors."""
    model, (coding, everyone) = fit.model, _everyone(fit.model)
    averager = _Averager(model.family, everyone, fit.parameters + 1e3 * _known_limit(fit))
    means = _averaged(
        model, np.array([averager.by_item(_everyone_at(model, coding, each)).sum(0) for each in values])
    )
    people = np.array([_holders(model, each) for each in values])
    reasons = [
        own or (Reason.ONE_PERSON if n == 1 else None) for own, n in zip(means.reasons, people, strict=True)
    ]
    return _unpaired(model, people, next(_estimated(fit, [_linked(model, replace(means, reasons=reasons))])))


def _holders(model: Model, values: Mapping[str, float]) -> int:
    held = model.sample.plain.used
    for name, value in values.items():
        if isinstance(factor := model.coding.predictors[name], CodedFactor):
            held = held & (factor.values == value)
    return int(held.any((0, 1)) @ model.sample.heads)


def _everyone_at(model: Model, coding: Coding, values: Mapping[str, float]) -> tuple[Block, ...]:
    given: Mapping[str, Any] = coding.predictors
    fixed = {name: replace(given[name], values=np.full((1, 1, 1), value)) for name, value in values.items()}
    return model.family.predicted(coding.blocks(fixed), math.prod(coding.shape[:2]))


def _unpaired(model: Model, people: Integers, linked: ModelEstimate) -> Prediction:
    return Prediction(people, _unlinked(model, linked), [], linked.at(slice(0)), linked.at(slice(0)))


def _estimated(fit: Fit, functions: list[_Functions]) -> Iterator[ModelEstimate]:
    """All at once, since their df take a pass over the data."""
    whole = fit.estimates(
        np.concatenate([each.values for each in functions]),
        np.concatenate([each.gradients for each in functions]),
        [reason for each in functions for reason in each.reasons],
    )
    ends = np.cumsum([len(each.values) for each in functions])
    return (whole.at(slice(end - len(each.values), end)) for end, each in zip(ends, functions, strict=True))


def _everyone(model: Model) -> tuple[Coding, Design]:
    """Everyone in every cell in use, where their predictors are known. People alike share a row."""
    counts = model.sample.counts
    varying = [each.values for each in model.coding.predictors.values() if each.values.shape[-1] > 1]
    keys = [
        np.zeros(len(counts), bool),
        *(cell for values in varying for cell in values.reshape(-1, len(counts))),
    ]
    order = np.lexsort(keys)
    changes = np.any([key[order[1:]] != key[order[:-1]] for key in keys], axis=0)
    starts = np.flatnonzero(np.append(True, changes))
    coding = model.coding.take(order[starts])
    used = np.broadcast_to(model.sample.plain.used.any(2, keepdims=True), coding.shape).copy()
    for predictor in coding.predictors.values():
        used &= predictor.known
    blocks = model.family.predicted(coding.blocks(), math.prod(coding.shape[:2]))
    return coding, Design(used, used, np.add.reduceat(counts[order], starts), blocks)


class _Averager:
    """`parameters` are the design's coefficients, then the SDs to average over."""

    def __init__(self, family: Family, design: Design, parameters: Floats) -> None:
        self.design = design
        self.coefficients, self.sds = parameters[: design.width], parameters[design.width :]
        self.curve = family.curve(float(np.linalg.norm(self.sds)))

    def by_item(self, blocks: tuple[Block, ...]) -> Floats:
        """For each item: its answers, the sum of their predictions, and the gradient of that sum."""
        width, (items, occasions, _) = len(self.coefficients), self.design.used.shape
        sums = np.zeros((2 + width + len(self.sds), items * occasions))
        for chunk in replace(self.design, blocks=blocks).chunks():
            probability, slope, variance_slope = self.curve(chunk.linear(self.coefficients))
            sums[0] += chunk.used @ chunk.counts
            sums[1] += (probability * chunk.used) @ chunk.counts
            sums[2 : 2 + width] += chunk.by_cell(slope * chunk.used)
            if variance_slope is not None:
                sums[2 + width :] += 2 * self.sds[:, None] * ((variance_slope * chunk.used) @ chunk.counts)
        return np.asarray(sums.reshape(-1, items, occasions).sum(2).T)


def _averaged(model: Model, sums: Floats) -> _Functions:
    means = np.nan_to_num(divide(sums[:, 1:], sums[:, :1]))
    certain = (np.abs(means[:, 0] - 0.5) > 0.5 - 1e-12) & (model.family.name != "linear")
    reasons = zip(_inestimable(model, means[:, 1:]), certain, strict=True)
    return _Functions(means[:, 0], means[:, 1:], [Reason.COMBINATION if c else own for own, c in reasons])


def _inestimable(model: Model, gradients: Floats) -> list[Reason | None]:
    """Every mean leans a little on a person who is alone at their level. Only that level's rests on them."""
    reasons = model.reasons(gradients[:, : model.design.width])
    return [None if reason is Reason.ONE_PERSON else reason for reason in reasons]


def _means(model: Model, coding: Coding, averager: _Averager, name: str, factor: CodedFactor) -> _Functions:
    if name == "item":
        sums = averager.by_item(averager.design.blocks)
    else:
        sums = np.zeros((len(factor.kept), 2 + len(averager.coefficients) + len(averager.sds)))
        for level in np.flatnonzero(factor.kept).tolist():
            sums[level] = averager.by_item(_everyone_at(model, coding, {name: level})).sum(0)
    means = _averaged(model, sums)
    aliased = Reason.ALIASED if any(key[0][0] == name for key in model.aliased if len(key) == 1) else None
    reasons = [
        own if own is not Reason.ONE_PERSON and own else aliased or reason or own
        for own, reason in zip(_level_reasons(model, name, factor), means.reasons, strict=True)
    ]
    return replace(means, reasons=reasons)


def _level_reasons(model: Model, name: str, factor: CodedFactor) -> list[Reason | None]:
    return [
        model.missing(((name, level),)) or (Reason.ONE_PERSON if people == 1 else None)
        for level, people in enumerate(factor.people)
    ]


def _random_items(fit: Fit, everyone: Design) -> dict[str, Prediction]:
    if not (isinstance(fit, GlmmFit) and fit.given_items):
        return {}
    design = everyone.with_items(fit.parameters[-1])
    logits = _linked(
        fit.model,
        _averaged(
            fit.model, _Averager(fit.model.family, design, fit.given_items.parameters).by_item(design.blocks)
        ),
    )
    estimates = fit.given_items.estimates(logits.values, logits.gradients, logits.reasons)
    people = np.einsum("ip,p->i", fit.model.sample.used.any(1), fit.model.sample.counts).astype(np.int64)
    return {"item": _unpaired(fit.model, people, estimates)}


def _known_limit(fit: Fit) -> Floats:
    """The direction of separation if it only sends cells of one table of factors to their observed 0 or 1.

    Otherwise the data do not say where it sends combinations that nobody has, and it is not followed.
    """
    model = fit.model
    moved = touches(np.eye(model.design.width), model.undetermined)
    names = {name for key, at in model.coding.positions.items() if moved[at] for name, _ in key}
    tabled = any(names <= set(term) for term in model.coding.terms)
    factors = all(isinstance(model.coding.predictors[name], CodedFactor) for name in names)
    direction = model.separating * (tabled and factors and not len(model.empty))
    return np.pad(direction, (0, len(fit.parameters) - len(direction)))


def _unlinked(model: Model, linked: ModelEstimate) -> ModelEstimate:
    if model.family.name == "linear":
        return linked
    return replace(linked, **rescaled(linked, special.expit).cells())


def _linked(model: Model, means: _Functions) -> _Functions:
    """Probabilities as logits, so that their limits stay within 0 and 1."""
    if model.family.name == "linear":
        return means
    p = means.values.clip(1e-12, 1 - 1e-12)
    return _Functions(special.logit(p), means.gradients / (p * (1 - p))[:, None], means.reasons)


def _coefficients(fit: Fit, name: str, factor: CodedFactor) -> _Functions:
    """The averaged coefficient of each level, which is 0 for the reference."""
    gradients = np.zeros((len(factor.kept), len(fit.parameters)))
    keys = fit.model.coding.keys((name,))
    gradients[[key[0][1] or 0 for key in keys], : fit.model.design.width] = (
        fit.model.averaged(keys) * fit.model.family.unit[1]
    )
    return _Functions(gradients @ fit.parameters, gradients, _level_reasons(fit.model, name, factor))


def _differences(model: Model, levels: _Functions, pairs: list[tuple[int, int]]) -> _Functions:
    first, second = np.array(pairs, int).reshape(-1, 2).T
    gradients = levels.gradients[second] - levels.gradients[first]
    reasons = [
        own or levels.reasons[a] or levels.reasons[b]
        for own, (a, b) in zip(_inestimable(model, gradients), pairs, strict=True)
    ]
    return _Functions(levels.values[second] - levels.values[first], gradients, reasons)
