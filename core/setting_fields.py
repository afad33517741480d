"""Each setting that is typed in: its label, what it is for, and how its text is read."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from core import limits
from core.cli import values
from core.engines import ENGINES
from core.settings import GridRange, Settings

SAMPLERS = tuple(name for name, engine in ENGINES.items() if engine.has_chains)
_EVERY = tuple(ENGINES)


@dataclass(frozen=True)
class Field:
    """An empty box stands for the setting's default, which `hint` describes."""

    setting: str
    label: str
    engines: tuple[str, ...]
    read: Callable[[str], Any]  # raises ArgumentTypeError
    tooltip: str
    hint: str = "auto"
    hints: Mapping[str, str] = field(default_factory=dict)  # for the engines where it differs
    width: int = 2

    @property
    def default(self) -> Any:
        return getattr(Settings(), self.setting)

    def value(self, text: str) -> Any:
        return self.read(text) if text.strip() else self.default

    def text(self, settings: Settings) -> str:
        value = getattr(settings, self.setting)
        return "" if value == self.default else _written(value)


def _written(value: Any) -> str:
    if isinstance(value, Mapping):
        return ", ".join(f"{name}={_written(each)}" for name, each in value.items())
    if isinstance(value, GridRange):
        return f"{_written(value.low)}:{_written(value.high)}:{value.points}"
    return str(value).removesuffix(".0")


def _whole(least: int, most: int = 10**9) -> Callable[[str], int]:
    """Thousands may be grouped, as the hints show them."""
    return lambda text: values.whole(least, most)(re.sub(r"(?<=\d)[, ](?=\d{3}\b)", "", text))


def _several(read: Callable[[str], tuple[str, Any]]) -> Callable[[str], dict[str, Any]]:
    """Separated by commas, other than those between a name's brackets."""
    return lambda text: dict(
        read(part.strip()) for part in re.split(r"[,;](?![^\[]*\])", text) if part.strip()
    )


FIELDS = (
    Field(
        "grid_points",
        "Points a parameter",
        ("grid",),
        _whole(2, limits.GRID_POINTS),
        "For each parameter that has no range of its own. More are finer, and slower.",
        width=3,
    ),
    Field(
        "grid",
        "Ranges",
        ("grid",),
        _several(values.grid_range),
        "A parameter's low end, high end and number of points, with commas between parameters.",
        "found for you, or like p=0:1:20",
        width=8,
    ),
    Field(
        "chains",
        "Chains",
        SAMPLERS,
        _whole(1, limits.CHAINS),
        "Independent walks. With four, a disagreement between them shows up a bad run.",
        "4",
    ),
    Field(
        "draws",
        "Draws",
        _EVERY,
        _whole(1),
        "Draws to keep. For a sampler, this many from each chain, after warm-up.",
        "10,000",
        {"metropolis": "5,000", "nuts": "1,000"},
    ),
    Field(
        "warmup",
        "Warm-up",
        SAMPLERS,
        _whole(0),
        "Moves made while the sampler tunes itself. They are not kept.",
    ),
    Field(
        "thin",
        "Thinning",
        SAMPLERS,
        _whole(1, limits.THINNING),
        "Keep one move in this many, to save memory.",
        "1",
    ),
    Field(
        "target_ess",
        "Until ESS",
        SAMPLERS,
        _whole(1),
        "Go on until the verdict is good, with at least this many effective draws.",
        "off",
    ),
    Field(
        "step",
        "Fixed step",
        ("metropolis",),
        values.between(0, float("inf")),
        "The textbook's Metropolis: a Normal step of this sd on each parameter's own scale, "
        "reflected at the bounds.",
        "tuned",
    ),
    Field(
        "target_accept",
        "Acceptance",
        ("nuts",),
        values.between(0, 1),
        "The acceptance rate to tune for. Nearer 1, steps are smaller and fewer diverge.",
    ),
    Field(
        "max_depth",
        "Max depth",
        ("nuts",),
        _whole(1, limits.TREE_DEPTH),
        "The most doublings of a path.",
        "10",
    ),
    Field(
        "threads",
        "Threads",
        SAMPLERS,
        _whole(1, limits.CHAINS),
        "Chains to run at once. It never changes the draws.",
    ),
    Field(
        "seed",
        "Seed",
        _EVERY,
        values.whole(0),
        "The same seed gives the same draws.",
        "random",
    ),
    Field(
        "init",
        "Starts",
        SAMPLERS,
        _several(values.start),
        "Where every chain starts, with commas between parameters.",
        "like p=0.5",
        width=3,
    ),
)
