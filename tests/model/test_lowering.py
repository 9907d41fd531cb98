"""Our own programs against stanli: the absolute log density, its gradient, and every output."""

import itertools
import json
from pathlib import Path

import numpy as np
import pytest
import stanli

from jigo.data import gather
from jigo.model.compiled import CompiledModel
from jigo.model.density import Density
from jigo.model.given import unconstrain

PROGRAMS = sorted((Path(__file__).parent / "lowering").glob("*.stan"))


def columns(values, outputs):
    """Stan's output columns, in which the first index runs fastest."""
    for output in outputs:
        for backwards in itertools.product(*map(range, output.shape[::-1])):
            index = backwards[::-1]
            yield (
                output.name + (f"[{','.join(str(i + 1) for i in index)}]" if index else ""),
                values[output.name][index],
            )


@pytest.mark.parametrize("path", PROGRAMS, ids=lambda path: path.stem)
def test_program_agrees_with_stanli(path):
    data = json.loads(path.with_suffix(".json").read_text())
    model = CompiledModel(path.read_text())
    density = Density.of(model, gather(model.declared, data))
    oracle = stanli.Model(stan_file=str(path), data=data)
    assert density.dim == oracle.n_unconstrained

    points = np.random.default_rng(1).uniform(-1, 1, (8, density.dim))
    for q in [*points, points[0]]:
        value, gradient = density.log_density_gradient(q)
        their_value, their_gradient = oracle.log_prob_grad(q)
        assert value == pytest.approx(their_value, rel=1e-10)
        assert gradient == pytest.approx(their_gradient, rel=1e-9, abs=1e-10)

    fit = oracle.sample(chains=1, warmup=0, samples=1, refresh=0)
    theirs = dict(zip(fit.names, fit.draws()[0, 0], strict=True))
    given = {}
    for output in density.parameters:
        names = [name for name, _ in columns({output.name: np.empty(output.shape)}, [output])]
        given[output.name] = np.reshape([theirs[name] for name in names], output.shape, order="F")
    generated = density.generate(unconstrain(density, given), np.random.default_rng(1))
    ours = dict(columns(generated.values, density.outputs))
    assert list(ours) == list(theirs)
    assert ours == pytest.approx(theirs, rel=1e-8, abs=1e-10, nan_ok=True)
