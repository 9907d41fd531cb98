// Centred, so the posterior is a funnel unless the sampler reparameterises it.
data { int J; vector<lower=0>[J] error; vector[J] y; }
parameters { real mu; real<lower=0> tau; vector[J] theta; }
model {
  mu ~ normal(0, 5);
  tau ~ normal(0, 5);
  theta ~ normal(mu, tau);
  y ~ normal(theta, error);
}
