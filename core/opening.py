"""Whatever a user names or drops: an example, a model, a project, a table or draws."""

from __future__ import annotations

from pathlib import Path
from typing import Literal

from core import limits
from core.data import TABLE_ENDINGS
from core.data.text import read_text
from core.errors import Refusal
from core.examples import example
from core.files.draws import holds_draws
from core.files.project import ENDING, Project, open_project

MODEL_ENDING = ".model"
Kind = Literal["model", "project", "table", "draws"]
_MOST_BYTES_A_CHARACTER = 4


def kind_of(path: Path) -> Kind:
    ending = path.suffix.lower()
    if ending == ENDING:
        return "project"
    if ending == MODEL_ENDING:
        return "model"
    if holds_draws(path):
        return "draws"
    return "table" if ending in TABLE_ENDINGS else "model"


def example_project(name: str, *, in_window: bool = False) -> Project:
    chosen = example(name)
    settings = chosen.window_settings if in_window else chosen.settings
    return Project(chosen.text, chosen.table(), settings, example=name)


def open_model(path: Path) -> Project:
    """A project, or a model file as a project with nothing else in it."""
    if path.suffix.lower() == ENDING:
        return open_project(path)
    if path.is_file() and path.stat().st_size > _MOST_BYTES_A_CHARACTER * limits.MODEL_CHARACTERS:
        raise Refusal(
            f"This file is too long to be a model, which has at most {limits.MODEL_CHARACTERS:,} "
            "characters.",
            "Keep the data in a table of their own.",
            place=str(path),
        )
    return Project(read_text(path))
