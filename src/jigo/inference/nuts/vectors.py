"""The sampler's passes over vectors. Each is a routine, which tells the compiler that its arguments do not overlap."""

from __future__ import annotations

import math

from jigo.compiler.dsl import Buffer, Integer, Scalar, from_bits, log, polynomial, random_bits, routine, sqrt
from jigo.inference.nuts.layout import ROWS

_GOLDEN = 0x9E3779B97F4A7C15
_SINE = [(-1) ** k / math.factorial(2 * k + 1) for k in range(11)]
_COSINE = [(-1) ** k / math.factorial(2 * k) for k in range(11)]


@routine
def copy(out: Buffer, x: Buffer) -> None:
    for i in range(out.size):
        out[i] = x[i]


@routine
def clear(out: Buffer) -> None:
    for i in range(out.size):
        out[i] = 0.0


@routine
def add_multiple(out: Buffer, factor: Scalar, x: Buffer) -> None:
    for i in range(out.size):
        out[i] += factor * x[i]


@routine
def dot(x: Buffer, y: Buffer) -> Scalar:
    result: Scalar = 0.0
    for i in range(x.size):
        result += x[i] * y[i]
    return result


@routine
def combine(out: Buffer, rows: Buffer, coefficients: Buffer, count: Integer, add: bool) -> None:
    """Write the sum of coefficients[j] * rows[j] to `out`, or add it."""
    size = out.size
    for i in range(size):
        total: Scalar = out[i] if add else 0.0
        for j in range(0, count, ROWS):
            total += _mix(rows.view(j * size + i), size, coefficients.view(j))
        out[i] = total


def _mix(column: Buffer, stride: Scalar, factors: Buffer) -> Scalar:
    a, b, c, d = (factors[k] for k in range(ROWS))
    return (a * column[0] + b * column[stride]) + (c * column[2 * stride] + d * column[3 * stride])


@routine
def project(out: Buffer, rows: Buffer, x: Buffer, count: Integer) -> None:
    """out[j] = rows[j] . x."""
    size = x.size
    for j in range(0, count, ROWS):
        a: Scalar
        b: Scalar
        c: Scalar
        d: Scalar
        a = b = c = d = 0.0
        for i in range(size):
            a += rows[j * size + i] * x[i]
            b += rows[(j + 1) * size + i] * x[i]
            c += rows[(j + 2) * size + i] * x[i]
            d += rows[(j + 3) * size + i] * x[i]
        out[j], out[j + 1], out[j + 2], out[j + 3] = a, b, c, d


def _uniform(counter: Integer) -> Scalar:
    """A real in (0, 1), by the SplitMix64 output function (Steele, Lea and Flood 2014)."""
    z = (counter ^ (counter >> 30)) * 0xBF58476D1CE4E5B9
    z = (z ^ (z >> 27)) * 0x94D049BB133111EB
    return from_bits(((z ^ (z >> 31)) >> 12) | (1023 << 52)) - (1 - 2.0**-53)


@routine
def draw_normals(first: Buffer, second: Buffer) -> None:
    """Fill two vectors of one size by Box and Muller's method. Hashing a counter, unlike a generator, vectorises."""
    key = random_bits()
    for i in range(first.size):
        counter = key + 2 * i * _GOLDEN
        radius = sqrt(-2 * log(_uniform(counter)))
        half = math.pi * (_uniform(counter + _GOLDEN) - 0.5)
        sine, cosine = half * polynomial(half * half, _SINE), polynomial(half * half, _COSINE)
        first[i] = radius * (2 * sine * cosine)
        second[i] = radius * (cosine * cosine - sine * sine)
