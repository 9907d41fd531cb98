"""The model graph: normal forms, closed forms of loops, and the questions that analyses ask."""

import numpy as np
import pytest
from generated.programs import generate
from graph.rebuilding import rebuilt

import jigo
from jigo.graph import Dependence, Inexpressible, walk
from jigo.messages.errors import JigoError
from jigo.model.compiled import CompiledModel
from jigo.model.density import Density

HEAD = """
functions {
  real clipped(real v) { if (v < 0) return 0; return v; }
  real fact(int n) { return n ? n * fact(n - 1) : 1; }
  real part(array[] real v, int first, int last, vector m) { return normal_lpdf(v | m[first:last], 1); }
  vector slope(real t, vector v, real r) { return -r * v; }
}
data { int N; int K; vector[N] x; array[N] real y; matrix[N, K] X; array[N] int g; array[K] int count; }
transformed data { real centre = mean(x); vector[N] centred = x - centre; }
parameters { real a; real<lower=0> s; vector[K] b; vector[N] z; matrix[K, K] M; }
"""
DATA = {
    "N": 4,
    "K": 2,
    "x": [0.5, -1, 2, 3],
    "y": [1, 0, 2, -1],
    "X": [[1, 2], [0, 1], [-1, 3], [2, 2]],
    "g": [2, 1, 1, 2],
    "count": [1, 3],
}


def graph_of(model):
    return CompiledModel(f"{HEAD} model {{ {model} }}").graph


def definitions(*blocks):
    """Each block sets the real `out`."""
    text = " ".join(f"real out{k}; {{ real out; {block} out{k} = out; }}" for k, block in enumerate(blocks))
    model = CompiledModel(f"{HEAD} transformed parameters {{ {text} }}")
    return model.graph, [model.graph.definition(v) for v in model.program.declarations("transformed parameters")]


def variable(graph, name):
    return next(v for v in graph.program.declarations("data", "transformed data", "parameters") if v.name == name)


@pytest.mark.parametrize(
    "spellings",
    [
        ["2*s", "s * 2.0", "s + s", "(4 * s) / 2", "fma(s, 3, -s)"],
        ["1 / sqrt(s)", "inv_sqrt(s)", "s ^ -0.5", "sqrt(inv(s))", "sqrt(s) / s"],
        ["-(a - s)", "s - a", "log(exp(s)) + -1 * a"],
        ["(X * b)[2]", "X[2] * b", "dot_product(b, X[2])", "sum(X[2]' .* b)", "(b' * X')[2]"],
        ["tail(z, 2)[1]", "z[N - 1]", "reverse(z)[2]", "z[2:][N - 2]", "segment(z, N - 1, 2)[1]"],
        ["clipped(a)", "a < 0 ? 0 : a", "!(0 > a) ? a : 0"],
        ["rows(X)", "N", "size(y)", "num_elements(z + x)"],
    ],
)
def test_equal_expressions_are_one_node(spellings):
    _, values = definitions(*(f"out = {text};" for text in spellings))
    assert len(set(values)) == 1, values


def test_unequal_expressions_stay_apart():
    texts = [
        "a",
        "sqrt(square(a))",
        "N / 2",
        "N / 2.0",
        "sqrt(a * b[1])",
        "sqrt(a) * sqrt(b[1])",
        "M[1, 2]",
        "M'[1, 2]",
    ]
    texts += ["a <= s", "!(s < a)", "(M * M')[1, 1]", "(M' * M)[1, 1]"]
    assert len(set(definitions(*(f"out = {text};" for text in texts))[1])) == len(texts)


@pytest.mark.parametrize(
    ("loops", "closed"),
    [
        ("out = 0; for (n in 1:N) out += x[n] / N;", "mean(x)"),
        ("out = a; for (v in x) out -= square(v);", "a - dot_self(x)"),
        ("vector[N] m; for (n in 1:N) { m[n] = a; for (k in 1:K) m[n] += X[n, k] * b[k]; } out = m[2];",
         "(a + X * b)[2]"),
        ("vector[N] m = z; for (k in 1:K) m += X[:, k] * b[k]; out = sum(m);", "sum(z + X * b)"),
        ("matrix[K, K] A; for (j in 1:K) for (i in 1:K) A[i][j] = b[i] * M[i, j]; out = A[1, 2];", "b[1] * M[1, 2]"),
        ("vector[N] m; m[1] = a; for (n in 2:N) m[n] = z[n - 1]; out = m[1] + m[N];", None),
    ],
)  # fmt: skip
def test_loops_have_closed_forms(loops, closed):
    _, values = definitions(loops, f"out = {closed or 0};")
    assert not any(node.stored for node in walk(values[0]))
    assert closed is None or values[0] is values[1], values


@pytest.mark.parametrize(
    "spellings",
    [
        [
            "x ~ normal_id_glm(X, a, b, s);",
            "target += normal_lpdf(x | X * b + a, s);",
            "for (n in 0:N - 1) x[n + 1] ~ normal(a + X[n + 1] * b, s);",
            "vector[N] m = X * b; for (n in 1:N) { m[n] += a; x[n] ~ normal(m[n], s); }",
            "vector[N] lp; for (n in 1:N) lp[n] = normal_lpdf(x[n] | a + X[n] * b, s); target += lp;",
        ],
        ["z[2:] ~ normal(a * head(z, N - 1), s);", "for (t in 2:N) z[t] ~ normal(z[t - 1] * a, s);"],
        ["to_vector(M) ~ std_normal();", "for (i in 1:K) M[i] ~ normal(0, 1);"],
        ["target += reduce_sum(part, y, 1, z);", "y ~ normal(z, 1);"],
        ["for (n in 1:N) { if (g[n] == 1) continue; z[n] ~ normal(0, s); }",
         "for (n in 1:N) if (g[n] != 1) z[n] ~ normal(0, s);"],
    ],
)  # fmt: skip
def test_loops_and_vectorised_statements_give_one_factor(spellings):
    assert len({str(factor) for text in spellings for factor in graph_of(text).factors}) == 1


@pytest.mark.parametrize(
    "model",
    [
        "z ~ normal(a, s) T[-3, 4]; target += fact(K) * a;",
        "vector[N] m = z; m[g] = x * a; m[2:3] = b; y ~ normal(m, s);",
        "vector[N] m = z; for (n in 2:N) m[n] = m[n] * x[n - 1]; y ~ normal(m, s);",
        "real t = 0; for (n in 1:N) { t += z[n]; y[n] ~ normal(t, s); }",
        "for (k in 1:K) for (j in 1:count[k]) target += -square(z[j] - b[k]);",
        "tuple(real, vector[K]) t = (a, b); t.1 = s; real u; vector[K] v; (u, v) = t; v ~ normal(u, 1);",
        "b ~ multi_normal_cholesky(rep_vector(a, K), cholesky_decompose(add_diag(M * M', s)));",
        "for (v in M) target += N > 9 && z[9] > 0 ? z[10] : -v ^ 2; y ~ normal(append_row(b, centred[3:]), 1);",
        "for (n in 2:N) { matrix[K, K] A = tcrossprod(sin(M)); for (k in 1:K) A[k, k] += z[n]; target += -sum(A); }",
        "target += sum(ode_rk45(slope, b, 0, {1.0}, s)[1]);",
    ],
)
def test_the_factors_add_up_to_the_target(model):
    density = jigo.Model(code=f"{HEAD} model {{ {model} }}").bind(DATA)
    points = np.random.default_rng(1).normal(size=(2, density.dim))
    again = Density.of(rebuilt(density.model), density.data).log_densities(points)
    assert np.isfinite(again).all() and again == pytest.approx(density.log_densities(points), rel=1e-10)


def test_the_factors_of_generated_programs_add_up_to_the_target():
    compared = 0
    for seed in range(14):
        case = generate(seed)
        try:
            density = jigo.Model(code=case.code()).bind(case.data(), seed=1)
        except JigoError:
            continue
        points = np.random.default_rng(seed).uniform(-1, 1, (2, density.dim))
        expected = density.log_densities(points)
        if 0 in case.sizes.values() or not np.isfinite(expected).all():
            continue
        try:
            again = Density.of(rebuilt(density.model), density.data, density.seed)
        except Inexpressible:
            continue
        assert again.log_densities(points) == pytest.approx(expected, rel=1e-8, abs=1e-8), seed
        compared += 1
    assert compared >= 6


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("out = rows(z) * s + centre;", "NONE"),
        ("out = exp(s) * sum(z[g] .* x) / 2 + a;", "AFFINE"),
        ("out = cumulative_sum(z)[2] + mdivide_left(M, z[:2])[1];", "AFFINE"),
        ("out = 0; for (n in 1:N) out = a * out + z[n];", "AFFINE"),
        ("out = dot_self(z - x) / s + z[1];", "QUADRATIC"),
        ("out = quad_form(M, z[:2]);", "QUADRATIC"),
        ("out = 3 - s * log(inv_logit(a + z[1]));", "MONOTONE"),
        ("out = exp(z[1]) - z[2];", "OTHER"),
        ("out = sum(exp(z));", "OTHER"),
        ("out = 1; for (n in 1:N) out *= z[n];", "OTHER"),
        ("out = clipped(z[1]);", "OTHER"),
        ("out = 0; while (out < z[1]) out += 1;", "OTHER"),
        ("out = 0; for (n in 1:N) { if (z[n] > 0) break; out += 1; }", "OTHER"),
    ],
)
def test_dependence_on_a_block(code, expected):
    graph, (value,) = definitions(code)
    assert graph.dependence(value, [variable(graph, "z")]) is Dependence[expected]


def test_coefficients_and_derivatives():
    graph, (value, logarithm, slope) = definitions(
        "out = a + s * X[2] * b;", "out = log(2 * s + a);", "out = 2 / (a + 2 * s);"
    )
    offset, ((counters, coefficient, element),) = graph.linear(value, [variable(graph, "b")])
    assert str(offset) == "a" and str(coefficient) == f"X[2, {counters[0]}] * s" and element.args[1:] == counters
    assert graph.linear(logarithm, [variable(graph, "s")]) is None
    assert graph.derivative(logarithm, graph.algebra.variable(variable(graph, "s"))) is slope


def test_the_elements_that_a_factor_reads():
    graph = graph_of("for (k in 1:K) for (j in 1:count[k]) if (x[j] > 0) y[j] ~ normal(b[g[j]] * centred[k], s);")
    (factor,) = graph.factors
    grid = graph.grid(factor, DATA)
    indices = {
        read.variable.name: [graph.evaluate(index, DATA, grid).tolist() for index in read.indices]
        for read in graph.reads(factor.value)
        if read.variable.name not in ("K", "count")  # the loops' bounds
    }
    assert indices == {"y": [[1, 1, 3]], "b": [[2, 2, 1]], "g": [[1, 1, 3]], "centred": [[1, 2, 2]], "s": []}
    summaries = graph.invariants(graph.expanded(factor.arguments[0]), factor.counters)
    assert "-N^-1 * total(k1 in 1:N, x[k1])" in map(str, summaries)
    with pytest.raises(Inexpressible):
        graph.evaluate(factor.arguments[1], DATA)


def test_influence_follows_conditions_and_stops_where_it_is_blocked():
    graph = graph_of("real c = 0; if (centred[1] > 0) c = 1; real d = rows(x); y ~ normal(clipped(c) + d, 1);")
    x, centred = variable(graph, "x"), variable(graph, "centred")
    assert {v.name for v in graph.influenced([x])} == {"x", "centre", "centred", "c", "v"}
    assert {v.name for v in graph.influenced([x], [centred])} == {"x", "centre"}


def test_the_cost_counts_rows_factorisations_and_solvers():
    rows, factorised = graph_of("x ~ normal(X * b, s);"), graph_of("b ~ multi_normal(rep_vector(a, K), M);")
    small, large = {"N": 1000, "K": 100}, {"N": 2000, "K": 200}
    assert rows.cost(large) / rows.cost(small) == pytest.approx(4, rel=0.1)
    assert factorised.cost(large) / factorised.cost(small) == pytest.approx(8, rel=0.1)
    assert graph_of("target += ode_rk45(slope, b, 0, {1.0}, s)[1];").has_solver and not rows.has_solver


@pytest.mark.parametrize(
    "step",
    [
        "c = sin(c) * c + {k};",
        "c += z[{k}] * x[{k}];",
        "m[{k}] = c * {k}; c = m[g[{k}]];",
        "m = m .* m + {k};",
        "if (c > {k}) c = c * a; else m[1] += c;",
        "for (n in 1:N) m[n] = m[n] * c + m[n] ^ {k};",
    ],
)
def test_the_graph_grows_in_step_with_the_program(step):
    def nodes(count):
        steps = " ".join(step.format(k=k) for k in range(1, count + 1))
        graph = graph_of(f"real c = a; vector[N] m = z; {steps} y ~ normal(m + c, 1);")
        assert variable(graph, "a") in graph.variables(graph.factors[0].value)
        return len(graph.algebra)

    assert nodes(400) < 2.5 * nodes(200)
