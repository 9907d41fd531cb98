"""Respelling a program changes neither what the graph says of it, nor any answer."""

import re

import numpy as np
import pytest
from graph.spellings import Spelling, data, meaning

import jigo
from jigo.graph import Dependence
from jigo.model.compiled import CompiledModel


def facts(spelling):
    """Each factor's role and normal form, and its arguments' dependence on each parameter, by the first names."""
    model = CompiledModel(spelling.code)
    graph, roles = model.graph, model.roles()
    first_name = {new: old for old, new in spelling.names.items()}
    for parameter in model.program.parameters:
        parameter.name = first_name[parameter.name]
    factors = [
        (
            roles[factor.term].role,
            str(factor),
            [
                graph.dependence(argument, [parameter])
                for argument in factor.arguments
                for parameter in model.program.parameters
            ],
        )
        for factor in graph.factors
    ]
    levels = [[variable.name for variable in group] for group in (roles.latents, roles.flat, roles.partly_flat)]
    return sorted(factors), levels, sorted(outcome.name for outcome in roles.outcomes)


@pytest.mark.parametrize("first", range(0, 180, 60))
def test_the_graph_and_the_roles(first):
    for seed in range(first, first + 60):
        model = meaning(seed)
        plain, other = facts(Spelling(model)), Spelling(model, seed)
        expected = sorted(line.role for line in model.lines for _ in range(1 + line.is_normalised))
        assert [role for role, *_ in plain[0]] == expected
        assert any(Dependence.AFFINE in dependence for *_, dependence in plain[0])
        assert facts(other) == plain, other.code


def answers(spelling, seed):
    model, given = jigo.Model(code=spelling.code), data(seed)
    checked = model.check(given)
    first_name = {new: old for old, new in spelling.names.items()}
    treated = [re.sub(r"\w+", lambda word: first_name.get(word[0], word[0]), note) for note in checked.terms.notes[2:]]
    fit = model.fit(given, seed=1, chains=2, cores=1)
    predicted = fit.predict(seed=1)
    (outcome,) = predicted
    return (
        (checked.method, fit.method, treated if checked.method == "nuts" else [], outcome),
        fit.loo().pointwise,
        predicted[outcome],
    )


@pytest.mark.parametrize("seed", [0, *range(3, 10), 18])
def test_the_method_the_units_of_loo_and_the_predictions(seed):
    model = meaning(seed)
    (plan, elpd, predicted), (other_plan, other_elpd, other) = (
        answers(Spelling(model, spelling), seed) for spelling in (None, seed)
    )
    assert plan == other_plan
    assert plan[0] == plan[1] == ("exact" if model.is_exact else "nuts")
    assert any(note.endswith(" u.") for note in plan[2]) == ("u" in model.parameters)
    # With 2,000 draws, each tolerance is over five standard errors of the difference.
    assert len(elpd) == 24 and other_elpd == pytest.approx(elpd, abs=1e-8 if model.is_exact else 0.3)
    assert np.all(abs(other.mean() - predicted.mean()) < 0.25 * predicted.sd())
