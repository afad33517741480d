"""Every kind of plot of a fit, for the Diagnostics tab, the report and `--plot` alike.

A kind's code is the function `build(request) -> Figure` in its module, loaded on first use.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from importlib import import_module
from typing import Any

import numpy as np

from core.diagnostics.selection import selection_of
from core.diagnostics.summary import LOG_DENSITY, log_densities
from core.errors import InputError, Refusal
from core.fit import Fit
from core.names import Spellings
from core.plots.figure import Figure
from core.plots.listing import listing_order
from core.plots.request import PlotRequest
from core.wording import did_you_mean


@dataclass(frozen=True)
class Option:
    """A switch if `default` is a bool, a list if it has `choices`, or a number within `limits`."""

    name: str
    label: str
    default: Any
    choices: Sequence[tuple[str, str]] = ()  # each value, and its label
    limits: tuple[int, int] | None = None
    tooltip: str = ""
    shown_if: tuple[str, Any] | None = None  # another option's name, and the value it must have
    needs_chains: bool = False


@dataclass(frozen=True)
class PlotKind:
    name: str  # as on the command line
    title: str
    tooltip: str  # what good looks like
    module: str  # under core.plots
    _: KW_ONLY
    applies: Callable[[Fit], bool] = lambda fit: True
    needs: str = ""  # what a fit must be for it to apply: "chains"
    without_chains: str = ""  # the tooltip for a fit that has none, where that differs
    options: Sequence[Option] = ()
    preset: Mapping[str, Any] | None = None  # makes this another name for a listed kind's options
    most: int = 12  # quantities drawn when none are named; 0 if it does not draw them one by one
    listed: bool = True  # whether it is one of the Diagnostics tab's views

    def tooltip_for(self, fit: Fit) -> str:
        return self.tooltip if fit.is_markov else self.without_chains or self.tooltip

    def build(self, request: PlotRequest) -> Figure:
        """Any thread may call this. Its cost is bounded, however long the run."""
        fit = request.fit
        if not self.applies(fit):
            others = ", ".join(kind.name for kind in kinds_for(fit))
            raise Refusal(
                f"The {self.name} plot needs {self.needs}, and this fit came from {fit.engine}.",
                f"Use another engine, or choose from {others}.",
            )
        defaults = {option.name: option.default for option in self.options}
        options = {**defaults, **request.options, **(self.preset or {})}
        names = find_names(fit, request.names) if request.names else default_names(fit, self.most)
        module = import_module(f"core.plots.{self.module}")
        with np.errstate(all="ignore"):  # a figure skips whatever is not finite
            figure: Figure = module.build(replace(request, names=names, options=options))
        notes = [figure.caption, selection_of(fit).note]
        return replace(figure, name=self.name, caption=" ".join(filter(None, notes)))


def _has_chains(fit: Fit) -> bool:
    return fit.is_markov


_CHAINS: dict[str, Any] = {"applies": _has_chains, "needs": "chains from a sampler"}
_WARMUP = Option("warmup", "Warm-up", True, tooltip="Show the draws made while the sampler tuned.")
_WHOLE_PRIOR = Option(
    "whole_prior", "Whole prior", False, tooltip="Frame the prior too, not only the posterior."
)

_ALL = (
    PlotKind(
        "bayes",
        "Prior × likelihood",
        "The posterior is high only where the prior and the likelihood both are.",
        "engines.bayes",
        applies=lambda fit: fit.engine in ("exact", "grid") and fit.model is not None,
        needs="an exact or grid fit",
    ),
    PlotKind(
        "grid_table",
        "Grid table",
        "Each row's product, divided by the sum of all the products, is its posterior mass.",
        "engines.table",
        applies=lambda fit: fit.engine == "grid" and fit.model is not None,
        needs="a grid fit",
        most=0,
    ),
    PlotKind(
        "heatmap",
        "Heat map",
        "A good grid holds the whole hill, with many cells across it.",
        "engines.heatmap",
        applies=lambda fit: fit.engine == "grid" and np.ndim(fit.details.get("masses", ())) > 1,
        needs="a grid of two or more parameters",
        most=0,
    ),
    PlotKind(
        "gaussian",
        "Gaussian",
        "Where the Gaussian hides the true curve, the approximation is good.",
        "engines.gaussian",
        applies=lambda fit: fit.engine == "quap" and fit.model is not None,
        needs="a quadratic approximation",
    ),
    PlotKind(
        "correlations",
        "Correlations",
        "Near 1 or -1, two parameters carry much the same information; centring often parts them.",
        "engines.correlations",
        applies=lambda fit: fit.engine == "quap" and len(fit.details.get("names", ())) > 1,
        needs="a quadratic approximation of two or more parameters",
    ),
    PlotKind(
        "overview",
        "Overview",
        "Good chains overlap in a level band, weave through each other's ranks, and give a smooth "
        "posterior.",
        "diagnostics.overview",
        options=(_WARMUP, _WHOLE_PRIOR),
        **_CHAINS,
    ),
    PlotKind(
        "trace",
        "Traces",
        "Good chains overlap in one level, fuzzy band, with no trend and no flat stretches.",
        "diagnostics.trace",
        options=(
            Option(
                "layout",
                "Show",
                "mixed",
                (
                    ("mixed", "Chains together"),
                    ("lanes", "A lane a chain"),
                    ("first", "First draws"),
                ),
            ),
            Option("first", "Draws", 20, limits=(2, 2000), shown_if=("layout", "first")),
            _WARMUP,
        ),
        **_CHAINS,
    ),
    PlotKind(
        "trank",
        "Ranks",
        "Good chains weave through each other, and none stays above or below the rest.",
        "diagnostics.ranks",
        options=(Option("form", "Show", "trank", (("trank", "Histograms"), ("ecdf", "ECDF"))),),
        **_CHAINS,
    ),
    PlotKind(
        "ecdf",
        "Rank ECDF",
        "Good chains stay inside the band.",
        "diagnostics.ranks",
        preset={"form": "ecdf"},
        listed=False,
        **_CHAINS,
    ),
    PlotKind(
        "overlay",
        "Posterior",
        "A posterior narrower than its prior has learnt from the data, and should follow the exact "
        "curve where there is one.",
        "diagnostics.overlay",
        options=(_WHOLE_PRIOR,),
    ),
    PlotKind(
        "density",
        "Densities",
        "Good chains give much the same curve.",
        "diagnostics.density",
        without_chains="The shaded part is the central interval of the posterior.",
        options=(
            Option(
                "by_chain",
                "By chain",
                True,
                tooltip="Draw a curve for each chain.",
                needs_chains=True,
            ),
            Option("histogram", "Histogram", True),
            Option("prior", "Prior", False),
        ),
    ),
    PlotKind(
        "acf",
        "Autocorrelation",
        "In good chains it falls to zero within a few lags.",
        "diagnostics.autocorrelation",
        options=(Option("lags", "Lags", 30, limits=(1, 2000)),),
        **_CHAINS,
    ),
    PlotKind(
        "convergence",
        "Convergence",
        "In a good run the means meet, R-hat falls under 1.01, and ESS climbs steadily past 400.",
        "diagnostics.convergence",
        **_CHAINS,
    ),
    PlotKind(
        "pairs",
        "Pairs",
        "Round clouds are easy to sample; a thin ridge or a cluster of divergences is trouble.",
        "diagnostics.pairs",
        applies=lambda fit: fit.is_markov or len(fit.names) > 1,
        needs="two quantities or chains",
        without_chains="In a round cloud two quantities are independent; in a thin ridge they are "
        "hard to tell apart.",
        most=5,
    ),
    PlotKind(
        "intervals",
        "Intervals",
        "A dot is a median; the thick line holds half of the posterior, the thin one most of it.",
        "diagnostics.intervals",
        most=120,
    ),
    PlotKind(
        "sampler",
        "Sampler",
        "In a good run every chain has much the same acceptance, step size and log density.",
        "diagnostics.sampler",
        applies=lambda fit: (
            fit.is_markov and any(chain.stats or chain.warmup_stats for chain in fit.chains)
        ),
        needs="a sampler's own figures",
        most=0,
    ),
    PlotKind(
        "rstar",
        "R*",
        "Near 1, a classifier cannot tell the chains apart, even from all parameters together.",
        "diagnostics.rstar",
        most=0,
        listed=False,
        **_CHAINS,
    ),
)
KINDS: dict[str, PlotKind] = {kind.name: kind for kind in _ALL}


def kinds_for(fit: Fit) -> list[PlotKind]:
    return [kind for kind in KINDS.values() if kind.applies(fit)]


def plot_kind(name: str) -> PlotKind:
    if name not in KINDS:
        raise InputError(f"There is no plot called {name!r}.", f"Choose from {', '.join(KINDS)}.")
    return KINDS[name]


def default_names(fit: Fit, most: int) -> list[str]:
    """The first `most` that would be listed, in the fit's order."""
    return [fit.names[column] for column in sorted(listing_order(fit)[:most])]


def find_names(fit: Fit, wanted: Sequence[str]) -> list[str]:
    """The quantities that these names stand for: a group's name stands for all its levels."""
    found = []
    for name in map(Spellings([*fit.names, *(each.variable for each in fit.quantities)]), wanted):
        if name in fit.columns or (name == LOG_DENSITY.name and log_densities(fit)):
            found.append(name)
        elif levels := [each.name for each in fit.quantities if each.variable == name]:
            found += levels
        else:
            variables = list(dict.fromkeys(each.variable for each in fit.quantities))
            choose = f"Choose from {', '.join(variables[:20])}."
            mend = did_you_mean(name, [*variables, *fit.names], choose)
            raise InputError(f"The fit has no quantity called {name}.", mend)
    return list(dict.fromkeys(found))
