data { int N; vector[N] x; array[N] int<lower=1, upper=4> y; }
parameters { real b; ordered[3] cut; }
model {
  b ~ normal(0, 1);
  cut ~ normal(0, 2);
  y ~ ordered_logistic(b * x, cut);
}
