"""Nested JSON values and NumPy arrays, as a zip with a version number."""

from __future__ import annotations

import json
import math
import os
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from core import __version__, limits
from core.cancel import Cancelled, checkpoint
from core.data.text import opened
from core.errors import InputError, Refusal
from core.files.atomic import atomic_path
from core.files.project.checks import Damaged, expect

FORMAT = 1
_DESCRIPTION = "project.json"
_BYTES_AT_A_TIME = 4_000_000
_MOST_COMPRESSION = 200  # arrays are stored as they are; this leaves room for a user's re-zipping


def write(path: Path | str, description: Mapping[str, Any]) -> None:
    arrays: dict[int, tuple[str, NDArray[Any]]] = {}
    plain = _pack({"format": FORMAT, "written_by": __version__, **description}, arrays)
    text = json.dumps(plain, allow_nan=False, default=_between_records).encode()
    # What could not be opened again must not replace what can.
    _check_size(len(text), sum(array.nbytes + 128 for _, array in arrays.values()), str(path))
    with atomic_path(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        archive.writestr(_DESCRIPTION, text)
        for name, array in arrays.values():
            values = np.asarray(array, order="C")
            with archive.open(name, "w", force_zip64=True) as member:
                npy.write_array_header_1_0(member, npy.header_data_from_array_1_0(values))
                for stretch in _stretches(values):
                    member.write(stretch)


@contextmanager
def reading(path: Path | str) -> Iterator[dict[str, Any]]:
    """Yield the description. What goes wrong in the block is reported as damage to the file."""
    place = str(path)
    with opened(path) as file:
        is_zip, size = file.read(2) == b"PK", file.seek(0, os.SEEK_END)
        try:
            with zipfile.ZipFile(file) as archive:
                yield _read(archive, size, place)
        except (InputError, Cancelled, MemoryError):
            raise
        except Exception as error:  # zipfile, zlib, json and NumPy each have their own
            raise InputError(
                _cause(error, is_zip), "Open another copy, or a backup.", place=place
            ) from error


def _cause(error: Exception, is_zip: bool) -> str:
    if not is_zip:
        return "This is not a Chainwatch project, or its start is damaged."
    if isinstance(error, Damaged):
        return f"The project is damaged: {error}."
    if isinstance(error, KeyError):
        return "The project is damaged: a part of it is missing."
    if "not a zip file" in str(error):
        return "The project is cut short."
    return "The project is damaged: a part of it cannot be read."


def _read(archive: zipfile.ZipFile, file_size: int, place: str) -> dict[str, Any]:
    if _DESCRIPTION not in archive.namelist():
        raise InputError(
            "This zip file is not a Chainwatch project.", "Open a .chainwatch file.", place=place
        )
    members = archive.infolist()
    text_size = archive.getinfo(_DESCRIPTION).file_size
    size = sum(member.file_size for member in members)
    _check_size(text_size, size - text_size, place)
    if size > _MOST_COMPRESSION * file_size + 10_000_000:
        raise Damaged("it would unpack to far more than a project of its size holds")
    if any(m.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for m in members):
        raise Damaged("it is compressed by an unknown method")
    with archive.open(_DESCRIPTION) as member:
        plain = expect(json.loads(member.read(text_size + 1), object_hook=_between_records), dict)
    if expect(plain["format"], int) > FORMAT:
        raise Refusal(
            f"The project has format {plain['format']}, from a newer Chainwatch than this one, "
            f"which reads format {FORMAT}.",
            "Update Chainwatch to open it.",
            place=place,
        )
    return expect(_unpack(plain, archive, {}), dict)


def _check_size(text_bytes: int, array_bytes: int, place: str) -> None:
    for size, limit, what in (
        (text_bytes, limits.PROJECT_JSON_BYTES, "The project's description"),
        (text_bytes + array_bytes, limits.PROJECT_BYTES, "The project"),
    ):
        if size > limit:
            raise Refusal(
                f"{what} takes more than the limit of {limit / 1e6:,.0f} MB.",
                "Keep fewer fits in one project, or thin their draws.",
                place=place,
            )


def _between_records(record: Any) -> dict[str, Any]:
    """Unless it calls back into Python, `json` holds the GIL, and so the window, to its end."""
    checkpoint()
    return dict(record.items())


def _pack(value: Any, arrays: dict[int, tuple[str, NDArray[Any]]]) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return {"$float": repr(value)}
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        return {"$array": arrays.setdefault(id(value), (f"arrays/{len(arrays)}.npy", value))[0]}
    if isinstance(value, list | tuple):
        return [_pack(item, arrays) for item in value]
    if isinstance(value, Mapping) and all(isinstance(key, str) for key in value):
        checkpoint()
        record = {"$" * key.startswith("$") + key: _pack(v, arrays) for key, v in value.items()}
        return MappingProxyType(record)  # no dict, so that `json` calls `_between_records`
    raise TypeError(f"A project cannot hold this {type(value).__name__}.")


def _unpack(value: Any, archive: zipfile.ZipFile, arrays: dict[str, NDArray[Any]]) -> Any:
    if isinstance(value, list):
        return [_unpack(item, archive, arrays) for item in value]
    if not isinstance(value, dict):
        return value
    if "$float" in value:
        return float(value["$float"])
    if "$array" in value:
        name = value["$array"]
        if name not in arrays:
            arrays[name] = _read_array(archive, name)
        return arrays[name]
    return {key.removeprefix("$"): _unpack(item, archive, arrays) for key, item in value.items()}


def _read_array(archive: zipfile.ZipFile, name: str) -> NDArray[Any]:
    """Unlike `np.load`, this takes no memory on the header's word alone."""
    with archive.open(name) as member:
        npy.read_magic(member)
        shape, is_fortran, dtype = npy.read_array_header_1_0(member)
        if dtype.kind not in "biuf" or is_fortran:
            raise Damaged(f"{name} is not a plain array of numbers")
        if math.prod(shape) * dtype.itemsize != archive.getinfo(name).file_size - member.tell():
            raise Damaged(f"{name} is not of the size that it declares")
        values = np.empty(shape, dtype)
        for stretch in _stretches(values):
            stretch[:] = member.read(len(stretch))  # the last read checks the CRC
    return values.astype(dtype.newbyteorder("="), copy=False)


def _stretches(values: NDArray[Any]) -> Iterator[memoryview]:
    raw = values.reshape(-1).view(np.uint8).data
    for start in range(0, len(raw), _BYTES_AT_A_TIME):
        checkpoint()
        yield raw[start : start + _BYTES_AT_A_TIME]
