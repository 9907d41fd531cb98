"""Exact updates with no Stan program: a rate of events, as counts arrive week by week."""

from jigo import families

rate = families.Poisson(families.Gamma(2, 1))
for week, counts in enumerate([[3, 5, 2], [8, 4, 4], [1, 6, 5]], start=1):
    rate = rate.update(counts)
    print(f"After week {week}: {rate.posterior}")

print(rate)
print(f"The next count is 0 with probability {rate.predictive().pmf(0):.3f}")
