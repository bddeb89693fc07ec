"""A draft as the text of a study file."""

import sys
from collections.abc import Mapping
from typing import Any

import yaml

from retest.study.draft.outline import Draft

_REMARKS = {
    "title": "Drafted by retest init. It runs as it stands.",
    "guesses": "Check each guess, and delete its line to confirm it. Until then the report warns of it.",
    "data": "Where the data is, and what a row holds.",
    "variables": "These can be groups or predictors.",
    "measures": "What was asked. A level is binary, nominal, ordinal or continuous.",
    "scores": "An unanswered item leaves no score, unless you add min_answered.",
    "analyses": "Add 'by: VARIABLE' to repeat an analysis in each group.",
    "verify": "statsmodels and pingouin recompute what they can of each run.",
}


class _Dumper(yaml.SafeDumper):
    """A study file is read as text, so 9 and yes need no quotes. An editor would take null for nothing."""

    def represent_data(self, value: Any) -> yaml.Node:
        if isinstance(value, list):
            return self.represent_sequence("tag:yaml.org,2002:seq", value, flow_style=True)
        if isinstance(value, Mapping):
            return self.represent_mapping("tag:yaml.org,2002:map", value.items(), flow_style=False)
        text = str(value).lower() if isinstance(value, bool) else value
        # Only double quotes keep a line break on one line.
        return self.represent_scalar("tag:yaml.org,2002:str", text, None if text.isprintable() else '"')


_Dumper.yaml_implicit_resolvers = {
    start: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":null", ":merge", ":value"))]
    for start, resolvers in yaml.SafeDumper.yaml_implicit_resolvers.items()
}


def study_text(draft: Draft) -> str:
    lines, left_out = [], {each.name: each.entry.values for each in draft.left_out}
    commented = {
        "measures": ("Left out. Remove the #, and retest check names any cell at fault.", left_out),
        "analyses": ("To ask who says yes more often, remove the # from these lines:", draft.optional),
    }
    for key, value in draft.mapping.items():
        if key == "guesses" and value:
            lines += ["", f"# {_REMARKS[key]}", "guesses:"]
            lines += [f"  - {yaml_lines([guess], sys.maxsize)[0][1:-1]}" for guess in value]
        elif value:
            lines += ["", f"# {_REMARKS[key]}", *yaml_lines({key: value})]
        if key in commented and (own := commented[key])[1]:
            lines += [f"  # {line}" for line in (own[0], *yaml_lines(own[1]))]
    return "\n".join([*lines[1:], ""])


def yaml_lines(value: Any, width: int = 100) -> list[str]:
    return yaml.dump(value, Dumper=_Dumper, allow_unicode=True, sort_keys=False, width=width).splitlines()
