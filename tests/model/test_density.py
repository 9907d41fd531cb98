"""What a bound model offers: terms and their weights, batches, outputs, and refusals of bad data."""

import math
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import stats

from jigo.compiler import dsl
from jigo.compiler.runtime.context import RejectedError
from jigo.data import gather
from jigo.lowering.entry import Entry
from jigo.lowering.statements import Lowering
from jigo.messages.errors import DataError, LimitError, NoAnswerError, UsageError
from jigo.model.compiled import CompiledModel
from jigo.model.density import Density
from jigo.model.given import evaluate, unconstrain
from jigo.model.impossible import explain
from jigo.model.improper import refuse_unused_parameters

CODE = """
data {
  int<lower=0> N;
  int J;
  array[N] int g;
  vector<lower=-10, upper=N + J>[N] y;
  real top;
}
transformed data {
  real noise = normal_rng(0, 1);
  real<lower=0> room = top - 1;
}
parameters {
  vector[J] a;
  real<lower=0, upper=top> s;
  real<lower=s> t;
}
transformed parameters {
  real<upper=3> gap = t - s;
}
model {
  a ~ normal(0, 2);
  for (n in 1:N) y[n] ~ normal(a[g[n]], s);
  target += -t;
}
generated quantities {
  int coin = bernoulli_rng(a[1]);
}
"""
DATA = {"N": 9, "J": 2, "g": [1, 2, 2, 1, 1, 2, 1, 2, 2], "y": np.arange(9) / 4, "top": 4}
MODEL = CompiledModel(CODE)


def bind(model=MODEL, seed=1, **changes):
    return Density.of(model, gather(model.declared, {**DATA, **changes}), seed)


def totals(q):
    a, share = q[:2], 1 / (1 + math.exp(-q[2]))
    likelihood = stats.norm.logpdf(DATA["y"], a[np.array(DATA["g"]) - 1], 4 * share).sum()
    jacobian = math.log(4 * share * (1 - share)) + q[3]
    return np.array([stats.norm.logpdf(a, 0, 2).sum(), likelihood, -4 * share - math.exp(q[3]), jacobian])


def test_terms_and_weights():
    density, points = bind(), np.random.default_rng(1).uniform(-1, 1, (3, 100, 4))
    expected = np.apply_along_axis(totals, -1, points)
    assert density.term_totals(points) == pytest.approx(expected)
    assert density.log_densities(points[0, :2]) == pytest.approx(expected[0, :2].sum(-1))
    q, weights = points[0, 0], [2, 0.5, 0, 3]
    value, gradient = density.weighted(weights[:3], jacobian=3).log_density_gradient(q)
    assert value == pytest.approx(totals(q) @ weights)
    assert gradient == pytest.approx([(totals(q + h) - totals(q - h)) @ weights / 2e-6 for h in 1e-6 * np.eye(4)])
    assert density.weighted([1, 1, 1], skip=[1]).term_totals(q) == pytest.approx(totals(q) * [1, 0, 1, 1])
    assert density.log_density(q) == pytest.approx(totals(q).sum())


def test_a_rejected_point_spoils_only_its_own_row():
    density, points = bind(), np.array([[0, 0, 0, 0], [0, 0, 0, 2], [1, 0, 0, 0]])
    values, gradients = density.log_densities(points, gradients=True)
    assert values == pytest.approx([totals(points[0]).sum(), -math.inf, totals(points[2]).sum()])
    assert np.isnan(gradients).all(1).tolist() == [False, True, False]
    assert gradients[2] == pytest.approx(density.log_density_gradient(points[2])[1])
    with pytest.raises(RejectedError, match=r"(?s)gap is 7.389.*line 19"):
        density.log_density(points[1])


def test_outputs():
    density = bind()
    described = [(one.name, one.shape, one.integer, one.lower, one.upper, one.free) for one in density.outputs]
    assert described == [
        ("a", (2,), False, -math.inf, math.inf, slice(0, 2)),
        ("s", (), False, 0, 4, slice(2, 3)),
        ("t", (), False, -math.inf, math.inf, slice(3, 4)),
        ("gap", (), False, -math.inf, 3, None),
        ("coin", (), True, -math.inf, math.inf, None),
    ]
    values, failures, first = density.generate([[1, 5, 0, 0], [7, 5, 0, 0], [0, 5, 0, 0]], np.random.default_rng(1))
    np.testing.assert_equal(values["coin"], [1, np.nan, 0])
    assert (values["t"].tolist(), values["a"][1].tolist(), failures) == ([3, 3, 3], [7, 5], 1)
    assert "a[1] is 7" in first
    assert evaluate(density, "a * top + y[2]", values.get).tolist() == [[4.25, 20.25], [28.25, 20.25], [0.25, 20.25]]
    assert evaluate(density, "a[1] > gap", values.get).tolist() == [0, 1, 0]


def test_unconstrain_keeps_what_is_not_given():
    density = bind()
    assert unconstrain(density, {"t": 2 + math.e}, np.array([7.0, 8, 0, 5])) == pytest.approx([7, 8, 0, 1])
    for values, message in [({"s": 5}, "s is 5"), ({"a": [1, 2, 3]}, r"shape \[2\]"), ({"b": 1}, "no parameter 'b'")]:
        with pytest.raises(UsageError, match=message):
            unconstrain(density, values)
    for q in (0.0, [1, 2, 3], np.zeros((2, 4)), "text"):
        with pytest.raises(UsageError):
            density.log_density_gradient(q)


def test_transformed_data_follows_the_seed():
    density = bind(seed=None)
    again = pickle.loads(pickle.dumps(density))
    assert again.transformed_data["noise"] == density.transformed_data["noise"] != bind().transformed_data["noise"]


def test_threads_share_a_density():
    density, points = bind(), np.random.default_rng(1).uniform(-1, 1, (200, 4))
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(density.log_density, points)) == pytest.approx([totals(q).sum() for q in points])


def test_code_does_not_grow_with_the_data():
    small, large = (bind(N=n, g=np.ones(n), y=np.zeros(n)) for n in (10**3, 10**6))
    assert small.native.address == large.native.address == bind().native.address


def test_an_analysis_can_watch_the_terms():
    class Pointwise(Entry):
        def build(self, inputs, q, out):
            self.out, self.count = out, dsl.Cell(0)
            self.constrain(q)
            self.run_blocks("transformed parameters", "model")

        def increment(self, term, value):
            if term is not None and term.index == 1:
                self.out[self.count.get()] = value
                self.count.add(1)

    density = bind()
    out = density.run(density.prepare(Pointwise), np.zeros((1, 4)), 9).out
    assert out[0] == pytest.approx(stats.norm.logpdf(DATA["y"], 0, 2))


@pytest.mark.parametrize(
    ("changes", "message", "line"),
    [
        ({"g": [1, 2, 0, 1, 1, 2, 1, 2, 2]}, "The index g[3] is 0, but a has 2 elements, counted from 1.", 23),
        ({"g": [1, 2]}, "g is declared with size N = 9, but the data has 2 values.", 5),
        ({"y": [0, 0, 12, 0, 0, 0, 0, 0, 0]}, "y[3] is 12, but must be at most N + J = 11.", 6),
        ({"y": [0, math.nan, 0, 0, 0, 0, 0, 0, 0]}, "y[2] is nan, but must be at least -10.", 6),
        ({"N": -1}, "N is -1, but must be at least 0.", 3),
        ({"J": -1}, "a is declared with size J = -1, which is negative.", 14),
        ({"top": 0.5}, "room is -0.5", 11),
    ],
)
def test_bad_data_is_named(changes, message, line):
    with pytest.raises(DataError) as caught:
        bind(**changes)
    assert message in str(caught.value)
    assert f"line {line}:" in str(caught.value)


def test_an_absurd_size_is_refused():
    with pytest.raises(LimitError, match="a would hold 1,000,000,000,000 numbers"):
        bind(J=10**12)


FAULTS = CompiledModel("""
data { int which; int k; array[2] int heads; }
transformed data {
  vector[3] v = [1, 2, 3]';
  matrix[2, 3] m = [v', v'];
  if (which == 1) v[k:3] = v[1:2];
  if (which == 2) m[1, k] = 0;
  if (which == 3) { vector[k] w; }
  if (which == 4) v[1] = 1 %/% k;
  if (which == 5) v = v[{1, 2, k}];
  if (which == 6) m = [v', v[1:k]'];
}
parameters { real<lower=0, upper=1> p; }
model { for (n in 1:2) heads[n] ~ binomial(11, p); }
""")


@pytest.mark.parametrize(
    ("which", "k", "message"),
    [
        (1, 0, "The range 0:3 does not fit: v has 3 elements, counted from 1."),
        (1, 3, "v[k:3] has size 1, but the value assigned to it has size 2."),
        (2, 4, "The index k is 4, but m has 3 columns, counted from 1."),
        (3, -2, "w is declared with size -2"),
        (4, 0, "zero"),
        (5, 9, "is 9, but v has 3 elements"),
        (6, 2, "The first element has size 3, but element 2 has size 2."),
        (0, 0, "heads[2] is 14"),
    ],
)
def test_faults_that_the_data_decides_are_found_at_binding(which, k, message):
    with pytest.raises(DataError) as caught:
        bind(FAULTS, which=which, k=k, heads=[3, 14])
    assert message in str(caught.value)


IMPOSSIBLE = CompiledModel("""
data { vector[2] cut; vector[2] sizes; array[2] int counts; vector[2] hours; }
parameters { real rate; }
model {
  rate ~ uniform(0, 1);
  cut ~ normal(rate, 1) T[0, ];
  sizes ~ lognormal(rate, 1);
  counts ~ poisson(rate * hours);
}
""")
POSSIBLE = {"cut": [1, 2], "sizes": [1, 2], "counts": [1, 2], "hours": [1, 2]}


def test_impossible_observations_are_named():
    with pytest.raises(DataError, match=r"(?s)cut\[2\] is -1, but its truncation needs it to be at least 0.*line 6"):
        bind(IMPOSSIBLE, **{**POSSIBLE, "cut": [1, -1]})
    with pytest.raises(DataError, match=r"(?s)sizes\[2\] is 0.*line 7"):
        bind(IMPOSSIBLE, **{**POSSIBLE, "sizes": [1, 0]})
    reason = explain(bind(IMPOSSIBLE, **{**POSSIBLE, "hours": [1, 0]}), [0.5])
    assert reason.startswith("counts[2] is 2, which cannot come from poisson(0).\n  in model.stan, line 8:")
    assert explain(bind(IMPOSSIBLE, **{**POSSIBLE, "hours": [math.nan, 1]}), [0.5]).endswith("hours[1] is NaN.")
    assert not explain(bind(IMPOSSIBLE, **POSSIBLE), [0.5])


def test_a_term_without_weight_cannot_reject():
    value = bind(IMPOSSIBLE, **POSSIBLE).weighted([0, 0, 0, 1]).log_density([3])
    assert value == pytest.approx(stats.poisson.logpmf([1, 2], [3, 6]).sum())


def test_a_loop_reads_its_upper_end_before_each_pass():
    model = CompiledModel("parameters { real a; } model { int n = 5; for (i in 1:n) { n -= 1; target += a; } }")
    assert bind(model).log_density([1]) == 3


def test_a_cached_model_is_not_traced_again(monkeypatch):
    expected = bind().log_density(np.zeros(4))
    monkeypatch.setattr(Lowering, "run", None)
    assert bind(CompiledModel(CODE)).log_density(np.zeros(4)) == expected


def test_a_rewritten_tree_gets_its_own_code():
    code = "parameters { real a; } model { target += 2.0 * a; }"
    assert bind(CompiledModel(code)).log_density([1]) == 2
    program = CompiledModel(code).program
    program.model[0].value.arguments[0].value = 3.0
    density = bind(CompiledModel(program))
    assert density.log_density([1]) == pickle.loads(pickle.dumps(density)).log_density([1]) == 3


def test_a_matrix_is_read_where_it_lies():
    model = CompiledModel("data { matrix[2, 3] X; matrix[2, 1] c; } parameters { real a; } model { a ~ normal(0, 1); }")
    density = bind(model, X=np.arange(6).reshape(2, 3), c=[7, 8])
    assert np.shares_memory(density.values["X"], density.data["X"])
    assert evaluate(density, "X[2] + c[2, 1]", {}.get).tolist() == [[11, 12, 13]]


def test_an_unused_parameter_is_improper_unless_its_range_is_finite():
    code = "parameters { real a; %s } model { a ~ normal(0, 1); }"
    refuse_unused_parameters(bind(CompiledModel(code % "real<lower=0, upper=1> p; simplex[2] s; vector[0] none;")))
    with pytest.raises(NoAnswerError, match="improper, because the model never uses the parameter scale"):
        refuse_unused_parameters(bind(CompiledModel(code % "real<lower=0> scale;")))
