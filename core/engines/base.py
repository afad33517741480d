"""What every engine offers, and what every run can do."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from core.fit import Fit
from core.model import Model
from core.settings import Settings


class Run(Protocol):
    """A fit in the making, used by one thread at a time.

    Pause, step, pace and stop are only a matter of when `advance` is called next: the draws for a
    seed never depend on how the work was cut up.
    """

    @property
    def finished(self) -> bool: ...

    @property
    def progress(self) -> tuple[int, int]:
        """Iterations done and planned for each chain. The plan may change during warm-up."""

    def advance(
        self, iterations: int | None = None, *, seconds: float = 0.05, record: bool = False
    ) -> None:
        """Work for about `seconds` at most, and move each chain by at most `iterations`.

        With `record`, the next fit holds the sampler's moves.
        """

    def extend(self, draws: int) -> None:
        """Plan this many more draws for each chain."""

    def fit(self) -> Fit:
        """The result so far. Cheap: it copies no draws."""


@dataclass(frozen=True)
class Engine:
    name: str  # as on the command line
    title: str
    idea: str  # in one line
    objection: Callable[[Model, Settings], str | None]  # why not, and what to use; quick
    start: Callable[[Model, Settings], Run]  # compiles, and raises InputError if it cannot
    resume: Callable[[Fit], Run] | None = None  # carries on a stopped or reopened fit

    @property
    def has_chains(self) -> bool:
        return self.resume is not None
