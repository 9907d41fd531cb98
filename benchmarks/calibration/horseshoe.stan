// A regression with a scale of its own for each coefficient.
data {
  int N, K;
  matrix[N, K] X;
  vector[N] y;
}
parameters {
  real<lower=0> tau, sigma;
  vector<lower=0>[K] lambda;
  vector[K] b;
}
model {
  tau ~ normal(0, 0.5);
  sigma ~ lognormal(0, 0.5);
  lambda ~ cauchy(0, 1);
  b ~ normal(0, tau * lambda);
  y ~ normal(X * b, sigma);
}
