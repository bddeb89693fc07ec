"""GEE and mixed models of binary, ordinal and continuous answers, for people × items × occasions."""

from retest.stats.models.building import linear_model, logistic_model, ordinal_model
from retest.stats.models.coding import Predictor
from retest.stats.models.gee import GeeFit, fit_gee
from retest.stats.models.glmm import GlmmFit, fit_glmm
from retest.stats.models.model import Model
from retest.stats.models.predictions import Prediction, predict
from retest.stats.models.term_tests import term_tests
from retest.stats.newton import ConvergenceError

__all__ = [
    "ConvergenceError",
    "GeeFit",
    "GlmmFit",
    "Model",
    "Prediction",
    "Predictor",
    "fit_gee",
    "fit_glmm",
    "linear_model",
    "logistic_model",
    "ordinal_model",
    "predict",
    "term_tests",
]
