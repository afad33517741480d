"""The menu bar."""

from __future__ import annotations

import subprocess
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QApplication, QMenu

from core import __version__, kernels
from core.wording import percent
from gui.builder.examples_menu import examples_menu
from gui.frame.focus import nearest_with
from gui.frame.preferences import recent_files, remember, remembered
from gui.frame.tabs import TABS
from gui.menus import add_entry, add_words
from gui.theme import apply_theme

if TYPE_CHECKING:
    from gui.window import MainWindow

_Key = QKeySequence.StandardKey
_THEMES = {"": "As the &System", "light": "&Light", "dark": "&Dark"}
_INTERVALS = (0.5, 0.8, 0.89, 0.9, 0.95, 0.99)


def fill_menu_bar(window: MainWindow) -> None:
    bar = window.menuBar()
    _file(window, bar.addMenu("&File"))
    _edit(window, bar.addMenu("&Edit"))
    _run(window, bar.addMenu("&Run"))
    _view(window, bar.addMenu("&View"))
    _help(window, bar.addMenu("&Help"))


def _add(menu: QMenu, text: str, act: Callable[[], object], *keys: _Key | str) -> QAction:
    action = add_entry(menu, text, act)
    bindings = [
        binding
        for key in keys
        for binding in (
            [QKeySequence(key)] if isinstance(key, str) else QKeySequence.keyBindings(key)
        )
    ]
    action.setShortcuts(list({binding.toString(): binding for binding in bindings}.values()))
    return action


def _file(window: MainWindow, menu: QMenu) -> None:
    files = window.files
    _add(menu, "&New Model", files.new, _Key.New)
    _add(menu, "New &Window", lambda: subprocess.Popen(kernels.own_command()), "Ctrl+Shift+N")
    _add(menu, "&Open…", files.choose, _Key.Open)
    recent = menu.addMenu("Open &Recent")
    recent.aboutToShow.connect(partial(_list_recent, window, recent))
    _add(menu, "E&xamples…", window.show_gallery, "Ctrl+Shift+O")
    shelves = examples_menu(menu, files.open_example)
    shelves.setTitle("Open an Exa&mple")
    menu.addMenu(shelves)
    menu.addSeparator()
    _add(menu, "&Load Data…", partial(files.choose, "table"), "Ctrl+L")
    _add(menu, "Open &Draws…", partial(files.choose, "draws"))
    menu.addSeparator()
    _add(menu, "&Save", window.saving.save, _Key.Save)
    _add(menu, "Save &As…", window.saving.save_as, "Ctrl+Shift+S")
    _export(window, menu.addMenu("&Export"))
    menu.addSeparator()
    quitting = _add(menu, "&Quit", window.close, "Ctrl+Q", "Ctrl+W")
    quitting.setMenuRole(QAction.MenuRole.QuitRole)


def _list_recent(window: MainWindow, menu: QMenu) -> None:
    menu.clear()
    for path in recent_files():
        add_words(menu, f"{path.name}  ({path.parent})", partial(window.files.open, [path]))
    if menu.isEmpty():
        menu.addAction("Nothing yet").setEnabled(False)


def _export(window: MainWindow, menu: QMenu) -> None:
    document, exports = window.document, window.exports
    _add(menu, "This &Plot…", exports.plot, "Ctrl+E")
    every_plot = _add(menu, "&Every Plot…", exports.every_plot)
    animation = _add(menu, "The Run as a &GIF…", exports.animation)
    menu.addSeparator()
    summary = _add(menu, "S&ummary…", exports.summary)
    draws = _add(menu, "&Draws…", exports.draws)
    pointwise = _add(
        menu, "Draws with &Log Likelihood…", partial(exports.draws, log_likelihood=True)
    )
    report = _add(menu, "&Report…", exports.report, "Ctrl+P")
    menu.addSeparator()
    programs = [
        _add(menu, "&Stan Program…", partial(exports.program, "stan")),
        _add(menu, "Py&MC Script…", partial(exports.program, "pymc")),
    ]

    def enable() -> None:
        fit = document.fit if document.fit and document.fit.total_draws else None
        for action in (every_plot, summary, draws, report):
            action.setEnabled(fit is not None)
        animation.setEnabled(fit is not None and fit.is_markov)
        pointwise.setEnabled(fit is not None and fit.model is not None)
        for action in programs:
            action.setEnabled(document.model is not None)

    document.fit_changed.connect(enable)
    document.model_changed.connect(enable)
    enable()


def _edit(window: MainWindow, menu: QMenu) -> None:
    def history(method: str) -> None:
        # Cards and their boxes edit the model text, so their history is the text's.
        owner = nearest_with(method, past_text_boxes=True) or window.document.text_document
        getattr(owner, method)()

    def clipboard(method: str) -> None:
        if owner := nearest_with(method):
            getattr(owner, method)()

    _add(menu, "&Undo", partial(history, "undo"), _Key.Undo)
    _add(menu, "&Redo", partial(history, "redo"), _Key.Redo, "Ctrl+Y")
    menu.addSeparator()
    for text, method, key in (
        ("Cu&t", "cut", _Key.Cut),
        ("&Copy", "copy", _Key.Copy),
        ("&Paste", "paste", _Key.Paste),
        ("Select &All", "selectAll", _Key.SelectAll),
    ):
        add_entry(menu, text, partial(clipboard, method), key)


def _run(window: MainWindow, menu: QMenu) -> None:
    bar = window.run_bar
    menu.addActions([bar.commands[name] for name in ("run", "pause", "step", "stop", "more")])
    menu.addSeparator()
    menu.addActions(bar.paces.actions())
    menu.addSeparator()
    _add(menu, "&Keep This Fit", bar.fit_chooser.keep, "Ctrl+K")


def _view(window: MainWindow, menu: QMenu) -> None:
    document = window.document
    for number, name in enumerate(TABS, 1):
        _add(
            menu,
            f"&{number} {name.capitalize()}",
            partial(document.show_tab, name),
            f"Ctrl+{number}",
        )
    _add(menu, "&Findings", window.status.show_findings, "Ctrl+I")
    menu.addSeparator()
    widths = menu.addMenu("&Interval Width")
    captions = {percent(prob): partial(document.set_prob, prob) for prob in _INTERVALS}
    _one_of(widths, captions, lambda: percent(document.prob))
    themes = {caption: partial(_set_theme, scheme) for scheme, caption in _THEMES.items()}
    _one_of(menu.addMenu("&Appearance"), themes, lambda: _THEMES.get(remembered("theme"), ""))


def _one_of(menu: QMenu, choices: dict[str, partial[None]], chosen: Callable[[], str]) -> None:
    group = QActionGroup(menu)
    group.setExclusionPolicy(QActionGroup.ExclusionPolicy.ExclusiveOptional)
    for caption, act in choices.items():
        group.addAction(_add(menu, caption, act)).setCheckable(True)

    def tick() -> None:
        for action in group.actions():
            action.setChecked(action.text() == chosen())

    menu.aboutToShow.connect(tick)


def _set_theme(scheme: str) -> None:
    remember("theme", scheme)
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    apply_theme(app, scheme or None)


def _help(window: MainWindow, menu: QMenu) -> None:
    _add(menu, "&Manual", window.show_manual, "F1")
    for text, page in (
        ("&First Ten Minutes", "first-ten-minutes"),
        ("Writing a Mo&del", "notation"),
        ("&Reading the Diagnostics", "diagnostics"),
        ("&Keyboard and Window", "window"),
    ):
        _add(menu, text, partial(window.show_manual, page))
    menu.addSeparator()
    about = f"Chainwatch {__version__}. Free software, under the MIT licence."
    licences = ("Licences", partial(window.show_manual, "install"))
    action = _add(menu, "&About Chainwatch", partial(window.notices.post, about, "info", licences))
    action.setMenuRole(QAction.MenuRole.AboutRole)
