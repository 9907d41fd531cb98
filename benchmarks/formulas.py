"""Formulas against brms and Bambi on public data sets: do the posteriors agree, and how long does a user wait?

    formulas.py FOLDER agree [--rscript COMMAND]
    formulas.py FOLDER time [--rscript COMMAND] [--bambi PYTHON] [--every 3]

`agree` fits each model in brms under jigo's priors, and gives the largest difference of a mean or a variance, in
Monte Carlo errors. brms's draws are kept in FOLDER.
`time` is wall time from the start of the process to the printed table.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats

import jigo

# Each table, formula and family; then Bambi's formula and family, ... if they are the same, or None to leave it out.
MODELS = [
    ("sleepstudy", "Reaction ~ Days + (Days | Subject)", "gaussian", ...),
    ("sleepstudy", "Reaction ~ Days + (Days || Subject)", "student", ("Reaction ~ Days + (Days | Subject)", "t")),
    ("Penicillin", "diameter ~ 1 + (1 | plate) + (1 | sample)", "gaussian", ...),
    ("Pastes", "strength ~ 1 + (1 | batch/cask)", "gaussian", ("strength ~ 1 + (1|batch) + (1|sample)", "gaussian")),
    (
        "cbpp",
        "incidence | trials(size) ~ factor(period) + (1 | herd)",
        "binomial",
        ("p(incidence, size) ~ C(period) + (1 | herd)", "binomial"),
    ),
    ("epilepsy", "count ~ zAge + zBase * Trt + (1 | patient)", "poisson", ...),
    ("epilepsy", "count ~ zBase * Trt; zi ~ Trt", "zero_inflated_negbinomial", None),
    ("quine", "Days ~ Eth + Age + Sex", "negbinomial", ("Days ~ Eth + Age + Sex", "negativebinomial")),
    ("quine", "Days ~ Eth * Lrn", "zero_inflated_poisson", ...),
    ("Insurance", "Claims ~ factor(District) + offset(log(Holders))", "poisson", None),
    ("birthwt", "low ~ age + lwt + factor(race) + smoke", "bernoulli(probit)", None),
    ("VerbAgg", "r2 ~ Anger + Gender + btype + (1 | id) + (1 | item)", "bernoulli", ...),
    ("inhaler", "rating ~ period + carry + treat", "cumulative", None),
    ("iris", "Species ~ Sepal.Width", "categorical", ...),
    ("kidney", "time | cens(censored) ~ age + sex", "weibull", None),
    ("gehan", "time | cens(1 - cens) ~ treat", "lognormal", None),
    ("trees", "Volume ~ log(Girth) + log(Height)", "gamma", None),
    ("swiss", "I(Agriculture / 100) ~ Education + Catholic", "beta", ...),
    ("ToothGrowth", "len ~ supp * poly(dose, 2); sigma ~ supp", "gaussian", None),
    ("mcycle", "accel ~ s(times)", "gaussian", None),
]
R_SCRIPT = Path(__file__).with_name("formulas_brms.R")
BAMBI = """
import sys, arviz, bambi, pandas
model = bambi.Model(sys.argv[2], pandas.read_csv(sys.argv[1]), family=sys.argv[3])
print(arviz.summary(model.fit(chains=4, cores=2, inference_method="nutpie", progressbar=False)))
"""


def brms_priors(fit):
    """jigo's prior statements, one element at a time, under brms's classes."""
    for statement in fit.model.design.default_priors:
        name, element, prior = re.fullmatch(r"(\w+)(?:\[(\d+)\])? ~ (.*)", statement).groups()
        kind, _, rest = name.removesuffix("_centred").partition("_")
        dpar = rest.rpartition("_")[2] if rest.endswith(("sigma", "zi")) else ""
        stated = {"class": kind, "dpar": dpar, "prior": prior, "width": float(re.findall(r"[\d.e-]+\)", prior)[0][:-1])}
        if kind in ("b", "sd"):
            labels = fit.posterior.variables[name].axis_labels(0) or ["Intercept"]
            chosen = [labels[int(element) - 1]] if element else labels
            yield from (stated | {"coef": label, "group": rest.replace("_", ":")} for label in chosen)
        elif kind != "cor":  # LKJ(1) is brms's default too
            yield stated


def pairs(fit, theirs):
    """The draws of each quantity that both programs have, with chains in rows."""
    ours = {name: fit.draws(name) for name in fit.summary().names if not name.startswith(("r_", "sds_"))}
    if "s_times" in list(fit):
        curve = fit.draws("Intercept")[..., None] + fit.draws("b") @ fit.data["X"].T
        curve = curve + fit.draws("s_times") @ fit.data["Z_times"].T
        ours = {"sigma": ours["sigma"]} | {
            f"curve{i + 1}": curve[..., row] for i, row in enumerate([0, 29, 59, 89, 119])
        }

    def key(name):
        words = re.sub(r"^b_(?=.*Intercept)|factor|_mu(?=[a-z])|(?<=^sd_)(.*)__Intercept$", r"\1", name)
        words = re.sub(r"^(sd_.*)\[Intercept\]$", r"\1", words)
        return "".join(sorted(re.sub(r"[\W_]|mu(?=v)", "", words)))

    by_key = {key(name): name for name in theirs if not name.startswith("Intercept")}  # those are centred
    return {name: (draws, theirs[by_key[key(name)]].to_numpy().reshape(4, -1)) for name, draws in ours.items()}


def errors(ours, theirs):
    """Of the mean and of the variance. NUTS's draws alternate about the mean, so the squares need their own ESS."""
    for both in ((ours, theirs), [np.square(draws - draws.mean()) for draws in (ours, theirs)]):
        error = np.hypot(*(array_stats.mcse(draws, chain_axis=0, draw_axis=1, method="mean") for draws in both))
        yield (both[0].mean() - both[1].mean()) / error


def timed(command, **environment):
    start = time.perf_counter()
    finished = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)
    if finished.returncode not in (0, 3):
        print(finished.stderr[-600:], file=sys.stderr)
        return np.nan
    return time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("task", choices=("agree", "time"))
    parser.add_argument("--rscript", default="Rscript", help="with brms, lme4 and cmdstanr")
    parser.add_argument("--bambi", default=sys.executable, help="a Python with Bambi and nutpie")
    parser.add_argument("--every", type=int, default=1, help="time only every N-th model")
    arguments = parser.parse_args()
    folder, rscript = arguments.folder, [*shlex.split(arguments.rscript), R_SCRIPT]
    folder.mkdir(exist_ok=True)
    subprocess.run([*rscript, "tables", folder, *{model[0] for model in MODELS}], check=True)
    scores, ratios = [], []
    for number, (name, formula, family, bambi) in list(enumerate(MODELS))[:: arguments.every]:
        table, request, kept = folder / f"{name}.csv", folder / f"{number}.json", folder / f"{number}.draws.csv"
        fit = jigo.Model(formula=formula, family=family).fit(table, seed=1)
        plain, _, link = family.rstrip(")").partition("(")
        asked = {"table": str(table), "formula": formula, "family": plain, "link": link or None}
        text = json.dumps(asked | {"priors": list(brms_priors(fit))})
        if not request.exists() or request.read_text(encoding="utf-8") != text:
            kept.unlink(missing_ok=True)
            request.write_text(text, encoding="utf-8")
        if arguments.task == "agree":
            if not kept.exists() and np.isnan(timed([*rscript, "fit", request, kept])):
                continue
            own = [z for both in pairs(fit, pd.read_csv(kept)).values() for z in errors(*both)]
            scores += own
            print(f"{name:12}{formula:58}{family:27} largest z {max(map(abs, own)):.1f} of {len(own)},", end=" ")
            print(f"{len(fit.warnings)} warnings", flush=True)
            continue
        ours = [sys.executable, "-m", "jigo", "fit", formula, table, "--family", family]
        with tempfile.TemporaryDirectory() as cache:
            first, second = (timed(ours, JIGO_CACHE_DIR=cache) for _ in range(2))
        brms, peer = timed([*rscript, "fit", request, kept]), np.nan
        if bambi:
            command = [arguments.bambi, "-c", BAMBI, table, *((formula, family) if bambi is ... else bambi)]
            peer = min(timed(command), timed(command))  # its second run has warm caches
        ratios.append([brms / first, brms / second, peer / first, peer / second])
        print(
            f"{formula:58} jigo {first:.2f} s, again {second:.2f} s; brms {brms:.1f} s; Bambi {peer:.1f} s", flush=True
        )
    if scores:
        print(f"{len(scores)} differences: rms z {np.sqrt(np.mean(np.square(scores))):.2f}")
    if ratios:
        means = np.exp(np.nanmean(np.log(ratios), 0))
        print("brms: {:.1f}x with an empty cache, {:.1f}x again. Bambi: {:.1f}x and {:.1f}x.".format(*means))


if __name__ == "__main__":
    main()
