"""Writing a Fit as NetCDF that ArviZ opens."""

from __future__ import annotations

import datetime
import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import h5netcdf
import h5py
import numpy as np
from numpy.typing import NDArray

from core import __version__
from core.analysis.outcomes import outcomes_of
from core.cancel import checkpoint
from core.errors import Refusal
from core.files.atomic import atomic_path
from core.files.draws.combine import COUNTS
from core.files.draws.netcdf_names import SAMPLE_DIMS, STATS_GROUPS
from core.fit import Array, Fit, Quantity
from core.graph import evaluate

_VALUES_AT_A_TIME = 1_000_000


@dataclass(frozen=True)
class _Variable:
    """The quantities that share a name, as cells of one array."""

    name: str
    quantities: list[Quantity]
    columns: list[int]
    axes: dict[str, tuple[str, ...]]  # each dimension's labels

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(map(len, self.axes.values()))

    def arrange(self, draws: Array) -> Array:
        positions = [{label: at for at, label in enumerate(axis)} for axis in self.axes.values()]
        cells = [
            [position[quantity.labels[axis]] for quantity in self.quantities]
            for axis, position in enumerate(positions)
        ]
        if not cells:
            return draws[:, :, self.columns[0]]
        values = np.full((*draws.shape[:2], *self.shape), np.nan)
        values[(slice(None), slice(None), *np.array(cells))] = draws[:, :, self.columns]
        return values


def write_netcdf(path: Path | str, fit: Fit, log_likelihood: bool) -> None:
    if log_likelihood and not (fit.model and fit.model.likelihoods):
        raise Refusal(
            "These draws have no model with observations, so they have no log likelihood.",
            "Save them without it.",
        )
    if log_likelihood and fit.settings.prior_only:
        raise Refusal(
            "These draws are from the prior, and ArviZ takes a log likelihood for a posterior's.",
            "Save them without it.",
        )
    variables = _variables(fit.quantities)
    kind = "prior" if fit.settings.prior_only else "posterior"
    phases = {"": ([chain.draws for chain in fit.chains], [chain.stats for chain in fit.chains])}
    if kind == "posterior":  # ArviZ has no groups for a prior's warm-up
        phases["warmup_"] = [c.warmup for c in fit.chains], [c.warmup_stats for c in fit.chains]
    with atomic_path(path) as draft, draft.open("r+b") as raw, h5netcdf.File(raw, "w") as file:
        for prefix, (draws, stats) in phases.items():
            length = max(map(len, draws), default=0)
            if length or not prefix:
                group = _group(file, prefix + kind, fit, length)
                _write_draws(group, variables, _padded(draws, length, len(fit.quantities)))
            if length and any(stats):
                _write_stats(_group(file, prefix + STATS_GROUPS[kind], fit, length), stats, length)
        if log_likelihood:
            _write_log_likelihood(file, fit)


def _legal(name: str, taken: set[str]) -> str:
    """A name that NetCDF allows and that is not yet in `taken`, which it joins."""
    legal = re.sub(r"^\W|[/\x00-\x1f]|\s$", "_", unicodedata.normalize("NFC", name))[:60] or "_"
    while legal in taken:
        legal += "_"
    taken.add(legal)
    return legal


def _variables(quantities: Sequence[Quantity]) -> list[_Variable]:
    groups = defaultdict(list)
    for column, quantity in enumerate(quantities):
        groups[quantity.variable, len(quantity.labels)].append(column)
    taken = set(SAMPLE_DIMS)
    names = [_legal(variable, taken) for variable, _ in groups]
    dims: dict[tuple[str, tuple[str, ...]], str] = {}
    variables = []
    for name, columns in zip(names, groups.values(), strict=True):
        members = [quantities[column] for column in columns]
        axes: dict[str, tuple[str, ...]] = {}
        for axis in range(len(members[0].labels)):
            labels = tuple(dict.fromkeys(member.labels[axis] for member in members))
            given = members[0].dims[axis] if axis < len(members[0].dims) else ""
            key = given or f"{name}_dim_{axis}", labels
            if key not in dims or dims[key] in axes:
                dims[key] = _legal(key[0], taken)
            axes[dims[key]] = labels
        variables.append(_Variable(name, members, columns, axes))
    return variables


def _padded(chains: Sequence[Array], length: int, *shape: int) -> Array:
    """NetCDF has no ragged arrays, so NaN fills out a shorter chain."""
    values = np.full((len(chains), length, *shape), np.nan)
    for row, chain in zip(values, chains, strict=True):
        if len(chain):
            row[: len(chain)] = chain
    return values


def _signed_group(file: h5netcdf.File, name: str) -> h5netcdf.Group:
    group = file.create_group(name)
    group.attrs.update(
        created_at=datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds"),
        inference_library="chainwatch",
        inference_library_version=__version__,
    )
    return group


def _group(file: h5netcdf.File, name: str, fit: Fit, length: int) -> h5netcdf.Group:
    group = _signed_group(file, name)
    _add_dimension(group, "chain", np.arange(len(fit.chains)))
    _add_dimension(group, "draw", np.arange(length))
    group.attrs.update(
        engine=fit.engine,
        is_markov=int(fit.is_markov),
        max_depth=fit.settings.max_depth,
    )
    return group


def _add_dimension(group: h5netcdf.Group, name: str, labels: NDArray[np.generic]) -> None:
    group.dimensions[name] = len(labels)
    dtype = h5py.string_dtype() if labels.dtype == object else labels.dtype
    group.create_variable(name, (name,), dtype, data=labels)


def _add_values(
    group: h5netcdf.Group, name: str, dims: tuple[str, ...], values: Array, discrete: bool
) -> h5netcdf.Variable:
    """ArviZ tells a discrete variable by its type, though only floats can be filled out."""
    if discrete and ((np.abs(values) < 2**53) & (values == np.rint(values))).all():
        return group.create_variable(name, dims, data=values.astype(np.int64))
    return group.create_variable(name, dims, data=values, fillvalue=np.nan)


def _write_draws(group: h5netcdf.Group, variables: list[_Variable], draws: Array) -> None:
    for variable in variables:
        checkpoint()
        for dim, labels in variable.axes.items():
            if dim not in group.dimensions:
                whole = all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", label) for label in labels)
                _add_dimension(group, dim, np.array(labels, dtype=np.int64 if whole else object))
        members = variable.quantities
        dims, values = (*SAMPLE_DIMS, *variable.axes), variable.arrange(draws)
        attributes = _add_values(group, variable.name, dims, values, members[0].discrete).attrs
        attributes["support"] = [min(q.low for q in members), max(q.high for q in members)]
        attributes["is_parameter"] = int(members[0].is_parameter)
        attributes["is_discrete"] = int(members[0].discrete)
        if variable.name != members[0].variable:
            attributes["model_name"] = members[0].variable
        if len(members) < math.prod(variable.shape):
            attributes["has_gaps"] = 1


def _write_stats(group: h5netcdf.Group, stats: Sequence[Mapping[str, Array]], length: int) -> None:
    for name in dict.fromkeys(name for chain in stats for name in chain):
        values = _padded([chain.get(name, np.empty(0)) for chain in stats], length)
        if name == "diverging":
            flags = group.create_variable(name, SAMPLE_DIMS, data=(values > 0).astype(np.int8))
            flags.attrs["dtype"] = "bool"
        else:
            _add_values(group, name, SAMPLE_DIMS, values, name in COUNTS)


def _write_log_likelihood(file: h5netcdf.File, fit: Fit) -> None:
    """A variable for each outcome, and its observed twin, over the table's rows counted from 1."""
    assert fit.model is not None
    group = _group(file, "log_likelihood", fit, max(len(chain.draws) for chain in fit.chains))
    observed, taken = _signed_group(file, "observed_data"), set(SAMPLE_DIMS)
    for outcome in outcomes_of(fit.model).values():
        lines, rows = outcome.lines, outcome.rows
        order = np.argsort(rows, kind="stable")
        name, dim = _legal(outcome.name, taken), _legal(f"{outcome.name}_row", taken)
        for each in (group, observed):
            _add_dimension(each, dim, rows[order] + 1)
        _add_values(observed, name, (dim,), outcome.values[order], outcome.discrete)
        target = group.create_variable(name, (*SAMPLE_DIMS, dim), np.float64, fillvalue=np.nan)
        nodes = [line.log_density for line in lines]
        step = 1 + _VALUES_AT_A_TIME // max(1, len(rows))
        for number, chain in enumerate(fit.chains):
            for start in range(0, len(chain.draws), step):
                checkpoint()
                draws = chain.draws[start : start + step]
                parts = zip(evaluate(nodes, fit.model.bind(draws)), lines, strict=True)
                terms = [
                    np.broadcast_to(part, (len(draws), len(line.rows))) for part, line in parts
                ]
                target[number, start : start + len(draws)] = np.hstack(terms)[:, order]
