"""Shortening a loop's table of rows, without changing the sum that the loop computes; see compress.py."""

from __future__ import annotations

from enum import IntEnum
from typing import TypeVar

import numpy as np

from jigo.compiler.helmert import helmert
from jigo.compiler.kernels.values import Integer
from jigo.compiler.runtime.context import Context, array_at

_Count = TypeVar("_Count", int, Integer)
_FEWEST_ROWS = 24  # below this, the loop is a few vector steps anyway
BLOCK = 2**20  # numbers handled at once, which bounds the temporary memory
_WORTHWHILE = 0.7  # the largest share of the rows that may remain, since each then costs a weight as well
_REGULAR = 1.3  # how many times more rows we accept for the sake of groups that are all of one size
# A sigma point is rounded relative to its mean, which must leave its spread right to about 1e-11.
_FURTHEST_MEAN = 1e5


class Role(IntEnum):
    """How a loop uses a column."""

    KEY = 0  # in any way, so only equal values may merge
    LINEAR = 1
    QUADRATIC = 2
    LABEL = 3  # only in messages


def take_rows(context: Context, address: int, rows: int, capacity: int, roles_address: int, width: int) -> None:
    """Take the first rows of a block of `width` columns, and clear it. If the first block will not shrink, give up."""
    pieces = context.notes.setdefault(address, [])
    if pieces is None or not rows:
        return
    block = array_at(address, width * capacity).reshape(width, capacity)[:, :rows]
    block[0] = 1.0
    merged = _merge(block, array_at(roles_address, width, np.int64))
    if merged is None and not pieces:
        context.notes[address] = None
    else:
        pieces.append(block.copy() if merged is None else merged)
        block[:] = 0


def finish_rows(context: Context, address: int, roles_address: int, width: int, result_address: int) -> None:
    """Write the number of rows, or 0 to decline, and the address of their columns; weights come first."""
    pieces, table = context.notes.pop(address), np.empty((width, 0))
    if pieces:
        table = np.concatenate(pieces, axis=1)
        merged = _merge(table, array_at(roles_address, width, np.int64)) if len(pieces) > 1 else None
        table = table if merged is None else merged
    rows = table.shape[1]
    memory = context.notes[object()] = np.empty(width * padded(rows) + 8)
    aligned = memory[-memory.ctypes.data // 8 % 8 :][: width * padded(rows)]
    aligned.reshape(width, padded(rows))[:, :rows] = table
    array_at(result_address, 2, np.int64)[:] = rows, aligned.ctypes.data


def padded(rows: _Count) -> _Count:
    """The distance between columns, each of which starts a cache line."""
    return (rows + 7) & -8


def _merge(block: np.ndarray, roles: np.ndarray) -> np.ndarray | None:
    """Fewer rows with the same weight, means and covariances in each group of equal keys; None if hardly fewer."""
    rows = block.shape[1]
    if rows < _FEWEST_ROWS:
        return None
    keys = block[roles == Role.KEY].view(np.int64)
    order = np.lexsort(keys) if len(keys) else np.arange(rows)
    keys = keys[:, order]
    starts = np.flatnonzero(np.r_[True, (keys[:, 1:] != keys[:, :-1]).any(axis=0)])
    sizes = np.diff(starts, append=rows)
    quadratic, moments = roles == Role.QUADRATIC, (roles == Role.QUADRATIC) | (roles == Role.LINEAR)
    points = int(quadratic.sum()) + 1
    if np.minimum(sizes, points).sum() > _WORTHWHILE * rows or not np.isfinite(block[moments]).all():
        return None
    if len(keys):
        block = block[:, order]
    # If nearly every group needs all its sigma points, each gets them, so that the keys come in unbroken runs.
    large = (sizes > points) | (points * len(sizes) < _REGULAR * np.minimum(sizes, points).sum())
    result = np.empty((len(block), points, len(sizes)))
    # Groups of like size are padded with rows of no weight, and handled together.
    classes = np.frexp(np.maximum(sizes, points))[1]
    for size_class in np.flatnonzero(np.bincount(classes[large])):
        chosen = large & (classes == size_class)
        steps = np.arange(max(sizes[chosen].max(), points))
        present = steps < sizes[chosen, None]
        groups = block[:, starts[chosen, None] + steps * present]
        groups[0] *= present
        piece = _sigma_points(groups, moments, quadratic)
        if piece is None:
            return None
        result[:, :, chosen] = piece.transpose(0, 2, 1)
    return np.concatenate([result[:, :, large].reshape(len(block), -1), block[:, np.repeat(~large, sizes)]], axis=1)


def _sigma_points(groups: np.ndarray, moments: np.ndarray, quadratic: np.ndarray) -> np.ndarray | None:
    """For (columns, groups, rows) values: the vertices of a simplex with each group's mean and covariance.

    They are mean + R' v for the vertices v of a regular simplex, where R'R is the covariance: the simplex sigma points
    of Julier (2003), "The spherical simplex unscented transformation".
    """
    rank = int(quadratic.sum())
    weight = groups[0].sum(axis=1)
    share = groups[0] / weight[:, None]
    result = np.repeat(groups[:, :, :1], rank + 1, axis=2)
    result[0] = weight[:, None] / (rank + 1)
    offsets = groups[moments] - groups[moments, :, :1]  # so that a constant column stays exact
    mean = np.einsum("cgr,gr->cg", offsets, share)[:, :, None]
    result[moments] += mean
    if rank:
        centred = (offsets - mean)[quadratic[moments]] * np.sqrt(share)
        root = np.linalg.qr(centred.transpose(1, 2, 0), mode="r")  # root' root is the covariance
        spread = np.sqrt(np.einsum("grc,grc->cg", root, root))
        if ((np.abs(result[quadratic, :, 0]) > _FURTHEST_MEAN * spread) & (spread > 0)).any():
            return None
        result[quadratic] += np.einsum("grc,rv->cgv", root, _simplex(rank))
    return result


def _simplex(rank: int) -> np.ndarray:
    """rank + 1 points, as columns, with mean zero and covariance one: the rows of Helmert's matrix, scaled."""
    return helmert(rank + 1) * np.sqrt(rank + 1)
