// Every kind of declaration, statement and expression, for the checker's tests and as a seed for mutations.
functions {
  int factorial(int n);
  int factorial(int n) { return n < 2 ? 1 : n * factorial(n - 1); }
  real twice(real x) { return 2 * x; }
  vector twice(vector x) { return x + x; }
  tuple(real, array[] int) both(data real x, int k) { return (x, {k, k %/% 2}); }
  real spike_lpdf(real y, real s) { return double_exponential_lupdf(y | 0, s); }
  real spike_lcdf(real y, real s) { return double_exponential_lcdf(y | 0, s); }
  real part_lpmf(array[] int k, int first, int last, real rate) { return poisson_lupmf(k | rate); }
  real noisy_rng(real x) { while (1) { real z = normal_rng(x, 1); if (z > 0) return z; } }
  void shrink_lp(vector v, real s) { v ~ normal(0, s); }
  real positive_jacobian(real x) { jacobian += x; return exp(x); }
  vector decay(real t, vector y, real rate) { return -rate * y; }
}
data {
  int<lower=1> N;
  array[N] int<lower=0, upper=N> k;
  vector[N] y, x;
  real old[N, 2];
  tuple(real<lower=0>, vector[2]) pair;
}
transformed data {
  matrix[2, 2] m = [[1, 2], [3, 4.5]];
  real a; array[2] int b;
  (a, b) = both(pair.1, factorial(3));
  for (cell in m) { if (cell > 4) break; else if (!cell || cell == 2) continue; a += cell; }
  if (a < 0) reject("a = ", a);
}
parameters {
  real pi;
  real<lower=0> sigma;
  vector<offset=pi, multiplier=sigma>[N] u;
  simplex[3] w;
  cholesky_factor_corr[2] L;
}
transformed parameters {
  real rate = positive_jacobian(pi), lprior = 0;
  vector[N] mu = twice(u) .* x;
  mu[1:2] = m \ (L' * mu[{2, 1}]);
  lprior += spike_lpdf(pi | 1);
  lprior += student_t_lpdf(sigma | 3, 0, 2.5) - 1 * student_t_lccdf(0 | 3, 0, 2.5);
}
model {
  real total = dirichlet_lpdf(w | rep_vector(1, 3));
  total += lkj_corr_cholesky_lpdf(L | 2);
  target += total;
  target += lprior;
  shrink_lp(u, sigma);
  profile("data") { y ~ normal(mu, sigma) T[-10, 10]; }
  for (n in 1:N) { k[n] ~ poisson(rate) T[0, N]; old[n, 1] ~ spike(sigma ^ 2) T[, pi()]; }
  target += reduce_sum(part_lupmf, k, 1, rate) + log_mix(w[1], normal_lpdf(y | 0, 1), 0);
}
generated quantities {
  real draw = noisy_rng(twice(1));
  array[1] vector[2] path = ode_rk45(decay, pair.2, 0, {1}, rate);
  print("draw: ", draw, mu[:2]);
}
