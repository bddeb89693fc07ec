"""Both fitters side by side with statsmodels' GEE and GPBoost, on the standard model of 46 coefficients.

    python benchmarks/model_fits.py [PEOPLE ...]

Times are by the clock, the best of a few runs. Both sides may use every core.
Ours start from the coded answers and include the checks for separation, the tests of terms, the
coefficients' intervals, the GLMM's sandwich and the profile interval of its SD. Both GLMMs have one random
intercept. The peers are handed their design matrix. The differences are the largest in any coefficient.
"""

import sys
import time
from collections.abc import Callable, Sequence
from functools import partial

import gpboost
import numpy as np
import statsmodels.api as sm
from threadpoolctl import threadpool_limits

from retest.stats.models import fit_gee, fit_glmm, logistic_model
from synthetic import TERMS, Study, synthetic_study

# The coefficients, then their standard errors.
Result = np.ndarray


@threadpool_limits.wrap(1)  # As in a run.
def ours(study: Study, fitter: Callable) -> Result:
    _, estimates = fitter(logistic_model(study.answers, TERMS, study.predictors())).coefficients()
    return np.array([estimates.estimate, estimates.se])


def statsmodels_gee(answers: np.ndarray, design: np.ndarray, people: np.ndarray) -> Result:
    family, structure = sm.families.Binomial(), sm.cov_struct.Exchangeable()
    fit = sm.GEE(answers, design, people, family=family, cov_struct=structure).fit()
    return np.array([fit.params, fit.bse])


def gpboost_glmm(answers: np.ndarray, design: np.ndarray, people: np.ndarray, *, std_err=True) -> Result:
    model = gpboost.GPModel(group_data=people, likelihood="bernoulli_logit")
    model.fit(y=answers, X=design)
    return np.array(model.get_coef(std_err=std_err), float)


def timed(work: Callable[[], Result]) -> tuple[float, Result]:
    """The best of up to five runs, within about five seconds."""
    seconds = []
    while len(seconds) < 5 and sum(seconds) < 5:
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
    return min(seconds), result


def main(sizes: Sequence[int] = (300, 3000, 30000)) -> None:
    print("| People | Model | retest, s | Peer | Peer, s | Ratio | Estimates differ by | SEs differ by |")
    print("|" + " --- |" * 8)
    for people in sizes:
        study = synthetic_study(people)
        gee, glmm = (timed(partial(peer, *study.matrices())) for peer in (statsmodels_gee, gpboost_glmm))
        for name, fitter, peer, (theirs, expected) in (
            ("GEE, robust", partial(fit_gee, covariance="robust"), "statsmodels", gee),
            ("GEE, small-sample", fit_gee, "statsmodels", gee),
            ("GLMM", partial(fit_glmm, random=["subject"]), "GPBoost", glmm),
        ):
            seconds, result = timed(partial(ours, study, fitter))
            largest = np.abs(result - expected).max(axis=1)
            differences = ["peer gave none" if np.isnan(each) else f"{each:.0e}" for each in largest]
            print(
                f"| {people:,} | {name} | {seconds:.3g} | {peer} | {theirs:.3g} | {theirs / seconds:.1f} "
                f"| {' | '.join(differences)} |",
                flush=True,
            )


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]]) if sys.argv[1:] else main()
