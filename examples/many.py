"""The same regression for each shop apart, in one call."""

import jigo

columns = {"y": "売上", "X": ["気温", "広告費"]}
fits = jigo.Model("examples/sales_robust.stan").fit("examples/sales.csv", by="店舗", columns=columns, seed=1)

print(fits.summary("b"))
print(fits.prob("b[広告費] > 0"))
