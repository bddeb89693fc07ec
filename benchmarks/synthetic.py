"""Synthetic studies in the shape of the Activity Card Sort: binary items and five predictors."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from retest.stats.models import Predictor

FACTORS = {"sex": 2, "education": 5, "job": 7, "hand": 2}
TERMS = ("item", "sex", "age", "education", "job", "hand")


@dataclass(frozen=True)
class Study:
    """`answers` is people × items × occasions, with −1 for no answer. Factors are coded from 0."""

    answers: np.ndarray
    variables: dict[str, np.ndarray]

    def predictors(self) -> dict[str, Predictor]:
        return {
            name: Predictor(values[:, None, None], FACTORS.get(name))
            for name, values in self.variables.items()
        }

    def wide(self) -> pd.DataFrame:
        """A row per person, with `t1_1` for the first item on the first occasion."""
        people, items, occasions = self.answers.shape
        answers = {
            f"t{occasion + 1}_{item + 1}": pd.Series(self.answers[:, item, occasion], dtype="Int16").replace(
                -1, pd.NA
            )
            for occasion in range(occasions)
            for item in range(items)
        }
        return pd.DataFrame({"id": np.arange(1, people + 1), **self.variables, **answers})

    def long(self) -> pd.DataFrame:
        """A row per answer."""
        person, item, occasion = np.nonzero(self.answers >= 0)
        variables = {name: values[person] for name, values in self.variables.items()}
        answer = self.answers[person, item, occasion]
        return pd.DataFrame({"id": person, "item": item, "occasion": occasion, **variables, "answer": answer})

    def matrices(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The answers, the design matrix of `TERMS` and the people, as other libraries take them."""
        long = self.long()
        columns = [
            long[[name]] if name == "age" else pd.get_dummies(long[name], drop_first=True) for name in TERMS
        ]
        design = np.column_stack([np.ones(len(long)), *columns]).astype(float)
        return long["answer"].to_numpy(float), design, long["id"].to_numpy()


def synthetic_study(
    people: int,
    items: int = 33,
    occasions: int = 1,
    *,
    sd: float = 1.0,
    item_sd: float = 0.0,
    missing: float = 0.0,
    seed: int = 1,
) -> Study:
    """Answers from a random-intercept logistic model in which item, sex, age and education matter.

    `item_sd` is that of a person's own leaning on each item, which makes the answer repeat.
    """
    rng = np.random.default_rng(seed)
    variables = {
        "sex": rng.integers(2, size=people),
        "age": rng.integers(20, 86, size=people).astype(float),
        "education": rng.integers(5, size=people),
        "job": rng.integers(7, size=people),
        "hand": (rng.random(people) < 0.12).astype(int),
    }
    level = 0.4 * variables["sex"] - 0.02 * (variables["age"] - 50) + 0.15 * (variables["education"] - 2)
    level += rng.normal(0, sd, people)
    answers = np.empty((people, items, occasions), np.int8)
    for item, easiness in enumerate(rng.normal(-0.2, 0.9, items)):
        leaning = rng.normal(0, item_sd, people) if item_sd else 0
        drawn = rng.logistic(size=(people, occasions)) < (level + easiness + leaning)[:, None]
        answers[:, item] = np.where(rng.random((people, occasions)) < missing, -1, drawn)
    return Study(answers, variables)
