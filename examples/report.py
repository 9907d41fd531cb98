"""Write two figures and an HTML report into the current folder."""

import jigo

fit = jigo.Model("examples/rating.stan").fit({"N": 100, "K": 13}, priors={"pi": "beta(2, 9)"})
fit.plot(file="posterior.png", prob=[0.8, 0.95])
fit.plot(file="update.pdf", kind="update", lang="ja")
report = fit.report("report.html", justification="Earlier programmes in this slot averaged 18%.")
print(f"Wrote posterior.png, update.pdf and {report}")
