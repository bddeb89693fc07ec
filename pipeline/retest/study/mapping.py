"""A study given in Python, as the file that it stands for."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import yaml

from retest.study.file import StudyFile


def study_from(mapping: Mapping[str, Any], path: Path = Path("study")) -> StudyFile:
    """Paths in it are relative to the folder of `path`."""
    tree = _as_text(mapping)
    return StudyFile(path, yaml.safe_dump(tree, allow_unicode=True, sort_keys=False).encode(), tree, {})


def _as_text(value: Any) -> Any:
    """Every scalar of a study file is text until a typed model says otherwise."""
    if isinstance(value, Mapping):
        return {_as_text(key): _as_text(each) for key, each in value.items()}
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [_as_text(each) for each in value]
    return "" if value is None else str(value).encode(errors="replace").decode()
