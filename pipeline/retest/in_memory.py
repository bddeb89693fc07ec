"""Studies given from Python: the data may be a DataFrame and the study a mapping, and nothing is written."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from retest.data.file import DataFile, load_file
from retest.data.readers.frame import column_name, frame_file
from retest.data.spec import ScaleSpec
from retest.errors import Problem, RefusalError
from retest.study.draft import draft_study
from retest.study.file import read_study_file
from retest.study.mapping import study_from
from retest.study.sources import Sources, read_templates


def drafted(data: Any) -> dict[str, Any]:
    return draft_study(exports(data), Path()).mapping


def sources_of(data: Any, study: Mapping[str, Any] | str | PathLike[str] | None) -> Sources:
    """`data` takes the place of the study's `data.path`: one export, or a list with one for each occasion."""
    study = drafted(data) if study is None else study
    file = study_from(study) if isinstance(study, Mapping) else read_study_file(Path(study))
    files = [load_file(each) if isinstance(each, Path) else each for each in exports(data)]
    entry = file.tree.get("data") or {}
    if not isinstance(entry, dict):
        return Sources(file, {}, [], {})  # It is refused when it is typed.
    named = entry.get("path")
    numbered = [f"T{n + 1}" for n in range(len(files))] if len(files) > 1 else []
    occasions = list(named) if isinstance(named, dict) else numbered
    if isinstance(entry.get("sheet"), dict) and len(files) == 1:
        files *= len(occasions)
    with file.locating():
        if len(files) != max(len(occasions), 1):
            text = f"the study reads {len(occasions)} exports. Give the data as a list, with one for each."
            raise RefusalError(Problem(text, ("data", "path")))
        templates = read_templates(file)
    by_occasion = dict(zip(occasions or [None], files, strict=True))
    names = {occasion: each.name for occasion, each in by_occasion.items()}
    file.tree["data"] = entry | {"path": names.get(None, names)}
    return Sources(file, by_occasion, [], templates)


def one_measure(kind: str, answers: Any, options: Mapping[str, Any]) -> Sources:
    """The study in which each column is an occasion. The options of a measure go to it."""
    frame = pd.DataFrame(answers)
    # The index is no occasion, but it may say that a row is a total.
    frame = frame.rename_axis(None) if frame.index.nlevels == 1 else frame.reset_index(drop=True)
    data = {key: value for key, value in options.items() if key == "summary_rows"}
    options = {key: value for key, value in options.items() if key not in data}
    own = {"level", *ScaleSpec.model_fields}
    measure = {
        "level": "continuous" if kind == "icc" and not _is_ordered(frame) else _level(frame),
        "columns": {name: name for name in map(column_name, frame.columns)},
        **{key: value for key, value in options.items() if key in own},
    }
    analysis = {"type": kind, "measures": ["answer"], **{k: v for k, v in options.items() if k not in own}}
    return sources_of(frame, {"data": data, "measures": {"answer": measure}, "analyses": {kind: analysis}})


def _is_ordered(frame: pd.DataFrame) -> bool:
    return any(isinstance(dtype, pd.CategoricalDtype) and dtype.ordered for dtype in frame.dtypes)


def _level(frame: pd.DataFrame) -> str:
    if _is_ordered(frame):
        return "ordinal"
    if (frame.select_dtypes("number") % 1 > 0).any(axis=None):
        return "continuous"
    return "binary" if all(dtype.kind == "b" for dtype in frame.dtypes) else "nominal"


def exports(data: Any) -> list[Path | DataFile]:
    given = data if isinstance(data, list | tuple) else [data]
    if not given or not all(isinstance(each, pd.DataFrame | str | PathLike) for each in given):
        raise TypeError(f"data is a {type(data).__name__}; it must be a DataFrame, a path, or a list of them")
    return [frame_file(each) if isinstance(each, pd.DataFrame) else Path(each).expanduser() for each in given]
