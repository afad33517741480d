"""Turning a fuzzer's bytes into files that get past signatures and checksums.

Each maker takes a path to write, and a FuzzedDataProvider to choose with.
"""

import copy
import functools
import math
import re
import zipfile
from contextlib import suppress
from pathlib import Path
from xml.sax.saxutils import escape

import h5netcdf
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
SHEET_WORDS = [
    *("A1", "B5", "C9", "Z3", "C0", "XFD1", "C1048576", "XFD1048576", "B2:XFD1048576", "1000000"),
    *("n", "b", "e", "s", "d", "str", "inlineStr", "#N/A", "#DIV/0!", "hidden", "-1", "1e308"),
    *("float", "string", "boolean", "percentage", "date", "time", "2024-02-29", "PT25H", "2958466"),
]
SHEET_ATTRIBUTES = [
    *("s", "t", "state", "table:number-columns-repeated", "table:number-rows-repeated", "text:c"),
    *("office:value", "office:date-value", "office:time-value", "office:string-value"),
]
NETCDF_ATTRIBUTES = [
    *("_FillValue", "missing_value", "scale_factor", "add_offset", "support", "has_gaps", "dtype"),
    *("model_name", "is_markov", "max_depth", "inference_library", "engine", "units"),
    *("is_discrete", "is_parameter"),
]
NETCDF_VALUES = [*NUMBERS, "chainwatch", "grid", "exact", "bool", "days since 2024-01-01", ""]
NETCDF_VALUES += [[1, 0], [0, 1], [0, math.nan], [0, math.inf]]
_UNWRITABLE = (KeyError, TypeError, ValueError, OSError, OverflowError, AttributeError)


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


def overwritten_file(name):
    """The length stays, and so a binary container's offsets still lead somewhere."""

    def make(path, source):
        raw = bytearray((FIXTURES / name).read_bytes())
        used = [at for at in range(len(raw) - 8) if set(raw[at : at + 4]) - {0, 255}]
        for _ in range(source.ConsumeIntInRange(1, 4)):
            at, new = (
                source.PickValueInList(used),
                source.ConsumeBytes(source.ConsumeIntInRange(1, 4)),
            )
            raw[at : at + len(new)] = new
        path.write_bytes(raw)

    return make


def _reworded(raw, source):
    """Still well-formed XML, with other values, attributes and elements."""
    text = raw.decode()
    while source.remaining_bytes():
        word = escape(source.PickValueInList([*CELLS, *SHEET_WORDS * 2]), {'"': "&quot;"})
        pattern, new = source.PickValueInList(
            [
                (r"(?<=>)[^<]+", word),
                (r'(?<==")(?!http|urn)[^"]*', word),
                (
                    r"(?<=<c)(?= )|(?<=<sheet)(?= )|(?<=<table:table-cell)|(?<=<table:table-row)",
                    f' {source.PickValueInList(SHEET_ATTRIBUTES)}="{word}"',
                ),
                (r"<(c|row|table:table-cell|table:table-row)\b[^>/]*>.*?</\1>", None),
            ]
        )
        if found := list(re.finditer(pattern, text)):
            old = source.PickValueInList(found)
            new = old[0] * source.ConsumeIntInRange(0, 3) if new is None else new
            text = text[: old.start()] + new + text[old.end() :]
    return text.encode()


def reworded_member(name, *members):
    return spliced_member(name, among=members, change=_reworded)


def spliced_member(*names, among=(), change=_spliced):
    def make(path, source):
        members = _members(FIXTURES / source.PickValueInList(list(names)))
        chosen = source.PickValueInList(list(among or members))
        with zipfile.ZipFile(path, "w") as packed:
            for name, content in (members | {chosen: change(members[chosen], source)}).items():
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
    with h5py.File(path, "r+") as file, suppress(*_UNWRITABLE):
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
                    _set_attribute(file[name], source)


def _set_attribute(item, source):
    item.attrs[source.PickValueInList(NETCDF_ATTRIBUTES)] = source.PickValueInList(NETCDF_VALUES)


def built_netcdf(path, source):
    """Groups, dimensions and types of the fuzzer's own choice, with every checksum right."""
    pick, rng = source.PickValueInList, np.random.default_rng(0)
    sizes = {"chain": pick([2, 1, 4, 0]), "draw": pick([30, 120, 4, 2, 1, 0]), "k": pick([2, 1, 0])}
    groups = ["posterior", "sample_stats", "warmup_posterior", "warmup_sample_stats", "prior", ""]
    names = ["a", "b", "k", "lp", "diverging", "energy", "tree_depth", "step_size", "n_steps"]
    names += ["acceptance_rate", "reached_max_treedepth", "a[0]", "log density", "chain", "σ"]
    usual = ("chain", "draw")
    shapes = [*[usual] * 4, (*usual, "k"), ("k", "draw", "chain"), (*usual, "k", "k"), ("k",), ()]

    def add(where, name, dims):
        group = file.groups.get(where) or file.create_group(where) if where else file
        if not group.dimensions:
            group.dimensions = sizes | pick([{}, {}, {}, {"draw": 3}, {"chain": 1}])
        values = rng.normal(size=[group.dimensions[dim].size for dim in dims])
        values.flat[: pick([0, 0, 1, 40, values.size])] = pick(NUMBERS)
        values = values * pick([1, 1, 1, 1e-300, 1e300])
        values = values.astype(pick(["f8", "f8", "f8", ">f4", "f2", "i1", "i8", "u8", "S3"]))
        variable = group.create_variable(name, dims, data=values)
        for item in pick([[], [], [variable], [variable] * 2, [group] * 2]):
            _set_attribute(item, source)

    with h5netcdf.File(path, "w") as file, np.errstate(all="ignore"):
        with suppress(*_UNWRITABLE):
            add(pick([*["posterior"] * 6, "prior", ""]), "a", pick(shapes[:7]))
        for _ in range(source.ConsumeIntInRange(0, 6)):
            with suppress(*_UNWRITABLE):
                add(pick([*groups[:2] * 2, *groups]), pick(names), pick(shapes))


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
