"""Changes to a study file that leave the rest of it, and its comments, as they are."""

import difflib
import io
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import zip_longest
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.resolver import VersionedResolver

from retest.errors import KeyPath

# The new value of each key. None removes it.
Changes = dict[KeyPath, Any]

_COMMENT = re.compile(r" *(#|$)")


class _AsText(VersionedResolver):
    """A study file is read as text, so `no` and `010` stay as they were typed."""

    @property
    def versioned_resolver(self) -> Any:
        tag = "tag:yaml.org,2002:"
        return {"<": [(f"{tag}merge", re.compile("<<$"))], "": [(f"{tag}null", re.compile("$"))]}


def edited(content: bytes, changes: Changes, tree: Mapping[str, Any]) -> bytes:
    """`tree` is the same study, with its aliases and short forms written out."""
    yaml = YAML(pure=True)
    yaml.Resolver, yaml.preserve_quotes, yaml.width = _AsText, True, 4096
    yaml.indent(mapping=2, sequence=4, offset=2)
    document = yaml.load(content)

    def lines() -> list[str]:
        yaml.dump(document, text := io.StringIO())
        return text.getvalue().splitlines(keepends=True)

    before = lines()
    for key, value in sorted(changes.items(), key=lambda change: change[1] is None):
        _put(document, tree, key, value)
    return "".join(_with_comments(before, lines())).encode()


def _put(node: Any, tree: Any, key: KeyPath, value: Any) -> None:
    name, *rest = key
    is_inherited = any(name in shared for shared in node.merge)
    if rest and (value is not None or name in node):
        own, tree = node.get(name), tree.get(name) or {}
        # An entry that others share is written out, so that they do not change with it.
        if (
            not isinstance(own, CommentedMap)
            or own.anchor.value
            or (is_inherited and name not in dict(node.non_merged_items()))
        ):
            node[name] = _styled(tree)
        _put(node[name], tree, tuple(rest), value)
    elif value is not None or is_inherited:
        is_lines = isinstance(old := node.get(name), CommentedSeq) and not old.fa.flow_style()
        node[name] = value if is_lines and value else _styled("" if value is None else value)
    elif name in node:
        del node[name]


def _styled(value: Any) -> Any:
    """Lists take one line, as in a draft."""
    if isinstance(value, Mapping):
        return CommentedMap({name: _styled(each) for name, each in value.items()})
    if isinstance(value, list):
        value = CommentedSeq(value)
        value.fa.set_flow_style()
    return value


def _with_comments(before: list[str], after: list[str]) -> Iterator[str]:
    """A comment stays above its line. The library would move or drop it with the line before."""
    comments: defaultdict[int, str] = defaultdict(str)
    old: list[str] = []
    for line in before:
        if _COMMENT.match(line):
            comments[len(old)] += line
        else:
            old.append(line)
    new = [line for line in after if not _COMMENT.match(line)]
    for _, start, end, first, last in difflib.SequenceMatcher(None, old, new).get_opcodes():
        for above, line in zip_longest(
            map(comments.__getitem__, range(start, end)), new[first:last], fillvalue=""
        ):
            yield above + line
    yield comments[len(old)]
