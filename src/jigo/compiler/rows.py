"""Shortening a loop's table of rows, without changing the sum that the loop computes; see compress.py."""

from __future__ import annotations

from enum import IntEnum

import numpy as np

from jigo.compiler.context import Context, array_at

_FEWEST_ROWS = 24  # below this, the loop is a few vector steps anyway
_BLOCK = 2**21  # numbers handled at once, which bounds the temporary memory
_WORTHWHILE = 0.7
_REGULAR = 1.3
# A stand-in row is rounded relative to its mean, which must leave its spread right to about 1e-11.
_FURTHEST_MEAN = 1e5


class Role(IntEnum):
    """How a loop uses a column."""

    KEY = 0  # in any way, so only equal values may merge
    LINEAR = 1
    QUADRATIC = 2
    LABEL = 3  # only in messages


def compress_rows(context: Context, table_address: int, rows: int, roles_address: int, width: int) -> None:
    """Shorten a table of `width` contiguous columns in place, and put each row's weight in column 0.

    `roles` has a slot for each column, and one more. The first receives the number of rows left, and the last the
    distance between columns.
    """
    slots = array_at(roles_address, width + 1, np.int64)
    roles = slots[:width].copy()
    roles[0] = Role.LABEL
    memory = array_at(table_address, rows * width)
    table = memory.reshape(width, rows)
    table[0] = 1.0
    kept = _shorten(table, roles)
    stride = rows
    if kept < rows:
        stride = min(kept + -kept % 8, rows)
        for column in range(1, width):
            memory[column * stride :][:kept] = table[column, :kept].copy()
    slots[0], slots[width] = kept, stride


def _shorten(table: np.ndarray, roles: np.ndarray) -> int:
    """Merge block by block, and then the results, while that pays. Gives the number of rows now at the front."""
    width, rows = table.shape
    step = max(_BLOCK // width, 8 * width)
    while rows >= _FEWEST_ROWS:
        kept = 0
        for start in range(0, rows, step):
            block = table[:, start : min(start + step, rows)]
            merged = _merge(block, roles)
            if merged is None and not start:
                return rows
            merged = block.copy() if merged is None else merged
            table[:, kept : kept + merged.shape[1]] = merged
            kept += merged.shape[1]
        if rows <= step:
            return kept
        rows = kept
    return rows


def _merge(block: np.ndarray, roles: np.ndarray) -> np.ndarray | None:
    """Fewer rows with the same weight, means and covariances in each group of equal keys; None if hardly fewer."""
    rows = block.shape[1]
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
    # If nearly every group needs all its stand-ins, each gets them, so that the keys come in unbroken runs.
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
        piece = _stand_ins(groups, moments, quadratic)
        if piece is None:
            return None
        result[:, :, chosen] = piece.transpose(0, 2, 1)
    return np.concatenate([result[:, :, large].reshape(len(block), -1), block[:, np.repeat(~large, sizes)]], axis=1)


def _stand_ins(groups: np.ndarray, moments: np.ndarray, quadratic: np.ndarray) -> np.ndarray | None:
    """For (columns, groups, rows) values: the vertices of a simplex with each group's mean and covariance."""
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
    k = np.arange(1, rank + 1)[:, None]
    vertex = np.arange(rank + 1)
    return np.where(vertex < k, 1.0, np.where(vertex == k, -k, 0.0)) * np.sqrt((rank + 1) / (k * (k + 1)))
