"""Two small fits: one exact, and one sampled, whose data and comments are full of markup."""

from pathlib import Path

import polars as pl
import pytest

import jigo

GROUPS = """
// </pre><script>document.title = "ran"</script> 店舗ごとの売上 {{ 7 * 7 }}
data {
  int N;
  int J;
  array[N] int<lower=1, upper=J> g;
  vector[N] y;
}
parameters {
  vector[J] a;
  real<lower=0> sigma;
}
model {
  a ~ normal(0, 10);
  sigma ~ normal(0, 2);
  y ~ normal(a[g], sigma);
}
"""


@pytest.fixture(scope="session")
def labels():
    return ["$\\nosuch{$", "<img src=x onerror=alert(1)>", "_\"東京'"]


@pytest.fixture(scope="session")
def sampled(tmp_path_factory, labels):
    folder = tmp_path_factory.mktemp("private")
    (folder / "groups.stan").write_text(GROUPS, encoding="utf-8")
    frame = pl.DataFrame({"g": labels * 3, "売上 $<b>$": [1.0, 5.0, 9.0, 1.5, 4.0, 8.0, 0.5, 6.0, 10.0]})
    frame.write_csv(folder / "shops.csv")
    options = {"columns": {"y": "売上 $<b>$"}, "levels": {"g": labels}, "chains": 2, "draws": 400, "adapt_delta": 0.9}
    return jigo.Model(folder / "groups.stan").fit(folder / "shops.csv", seed=1, **options)


@pytest.fixture(scope="session")
def rating():
    """The posterior is beta(18, 89)."""
    model = jigo.Model(Path(__file__).parents[2] / "examples" / "rating.stan").with_priors({"pi": "beta(5, 2)"})
    return model.fit({"N": 100, "K": 13}, seed=1)
