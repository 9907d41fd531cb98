"""New rows, new groups and forecasts, on several spellings of each model.

Given the draws of the parameters, each answer has a closed form, so the draws need not be from the posterior.
"""

import numpy as np
import polars as pl
import pytest
from workflow.fixed_fits import at, is_normal

from jigo.messages.errors import DataError, NoAnswerError

X = np.linspace(10, 30, 14) ** 1.1
Y = 2 + 0.5 * X + np.random.default_rng(5).normal(0, 0.3, 14)
NEW = np.array([50.0, 41.0, 60.0])
STANDARD = (NEW - X.mean()) / X.std(ddof=1)
SUMMARIES = [
    ("", "vector[N] z = (x - mean(x)) / sd(x);", "y ~ normal(b * z, 1);", STANDARD),
    ("", "vector[N] z = x; z -= mean(z); z /= sd(z);", "y ~ normal(b * z, 1);", STANDARD),
    ("", "", "for (n in 1:N) y[n] ~ normal(b * (x[n] - x[1]) / (x[N] - min(x)), 1);", (NEW - X[0]) / np.ptp(X)),
    ("", "real m = 0; for (n in 1:N) m += x[n]; m /= N;", "y ~ normal(b * (x - m), 1);", NEW - X.mean()),
    ("", "real top = x[1]; for (v in x) if (v > top) top = v;", "y ~ normal(b * x / top, 1);", NEW / X.max()),
    ("", "", "real mu; for (n in 1:N) { mu = b * (x[n] - N / 2.0); y[n] ~ normal(mu, 1); }", NEW - 7),
    ("", "", "vector[N] mu = b * x; y ~ normal(mu - mean(mu[1:5]), 1);", NEW - X[:5].mean()),
    (
        "vector scaled(vector v) { int n = rows(v); real m = sum(v) / n; vector[n] r;"
        " for (i in 1:n) r[i] = (v[i] - m) / sd(v); return r; }",
        "",
        "target += normal_lpdf(y | b * scaled(x), 1);",
        STANDARD,
    ),
    (
        "",
        "matrix[N, 2] M = append_col(x, square(x)); matrix[N, 2] C;"
        " for (k in 1:2) { real m = mean(M[, k]); for (n in 1:N) C[n, k] = M[n, k] - m; }",
        "y ~ normal_id_glm(C, 0, [b, b]', 1);",
        NEW - X.mean() + NEW**2 - np.mean(X**2),
    ),
    (
        "",
        "matrix[N, 1] Q = qr_thin_Q(to_matrix(x)) * sqrt(N - 1);",
        "y ~ normal(Q * [b]', 1);",
        NEW / np.linalg.norm(X) * np.sqrt(13),
    ),
    ("", "vector[N] z = (y - mean(y)) / sd(y);", "b ~ normal(0, sd(y)); z ~ normal(b * x, 1);", NEW),
]
REGRESSION = """functions { %s } data { int N; vector[N] x; vector[N] y; } transformed data { %s }
parameters { real b; } model { %s }"""


@pytest.mark.parametrize(("functions", "transformed", "model", "expected"), SUMMARIES)
def test_summaries_over_the_rows_keep_the_values_of_the_fit(functions, transformed, model, expected):
    fit = at(REGRESSION % (functions, transformed, model), {"x": X, "y": Y}, 2, b=2.0)
    assert fit.expected({"x": NEW}).draws()[0, 0] == pytest.approx(2 * expected)


def test_generated_quantities_keep_the_models_summaries_and_compute_their_own():
    code = REGRESSION % ("", "real s = sd(x);", "y ~ normal(b * (x - mean(x)) / s, 1);")
    code += "generated quantities { vector[N] mu = b * (x - mean(x)) / s; real top = max(x); }"
    again = at(code, {"x": X, "y": Y}, 2, b=2.0).generate({"x": NEW})
    assert again.draws("mu")[0, 0] == pytest.approx(2 * STANDARD) and again.draws("top")[0, 0] == 60
    assert list(again) == ["b", "mu", "top"]


@pytest.mark.parametrize(
    ("transformed", "words"),
    [
        ("vector[N] z = softmax(x);", "forecast"),
        ("vector[N] z = cumulative_sum(x);", "forecast"),
        ("vector[N] z; for (n in 1:N) z[n] = rank(x, n);", "forecast"),
    ],
)
def test_rows_that_cannot_stand_alone_are_refused(transformed, words):
    fit = at(REGRESSION % ("", transformed, "y ~ normal(b * z, 1);"), {"x": X, "y": Y}, 2, b=2.0)
    with pytest.raises(NoAnswerError, match=words):
        fit.predict({"x": NEW})
    if "cumulative" in transformed:
        assert fit.expected({"x": 2 * X}).draws()[0, 0] == pytest.approx(4 * X.cumsum())
    else:
        with pytest.raises(NoAnswerError, match="do not predict as they did"):
            fit.predict({"x": X[::-1] / 2})


def test_a_first_row_that_is_its_own_origin_is_not_moved():
    transformed = "vector[N] z; z[1] = 0; for (n in 2:N) z[n] = x[n] - x[1];"
    with pytest.raises(NoAnswerError, match="position"):
        at(REGRESSION % ("", transformed, "y ~ normal(b * z, 1);"), {"x": X, "y": Y}, 2, b=2.0).predict({"x": X + 9})


def test_a_name_that_binds_to_nothing_is_refused_while_a_variable_keeps_its_values():
    code = "data { int N; vector[N] days, dose, y; real s; } parameters { real b; }"
    code += "model { y ~ normal(b * days + dose, s); }"
    fit = at(code, {"days": [1, 2], "dose": [1, 0], "y": [2, 2], "s": 1}, 2, b=1.0)
    for new in (pl.DataFrame({"day": [9, 9], "dose": [0, 0]}), {"days": [9], "dose": [0], "sigma": 2}):
        with pytest.raises(DataError, match="would keep the fit's values") as refusal:
            fit.predict(new)
        assert "推定時の値" in refusal.value.message.ja
    answer = fit.expected(pl.DataFrame({"days": [9], "dose": [0], "id": ["a"]}))
    assert answer.draws()[0, 0] == [9] and "Kept from the fit's data: 's'" in str(answer)


@pytest.mark.parametrize(
    ("declared", "model"),
    [
        ("vector[N] z;", "z ~ normal(b * x, s); y ~ normal(z, 0.3);"),
        ("array[N] real z;", "for (n in 1:N) { y[n] ~ normal(z[n], 0.3); target += normal_lpdf(z[n] | b * x[n], s); }"),
        ("vector[N] z;", "z ~ std_normal(); y ~ normal(b * x + s * z, 0.3);"),
        ("vector[N] z;", "z ~ normal(0, 0.4); y ~ normal(b * x + z, 0.3);"),
        ("vector<offset=b * x, multiplier=s>[N] z;", "z ~ normal(b * x, s); y ~ normal(z, 0.3);"),
    ],
)
def test_a_rows_own_latent_is_drawn_afresh(declared, model):
    code = f"data {{ int N; vector[N] x, y; }} parameters {{ real b; real<lower=0> s; {declared} }} model {{ {model} }}"
    fit = at(code, {"x": X, "y": Y}, b=2.0, s=0.4, z=np.full(14, 9.0))
    assert is_normal(fit.predict({"x": X + 1}).draws()[..., -1], 2 * (X[-1] + 1), 0.5)


def test_a_rate_for_each_arm_keeps_its_draws():
    code = "data { int J; array[J] int n, k; } parameters { vector<lower=0, upper=1>[J] p; }"
    fit = at(code + "model { p ~ beta(1, 1); k ~ binomial(n, p); }", {"n": [9, 9], "k": [1, 5]}, 2, p=[0.1, 0.5])
    assert fit.expected({"n": [100, 10]}).draws()[0, 0] == pytest.approx([10, 5])


KERNELS = [
    ("", "y ~ multi_normal(rep_vector(b, N), add_diag(K, 0.01));"),
    ("", "y ~ multi_normal_cholesky(rep_vector(b, N), cholesky_decompose(add_diag(K, 0.01)));"),
    ("vector[N] f;", "f ~ multi_normal(rep_vector(b, N), add_diag(K, 0.01)); y ~ normal(f, 1e-4);"),
    ("vector[N] f;", "f ~ std_normal(); y ~ normal(b + cholesky_decompose(add_diag(K, 0.01)) * f, 1e-4);"),
]


@pytest.mark.parametrize(("declared", "model"), KERNELS)
def test_a_gaussian_process_is_conditioned_on_the_fits_points(declared, model):
    code = f"""data {{ int N; vector[N] x, y; }} parameters {{ real b; {declared} }} model {{ matrix[N, N] K;
      for (i in 1:N) for (j in 1:N) K[i, j] = exp(-0.5 * square((x[i] - x[j]) / sd(x))); {model} }}"""
    y, new = np.sin(X / 4), np.array([20.0, 47.0])

    def kernel(first, second):
        return np.exp(-0.5 * ((first[:, None] - second) / X.std(ddof=1)) ** 2)

    old = kernel(X, X) + 0.01 * np.eye(14)
    latent = np.linalg.solve(np.linalg.cholesky(old), y - 0.2) if "std_normal" in model else y
    draws = at(code, {"x": X, "y": y}, b=0.2, **{"f": latent} if declared else {}).predict({"x": new}).draws()
    weights = np.linalg.solve(old, kernel(X, new))
    means, variances = 0.2 + (y - 0.2) @ weights, 1.01 - (weights * kernel(X, new)).sum(axis=0)
    assert draws.shape == (1, 2000, 2) and all(is_normal(draws[..., k], means[k], variances[k] ** 0.5) for k in (0, 1))


GROUPS = {"g": list("abababcc"), "x": np.arange(8.0), "y": np.zeros(8)}
MIXED = "data { int N, J; array[N] int<lower=1, upper=J> g; vector[N] x, y; } parameters { real<lower=0> t; %s }"
SLOPES = np.array([[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]])


@pytest.mark.parametrize(
    ("declared", "model", "values"),
    [
        (
            "array[J] vector[2] r;",
            "r ~ multi_normal([0, 0]', t * [[1, 0.5], [0.5, 1]]);"
            " for (n in 1:N) y[n] ~ normal([1, x[n]] * r[g[n]], 1);",
            SLOPES,
        ),
        (
            "matrix[2, J] r;",
            "matrix[J, 2] u = (cholesky_decompose(t * [[1, 0.5], [0.5, 1]]) * r)'; to_vector(r) ~ std_normal();"
            " y ~ normal(u[g, 1] + u[g, 2] .* x, 1);",
            np.linalg.solve(np.linalg.cholesky([[4, 2], [2, 4]]), SLOPES.T),
        ),
    ],
)
def test_new_levels_come_from_the_population_and_old_ones_keep_their_draws(declared, model, values):
    fit = at(MIXED % declared + f"model {{ {model} }}", GROUPS, t=4.0, r=values)
    new = {"g": ["new", "b", "new", "other"], "x": [2, 2, 2, 2]}
    first, old, same, other = fit.expected(new, new_levels=True).draws()[0].T
    assert old == pytest.approx(11) and (first == same).all() and is_normal(first, 0, np.sqrt(4 + 16 + 8))
    assert is_normal(first - other, 0, np.sqrt(56))
    with pytest.raises(DataError, match=r"'new'.*new_levels=True"):
        fit.predict(new)


@pytest.mark.parametrize(
    ("declared", "prior"),
    [("vector[J] a;", "a ~ normal(0, 9);"), ("sum_to_zero_vector[J] a;", "a ~ normal(0, t);")],
)
def test_new_levels_need_a_population(declared, prior):
    fit = at(MIXED % declared + f"model {{ {prior} y ~ normal(a[g], t); }}", GROUPS, 2)
    with pytest.raises(NoAnswerError, match="no population"):
        fit.predict({"g": ["new"], "x": [0]}, new_levels=True)


def test_a_groups_predictor_cannot_change_under_its_draws():
    code = "data { int N, J; array[N] int<lower=1, upper=J> g; vector[J] u; vector[N] y; }"
    code += "parameters { real b; vector[J] a; } model { a ~ normal(b * u, 1); y ~ normal(a[g], 1); }"
    fit = at(code, {"g": [1, 2], "u": [0, 1], "y": [0, 0]}, b=2.0, a=[5, 6])
    with pytest.raises(NoAnswerError, match="would not follow"):
        fit.predict({"u": [3, 3]})
    assert is_normal(fit.expected({"g": [3], "u": [0, 1, 4]}, new_levels=True).draws(), 8, 1)


SERIES = np.random.default_rng(2).normal(size=12)
LAGGED = "vector[T - 1] past = head(y, T - 1);"
AUTOREGRESSIONS = [
    ("", "for (t in 2:T) y[t] ~ normal(b * y[t - 1], 1);"),
    ("", "y[2:T] ~ normal(b * y[1:T - 1], 1);"),
    ("", "vector[T] mu; mu[1] = 0; for (t in 2:T) mu[t] = b * y[t - 1]; y ~ normal(mu, 1);"),
    ("", "y[1] ~ normal(0, 1); y[2] ~ normal(b * y[1], 1); for (t in 3:T) y[t] ~ normal(b * y[t - 1], 1);"),
    (LAGGED, "tail(y, T - 1) ~ normal(b * past, 1);"),
    ("", "real e; for (t in 2:T) { e = y[t] - b * y[t - 1]; e ~ normal(0, 1); }"),
    ("", "vector[T] e = y; for (t in 2:T) e[t] -= b * y[t - 1]; e ~ std_normal();"),
    ("", "matrix[T, T] K; for (i in 1:T) for (j in 1:T) K[i, j] = b ^ abs(i - j) / (1 - b * b);"
     " y ~ multi_normal(rep_vector(0, T), K);"),
]  # fmt: skip
OF_SERIES = "data { int T; vector[T] y; } transformed data { %s } parameters { real b; %s } model { %s }"


@pytest.mark.parametrize(("transformed", "model"), AUTOREGRESSIONS)
def test_an_autoregression_continues_from_its_last_value(transformed, model):
    draws = at(OF_SERIES % (transformed, "", model), {"y": SERIES + 5}, b=0.8).forecast(3).draws()
    assert draws.shape == (1, 2000, 3) and is_normal(draws[..., 0], 0.8 * (SERIES[-1] + 5), 1)
    assert is_normal(draws[..., 2], 0.8**3 * (SERIES[-1] + 5), np.sqrt(1 + 0.8**2 + 0.8**4))


def test_another_series_starts_from_its_own_first_value():
    model = "y[2] ~ normal(b * y[1], 1); for (t in 3:T) y[t] ~ normal(b * y[t - 1], 1);"
    fit = at(OF_SERIES % ("", "", model), {"y": SERIES}, 2, b=0.5)
    assert fit.expected({"y": [8, 6, 0]}).draws()[0, 0] == pytest.approx([8, 4, 3])


def test_garch_and_moving_averages_are_simulated_step_by_step():
    garch = "vector[T] s; s[1] = 1; for (t in 2:T) s[t] = sqrt(0.2 + b * y[t - 1] ^ 2); y ~ normal(0, s);"
    y = at(OF_SERIES % ("", "", garch), {"y": SERIES}, b=0.7).predict().draws()[0]
    assert is_normal(y[:, 1:] / np.sqrt(0.2 + 0.7 * y[:, :-1] ** 2), 0, 1)
    moving = "vector[T] e = y; for (t in 2:T) e[t] = y[t] - b * e[t - 1]; e ~ normal(0, 1);"
    y = at(OF_SERIES % ("", "", moving), {"y": SERIES}, b=0.7).forecast(2).draws()[0]
    last = SERIES @ (-0.7) ** np.arange(11, -1, -1)
    assert is_normal(y[:, 0], 0.7 * last, 1) and is_normal(y[:, 1], 0, np.sqrt(1.49))
    for circular in ("y ~ normal(b * mean(y), 1);", "vector[T] e = 3 * y - b; e ~ normal(0, 1);"):
        with pytest.raises(NoAnswerError, match="cannot be simulated"):
            at(OF_SERIES % ("", "", circular), {"y": SERIES}, b=0.7).predict()


@pytest.mark.parametrize(
    ("declared", "model", "state"),
    [
        ("vector[T] m;", "for (t in 2:T) m[t] ~ normal(m[t - 1], b); y ~ normal(m, 1);", SERIES),
        ("vector[T] m;", "y ~ normal(m, 1); m[2:T] - m[1:T - 1] ~ normal(0, b);", SERIES),
        ("vector[T] m;", "m ~ std_normal(); y ~ normal(b * cumulative_sum(m), 1);", np.diff(SERIES, prepend=0) / 2),
        ("vector[T - 1] m;", "m ~ normal(0, b); y ~ normal(append_row(0, cumulative_sum(m)), 1);",
         np.diff(np.r_[0, SERIES[1:]])),
    ],
)  # fmt: skip
def test_a_state_space_model_continues_from_its_last_state(declared, model, state):
    fit = at(OF_SERIES % ("", declared, model), {"y": SERIES}, b=2.0, m=state)
    assert is_normal(fit.forecast(4).draws()[..., 3], SERIES[-1], np.sqrt(17))
    with pytest.raises(NoAnswerError, match="forecast"):
        fit.predict({"T": 15})


def test_a_trend_keeps_its_centre_and_takes_its_predictors():
    code = REGRESSION % ("", "", "for (n in 1:N) y[n] ~ normal(b * (n - N / 2.0) + x[n], 0.1);")
    fit = at(code, {"x": X, "y": Y}, b=2.0)
    forecast = fit.forecast(2, {"x": [1, 3]})
    assert is_normal(forecast.draws()[..., 1], 2 * (16 - 7) + 3, 0.1)
    assert forecast.draws("sum(y)") == pytest.approx(forecast.draws().sum(axis=-1))
    with pytest.raises(DataError, match="needs 'x' for each of the 2 steps"):
        fit.forecast(2)
    with pytest.raises(DataError, match="3 rows"):
        fit.forecast(2, {"x": [1, 2, 3]})


@pytest.mark.parametrize(("transformed", "size"), [("int J = max(g);", "J"), ("", "max(g)")])
def test_groups_that_the_program_counts_keep_their_number(transformed, size):
    code = f"data {{ int N; array[N] int g; vector[N] y; }} transformed data {{ {transformed} }}"
    code += f"parameters {{ vector[{size}] a; real t; }} model {{ a ~ normal(t, 1); y ~ normal(a[g], 1); }}"
    fit = at(code, {"g": [1, 2, 3, 3], "y": np.zeros(4)}, 2, a=[5, 6, 7])
    assert fit.expected({"g": [2]}).draws()[0, 0] == [6]


def test_states_that_follow_one_another_are_continued_together():
    model = """for (t in 2:T) { m[t] ~ normal(m[t - 1] + d[t - 1], 1); d[t] ~ normal(d[t - 1] - b * m[t - 1], 0.01); }
      for (t in 3:T) s[t] ~ normal(-sum(s[t - 2:t - 1]), 0.01); y ~ normal(m + s, 0.01);"""
    fit = at(
        OF_SERIES % ("", "vector[T] m, d, s;", model), {"y": SERIES}, b=0.5, m=SERIES, d=np.ones(12), s=np.arange(12)
    )
    assert is_normal(fit.forecast(2).draws()[..., 1], 0.5 * SERIES[-1] + 2 + 10, np.sqrt(2))


def test_a_panel_is_continued_along_its_time():
    code = """data { int N, T; array[N] vector[T] y; } parameters { real b; }
    model { for (n in 1:N) for (t in 2:T) y[n, t] ~ normal(b * y[n, t - 1], 1); }"""
    draws = at(code, {"y": SERIES.reshape(3, 4)}, b=0.5).forecast(2).draws()
    assert draws.shape == (1, 2000, 3, 2) and is_normal(draws[..., 1] - 0.25 * SERIES[3::4], 0, np.sqrt(1.25))


def test_outcomes_that_the_program_packs_follow_their_own_size():
    code = """data { int N, A; vector[A] x, u, v; }
    transformed data { array[N] vector[2] y; for (n in 1:N) y[n] = [u[n], v[n]]'; } parameters { real b; }
    model { for (n in 1:N) y[n] ~ multi_normal([b, -b]' * (x[n] - mean(x)), identity_matrix(2)); }"""
    means = at(code, {"N": 14, "x": X, "u": Y, "v": Y}, 2, b=2.0).expected({"N": 3, "x": NEW}).draws()[0, 0]
    assert means == pytest.approx(np.outer(NEW - X.mean(), [2, -2]))
