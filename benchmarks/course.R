# A course's script, to be timed with CMDSTAN set to a real installation and then to jigo's folder (docs/r.md).
#     time Rscript benchmarks/course.R
suppressMessages({library(cmdstanr); library(tidybayes); library(brms)})
program <- write_stan_file("
  data { int N; vector[N] speed, dist; }
  parameters { real a, b; real<lower=0> sigma; }
  model { dist ~ normal(a + b * speed, sigma); }
  generated quantities { array[N] real replicated = normal_rng(a + b * speed, sigma); }")
data <- c(list(N = nrow(cars)), cars)
model <- cmdstan_model(program)
fit <- model$sample(data, seed = 1, parallel_chains = 2, refresh = 0)
print(fit$summary(c("a", "b", "sigma")))
print(dim(fit$draws()))
print(fit$diagnostic_summary())
print(model$optimize(data, seed = 1, refresh = 0)$mle(c("a", "b")))
print(dim(model$generate_quantities(fit, data, seed = 1, parallel_chains = 2)$draws()))
print(median_qi(spread_draws(fit, a, b)))

sleep <- brm(Reaction ~ Days + (Days | Subject), lme4::sleepstudy, backend = "cmdstanr", seed = 1, cores = 2, refresh = 0)
print(fixef(sleep))
print(loo(sleep))
print(dim(posterior_predict(sleep)))
