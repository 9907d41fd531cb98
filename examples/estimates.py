"""One proportion three ways: maximum likelihood, the MAP and the full posterior."""

import jigo

model = jigo.Model("examples/rating.stan").with_priors({"pi": "beta(2, 9)"})
data = {"N": 20, "K": 1}

mle = model.mle(data)
print(f"MLE {mle['pi']:.3f}")
for method in ("wald", "wilson", "clopper-pearson"):
    low, high = mle.ci("pi", method=method)
    print(f"  {method}: {low:.3f} to {high:.3f}")
print(f"MAP {model.map(data)['pi']:.3f}\n")
print(model.fit(data).summary())
