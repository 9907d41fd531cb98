// A level that wanders, a weekly pattern that sums to zero, and noise.
data {
  int<lower=7> T;
  vector[T] visitors;
}
parameters {
  vector[T] level;
  sum_to_zero_vector[7] weekday;
  real<lower=0> sigma_level;
  real<lower=0> sigma;
}
model {
  level[1] ~ normal(100, 50);
  level[2:T] ~ normal(level[1:T - 1], sigma_level);
  weekday ~ normal(0, 20);
  sigma_level ~ normal(0, 10);
  sigma ~ normal(0, 10);
  for (t in 1:T) {
    visitors[t] ~ normal(level[t] + weekday[(t - 1) % 7 + 1], sigma);
  }
}
