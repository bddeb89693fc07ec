"""The study file as a tree of text, with the line of every entry."""

import re
from collections import ChainMap
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from retest.errors import KeyPath, Problem, RefusalError, near_name

MAX_BYTES = 2 * 2**20
MAX_DEPTH = 20
MAX_ENTRIES = 200_000
MERGE_KEY = "<<"

# By the words of the parser's complaint.
_REMEDIES = {
    "escape|hexdecimal": "Put single quotes, not double ones, around text that holds a backslash.",
    "tab character|cannot start any token": (
        "Indent with spaces, not tabs, and put single quotes around text that starts with @, % or `."
    ),
    "expected ':'": "Write each entry as 'key: value', with a space after the colon.",
    "mapping values": (
        "Put single quotes around text that holds a colon. Or else check this line and the one above: "
        "keys that belong together are indented alike, with a plain space after each colon."
    ),
    "another document": "Remove the line of three dashes.",
    "undefined alias": "Mark an earlier entry with &name, or put quotes around text that starts with *.",
}
_ANY_REMEDY = (
    "Indent keys that belong together alike, close each bracket and quote, and put single quotes around "
    "text that holds {item}."
)


@dataclass(frozen=True)
class StudyFile:
    """Every scalar of `tree` is text until a typed model says otherwise: `no` and `010` stay as typed."""

    path: Path
    content: bytes
    tree: dict[str, Any]
    lines: Mapping[KeyPath, int]

    def resolve(self, relative: str) -> Path:
        return self.path.parent / portable(relative)

    @contextmanager
    def locating(self) -> Iterator[None]:
        """Put this file's name and line before each problem that is raised with a key."""
        try:
            yield
        except RefusalError as refusal:
            raise RefusalError(*map(self._located, refusal.problems)) from None

    def _located(self, problem: Problem) -> Problem:
        if not problem.key:
            return problem
        keys = (problem.key[:length] for length in range(len(problem.key), -1, -1))
        line = next((f", line {self.lines[key]}" for key in keys if key in self.lines), "")
        entry = ".".join(part for part in problem.key if isinstance(part, str))
        return Problem(f"{self.path.name}{line} ({entry}): {problem.text}")


def portable(path: str) -> str:
    """A path as people type it: with ~ for their home folder, or with the backslashes of Windows."""
    path = path.replace("\\", "/")
    return f"{Path.home()}{path[1:]}" if path.partition("/")[0] == "~" else path


def read_study_file(path: Path, content: bytes | None = None) -> StudyFile:
    """`content` stands in for a file that is not saved yet."""
    content = _read(path) if content is None else content
    if len(content) > MAX_BYTES:
        raise RefusalError(
            f"{path.name} is past the limit of {MAX_BYTES // 2**20} MB for a study file. "
            "If it is your data, draft a study with 'retest init'."
        )
    builder = _TreeBuilder(path.name)
    try:
        _check_depth(content, path.name)
        root = yaml.compose(content, Loader=yaml.CBaseLoader)
    except yaml.MarkedYAMLError as error:
        # The scanner reads ahead, and may meet its own limit first.
        if "nesting depth" in str(error.problem):
            raise _too_deep(path.name) from None
        raise RefusalError(_syntax_problem(error, path.name)) from None
    except yaml.YAMLError:
        raise RefusalError(
            f"{path.name} is not a study file in UTF-8 text. If it is your data, draft a study with "
            "'retest init'; otherwise save it as UTF-8."
        ) from None
    if not isinstance(root, yaml.MappingNode):
        raise RefusalError(
            f"{path.name} is not a study file, which starts with entries such as 'data:'. "
            "'retest init DATA' drafts one."
        )
    tree = builder.build(root, (), line=1)
    if builder.problems:
        raise RefusalError(*builder.problems)
    return StudyFile(path, content, tree, builder.lines)


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except FileNotFoundError:
        hint = near_name(path.name, (other.name for other in path.parent.glob("*.y*ml")))
        raise RefusalError(f"There is no study file {path}.{hint}") from None
    except OSError as error:
        raise RefusalError(f"The study file {path} cannot be read: {error.strerror}.") from None


def _check_depth(content: bytes, name: str) -> None:
    """Events come without recursion, so this is safe where composing the tree is not."""
    depth = 0
    for event in yaml.parse(content, Loader=yaml.CBaseLoader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH:
            raise _too_deep(name)


def _too_deep(name: str) -> RefusalError:
    return RefusalError(f"{name} is nested past the limit of {MAX_DEPTH} levels. Check its brackets.")


def _syntax_problem(error: yaml.MarkedYAMLError, name: str) -> str:
    marks = [mark.line + 1 for mark in (error.context_mark, error.problem_mark) if mark]
    place = f"line {marks[0]}" if len(set(marks)) == 1 else f"lines {marks[0]} to {marks[-1]}"
    remedies = (remedy for words, remedy in _REMEDIES.items() if re.search(words, str(error.problem)))
    return f"{name}, {place}: this is not valid YAML ({error.problem}). {next(remedies, _ANY_REMEDY)}"


class _TreeBuilder:
    def __init__(self, name: str) -> None:
        self.name = name
        self.lines: dict[KeyPath, int] = {}
        self.problems: list[str] = []

    def build(self, node: yaml.Node, key: KeyPath, line: int) -> Any:
        self.lines[key] = line
        if len(key) > MAX_DEPTH or len(self.lines) > MAX_ENTRIES:
            raise RefusalError(
                f"{self.name}, line {line}: its aliases unfold past the limit of {MAX_ENTRIES:,} entries "
                f"or {MAX_DEPTH} levels. Write the entries out."
            )
        if isinstance(node, yaml.SequenceNode):
            return [
                self.build(each, (*key, i), each.start_mark.line + 1) for i, each in enumerate(node.value)
            ]
        return self._mapping(node, key) if isinstance(node, yaml.MappingNode) else node.value

    def _mapping(self, node: yaml.MappingNode, key: KeyPath) -> dict[str, Any]:
        entries: dict[str, Any] = {}
        for name_node, value in node.value:
            name, line = name_node.value, name_node.start_mark.line + 1
            if not isinstance(name, str):
                self.problems.append(f"{self.name}, line {line}: a key must be plain text. Put it in quotes.")
            elif name in entries:
                self.problems.append(
                    f"{self.name}, line {line}: '{name}' is already used on line {self.lines[*key, name]}. "
                    "Rename or remove one of them."
                )
            elif node.flow_style and ":" in name and value.value == "" and not name_node.style:
                self.problems.append(f"{self.name}, line {line}: put a space after the colon in '{name}'.")
            else:
                entries[name] = self.build(value, (*key, name), line)
        merged = entries.get(MERGE_KEY)
        shared = merged if isinstance(merged, list) else [merged]
        if all(isinstance(each, dict) for each in shared):
            del entries[MERGE_KEY]
            # The mapping's own keys win, then those merged first.
            return dict(ChainMap(entries, *shared))
        return entries
