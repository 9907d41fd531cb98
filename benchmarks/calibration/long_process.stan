// A non-centred Gaussian process under normal noise, with enough points for its kernel to be nearly singular.
data {
  int N;
  array[N] real x;
  vector[N] y;
}
parameters {
  real<lower=0> alpha, rho, sigma;
  vector[N] z;
}
model {
  alpha ~ normal(0, 1);
  rho ~ inv_gamma(5, 5);
  sigma ~ lognormal(-1, 0.5);
  z ~ std_normal();
  y ~ normal(cholesky_decompose(add_diag(gp_exp_quad_cov(x, alpha, rho), 1e-9)) * z, sigma);
}
