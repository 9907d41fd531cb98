"""Saved fits: netCDF files with ArviZ's groups, and a group of our own that holds the rest as JSON and numbers."""

from __future__ import annotations

import io
import json
import math
import os
import zlib
from collections.abc import Mapping
from typing import Any, NamedTuple

import h5netcdf
import h5py
import numpy as np

from jigo.data import Data, Origin
from jigo.data.times import time_axes
from jigo.marginals.storage import rebuild
from jigo.messages import results as say
from jigo.messages.errors import StorageError
from jigo.messages.text import Text
from jigo.posterior.groups import Group, group_of, make_groups, stored_name
from jigo.posterior.posterior import Draws, Posterior
from jigo.posterior.statistics import SamplerStats
from jigo.posterior.variables import Variable
from jigo.posterior.writing import File, as_path, destination, write_atomically

FORMAT = 1
_HDF5 = b"\x89HDF\r\n\x1a\n"
# HDF5 ignores bytes past its own end and checks few of its own, so a checksum of the whole file follows this mark.
_CHECKSUM_MARK = b"jigo-crc32:"


class Saved(NamedTuple):
    """`context` is whatever else the fit needs, such as its source: JSON values, Texts and arrays."""

    posterior: Posterior
    data: Data
    context: dict[str, Any]


def save(file: File, saved: Saved, attributes: Mapping[str, str]) -> None:
    """Blocks too large to hold in memory are left out; their draws can be made again from those of the parameters."""
    destination(file, "fit")
    posterior, data, context = saved
    groups, pool = make_groups(posterior, data, posterior.affordable), bytearray()
    record = {
        "context": context,
        "variables": [vars(variable) for variable in posterior.variables.values()],
        "stored": [variable.name for variable in posterior.affordable],
        "exact": {name: marginal.to_plain() for name, marginal in posterior.exact.items()},
        "stats": posterior.stats.recorded(),
        "posterior": {
            "method": posterior.method,
            "unconstrained": posterior.unconstrained,
            "seed": posterior.seed,
            "settings": posterior.settings,
            "log_evidence": posterior.log_evidence,
            "details": posterior.details,
            "warnings": posterior.method_warnings,
        },
        "data": list(data),
        "labels": data.labels,
        "dropped": data.dropped,
        "notes": data.notes,
        "times": time_axes(data.spare),
        "origins": {name: vars(origin) for name, origin in data.origins.items()},
    }
    text = json.dumps(_encode(record, pool)).encode()
    groups["jigo"] = {
        "record": (("record_bytes",), np.frombuffer(text, np.uint8)),
        "arrays": (("array_bytes",), np.frombuffer(pool, np.uint8)),
    }
    # HDF5 can crash the process when the disk fills under it, so it only ever writes to memory.
    with h5netcdf.File(image := io.BytesIO(), "w") as root:
        root.attrs.update({**attributes, "jigo_format": FORMAT})
        for title, group in groups.items():
            _write_group(root.create_group(title), group)
    content = image.getbuffer()
    write_atomically({file: [content, _CHECKSUM_MARK, zlib.crc32(content).to_bytes(4)]})


def _write_group(target: Any, group: Group) -> None:
    target.dimensions = {
        name: length for names, values in group.values() for name, length in zip(names, values.shape, strict=True)
    }
    for name, (dimensions, values) in group.items():
        if values.dtype == object:
            labels = [label.replace("\0", " ").encode(errors="replace").decode() for label in values]
            target.create_variable(name, dimensions, h5py.string_dtype(), data=np.array(labels, dtype=object))
        elif values.dtype == bool:
            target.create_variable(name, dimensions, data=values.astype(np.int8)).attrs["dtype"] = "bool"
        else:
            target.create_variable(name, dimensions, values.dtype, data=values if values.size else None)


def load(file: File) -> Saved:
    """Draws that were left out for their size are missing; see `Posterior.supply`."""
    try:
        with open(as_path(file), "rb") as stream:
            content = stream.read(len(_HDF5))
            if content == _HDF5:
                stream.seek(0)
                content = stream.read()
    except OSError as error:
        raise StorageError(say.CANNOT_READ(file=file, reason=error.strerror)) from None
    damaged = StorageError(say.DAMAGED(file=file))
    if not content.startswith(_HDF5):
        raise damaged if _HDF5.startswith(content) else StorageError(say.NOT_NETCDF(file=file))
    end = len(content) - len(_CHECKSUM_MARK) - 4
    if content[end:-4] == _CHECKSUM_MARK and zlib.crc32(memoryview(content)[:end]).to_bytes(4) != content[-4:]:
        raise damaged
    try:
        with h5py.File(io.BytesIO(content), "r") as root:
            if "jigo_format" not in root.attrs:
                raise StorageError(say.NOT_OURS(file=file))
            if (version := np.asarray(root.attrs["jigo_format"]).item()) > FORMAT:
                raise StorageError(say.NEWER_FORMAT(file=file, version=version, ours=FORMAT))
            return _read(root)
    except (OSError, LookupError, ValueError, TypeError, AttributeError, RuntimeError):
        raise damaged from None


def _read(root: h5py.File) -> Saved:
    def values(group: str, name: str) -> np.ndarray:
        stored = root[group][stored_name(name)]
        if stored.dtype.kind not in "biuf" or stored.external or stored.is_virtual:
            raise TypeError(name)
        return np.asarray(stored[...])

    pool = values("jigo", "arrays")
    record = json.loads(values("jigo", "record").tobytes(), object_hook=lambda item: _decode(item, pool))
    variables = [Variable(**fields) for fields in record["variables"]]
    draws: dict[str, Draws] = {}
    for variable in variables:
        if variable.name in record["stored"]:
            draws[variable.name] = stored = values(group_of(variable), variable.name)
            if stored.shape[2:] != variable.shape:
                raise ValueError(variable.name)
    posterior = Posterior(
        variables=variables,
        draws=draws,
        exact={name: rebuild(*plain) for name, plain in record["exact"].items()},
        stats=SamplerStats(**record["stats"]),
        **record["posterior"],
    )
    arrays = {name: values("constant_data", name) for name in record["data"]}
    origins = {name: Origin(**fields) for name, fields in record["origins"].items()}
    others = record.get("dropped", 0), record.get("notes", ()), record.get("times", {})  # the first files lack them
    return Saved(posterior, Data(arrays, record["labels"], origins, *others), record["context"])


def _encode(value: Any, pool: bytearray) -> Any:
    """JSON, in which each object has one key that names its kind. The bytes of arrays go to `pool`."""
    if isinstance(value, Text):
        return {"text": [str(value), value.ja]}
    if isinstance(value, np.ndarray):
        place = {"array": [value.dtype.str, value.shape, len(pool)]}
        pool += value.tobytes()
        return place
    if isinstance(value, range):
        return {"range": [value.start, value.stop, value.step]}
    if isinstance(value, Mapping):
        return {"mapping": [[_encode(key, pool), _encode(item, pool)] for key, item in value.items()]}
    if isinstance(value, list | tuple):
        items = [_encode(item, pool) for item in value]
        return items if isinstance(value, list) else {"tuple": items}
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.item() if isinstance(value, np.generic) else value


def _decode(item: dict[str, Any], pool: np.ndarray) -> Any:
    ((kind, parts),) = item.items()
    if kind == "array":
        dtype, shape, offset = parts
        return np.frombuffer(pool, dtype, math.prod(shape), offset).reshape(shape).copy()
    if kind == "text":
        return Text(*parts)
    return range(*parts) if kind == "range" else {"mapping": dict, "tuple": tuple}[kind](parts)
