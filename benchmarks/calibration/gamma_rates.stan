// Rates that close up on their mean as the shape grows.
data {
  int J;
  vector[J] hours;
  array[J] int y;
}
parameters {
  real<lower=0> m, shape;
  vector<lower=0>[J] rate;
}
model {
  m ~ lognormal(0, 0.7);
  shape ~ lognormal(3, 1.5);
  rate ~ gamma(shape, shape / m);
  y ~ poisson(rate .* hours);
}
