"""The data and parameters of generated programs. A name says all: `x_N_K` is an N by K matrix of real data."""

import re
import zlib

import numpy as np

# By prefix: the declaration for each number of sizes.
_REALS = {0: "real", 1: "vector[{}]", 2: "matrix[{}, {}]"}
_INTEGERS = {0: "int", 1: "array[{}] int", 2: "array[{}, {}] int"}
_INDICES = {2: "array[{}] int"}  # the second size is the one that they point into
DATA = {
    "x": _REALS,
    "z": _REALS,
    "y": {0: "real", 1: "array[{}] real", 2: "array[{}, {}] real"},
    "w": _REALS,  # positive
    "holed": _REALS,  # with NaN, infinity and exact zeros
    "bit": _INTEGERS,
    "count": _INTEGERS,  # 0 to 5
    "group": _INDICES,
    "maybe": _INDICES,  # 0 where it is missing
    "first": _INDICES,  # first[j]:last[j] are consecutive runs, some of them empty
    "last": _INDICES,
}
PARAMETERS = {
    "a": _REALS,
    "b": _REALS,
    "c": {0: "real<offset=a_, multiplier=2>", 1: "array[{}] real", 2: "array[{}] vector[{}]"},
    "s": {0: "real<lower=0>", 1: "vector<lower=0>[{}]"},
    "p": {0: "real<lower=0, upper=1>", 1: "vector<lower=0, upper=1>[{}]"},
    "above": {0: "real<lower=a_>", 1: "vector<lower=a_, upper=a_ + 2>[{}]"},
    "simplex": {1: "simplex[{}]", 2: "array[{}] simplex[{}]"},
    "ordered": {1: "ordered[{}]"},
    "unit": {1: "unit_vector[{}]"},
    "centred": {1: "sum_to_zero_vector[{}]"},
    "factor": {2: "cholesky_factor_corr[{}]"},
    "covariance": {2: "cov_matrix[{}]"},
}


def name_of(prefix, *sizes):
    return f"{prefix}_{'_'.join(sizes)}"


def _split(name):
    prefix, _, rest = name.partition("_")
    return prefix, rest.split("_") if rest else []


def _is_among(name, table):
    prefix, sizes = _split(name)
    return "_" in name and prefix in table and all(size.isupper() for size in sizes)


def is_data(name):
    return _is_among(name, DATA)


def is_parameter(name):
    return _is_among(name, PARAMETERS)


def declaration(name):
    if name.isupper():
        return f"int {name}"
    prefix, sizes = _split(name)
    return f"{(DATA | PARAMETERS)[prefix][len(sizes)].format(*sizes)} {name}"


def argument(name):
    """Its declaration as a function's argument."""
    arrays, base = re.match(r"(?:array\[(.*?)\] )?(\w+)", declaration(name)).groups()
    if base not in ("int", "real"):
        base = "matrix" if base in ("matrix", "cholesky_factor_corr", "cov_matrix") else "vector"
    return f"array[{',' * arrays.count(',')}] {base} {name}" if arrays else f"{base} {name}"


def shape_of(name, sizes):
    return [sizes[axis] for axis in _split(name)[1]]


def values(name, sizes, seed):
    """Every third data set is coarse, so that its rows repeat; and some columns are constant, sorted or sparse."""
    prefix, shape = _split(name)[0], shape_of(name, sizes)
    random = np.random.default_rng([seed, zlib.crc32(name.replace("first", "last").encode())])
    style = random.integers(8)
    if prefix in ("first", "last"):
        ends = np.sort(random.integers(0, shape[1] + 1, shape[0]))
        return ends if prefix == "last" else np.r_[0, ends][:-1] + 1
    if prefix in ("group", "maybe"):
        found = random.integers(prefix == "group", max(shape[1], prefix == "group") + 1, shape[0])
        return np.sort(found) if style < 3 else found
    if prefix in ("bit", "count"):
        return random.integers(0, 1 if style == 0 else 2 if prefix == "bit" else 6, shape)
    if prefix == "holed":
        return random.choice([np.nan, np.inf, 0, 0.4, -1.5, 0.7, 1.1], shape)
    found = random.uniform(0.3, 2, shape) if prefix == "w" else random.normal(size=shape)
    if found.size and (seed % 3 == 0 or style == 0):
        found = random.choice(found.ravel()[: 1 if style == 0 else 2], shape)
    return np.round(found * (random.random(shape) < 0.5) if style == 1 and prefix != "w" else found, 3)
