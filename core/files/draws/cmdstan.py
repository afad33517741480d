"""CmdStan's CSV, read a stretch at a time so that a file still being written can be followed."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from fastnumbers import try_array

from core.cancel import checkpoint
from core.data.cells import quoted
from core.data.rows import check_size
from core.data.text import opened, read_text
from core.errors import InputError
from core.files.draws.combine import STAN_STATS, sound_stats
from core.fit import Array, Chain, Fit, Quantity
from core.settings import Settings

ENGINE = "CmdStan"
_ENDING = "Elapsed Time"
_SETTING = re.compile(r"#\s*(\w+)\s*=\s*(\S*)")
_ERROR_CELL = re.compile(r"#[A-Z][A-Z/0]+[!?]?,")  # a spreadsheet makes #NAME? of -inf
_RSTAN_WORDS = {"warmup": "num_warmup", "max_treedepth": "max_depth", "adapt_delta": "delta"}
_INDEX = re.compile(r"\.(\d+)(?=[.:]|$)")
_STRETCH = 200_000  # characters parsed at a time


def wrote(opening: bytes) -> bool:
    return re.search(rb"(?:^|[\r\n])\"?#\s*(stan_version_major|method)\s*=", opening) is not None


def has_ended(path: Path | str) -> bool:
    with opened(path) as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - 2_000))
        return _ENDING.encode() in file.read()


def read_cmdstan(path: Path) -> Fit:
    text, output = read_text(path), Output(path.name)
    rows = sum(map(_count_rows, _stretches(text))) - 1
    for stretch in _stretches(text):
        check_size(rows, len(output.names), path.name)
        output.feed(stretch)
    chain = output.chain()
    notes = []
    if not output.is_complete:
        notes.append(f"{path.name} is unfinished: it has {len(chain.draws):,} draws so far.")
    return Fit(ENGINE, output.quantities, (chain,), settings=output.settings, notes=tuple(notes))


def _stretches(text: str) -> Iterator[str]:
    """Of whole lines. One pass over a large file would hold the GIL, and so the window."""
    start = 0
    while start < len(text):
        checkpoint()
        end = text.find("\n", start + _STRETCH) + 1 or len(text)
        yield text[start:end]
        start = end


def _count_rows(lines: str) -> int:
    return lines.count("\n") - len(re.findall("\n(?=[#\n])", "\n" + lines))


class Output:
    """One chain's file, as far as it has been fed."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.names: list[str] = []
        self.quantities: tuple[Quantity, ...] = ()
        self.rows = 0
        self._configuration: dict[str, str] = {}
        self._has_ended = False
        self._held_back = ""  # a number cut short would still parse
        self._line = 0
        self._order: list[int] = []  # the results' columns, and then the statistics'
        self._stats: list[str] = []
        self._values = np.empty((0, 0))

    @property
    def warmup_rows(self) -> int:
        """Counted, since only an adapting sampler marks their end. `fixed_param` writes none."""
        saved = self._configuration.get("save_warmup", "0").lower() in ("1", "true")
        is_fixed = "stepsize__" not in self.names
        return self._thinned(self._count("num_warmup")) if saved and not is_fixed else 0

    @property
    def planned_rows(self) -> int:
        return self.warmup_rows + self._planned_draws

    @property
    def is_complete(self) -> bool:
        return bool(self.names) and (self._has_ended or 0 < self.planned_rows <= self.rows)

    @property
    def settings(self) -> Settings:
        delta = float(try_array([self._configuration.get("delta", "")], on_fail=math.nan)[0])
        return Settings(
            draws=self._planned_draws or None,
            warmup=self._count("num_warmup"),
            thin=self._count("thin") or 1,
            seed=self._count("seed"),
            target_accept=delta if 0 < delta < 1 else None,
            max_depth=self._count("max_depth") or Settings.max_depth,
        )

    def feed(self, text: str) -> None:
        *lines, self._held_back = (self._held_back + text).split("\n")
        rows = []
        for number, written in enumerate(lines, self._line + 1):
            line = written.replace('"', "").strip().rstrip(",")  # less what a spreadsheet adds
            if line.startswith("#") and not _ERROR_CELL.match(line):
                self._take_comment(line)
            elif line and not self.names:
                self._take_header(line, number)
            elif line:
                rows.append(self._parse(line, number))
        self._line += len(lines)
        if rows:
            self._append(np.array(rows)[:, self._order])

    def chain(self, rows: int | None = None) -> Chain:
        """Views of the first `rows` rows, which later feeding leaves as they are."""
        values = self._values[: self.rows][:rows]
        draws, stats = self._split(values[self.warmup_rows :])
        return Chain(draws, stats, *self._split(values[: self.warmup_rows]))

    def _split(self, values: Array) -> tuple[Array, dict[str, Array]]:
        width = len(self.quantities)
        return values[:, :width], sound_stats(dict(zip(self._stats, values.T[width:], strict=True)))

    def _count(self, key: str) -> int | None:
        text = self._configuration.get(key, "")
        return int(text) if text.isdecimal() and len(text) < 19 else None

    @property
    def _planned_draws(self) -> int:
        rstans = (self._count("iter") or 0) - (self._count("num_warmup") or 0)
        return self._thinned(self._count("num_samples") or max(rstans, 0))

    def _thinned(self, iterations: int | None) -> int:
        return math.ceil((iterations or 0) / (self._count("thin") or 1))

    def _take_comment(self, line: str) -> None:
        self._has_ended |= _ENDING in line
        if not self.names and (setting := _SETTING.match(line)):
            self._configuration.setdefault(_RSTAN_WORDS.get(setting[1], setting[1]), setting[2])

    def _take_header(self, line: str, number: int) -> None:
        method = self._configuration.get("method", "sample")
        if method not in ("sample", "sampling"):  # the second is RStan's word
            raise InputError(
                f"This is the output of the method {quoted(method)}, which has no chains.",
                "Run CmdStan with method=sample.",
                place=self.name,
            )
        check_size(0, line.count(",") + 1, self.name)
        names = [name.strip() for name in line.split(",")]
        if "lp__" not in names or len(set(names)) < len(names) or "" in names:
            raise InputError(
                "This line should name each column once, from lp__ on, with commas between.",
                "Open the file as CmdStan wrote it.",
                place=f"{self.name}, line {number}",
            )
        results = [column for column, name in enumerate(names) if not name.endswith("__")]
        if _are_diagnostics([names[column] for column in results]):
            raise InputError(
                "This is the run's diagnostic file, whose values are not on the parameters' scale.",
                "Open its output file.",
                place=self.name,
            )
        stats = [column for column, name in enumerate(names) if name in STAN_STATS]
        self.names, self._order = names, results + stats
        self.quantities = tuple(_quantity(names[column]) for column in results)
        self._stats = [STAN_STATS[names[column]] for column in stats]
        self._values = np.empty((0, len(self._order)))

    def _parse(self, line: str, number: int) -> Array:
        cells = line.split(",")
        try:
            if len(cells) != len(self.names):
                raise ValueError(f"This line has {len(cells)} values, not {len(self.names)}.")
            return try_array(cells, dtype=np.float64, on_fail=_special)
        except ValueError as error:
            raise InputError(
                str(error),
                "Remove the line; check that two runs are not writing to one file.",
                place=f"{self.name}, line {number}",
            ) from error

    def _append(self, rows: Array) -> None:
        end = self.rows + len(rows)
        check_size(end, len(self.names), self.name)
        if end > len(self._values):
            size = min(2 * end, self.planned_rows) if end <= self.planned_rows else 2 * end
            larger = np.empty((size, len(self._order)))
            larger[: self.rows] = self._values[: self.rows]
            self._values = larger
        self._values[self.rows : end] = rows
        self.rows = end


def _quantity(name: str) -> Quantity:
    """`a.1.2` is `a[1,2]`. A tuple's slot or a complex part joins the name: `z.real[1]`."""
    indices = _INDEX.findall(name)
    return Quantity(_INDEX.sub("", name), tuple(indices))


def _are_diagnostics(names: list[str]) -> bool:
    """Each unconstrained parameter, then each one's momentum, then each one's gradient."""
    first = names[: len(names) // 3]
    return bool(first) and names == [mark + name for mark in ("", "p_", "g_") for name in first]


def _special(cell: str) -> float:
    """Old Windows builds wrote `1.#INF`, `-1.#IND` and `1.#QNAN`."""
    if "1.#" not in cell:
        raise ValueError(f"{quoted(cell)} is not a number.")
    return float(cell.strip().replace("1.#", "")[:4].rstrip("0")) if "#INF" in cell else math.nan
