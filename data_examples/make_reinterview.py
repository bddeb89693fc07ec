"""Writes reinterview.csv: a synthetic survey, part of which was asked again. No household is real."""

from pathlib import Path

import numpy as np
import pandas as pd

REGIONS, AREAS, HOUSEHOLDS = 6, 8, 20
# The answers, their shares, and how often an answer is given at random.
QUESTIONS = {
    "tenure": (["owned", "rented", "rent free"], [0.62, 0.33, 0.05], 0.04),
    "heating": (["gas", "electricity", "oil", "other"], [0.5, 0.3, 0.12, 0.08], 0.16),
    "damp": (["no", "yes"], [0.82, 0.18], 0.4),
}


def main() -> None:
    rng, size = np.random.default_rng(5), REGIONS * AREAS * HOUSEHOLDS
    area = np.arange(size) // HOUSEHOLDS
    table = {"household": np.arange(size) + 1, "region": area // AREAS + 1, "area": area % AREAS + 1}
    table["weight"] = (
        120 * rng.lognormal(0, 0.3, REGIONS)[area // AREAS] * rng.lognormal(0, 0.35, size)
    ).round(1)
    # Each area has its own interviewer, and some are more careful than others.
    care, again = rng.lognormal(0, 0.4, REGIONS * AREAS)[area], rng.random(size) < 0.7
    for name, (answers, shares, slips) in QUESTIONS.items():
        truth = rng.choice(answers, size, p=shares)
        first, second = (
            np.where(rng.random(size) < slips * care, rng.choice(answers, size, p=shares), truth)
            for _ in "12"
        )
        if name == "damp":  # The reinterviewer probes, and finds more.
            second = np.where(rng.random(size) < 0.08, "yes", second)
        table |= {f"{name}_1": first, f"{name}_2": np.where(again, second, "")}
    pd.DataFrame(table).to_csv(Path(__file__).with_name("reinterview.csv"), index=False)


if __name__ == "__main__":
    main()
