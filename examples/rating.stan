// K of N households watch a programme. What share of all households does?
data {
  int<lower=0> N;
  int<lower=0, upper=N> K;
}
parameters {
  real<lower=0, upper=1> pi;
}
model {
  pi ~ beta(1, 1);
  K ~ binomial(N, pi);
}
