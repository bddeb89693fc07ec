"""What a run is made from, and how that differs from what an earlier one was made from."""

import hashlib
import sys
from collections.abc import Iterator, Mapping
from datetime import datetime
from functools import cache
from importlib import import_module, metadata
from pathlib import Path
from typing import Any

from retest.data.file import file_name
from retest.results.formatting import listing
from retest.results.report import InputFile, Run
from retest.study.sources import TEMPLATE_ENDINGS, Sources

# The libraries that read or compute. Those that only draw and write cannot change a result.
LIBRARIES = (
    "numpy",
    "scipy",
    "pandas",
    "pyreadstat",
    "python-calamine",
    "clevercsv",
    "rs-chardet",
    "pyyaml",
    "pydantic",
)
CODE = "retest code"


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def fingerprint(sources: Sources, number: int = 1) -> Run:
    now = datetime.now().astimezone()
    return Run(
        id=f"{number:04d}_{now.date()}",
        time=now.isoformat(timespec="seconds"),
        study=InputFile(file_name(sources.study.path), sha256(sources.study.content)),
        data=[InputFile(file.name, sha256(file.content)) for file in sources.data.values()],
        templates=[InputFile(name, sha256(text.encode())) for name, text in sources.templates.items()],
        versions=_versions(),
    )


def differences(before: Mapping[str, Any], after: Mapping[str, Any]) -> Iterator[str]:
    """A sentence for each input that differs between the `run` entries of two results."""
    if before["study"]["sha256"] != after["study"]["sha256"]:
        yield "The study file changed."
    yield from _data_differences(before["data"], after["data"])
    old, new = ({file["name"]: file["sha256"] for file in run["templates"]} for run in (before, after))
    if changed := differing_keys(old, new):
        yield f"The templates changed: {listing(changed)}."
    yield from _version_differences(before["versions"], after["versions"])


def differing_keys(before: Mapping[str, Any], after: Mapping[str, Any]) -> list[str]:
    return [key for key in {**before, **after} if before.get(key) != after.get(key)]


def _data_differences(before: list[dict[str, str]], after: list[dict[str, str]]) -> Iterator[str]:
    if len(before) != len(after):
        yield f"The data now comes from {listing([file['name'] for file in after]) or 'no file'}."
        return
    for old, new in zip(before, after, strict=True):
        if old["sha256"] != new["sha256"]:
            what = "has new content" if old["name"] == new["name"] else f"took the place of {old['name']}"
            yield f"The data changed: {new['name']} {what}."


def _version_differences(before: Mapping[str, str], after: Mapping[str, str]) -> Iterator[str]:
    changed = differing_keys(before, after)
    for name in changed:
        if name != CODE and name in before and name in after:
            yield f"The version of {name} went from {before[name]} to {after[name]}."
        elif name == CODE and "retest" not in changed:
            yield "The code of retest changed."


@cache
def _versions() -> dict[str, str]:
    return {
        "retest": metadata.version("retest"),
        CODE: _code_digest(),
        "python": sys.version.split()[0],
        **{name: metadata.version(name) for name in LIBRARIES},
    }


def _code_digest() -> str:
    """An installation from git changes without a new version number."""
    digest = hashlib.sha256()
    for package, endings in (("retest", (".py",)), ("retest.templates", TEMPLATE_ENDINGS)):
        (folder,) = import_module(package).__path__
        for path in sorted(Path(folder).rglob("*")):
            if path.suffix in endings:
                digest.update(path.read_bytes())
    return digest.hexdigest()[:12]
