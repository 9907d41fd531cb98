// A centred Gaussian process under counts.
data {
  int N;
  array[N] real x;
  array[N] int y;
}
parameters {
  real<lower=0> alpha, rho;
  vector[N] f;
}
model {
  alpha ~ normal(0, 1);
  rho ~ inv_gamma(5, 5);
  f ~ multi_normal(rep_vector(1, N), add_diag(gp_exp_quad_cov(x, alpha, rho), 1e-6));
  y ~ poisson_log(f);
}
