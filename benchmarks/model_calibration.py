"""How often the default tests of gee and glmm reject a true null, and how often their intervals cover.

    python benchmarks/model_calibration.py [--runs 1000] [--family binary] [SCENARIO ...]

Each run draws a synthetic study with normal intercepts for each person, and perhaps for their items and
their occasions. The predictors are the item, the occasion, age, three with two levels (held by 3, 6 and half
of the people), and a job with seven levels, of which the rarest has 2 people. Sizes come from studies in
which nothing matters but what the scenario builds in. Coverage comes from half as many studies with effects.

Ordinal answers have five categories, of which the upper three are the binary event. Scores are the values
that binary answers cut, so their errors are logistic.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy import special
from threadpoolctl import threadpool_limits

from retest.stats.models import (
    ConvergenceError,
    GlmmFit,
    Predictor,
    fit_gee,
    fit_glmm,
    predict,
    term_tests,
)
from retest.stats.models.building import FAMILIES, repeated_model
from retest.stats.models.proportional import proportional_odds

# Where the categories part, in log odds from the binary cut.
_CUTS = np.array([-2.2, 0, 1, 2.2])
_GRID = np.linspace(-40, 40, 801)


@dataclass(frozen=True)
class Scenario:
    """`sds` are between people, their items and their occasions. `built_in` names a term that does matter.

    That is an item or a job with one answer, or an interaction whose effects cancel on average.
    """

    people: int
    items: int
    occasions: int
    sds: tuple[float, float, float]
    predictors: str
    prevalence: float = 0.5
    built_in: str = ""
    random_items: bool = False
    family: str = "binary"

    @property
    def terms(self) -> list[tuple[str, ...]]:
        return [tuple(term.split(":")) for term in self.predictors.split()]


_RETEST = "item occasion half six age"
SCENARIOS = {
    "one occasion": Scenario(30, 10, 1, (1, 0, 0), "item three six half age"),
    "more items than people": Scenario(30, 33, 1, (1, 0, 0), "item half age job", 0.3),
    "rare answers": Scenario(45, 33, 1, (0.7, 0, 0), "item three six half age", 0.12),
    "one item": Scenario(30, 1, 3, (1.5, 0, 0), "occasion half age"),
    "retest, people alone": Scenario(30, 8, 2, (1, 0, 0), _RETEST),
    "retest, person × item": Scenario(30, 8, 2, (1, 2.5, 0), _RETEST),
    "retest, person × occasion": Scenario(30, 8, 2, (1, 0, 0.8), _RETEST),
    "retest, both": Scenario(45, 6, 3, (1, 2, 0.8), _RETEST, 0.3),
    "forty, people alone": Scenario(40, 6, 2, (1, 0, 0), _RETEST),
    "forty, both": Scenario(40, 6, 2, (1, 2, 0.8), _RETEST),
    "retest, both, large": Scenario(200, 6, 2, (1, 2, 0.8), f"{_RETEST} job", 0.3),
    "random items": Scenario(40, 12, 2, (1, 1, 0.8), "occasion half age", random_items=True),
    "unanimous by chance": Scenario(60, 1, 2, (1.5, 0, 0), "occasion half job", 0.75),
    "unanimous item": Scenario(30, 8, 2, (1, 2, 0), _RETEST, built_in="item"),
    "unanimous job": Scenario(60, 4, 1, (1, 0, 0), "item half age job", built_in="job"),
    "no interaction": Scenario(30, 6, 1, (1, 0, 0), "item half age item:half age:half", 0.3),
    "crossing items": Scenario(60, 6, 1, (1, 0, 0), "item half item:half", built_in="item:half"),
    "crossing occasions": Scenario(
        40, 6, 2, (1, 2, 0.5), "item occasion half occasion:half", built_in="occasion:half"
    ),
}


@cache
def _averaged(sd: float) -> np.ndarray:
    """What each of the grid's log odds becomes when it is averaged over a normal effect."""
    z, weights = special.roots_hermitenorm(101)
    events, others = (special.expit(sign * (_GRID[:, None] + sd * z)) @ weights for sign in (1, -1))
    return np.log(events / others)


def _specific(logits: np.ndarray, sd: float) -> np.ndarray:
    return np.interp(logits, _averaged(sd), _GRID)


def draw_predictors(scenario: Scenario, rng: np.random.Generator) -> dict[str, Predictor]:
    people = scenario.people
    held = {"three": 3, "six": 6, "half": people // 2}
    drawn = {name: ((rng.permutation(people) < n).astype(int), 2) for name, n in held.items()}
    sizes = [2, 3, *np.diff(np.rint(np.array([0, 0.1, 0.22, 0.4, 0.65, 1]) * (people - 5)).astype(int))]
    drawn["job"] = (rng.permutation(np.repeat(np.arange(7), sizes[::-1])), 7)
    drawn["age"] = (rng.normal(50, 10, people), None)
    return {name: Predictor(values[:, None, None], levels) for name, (values, levels) in drawn.items()} | {
        "item": Predictor(np.arange(scenario.items)[None, :, None], scenario.items),
        "occasion": Predictor(np.arange(scenario.occasions)[None, None], scenario.occasions),
    }


def effects(scenario: Scenario, size: float) -> dict[str, np.ndarray]:
    """Log odds by level, or per year of age."""
    each = {
        "item": np.linspace(-0.6, 0.6, scenario.items),
        "occasion": np.linspace(-0.2, 0.2, scenario.occasions),
        "three": np.array([0, 1.0]),
        "six": np.array([0, -0.8]),
        "half": np.array([0.3, -0.3]),
        "age": np.array([0.03]),
        "job": np.array([0, 0.6, -0.6, 0.4, -0.4, 0, 0]),
    }
    return {term[0]: size * each[term[0]] for term in scenario.terms if len(term) == 1}


def true_logits(scenario: Scenario, predictors: dict[str, Predictor], model: str, size: float) -> np.ndarray:
    """Of lying above each cut, given all random effects. They are linear once those that the model lacks are
    averaged out.
    """
    shift = np.zeros((scenario.people, scenario.items, scenario.occasions))
    for name, effect in effects(scenario, size).items():
        values = predictors[name].values
        shift += effect * (values - 50) if name == "age" else effect[values]
    if ":" in scenario.built_in:
        first, second = (predictors[name].values % 2 * 2 - 1 for name in scenario.built_in.split(":"))
        shift += 0.3 * first * second
    if scenario.family == "linear":
        return shift[None]
    total = float(np.linalg.norm(scenario.sds))
    lacking = total if model == "gee" else np.hypot(scenario.sds[2], scenario.sds[1] * scenario.random_items)
    intercept = np.interp(_specific(special.logit(scenario.prevalence), total), _GRID, _averaged(lacking))
    cuts = _CUTS if scenario.family == "ordinal" else np.zeros(1)
    return _specific(intercept + shift - cuts[:, None, None, None], lacking)


def draw_answers(
    scenario: Scenario, logits: np.ndarray, job: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    _, people, items, occasions = logits.shape
    shapes = ((people, 1, 1), (people, items, 1), (people, 1, occasions), (items, 1))
    noise = sum(
        rng.normal(0, *each) for each in zip((*scenario.sds, scenario.random_items), shapes, strict=True)
    )
    values = logits + noise - rng.logistic(size=logits.shape[1:])
    if scenario.family == "linear":
        return values[0] + 3 * _at_the_top(scenario, job)
    return np.where(_at_the_top(scenario, job), len(values), (values > 0).sum(0))


def _at_the_top(scenario: Scenario, job: np.ndarray) -> np.ndarray:
    first_item = np.arange(scenario.items)[:, None] == 0
    return (first_item & (scenario.built_in == "item")) | ((job == 1) & (scenario.built_in == "job"))


def covered(
    scenario: Scenario, fit, predictors: dict[str, Predictor], model: str
) -> Iterator[tuple[str, bool]]:
    """Each interval that a sentence could quote, and whether it holds the truth."""
    found, truth = [], effects(scenario, 1)
    keys, ratios = fit.coefficients(averaged=True)
    for at, key in enumerate(keys):
        if len(key) == 1:
            ((name, level),) = key
            base = 0 if level is None else truth[name][fit.model.coding.predictors[name].reference]
            found.append((name, ratios.at(at), truth[name][level or 0] - base))
    whole = fit.model.tallies["used"] == fit.model.tallies["complete"]
    if whole and not scenario.random_items and scenario.family != "linear":
        cut = fit.model.family.categories[fit.model.family.cut] if scenario.family == "ordinal" else 0
        total = _averaged(float(np.linalg.norm(scenario.sds)))
        everyone = (predictors | {"half": Predictor(np.array(level), 2)} for level in (0, 1))
        logits = (np.interp(true_logits(scenario, each, model, 1)[cut], _GRID, total) for each in everyone)
        difference = predict(fit, compare=["half"])["half"].differences.at(0)
        found.append(("points", difference, np.diff([special.expit(each).mean() for each in logits])[0]))
    variances = np.square(scenario.sds)
    if (
        isinstance(fit, GlmmFit)
        and scenario.family == "linear"
        and not (scenario.random_items or variances[2])
    ):
        found.append(("icc", fit.latent_icc, variances[0] / (variances.sum() + np.pi**2 / 3)))
    if isinstance(fit, GlmmFit) and fit.latent_retest:
        found.append(
            ("latent retest", fit.latent_retest, variances[:2].sum() / (variances.sum() + np.pi**2 / 3))
        )
    for name, interval, value in found:
        if np.isfinite(interval.ci_low + interval.ci_high):
            yield name, interval.ci_low <= value <= interval.ci_high


def simulate(scenario: Scenario, runs: int, model: str, kind: str) -> dict[str, float]:
    """The share of tests that reject, or of intervals that cover. A study with no fit covers nothing."""
    rng = np.random.default_rng([scenario.people, scenario.items, scenario.occasions, len(kind)])
    outcomes, failures = defaultdict(list), 0
    for _ in range(runs):
        predictors = draw_predictors(scenario, rng)
        logits = true_logits(scenario, predictors, model, kind == "coverage")
        answers = draw_answers(scenario, logits, predictors["job"].values, rng)
        design = repeated_model(scenario.family, answers, scenario.terms, predictors)
        try:
            random = ["subject", "item"] if scenario.random_items else None
            fit = fit_gee(design) if model == "gee" else fit_glmm(design, random=random)
        except ConvergenceError:
            fit, failures = None, failures + 1
        if kind == "size":
            for term, test in (fit.tests if fit else term_tests(design)).items():
                if ":".join(term) != scenario.built_in and not test.reason:
                    outcomes[":".join(term)].append(test.p_value < 0.05)
            if model == "gee" and scenario.family == "ordinal" and (checks := proportional_odds(design)):
                outcomes["proportional odds"].append(any(check.departs for check in checks.values()))
        elif fit:
            for name, holds in covered(scenario, fit, predictors, model):
                outcomes[name].append(holds)
    fitted = 1 if kind == "size" else 1 - failures / runs
    return {name: fitted * float(np.mean(each)) for name, each in outcomes.items()}


def cells(
    runs: int, scenarios: Iterable[str] = SCENARIOS, family: str = "binary"
) -> Iterator[tuple[str, str, float]]:
    """Each cell's name, its kind, "size" or "coverage", and its rate from 0 to 1."""
    for name in scenarios:
        scenario = replace(SCENARIOS[name], family=family)
        for model in ("glmm",) if scenario.random_items else ("gee", "glmm"):
            for kind, number in (("size", runs), ("coverage", runs // 2)):
                with threadpool_limits(1):
                    rates = simulate(scenario, number, model, kind)
                yield from ((f"{model}, {name}: {what}", kind, rate) for what, rate in rates.items())


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("scenarios", nargs="*", default=list(SCENARIOS), metavar="SCENARIO")
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--family", choices=list(FAMILIES), default="binary")
    arguments = parser.parse_args()
    for scenario in arguments.scenarios:
        lines = defaultdict(list)
        for name, kind, rate in cells(arguments.runs, [scenario], arguments.family):
            holds = 0.02 <= rate <= 0.07 if kind == "size" else rate >= 0.9
            row, what = name.split(": ")
            lines[f"{row}, {kind}"].append(f"{what} {100 * rate:.1f}{'' if holds else ' (!)'}")
        for row, rates in lines.items():
            print(f"{row}: {', '.join(rates)}", flush=True)


if __name__ == "__main__":
    main()
