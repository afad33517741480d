"""fit, diagnose, export and examples."""

from __future__ import annotations

import gc
import sys
from argparse import Namespace
from collections.abc import Callable
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from core import kernels
from core.analysis.questions import for_new_run
from core.cli.progress import ProgressBar
from core.cli.results import Painter, Results
from core.data import TABLE_ENDINGS, read_table
from core.data.options import reading_from
from core.engines import choose
from core.errors import InputError
from core.examples import examples
from core.files.project import ENDING, Project, open_project
from core.language import build_model
from core.model import Model
from core.names import Spellings
from core.opening import example_project, open_model
from core.running import fit_model
from core.settings import Settings
from core.wording import did_you_mean

_ONLY_FOR = {"step": "metropolis", "grid": "grid", "grid_points": "grid", "max_depth": "nuts"}


def fit(arguments: Namespace, painter: Painter) -> None:
    results = Results(arguments, painter, inputs=[Path(arguments.model), arguments.data])
    project = _project(arguments)
    settings = _settings(project.settings, arguments)
    gc.freeze()  # the modules last for good, so no collection during the run need look at them
    model = _model(project, arguments.model)
    results.check_against(model)
    if settings.init or settings.grid:
        settings = _as_spelt_in(model, settings)
    if choose(model, settings).engine.has_chains:
        kernels.load()
        gc.freeze()
    with ProgressBar() as progress:
        try:
            made = fit_model(model, settings, progress)
        except InputError as error:
            raise _located(error, arguments.model) from None
    fresh = replace(
        project,
        settings=settings,
        fit=made,
        dropped_draws=0,
        left_out=frozenset(),
        questions=for_new_run(project.questions, project.kept),
    )
    results.give(fresh)
    _print_reading_notes(project)


def diagnose(arguments: Namespace, painter: Painter) -> None:
    from core.files.draws import read_draws

    paths = arguments.files
    results = Results(arguments, painter, inputs=paths)
    if not any(path.suffix.lower() == ENDING for path in paths):
        results.give(Project(fit=read_draws(paths, reading_from(arguments))))
        return
    if len(paths) > 1:
        raise InputError("A project cannot be read together with other files.", "Give it alone.")
    project = open_project(paths[0])
    if project.fit is None:
        raise InputError("This project holds no fit.", "Use chainwatch fit.", place=str(paths[0]))
    results.give(project)


def export(arguments: Namespace, painter: Painter) -> None:
    from core.files.programs import write_program

    project = _project(arguments)
    model = _model(project, arguments.model)
    try:
        paths = write_program(model, arguments.to, arguments.out)
    except InputError as error:
        raise _located(error, arguments.model) from None
    print(*paths, sep="\n")
    _print_reading_notes(project)


def list_examples(arguments: Namespace, painter: Painter) -> None:
    width = max(map(len, examples()))
    for name, example in examples().items():
        print(f"{name:<{width}}  {example.title}")


COMMANDS: dict[str, Callable[[Namespace, Painter], None]] = {
    "fit": fit,
    "diagnose": diagnose,
    "export": export,
    "examples": list_examples,
}


def _project(arguments: Namespace) -> Project:
    name = arguments.model
    path = Path(name)
    if name in examples() and not path.is_file():
        project = example_project(name)
    elif not path.exists():
        mend = did_you_mean(name, examples(), "Check the path, or see chainwatch examples.")
        raise InputError("There is no such file or example.", mend, place=name)
    elif path.suffix.lower() in set(TABLE_ENDINGS) - {".txt"}:
        mend = "Name a model first, and give the table with --data."
        raise InputError("This is a table, not a model.", mend, place=name)
    else:
        project = open_model(path)
    if arguments.data is None:
        return project
    return replace(project, table=read_table(arguments.data, reading_from(arguments)))


def _model(project: Project, name: str) -> Model:
    try:
        return build_model(project.text, project.table)
    except InputError as error:
        raise _located(error, name) from None


def _located(error: InputError, name: str) -> InputError:
    """With the model's name before a line and column."""
    if error.span is None:
        return error
    return InputError(error.cause, error.mend, place=f"{name}, {error.span}")


def _settings(base: Settings, arguments: Namespace) -> Settings:
    given: dict[str, Any] = {
        field.name: dict(value) if isinstance(value, list) else value
        for field in fields(Settings)
        if (value := getattr(arguments, field.name, None)) is not None
    }
    settings = replace(base, **given)
    for name, engine in _ONLY_FOR.items():
        if name in given and settings.engine not in ("auto", engine):
            raise InputError(
                f"--{name.replace('_', '-')} means nothing to the {settings.engine} engine.",
                f"Leave it out, or use --engine {engine}.",
            )
    return settings


def _as_spelt_in(model: Model, settings: Settings) -> Settings:
    spelt = Spellings(name for each in model.quantities for name in (each.name, each.variable))
    init = {spelt(name): start for name, start in settings.init.items()}
    return replace(settings, init=init, grid={spelt(n): axis for n, axis in settings.grid.items()})


def _print_reading_notes(project: Project) -> None:
    for note in project.table.layout.notes if project.table else ():
        print(note, file=sys.stderr)
