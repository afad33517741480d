"""What `fit` and `diagnose` print and write."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol

from core.cli.answers import Answers
from core.cli.values import PICTURE_ENDINGS
from core.diagnostics.selection import Selection, select
from core.diagnostics.summary import Summary, summarise
from core.diagnostics.verdict import judge
from core.errors import InputError
from core.files.draws import write_draws
from core.files.project import ENDING, Project, save_project
from core.files.summary_file import write_summary
from core.files.summary_json import summary_record, to_json
from core.files.summary_text import summary_text
from core.files.tables import write_rows
from core.fit import Fit
from core.model import Model
from core.plots.collections import every_figure, run_frames
from core.plots.figure import Figure
from core.plots.kinds import KINDS, Option, find_names, plot_kind
from core.plots.numbers import numbers_of
from core.plots.request import PlotRequest
from core.plots.selection import relabelled

_SWITCHES = {"yes": True, "on": True, "true": True, "no": False, "off": False, "false": False}


class Painter(Protocol):
    """The jobs that need Qt, which `core` never imports."""

    def check(self) -> None: ...
    def save_figure(self, figure: Figure, path: Path, arguments: Namespace) -> None: ...
    def save_animation(
        self, figures: Iterable[Figure], path: Path, arguments: Namespace
    ) -> None: ...
    def save_figures(
        self, figures: Iterable[Figure], folder: Path, arguments: Namespace
    ) -> None: ...
    def save_report(self, project: Project, path: Path) -> None: ...


class Results:
    """Whatever can be checked before the run is, so that a slip never costs a long wait."""

    def __init__(
        self, arguments: Namespace, painter: Painter, inputs: Sequence[Path | None]
    ) -> None:
        self._arguments, self._painter = arguments, painter
        self._plots = [(plot_kind(kind), path) for kind, path in arguments.plot]
        self._names = [name for group in arguments.params for name in group]
        self._options = {name: _option_value(name, text) for name, text in arguments.plot_option}
        self._answers = Answers(arguments)
        self._check_paths([path for path in inputs if path is not None])
        pictures = any(path.suffix.lower() in PICTURE_ENDINGS for _, path in self._plots)
        if pictures or arguments.plots or arguments.report:
            painter.check()

    def check_against(self, model: Model) -> None:
        unmade = Fit("", model.quantities, (), model)
        find_names(unmade, [name for name in self._names if name != "log density"])
        self._answers.check_against(model)

    def give(self, project: Project) -> None:
        arguments = self._arguments
        project = self._as_asked(project)
        assert project.fit is not None
        fit = select(project.fit, Selection(project.dropped_draws, project.left_out))
        summary = summarise(fit, project.prob)
        verdict = judge(fit, summary)
        if arguments.json:
            answers = self._answers.record(fit, project.prob)
            printed = [to_json(summary_record(fit, summary, verdict) | answers)]
        else:
            printed = [summary_text(fit, summary, verdict, arguments.full)]
            printed += self._answers.paragraphs(fit, project.prob)
        self._write_numbers(project, fit, summary)
        self._write_plots(
            PlotRequest(fit, self._names, project.prob, self._options, summary=summary)
        )
        if arguments.report:
            self._painter.save_report(project, arguments.report)
        print(*printed, sep="\n\n", flush=True)

    def _as_asked(self, project: Project) -> Project:
        arguments = self._arguments
        left_out = frozenset(number - 1 for number in arguments.leave_out or ())
        return replace(
            project,
            prob=arguments.prob or project.prob,
            dropped_draws=project.dropped_draws if arguments.drop is None else arguments.drop,
            left_out=left_out or project.left_out,
            questions=self._answers.added_to(project.questions),
        )

    def _check_paths(self, inputs: Sequence[Path]) -> None:
        arguments = self._arguments
        files = [arguments.draws_out, arguments.summary_out, arguments.save, arguments.report]
        outputs = [path for path in files + [path for _, path in self._plots] if path]
        # A project may be saved over itself, since everything in it is kept.
        read = {path.resolve() for path in inputs if path.suffix.lower() != ENDING}
        written: set[Path] = set()
        for path in outputs:
            if path.resolve() in read | written:
                use = "is read by" if path.resolve() in read else "would be written twice by"
                raise InputError(
                    f"This file {use} this command.", "Use another name.", place=str(path)
                )
            written.add(path.resolve())
        if arguments.log_likelihood and Path(arguments.draws_out or "").suffix.lower() != ".nc":
            raise InputError("--log-likelihood needs a NetCDF file.", "Add --draws-out draws.nc.")

    def _write_numbers(self, project: Project, fit: Fit, summary: Summary) -> None:
        arguments = self._arguments
        if arguments.save:
            save_project(arguments.save, project)
        if arguments.draws_out:
            write_draws(arguments.draws_out, fit, log_likelihood=arguments.log_likelihood)
        if arguments.summary_out:
            write_summary(arguments.summary_out, fit, summary)

    def _write_plots(self, request: PlotRequest) -> None:
        arguments = self._arguments
        for kind, path in self._plots:
            if path.suffix.lower() == ".gif":
                frames = map(self._labelled, run_frames(kind, request))
                self._painter.save_animation(frames, path, arguments)
            elif path.suffix.lower() in PICTURE_ENDINGS:
                self._painter.save_figure(self._labelled(kind.build(request)), path, arguments)
            else:
                numbers = numbers_of(kind.build(request))
                write_rows(path, numbers.header, numbers.rows)
        if arguments.plots:
            self._painter.save_figures(every_figure(request), arguments.plots, arguments)

    def _labelled(self, figure: Figure) -> Figure:
        given = self._arguments
        return relabelled(figure, given.title or "", given.x_label or "", given.y_label or "")


def _option_value(name: str, text: str) -> Any:
    options: dict[str, Option] = {o.name: o for kind in KINDS.values() for o in kind.options}
    if name not in options:
        raise InputError(f"No plot has an option {name}.", f"Choose from {', '.join(options)}.")
    option = options[name]
    if option.limits:
        low, high = option.limits
        if text.isdecimal() and len(text) < 10 and low <= int(text) <= high:
            return int(text)
        allowed = f"a whole number from {low:,} to {high:,}"
    else:
        choices = {str(value): value for value, _ in option.choices} or _SWITCHES
        if text.lower() in choices:
            return choices[text.lower()]
        allowed = f"one of {', '.join(choices)}"
    raise InputError(f"The plot option {name} cannot be {text}.", f"Give {allowed}.")
