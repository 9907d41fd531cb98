"""Labels go in the order of time, and where the program depends on an order that nothing settles, it is asked for."""

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest

import jigo
from jigo.data.times import in_known_order

HEAD = "data { int N, T; array[N] int<lower=1, upper=T> g; vector[N] y; } "
LEVELS = "parameters { vector[T] a; real b; } "
FITS = " y ~ normal(a[g], 1); }"
INCREMENTS = "parameters { vector[T] e; } transformed parameters { vector[T] a; "
STEPS = " } model { e ~ std_normal();" + FITS
CUTS = "parameters { ordered[T - 1] c; real b; } model { "
ORDERED = {
    "slices": LEVELS + "model { a[2:T] ~ normal(a[1:(T - 1)], 1);" + FITS,
    "loop": LEVELS + "model { for (t in 2:T) target += normal_lpdf(a[t] | a[t - 1], 1);" + FITS,
    "head and tail": LEVELS + "model { tail(a, T - 1) - head(a, T - 1) ~ std_normal();" + FITS,
    "formula": LEVELS + "model { target += -dot_self(a[3:] - 2 * a[2:(T - 1)] + a[:(T - 2)]);" + FITS,
    "cycle": LEVELS + "model { for (t in 1:T) a[t] ~ normal(a[t % T + 1], 1);" + FITS,
    "lags": LEVELS + "model { for (t in 3:T) { real m = 0; for (k in 1:2) m += a[t - k]; a[t] ~ normal(m, 1); }" + FITS,
    "previous": LEVELS + "model { real last = 0; for (t in 1:T) { a[t] ~ normal(last, 1); last = a[t]; }" + FITS,
    "cumulative sum": INCREMENTS + "a = 2 * cumulative_sum(e);" + STEPS,
    "recurrence": INCREMENTS + "a[1] = e[1]; for (t in 2:T) a[t] = 0.5 * a[t - 1] + e[t];" + STEPS,
    "running sum": INCREMENTS + "{ real s = 0; for (t in 1:T) { s += e[t]; a[t] = s; } }" + STEPS,
    "running state": INCREMENTS + "{ real s = 0; for (t in 1:T) { s = tanh(s) + e[t]; a[t] = s; } }" + STEPS,
    "partial sums": INCREMENTS + "for (t in 1:T) a[t] = sum(e[1:t]);" + STEPS,
    "monotonic": LEVELS + "model { for (n in 1:N) y[n] ~ normal(sum(a[1:g[n]]), 1); }",
    "trend in the prior": LEVELS + "model { for (t in 1:T) a[t] ~ normal(b * t, 1);" + FITS,
    "trend": LEVELS + "model { y ~ normal(b * to_vector(g), 1); }",
    "trend in data": "transformed data { vector[N] x; for (n in 1:N) x[n] = g[n] - 1; }"
    + LEVELS
    + "model { y ~ normal(b * x, 1); }",
    "threshold": LEVELS + "model { for (n in 1:N) y[n] ~ normal(g[n] > 3 ? b : 0, 1); }",
    "increasing": "parameters { ordered[T] a; } model { a ~ std_normal();" + FITS,
    "built-in": CUTS + "g ~ ordered_logistic(b * y, c); }",
    "glm": CUTS + "g ~ ordered_logistic_glm(to_matrix(y), [b]', c); }",
    "cutpoints": CUTS
    + """for (n in 1:N) target +=
    log((g[n] == T ? 1 : Phi(c[g[n]] - b)) - (g[n] == 1 ? 0 : Phi(c[g[n] - 1] - b))); }""",
    "probabilities": CUTS
    + """vector[T] p; p[1] = Phi(c[1]); for (k in 2:(T - 1)) p[k] = Phi(c[k]) - Phi(c[k - 1]);
    p[T] = 1 - Phi(c[T - 1]); g ~ categorical(p); }""",
    "changes": LEVELS + "model {" + FITS + " generated quantities { vector[T - 1] d = a[2:] - a[:(T - 1)]; }",
}
ORDERED["function"] = (
    "functions { real walk_lpdf(vector x) { return normal_lpdf(x[2:] | x[:(rows(x) - 1)], 1); } }",
    LEVELS + "model { a ~ walk();" + FITS,
)
EXCHANGEABLE = {
    "hierarchy": LEVELS + "model { for (t in 1:T) a[t] ~ normal(b, 1);" + FITS,
    "reference level": "parameters { vector[T - 1] e; } model { vector[T] a = append_row(0, e);" + FITS,
    "reference by test": LEVELS + "model { for (n in 1:N) y[n] ~ normal(g[n] > 1 ? a[g[n] - 1] : 0, 1); }",
    "reference by loop": INCREMENTS + "a[1] = 0; for (t in 2:T) a[t] = e[t - 1];" + STEPS,
    "sum to zero": INCREMENTS + "a[:(T - 1)] = e[2:]; a[T] = -sum(e[2:]);" + STEPS,
    "indicator": LEVELS + "model { for (n in 1:N) y[n] ~ normal(b * (g[n] == 2), 1); }",
    "packed": "parameters { vector[2 * T] a; }"
    + "model { for (n in 1:N) y[n] ~ normal(a[2 * g[n]], exp(a[2 * g[n] - 1])); }",
    "category": LEVELS + "model { g ~ categorical_logit(a); }",
    "counts": "transformed data { array[T] int k = rep_array(0, T); for (n in 1:N) k[g[n]] += 1; }"
    + "parameters { simplex[T] p; } model { k ~ multinomial(p); }",
    "rows in series": LEVELS + "model { for (n in 2:N) y[n] ~ normal(a[g[n]] + b * y[n - 1], 1); }",
    "best": LEVELS
    + "model {"
    + FITS
    + " generated quantities { real top = -1e9; for (t in 1:T) top = fmax(top, a[t]); }",
    "pairs": LEVELS
    + "model {"
    + FITS
    + """ generated quantities { real d = a[2] - a[1]; matrix[T, T] m = rep_matrix(0, T, T);
    for (i in 1:T) for (j in (i + 1):T) { m[i, j] = a[i] - a[j]; m[j, i] = -m[i, j]; } }""",
}
WALK, GROUPS = jigo.Model(code=HEAD + ORDERED["loop"]), jigo.Model(code=HEAD + EXCHANGEABLE["hierarchy"])


def levels(model, labels, **reading):
    return list(model.read({"g": labels, "y": np.zeros(len(labels))}, **reading).labels["T"])


@pytest.mark.parametrize("name", ORDERED)
def test_an_unknown_order_is_asked_for(name):
    functions, rest = ORDERED[name] if name == "function" else ("", ORDERED[name])
    model, labels = jigo.Model(code=functions + HEAD + rest), ["low", "mid", "high", "top"]
    with pytest.raises(jigo.DataError, match=r"levels=\{'g': \['low', 'mid', 'high', 'top'\]\} or --levels g=low,mid"):
        levels(model, labels)
    assert levels(model, labels, levels={"g": labels}) == labels


@pytest.mark.parametrize("name", EXCHANGEABLE)
def test_exchangeable_levels_need_no_order(name):
    assert levels(jigo.Model(code=HEAD + EXCHANGEABLE[name]), ["low", "mid", "high"]) == ["high", "low", "mid"]


@pytest.mark.parametrize(
    "labels",
    [
        ["2023-12-31", "2024-1-2", "2024-01-10"],
        ["12/31/2023", "1/2/2024", "2/1/2024"],
        ["31.12.2023", "2.1.2024", "1.2.2024"],
        ["Dec 2023", "Apr 2024", "September 2024"],
        ["31 Dec 2023", "2 Jan 2024", "1st Feb 2024"],
        ["平成31年4月", "令和元年5月", "令和2年1月"],
        ["２０２３年１２月３１日(日)", "2024年1月2日(火)", "2024年1月10日(水)"],
        ["Q4 2023", "Q1 2024", "Q2 2024"],
        ["12/2023", "1/2024", "2/2024"],
        ["2024/1/1 11:00 AM", "2024/1/1 12:30 PM", "2024/1/1 1:00 PM"],
        ["9:30", "10:15", "10:45"],
        ["-1", "0.25", "0.5"],
        ["week 2", "week 10", "week 11"],
        ["0.25 mg", "0.5 mg", "10 mg"],
        ["5-9", "10-19", "20-29"],
    ],
)
def test_times_and_numbers_have_their_own_order(labels):
    for model in (WALK, GROUPS):
        assert levels(model, [labels[2], labels[0], labels[1]]) == labels


@pytest.mark.parametrize(
    "labels", [["1/2/2024", "2/1/2024"], ["12/30", "1/2"], ["1 week", "2 days"], ["12月1日", "1月5日"]]
)
def test_an_order_with_two_readings_is_unknown(labels):
    assert in_known_order(labels) is None


def test_the_calendar_s_order_counts_for_a_series_only_if_the_rows_follow_it():
    for labels in (["Jan", "Feb", "Mar", "Apr"], ["日", "月", "火"], ["Mon", "Sat", "Sun"], ["2月", "10月"]):
        assert levels(WALK, labels * 2) == labels
    for labels in (["Nov", "Dec", "Jan"], ["4月", "12月", "1月"]):
        with pytest.raises(jigo.DataError, match="order"):
            levels(WALK, labels)
    assert levels(GROUPS, ["Dec", "Apr", "Jan"]) == ["Jan", "Apr", "Dec"]


def test_dates_of_any_type_are_labels():
    days = [datetime.date(2024, 10, 1), datetime.date(2024, 2, 1)]
    columns = [days, np.array(days, "datetime64[ns]"), pd.Series(pd.to_datetime(days)), pl.Series(days)]
    assert [levels(WALK, column) for column in columns] == [["2024-02-01", "2024-10-01"]] * 4
    assert WALK.read(pd.DataFrame({"g": pd.to_datetime(days), "y": 0})).labels["T"] == ("2024-02-01", "2024-10-01")


def test_identifiers_serve_as_labels():
    for more in ({}, {"T": 3}):
        data = GROUPS.read([pl.DataFrame({"g": [372, 308, 1000, 308], "y": 0}), more])
        assert (data.labels["T"], data["g"].tolist()) == (("308", "372", "1000"), [2, 1, 3, 1])
    assert levels(WALK, [2002, 2000, 2001]) == ["2000", "2001", "2002"]
    assert not GROUPS.read({"g": [1, 4, 9], "y": [0, 0, 0]}).labels
    counts = jigo.Model(code=HEAD + LEVELS + "model { g ~ poisson(exp(b)); }")
    for model, codes in ((WALK, [2000, 2001, 2010]), (counts, [101, 102, 103])):
        with pytest.raises(jigo.DataError, match="look like codes"):
            levels(model, codes)
    with pytest.raises(jigo.DataError, match="at most"):
        GROUPS.bind({"T": 3, "g": [1, 2, 33], "y": [0, 0, 0]})
