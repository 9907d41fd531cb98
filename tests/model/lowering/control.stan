functions {
  vector flipped(vector v, int how) {
    if (how == 0) return v;
    if (how == 1) return -v[2:];
    return rep_vector(v[1], how);
  }
  real twice(real x) { return 2 * x; }
  real twice(vector x) { return 2 * sum(x); }
  real shifted_lpdf(real y, real mu) { return normal_lpdf(y | mu + 1, 2); }
  real penalised_lp(real x) {
    target += -square(x);
    return x / 2;
  }
  void require_small(real x) {
    if (abs(x) > 1e6) reject("too large: ", x);
  }
}
data {
  int N;
  array[N] int counts;
  vector[sum(counts)] y;
}
transformed data {
  int size_now = 2;
  vector[size_now] small = [1, 2]';
  int divided = -7 %/% 2 + -7 % 2;
  size_now = 9;
}
parameters {
  vector[N] x;
  matrix[2, 3] m;
  real<lower=0> a;
  real<lower=-a, upper=a + 1> b;
}
transformed parameters {
  real half = penalised_lp(b);
}
model {
  int start = 1;
  real z = a + 3;
  for (n in 1:N) {
    if (counts[n] == 0) continue;
    if (n > 3) break;
    target += normal_lpdf(segment(y, start, counts[n]) | x[n], a);
    start += counts[n];
  }
  while (z > 0.5) z *= 0.7;
  for (value in m) target += -square(value);
  for (c in counts) target += sum(sin(flipped(x, c)));
  for (i in 1:N) for (j in 1:i) target += -0.3 * square(x[i] - 0.5 * x[j]);
  require_small(b);
  target += z + sin(twice(b)) + sin(twice(x)) + shifted_lpdf(b | half) - a;
  target += b > 0 && x[1] > 0 || !(N > 4) ? sin(b) : cos(x[2]);
  target += sin(b > 0 ? x : -2 * x);
  target += N > 9 && counts[10] > 0;
  target += sin(small[2] * size_now * divided * b);
  target += 0.01 * sin(target());
}
generated quantities {
  int steps = 0;
  array[2] real extremes = {min(x), max(x)};
  while (1) {
    steps += 1;
    if (steps * a > 3) break;
  }
}
