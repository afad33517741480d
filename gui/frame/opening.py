"""Opening examples, models, projects, tables and other tools' draws."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from core.data import TABLE_ENDINGS, Reading, Table, read_table
from core.data.options import reading_from
from core.data.reading import AS_LINES, CannotCut
from core.errors import InputError
from core.examples import FIRST_EXAMPLE, examples
from core.files.draws import is_being_written, read_draws
from core.files.project import ENDING, Project
from core.fit import Fit
from core.opening import MODEL_ENDING, Kind, example_project, kind_of, open_model
from gui.document import Document
from gui.frame.notices import Notices
from gui.frame.preferences import add_recent_file, remembered
from gui.frame.projects import load_project
from gui.frame.run_control import RunControl
from gui.frame.saving import Saving, ask

if TYPE_CHECKING:
    from core.running import SupervisedRun

_TABLES = " ".join(f"*{ending}" for ending in TABLE_ENDINGS)
_FILTERS: dict[Kind | None, tuple[str, str]] = {
    None: (
        "Open",
        f"Projects, models, tables and draws (*{ENDING} *{MODEL_ENDING} {_TABLES} *.nc)",
    ),
    "table": ("Load data", f"Tables ({_TABLES})"),
    "draws": ("Open draws: one file, or one for each chain", "Draws (*.csv *.tsv *.txt *.nc)"),
}


@dataclass(frozen=True)
class _Found:
    """What some files held."""

    paths: Sequence[Path]
    project: Project | None = None
    project_path: Path | None = None
    table: Table | None = None
    draws: Fit | None = None
    growing: Sequence[Path] = ()  # a CmdStan run that is still writing


class Opening(QObject):
    """Files are read first, off this thread, so a bad one costs the user nothing."""

    def __init__(
        self,
        document: Document,
        control: RunControl,
        saving: Saving,
        notices: Notices,
        window: QWidget,
    ) -> None:
        super().__init__(window)
        self._document, self._control, self._saving = document, control, saving
        self._notices, self._window = notices, window
        document.open_requested.connect(self._open_one)
        document.stopped.connect(notices.message.clear)  # it may say that a file is being read

    def open_first_example(self, name: str = FIRST_EXAMPLE) -> None:
        """At once, so that the window never shows itself empty."""
        load_project(self._document, example_project(name, in_window=True), None)

    def open_at_launch(self, arguments: Namespace) -> None:
        def carry_on() -> None:
            if arguments.engine:
                modified = self._document.modified
                self._document.update_settings(engine=arguments.engine)
                self._document.set_modified(modified)
            if arguments.start:
                self._document.request_run()

        named = [
            name for name in arguments.files if name in examples() and not Path(name).is_file()
        ]
        paths = [Path(name) for name in arguments.files if name not in named]
        if named or not paths:
            self.open_first_example(*named[:1])
        kinds: dict[Path, Kind] = {arguments.data: "table"} if arguments.data else {}
        if paths or kinds:
            self._read([*paths, *kinds], kinds, reading_from(arguments), carry_on)
        else:
            carry_on()

    def new(self) -> None:
        if self._saving.may_discard():
            self._document.reset()
            self._document.show_tab("model")

    def open_example(self, name: str) -> None:
        work = partial(example_project, name, in_window=True)
        self._document.jobs.submit("open", lambda: _Found((), work()), self._take)

    def choose(self, kind: Kind | None = None) -> None:
        title, files = _FILTERS[kind]
        names, _ = QFileDialog.getOpenFileNames(
            self._window, title, remembered("folder"), f"{files};;All files (*)"
        )
        self.open([Path(name) for name in names], kind)

    def open(
        self, paths: Sequence[Path], kind: Kind | None = None, reading: Reading | None = None
    ) -> None:
        if paths:
            self._read(paths, dict.fromkeys(paths, kind) if kind else {}, reading or Reading())

    def _open_one(self, path: Path) -> None:
        self.open([Path(path)])

    def _read(
        self,
        paths: Sequence[Path],
        kinds: dict[Path, Kind],
        reading: Reading,
        then: Callable[[], None] = lambda: None,
    ) -> None:
        def read() -> _Found:
            found = _read(paths, kinds, reading)
            for path in paths:
                add_recent_file(path)  # here, as it waits for the disk
            return found

        self._notices.post(f"Reading {paths[0].name}…")
        self._document.jobs.submit(
            "open",
            read,
            lambda found: then() if self._take(found) else None,
            on_error=partial(self._refuse, paths),
            owner=self,
        )

    def _refuse(self, paths: Sequence[Path], error: InputError) -> None:
        as_lines = ("Show Its Lines", partial(self.open, paths[-1:], "table", AS_LINES))
        self._notices.post(str(error), "bad", as_lines if isinstance(error, CannotCut) else None)

    def _take(self, found: _Found) -> bool:
        document = self._document
        self._notices.message.clear()
        only_a_table = found.project is None and found.draws is None and not found.growing
        if not (self._may_replace_table() if only_a_table else self._saving.may_discard()):
            return False
        if only_a_table:
            document.set_table(found.table)
        else:
            load_project(document, self._project_for(found), found.project_path)
        if found.draws is not None or found.growing:
            document.rename(found.paths[0].stem)
        if found.growing:
            self._control.follow(partial(_follow, found.growing))
        else:
            document.show_tab("diagnostics" if document.fit and not only_a_table else "model")
        return True

    def _project_for(self, found: _Found) -> Project:
        project, present = found.project or Project(), self._document.table
        table = found.table if found.table is not None else project.table
        is_text_alone = (
            found.project_path is not None and found.project_path.suffix.lower() != ENDING
        )
        if table is None and is_text_alone and not _is_an_examples(present, self._document):
            table = present  # people often load their data first, and then a model for it
        return replace(project, table=table, fit=found.draws or project.fit)

    def _may_replace_table(self) -> bool:
        table = self._document.table
        if table is None or not self._document.modified:
            return True
        if not table.edited and not isinstance(table.source, str):
            return True
        discard = QMessageBox.StandardButton.Discard
        detail = "The cells that you typed or pasted are not saved anywhere."
        return ask(self._window, "Replace the table?", detail, discard) == discard


def _is_an_examples(table: Table | None, document: Document) -> bool:
    example = document.example
    return table is not None and example is not None and table.name == f"{example.name}.csv"


def _read(paths: Sequence[Path], kinds: dict[Path, Kind], reading: Reading) -> _Found:
    by_kind: dict[Kind, list[Path]] = {"model": [], "project": [], "table": [], "draws": []}
    for path in paths:
        by_kind[kinds.get(path) or kind_of(path)].append(path)
    models, tables, draws = (
        by_kind["model"] + by_kind["project"],
        by_kind["table"],
        by_kind["draws"],
    )
    if len(models) > 1 or len(tables) > 1 or (draws and (models or tables)):
        raise InputError(
            "These files cannot be opened together.",
            "Open one model with one table. For a file a chain, use File > Open Draws.",
        )
    if draws and is_being_written(draws):
        return _Found(paths, growing=draws)
    return _Found(
        paths,
        open_model(models[0]) if models else None,
        models[0] if models else None,
        read_table(tables[0], reading) if tables else None,
        read_draws(draws, reading) if draws else None,
    )


def _follow(paths: Sequence[Path]) -> SupervisedRun:
    from core.files.draws.follow import FollowedRun
    from core.running import SupervisedRun

    return SupervisedRun(FollowedRun(paths))
