"""Every engine that suits a model, run in turn and held against the best of them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from core.diagnostics.summary import Summary, summarise
from core.diagnostics.verdict import judge
from core.engines import ENGINES
from core.errors import InputError
from core.fit import Array, Fit
from core.model import Model
from core.running import fit_model
from core.settings import Settings

_TRUST_ORDER = {"exact": 0, "grid": 1, "nuts": 2, "metropolis": 3}  # any other comes after these
_LEVELS = np.linspace(0.001, 0.999, 999)


@dataclass(frozen=True, eq=False)
class Entry:
    fit: Fit
    summary: Summary
    doubt: str  # the verdict's line, unless it is good

    @property
    def title(self) -> str:
        return ENGINES[self.fit.engine].title

    @property
    def seconds(self) -> float:
        return self.fit.prepare_seconds + self.fit.sample_seconds

    def ess_a_second(self, name: str) -> float | None:
        ess = float(self.summary.figures(name).get("ess_bulk") or np.nan)
        return ess / self.fit.sample_seconds if self.fit.is_markov and ess > 0 else None

    def quantile(self, name: str, levels: Array) -> Array:
        marginal = self.fit.marginals.get(name)
        return marginal.quantile(levels) if marginal else np.quantile(self.fit.pooled(name), levels)

    def cdf(self, name: str, x: Array) -> Array:
        if marginal := self.fit.marginals.get(name):
            return marginal.cdf(x)
        return np.searchsorted(np.sort(self.fit.pooled(name)), x, "right") / self.fit.total_draws


@dataclass(frozen=True, eq=False)
class Comparison:
    prob: float  # the width of the intervals
    entries: tuple[Entry, ...] = ()
    refusals: tuple[str, ...] = ()  # from engines that seemed to suit, until they ran
    running: str = ""  # the title of the engine at work

    @property
    def reference(self) -> Entry:
        return min(
            self.entries,
            key=lambda entry: (
                entry.fit.engine == "quap",
                bool(entry.doubt) or entry.fit.is_on_users_grid,
                _TRUST_ORDER.get(entry.fit.engine, len(_TRUST_ORDER)),
            ),
        )

    @property
    def headline(self) -> str:
        if not self.entries:
            return ""
        if self.reference.fit.engine == "exact":
            return "The reference is the exact posterior."
        return f"With no exact posterior, the reference is {self.reference.title}."

    def distance(self, entry: Entry, name: str) -> float:
        """The largest gap between two probabilities of lying below a value (Kolmogorov's)."""
        x = np.concatenate([each.quantile(name, _LEVELS) for each in (entry, self.reference)])
        return float(np.max(np.abs(entry.cdf(name, x) - self.reference.cdf(name, x))))


def compare_engines(model: Model, settings: Settings, prob: float) -> Iterator[Comparison]:
    """The comparison so far, before each engine runs and once they all have."""
    so_far = Comparison(prob)
    for name, engine in ENGINES.items():
        if engine.objection(model, settings) is not None:
            continue
        yield replace(so_far, running=engine.title)
        try:
            fit = fit_model(model, replace(settings, engine=name))
        except InputError as error:
            so_far = replace(so_far, refusals=(*so_far.refusals, f"{engine.title}: {error}"))
            continue
        summary = summarise(fit, prob)
        verdict = judge(fit, summary)
        entry = Entry(fit, summary, "" if verdict.ok else verdict.line)
        so_far = replace(so_far, entries=(*so_far.entries, entry))
    yield so_far
