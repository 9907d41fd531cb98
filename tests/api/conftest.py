"""One program with labels, an include, a matrix, an empty vector and every block, fitted once."""

import pytest

import jigo

PROGRAM = """
functions {
  #include parts/twice.stan
}
data {
  int N;
  int J;
  array[N] int<lower=1, upper=J> g;
  vector[N] y;
}
transformed data {
  real noise = normal_rng(0, 1);
}
parameters {
  vector[J] a;
  vector[0] none;
}
transformed parameters {
  real chain = twice(a[1]);
}
model {
  y ~ normal(a[g], 1);
}
generated quantities {
  matrix[2, 3] M = [[1, 2, 3], [4, 5, a[2]]];
  int k = bernoulli_rng(0.3);
  vector[N] log_lik = -0.5 * square(y - a[g]);
}
"""


@pytest.fixture(scope="session")
def data():
    """The posterior is a[Osaka] ~ N(1, 1) and, independently, a[東京] ~ N(2, 1/√3)."""
    return {"g": ["東京", "Osaka", "東京", "東京"], "y": [1.0, 1.0, 2.0, 3.0]}


@pytest.fixture(scope="session")
def fit(tmp_path_factory, data):
    folder = tmp_path_factory.mktemp("program")
    (folder / "parts").mkdir()
    (included := folder / "parts" / "twice.stan").write_text("real twice(real x) { return 2 * x; }")
    (folder / "groups.stan").write_text(PROGRAM)
    model = jigo.Model(folder / "groups.stan")
    included.unlink()
    return model.fit(data, method="nuts", seed=1)
