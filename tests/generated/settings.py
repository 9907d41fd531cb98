"""The ways in which jigo can compile one program. None may change a result beyond rounding."""

import ctypes
import os
from contextlib import ExitStack
from unittest import mock

import numpy as np

import jigo
from jigo.compiler.options import OPTIMISATIONS
from jigo.compiler.runtime.context import Context

DEFAULT, PLAIN = "", "JIGO_DISABLE=all"
# Only large data would lead to these two, so their thresholds are lowered.
SHARDED, SMALL_BLOCKS = "three shards", "small blocks of rows"
CONSTANT_SIZES = "constant sizes"  # as if the program wrote them as numbers
_ROTATION = [PLAIN, "JIGO_CPU=avx2", SHARDED, PLAIN, "JIGO_CPU=baseline", SHARDED]
_ROTATION += [f"JIGO_DISABLE={name}" for name in OPTIMISATIONS]


def setting_for(seed):
    """Two programs in five are compiled a second time, in another way. Multiples of 5 are regressions."""
    if seed % 5 == 2:
        return _ROTATION[seed // 5 % len(_ROTATION)]
    return {3: CONSTANT_SIZES, 5: SMALL_BLOCKS}.get(seed % 10, DEFAULT)


def applied(setting):
    stack, environment = ExitStack(), {"JIGO_DISABLE": "", "JIGO_CPU": ""}
    if setting == SHARDED:
        stack.enter_context(mock.patch("jigo.model.density.shard_count", return_value=3))
    elif setting == SMALL_BLOCKS:
        stack.enter_context(mock.patch("jigo.compiler.passes.row_table.BLOCK", 1))
        stack.enter_context(mock.patch("jigo.compiler.runtime.store.recall", return_value=None))
    elif setting == CONSTANT_SIZES:
        stack.enter_context(mock.patch("jigo.lowering.table.LARGEST_CONSTANT", 1000))
    elif setting:
        environment.update([setting.split("=")])
    stack.enter_context(mock.patch.dict(os.environ, environment))
    return stack


def bind(code, data):
    """The density, and the function that gives its value and gradient as a sampler would get them."""
    density = jigo.Model(code=code).bind(data)
    native, context = density.shared(cores=1, chains=1).native, Context()
    entry = ctypes.CFUNCTYPE(ctypes.c_int64, *[ctypes.c_void_p] * 6)(native.address)

    def evaluate(q):
        gradient, out = np.empty(density.dim), np.empty(len(native.weights) + 1)
        arrays = native.weights, q, gradient, out
        if status := entry(context.address, native.state, *(array.ctypes.data for array in arrays)):
            raise context.failure(status)
        return out[0], gradient

    return density, evaluate
