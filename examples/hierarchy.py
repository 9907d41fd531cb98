"""Partial pooling: a small clinic's estimate moves further from its raw rate than a large one's."""

import polars as pl

import jigo

clinics = pl.read_csv("examples/clinics.csv")
fit = jigo.Model("examples/clinics.stan").fit(clinics, seed=1)

print(fit.summary("mu", "tau"), end="\n\n")
for clinic, patients, recovered in clinics.iter_rows():
    print(
        f"{clinic}: {patients:3} patients, raw {recovered / patients:.2f}, pooled {fit[f'rate[{clinic}]'].mean():.2f}"
    )
