// A linear regression with heavy-tailed errors, which outliers move less.
data {
  int<lower=0> N;
  int<lower=0> K;
  matrix[N, K] X;
  vector[N] y;
}
parameters {
  real a;
  vector[K] b;
  real<lower=0> sigma;
}
model {
  a ~ normal(0, 100);
  b ~ normal(0, 5);
  sigma ~ normal(0, 20);
  y ~ student_t(4, a + X * b, sigma);
}
