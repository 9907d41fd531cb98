// Each clinic has its own rate of recovery, and the rates come from one population.
data {
  int<lower=1> N;
  int<lower=1> J;
  array[N] int<lower=1, upper=J> clinic;
  array[N] int<lower=0> patients;
  array[N] int<lower=0> recovered;
}
parameters {
  real mu;
  real<lower=0> tau;
  vector[J] theta;
}
model {
  mu ~ normal(0, 2);
  tau ~ normal(0, 1);
  theta ~ normal(mu, tau);
  recovered ~ binomial_logit(patients, theta[clinic]);
}
generated quantities {
  vector[J] rate = inv_logit(theta);
}
