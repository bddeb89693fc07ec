"""Writes synthetic studies to disk, and times whole commands on them."""

import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import yaml

from synthetic import FACTORS, TERMS

MODELS = {kind: {"type": kind, "measure": "does", "predictors": list(TERMS)} for kind in ("gee", "glmm")}
RELIABILITY = {
    "kappa": {"type": "kappa", "measures": ["does"]},
    "drift": {"type": "marginal_homogeneity", "measures": ["does"]},
    "icc": {"type": "icc", "measures": ["total"]},
}
# A child's peak memory starts at that of its parent, so a small process starts and measures the command.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


@dataclass(frozen=True)
class Cost:
    seconds: float
    gigabytes: float


def write_study(
    export: Path, analyses: dict, *, occasions: int, formats=("html", "xlsx"), level="binary", **entries
) -> Path:
    """A study file beside `export`, which holds a synthetic study's wide table."""
    columns = {f"T{n}": f"t{n}_{{item}}" for n in range(1, occasions + 1)}
    study = {
        "data": {"path": export.name, "id": "id"},
        "variables": {"age": {"level": "continuous"}} | {name: {"level": "nominal"} for name in FACTORS},
        "measures": {"does": {"level": level, "columns": columns}},
        "scores": {"total": {"sum": "does"}} if level == "binary" else {},
        "analyses": analyses,
        "report": {"formats": list(formats)},
    }
    for key, more in entries.items():
        study[key] |= more
    path = export.with_suffix(".yaml")
    path.write_text(yaml.safe_dump(study, sort_keys=False), encoding="utf-8")
    return path


def python(*arguments, repeats: int = 1) -> Cost:
    """The quickest of some runs of a fresh interpreter, with its peak resident memory."""
    return min(
        (_once([sys.executable, *map(str, arguments)]) for _ in range(repeats)), key=lambda c: c.seconds
    )


def retest(*arguments, repeats: int = 1) -> Cost:
    return python("-m", "retest", *arguments, repeats=repeats)


def _once(command: list[str]) -> Cost:
    done = subprocess.run([sys.executable, "-c", _MEASURE, *command], capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"{' '.join(command)} failed:\n{done.stderr}")
    seconds, peak = map(float, done.stdout.split())
    return Cost(seconds, peak * (1 if sys.platform == "darwin" else 1024) / 1e9)
