"""What must hold of a NetCDF file before the HDF5 library may be trusted with it."""

from __future__ import annotations

import mmap
import struct
from pathlib import Path

import h5py

from core import limits
from core.cancel import checkpoint
from core.errors import Refusal
from core.files.draws.netcdf_names import STATS_GROUPS

_HEAP_SIGNATURE = b"GCOL\x01\0\0\0"
_HEAP_HEADER = struct.Struct("<H6xQ")  # an object's index and size; a heap's own is laid out alike
_BYTES_AT_A_TIME = 10_000_000


def check_hdf5(path: Path) -> None:
    """Raises ValueError if the file is damaged."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as raw:
        for start in range(0, len(raw), _BYTES_AT_A_TIME):
            checkpoint()
            found, end = start - 1, start + _BYTES_AT_A_TIME + len(_HEAP_SIGNATURE)
            while (found := raw.find(_HEAP_SIGNATURE, found + 1, end)) >= 0:
                _check_heap(raw, found)
    _check_objects(path)


def _check_heap(raw: mmap.mmap, start: int) -> None:
    """Strings live in heaps with no checksum. On a zeroed one HDF5 loops for ever, with the GIL."""
    end = start + _HEAP_HEADER.unpack_from(raw, start)[1]
    position = start + _HEAP_HEADER.size
    while position + _HEAP_HEADER.size <= end:
        index, size = _HEAP_HEADER.unpack_from(raw, position)
        step = _HEAP_HEADER.size + (size + 7) // 8 * 8 if index else size  # 0 is the free space
        if step < _HEAP_HEADER.size or position + step > end:
            raise ValueError("a damaged heap")
        position += step


def _check_objects(path: Path) -> None:
    """HDF5 can point into other files, and can declare far more values than it stores."""
    with h5py.File(path, "r") as file:
        names: list[bytes] = []
        file.id.links.visit(names.append)
        size, read = 0, {"", *STATS_GROUPS, *STATS_GROUPS.values()}
        for name in names:
            if not isinstance(file.get(name, getlink=True), h5py.HardLink):
                raise ValueError("a link")
            item = file[name]
            if isinstance(item, h5py.Dataset):
                if item.is_virtual or item.external:
                    raise ValueError("values in another file")
                is_read = name.rpartition(b"/")[0].decode().removeprefix("warmup_") in read
                size += is_read * (item.size or 0) * max(8, item.dtype.itemsize)
    if size > limits.PROJECT_BYTES:
        raise Refusal(
            f"The draws take more than the limit of {limits.PROJECT_BYTES / 1e9:g} GB.",
            "Thin them, or save fewer variables.",
            place=path.name,
        )
