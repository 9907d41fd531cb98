// Three observations often give the posterior several modes.
data { int N; vector[N] y; }
parameters { real centre; }
model {
  centre ~ normal(0, 10);
  y ~ cauchy(centre, 1);
}
