"""The menu that every plot has."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, TypeVar

from PySide6.QtCore import QObject, QPoint, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QApplication, QMenu, QToolButton

from core.files.tables import format_rows, write_rows
from core.plots.figure import Figure
from core.plots.numbers import numbers_of
from gui.jobs import Jobs
from gui.plots.export import figure_image, file_stem
from gui.plots.export_dialog import ExportDialog
from gui.plots.page import Page
from gui.plots.saving import GIF, TABLES, ask_path, file_jobs, tell
from gui.theme import is_dark

if TYPE_CHECKING:
    from gui.plots.view import FigureView

T = TypeVar("T")


class PlotMenu(QObject):
    """Its work is done on a worker thread."""

    def __init__(self, view: FigureView) -> None:
        super().__init__(view)
        self._view = view
        self.every: Callable[[], Callable[[], Iterable[Figure]]] | None = None
        """Gives the work that builds every plot of the fit, if the owner has more than this one."""
        self.to_export: Callable[[], Callable[[], Figure]] = self._as_shown
        """Gives the work that builds what is saved, for an owner who shows only a part of it."""
        self.save = self._action("Save…", self.open_dialog)
        self.save_animation = self._action("Save as Animated GIF…", self._save_animation)
        self.copy = self._action("Copy", self._copy)
        self.copy_numbers = self._action("Copy Its Numbers", self._copy_numbers)
        self.save_numbers = self._action("Save Its Numbers…", self._save_numbers)
        self.reset = self._action("Reset View", view.reset_view)
        self.copy.setShortcut(QKeySequence.StandardKey.Copy)
        self.copy.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        view.addAction(self.copy)
        self._button: QToolButton | None = None
        self.set_enabled(False)

    @cached_property
    def jobs(self) -> Jobs:
        jobs = Jobs(self)
        jobs.refused.connect(self._tell_failure)
        jobs.crashed.connect(self._tell_failure)
        return jobs

    def popup(self, where: QPoint) -> None:
        menu = QMenu(self._view)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.save_animation.setVisible(self._view.animation is not None)
        saving = [self.save, self.save_animation, self.save_numbers]
        for group in (saving, [self.copy, self.copy_numbers], [self.reset]):
            menu.addActions(group)
            menu.addSeparator()
        menu.popup(where)

    def set_enabled(self, enabled: bool) -> None:
        if enabled != self.save.isEnabled():
            for action in self.findChildren(QAction):
                action.setEnabled(enabled)

    def show_button(self, shown: bool) -> None:
        """While the pointer is over the plot, a button shows that it has a menu."""
        shown = shown and any(self._view.figure.panels) and not self._view.compact
        if shown and self._button is None:
            self._button = button = QToolButton(self._view)
            button.setText("•••")
            button.setObjectName("plot_menu")
            button.setToolTip("Save or copy this plot")
            button.setAccessibleName("Plot menu")
            button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            button.clicked.connect(self._popup_at_button)
            button.adjustSize()
            self.place_button()
        if self._button is not None:
            self._button.setVisible(shown)

    def place_button(self) -> None:
        if self._button is not None:
            self._button.move(self._view.viewport().geometry().right() - self._button.width(), 4)

    def _popup_at_button(self) -> None:
        assert self._button is not None
        self.popup(self._button.mapToGlobal(self._button.rect().bottomLeft()))

    def _action(self, text: str, slot: Callable[[], object]) -> QAction:
        action = QAction(text, self)
        action.triggered.connect(slot)
        return action

    def _as_shown(self) -> Callable[[], Figure]:
        figure = self._view.shown_figure()
        return lambda: figure

    def open_dialog(self) -> ExportDialog:
        dialog = ExportDialog(self.to_export(), self._view, self.every() if self.every else None)
        dialog.open()
        return dialog

    def _copy(self) -> None:
        figure, layout = self._view.shown_figure(), self._view.arrangement()
        page = Page(dpi=192, background="dark" if is_dark() else "light")
        if not self._view.compact and layout.height < 4_000:
            width, height = layout.width / page.units_per_cm, layout.height / page.units_per_cm
            page = replace(page, width_cm=width, height_cm=height)
        self._work(lambda: figure_image(figure, page), QApplication.clipboard().setImage)

    def _copy_numbers(self) -> None:
        build = self.to_export()

        def work() -> str:
            numbers = numbers_of(build())
            return format_rows(numbers.header, numbers.rows, "tsv")

        self._work(work, QApplication.clipboard().setText)

    def _save_numbers(self) -> None:
        build = self.to_export()
        if path := ask_path(self._view, "Save the numbers", file_stem(self._view.figure), TABLES):

            def work() -> None:
                numbers = numbers_of(build())
                write_rows(path, numbers.header, numbers.rows)

            file_jobs(self._view).write(path, work)

    def _save_animation(self) -> None:
        from gui.plots.gif import save_gif

        view, animation = self._view, self._view.animation
        if animation and (path := ask_path(view, "Save as GIF", file_stem(view.figure), GIF)):
            file_jobs(view).write(path, partial(save_gif, animation(), path))

    def _work(self, work: Callable[[], T], done: Callable[[T], object]) -> None:
        self.jobs.submit("copy", work, done, owner=self)

    def _tell_failure(self, error: Exception) -> None:
        tell(self._view, str(error), "bad")
