// Proportions that close up on their mean as the concentration grows.
data {
  int J;
  array[J] int n, y;
}
parameters {
  real<lower=0, upper=1> m;
  real<lower=0> kappa;
  vector<lower=0, upper=1>[J] p;
}
model {
  m ~ beta(4, 4);
  kappa ~ lognormal(4.5, 1.5);
  p ~ beta(m * kappa, (1 - m) * kappa);
  y ~ binomial(n, p);
}
