"""The verifier refuses each kind of broken function, and names the pass that broke it."""

import pytest

from jigo.compiler import stages
from jigo.compiler.dsl import INT, REAL, REALS, Objective, kernel, trace
from jigo.compiler.ir.nodes import ONE, VOID, Op
from jigo.compiler.ir.verify import InvalidFunctionError, verify
from jigo.compiler.options import Options


@kernel
def squares(x, n, out):
    objective = Objective()
    for i in range(n):
        out[i] = x[i] * x[i]
        objective.add(out[i])
    return objective.total()


def traced():
    return trace("squares", squares, [REALS, INT, REALS])


def first(region, kind):
    return next(op for op in region if op.kind == kind)


def use_before_definition(function, loop, body):
    body.reverse()


def use_outside_the_region(function, loop, body):
    function.body.append(Op("neg", REAL, (first(body, "mul"),)))


def use_the_index_after_the_loop(function, loop, body):
    function.body.append(Op("add", INT, (loop, ONE)))


def use_another_functions_parameter(function, loop, body):
    loop.args = (traced().params[1],)


def mix_types(function, loop, body):
    first(body, "mul").args = (first(body, "load"), loop)


def repeat_an_operation(function, loop, body):
    body.append(first(body, "store"))


def leave_a_dead_mark(function, loop, body):
    first(body, "store").kind = "dead"


def lose_a_region(function, loop, body):
    loop.regions = ()


def overwrite_the_objective(function, loop, body):
    first(body, "add_to").kind = "set"


def write_an_input(function, loop, body):
    body.append(Op("store", VOID, (function.params[0], loop, first(body, "mul"))))


def return_an_inner_value(function, loop, body):
    function.result = first(body, "mul")


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (use_before_definition, "not computed before it"),
        (use_outside_the_region, "not computed before it"),
        (use_the_index_after_the_loop, "not computed before it"),
        (use_another_functions_parameter, "not computed before it"),
        (mix_types, "signature"),
        (repeat_an_operation, "two places"),
        (leave_a_dead_mark, "signature"),
        (lose_a_region, "0 regions"),
        (overwrite_the_objective, "only be added to"),
        (write_an_input, "does not declare"),
        (return_an_inner_value, "not computed at the top level"),
    ],
)
def test_a_broken_function_is_refused(damage, words):
    function = traced()
    verify(function, "tracing")
    loop = first(function.body, "for")
    damage(function, loop, loop.regions[0])
    with pytest.raises(InvalidFunctionError, match=words):
        verify(function, "damage")


def test_the_tests_verify_every_pass_and_blame_the_right_one(monkeypatch):
    def careless(function):
        first(function.body, "for").regions[0].reverse()
        return True

    monkeypatch.setattr(stages, "contract_arrays", careless)
    with pytest.raises(InvalidFunctionError, match=r"^After careless, "):
        stages.improve(traced(), Options.from_environment())
