data {
  int N;
  array[4] int g;
  matrix[N, 3] X;
  array[2] matrix[2, 3] A;
  array[0] int none;
}
transformed data {
  array[2] int pick = {3, 1};
  matrix[3, N] Xt = X';
}
parameters {
  vector[3] b;
  matrix[3, 2] M;
  array[2] row_vector[3] r;
  array[2, 3] real s;
  array[2] matrix[2, 3] B;
}
transformed parameters {
  vector[4] gathered = exp(b)[g];
  row_vector[2] row_of = M[2];
  vector[2] column_of = M[2:, 1];
  matrix[2, 2] block_of = M[pick, :];
  array[2] real across = r[:, 2];
  array[1] row_vector[2] inner = r[2:2, :2];
  array[2] vector[2] columns = B[:, :, 3];
  array[2] row_vector[2] some_rows = B[:, 1, pick];
  array[3] real line = s[2];
  array[2, 2] real corner = s[:, 2:3];
  vector[0] empty = b[5:2];
  vector[0] unpicked = b[none];
  matrix[2, 3] product = B[2] .* A[1];
  matrix[2, 3] literal = [[b[1], 2, b[3]], r[1]];
  array[2, 2] vector[3] nested = {{b, -b}, {r[1]', X[2]'}};
}
model {
  for (n in 1:N) target += normal_lpdf(X[n] * b | n * b[g[1]], 3);
  target += normal_lpdf(Xt[2] | M[3, 1], 2);
  target += -dot_self(gathered) / 9 - 2 * dot_self(row_of) - 3 * dot_self(column_of) - square(block_of[1, 2] - 1);
  target += across[1] * across[2] / 9 + inner[1, 2] + columns[2, 1] * some_rows[1][2] / 9 + line[3] * corner[1, 1] / 9;
  target += sum(empty) + sum(unpicked) + product[2, 1] + literal[1, 3] * literal[2, 1] / 9 + nested[2, 1, 3];
  target += -square(M);
  for (i in 1:2) target += -dot_self(r[i]) - sum(square(s[i])) - sum(square(B[i]));
}
