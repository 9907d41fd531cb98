data { int N; vector[N] y; }
parameters { simplex[2] w; ordered[2] mu; real<lower=0> sigma; array[N] int<lower=1, upper=2> z; }
model {
  w ~ dirichlet([3, 3]');
  mu ~ normal(0, 3);
  sigma ~ lognormal(0, 0.3);
  z ~ categorical(w);
  y ~ normal(mu[z], sigma);
}
