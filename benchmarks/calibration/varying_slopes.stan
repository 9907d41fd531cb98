// Centred, with correlated effects.
data { int N; int J; array[N] int<lower=1, upper=J> g; vector[N] x; array[N] int<lower=0> y; }
parameters { vector[2] mu; vector<lower=0>[2] tau; cholesky_factor_corr[2] L; array[J] vector[2] b; }
model {
  mu ~ normal(0.5, 0.5);
  tau ~ normal(0, 0.5);
  L ~ lkj_corr_cholesky(2);
  b ~ multi_normal_cholesky(mu, diag_pre_multiply(tau, L));
  for (n in 1:N) y[n] ~ poisson_log(b[g[n], 1] + b[g[n], 2] * x[n]);
}
