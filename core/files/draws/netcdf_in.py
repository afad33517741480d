"""Reading ArviZ's NetCDF."""

from __future__ import annotations

import math
from dataclasses import replace
from itertools import product
from pathlib import Path

import h5netcdf
import numpy as np

from core import limits
from core.cancel import Cancelled, checkpoint
from core.errors import InputError, Refusal
from core.files.draws.combine import STAN_STATS, check_chain_count, sound_stats
from core.files.draws.hdf5_checks import check_hdf5
from core.files.draws.netcdf_names import SAMPLE_DIMS, STATS_GROUPS, labels_of
from core.fit import Array, Chain, Fit, Quantity
from core.settings import Settings

# nutpie has its own names for some.
_STATS = {name: name for name in STAN_STATS.values()} | {
    "logp": "lp",
    "depth": "tree_depth",
    "mean_tree_accept": "acceptance_rate",
}
_VALUES_AT_A_TIME = 2_000_000


def read_netcdf(path: Path) -> Fit:
    try:
        check_hdf5(path)
        with h5netcdf.File(path, "r", decode_vlen_strings=True, phony_dims="access") as file:
            return _fit(file, path.name)
    except (InputError, Cancelled):
        raise
    except Exception as error:  # HDF5 reports damage as almost any kind of error
        raise InputError(
            "This is not a NetCDF-4 file, or it is cut short or damaged.",
            "Write it again with ArviZ's to_netcdf.",
            place=path.name,
        ) from error


def _fit(file: h5netcdf.File, place: str) -> Fit:
    kind = next((name for name in STATS_GROUPS if name in file.groups), None)
    posterior = file.groups[kind] if kind else file  # one group, saved alone
    if not _sampled(posterior):
        raise InputError(
            "The file has no posterior group with the dimensions chain and draw.",
            "Save the result of sampling with ArviZ's to_netcdf.",
            place=place,
        )
    quantities, draws = _draws(posterior, place)
    figures = file.groups.get(STATS_GROUPS[kind]) if kind else None
    stats = _stats(figures, draws)
    warmup = np.empty((len(draws), 0, len(quantities)))
    if "warmup_posterior" in file.groups and _sampled(file["warmup_posterior"]):
        early_quantities, early = _draws(file["warmup_posterior"], place)
        columns = {quantity.name: column for column, quantity in enumerate(early_quantities)}
        if len(early) == len(draws) and all(quantity.name in columns for quantity in quantities):
            warmup = early[:, :, [columns[quantity.name] for quantity in quantities]]
    warmup_stats = _stats(file.groups.get("warmup_sample_stats"), warmup)
    chains = tuple(
        Chain(*_unpadded(draws, stats, chain), *_unpadded(warmup, warmup_stats, chain))
        for chain in range(len(draws))
    )
    attributes = posterior.attrs
    is_ours = str(attributes.get("inference_library")) == "chainwatch"
    return Fit(
        str(attributes.get("engine", "ArviZ")) if is_ours else "ArviZ",
        quantities,
        chains,
        settings=Settings(max_depth=_depth_limit(figures, attributes.get("max_depth"), stats)),
        is_markov=bool(attributes.get("is_markov", True)),
        notes=("The file has no posterior, so these are its draws from the prior.",)
        * (kind == "prior"),
    )


def _depth_limit(
    group: h5netcdf.Group | None, declared: int | None, stats: dict[str, Array]
) -> int:
    if declared is not None:
        return int(declared)
    deepest = int(np.nan_to_num(stats.get("tree_depth", np.zeros(0)), posinf=0).max(initial=0))
    for name in ("reached_max_treedepth", "maxdepth_reached"):
        if group is not None and name in _sampled(group):
            reached = np.any(group.variables[name][...])
            return deepest if reached else max(Settings.max_depth, deepest + 1)
    return max(Settings.max_depth, deepest)


def _sampled(group: h5netcdf.Group) -> dict[str, h5netcdf.Variable]:
    return {
        name: variable
        for name, variable in group.variables.items()
        if set(SAMPLE_DIMS) <= set(variable.dimensions) and np.dtype(variable.dtype).kind in "biuf"
    }


def _own_dims(variable: h5netcdf.Variable) -> list[tuple[str, int]]:
    pairs = zip(variable.dimensions, variable.shape, strict=True)
    return [(dim, size) for dim, size in pairs if dim not in SAMPLE_DIMS]


def _width(variable: h5netcdf.Variable) -> int:
    return math.prod(size for _, size in _own_dims(variable))


def _fill(values: Array, variable: h5netcdf.Variable) -> Array:
    """By chain, draw and element; a stretch at a time, so that no second copy is made."""
    dims, attributes = variable.dimensions, variable.attrs
    axes = [dims.index(dim) for dim in SAMPLE_DIMS]
    missing = [attributes[name] for name in ("_FillValue", "missing_value") if name in attributes]
    step = 1 + _VALUES_AT_A_TIME // max(len(values) * values.shape[2], 1)
    if variable.chunks:  # or a compressed chunk would be unpacked for each stretch
        step += -step % variable.chunks[axes[1]]
    for start in range(0, values.shape[1], step):
        checkpoint()
        draws = slice(start, start + step)
        read = variable[tuple(draws if dim == "draw" else slice(None) for dim in dims)]
        part = values[:, draws]
        part[:] = np.moveaxis(read, axes, [0, 1]).reshape(part.shape)
        for code in missing:
            part[np.isin(part, code)] = np.nan
    if _is_packed(variable):
        with np.errstate(all="ignore"):
            values *= attributes.get("scale_factor", 1)
            values += attributes.get("add_offset", 0)
    return values


def _is_packed(variable: h5netcdf.Variable) -> bool:
    return "scale_factor" in variable.attrs or "add_offset" in variable.attrs


def _draws(group: h5netcdf.Group, place: str) -> tuple[tuple[Quantity, ...], Array]:
    chains, length = (group.dimensions[dim].size for dim in SAMPLE_DIMS)
    check_chain_count(chains, place)
    variables = _sampled(group)
    width = sum(map(_width, variables.values()))
    if width > limits.TABLE_COLUMNS:
        raise Refusal(
            f"The file has more than the limit of {limits.TABLE_COLUMNS:,} quantities.",
            "Save fewer variables.",
            place=place,
        )
    draws, quantities = np.empty((chains, length, width)), list[Quantity]()
    for name, variable in variables.items():
        values = _fill(draws[:, :, len(quantities) :][:, :, : _width(variable)], variable)
        dims = tuple(dim for dim, _ in _own_dims(variable))
        template = _template(name, variable, dims, values)
        labels = list(product(*(labels_of(group, dim) for dim in dims)))
        if "has_gaps" in variable.attrs:
            present = np.flatnonzero(~np.isnan(values).all(axis=(0, 1)))
            labels = [labels[at] for at in present]
            values[:, :, : len(labels)] = values[:, :, present]
        quantities += [replace(template, labels=each) for each in labels]
    return tuple(quantities), draws[:, :, : len(quantities)]


def _template(
    name: str, variable: h5netcdf.Variable, dims: tuple[str, ...], values: Array
) -> Quantity:
    attributes = variable.attrs
    low, high = (float(bound) for bound in attributes.get("support", (-math.inf, math.inf)))
    if "support" in attributes and (not low <= high or ((values < low) | (values > high)).any()):
        low, high = -math.inf, math.inf  # changed since it was written
    is_whole = np.dtype(variable.dtype).kind != "f" and not _is_packed(variable)
    return Quantity(
        str(attributes.get("model_name", name)),
        dims=dims,
        low=low,
        high=high,
        discrete=bool(attributes.get("is_discrete", is_whole)),
        is_parameter=bool(attributes.get("is_parameter", True)),
    )


def _stats(group: h5netcdf.Group | None, draws: Array) -> dict[str, Array]:
    variables = _sampled(group) if group is not None else {}
    sizes = dict(zip(SAMPLE_DIMS, draws.shape, strict=False))
    return {
        _STATS[name]: _fill(np.empty((*draws.shape[:2], 1)), variable)[:, :, 0]
        for name in reversed(_STATS)
        if (variable := variables.get(name)) is not None
        and _width(variable) == 1
        and sizes.items() <= set(zip(variable.dimensions, variable.shape, strict=True))
    }


def _unpadded(draws: Array, stats: dict[str, Array], chain: int) -> tuple[Array, dict[str, Array]]:
    """A chain that stopped early is filled out with NaN."""
    length = 1 + np.flatnonzero(~np.isnan(draws[chain]).all(axis=1)).max(initial=-1)
    return draws[chain, :length], sound_stats({name: stats[name][chain, :length] for name in stats})
