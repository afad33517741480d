"""Turning a fuzzer's bytes into files that get past signatures and checksums.

Each maker takes a path to write, and a FuzzedDataProvider to choose with.
"""

import copy
import functools
import math
import zipfile
from contextlib import suppress
from pathlib import Path

import h5py
import numpy as np

from core.data import read_pasted
from core.files.project import Project, archive, save_project
from core.language import build_model
from core.running import fit_model, start_run
from core.settings import Settings

FIXTURES = Path(__file__).parents[1] / "fixtures"
NUMBERS = [0, 1, -1, 2, 7, 0.5, 10**6, 2**31, 2**63 - 1, 1e308, 1e-320, math.inf, math.nan]
VALUES = [*NUMBERS, 2**70, None, True, "", "x", "grid", "quap", "nuts", "exact", [], {}, [1], [[]]]
CELLS = [
    *("", " ", "x", "y", "1", "2", "-0", "1.5", "1,5", "1,234", "1.234", "1 234,5", "1e999", "inf"),
    *("NA", "nan", "-", "?", "45%", "$12", "($3)", "TRUE", "no", "T", "F", "9" * 20, "2024", "٣"),
    *("Total", "Mean", "SD", "(cm)", "# note", "#", "A title, in words", '"', '"a,b"', '"a\nb"'),
    *("é", "\u200b", "=1+1", "'-1", "1_0", "0x1", "²", ".chain", ".iteration", ".draw", "draw"),
    *("lp__", "divergent__", "treedepth__", "energy__", "a[1]", "a[1,2]", "a.1", "a", "1.#INF"),
]


def _members(path):
    with zipfile.ZipFile(path) as packed:
        return {name: packed.read(name) for name in packed.namelist()}


def _spliced(raw, source):
    while source.remaining_bytes():
        at = source.ConsumeIntInRange(0, len(raw))
        new = source.PickValueInList(
            [source.ConsumeBytes(2), source.PickValueInList(CELLS).encode()]
        )
        raw = raw[:at] + new + raw[at + source.ConsumeIntInRange(0, 8) :]
    return raw


def as_given(path, source):
    path.write_bytes(source.ConsumeBytes(source.remaining_bytes()))


def grid_of_cells(path, source):
    width, delimiter = source.ConsumeIntInRange(1, 4), source.PickValueInList(list(",;\t| "))
    rows = [list("abcd"[:width]), *([f"{row}.5"] * width for row in range(4))]
    while source.remaining_bytes():
        row = source.ConsumeIntInRange(0, len(rows) - 1)
        if source.ConsumeIntInRange(0, 5) == 5:
            rows.insert(row, rows[row][: source.ConsumeIntInRange(1, width)])
        rows[row][source.ConsumeIntInRange(0, len(rows[row]) - 1)] = source.PickValueInList(CELLS)
    path.write_text("".join(delimiter.join(row) + "\n" for row in rows), encoding="utf-8")


def spliced_file(*names):
    def make(path, source):
        path.write_bytes(
            _spliced((FIXTURES / source.PickValueInList(list(names))).read_bytes(), source)
        )

    return make


def spliced_member(*names):
    def make(path, source):
        members = _members(FIXTURES / source.PickValueInList(list(names)))
        chosen = source.PickValueInList(list(members))
        with zipfile.ZipFile(path, "w") as packed:
            for name, content in (members | {chosen: _spliced(members[chosen], source)}).items():
                packed.writestr(name, content)

    return make


def _changed_array(values, source):
    values = np.array(values, ndmin=1)
    match source.ConsumeIntInRange(0, 7):
        case 0:
            return values[: source.ConsumeIntInRange(0, 3)]
        case 1:
            return values[..., 1:]
        case 2:
            return np.concatenate([values, values], axis=source.PickValueInList([0, -1]))
        case 3:
            return source.PickValueInList([values.T, values[None], values.ravel(), values[::-1]])
        case 4:
            with np.errstate(all="ignore"):
                return values.astype(source.PickValueInList(["?", "u1", "i8", "f2", "f8"]))
    values = values.astype(float)
    values.flat[: source.PickValueInList([1, 2, values.size])] = source.PickValueInList(NUMBERS)
    return values


def edited_netcdf(path, source):
    path.write_bytes(
        (FIXTURES / "draws" / source.PickValueInList(["pymc.nc", "nutpie.nc"])).read_bytes()
    )
    attributes = ["_FillValue", "missing_value", "scale_factor", "add_offset", "support"]
    attributes += ["has_gaps", "model_name", "is_markov", "max_depth", "inference_library"]
    with h5py.File(path, "r+") as file, suppress(KeyError, TypeError, ValueError, OSError):
        names = []
        file.visit(names.append)
        while source.remaining_bytes():
            name = source.PickValueInList(names)
            match source.ConsumeIntInRange(0, 4):
                case 0:
                    del file[name]
                case 1:
                    file.move(name, f"{file[name].parent.name}/{source.PickValueInList(CELLS)}")
                case 2 if isinstance(file[name], h5py.Dataset):
                    with np.errstate(all="ignore"):
                        file[name][: source.ConsumeIntInRange(1, 3)] = source.PickValueInList(
                            NUMBERS
                        )
                case _:
                    value = source.PickValueInList([*NUMBERS, "chainwatch", [1, 0], [0, math.nan]])
                    file[name].attrs[source.PickValueInList(attributes)] = value


@functools.cache
def _descriptions(path):
    """Of a project from each engine, and of runs stopped in warm-up."""
    table = read_pasted("g,y,z\na,1,1\nb,2,oops\na,0.5,2\nb,3,3\n")
    levels = build_model("y ~ Normal(a[g], 1)\na[g] ~ Normal(0, 2)", table)
    pooled = build_model("y ~ Normal(a[g], 1)\na[g] ~ Normal(0, s)\ns ~ Exponential(1)", table)
    brief = {"chains": 2, "draws": 20, "seed": 1, "max_depth": 4, "grid_points": 5}
    fits = [fit_model(levels, Settings(engine, **brief)) for engine in ("exact", "grid", "quap")]
    for engine in ("nuts", "metropolis"):
        fits.append(fit_model(pooled, Settings(engine, warmup=30, **brief)))
        run = start_run(pooled, Settings(engine, warmup=150, **brief))
        run.advance(40, seconds=60)
        fits.append(run.fit())
    found = []
    for fit in fits:
        save_project(path, Project(fit.model.text, table, fit=fit))
        with archive.reading(path) as description:
            found.append(description)
    return found


def _places(holder):
    for key in holder if isinstance(holder, dict) else range(len(holder)):
        yield holder, key
        if isinstance(holder[key], dict | list):
            yield from _places(holder[key])


def edited_project(path, source):
    description = copy.deepcopy(source.PickValueInList(_descriptions(path)))
    fit = description["fits"][0]
    parts = [description, fit, fit["details"], fit["state"], fit["marginals"], fit["chains"]]
    while source.remaining_bytes():
        places = list(_places(source.PickValueInList(parts))) or [([None], 0)]
        holder, key = source.PickValueInList(places)
        match source.ConsumeIntInRange(0, 5):
            case 0:
                del holder[key]
            case 1:
                other, at = source.PickValueInList(places)
                holder[key] = copy.deepcopy(other[at])
            case 2 | 3 | 4 if isinstance(holder[key], np.ndarray):
                holder[key] = _changed_array(holder[key], source)
            case 2 if isinstance(holder[key], list):
                holder[key] = holder[key] * 2
            case _:
                holder[key] = copy.deepcopy(source.PickValueInList(VALUES))
    archive.write(path, description)
