"""How well a model does: its predictive checks, and sentences on those and on any comparison."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from core.analysis import check
from core.analysis.outcomes import outcomes_of
from core.errors import InputError
from core.fit import Fit
from core.plots.analysis.check import checks_for, show_check
from core.plots.analysis.exhibit import Exhibit
from core.plots.figure import Numbers
from core.wording import listed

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

    @property
    def sentence(self) -> str:
        odd = [name for name, tail in self.tails.items() if not _TAIL <= tail <= 1 - _TAIL]
        result = f"The observed {listed(odd, 12)} lay outside" if odd else "Each lay within"
        return (
            f"We compared {self.outcome} with {self.data_sets:,} data sets simulated from the "
            f"posterior, by its {listed([*self.tails], 12)}. {result} the central "
            f"{1 - 2 * _TAIL:.0%} of the simulated values."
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
        yield Checked(outcome.name, exhibit, len(replicates.simulated), tails)


def evaluation_sentences(
    checks: Sequence[Checked], answers: Sequence[tuple[str, Exhibit]], by_waic: bool
) -> list[str]:
    """Only of what the report shows. `answers` are its exhibits, each with its section."""
    sentences = [each.sentence for each in checks]
    if any(section == "Other priors" and any(each.figure.panels) for section, each in answers):
        sentences.append("We assessed sensitivity by trying other priors.")
    for _, ranking in answers:
        if ranking.figure.name == "comparison" and ranking.table:
            sentences += [
                f"We compared {len(ranking.table.rows)} fits by their expected log predictive "
                f"density, estimated by {_WAIC if by_waic else _LOO} "
                "(Vehtari, Gelman and Gabry, 2017).",
                f"{ranking.headline}.",
                *ranking.notes,
            ]
    return sentences
