"""A project: all of a user's work in one file. docs/files.md describes the format."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from core.data.table import Table
from core.files.project import archive
from core.files.project.checks import Damaged, expect, items, optional
from core.files.project.fits import FitReader, describe_fit, describe_settings, settings_from
from core.files.project.tables import describe_table, table_from
from core.fit import Fit
from core.settings import Settings

ENDING = ".chainwatch"


@dataclass(frozen=True, eq=False)
class Project:
    text: str = ""  # the model, with its notes as leading comments
    table: Table | None = None
    settings: Settings = field(default_factory=Settings)
    prob: float = 0.89
    fit: Fit | None = None  # the one on show, whole
    dropped_draws: int = 0
    left_out: frozenset[int] = frozenset()  # chains of `fit`, from 0
    kept: Mapping[str, Fit] = field(default_factory=dict)
    questions: Mapping[str, Any] = field(default_factory=dict)
    example: str | None = None  # the name of the example that it began as


def save_project(path: Path | str, project: Project) -> None:
    """A fit that is still running is saved as it stands, as if stopped."""
    fits = _numbered([project.fit, *project.kept.values()])
    tables = _numbered([project.table, *(fit.model.table for fit in fits if fit.model)])
    description = {
        "text": project.text,
        "table": tables.get(project.table),
        "settings": describe_settings(project.settings),
        "prob": project.prob,
        "fit": fits.get(project.fit),
        "dropped_draws": project.dropped_draws,
        "left_out": sorted(project.left_out),
        "kept": {name: fits[fit] for name, fit in project.kept.items()},
        "questions": project.questions,
        "example": project.example,
        "tables": [describe_table(table) for table in tables],
        "fits": [describe_fit(fit, tables) for fit in fits],
    }
    archive.write(path, description)


def open_project(path: Path | str) -> Project:
    """Fits made on the project's table come back with that very object in their models."""
    with archive.reading(path) as record:
        tables = dict(enumerate(map(table_from, items(record["tables"], dict))))
        fits = dict(enumerate(map(FitReader(tables).read, items(record["fits"], dict))))
        table, shown = optional(record["table"], int), optional(record["fit"], int)
        project = Project(
            text=expect(record["text"], str),
            table=None if table is None else tables[table],
            settings=settings_from(record["settings"]),
            prob=expect(record["prob"], float),
            fit=None if shown is None else fits[shown],
            dropped_draws=expect(record["dropped_draws"], int),
            left_out=frozenset(items(record["left_out"], int)),
            kept={name: fits[number] for name, number in expect(record["kept"], dict).items()},
            questions=expect(record["questions"], dict),
            example=optional(record["example"], str),
        )
        chains = set(range(len(project.fit.chains) if project.fit else 0))
        if not 0 < project.prob < 1 or not project.left_out <= chains:
            raise Damaged("the interval's width or the choice of chains is impossible")
        return project


def _numbered(things: list[Any]) -> dict[Any, int]:
    """Each object once, however often it is used."""
    distinct = dict.fromkeys(thing for thing in things if thing is not None)
    return {thing: number for number, thing in enumerate(distinct)}
