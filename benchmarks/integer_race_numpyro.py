"""NumPyro's side of integer_race.py: models with their integers enumerated. It reads data.json, writes draws.npz."""

import json
import sys
import time
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
from numpyro import distributions as dist
from numpyro import plate, sample
from numpyro.contrib.control_flow import scan
from numpyro.infer import MCMC, NUTS

numpyro.enable_x64()


def ordered_means(count):
    mu = sample("mu", dist.ImproperUniform(dist.constraints.ordered_vector, (), (count,)))
    numpyro.factor("prior", dist.Normal(0, 10).log_prob(mu).sum())
    return mu


def mixture(N, K, y):
    w, mu, sigma = sample("w", dist.Dirichlet(jnp.ones(K))), ordered_means(K), sample("sigma", dist.Exponential(1))
    with plate("rows", N):
        sample("y", dist.Normal(mu[sample("z", dist.Categorical(w), infer={"enumerate": "parallel"})], sigma), obs=y)


def hidden_markov(N, K, y):
    moves = sample("G", dist.Dirichlet(jnp.ones((K, K))).to_event(1))
    mu, sigma = ordered_means(K), sample("sigma", dist.Exponential(1))
    with_start = jnp.vstack([moves, jnp.ones(K) / K])

    def step(previous, observed):
        state = sample("z", dist.Categorical(with_start[previous]), infer={"enumerate": "parallel"})
        sample("y", dist.Normal(mu[state], sigma), obs=observed)
        return state, None

    scan(step, K, y)


def change_point(N, y):
    early, late = sample("early", dist.Exponential(1)), sample("late", dist.Exponential(1))
    s = sample("s", dist.Categorical(jnp.ones(N) / N), infer={"enumerate": "parallel"})
    with plate("years", N):
        sample("y", dist.Poisson(jnp.where(jnp.arange(N) < s, early, late)), obs=y)


def occupancy(N, J, x, y):
    a, b, p = sample("a", dist.Normal(0, 2)), sample("b", dist.Normal(0, 2)), sample("p", dist.Beta(1, 1))
    with plate("sites", N):
        z = sample("z", dist.Bernoulli(logits=a + b * x), infer={"enumerate": "parallel"})
        sample("y", dist.Binomial(J, jnp.maximum(z * p, 1e-300)), obs=y.sum(axis=1))


def capture_recapture(N, T, y):
    phi, p = sample("phi", dist.Beta(1, 1).expand([T - 1]).to_event(1)), sample("p", dist.Beta(1, 1))

    def step(previous, given):
        survival, seen = given
        with plate("animals", N):
            alive = sample(
                "z", dist.Bernoulli(dist.util.clamp_probs(survival * previous)), infer={"enumerate": "parallel"}
            )
            sample("y", dist.Bernoulli(dist.util.clamp_probs(p * alive)), obs=seen)
        return alive, None

    scan(step, jnp.ones(N, int), (phi, y.T[1:]))


def unknown_counts(N, J, K, x, y):
    a, b, p = sample("a", dist.Normal(0, 2)), sample("b", dist.Normal(0, 2)), sample("p", dist.Beta(1, 1))
    with plate("sites", N):
        count = sample("count", dist.Categorical(logits=jnp.zeros(K + 1)).mask(False), infer={"enumerate": "parallel"})
        seen = dist.Binomial(jnp.maximum(count[..., None], y), p).log_prob(y).sum(axis=-1)
        seen = jnp.where(count >= y.max(axis=1), seen, -1e10)
        numpyro.factor("y", dist.Poisson(jnp.exp(a + b * x)).log_prob(count) + seen)


if __name__ == "__main__":
    given = json.loads(Path("data.json").read_text())
    data = {key: jnp.array(value) if isinstance(value, list) else value for key, value in given.items()}
    kernel = NUTS(lambda: globals()[sys.argv[1]](**data))
    sampler = MCMC(kernel, num_warmup=1000, num_samples=1000, progress_bar=False)

    @jax.jit
    def chain(key):
        sampler.run(key)
        return sampler.get_samples()

    keys = jax.random.split(jax.random.key(1), 4)
    compiled = chain.lower(keys[0]).compile()
    start = time.process_time()
    chains = [jax.device_get(compiled(key)) for key in keys]
    seconds = time.process_time() - start
    np.savez("draws.npz", seconds=seconds, **{name: np.array([own[name] for own in chains]) for name in chains[0]})
