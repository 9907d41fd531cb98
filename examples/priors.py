"""Turn a belief into a prior, audit it, and see whether a conclusion rests on it."""

import jigo

belief = jigo.elicit("beta", between=(0.2, 0.4), prob=0.9)
print(belief.stan("pi"), end="\n\n")

fit = jigo.Model("examples/rating.stan").fit({"N": 100, "K": 13}, priors={"pi": belief})
print(fit.priors(), end="\n\n")
print(fit.sensitivity("pi > 0.15", priors={"pi": ["beta(1, 1)", "beta(2, 9)"]}))
