"""How often the tests on tables reject a true null, and how often elimination finds a planted model.

python benchmarks/table_models.py [STUDIES]
"""

import sys
import time
from collections.abc import Callable

import numpy as np

from retest.stats.arrays import ALPHA, Floats
from retest.stats.goodness import Goodness
from retest.stats.hierarchical.model import Model
from retest.stats.hierarchical.selection import eliminate_backward
from retest.stats.hierarchical.table import MultiwayTable
from retest.stats.latent.polychoric import polychoric
from retest.stats.square.association import quasi_independence
from retest.stats.square.family import square_family
from retest.stats.square.symmetry import quasi_symmetry
from retest.stats.stratified.association import cochran_mantel_haenszel
from retest.stats.stratified.homogeneity import breslow_day

RANDOM = np.random.default_rng(2002)
CONDITIONAL_INDEPENDENCE = Model.of([(0, 1), (0, 2)])
FIVE = np.arange(5)
PLANTED = Model.of([(0, 1), (1, 2), (2, 3, 5), (3, 4)])


def sample(weights: Floats, people: int) -> Floats:
    return RANDOM.multinomial(people, weights.ravel() / weights.sum()).reshape(weights.shape).astype(float)


def sample_from(model: Model, shape: tuple[int, ...], people: int) -> Floats:
    logs = np.zeros(shape)
    for term in model.generators:
        logs += RANDOM.normal(0, 0.5, [size if axis in term else 1 for axis, size in enumerate(shape)])
    return sample(np.exp(logs), people)


def leading_test(people: int, *, ordinal: bool) -> float:
    scale = np.arange(4)
    table = sample(np.exp(-abs(scale[:, None] - scale) - 0.2 * np.add.outer(scale, scale)), people)
    used = np.flatnonzero((table + table.T).any(0))
    return square_family(
        table[np.ix_(used, used)], scores=used if ordinal else None
    ).leading.comparison.p_value


def goodness(people: int) -> float:
    table = MultiwayTable(sample_from(CONDITIONAL_INDEPENDENCE, (3, 3, 3), people))
    return table.with_simulated_p(table.fit(CONDITIONAL_INDEPENDENCE)).goodness.p_value


def sparse_fit(fit: Callable[[Floats], Goodness], logs: Floats) -> Callable[[int], float]:
    return lambda people: fit(sample(np.exp(logs), people)).p_value


def normal_trait(people: int) -> float:
    traits = RANDOM.multivariate_normal([0, 0], [[1, 0.8], [0.8, 1]], people)
    found = polychoric(np.histogram2d(*traits.T, [-9, -1, -0.2, 0.6, 1.3, 9])[0].astype(int))
    return found.fit.p_value if found.fit else np.nan


def homogeneous_association(people: int) -> float:
    model = Model.of_order(2, 3)
    return MultiwayTable(sample_from(model, (3, 3, 3), people)).fit(model).goodness.p_value


def tarone(people: int) -> float:
    _, test = breslow_day(sample_from(Model.of_order(2, 3), (6, 2, 2), people))
    return test.p_simulated or (np.nan if test.sparse else test.p_value)


def difference(people: int) -> float:
    table = MultiwayTable(sample_from(CONDITIONAL_INDEPENDENCE, (3, 3, 3), people))
    return table.compare(table.fit(CONDITIONAL_INDEPENDENCE), table.fit(Model.of_order(2, 3))).p_value


def cmh(people: int) -> float:
    test = cochran_mantel_haenszel(sample_from(CONDITIONAL_INDEPENDENCE, (6, 2, 2), people))
    return test.p_simulated or test.p_value


TESTS: dict[str, Callable[[int], float]] = {
    "leading test, nominal 4 × 4": lambda people: leading_test(people, ordinal=False),
    "leading test, ordinal 4 × 4": lambda people: leading_test(people, ordinal=True),
    "quasi-independence, 5 × 5": sparse_fit(
        lambda table: quasi_independence(table).goodness, 2 * np.eye(5) + 0.3 * FIVE
    ),
    "quasi-symmetry, 5 × 5": sparse_fit(
        lambda table: quasi_symmetry(table).goodness, 0.3 * FIVE - abs(FIVE[:, None] - FIVE)
    ),
    "normal trait, 5 × 5": normal_trait,
    "log-linear fit, 3 × 3 × 3": goodness,
    "homogeneous association": homogeneous_association,
    "difference in G², 3 × 3 × 3": difference,
    "CMH, 6 strata of 2 × 2": cmh,
    "Tarone, 6 strata of 2 × 2": tarone,
}


def main(studies: int) -> None:
    print("True nulls rejected at 5%, among the studies that got a p-value (their share in brackets)")
    for name, p_value in TESTS.items():
        cells = []
        for people in (30, 60, 150, 600):
            p_values = np.array([p_value(people) for _ in range(studies)])
            given = p_values[~np.isnan(p_values)]
            rate = f"{np.mean(given < ALPHA):.1%}" if len(given) >= 100 else "–"
            cells.append(f"n = {people}: {rate} ({len(given) / studies:.0%})")
        print(f"{name:<30}", *(f"{cell:<22}" for cell in cells), flush=True)
    print("\nBackward elimination on six variables and 2,160 cells")
    for people in (2_000, 20_000, 1_000_000):
        runs, start = max(1, studies // 50), time.process_time()
        selected = [
            eliminate_backward(MultiwayTable(sample_from(PLANTED, (3, 3, 3, 4, 4, 5), people))).selected
            for _ in range(runs)
        ]
        found = sum(fit is not None and fit.model == PLANTED for fit in selected)
        print(
            f"n = {people:,}: found in {found} of {runs}, {(time.process_time() - start) / runs:.1f} s each"
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1_000)
