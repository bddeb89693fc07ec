"""Writes shoulders.csv: synthetic ratings by four physiotherapists on two days. No patient is real."""

import csv
from itertools import product
from pathlib import Path

import numpy as np

SHOULDERS, DAYS = 45, ("Monday", "Thursday")
# What each therapist adds to every angle. D reads the goniometer high.
HABITS = {"A": -1.0, "B": 0.5, "C": -0.5, "D": 7.0}
WINGING = np.array(["none", "subtle", "obvious"])


def main() -> None:
    rng = np.random.default_rng(11)
    rows = []
    for shoulder in range(1, SHOULDERS + 1):
        angle, winging = rng.normal(135, 17), rng.normal()
        by_therapist, by_day = rng.normal(0, 3.5, len(HABITS)), rng.normal(0, 3, len(DAYS))
        for (t, (therapist, habit)), (d, day) in product(enumerate(HABITS.items()), enumerate(DAYS)):
            abduction = round(angle + habit + by_therapist[t] + by_day[d] + rng.normal(0, 4))
            seen = WINGING[np.digitize(winging + rng.normal(0, 0.35), [0, 0.9])]
            if rng.random() > 0.08:
                rows.append((shoulder, therapist, day, abduction, seen))
    with Path(__file__).with_name("shoulders.csv").open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(
            [("shoulder", "therapist", "day", "abduction", "winging"), *rows]
        )


if __name__ == "__main__":
    main()
