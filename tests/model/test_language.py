"""Jumps, recursion, tuples and messages, against the same computation in NumPy."""

import math

import numpy as np
import pytest

from jigo.compiler.runtime.context import RejectedError
from jigo.data import gather
from jigo.messages.errors import EvaluationError
from jigo.model.compiled import CompiledModel
from jigo.model.density import Density
from jigo.model.given import unconstrain


def bind(code, data=None, seed=1):
    model = CompiledModel(code)
    return Density.of(model, gather(model.declared, data or {}), seed)


def assert_density(density, expected, count=8):
    for q in np.random.default_rng(2).uniform(-1, 1, (count, density.dim)):
        value, gradient = density.log_density_gradient(q)
        slopes = [(expected(q + step) - expected(q - step)) / 2e-6 for step in 1e-6 * np.eye(len(q))]
        assert value == pytest.approx(expected(q), rel=1e-12, abs=1e-12)
        assert gradient == pytest.approx(slopes, rel=1e-6, abs=1e-7)


def test_jumps_that_depend_on_parameters():
    density = bind("""
        functions {
          real first_above(vector v, real level) {
            for (i in 1:rows(v)) if (v[i] > level) return v[i] * i;
            return -level;
          }
          vector first_heavy(matrix m, real level) {
            for (j in 1:cols(m)) {
              vector[rows(m)] squares = square(m[:, j]);
              if (sum(squares) > level) return squares;
            }
            return m[:, 1];
          }
        }
        parameters { vector[4] x; matrix[2, 3] m; }
        model {
          vector[2] heavy = first_heavy(m, 0.7);
          vector[2] other = first_heavy(2 * m, 3.5);
          target += first_above(x, 0.4) + heavy[1] * other[2] + heavy[2];
          for (value in x) {
            if (value < -0.5) continue;
            if (value > 0.7) break;
            target += value ^ 3;
          }
        }
    """)

    def expected(q):
        def first_heavy(m, level):
            return next((column**2 for column in m.T if column @ column > level), m[:, 0])

        x, m = q[:4], q[4:].reshape(3, 2).T
        heavy, other = first_heavy(m, 0.7), first_heavy(2 * m, 3.5)
        total = next((v * (i + 1) for i, v in enumerate(x) if v > 0.4), -0.4) + heavy[0] * other[1] + heavy[1]
        stop = next((i for i, v in enumerate(x) if v > 0.7), 4)
        return total + sum(v**3 for v in x[:stop] if v >= -0.5)

    assert_density(density, expected, 20)


def test_recursion():
    density = bind("""
        functions {
          int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
          real horner(vector c, real x) {
            if (rows(c) == 0) return 0;
            return c[1] + x * horner(c[2:], x);
          }
          matrix raised(matrix m, int n) {
            if (n == 1) return m;
            return m * raised(m, n - 1);
          }
          tuple(array[] int, real) countdown(int n, real x) {
            if (n == 0) return ({0}, x);
            tuple(array[n] int, real) rest = countdown(n - 1, x);
            return (append_array({n}, rest.1), sin(rest.2));
          }
          void walk_lp(vector v) {
            if (rows(v) == 0) return;
            target += -rows(v) * square(v[1]);
            walk_lp(v[2:]);
          }
        }
        parameters { vector[3] c; real x; matrix[2, 2] m; }
        model {
          tuple(array[4] int, real) down = countdown(3, x);
          target += fibonacci(10) * x + horner(c, x) + raised(m, 3)[1, 2] + down.1[2] * down.2;
          walk_lp(c);
        }
    """)

    def expected(q):
        c, x, m = q[:3], q[3], q[4:].reshape(2, 2).T
        sines = math.sin(math.sin(math.sin(x)))
        return 55 * x + np.polyval(c[::-1], x) + (m @ m @ m)[0, 1] + 2 * sines - c**2 @ [3, 2, 1]

    assert_density(density, expected)


def test_tuples():
    density = bind(
        """
        functions {
          tuple(real, vector) split(vector v) { return (v[1], v[2:]); }
        }
        data { array[2] tuple(int, vector[2]) given; }
        transformed data { tuple(real, tuple(int, real)) nest = (given[2].1, (3, given[1].2[2])); }
        parameters {
          real first;
          array[2] tuple(real<lower=0>, vector[2]) pairs;
          tuple(simplex[2], real) last;
        }
        transformed parameters {
          array[2] tuple(real, vector[2]) swapped = pairs[{2, 1}];
          real a = first, b = last.2;
          swapped[1].2[2] = nest.2.2;
          (a, b) = (b, a);
        }
        model {
          real head;
          vector[1] rest;
          (head, rest) = split(pairs[2].2 .* given[2].2);
          target += head + 2 * rest[1] + nest.1 * swapped[1].1 + swapped[1].2[2] * swapped[2].2[1] + 3 * a + 4 * b;
          for (pair in pairs) target += pair.1 * pair.2[1];
        }
        """,
        {"given": [{"1": 4, "2": [1, 2]}, {"1": 5, "2": [3, 7]}]},
    )

    def expected(q):
        first, (u, v), free, last = q[0], q[1:7].reshape(2, 3), q[7], q[8]
        share = 1 / (1 + math.exp(-math.sqrt(2) * free))
        jacobian = u[0] + v[0] + math.log(share * (1 - share)) + math.log(2) / 2
        loop = math.exp(u[0]) * u[1] + math.exp(v[0]) * v[1]
        return 3 * v[1] + 14 * v[2] + 5 * math.exp(v[0]) + 2 * u[1] + 3 * last + 4 * first + loop + jacobian

    assert_density(density, expected)
    q = np.arange(9) / 10
    values = density.constrain(q)
    assert list(values)[:6] == ["first", "pairs.1", "pairs.2", "last.1", "last.2", "swapped.1"]
    assert values["swapped.2"].tolist() == [[0.5, 2], [0.2, 0.3]]
    assert density.outputs[2].free.tolist() == [2, 3, 5, 6]
    assert unconstrain(density, values) == pytest.approx(q)


def test_messages(capsys):
    density = bind("""
        transformed data {
          print("m = ", [[1, 2.5, 3], [4, 5, 6]], " ", {(1, [0.5]'), (2, [1e-8]')}, " ", 7, " ", {{1, 2}});
        }
        parameters { vector[2] x; }
        model {
          if (x[1] > 1) reject("x[1] is ", x[1]);
          if (x[2] > 1) reject("x is ", x);
          if (x[1] < -1) fatal_error("no way back");
        }
    """)
    assert capsys.readouterr() == ("", "m = [[1,2.5,3],[4,5,6]] [(1,[0.5]),(2,[1e-08])] 7 [[1,2]]\n")
    with pytest.raises(RejectedError, match=r"(?s)^x\[1\] is 1.5\n.*line 7"):
        density.log_density([1.5, 0])
    with pytest.raises(RejectedError, match=r"(?s)^x is \[0,2\]\n.*line 8"):
        density.log_density([0, 2])
    assert density.log_densities([[0, 2], [0, 0], [3, 0]]).tolist() == [-math.inf, 0, -math.inf]
    with pytest.raises(EvaluationError, match="no way back") as caught:
        density.log_densities([[0, 2], [-2, 0]])
    assert not isinstance(caught.value, RejectedError)
