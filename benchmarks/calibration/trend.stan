// A local linear trend.
data {
  int N;
  vector[N] y;
}
parameters {
  real<lower=0> level_sd, slope_sd, sigma;
  vector[N] level, slope;
}
model {
  level_sd ~ normal(0, 0.5);
  slope_sd ~ normal(0, 0.2);
  sigma ~ lognormal(-1, 0.5);
  level[1] ~ normal(0, 2);
  slope[1] ~ normal(0, 0.5);
  for (t in 2:N) {
    slope[t] ~ normal(slope[t - 1], slope_sd);
    level[t] ~ normal(level[t - 1] + slope[t - 1], level_sd);
  }
  y ~ normal(level, sigma);
}
