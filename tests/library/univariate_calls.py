"""Built-ins compiled into one loop over many points, and their comparison with mpmath."""

import numpy as np
from mpmath import mp

from jigo.compiler.dsl import INT as INTEGER
from jigo.compiler.dsl import REALS, Objective, loop, real, to_int, trace
from jigo.compiler.pipeline import compile_function
from jigo.compiler.runtime.context import Context
from jigo.library import registry
from jigo.library.arguments import calling
from jigo.library.types import INT, REAL


def call(name, kinds, values):
    """The built-in on staged reals; `kinds` has an i for each int argument and an r for each real one."""
    found = registry.resolve(name, [INT if kind == "i" else REAL for kind in kinds])
    with calling(name, "abcde"):
        return found.implementation(*(to_int(x) if kind == "i" else x for kind, x in zip(kinds, values, strict=False)))


class Compiled:
    """Several built-ins, each given as (name, kinds), in one piece of machine code with gradients."""

    def __init__(self, calls, gradients=True):
        self.calls = list(calls)

        def body(x, gradient, out, which, count):
            objective = Objective()
            for number, (name, kinds) in enumerate(self.calls):

                def point(i, name=name, kinds=kinds):
                    value = real(call(name, kinds, [x[k * count + i] for k in range(len(kinds))]))
                    out[i] = value
                    if gradients:
                        objective.add(value)

                loop(count * to_int(which == number), point)

        function = trace("points", body, [REALS, REALS, REALS, INTEGER, INTEGER])
        self.native = compile_function(function, wrt={0: 1} if gradients else None)
        self.context = Context(np.random.PCG64(20240607))

    def __call__(self, name, points):
        """The values, and a row of partial derivatives for each point."""
        x = np.array(np.transpose(points), float, order="C")
        gradient, out = np.zeros_like(x), np.zeros(len(points))
        which = next(k for k, one in enumerate(self.calls) if name in (one, one[0]))
        self.native(self.context, x, gradient, out, which, len(points))
        return out, gradient.T


def exact(function, point, kinds):
    """Arrays of the function's values and, by central differences at high precision, its partial derivatives."""
    point = [mp.mpf(x) for x in point]
    with mp.workdps(70):
        values = np.atleast_1d(function(*point))
        slopes = np.zeros((len(values), len(point)))
        for k in (k for k, kind in enumerate(kinds) if kind == "r"):
            step = mp.mpf(1e-20) * (abs(point[k]) or 1e-5)
            up, down = (np.atleast_1d(function(*point[:k], point[k] + h, *point[k + 1 :])) for h in (step, -step))
            slopes[:, k] = (up - down) / (2 * step)
    return values.astype(float), slopes


def disagreements(label, point, got, expected, floor):
    """Texts for a value or slopes that miss. Slopes are judged by log of each argument, as a sampler meets them."""
    (value, slopes), (true_value, true_slopes) = got, expected
    if not (value == true_value or abs(value - true_value) <= 2e-11 * abs(true_value) + floor):
        yield f"{label}{point} is {value!r}, not {true_value!r}"
    sizes = np.where(np.array(point) == 0, 1.0, np.abs(np.array(point, float)))
    allowed = 1e-9 * np.abs(true_slopes) + (floor + 1e-12 * min(abs(true_value), 1e2)) / sizes
    if not np.all(np.abs(slopes - true_slopes) <= allowed):
        yield f"{label}{point} has slopes {slopes.tolist()}, not {true_slopes.tolist()}"
