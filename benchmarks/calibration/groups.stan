data { int N; int J; array[N] int<lower=1, upper=J> g; vector[N] y; }
parameters { real mu; real<lower=0> between; real<lower=0> within; vector[J] a; }
model {
  mu ~ normal(0, 2);
  between ~ inv_gamma(3, 2);
  within ~ inv_gamma(3, 2);
  a ~ normal(mu, sqrt(between));
  y ~ normal(a[g], sqrt(within));
}
