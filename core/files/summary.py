"""A summary as a table, and the sampler's figures for each chain as another."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from core.diagnostics.digits import UNDEFINED, supported
from core.diagnostics.sampler import chain_figures
from core.diagnostics.summary import Summary
from core.fit import Array, Fit
from core.wording import percent

_KNOWN_ERROR = 2e-4  # of the sd: a figure with no Monte Carlo error still ends somewhere


@dataclass(frozen=True, eq=False)
class Column:
    heading: str
    tooltip: str
    values: Array
    text: Callable[[int], str]  # of a row


@dataclass(frozen=True, eq=False)
class SummaryTable:
    """The first column holds the names. The log density, if there is one, is the last row."""

    header: list[str]
    tooltips: list[str]
    names: list[str]
    columns: list[Column]  # those after the names

    def cell(self, row: int, column: int) -> str:
        """Made on request, so that a view of thousands of rows pays only for those it shows."""
        return self.columns[column - 1].text(row) if column else self.names[row]

    @property
    def rows(self) -> list[list[str]]:
        columns = range(len(self.header))
        return [[self.cell(row, column) for column in columns] for row in range(len(self.names))]

    @property
    def values(self) -> Array:
        """The figures unrounded, for sorting: a row for each name, less the names' column."""
        return np.column_stack([column.values for column in self.columns])


def summary_table(summary: Summary, full: bool = False) -> SummaryTable:
    """The usual columns or, with `full`, every figure."""
    parts = [summary, *([summary.log_density] if summary.log_density else [])]

    def figure(name: str) -> Array:
        return np.concatenate([getattr(part, name) for part in parts])

    with np.errstate(all="ignore"):
        columns = _posterior_columns(figure, summary.prob, full)
    if summary.is_markov:
        columns += _chain_columns(figure, full)
    return SummaryTable(
        ["name", *(column.heading for column in columns)],
        ["A parameter or a definition.", *(column.tooltip for column in columns)],
        [name for part in parts for name in part.names],
        columns,
    )


def _posterior_columns(figure: Callable[[str], Array], prob: float, full: bool) -> list[Column]:
    sd, mad = figure("sd"), figure("mad")
    of_mean, width = figure("mcse_mean"), np.diff(figure("interval"))[:, 0]
    known = _KNOWN_ERROR * np.where(width > 0, np.fmin(sd, width), sd)

    def either(*errors: Array) -> Array:
        return np.select([error > 0 for error in errors], errors, known)

    def estimate(heading: str, tooltip: str, values: Array, errors: Array) -> Column:
        return Column(heading, tooltip, values, lambda row: supported(values[row], errors[row]))

    def quantile(heading: str, tooltip: str, values: Array, errors: Array) -> Column:
        is_count = (values == np.round(values)) & (errors < 1)
        # No finer than the mean beside it, so long as that leaves two digits.
        errors = np.fmax(np.fmax(errors, known), np.minimum(of_mean, np.abs(values) / 20))
        return estimate(heading, tooltip, values, np.where(is_count, 0.0, errors))

    middle = either(1.25 * mad / np.sqrt(figure("ess_bulk")), 1.25 * of_mean)
    tails = [either(figure(name), 2 * of_mean, middle) for name in ("mcse_q5", "mcse_q95")]
    holds = f"{percent(prob)} of the posterior"
    columns = [
        estimate("mean", "The posterior's average.", figure("mean"), either(of_mean)),
        estimate(
            "sd", "The posterior's standard deviation.", sd, either(figure("mcse_sd"), of_mean)
        ),
        quantile("median", "Half of the posterior lies on each side.", figure("median"), middle),
    ]
    if full:
        tooltip = "A spread that outliers cannot sway; for a Normal it equals the sd."
        columns.append(estimate("mad", tooltip, mad, middle))
    for end, (side, share) in enumerate([("lower", (1 - prob) / 2), ("upper", (1 + prob) / 2)]):
        tooltip = f"The {side} end of the central interval that holds {holds}."
        columns.append(quantile(percent(share), tooltip, figure("interval")[:, end], tails[end]))
    for end, side in enumerate(["low", "high"] if full else []):
        tooltip = f"The {side} end of the shortest interval that holds {holds}."
        columns.append(quantile(f"HPDI {side}", tooltip, figure("hpdi")[:, end], tails[end]))
    return columns


def _chain_columns(figure: Callable[[str], Array], full: bool) -> list[Column]:
    constant = figure("constant")

    def column(heading: str, name: str, form: str, tooltip: str) -> Column:
        values = np.floor(figure(name)) if form == ".0f" else figure(name)

        def text(row: int) -> str:
            if math.isnan(values[row]):
                return "constant" if constant[row] and name == "rhat" else UNDEFINED
            return format(values[row], ".3g" if form == ".3f" and values[row] > 100 else form)

        return Column(heading, tooltip, values, text)

    columns = [
        column("R-hat", "rhat", ".3f", "Compares the chains: good under 1.01, bad above 1.05."),
        column("ESS bulk", "ess_bulk", ".0f", "Effective draws for the centre: good from 400."),
        column("ESS tail", "ess_tail", ".0f", "Effective draws for the interval: good from 400."),
    ]
    if full:
        columns += [
            column("ESS/draw", "ess_ratio", ".2g", "What each draw is worth: slow under 0.1."),
            column("R-hat basic", "rhat_basic", ".3f", "R-hat without ranks: good under 1.01."),
            column("ESS basic", "ess_basic", ".0f", "Effective draws for the mean: good from 400."),
        ]
        for what, name in (("mean", "mean"), ("sd", "sd"), ("5%", "q5"), ("95%", "q95")):
            subject = f"{what} quantile" if "%" in what else what
            tooltip = f"How far the {subject} may be off by chance: good if small beside the sd."
            columns.append(column(f"MCSE {what}", f"mcse_{name}", ".2g", tooltip))
    return columns


def chain_table(fit: Fit) -> tuple[list[str], list[list[str]]]:
    """A header, and a row for each chain, of those figures that the sampler recorded."""
    chains = chain_figures(fit)
    forms = [
        ("draws", "draws", "d"),
        ("acceptance", "acceptance_rate", ".2f"),
        ("step size", "step_size", ".3g"),
        ("divergences", "divergences", "d"),
        ("depth hits", "depth_hits", "d"),
        ("E-BFMI", "ebfmi", ".2f"),
    ]
    forms = [form for form in forms if any(getattr(c, form[1]) is not None for c in chains)]
    rows = [[str(chain.number + 1)] for chain in chains]
    for row, chain in zip(rows, chains, strict=True):
        for _, name, form in forms:
            value = getattr(chain, name)
            row.append(UNDEFINED if value is None else format(value, form))
    return ["chain", *(heading for heading, _, _ in forms)], rows
