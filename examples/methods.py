"""Every method on one model, against its exact answer."""

import jigo

print(jigo.Model("examples/rating.stan").methods({"N": 100, "K": 13}, seed=1))
