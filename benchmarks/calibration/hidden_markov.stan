data { int T; vector[T] y; }
parameters { array[2] simplex[2] G; ordered[2] mu; array[T] int<lower=1, upper=2> z; }
model {
  G[1] ~ dirichlet([4, 2]');
  G[2] ~ dirichlet([2, 4]');
  mu ~ normal(0, 3);
  for (t in 2:T) z[t] ~ categorical(G[z[t - 1]]);
  y ~ normal(mu[z], 1);
}
