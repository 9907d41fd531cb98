"""Normal errors against heavy-tailed ones: predictive checks, cross-validation and the Bayes factor."""

import jigo

data = ["examples/sales.csv", "y=売上", "X=気温,広告費"]
fits = {name: jigo.Model(f"examples/{name}.stan").fit(data, seed=1) for name in ("sales", "sales_robust")}

print(fits["sales"].predict().check("sd", "min", "max"), end="\n\n")
print(jigo.compare(fits))
