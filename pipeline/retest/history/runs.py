"""Reading the runs that are stored in an output folder."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from retest.errors import RefusalError
from retest.history.contents import contents_checksum
from retest.history.fingerprint import sha256
from retest.render.results_json import FORMAT, RESULTS, Results
from retest.results.report import InputFile, Run

RUNS = "runs"
STUDY = "study.yaml"
CHECKSUMS = "SHA256SUMS"

_RUN_ID = re.compile(r"(\d+)_\d{4}-\d\d-\d\d")
_CHECKSUM = re.compile(r"^(# )?([0-9a-f]{64})  (\w+\.\w+)$", re.MULTILINE | re.ASCII)
_SECTIONS = {"title", "run", "study_file", "changes", "data", "analyses"}


@dataclass(frozen=True)
class StoredRun:
    path: Path

    @property
    def id(self) -> str:
        return self.path.name

    @property
    def number(self) -> int:
        return run_number(self.id)

    @cached_property
    def _listed(self) -> list[tuple[str, str, str]]:
        return _CHECKSUM.findall((content_of(self.path / CHECKSUMS) or b"").decode(errors="replace"))

    @cached_property
    def checksums(self) -> dict[str, str]:
        """The SHA-256 that each file had when it was stored, by name."""
        return {name: digest for comment, digest, name in self._listed if not comment}

    @cached_property
    def results(self) -> Results | None:
        return self.read()

    def read(self) -> Results | None:
        """The results, read anew. None if they are gone or damaged."""
        results = read_results(self.path / RESULTS)
        return results if results and results.keys() >= _SECTIONS and self.is_intact(RESULTS) else None

    @property
    def run(self) -> Run:
        """What it was made from. For a run that has results."""
        assert self.results is not None
        run = self.results["run"]
        data, templates = ([InputFile(**file) for file in run[key]] for key in ("data", "templates"))
        return Run(run["id"], run["time"], InputFile(**run["study"]), data, templates, run["versions"])

    def made(self, name: str, checksums: Iterable[str]) -> bool:
        """Whether a file with these checksums is this run's file of that name, unedited."""
        own = {digest for _, digest, listed in self._listed if listed == name}
        return not own.isdisjoint(checksums)

    def is_intact(self, name: str) -> bool:
        return self.made(name, checksums_of(self.path / name))

    def is_whole(self) -> bool:
        # The study file is listed last, so a list that was cut short lacks it.
        return all(map(self.is_intact, {*self.checksums, STUDY}))


def stored_runs(folder: Path) -> list[StoredRun]:
    """The latest first. Numbers give the order, because a clock can step back."""
    runs = [StoredRun(path) for path in folder.glob(f"{RUNS}/*") if _RUN_ID.fullmatch(path.name)]
    return sorted(runs, key=lambda run: (run.number, run.id), reverse=True)


def readable(runs: Iterable[StoredRun]) -> Iterator[Results]:
    """The results of each undamaged run, one at a time: a long history would not fit in memory."""
    return filter(None, (run.read() for run in runs))


def run_number(run_id: str) -> int:
    return int(run_id.partition("_")[0])


def checksum_list(files: Mapping[str, bytes]) -> bytes:
    """In the form that `sha256sum --check` reads, to which the checksums of the contents are comments."""
    contents = {name: contents_checksum(name, content) for name, content in files.items()}
    lines = [f"# {digest}  {name}\n" for name, digest in contents.items() if digest]
    return "".join(lines + [f"{sha256(content)}  {name}\n" for name, content in files.items()]).encode()


def read_results(path: Path) -> Results | None:
    """None if the file holds no JSON object. A newer format is refused."""
    try:
        results = json.loads(content_of(path) or b"")
    except (ValueError, RecursionError):
        return None
    if not isinstance(results, dict):
        return None
    if isinstance(version := results.get("format"), int) and version > FORMAT:
        raise RefusalError(
            f"{path} is in format {version}, and this version of retest reads format {FORMAT}. "
            "Upgrade retest, or choose another output folder."
        )
    return results


def checksums_of(path: Path) -> Iterator[str]:
    """That of the bytes and then, since it takes longer, that of what a reader sees."""
    if (content := content_of(path)) is not None:
        yield sha256(content)
        if checksum := contents_checksum(path.name, content):
            yield checksum


def content_of(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except OSError:
        return None
