// Counts with centred effects for rows and for columns.
data {
  int N;
  array[N] int row, column;
  array[N] int y;
}
parameters {
  real mu;
  real<lower=0> row_sd, column_sd;
  vector[6] a;
  vector[5] b;
}
model {
  mu ~ normal(1, 1);
  row_sd ~ normal(0, 0.7);
  column_sd ~ normal(0, 0.7);
  a ~ normal(0, row_sd);
  b ~ normal(0, column_sd);
  y ~ poisson_log(mu + a[row] + b[column]);
}
