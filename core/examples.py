"""The built-in examples: a folder each, holding example.toml, model.model and perhaps data.csv."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from importlib import resources
from importlib.resources.abc import Traversable
from typing import TYPE_CHECKING, Any, Literal

from core.errors import Edit, InputError
from core.settings import Settings

if TYPE_CHECKING:
    from core.data.table import Table

FIRST_EXAMPLE = "globe"


@dataclass(frozen=True)
class Effect:
    """What a trial promises: that a result's mean or sd moves one way."""

    result: str
    figure: Literal["mean", "sd"]
    goes: Literal["up", "down"]


@dataclass(frozen=True)
class Trial:
    """A "try this": the advice in words, and the same advice as changes to make."""

    advice: str
    replacements: tuple[tuple[str, str], ...] = ()
    settings: Mapping[str, Any] = field(default_factory=dict)
    defaults: tuple[str, ...] = ()  # settings to put back to their defaults
    effect: Effect | None = None
    cures: bool = False  # the verdict is bad before, and good after

    def edits(self, text: str) -> tuple[Edit, ...] | None:
        """The changes to the model text, or None if the text no longer has what they replace."""
        edits = []
        for old, new in self.replacements:
            # "W = 6" is not in "W = 60", and a line that has been added is not added again.
            before = r"(?<![\w.])" * old[0].isalnum()
            after = r"(?![\w.])" * old[-1].isalnum()
            found = list(re.finditer(before + re.escape(old) + after, text))
            if len(found) != 1 or (old in new and new in text):
                return None
            edits.append(Edit(*found[0].span(), new))
        return tuple(edits)

    def applied_to(self, settings: Settings) -> Settings:
        restored = {name: getattr(Settings(), name) for name in self.defaults}
        return replace(settings, **restored, **self.settings)


@dataclass(frozen=True)
class Example:
    name: str
    title: str
    sentence: str
    topic: str  # its shelf in the gallery
    order: int
    text: str
    settings: Settings  # wherever it is run
    window_settings: Settings  # as it opens in the window
    trial: Trial
    folder: Traversable

    def table(self) -> Table | None:
        data = self.folder / "data.csv"
        if not data.is_file():
            return None
        from core.data import read_table

        with resources.as_file(data) as path:
            return replace(read_table(path), name=f"{self.name}.csv")


@cache
def examples() -> Mapping[str, Example]:
    """Every example by name, in the order that a course would meet them."""
    root = resources.files("resources") / "examples"
    found = [_read(folder) for folder in root.iterdir() if (folder / "example.toml").is_file()]
    return {each.name: each for each in sorted(found, key=lambda each: (each.order, each.name))}


def example(name: str) -> Example:
    if name not in examples():
        raise InputError(
            f"There is no example called {name}.", f"Choose from {', '.join(examples())}."
        )
    return examples()[name]


def _read(folder: Traversable) -> Example:
    about = tomllib.loads((folder / "example.toml").read_text(encoding="utf-8"))
    settings = Settings(**about.get("settings", {}))
    trial = about["try"]
    return Example(
        name=folder.name,
        title=about["title"],
        sentence=about["sentence"],
        topic=about["topic"],
        order=about["order"],
        text=(folder / "model.model").read_text(encoding="utf-8"),
        settings=settings,
        window_settings=replace(settings, **about.get("window", {})),
        trial=Trial(
            advice=trial["advice"],
            replacements=tuple((old, new) for old, new in trial.get("replace", ())),
            settings=trial.get("settings", {}),
            defaults=tuple(trial.get("defaults", ())),
            effect=Effect(**trial["effect"]) if "effect" in trial else None,
            cures=trial.get("cures", False),
        ),
        folder=folder,
    )
