"""How often the tests of gee and glmm reject a true null, how often their intervals cover, and their power.

    python benchmarks/model_calibration.py [--runs 1000] [--peer-runs 200] [SCENARIO ...]

Each run draws a synthetic study from a logistic model with a random intercept. The predictors are the item,
a continuous one, three with two levels (held by 3, 6 and half of the people), and in some scenarios a job
with seven levels, of which the rarest has 2 people. Under the null nothing matters, so that every true odds
ratio is 1 in both models. The runs with effects give the power, and the coverage of true effects.
"""

import argparse
import warnings
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from scipy import optimize, special

from retest.stats.models import ConvergenceError, Predictor, fit_gee, fit_glmm, logistic_model

TERMS = ("item", "three", "six", "half", "age", "job")
FITTERS = {"gee": fit_gee, "glmm": fit_glmm}


@dataclass(frozen=True)
class Scenario:
    people: int
    items: int
    sd: float
    prevalence: float = 0.5
    job: bool = False


SCENARIOS = {
    "a": Scenario(30, 10, 1.0),
    "b": Scenario(30, 33, 1.0, job=True),
    "c": Scenario(45, 33, 1.0, 0.3, job=True),
    "d": Scenario(45, 24, 0.0, job=True),
    "e": Scenario(45, 24, 2.0, 0.7),
    "f": Scenario(45, 33, 0.7, 0.12),
    "g": Scenario(100, 10, 2.0, job=True),
    "h": Scenario(200, 33, 1.0, 0.3, job=True),
}


def marginal_logit(logit: float, sd: float) -> float:
    z, weights = special.roots_hermitenorm(61)
    return float(special.logit(special.expit(logit + sd * z) @ weights / weights.sum()))


def person_specific(logits: np.ndarray, sd: float) -> np.ndarray:
    """The log odds that give these population-averaged ones."""
    grid = np.linspace(-15, 15, 301)
    return np.interp(logits, [marginal_logit(logit, sd) for logit in grid], grid)


def draw_predictors(scenario: Scenario, rng: np.random.Generator) -> dict[str, Predictor]:
    people = scenario.people
    held = {"three": 3, "six": 6, "half": people // 2}
    predictors = {name: ((rng.permutation(people) < n).astype(int), 2) for name, n in held.items()}
    predictors["age"] = (rng.normal(size=people), None)
    if scenario.job:
        sizes = [2, 3, *np.diff(np.rint(np.array([0, 0.1, 0.22, 0.4, 0.65, 1]) * (people - 5)).astype(int))]
        predictors["job"] = (rng.permutation(np.repeat(np.arange(7), sizes[::-1])), 7)
    return {name: Predictor(values[:, None, None], levels) for name, (values, levels) in predictors.items()}


def effects(scenario: Scenario) -> dict[str, np.ndarray]:
    """Log odds ratios by level, or per SD of age."""
    return {
        "item": np.linspace(0, 1.2, scenario.items),
        "three": np.array([0, 1.5]),
        "six": np.array([0, -1.2]),
        "half": np.array([0, -0.8]),
        "age": np.array([0.4]),
        "job": np.array([0, 0.8, -0.8, 0.5, -0.5, 0, 0]),
    }


def linear_predictor(scenario: Scenario, predictors: dict[str, Predictor], size: float) -> np.ndarray:
    by_term = effects(scenario)
    total = by_term["item"][None, :, None]
    for name, predictor in predictors.items():
        total = total + (
            by_term[name][predictor.values] if predictor.levels else by_term[name] * predictor.values
        )
    return size * total


def simulate(scenario: Scenario, runs: int, fitter: str, size: float) -> dict[tuple[str, str], list[bool]]:
    """With effects, the GEE's data are drawn so that its population-averaged model is the true one."""
    rng = np.random.default_rng([scenario.people, scenario.items, int(size)])
    marginal = float(special.logit(scenario.prevalence))
    intercept = optimize.brentq(lambda logit: marginal_logit(logit, scenario.sd) - marginal, -15, 15)
    grid = np.linspace(-8, 8, 161)
    specific = person_specific(grid, scenario.sd)
    outcomes = defaultdict(list)
    for _ in range(runs):
        predictors = draw_predictors(scenario, rng)
        shift = linear_predictor(scenario, predictors, size)
        logits = intercept + shift if fitter == "glmm" else np.interp(marginal + shift, grid, specific)
        logits = logits + rng.normal(0, scenario.sd, (scenario.people, 1, 1))
        answers = (rng.logistic(size=logits.shape) < logits).astype(int)
        if fitter == "statsmodels":
            for term, p_value in peer_p_values(answers, predictors).items():
                outcomes["rejected", term].append(p_value < 0.05)
            continue
        try:
            fit = FITTERS[fitter](logistic_model(answers, ["item", *predictors], predictors))
        except ConvergenceError:
            outcomes["failed", ""].append(True)
            continue
        outcomes["failed", ""].append(False)
        for (term,), test in fit.tests.items():
            if test.gap is None:
                outcomes["rejected", term].append(test.p_value < 0.05)
        keys, estimates = fit.coefficients()
        for key, low, high in zip(keys, estimates.ci_low, estimates.ci_high, strict=True):
            if key and np.isfinite(low):
                ((term, level),) = key
                values = size * effects(scenario)[term]
                truth = (
                    values[0]
                    if level is None
                    else values[level] - values[fit.model.coding.predictors[term].reference]
                )
                outcomes["covered", term].append(low <= truth <= high)
    return outcomes


def peer_p_values(answers: np.ndarray, predictors: dict[str, Predictor]) -> dict[str, float]:
    """statsmodels' exchangeable GEE with its default covariance, and its Wald tests."""
    import statsmodels.api as sm

    people, items, _ = answers.shape
    parts = {"item": np.tile(np.eye(items)[:, 1:], (people, 1))}
    for name, predictor in predictors.items():
        values = np.repeat(predictor.values.ravel(), items)
        parts[name] = np.eye(predictor.levels)[values, 1:] if predictor.levels else values[:, None]
    design = np.column_stack([np.ones(people * items), *parts.values()])
    owners = np.array(["", *(name for name, part in parts.items() for _ in part.T)])
    groups = np.repeat(np.arange(people), items)
    with warnings.catch_warnings(action="ignore"):
        model = sm.GEE(
            answers.ravel(),
            design,
            groups,
            family=sm.families.Binomial(),
            cov_struct=sm.cov_struct.Exchangeable(),
        )
        fit = model.fit()
        if not np.isfinite(fit.cov_params()).all():
            return {}
        return {
            name: fit.wald_test(np.eye(len(owners))[owners == name], scalar=True).pvalue for name in parts
        }


def percentages(outcomes: dict[tuple[str, str], list[bool]], what: str) -> str:
    cells = (outcomes.get((what, term)) for term in TERMS)
    return " | ".join(f"{100 * np.mean(cell):5.1f}" if cell else "     " for cell in cells)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("scenarios", nargs="*", default=list(SCENARIOS), metavar="SCENARIO")
    parser.add_argument("--runs", type=int, default=1000, help="under the null; half as many have effects")
    parser.add_argument("--peer-runs", type=int, default=200)
    arguments = parser.parse_args()
    print(f"| Scenario | Model | % of runs | {' | '.join(TERMS)} |\n|{' --- |' * (3 + len(TERMS))}")
    for name in arguments.scenarios:
        scenario = SCENARIOS[name]
        for fitter in FITTERS:
            null = simulate(scenario, arguments.runs, fitter, 0)
            real = simulate(scenario, arguments.runs // 2, fitter, 1)
            for label, outcomes, what in (
                ("size", null, "rejected"),
                ("coverage, null", null, "covered"),
                ("coverage, effects", real, "covered"),
                ("power", real, "rejected"),
            ):
                print(f"| {name} | {fitter} | {label} | {percentages(outcomes, what)} |")
            if failed := sum(null["failed", ""] + real["failed", ""]):
                print(f"| {name} | {fitter} | {failed} fits did not converge |")
        if arguments.peer_runs:
            peer = simulate(scenario, arguments.peer_runs, "statsmodels", 0)
            print(f"| {name} | statsmodels | size | {percentages(peer, 'rejected')} |", flush=True)


if __name__ == "__main__":
    main()
