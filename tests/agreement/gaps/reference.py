"""The coefficients in test_gaps.py, for the synthetic ratings.csv. It needs irrCAC 0.4.4."""

import pandas as pd
from irrCAC.raw import CAC

ratings = pd.read_csv("ratings.csv").dropna(thresh=2)
for weights in ("identity", "linear", "quadratic"):
    found = CAC(ratings, weights=weights, categories=[0, 1, 2, 3], digits=9)
    for name in ("fleiss", "gwet", "bp", "conger"):
        result = getattr(found, name)()["est"]
        print(weights, name, result["coefficient_value"], result["se"])
