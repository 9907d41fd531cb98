data {
  int N;
}
parameters {
  vector[N] x;
  matrix[2, 3] M;
}
transformed parameters {
  vector[N] shifted = x;
  vector[N] reversed = x;
  vector[N] scaled = x;
  vector[N] repeated = x;
  matrix[2, 3] filled;
  matrix[2, 2] turned = M[:, 1:2];
  array[2] vector[3] parts;
  vector[N] before;
  vector[N] chained = rep_vector(0, N);
  shifted[2:N] = shifted[1:(N - 1)];
  {
    reversed = reverse(reversed);
    turned = turned';
    turned = turned * turned;
    scaled /= 2 + square(scaled[1]);
    scaled = scaled .* scaled + x;
  }
  repeated[{1, 1, 3}] = repeated[{1, 1, 3}] + x[4:6];
  filled[1] = M[2];
  filled[2, 1:2] = M[1, 2:3];
  filled[2, 3] = 4;
  filled[:, 2] = 2 * filled[:, 1];
  parts[1] = x[1:3];
  parts[2] = parts[1] * 3;
  parts[:, 2] = {x[7], x[8]};
  {
    vector[N] source = x;
    vector[N] later = source + 1;
    vector[N] alias = source;
    source[1] = 100;
    before = later + alias + source / 50;
  }
  chained += x;
  chained .*= chained;
  for (n in 2:N) chained[n] += 0.5 * chained[n - 1];
  chained -= 1;
}
model {
  vector[N] weights = linspaced_vector(N, 1, 2);
  real a = x[1];
  real b = a;
  for (n in 1:3) {
    real old = a;
    a = a * 0.5 + sin(b);
    b = old;
  }
  target += a + 2 * b - 4 * dot_self(x) - 4 * sum(square(M));
  target += sin(weights .* (shifted + 2 * reversed + 3 * scaled + 4 * repeated + before + chained));
  target += sin(filled) + cos(turned[1, 2]) / 6;
  target += sin(parts[2]);
}
generated quantities {
  array[3] int order = {2, 3, 1};
  real never;
  order[{2, 3, 1}] = order;
}
