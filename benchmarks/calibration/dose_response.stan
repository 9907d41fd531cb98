data { int N; vector[N] x; array[N] int<lower=0, upper=1> y; }
parameters { real a; real b; }
model {
  a ~ normal(0, 2);
  b ~ student_t(4, 0, 2);
  y ~ bernoulli_logit(a + b * x);
}
