"""The one thing that every tab observes: model text, table, settings, fits and questions."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QTextCursor, QTextDocument
from PySide6.QtWidgets import QPlainTextDocumentLayout

from core.analysis.questions import for_new_run
from core.data.table import Table
from core.diagnostics.selection import Selection, select
from core.errors import Edit, InputError
from core.files.project import ENDING
from core.fit import Fit
from core.settings import Settings
from gui.assessor import Assessor
from gui.jobs import Jobs

if TYPE_CHECKING:
    from core.diagnostics.findings import Verdict
    from core.diagnostics.summary import Summary
    from core.examples import Example
    from core.model import Model

_TYPING_PAUSE_MS = 120
_COSTLY_SECONDS = 2.0  # a fit that took longer is work to ask about before it is discarded
_COSTLY_SECONDS_SO_FAR = 30.0  # whoever closes a run sooner than this has given up on it


class Document(QObject):
    """GUI thread only. Read the attributes freely, but change them through the methods.

    Everything that it holds apart from `text_document` is immutable, so may be handed to a job.
    """

    about_to_be_replaced = Signal()
    replaced = Signal()  # another example, file or project was opened; follows the signals below
    renamed = Signal()
    text_changed = Signal()
    table_changed = Signal()
    model_changed = Signal()  # `model` or `error` was rebuilt
    settings_changed = Signal()
    prob_changed = Signal()
    fit_changed = Signal()  # a new fit, more draws of the same one, or none
    assessment_changed = Signal()  # `summary` and `verdict`, which trail the fit
    selection_changed = Signal()  # `dropped_draws` or `left_out`
    kept_changed = Signal()
    questions_changed = Signal()
    highlighted_rows_changed = Signal()
    out_of_date_changed = Signal()
    modified_changed = Signal()
    work_changed = Signal()  # anything that a project file holds
    run_state_changed = Signal()
    recording_changed = Signal()
    stopped = Signal()  # the user pressed Stop, which also cancels long analyses

    # What a tab may ask of the window.
    run_requested = Signal(bool)  # whether to go to Diagnostics
    extend_requested = Signal(int)
    step_requested = Signal()
    pace_requested = Signal(str)
    tab_requested = Signal(str)
    plot_requested = Signal(str, tuple)
    open_requested = Signal(object)  # a Path: model, project, table or draws
    message_posted = Signal(str, str)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.jobs = Jobs(self)
        self.text_document = QTextDocument(self)
        self.text_document.setDocumentLayout(QPlainTextDocumentLayout(self.text_document))
        self.text = ""
        self.table: Table | None = None
        self.model: Model | None = None  # None while the text has a mistake
        self.error: InputError | None = None
        self.settings = Settings()
        self.prob = 0.89
        self.latest_fit: Fit | None = None  # the last run, even while a kept fit is shown
        self.whole_fit: Fit | None = None
        self.fit: Fit | None = None  # `whole_fit` less the dropped draws and chains
        self.summary: Summary | None = None
        self.verdict: Verdict | None = None
        self.names_in_view: tuple[str, ...] = ()  # a live summary attends to these first
        self.dropped_draws = 0
        self.left_out: frozenset[int] = frozenset()
        self.kept: Mapping[str, Fit] = {}
        self.questions: Mapping[str, Any] = {}
        self.highlighted_rows: tuple[int, ...] = ()
        self.out_of_date = False
        self.modified = False
        self.revision = 0  # counts the changes that make it modified
        self.example: Example | None = None
        self.path: Path | None = None
        self.run_state = "idle"  # or "starting", "running", "paused"
        self.recording = False

        self._assessor = Assessor(self.jobs, self)
        self._assessor.assessed.connect(self._take_assessment)
        self._selection_is_new = False
        self._given_name = ""
        self._example_names: set[str] = set()
        self._chosen_settings: set[str] = set()  # by the user, even if no different
        self._built_from: tuple[str, Table | None] | None = None
        self._typing_pause = QTimer(self, singleShot=True, interval=_TYPING_PAUSE_MS)
        self._typing_pause.timeout.connect(self.rebuild)
        self.text_document.contentsChanged.connect(self._notice_text)

    def reset(
        self,
        text: str = "",
        table: Table | None = None,
        settings: Settings | None = None,
        *,
        example: Example | None = None,
        path: Path | None = None,
    ) -> None:
        """Start afresh: no fits, no questions, no undo history, nothing modified."""
        self.about_to_be_replaced.emit()
        self.jobs.cancel_all()
        self.example, self.path, self._given_name = example, path, ""
        self._example_names, self._chosen_settings = set(), set()
        self.model = self.error = self._built_from = None
        self.set_fit(None)
        self.text_document.setPlainText(text)
        self.set_table(table)
        self.model_changed.emit()
        self.set_settings(settings or Settings())
        self._set_kept({})
        self.set_questions({})
        self.set_modified(False)
        self.replaced.emit()

    # The model

    @property
    def model_is_current(self) -> bool:
        """False for the moment between an edit and the model or error that it leads to."""
        return self._built_from == (self.text, self.table)

    def set_text(self, text: str) -> None:
        """As one undo step."""
        self.apply_edits([Edit(0, len(self.text), text)])

    def apply_edits(self, edits: Iterable[Edit], *, join: bool = False) -> None:
        """As one undo step or, with `join`, as part of the last one. Offsets are into `text`."""
        cursor = QTextCursor(self.text_document)
        if join:
            cursor.joinPreviousEditBlock()
        else:
            cursor.beginEditBlock()
        for edit in sorted(edits, key=lambda edit: (edit.start, edit.end))[::-1]:
            cursor.setPosition(self.position_of(edit.start))
            cursor.setPosition(self.position_of(edit.end), QTextCursor.MoveMode.KeepAnchor)
            cursor.insertText(edit.text)
        cursor.endEditBlock()
        self.rebuild()

    def position_of(self, offset: int) -> int:
        """Qt's position for an offset into `text`: Qt counts a character such as 𝜇 twice."""
        return len(self.text[:offset].encode("utf-16-le", "surrogatepass")) // 2

    def offset_of(self, position: int) -> int:
        units = self.text.encode("utf-16-le", "surrogatepass")[: 2 * position]
        return len(units.decode("utf-16-le", "surrogatepass"))

    def set_table(self, table: Table | None) -> None:
        self.table = table
        self.set_highlighted_rows(())
        self.table_changed.emit()
        self._note_change()
        self.rebuild()

    def rebuild(self) -> None:
        """Build the model now, without waiting for a pause in the typing."""
        self._typing_pause.stop()
        text, table = self.text, self.table
        self.jobs.submit("model", lambda: _build(text, table), self._take_model, let_finish=True)

    def _notice_text(self) -> None:
        # Highlighting also counts as a change of contents.
        text = self.text_document.toPlainText()
        if text != self.text:
            self.text = text
            self._typing_pause.start()
            self._note_change()
            self.text_changed.emit()

    def _take_model(self, built: tuple[str, Table | None, Model | InputError]) -> None:
        text, table, outcome = built
        if isinstance(outcome, InputError):
            if (text, table) != (self.text, self.table):
                return  # its place would point into text that has since changed
            self.model, self.error = None, outcome
        else:
            self.model, self.error = outcome, None
            self._leave_example_behind(outcome)
        self._built_from = text, table
        self.model_changed.emit()

    def _leave_example_behind(self, model: Model) -> None:
        """A model typed over an example must not inherit its name, its engine or its ailment."""
        if self.example is None:
            return
        names = {each.name for each in model.parameters} | {each.name for each in model.likelihoods}
        if model.text == self.example.text:
            self._example_names = names
        elif self._example_names and 2 * len(names & self._example_names) < len(names):
            inherited = {
                name: default
                for name, default in vars(Settings()).items()
                if name not in self._chosen_settings
                and getattr(self.settings, name) == getattr(self.example.window_settings, name)
            }
            self.example = None
            self.update_settings(**inherited)
            self.renamed.emit()

    # Settings

    def set_settings(self, settings: Settings) -> None:
        if settings != self.settings:
            self.settings = settings
            self._note_change()
            self.settings_changed.emit()

    def update_settings(self, **changes: Any) -> None:
        self._chosen_settings.update(changes)
        self.set_settings(replace(self.settings, **changes))

    def set_prob(self, prob: float) -> None:
        if prob != self.prob:
            self.prob = prob
            self._note_change(modifies=self.is_project)
            self.prob_changed.emit()
            self._assess()

    # Fits

    def set_fit(self, fit: Fit | None) -> None:
        same_run = fit and self.whole_fit and fit.key == self.whole_fit.key
        if self.whole_fit and not same_run:
            self.set_questions(for_new_run(self.questions, self.kept))
        self.whole_fit = fit
        grown = {name: fit for name, kept in self.kept.items() if fit and kept.key == fit.key}
        if not grown or (fit and self.latest_fit and fit.key == self.latest_fit.key):
            self.latest_fit = fit
        if any(self.kept[name] is not fit for name in grown):
            self.kept = {**self.kept, **grown}
            if fit and not fit.running:
                self._set_kept(self.kept)
        if not same_run:
            self._change_selection(Selection())
        self._show_fit()

    def select(self, dropped_draws: int = 0, left_out: Iterable[int] = ()) -> None:
        """Drop each chain's first draws, and leave out chains (counted from 0), everywhere."""
        self._change_selection(Selection(dropped_draws, frozenset(left_out)))
        self._show_fit()

    def _change_selection(self, selection: Selection) -> None:
        self.dropped_draws, self.left_out = selection.drop, selection.without
        self._assessor.forget()
        self.summary = self.verdict = None
        self._selection_is_new = True

    def _show_fit(self) -> None:
        whole = self.whole_fit
        try:
            self.fit = whole and select(whole, Selection(self.dropped_draws, self.left_out))
        except InputError as error:
            self.post(str(error), "caution")
            self._change_selection(Selection())
            self.fit = whole
        ended = whole is not None and not whole.running
        self._note_change(modifies=self.has_costly_fit or (ended and self.is_project))
        if self._selection_is_new:
            self._selection_is_new = False
            self.selection_changed.emit()
            self.assessment_changed.emit()
        self.fit_changed.emit()
        self._assess()

    def _assess(self) -> None:
        if self.fit is not None and (self.fit.quantities or self.fit.model):
            self._assessor.request(self.fit, self.prob, self.names_in_view)

    def _take_assessment(self, summary: Summary, verdict: Verdict) -> None:
        self.summary, self.verdict = summary, verdict
        self.assessment_changed.emit()

    def keep(self, name: str, fit: Fit) -> None:
        self._set_kept({**self.kept, name: fit})

    def rename_kept(self, old: str, new: str) -> None:
        if new not in self.kept:
            self._set_kept({new if name == old else name: fit for name, fit in self.kept.items()})

    def remove_kept(self, name: str) -> None:
        self._set_kept({other: fit for other, fit in self.kept.items() if other != name})

    def _set_kept(self, kept: Mapping[str, Fit]) -> None:
        self.kept = kept
        self._note_change()
        self.kept_changed.emit()

    def set_questions(self, questions: Mapping[str, Any]) -> None:
        """JSON values, in a new mapping each time."""
        if questions != self.questions:
            self.questions = questions
            self._note_change()
            self.questions_changed.emit()

    def set_highlighted_rows(self, rows: Iterable[int]) -> None:
        """Rows of the table, from 0, for the data view to mark."""
        self.highlighted_rows = tuple(int(row) for row in rows)
        self.highlighted_rows_changed.emit()

    # State

    @property
    def name(self) -> str:
        if self.path:
            return self.path.stem
        return self._given_name or (self.example.name if self.example else "Untitled")

    def rename(self, name: str) -> None:
        """For work that has no file yet."""
        self._given_name = name
        self.renamed.emit()

    @property
    def is_project(self) -> bool:
        return self.path is not None and self.path.suffix.lower() == ENDING

    @property
    def has_costly_fit(self) -> bool:
        fit = self.whole_fit
        return fit is not None and fit.sample_seconds > (
            _COSTLY_SECONDS_SO_FAR if fit.running else _COSTLY_SECONDS
        )

    def set_modified(self, modified: bool) -> None:
        if modified != self.modified:
            self.modified = modified
            self.modified_changed.emit()

    def set_run_state(self, state: str) -> None:
        if state != self.run_state:
            self.run_state = state
            self.run_state_changed.emit()

    def _note_change(self, *, modifies: bool = True) -> None:
        model = self.fit.model if self.fit else None
        out_of_date = model is not None and (
            model.table is not self.table or _statements(model.text) != _statements(self.text)
        )
        if out_of_date != self.out_of_date:
            self.out_of_date = out_of_date
            self.out_of_date_changed.emit()
        if modifies:
            self.revision += 1
            self.set_modified(True)
        self.work_changed.emit()

    # Requests

    def request_run(self, *, show_diagnostics: bool = True) -> None:
        self.run_requested.emit(show_diagnostics)

    def request_extend(self, draws: int = 0) -> None:
        """This many more for each chain; with 0, as many again."""
        self.extend_requested.emit(draws)

    def request_step(self) -> None:
        """One move of each chain, starting a paused run if there is none."""
        self.step_requested.emit()

    def request_pace(self, pace: str) -> None:
        """One of "slow", "watch" and "full"."""
        self.pace_requested.emit(pace)

    def record_moves(self, recording: bool) -> None:
        """While this is on, a running fit carries the sampler's latest moves."""
        if recording != self.recording:
            self.recording = recording
            self.recording_changed.emit()

    def show_tab(self, name: str) -> None:
        """One of "model", "engine", "diagnostics" and "explore"."""
        self.tab_requested.emit(name)

    def show_plot(self, kind: str, names: Iterable[str] = ()) -> None:
        """Bring up a kind of diagnostic plot, for these quantities."""
        self.show_tab("diagnostics")
        self.plot_requested.emit(kind, tuple(names))

    def post(self, message: str, level: str = "info") -> None:
        """Show a sentence above the tabs. The levels are those of `gui.widgets.Message`."""
        self.message_posted.emit(message, level)


@lru_cache(maxsize=4)
def _statements(text: str) -> tuple[str, ...]:
    """Less blank lines and lines of comment, so that writing up a result does not date it."""
    lines = map(str.strip, text.split("\n"))
    return tuple(line for line in lines if line and not line.startswith("#"))


def _build(text: str, table: Table | None) -> tuple[str, Table | None, Model | InputError]:
    from core.language import build_model

    try:
        return text, table, build_model(text, table)
    except InputError as error:
        return text, table, error
