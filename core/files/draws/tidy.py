"""Draws as a table: tidy, as R's posterior has them, or plain with one file a chain."""

from __future__ import annotations

import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from core.cancel import checkpoint
from core.data import Column, Reading, Table, read_table
from core.data.cells import quoted
from core.errors import InputError
from core.files.atomic import atomic_path
from core.files.draws.combine import STAN_STATS, check_chain_count, sound_stats
from core.files.tables import format_rows, unguard
from core.fit import Array, Chain, Fit, Quantity

_CHAIN_NAMES = (".chain", "chain__", "chain")
_ITERATION_NAMES = (".iteration", "iter__", ".draw", "draw__")
_COUNTER_NAMES = ("draw", "iteration", "iter", "sample", "state", "gen")  # unless a parameter's
_NUMBERS_AT_A_TIME = 50_000
_AS_IN_R = {np.inf: b"Inf", -np.inf: b"-Inf"}


def write_tidy(path: Path | str, fit: Fit) -> None:
    step = 1 + _NUMBERS_AT_A_TIME // (len(fit.names) + 3)
    with atomic_path(path) as draft, draft.open("wb") as file:
        file.write(format_rows([".chain", ".iteration", ".draw", *fit.names], [], "csv").encode())
        before = 0
        for number, chain in enumerate(fit.chains, 1):
            for start in range(0, len(chain.draws), step):
                checkpoint()
                rows = enumerate(_spelled(chain.draws[start : start + step]), start + 1)
                file.write(
                    b"".join(b"%d,%d,%d,%b\n" % (number, at, before + at, row) for at, row in rows)
                )
            before += len(chain.draws)


def _spelled(draws: Array) -> list[bytes]:
    """Each row's shortest exact digits: a JSON writer finds them ten times as fast as `repr`."""
    import orjson

    draws = np.ascontiguousarray(draws)
    text = orjson.dumps(draws, option=orjson.OPT_SERIALIZE_NUMPY)
    if odd := draws[~np.isfinite(draws)].tolist():
        text = text.replace(b"null", b"%b") % tuple(_AS_IN_R.get(each, b"NaN") for each in odd)
    return text[2:-2].split(b"],[")


def read_tidy(path: Path, reading: Reading) -> Fit:
    table = read_table(path, reading)
    chain, iteration = _chain_column(table), _iteration_column(table)
    if ".log_weight" in table.names:
        raise InputError(
            "These draws are weighted.", "Resample them by their weights first.", place=table.name
        )
    others = [
        column
        for column in table.columns
        if column not in (chain, iteration)
        and column.name.lower() not in _ITERATION_NAMES
        and not column.name.endswith("__")
    ]
    results = [table.use(column.name) for column in others if not column.is_text]
    stats = {
        ours: table.use(name).values for name, ours in STAN_STATS.items() if name in table.names
    }
    chains = [
        Chain(_matrix(results, rows), sound_stats({name: stats[name][rows] for name in stats}))
        for rows in _rows_by_chain(table, chain, iteration)
    ]
    notes = [
        f"The column {quoted(c.name)} holds text, and was left out." for c in others if c.is_text
    ]
    quantities = tuple(_quantity(unguard(column.name)) for column in results)
    return Fit("imported", quantities, tuple(chains), notes=(*table.layout.notes, *notes))


def _quantity(name: str) -> Quantity:
    match = re.fullmatch(r"([^\[]+)\[(.+)\]", name)
    return Quantity(match[1], tuple(match[2].split(","))) if match else Quantity(name)


def _matrix(columns: list[Column], rows: NDArray[np.intp]) -> Array:
    matrix = np.empty((len(rows), len(columns)))
    for position, column in enumerate(columns):
        matrix[:, position] = column.values[rows]
    return matrix


def _named(table: Table, names: tuple[str, ...]) -> list[Column]:
    lowered = {name.lower(): name for name in table.names}
    return [table.use(lowered[name]) for name in names if name in lowered]


def _chain_column(table: Table) -> Column | None:
    return next((column for column in _named(table, _CHAIN_NAMES) if _is_index(column)), None)


def _iteration_column(table: Table) -> Column | None:
    declared = [column for column in _named(table, _ITERATION_NAMES) if _is_index(column)]
    counters = (
        column
        for column in _named(table, _COUNTER_NAMES)
        if _is_index(column) and not column.is_text and (np.diff(column.values) > 0).mean() > 0.9
    )
    return declared[0] if declared else next(counters, None) if len(table) > 1 else None


def _is_index(column: Column) -> bool:
    known = column.values[~np.isnan(column.values)]
    return len(known) > 0 and bool((known == np.rint(known)).all())


def _rows_by_chain(
    table: Table, chain: Column | None, iteration: Column | None
) -> list[NDArray[np.intp]]:
    for column in (chain, iteration):
        if column and column.missing:
            raise InputError(
                f"This draw has no {quoted(column.name)}.",
                "Fill it in, or remove the row.",
                place=table.place(int(np.argmax(np.isnan(column.values)))),
            )
    chains = chain.values if chain else np.zeros(len(table))
    steps = iteration.values if iteration else np.arange(len(table), dtype=np.float64)
    order = np.lexsort((steps, chains))
    is_new_chain = chains[order][1:] != chains[order][:-1]
    repeats = (steps[order][1:] == steps[order][:-1]) & ~is_new_chain
    if repeats.any():
        raise InputError(
            "This row repeats an earlier iteration of its chain.",
            "Give each draw one row, with its chain in .chain and a column for each parameter.",
            place=table.place(int(order[np.argmax(repeats) + 1])),
        )
    check_chain_count(int(is_new_chain.sum()) + 1, table.name)
    return np.split(order, np.flatnonzero(is_new_chain) + 1)
