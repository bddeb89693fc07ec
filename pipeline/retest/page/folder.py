"""The folder that the page was started in. Every path that the page reads or writes is checked here."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from retest.data.file import DataFile, file_name, load_file
from retest.data.readers import LABELLED, WORKBOOKS
from retest.data.readers.encoding import TEXT
from retest.errors import KeyPath, Problem, RefusalError
from retest.history.runs import content_of
from retest.render.saving import written_whole
from retest.study.exports import latest_export, matches
from retest.study.file import StudyFile, portable
from retest.study.model import Study
from retest.study.sources import Sources, read_templates

STUDIES = (".yaml", ".yml")


def plain_name(name: str) -> str:
    """A file's name with no folder, and nothing that would hide it or make it a pattern."""
    return re.sub(r'^[.~]|[\x00-\x1f*?:"<>|]', "_", re.split(r"[/\\]", name)[-1].strip())


def named_paths(study: Study) -> dict[str | None, str]:
    path = study.data.path
    return dict(path.items()) if isinstance(path, dict) else {None: path}


@dataclass(frozen=True)
class Folder:
    root: Path

    def holds(self, path: Path) -> bool:
        """The spelling is judged first, since to follow a path such as //host/share is to visit it."""
        places = (step(self.root / path) for step in (os.path.abspath, os.path.realpath))
        return "\0" not in str(path) and all(Path(place).is_relative_to(self.root) for place in places)

    def inside(self, path: Path, key: KeyPath = ()) -> Path:
        if not self.holds(path):
            text = f"{path} leads out of {self.root}, the only folder that this page may use."
            raise RefusalError(Problem(f"{text} Start 'retest open' in a folder that holds it.", key))
        if (path := self.root / path).exists() and not (path.is_file() or path.is_dir()):
            raise RefusalError(Problem(f"{path} is not an ordinary file.", key))
        return path

    def offered(self) -> list[str]:
        """The studies in the folder, and then its exports."""
        found = [path for path in matches(self.root, "*") if self.holds(path)]
        kinds = (STUDIES, (*LABELLED, *WORKBOOKS, *TEXT))
        return [file_name(path) for endings in kinds for path in found if path.suffix.lower() in endings]

    def sources(self, file: StudyFile, study: Study, uploads: Mapping[str, DataFile]) -> Sources:
        """`uploads` stand in for the files of their names beside the study."""
        data = {
            when: uploads.get(name) or self._export(file, name) for when, name in named_paths(study).items()
        }
        if study.report.templates:
            key = ("report", "templates")
            for path in self.inside(file.resolve(study.report.templates), key).glob("*"):
                self.inside(path, key)
        return Sources(file, data, [], read_templates(file))

    def _export(self, file: StudyFile, pattern: str) -> DataFile:
        key = ("data", "path")
        self.inside(file.resolve(pattern), key)
        if not all(map(self.holds, matches(file.path.parent, portable(pattern)))):
            raise RefusalError(Problem(f"{pattern} leads out of {self.root} through a link.", key))
        return load_file(self.inside(latest_export(file.path.parent, portable(pattern)), key))

    def unsaved(self, files: Mapping[Path, bytes]) -> list[Path]:
        return [
            path
            for path in files
            if not self.holds(path) or not path.is_file() or content_of(path) != files[path]
        ]

    def save(self, files: Mapping[Path, bytes], may_replace: list[str]) -> list[str]:
        """Writes nothing if other files are in the way, and returns their names."""
        paths = list(map(self.inside, self.unsaved(files)))
        taken = [path.name for path in paths if os.path.lexists(path)]
        if not set(taken) <= set(may_replace):
            return taken
        for path in paths:
            with written_whole(path) as draft:
                draft.write_bytes(files[path])
        return []
