// Casks within batches, non-centred, with a heavy-tailed prior on the intercept.
data {
  int N;
  array[N] int batch, cask;
  vector[N] y;
}
parameters {
  real mu;
  real<lower=0> batch_sd, cask_sd, sigma;
  vector[4] batch_z;
  vector[8] cask_z;
}
model {
  mu ~ student_t(3, 0, 2);
  batch_sd ~ normal(0, 2);
  cask_sd ~ normal(0, 2);
  sigma ~ lognormal(-1, 0.7);
  batch_z ~ std_normal();
  cask_z ~ std_normal();
  y ~ normal(mu + batch_sd * batch_z[batch] + cask_sd * cask_z[cask], sigma);
}
