// Centred: each state is drawn around the one before.
data { int N; vector[N] y; }
parameters { real<lower=0, upper=1> phi; real<lower=0> sigma; vector[N] h; }
model {
  phi ~ beta(5, 2);
  sigma ~ normal(0, 0.5);
  h[1] ~ normal(0, sigma);
  for (t in 2:N) h[t] ~ normal(phi * h[t - 1], sigma);
  y ~ normal(0, exp(h / 2));
}
