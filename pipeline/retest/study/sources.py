"""The files that a study reads, and the folder that it writes to.

They are found from the study file's tree, since typing it takes longer than the rest of an unchanged run.
An entry of the wrong shape counts as absent here, and is refused when the study is typed.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from retest.data.file import DataFile, file_name, load_file
from retest.errors import Problem, RefusalError
from retest.study.exports import latest_export
from retest.study.file import StudyFile, portable, read_study_file

TEMPLATE_ENDINGS = (".j2", ".css", ".js")


@dataclass(frozen=True)
class Sources:
    """Each file is read once, and is fingerprinted and parsed from that copy.

    `data` has a file per occasion, or one under None. `templates` has the user's own, by file name.
    """

    study: StudyFile
    data: Mapping[str | None, DataFile]
    data_paths: Sequence[Path]
    templates: Mapping[str, str]


def read_sources(path: Path, data: Path | None = None) -> Sources:
    """`data` stands in for the data file that the study names."""
    study = read_study_file(path)
    with study.locating():
        paths = data_paths(study, data)
        files = {occasion: load_file(each) for occasion, each in paths.items()}
        return Sources(study, files, list(paths.values()), read_templates(study))


def data_paths(study: StudyFile, data: Path | None = None) -> dict[str | None, Path]:
    named = _entry(study, "data", "path")
    patterns = named if isinstance(named, dict) else {None: named}
    if data is None:
        return {
            occasion: latest_export(study.path.parent, portable(pattern))
            for occasion, pattern in patterns.items()
            if pattern and isinstance(pattern, str)
        }
    if len(patterns) > 1:
        text = "--data swaps one file, but this study reads one for each occasion. Change the paths here."
        raise RefusalError(Problem(text, ("data", "path")))
    return dict.fromkeys(patterns, latest_export(Path(), str(data)))


def output_folder(study: StudyFile, out: Path | None = None) -> Path:
    return out or study.resolve(_text(study, "output") or f"{study.path.stem}-report")


def title_of(study: StudyFile) -> str:
    return _text(study, "title") or Path(file_name(study.path)).stem


def runs_to_keep(study: StudyFile) -> int | None:
    """For a study that has been typed, in this run or an earlier one."""
    keep = _text(study, "keep_runs")
    return int(float(keep)) if keep else None


def read_templates(study: StudyFile) -> dict[str, str]:
    folder = _text(study, "report", "templates")
    if not folder:
        return {}
    templates = {}
    try:
        for path in sorted(study.resolve(folder).iterdir()):
            if path.suffix in TEMPLATE_ENDINGS and not path.name.startswith("."):
                templates[file_name(path)] = path.read_text("utf-8-sig")
    except OSError as error:
        text = (
            f"{error.filename} cannot be read: {error.strerror}. Name the folder that holds your templates."
        )
    except UnicodeDecodeError:
        text = f"{path} is not UTF-8 text. Save it as UTF-8."
    else:
        return templates
    raise RefusalError(Problem(text, ("report", "templates")))


def _text(study: StudyFile, *key: str) -> str:
    entry = _entry(study, *key)
    return entry if isinstance(entry, str) else ""


def _entry(study: StudyFile, *key: str) -> Any:
    entry: Any = study.tree
    for part in key:
        entry = entry.get(part) if isinstance(entry, dict) else None
    return entry
