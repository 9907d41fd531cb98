data { int N; int K; matrix[N, K] X; vector[N] y; }
parameters { vector[K] b; real<lower=0> variance; }
model {
  variance ~ inv_gamma(3, 2);
  b ~ normal(0, 2 * sqrt(variance));
  y ~ normal(X * b, sqrt(variance));
}
