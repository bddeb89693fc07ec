"""Logistic GEE and mixed models for people × items × occasions."""

from retest.stats.models.coding import Predictor
from retest.stats.models.gee import GeeFit, fit_gee
from retest.stats.models.glmm import GlmmFit, fit_glmm
from retest.stats.models.model import LogisticModel, logistic_model
from retest.stats.models.predictions import Prediction, predict
from retest.stats.models.term_tests import term_tests
from retest.stats.newton import ConvergenceError

__all__ = [
    "ConvergenceError",
    "GeeFit",
    "GlmmFit",
    "LogisticModel",
    "Prediction",
    "Predictor",
    "fit_gee",
    "fit_glmm",
    "logistic_model",
    "predict",
    "term_tests",
]
