data { int N; int K; }
parameters { real<lower=0, upper=1> p; }
model {
  p ~ beta(0.5, 2);
  K ~ binomial(N, p);
}
