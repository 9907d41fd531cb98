"""Runs built-ins on NumPy arrays without a Stan program. Many calls share one compilation."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from jigo.compiler.dsl import INT, INTS, REAL, REALS, Cell, Objective, branch, real, stop_gradient, trace
from jigo.compiler.pipeline import compile_function
from jigo.compiler.runtime.context import Context
from jigo.library import arguments, registry
from jigo.library.signatures import match_signature
from jigo.library.tensor import MATRIX, SCALAR, Packed, Record, Tensor

SLOTS = 5  # for each argument and result: where it starts, then its sizes
ROOM = 250_000


class Call(NamedTuple):
    """A built-in's name, or a staged function, with its argument types; `shapes` makes their sizes constants."""

    function: object
    signature: str
    shapes: tuple | None = None

    @property
    def types(self):
        parts = [part.replace(";", ",") for part in self.signature.replace("[,", "[;").split(", ")]
        return [match_signature(f"-> {part}", ()).result for part in parts]


def kind_of(type):
    return SCALAR if type.base in ("int", "real") else type.base


def to_storage(array, kind):
    return (np.swapaxes(array, -1, -2) if kind == MATRIX else array).ravel()


def from_storage(flat, shape, kind):
    if kind == MATRIX:
        return np.swapaxes(flat.reshape(*shape[:-2], shape[-1], shape[-2]), -1, -2)
    return flat.reshape(shape)


class Calls:
    """The results of each call, and the gradient of a fixed random combination of them."""

    def __init__(self):
        self.calls = []
        self.layouts = {}
        self.weights = np.random.default_rng(0).normal(size=ROOM)

    def add(self, function, signature, shapes=None):
        if (call := Call(function, signature, shapes)) not in self.calls:
            self.calls.append(call)
        return call

    @cached_property
    def native(self):
        types = [REALS, REALS, INTS, INTS, REALS, REALS, INTS, INT]
        return compile_function(trace("calls", self._body, types), wrt={0: 1})

    def _body(self, reals, gradient, integers, table, weights, out, out_table, chosen):
        objective = Objective()

        def argument(call, position, type):
            buffer = (integers if type.base == "int" else reals).view(table[SLOTS * position])
            shape = [table[SLOTS * position + 1 + axis] for axis in range(type.ndim)]
            return (
                Packed(kind_of(type), call.shapes[position] if call.shapes else shape, buffer) if shape else buffer[0]
            )

        def run(call):
            given, jacobian = [argument(call, *pair) for pair in enumerate(call.types)], Cell(0.0)
            named = isinstance(call.function, str)
            function = registry.resolve(call.function, call.types).implementation if named else call.function
            texts = [arguments.Written(letter, [letter, ""]) for letter in "abcdef"]  # in parts, as `y[n]` is
            with arguments.calling(call.function if named else "", texts), arguments.jacobian_into(jacobian.add):
                result = function(*given)
            results = list(result.fields) if isinstance(result, Record) else [result]
            results += [jacobian.get()] if named and call.function.endswith("_jacobian") else []
            self.layouts[call], start = [], 0
            for position, value in enumerate(results):
                value = value if isinstance(value, Tensor) else Tensor(SCALAR, (), lambda value=value: value)
                self.layouts[call].append((value.kind, len(value.shape)))
                for slot, number in enumerate((start, *value.shape)):
                    out_table[SLOTS * position + slot] = number
                target = Packed(value.kind, value.shape, out.view(start))

                def put(*index, value=value, target=target, start=start):
                    element = real(value[index])
                    target[index] = stop_gradient(element)
                    objective.add(weights[start + target.position(*index)] * element)

                value.each(put)
                start = start + value.size

        for number, call in enumerate(self.calls):
            branch(chosen == number, lambda call=call: run(call))

    def run(self, call, *values):
        """The results, their weighted sum, and its gradient for each real argument."""
        pools, table = {INT: [], REAL: []}, np.zeros(SLOTS * 8, np.int64)
        cells = [INT if type.base == "int" else REAL for type in call.types]
        for position, (value, type, cell) in enumerate(zip(values, call.types, cells, strict=True)):
            slots = (sum(map(len, pools[cell])), *np.shape(value))
            table[SLOTS * position :][: len(slots)] = slots
            pools[cell].append(to_storage(np.asarray(value), kind_of(type)))
        reals = np.concatenate([*pools[REAL], [0.0]]).astype(float)
        integers = np.concatenate([*pools[INT], [0]]).astype(np.int64)
        gradient, out, out_table = np.zeros_like(reals), np.zeros(ROOM), np.zeros_like(table)
        self.native(Context(), reals, gradient, integers, table, self.weights, out, out_table, self.calls.index(call))

        def read(flat, table, position, kind, rank):
            start, *shape = table[SLOTS * position :][: rank + 1]
            return from_storage(flat[start : start + int(np.prod(shape))], shape, kind)

        results = [read(out, out_table, position, *layout) for position, layout in enumerate(self.layouts[call])]
        gradients = [
            read(gradient, table, position, kind_of(type), type.ndim) if cell == REAL else None
            for position, (type, cell) in enumerate(zip(call.types, cells, strict=True))
        ]
        with np.errstate(invalid="ignore"):
            return results, (out * self.weights).sum(), gradients

    def check(self, call, values, expected, smooth=True):
        """Compare the results with `expected`, and each argument's gradient with a central difference."""
        results, _, gradients = self.run(call, *values)
        for result, wanted in zip(results, expected if isinstance(expected, tuple) else [expected], strict=True):
            assert result.shape == np.shape(wanted)
            np.testing.assert_allclose(result, wanted, rtol=1e-9, atol=1e-10)
        if smooth:
            self.check_gradients(call, values, gradients)

    def check_gradients(self, call, values, gradients):
        random = np.random.default_rng(1)
        for position, (value, gradient) in enumerate(zip(values, gradients, strict=True)):
            if gradient is None:
                continue
            step = 1e-6 * random.normal(size=gradient.shape)
            if step.ndim == 2 and len(step) > 1 and np.array_equal(value, np.transpose(value)):
                step = step + step.T
            elif step.ndim == 2 and np.array_equal(value, np.tril(value)):
                step = np.tril(step)
            moved = ([*values[:position], value + sign * step, *values[position + 1 :]] for sign in (1, -1))
            above, below = (self.run(call, *one)[1] for one in moved)
            np.testing.assert_allclose((gradient * step).sum(), (above - below) / 2, rtol=1e-5, atol=1e-11)
