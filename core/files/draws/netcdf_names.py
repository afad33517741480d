"""ArviZ's names for groups and dimensions, and a dimension's labels as xarray encodes them."""

from __future__ import annotations

import re
from typing import Any

import h5netcdf
import numpy as np
from numpy.typing import NDArray

SAMPLE_DIMS = ("chain", "draw")
STATS_GROUPS = {"posterior": "sample_stats", "prior": "sample_stats_prior"}
_TIME_UNITS = {
    **{"days": "D", "hours": "h", "minutes": "m", "seconds": "s"},
    **{"milliseconds": "ms", "microseconds": "us", "nanoseconds": "ns"},
}
_SINCE = re.compile(rf"({'|'.join(_TIME_UNITS)}) since (\d{{4}}-\d\d-\d\d(?:[ T][\d:.]+)?)")


def labels_of(group: h5netcdf.Group, dim: str) -> list[str]:
    size = group.dimensions[dim].size
    labels = _texts(group.variables[dim]) if dim in group.variables else []
    if len(labels) != size:
        return [str(position) for position in range(size)]
    if len(set(labels)) < size:
        return [f"{label} ({position})" for position, label in enumerate(labels)]
    return labels


def _texts(variable: h5netcdf.Variable) -> list[str]:
    values: NDArray[Any] = variable[...]
    if values.ndim == 2 and values.dtype == "S1":  # a row of characters for each label
        values = np.array([b"".join(row) for row in values])
    elif variable.attrs.get("dtype") == "bool":
        values = values.astype(bool)
    elif values.dtype.kind == "i" and (since := _SINCE.match(str(variable.attrs.get("units")))):
        times = np.datetime64(since[2]) + values.astype(f"timedelta64[{_TIME_UNITS[since[1]]}]")
        values = np.datetime_as_string(times, "auto")
    return [
        each.decode(errors="replace") if isinstance(each, bytes) else str(each) for each in values
    ]
