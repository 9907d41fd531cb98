"""The posteriors of methods.py in PyMC, sampled by its Metropolis. It runs in an environment that has PyMC.

    python benchmarks/methods_pymc.py NAME DATA.json OUT.npz

Only the iterations are timed: 1,000 of tuning and 2,000 kept, in each of four chains.
"""

import json
import logging
import sys
import time
from pathlib import Path

import numpy as np
import pymc as pm
import pytensor.tensor as pt


def regression(y, columns, sigma):
    x = np.column_stack([np.ones(len(y)), *columns])
    pm.Normal("y", x @ pm.Flat("beta", shape=x.shape[1]), sigma, observed=y)


def autoregression(data):
    y, order = data["y"], int(data["K"])
    lags = np.column_stack([y[order - k : -k] for k in range(1, order + 1)])
    mean = pm.Normal("alpha", 0, 10) + lags @ pm.Normal("beta", 0, 10, shape=order)
    pm.Normal("y", mean, pm.HalfCauchy("sigma", 2.5), observed=y[order:])


def diamonds(data):
    x = data["X"][:, 1:] - data["X"][:, 1:].mean(axis=0)
    mean = pm.StudentT("Intercept", nu=3, mu=8, sigma=10) + x @ pm.Normal("b", 0, 1, shape=x.shape[1])
    pm.Normal("y", mean, pm.HalfStudentT("sigma", nu=3, sigma=10), observed=data["Y"])


def earnings(data):
    height, male = data["height"], data["male"]
    regression(np.log(data["earn"]), [height, male, height * male], pm.HalfFlat("sigma"))


def schools(data):
    theta = pm.Normal("mu", 0, 5) + pm.HalfCauchy("tau", 5) * pm.Normal("z", shape=len(data["y"]))
    pm.Normal("y", theta, data["sigma"], observed=data["y"])


def process(data):
    x, rho, alpha = data["x"], pm.Gamma("rho", 25, 4), pm.HalfNormal("alpha", 2)
    covariance = alpha**2 * pt.exp(-((x[:, None] - x) ** 2) / (2 * rho**2)) + 1e-10 * np.eye(len(x))
    f = pt.linalg.cholesky(covariance) @ pm.Normal("z", shape=len(x))
    pm.Poisson("k", pt.exp(f), observed=data["k"])


def children(data):
    regression(data["kid_score"], [data["mom_iq"]], pm.HalfCauchy("sigma", 2.5))


def mixture(data):
    mu = pm.Normal("mu", 0, 2, shape=2, transform=pm.distributions.transforms.ordered, initval=[-1, 1])
    theta = pm.Beta("theta", 5, 5)
    pm.NormalMixture("y", pt.stack([theta, 1 - theta]), mu, pm.HalfNormal("sigma", 2, shape=2), observed=data["y"])


def mesquite(data):
    sizes = [np.log(data[key]) for key in ("diam1", "diam2", "canopy_height", "total_height", "density")]
    regression(np.log(data["weight"]), [*sizes, data["group"]], pm.HalfFlat("sigma"))


def election(data):
    others = [data[key] for key in ("real_ideo", "race_adj", "educ1", "gender", "income")]
    regression(data["partyid7"], others + [data["age_discrete"] == age for age in (2, 3, 4)], pm.HalfFlat("sigma"))


def correlated(data):
    beta = pm.Normal("beta", 0, 10, shape=int(data["D"]))
    pm.Normal("y", data["X"] @ beta, pm.HalfNormal("sigma", 10), observed=data["y"])


MODELS = {
    "arK": autoregression,
    "diamonds": diamonds,
    "earnings": earnings,
    "eight_schools": schools,
    "gp_pois_regr": process,
    "kidiq": children,
    "low_dim_gauss_mix": mixture,
    "mesquite": mesquite,
    "nes2000": election,
    "sblrc": correlated,
}


def main(name, data, out):
    logging.getLogger("pymc").setLevel(logging.ERROR)
    clock = []
    with pm.Model() as model:
        MODELS[name.partition("-")[0]]({key: np.array(one) for key, one in json.loads(Path(data).read_text()).items()})
        trace = pm.sample(
            2000,
            tune=1000,
            step=pm.Metropolis(),
            chains=4,
            cores=1,
            random_seed=1,
            progressbar=False,
            compute_convergence_checks=False,
            callback=lambda **_: clock.append(time.process_time()),
        )
    draws = [np.reshape(trace.posterior[one.name].values, (4, 2000, -1)) for one in model.free_RVs]
    np.savez(out, draws=np.concatenate(draws, axis=2), seconds=clock[-1] - clock[0])


if __name__ == "__main__":
    main(*sys.argv[1:])
