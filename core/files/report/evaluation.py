"""How well a model does: its predictive checks, and sentences on those and on any comparison."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from core.analysis import check
from core.analysis.compare import CURRENT, compare, is_refit_of, is_same_fit, rows_of
from core.analysis.outcomes import outcomes_of
from core.errors import InputError
from core.fit import Fit
from core.plots.analysis.check import checks_for, show_check
from core.plots.analysis.compare import show_ranking
from core.plots.analysis.exhibit import Exhibit
from core.plots.figure import Numbers
from core.wording import counted, listed

_MOST_OUTCOMES = 4
_TAIL = 0.025
_LOO = "Pareto-smoothed importance sampling leave-one-out cross-validation"
_WAIC = "the widely applicable information criterion, WAIC"


@dataclass(frozen=True, eq=False)
class Checked:
    outcome: str
    exhibit: Exhibit
    data_sets: int
    tails: dict[str, float]  # for each statistic, the share of simulations above the data
    censored: int

    @property
    def sentence(self) -> str:
        odd = [name for name, tail in self.tails.items() if not _TAIL <= tail <= 1 - _TAIL]
        result = f"The observed {listed(odd, 12)} lay outside" if odd else "Each lay within"
        drawn = (
            f" For the {counted(self.censored, 'censored row')}, the observed statistics used "
            "values simulated from the posterior beyond the point of censoring, afresh for each "
            "data set."
        )
        return (
            f"We compared {self.outcome} with {self.data_sets:,} data sets simulated from the "
            f"posterior, by its {listed([*self.tails], 12)}. {result} the central "
            f"{1 - 2 * _TAIL:.0%} of the simulated values.{drawn if self.censored else ''}"
        )


def predictive_checks(fit: Fit, prob: float) -> Iterator[Checked]:
    """The most telling plot for each outcome that can be simulated, with its statistics."""
    if fit.model is None or fit.is_prior:
        return
    outcomes = [each for each in outcomes_of(fit.model).values() if len(each.rows) > 1]
    for outcome in outcomes[:_MOST_OUTCOMES]:
        try:
            replicates = check.replicate(fit, outcome.name)
            exhibit = show_check(replicates, checks_for(outcome)[0], prob)
        except InputError:
            continue
        found = {}
        for name in check.statistics_for(outcome):
            with suppress(InputError):
                found[name] = check.statistic(replicates, name)
        tails = {name: each.tail for name, each in found.items()}
        rows = [[name, *map("{:.0%}".format, each.above_and_tied)] for name, each in found.items()]
        numbers = Numbers(["statistic", "simulations above the data", "equal to it"], rows)
        exhibit = replace(exhibit, table=numbers)
        censored = int(replicates.of.censored.sum())
        yield Checked(outcome.name, exhibit, len(replicates.simulated), tails, censored)


def evaluation_sentences(
    checks: Sequence[Checked], answers: Sequence[tuple[str, Exhibit]]
) -> list[str]:
    """Only of what the report shows. `answers` are its exhibits, each with its section."""
    sentences = [each.sentence for each in checks]
    if any(section == "Other priors" and any(each.figure.panels) for section, each in answers):
        sentences.append("We assessed sensitivity by trying other priors.")
    return sentences


def comparison_sentences(fit: Fit, fits: Mapping[str, Fit], by_waic: bool) -> list[str]:
    """`fit` is the one reported on, which need not be among `fits`."""
    if len(fits) < 2:
        return []
    named = {_name_in_prose(name, each, fit): each for name, each in fits.items()}
    try:
        ranking = show_ranking(compare(named), by_waic)
    except InputError:
        return []  # the section on the comparison says why
    sentences = [
        f"We compared {len(fits)} fits by their expected log predictive density, estimated by "
        f"{_WAIC if by_waic else _LOO} (Vehtari, Gelman and Gabry, 2017)."
    ]
    if not any(is_same_fit(each, fit) for each in fits.values()):
        rows = counted(_row_count(next(iter(fits.values()))), "row")
        if any(is_refit_of(each, fit) for each in fits.values()):
            sentences.append(
                f"The comparison used only the {rows} common to all of them, to which the "
                "reported model was refitted."
            )
        else:
            sentences.append(
                f"The comparison used {rows}, and the reported fit was not part of it."
            )
    return sentences + [x[:1].upper() + x[1:] for x in (f"{ranking.headline}.", *ranking.notes)]


def _name_in_prose(name: str, each: Fit, reported: Fit) -> str:
    if is_same_fit(each, reported):
        is_unnamed = name.startswith(CURRENT)
        return "the reported model" if is_unnamed else f"the reported model (“{name}”)"
    return (
        f"the reported model as refitted (“{name}”)" if is_refit_of(each, reported) else f"“{name}”"
    )


def _row_count(fit: Fit) -> int:
    assert fit.model is not None
    return len(np.unique(rows_of(fit.model)))
