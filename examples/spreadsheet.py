"""A regression on a table with Japanese headers, and a prediction for new rows."""

import jigo

model = jigo.Model("examples/sales.stan")
columns = {"y": "売上", "X": ["気温", "広告費"]}
print(model.check("examples/sales.csv", columns=columns), end="\n\n")

fit = model.fit("examples/sales.csv", columns=columns, seed=1)
print(fit.summary(lang="ja"), end="\n\n")
print(fit.predict({"気温": [10, 30], "広告費": [5, 5]}).summary())
