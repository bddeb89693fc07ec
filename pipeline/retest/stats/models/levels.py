"""Which answers a model can use: those with all their predictors, at levels that show both outcomes."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from retest.stats.arrays import Flags, Floats, Integers, divide
from retest.stats.models.coding import CodedFactor, Covariate, Predictor
from retest.stats.models.family import Family, Outcomes


def people_last(values: NDArray[Any]) -> NDArray[Any]:
    return np.ascontiguousarray(np.moveaxis(values, 0, -1))


def known(predictor: Predictor) -> Flags:
    values = people_last(predictor.values)
    flags: Flags = np.isfinite(values) if predictor.levels is None else values >= 0
    return flags


def code_predictors(
    predictors: Mapping[str, Predictor],
    references: Mapping[str, int],
    kind: type[Family],
    outcomes: Outcomes,
    complete: Flags,
    counts: Floats,
    spared: str | None,
    weights: Floats,
) -> tuple[dict[str, CodedFactor | Covariate], Flags, Family]:
    """The predictors as the model uses them, the answers that stay, and the family of those.

    The answers at a level that keeps to one end of the scale are set aside, which may leave another such.
    The factor `spared` keeps those of its levels that several people have. Shares go by `weights`.
    """
    values = {name: people_last(predictor.values) for name, predictor in predictors.items()}
    sizes = {name: predictor.levels for name, predictor in predictors.items() if predictor.levels is not None}
    uniform = {name: np.zeros(size, bool) for name, size in sizes.items()}
    people = {name: _people(values[name], size, complete, counts) for name, size in sizes.items()}

    def means(of: Outcomes, answers: Flags) -> dict[str, Floats]:
        chosen = of * answers
        return {
            name: divide(*(tally(values[name], size, each, weights) for each in (chosen, answers)))
            for name, size in sizes.items()
        }

    used, first = complete, None
    while True:
        shares = means(kind.ends(outcomes, used), used)
        first = first or shares
        pure = {name: share % 1 == 0 for name, share in shares.items()}
        if spared in pure:
            pure[spared] &= people[spared] < 2
        if not any(levels.any() for levels in pure.values()):
            break
        for name, levels in pure.items():
            uniform[name] |= levels
            used = used & ~np.append(levels, False)[values[name]]

    family = kind.of(outcomes, used if used.any() else complete, weights)
    observed = first if kind is Family else means(family.described(outcomes), complete)
    coded: dict[str, CodedFactor | Covariate] = {}
    for name, predictor in predictors.items():
        if predictor.levels is None:
            coded[name] = _standardised(values[name], used, weights)
        else:
            kept = ~np.isnan(shares[name])
            reference = _reference(references.get(name, 0), people[name], kept)
            coded[name] = CodedFactor(
                values[name],
                reference,
                people[name],
                observed[name],
                first[name] % 1 == 0,
                kept,
                uniform[name],
            )
    return coded, used, family


def _constant_axes(values: NDArray[Any]) -> tuple[int, ...]:
    return tuple(axis for axis in (0, 1) if values.shape[axis] == 1)


def _weights(values: NDArray[Any], answers: Outcomes, counts: Floats) -> Floats:
    """The sum of the answers, or the count of the flagged ones, behind each of the values."""
    if values.shape[2] == 1:
        cells: Floats = np.einsum("itp,p->it", answers, counts)
        return np.asarray(cells.sum(_constant_axes(values), keepdims=True))[..., None]
    kind = np.int32 if answers.dtype == bool else float
    weights: Floats = answers.sum(_constant_axes(values), kind, keepdims=True) * counts
    return weights


def tally(codes: Integers, size: int, answers: Outcomes, counts: Floats) -> Floats:
    weights = _weights(codes, answers, counts)
    return np.bincount(np.maximum(codes, 0).ravel(), weights.ravel(), size)[:size].astype(float)


def _people(codes: Integers, size: int, answers: Flags, counts: Floats) -> Integers:
    answered = np.asarray(answers.any(_constant_axes(codes), keepdims=True))
    held = np.zeros((size + 1, len(counts)), bool)
    for cell in np.ndindex(codes.shape[:2]):
        held[np.where(answered[cell], codes[cell], -1), np.arange(len(counts))] = True
    people: Integers = np.einsum("lp,p->l", held[:-1], counts).astype(np.int64)
    return people


def _reference(wanted: int, people: Integers, kept: Flags) -> int:
    """The wanted level, or else the next one that others can be compared with."""
    order = np.roll(np.arange(len(kept)), -wanted)
    return int([*order[(kept & (people > 1))[order]], *order[kept[order]], wanted][0])


def weighed_values(values: NDArray[Any], used: Flags, counts: Floats) -> tuple[Floats, Floats]:
    """A predictor's values that are in use, and how many answers stand behind each."""
    weights = _weights(values, used, counts)
    return values[weights > 0], weights[weights > 0]


def _standardised(values: Floats, used: Flags, counts: Floats) -> Covariate:
    seen, weights = weighed_values(values, used, counts)
    if not seen.size or np.ptp(seen) <= 1e-13 * np.abs(seen).max():
        # An infinite scale leaves a column of zeros, which is then found to be aliased.
        return Covariate(values, 0.0, np.inf)
    centre = float(np.average(seen, weights=weights))
    return Covariate(values, centre, float(np.sqrt(np.average((seen - centre) ** 2, weights=weights))))
