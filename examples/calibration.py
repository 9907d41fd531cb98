"""Simulation-based calibration: does NUTS recover parameters that were drawn from the prior?"""

import jigo

print(jigo.Model("examples/rating.stan").calibrate({"N": 100}, method="nuts", simulations=100, seed=1))
