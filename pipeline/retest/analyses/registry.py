"""The types of analysis. A module is imported only when a study uses it."""

from importlib import import_module
from typing import Any, Protocol, cast

from retest.analyses.options import Options
from retest.data.panel import Panel
from retest.results.report import Section

MODULES = {
    "kappa": "retest.analyses.kappa",
    "icc": "retest.analyses.icc",
    "consistency": "retest.analyses.consistency",
    "generalizability": "retest.analyses.generalizability",
    "marginal_homogeneity": "retest.analyses.marginal_homogeneity",
    "square_models": "retest.analyses.square_models",
    "latent_trait": "retest.analyses.latent_trait",
    "stratified_mcnemar": "retest.analyses.stratified_mcnemar",
    "cmh": "retest.analyses.cmh",
    "loglinear": "retest.analyses.loglinear",
    "gee": "retest.analyses.gee",
    "glmm": "retest.analyses.glmm",
}


class Analysis(Protocol):
    """What an analysis module offers. `run` gets one group's people and only the chosen occasions."""

    TITLE: str
    OPTIONS: type[Options]

    def run(self, panel: Panel, options: Any) -> Section: ...


def analysis(type_name: str) -> Analysis:
    return cast(Analysis, import_module(MODULES[type_name]))
