"""Part of a Fit: without its early draws, or without some chains."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

from core.errors import InputError
from core.fit import Chain, Fit
from core.wording import listed


@dataclass(frozen=True)
class Selection:
    drop: int = 0  # early draws of each chain, counted after warm-up
    without: frozenset[int] = frozenset()  # chains, from 0

    def __bool__(self) -> bool:
        return bool(self.drop or self.without)

    @property
    def note(self) -> str:
        parts = []
        if self.drop:
            draws = "draw" if self.drop == 1 else f"{self.drop:,} draws"
            parts.append(f"the first {draws} of each chain")
        if self.without:
            parts.append(name_chains(self.without))
        return f"Left out: {', and '.join(parts)}." if parts else ""


def select(fit: Fit, selection: Selection) -> Fit:
    """A view of the chosen draws, which says so in its notes. Give it the whole fit each time."""
    if not selection or not fit.is_markov:
        return fit
    if selection.drop < 0:
        raise InputError("The number of draws to drop cannot be negative.", "Use 0 or more.")
    if unknown := selection.without - set(range(len(fit.chains))):
        raise InputError(
            f"There is no {name_chains([min(unknown)])}.", f"Choose from 1 to {len(fit.chains)}."
        )
    kept = [number for number in range(len(fit.chains)) if number not in selection.without]
    if not kept:
        raise InputError("Every chain is left out.", "Keep at least one.")
    longest = max(len(fit.chains[number].draws) for number in kept)
    if selection.drop >= max(longest, 1) and not fit.running:
        raise InputError(
            f"Dropping {selection.drop:,} draws leaves none.", f"Drop fewer than {longest:,}."
        )
    without = sorted(selection.without)
    return replace(
        fit,
        chains=tuple(_from(fit.chains[number], selection.drop) for number in kept),
        notes=(*fit.notes, selection.note),
        details={**fit.details, "selection": {"drop": selection.drop, "without": without}},
        state={},
        key=f"{fit.key}/{selection.drop}/{without}",
    )


def selection_of(fit: Fit) -> Selection:
    """What was left out to make this fit."""
    record = fit.details.get("selection", {})
    return Selection(record.get("drop", 0), frozenset(record.get("without", ())))


def chain_numbers(fit: Fit) -> list[int]:
    """Each chain's place, from 0, in the whole run: it keeps its name and colour."""
    without = selection_of(fit).without
    return [number for number in range(len(fit.chains) + len(without)) if number not in without]


def name_chains(numbers: Iterable[int]) -> str:
    """As people count: "chain 1", "chains 1, 2 and 4"."""
    names = [str(number + 1) for number in sorted(numbers)]
    return f"{'chains' if len(names) > 1 else 'chain'} {listed(names, len(names))}"


def _from(chain: Chain, start: int) -> Chain:
    stats = {name: values[start:] for name, values in chain.stats.items()}
    return replace(chain, draws=chain.draws[start:], stats=stats)
