"""Constrained types against stanli, and the messages of their checks."""

import numpy as np
import pytest
import stanli
from library.calls import Calls
from scipy import special

from jigo.compiler.dsl import Cell, Status
from jigo.library.tensor import VECTOR, Record, empty
from jigo.library.transforms import declared
from jigo.library.types import DECLARED_BASES
from jigo.messages.errors import EvaluationError

CALLS = Calls()
INF = np.inf
random = np.random.default_rng(4)
VECTORS, SQUARES, OBLONGS = [(1,), (2,), (6,)], [(1,), (2,), (5,)], [(1, 1), (3, 4), (4, 2)]
SIZES = {
    "ordered": [(0,), *VECTORS],
    "positive_ordered": [(0,), *VECTORS],
    "simplex": VECTORS,
    "unit_vector": VECTORS[1:],
    "sum_to_zero_vector": VECTORS,
    "sum_to_zero_matrix": OBLONGS,
    "row_stochastic_matrix": OBLONGS,
    "column_stochastic_matrix": OBLONGS,
    "cholesky_factor_cov": [(1, 1), (3, 3), (5, 2)],
    "cholesky_factor_corr": SQUARES,
    "corr_matrix": SQUARES,
    "cov_matrix": SQUARES,
}


def round_trip(type_name):
    def staged(free, *sizes):
        declaration, jacobian = declared(type_name, [2], sizes), Cell(0.0)
        declaration.check_sizes("x")
        value, back = declaration.constrain(free.buffer, jacobian.add), empty(VECTOR, [declaration.free_size])
        declaration.unconstrain(value, back.buffer)
        return Record((value, jacobian.get(), back))

    return CALLS.add(staged, "vector" + ", int" * len(SIZES[type_name][0]))


def checker(type_name):
    def staged(value):
        declared(type_name, value.shape[:1], value.shape[1:]).check(value, "x", Status.FAULT)
        return 1

    return CALLS.add(staged, f"array[] {DECLARED_BASES[type_name]}")


ROUND_TRIPS, CHECKS = ({name: make(name) for name in SIZES} for make in (round_trip, checker))


@pytest.mark.parametrize("type_name", [name for name in SIZES if "stochastic" not in name])
def test_agrees_with_stan(type_name):
    for sizes in SIZES[type_name]:
        # The extra parameter keeps the model from being empty.
        oracle = stanli.Model(stan_code=f"parameters {{ array[2] {type_name}{list(sizes)} x; real z; }}")
        free = random.normal(size=oracle.n_unconstrained - 1)
        (value, jacobian, back), _, gradients = CALLS.run(ROUND_TRIPS[type_name], free, *sizes)
        assert jacobian == pytest.approx(oracle.log_prob_grad(np.append(free, 0))[0], abs=1e-10)
        np.testing.assert_allclose(back, value.ravel() if type_name == "unit_vector" else free, atol=1e-9)
        np.testing.assert_allclose(oracle.unconstrain({"x": value, "z": 0})[:-1], back, atol=1e-9)
        CALLS.check_gradients(ROUND_TRIPS[type_name], [free, *sizes], gradients)
        CALLS.check(CHECKS[type_name], [value], 1, smooth=False)


@pytest.mark.parametrize(("type_name", "axis"), [("column_stochastic_matrix", 1), ("row_stochastic_matrix", 2)])
def test_a_stochastic_matrix_is_simplexes_with_free_values_in_column_order(type_name, axis):
    for sizes in SIZES[type_name]:
        y = np.diff(random.normal(size=(2, *sizes)), axis=axis)
        lines, free = np.moveaxis(y, axis, -1), y.transpose(0, 2, 1).ravel()
        (value, jacobian, back), _, gradients = CALLS.run(ROUND_TRIPS[type_name], free, *sizes)
        size = sizes[axis - 1]
        simplexes = [CALLS.run(ROUND_TRIPS["simplex"], pair.ravel(), size)[0] for pair in lines.swapaxes(0, 1)]
        np.testing.assert_allclose(np.moveaxis(value, axis, -1).swapaxes(0, 1), [one[0] for one in simplexes])
        np.testing.assert_allclose([jacobian, *back], [sum(one[1] for one in simplexes), *free], atol=1e-9)
        CALLS.check_gradients(ROUND_TRIPS[type_name], [free, *sizes], gradients)
        CALLS.check(CHECKS[type_name], [value], 1, smooth=False)


@pytest.mark.parametrize(
    ("type_name", "value", "message"),
    [
        ("ordered", [1, 3, 3], "x[1] is not in increasing order: element 2 is 3 and element 3 is 3."),
        ("positive_ordered", [-1, 3], "x[1] is not positive: element 1 is -1."),
        ("simplex", [1.5, -0.5], "x[1] is not a simplex: element 2 is -0.5, but must be at least 0."),
        ("simplex", [0.5, 0.4], "x[1] is not a simplex: its sum is 0.9, but must be 1."),
        ("unit_vector", [1, 1], "x[1] is not a unit vector: its sum of squares is 2, but must be 1."),
        ("sum_to_zero_matrix", [[1, -1], [1, -1]], "The sum of column 1 of x[1] is 2, but must be 0."),
        ("row_stochastic_matrix", [[1, 0], [1, 1]], "Row 2 of x[1] is not a simplex: its sum is 2, but must be 1."),
        ("cholesky_factor_cov", [[1, 2], [0, 1]], "x[1] is not lower triangular: element [1,2] is 2."),
        ("corr_matrix", [[1, 0], [0, 2]], "x[1] is not a correlation matrix: element [2,2] is 2, but must be 1."),
        ("cov_matrix", [[1, 2], [2, 1]], "x[1] is not positive definite, from its row and column 2 on."),
    ],
)
def test_check_names_the_fault(type_name, value, message):
    with pytest.raises(EvaluationError) as raised:
        CALLS.run(CHECKS[type_name], np.array([value], float))
    assert str(raised.value) == message


def test_a_correlation_factor_keeps_a_positive_diagonal_far_out():
    (value, jacobian, back), _, [gradient, _] = CALLS.run(ROUND_TRIPS["cholesky_factor_corr"], [30.0, -30.0], 2)
    np.testing.assert_allclose(value[:, 1, 1], 1 / np.cosh(30))
    np.testing.assert_allclose([jacobian, *back], [-4 * np.log(np.cosh(30)), 30, -30])
    assert np.isfinite(gradient).all()


BOUNDED = CALLS.add("lower_upper_bound_jacobian", "vector, vector, vector")
UNBOUNDED = CALLS.add("lower_upper_bound_unconstrain", "vector, vector, vector")
AFFINE = CALLS.add("offset_multiplier_jacobian", "array[] vector, real, array[] vector")
SIMPLEX = CALLS.add("simplex_constrain", "vector")
COVARIANCE = CALLS.add("cov_matrix_jacobian", "vector, int")


def test_bounds_may_be_infinite_element_by_element():
    y, lower, upper = np.array([0.0, 2.0, -3, 0.3, 0.4, 0.5]), [-1, 0, 1, 2, -INF, -INF], [3, 1, 2, INF, 5, INF]
    p = special.expit(y[:3])
    x = np.array([4 * p[0] - 1, p[1], 1 + p[2], 2 + np.exp(0.3), 5 - np.exp(0.4), 0.5])
    CALLS.check(BOUNDED, [y, np.array(lower), np.array(upper)], (x, np.log(4 * np.prod(p * (1 - p))) + 0.7))
    CALLS.check(UNBOUNDED, [x, lower, upper], y, smooth=False)


def test_bounds_are_checked():
    with pytest.raises(EvaluationError, match=r"^The lower bound of a\[1\] is 2, but must be below its upper bound, 2"):
        CALLS.run(BOUNDED, [0.0], [2.0], [2.0])
    with pytest.raises(EvaluationError, match=r"^a\[2\] is 7, but must be at most 5\.$"):
        CALLS.run(UNBOUNDED, [1, 7], [0, 0], [5, 5])
    with pytest.raises(EvaluationError, match=r"^a needs size 2, but the size of its lower bound is 1\.$"):
        CALLS.run(BOUNDED, [1, 7], [0], [5, 5])


def test_transforms_as_functions():
    y, scale = random.normal(size=(2, 3)), random.uniform(1, 2, (2, 3))
    CALLS.check(AFFINE, [y, 4.0, scale], (4 + scale * y, np.log(scale).sum()))
    CALLS.check(SIMPLEX, [np.zeros(3)], np.full(4, 0.25))
    CALLS.check(COVARIANCE, [np.array([0, 2.0, 0]), 2], ([[1, 2], [2, 5]], 2 * np.log(2)))
    with pytest.raises(EvaluationError, match="a has 2 elements, but that matrix needs 3"):
        CALLS.run(COVARIANCE, [0.0, 0.0], 2)
