"""Reliability of repeated survey measures. Start with `retest.analyse(data, study)` or `retest.run(path)`."""

from retest import stats
from retest.api import AnalysisResult, StudyReport, analyse, draft, icc, kappa, run
from retest.errors import RefusalError

__all__ = [
    "AnalysisResult",
    "RefusalError",
    "StudyReport",
    "analyse",
    "draft",
    "icc",
    "kappa",
    "run",
    "stats",
]
