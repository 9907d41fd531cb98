data { int N; vector[N] y; }
parameters { real<lower=0, upper=1> weight; real low; real high; real<lower=0> sigma; }
model {
  weight ~ beta(4, 4);
  low ~ normal(-2, 0.7);
  high ~ normal(2, 0.7);
  sigma ~ lognormal(0, 0.3);
  for (n in 1:N) target += log_mix(weight, normal_lpdf(y[n] | low, sigma), normal_lpdf(y[n] | high, sigma));
}
