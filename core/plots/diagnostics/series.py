"""One quantity's draws as the plots need them, and what its panels have in common."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from core.cancel import checkpoint
from core.diagnostics.chains import as_block
from core.diagnostics.ess import ess_basic
from core.diagnostics.findings import rhat_text
from core.diagnostics.selection import chain_numbers
from core.diagnostics.summary import LOG_DENSITY
from core.fit import Array, Fit, Quantity
from core.plots.figure import Figure, Panel
from core.plots.request import PlotRequest

_MOST_LIVE, _MOST_FINAL = 12_000, 200_000  # draws that a histogram or a density is made from
_LARGEST = 1e290  # beyond it, a density or an axis overflows
ROW_HEIGHT = 150


@dataclass(frozen=True, eq=False)
class Series:
    request: PlotRequest
    name: str
    stat: str = ""  # one of the sampler's figures, in place of a quantity

    @property
    def fit(self) -> Fit:
        return self.request.fit

    @property
    def quantity(self) -> Quantity:
        return Quantity(self.name) if self.stat else self.fit.quantity(self.name)

    @cached_property
    def numbers(self) -> list[int]:
        return chain_numbers(self.fit)

    @cached_property
    def chains(self) -> list[Array]:
        if self.stat:
            return [chain.stats.get(self.stat, np.empty(0)) for chain in self.fit.chains]
        return self.fit.by_chain(self.name)

    @cached_property
    def warmups(self) -> list[Array]:
        if self.stat:
            return [chain.warmup_stats.get(self.stat, np.empty(0)) for chain in self.fit.chains]
        column = self.fit.columns[self.name]
        return [c.warmup[:, column] if c.warmup.size else np.empty(0) for c in self.fit.chains]

    @property
    def is_warming_up(self) -> bool:
        return self.fit.total_draws == 0

    @cached_property
    def samples(self) -> list[Array]:
        """Each chain's finite draws, evenly thinned; until there are any, its latest warm-up."""
        chains = [c[len(c) // 2 :] for c in self.warmups] if self.is_warming_up else self.chains
        stride = stride_for(sum(map(len, chains)), _MOST_LIVE if self.fit.running else _MOST_FINAL)
        thinned = [np.asarray(chain[::stride], dtype=float) for chain in chains]
        return [chain[np.isfinite(chain)] for chain in thinned]

    @cached_property
    def ordered(self) -> Array:
        return np.sort(np.concatenate(self.samples))

    @cached_property
    def is_count(self) -> bool:
        """Whole numbers, as a count or a comparison gives, whether or not the fit says so."""
        values = self.ordered
        is_whole = len(values) > 0 and np.array_equal(values, np.round(values))
        return self.quantity.discrete or bool(is_whole and np.abs(values[[0, -1]]).max() < 1e6)

    @cached_property
    def sample_ess(self) -> float:
        """What `samples` are worth, however far apart the chains lie. It sets the smoothing."""
        block = as_block(self.samples)
        if not self.fit.is_markov or block.size == 0:
            return len(self.ordered)
        ess = ess_basic(block - block.mean(axis=2, keepdims=True))[0]
        return float(np.clip(np.nan_to_num(ess, nan=math.inf), 100, max(len(self.ordered), 100)))

    @property
    def obstacle(self) -> str:
        """Why there is no distribution to draw, if there is none."""
        if len(self.ordered) < 2:
            has_draws = not self.fit.running and self.fit.total_draws > 1
            return "No draw is finite." if has_draws else waiting(self.fit)
        if np.abs(self.ordered[[0, -1]]).max() > _LARGEST:
            return "The draws are too large to draw."
        if self.ordered[-1] - self.ordered[0] <= 64 * np.spacing(abs(self.ordered[-1])):
            return f"Constant at {self.ordered[0]:g}."
        if self.ordered[-1] - self.ordered[0] < 1 / _LARGEST:
            return "The draws are too small to draw."
        return ""

    def figure(self, name: str) -> float:
        """One of the summary's figures for this quantity, or NaN if it is not to hand."""
        summary = self.request.summary
        summary = summary.log_density if summary and self.stat else summary
        if summary is None or self.name not in summary.rows:
            return math.nan
        return float(getattr(summary, name)[summary.rows[self.name]])

    @property
    def rhat_note(self) -> str:
        return f"R-hat {rhat_text(self.figure('rhat'))}" if self.figure("rhat") > 0 else ""

    @property
    def ess_note(self) -> str:
        return f"ESS {int(self.figure('least_ess')):,}" if self.figure("least_ess") > 0 else ""

    @property
    def warmup_note(self) -> str:
        return "warm-up draws" if self.is_warming_up else ""


def series_of(request: PlotRequest, name: str) -> Series:
    checkpoint()
    is_density = name == LOG_DENSITY.name and name not in request.fit.columns
    return Series(request, name, "lp" if is_density else "")


def stride_for(count: int, most: int) -> int:
    """A power of two, so that a growing run keeps showing the same draws."""
    return 1 << max(math.ceil(count / most) - 1, 0).bit_length()


def chain_label(number: int) -> str:
    return f"Chain {number + 1}"


def waiting(fit: Fit) -> str:
    return "Waiting for draws." if fit.running else "Too few draws to show."


def panel_grid(request: PlotRequest, panel: Callable[[Series], Panel]) -> Figure:
    """A panel for each quantity, in a grid that is wider than it is tall."""
    panels = [panel(series_of(request, name)) for name in request.names]
    columns = 1 if len(panels) == 1 else 2 if len(panels) in (2, 4) else 3
    return Figure(panels, columns=columns, row_height=ROW_HEIGHT + 20)


def join_notes(notes: Sequence[str]) -> str:
    return " · ".join(filter(None, notes))
