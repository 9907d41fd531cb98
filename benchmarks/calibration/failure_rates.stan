data { int J; vector<lower=0>[J] hours; array[J] int<lower=0> y; }
parameters { real<lower=0> b; vector<lower=0>[J] rate; }
model {
  b ~ gamma(3, 2);
  rate ~ gamma(2, b);
  y ~ poisson(rate .* hours);
}
