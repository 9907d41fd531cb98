data {
  int K;
  vector[K] floor_of;
  simplex[K] given;
}
parameters {
  real<offset=1, multiplier=2> centre;
  vector<lower=floor_of>[K] above;
  array[2] real<upper=centre> below;
  matrix<lower=-1, upper=2>[2, K] boxed;
  array[2] simplex[K] shares;
  ordered[K] steps;
  cholesky_factor_corr[K] root;
  cov_matrix[2] spread;
  vector[0] nothing;
  sum_to_zero_vector[K + 1] effects;
}
transformed parameters {
  corr_matrix[K] correlation = multiply_lower_tri_self_transpose(root);
  real<lower=0> positive = above[1] - floor_of[1];
}
model {
  target += normal_lpdf(centre | 0, 1) + normal_lpdf(above | given, 2) + normal_lpdf(below | -1, 1);
  target += normal_lpdf(to_vector(boxed) | linspaced_vector(2 * K, 0, 1), 1);
  for (i in 1:2) target += dot_product(i * given, log(shares[i]));
  target += normal_lpdf(steps | 0, 1) + correlation[1, 3] - spread[1, 1] - 2 * spread[2, 2] + spread[1, 2] - positive;
  target += normal_lpdf(effects | 0.1, linspaced_vector(K + 1, 1, 2));
}
