"""Writes questionnaire.csv, synthetic answers to an invented questionnaire. No real person is in it.

    python data_examples/make_questionnaire.py

Twelve items from 1 to 5 measure two related traits. Four are worded the other way, a few answers are
missing, and one person in six does not come back.
"""

from pathlib import Path

import numpy as np
import pandas as pd

PEOPLE, RETESTED = 150, 125
TRAITS = [0] * 6 + [1] * 6
LOADINGS = np.array([0.8, 0.75, 0.7, 0.8, 0.65, 0.7, 0.8, 0.7, 0.75, 0.6, 0.75, 0.7])
MEANS = np.array([0, 0.2, -0.2, 0.1, -0.3, 0.3, 0.6, 0.4, 0.7, 0.3, 0.5, 0.8])
REVERSED, CUTS = (3, 5, 8, 11), (-1.4, -0.5, 0.3, 1.2)
# The share of a trait's variance, and of the rest of an item's, that holds from one occasion to the next.
STABLE_TRAIT, STABLE_ITEM = np.array([0.95, 0.9]), 0.4


def main() -> None:
    rng = np.random.default_rng(2)

    def two_traits() -> np.ndarray:
        return rng.multivariate_normal([0, 0], [[1, 0.5], [0.5, 1]], PEOPLE, method="cholesky")

    def noise() -> np.ndarray:
        return rng.normal(size=(PEOPLE, len(TRAITS)))

    traits, habits = two_traits(), noise()
    dates = pd.Timestamp("2025-03-03") + pd.to_timedelta(rng.integers(0, 40, PEOPLE), "D")
    later = dates + pd.to_timedelta(9 + rng.poisson(5, PEOPLE), "D")
    occasions = []
    for occasion, when in (("t1", dates), ("t2", later)):
        state = np.sqrt(STABLE_TRAIT) * traits + np.sqrt(1 - STABLE_TRAIT) * two_traits()
        rest = np.sqrt(STABLE_ITEM) * habits + np.sqrt(1 - STABLE_ITEM) * noise()
        answers = 1 + np.digitize(MEANS + LOADINGS * state[:, TRAITS] + np.sqrt(1 - LOADINGS**2) * rest, CUTS)
        table = pd.DataFrame(answers, columns=range(1, len(TRAITS) + 1), dtype="Int64")
        table[list(REVERSED)] = 6 - table[list(REVERSED)]
        table = table.mask(rng.random(table.shape) < 0.006).add_prefix("q")
        table.insert(0, "date", when)
        occasions.append(table.add_suffix(f"_{occasion}"))
    first, second = occasions
    export = first.join(second.iloc[rng.permutation(PEOPLE)[:RETESTED]])
    export.index += 1
    export.to_csv(Path(__file__).with_name("questionnaire.csv"), index_label="id", lineterminator="\n")


if __name__ == "__main__":
    main()
