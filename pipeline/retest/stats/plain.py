"""Data as a pandas user holds it, turned into the arrays that the statistics work on."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np
import pandas as pd

from retest.stats.arrays import Integers
from retest.stats.crosstab import crosstab

Statistic = Callable[..., Any]

_NEED_ORDER = ("threshold_changes", "direction_changes", "polychoric")


def taking_table(statistic: Statistic) -> Statistic:
    """Also takes the two occasions' answers, or a crosstab that lacks a row or a column."""

    @wraps(statistic)
    def call(*data: Any, **options: Any) -> Any:
        ordered = statistic.__name__ in _NEED_ORDER or options.get("weights", "none") != "none"
        if len(data) == 2:
            codes, size = _coded(pd.DataFrame(dict(enumerate(data))), ordered=ordered)
            data = (crosstab([codes[:, :1], codes[:, 1:]], (size, size))[0],)
        elif data and isinstance(table := data[0], pd.DataFrame) and table.index.isin(table.columns).any():
            names = table.index if table.columns.isin(table.index).all() else table.columns.union(table.index)
            data = (table.reindex(index=names, columns=names, fill_value=0), *data[1:])
        return statistic(*data, **options)

    return call


def taking_answers(statistic: Statistic) -> Statistic:
    """Without `categories`, takes the answers as they are, with a column for each occasion."""

    @wraps(statistic)
    def call(answers: Any, **options: Any) -> Any:
        if "categories" not in options:
            ordered = "scores" in options or options.get("weights", "none") != "none"
            shape = np.shape(answers)
            frame = pd.DataFrame(np.reshape(answers, (shape[0], -1)) if len(shape) > 2 else answers)
            codes, options["categories"] = _coded(frame, ordered=ordered)
            answers = codes.reshape(shape)
        return statistic(answers, **options)

    return call


def _coded(answers: pd.DataFrame, *, ordered: bool) -> tuple[Integers, int]:
    """Each answer's position among the categories of all the columns, −1 for none, and their number."""
    kinds = [dtype for dtype in answers.dtypes if isinstance(dtype, pd.CategoricalDtype)]
    widest = max(kinds, key=lambda dtype: len(dtype.categories), default=pd.CategoricalDtype([]))
    values = pd.Series(answers.to_numpy(object).ravel())
    seen = pd.Index(values.dropna().unique()).infer_objects()
    is_declared = bool(kinds) and seen.isin(widest.categories).all()
    if len({isinstance(value, str) for value in seen}) > 1:
        raise ValueError("the answers mix text and numbers; give every column the same kind")
    categories = widest.categories if is_declared else seen.sort_values()
    if (
        ordered
        and len(categories) > 2
        and categories.dtype.kind not in "iuf"
        and not (is_declared and widest.ordered)
    ):
        raise ValueError("the answers have no order; give numbers, or ordered categoricals")
    return categories.get_indexer(pd.Index(values)).reshape(answers.shape), len(categories)
