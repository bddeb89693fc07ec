"""What a model of five categories, or of scores, costs beside the binary model of the same size.

    python benchmarks/model_families.py

The predictors are the item, the occasion, sex and age. Times are of the processor, the best of three runs of
the default fit with its tests and intervals.
"""

import time
from collections.abc import Callable

import numpy as np
from threadpoolctl import threadpool_limits

from retest.stats.models import Predictor, fit_gee, fit_glmm
from retest.stats.models.building import repeated_model

SHAPES = ((1000, 10, 1), (10000, 20, 1), (1000, 1, 4), (1000, 10, 2), (1000, 10, 3), (1000, 10, 4))


def study(people: int, items: int, occasions: int) -> tuple[dict[str, np.ndarray], dict[str, Predictor]]:
    rng = np.random.default_rng(0)
    sex, age = rng.integers(2, size=people), rng.normal(50, 10, people)
    scores = rng.normal(0.4 * sex, 1)[:, None, None] + rng.logistic(size=(people, items, occasions))
    scores += rng.normal(0, 1.2 * (occasions > 1), (people, items, 1))
    scores += np.linspace(-0.6, 0.6, items)[:, None] + 0.1 * np.arange(occasions)
    answers = {"binary": scores > 0, "ordinal": np.digitize(scores, [-2, -0.6, 0.6, 2]), "linear": scores}
    return answers, {"sex": Predictor(sex, 2), "age": Predictor(age)}


def seconds(fitter: Callable, family: str, answers: np.ndarray, predictors: dict[str, Predictor]) -> float:
    times = []
    for _ in range(3):
        start = time.process_time()
        fitter(repeated_model(family, answers, ["item", "occasion", *predictors], predictors)).coefficients()
        times.append(time.process_time() - start)
    return min(times)


@threadpool_limits.wrap(1)
def main() -> None:
    print("| People × items × occasions | Model | Binary, s | Ordinal, times that | Linear, times that |")
    print("|" + " --- |" * 5)
    for shape in SHAPES:
        answers, predictors = study(*shape)
        for name, fitter in (("GEE", fit_gee), ("GLMM", fit_glmm)):
            binary, ordinal, linear = (seconds(fitter, *each, predictors) for each in answers.items())
            size = " × ".join(f"{each:,}" for each in shape)
            print(
                f"| {size} | {name} | {binary:.2g} | {ordinal / binary:.1f} | {linear / binary:.1f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
