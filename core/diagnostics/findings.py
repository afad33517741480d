"""What a verdict is made of."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from core.settings import Settings

RHAT_BAD = 1.05
RHAT_CAUTION = 1.01
ESS_WANTED = 400
ESS_BAD = 100
SLOW_RATIO = 0.1

Level = Literal["good", "early", "caution", "bad"]
Severity = Literal["advice", "caution", "bad"]
Kind = Literal[
    "runaway",
    "non-finite",
    "frozen",  # the chains barely move
    "inseparable",
    "divergences",
    "stuck",
    "modes",  # chains that disagree in place so far that they never meet
    "drift",
    "place",
    "spread",
    "few draws",
    "few effective draws",
    "energy",
    "engine",
    "model",
    "slow",
    "depth",
    "chains",  # one chain, or chains of unequal length
]
"""Causes before their symptoms: findings of one severity are listed in this order."""


@dataclass(frozen=True)
class Mend:
    """Either carry the chains on for `more_draws` each, or run again with `settings`."""

    label: str  # for a button
    more_draws: int = 0
    settings: Settings | None = None

    def changes_to(self, used: Settings) -> dict[str, Any]:
        """Only what the mend changes: the run's own seed, for one, must not become the user's."""
        wanted = vars(self.settings or used)
        return {name: new for name, new in wanted.items() if new != getattr(used, name)}


@dataclass(frozen=True)
class Finding:
    kind: Kind
    level: Severity
    title: str  # a few words
    text: str  # what is wrong, and where
    advice: str = ""  # what to try
    parameters: tuple[str, ...] = ()  # worst first
    chains: tuple[int, ...] = ()  # from 0, as numbered in the whole run
    plot: str = ""  # the plot kind that shows the evidence for `parameters`
    mend: Mend | None = None

    @property
    def sentence(self) -> str:
        return f"{self.text} {self.advice}".strip()


@dataclass(frozen=True, eq=False)
class Verdict:
    level: Level  # "early" for as long as the run goes on
    line: str
    findings: tuple[Finding, ...]  # worst first
    concern: NDArray[np.int8]  # for each quantity: 0 none, 1 caution, 2 bad
    more_draws: int = 0  # for each chain, to make the verdict good; 0 if more would not help
    note: str = ""  # which draws were left out; it also ends `line`

    @property
    def ok(self) -> bool:
        return self.level == "good"

    @property
    def healthy(self) -> NDArray[np.bool_]:
        return np.asarray(self.concern == 0)


def rhat_text(rhat: float) -> str:
    """With a third decimal where two would not show which side of a threshold it is on."""
    text = "infinite" if rhat > 1e6 else f"{rhat:,.2f}"
    return f"{rhat:.3f}" if text in ("1.01", "1.05") else text


def share_text(share: float) -> str:
    return f"{share:.0%}" if share >= 0.095 or share == 0 else f"{100 * share:.2g}%"
