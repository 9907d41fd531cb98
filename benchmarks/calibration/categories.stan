data { int N; array[N] int<lower=1, upper=4> y; }
parameters { simplex[4] share; }
model {
  share ~ dirichlet([0.5, 1, 2, 4]');
  y ~ categorical(share);
}
