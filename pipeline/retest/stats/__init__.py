"""Statistics on plain data. Nothing here knows of study files, rounding or prose.

The public names are imported when first used, so that a study loads only the methods that it needs.
"""

from importlib import import_module
from typing import Any

_PUBLIC = {
    "agreement.two_occasions": (
        "cohens_kappa",
        "gwet_ac",
        "pabak",
        "observed_agreement",
        "category_kappa",
        "specific_agreement",
        "margin_indices",
    ),
    "agreement.many_occasions": ("rater_agreement",),
    "agreement.pooled": ("pooled_kappa",),
    "anova": ("two_way_anova",),
    "unbalanced": ("one_way_anova", "reml_anova"),
    "components.fit": ("fit_components",),
    "components.generalizability": ("generalizability",),
    "intraclass": ("intraclass_correlations",),
    "score_error": ("measurement_error",),
    "cronbach": ("cronbach_alpha",),
    "homogeneity.changes": ("category_changes", "threshold_changes", "direction_changes"),
    "homogeneity.mcnemar": ("mcnemar", "bootstrap_change"),
    "homogeneity.quadratic": ("stuart_maxwell", "bhapkar", "bowker"),
    "homogeneity.permutation": ("permutation_test",),
    "homogeneity.occasions": ("madansky",),
    "square.family": ("square_family",),
    "latent.polychoric": ("polychoric",),
    "error_rates.model": ("fit_error_rates", "best_partition"),
    "stratified.association": ("cochran_mantel_haenszel",),
    "stratified.ratios": ("odds_ratio", "relative_risk"),
    "stratified.homogeneity": ("breslow_day",),
    "poisson": ("fit_poisson",),
    "models": ("Predictor", "logistic_model", "fit_gee", "fit_glmm", "predict"),
    "results": ("Estimate", "Test"),
    "multiplicity": ("adjust_p_values",),
}
_HOMES = {name: module for module, names in _PUBLIC.items() for name in names}

_TAKE_A_TABLE = (
    *("agreement.two_occasions", "homogeneity.changes", "homogeneity.mcnemar", "homogeneity.quadratic"),
    *("homogeneity.permutation", "square.family", "latent.polychoric"),
)
_TAKE_ANSWERS = ("agreement.many_occasions", "agreement.pooled", "homogeneity.occasions")

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'retest.stats' has no attribute '{name}'")
    found, plain = (
        getattr(import_module(f"retest.stats.{_HOMES[name]}"), name),
        import_module("retest.stats.plain"),
    )
    if _HOMES[name] in _TAKE_A_TABLE:
        return plain.taking_table(found)
    return plain.taking_answers(found) if _HOMES[name] in _TAKE_ANSWERS else found


def __dir__() -> list[str]:
    return __all__
