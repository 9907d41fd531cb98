// Crossed effects with enough levels to be updated in blocks, and a prior on the mean that is not normal.
data {
  int N;
  array[N] int row, column;
  vector[N] y;
}
parameters {
  real mu;
  real<lower=0> sigma, row_sd, column_sd;
  vector[70] a;
  vector[60] b;
}
model {
  mu ~ student_t(3, 0, 2);
  sigma ~ lognormal(0, 0.5);
  row_sd ~ normal(0, 1);
  column_sd ~ normal(0, 1);
  a ~ normal(0, row_sd);
  b ~ std_normal();
  y ~ normal(mu + a[row] + column_sd * b[column], sigma);
}
