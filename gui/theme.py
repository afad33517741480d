"""The look of the whole app: light or dark, following the system unless told otherwise."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from string import Template
from typing import Any

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QKeyEvent, QPalette
from PySide6.QtWidgets import (
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QLineEdit,
    QPlainTextEdit,
    QProxyStyle,
    QSlider,
    QTabBar,
    QWidget,
)
from shiboken6 import isValid

from core.plots.colours import hex_colour, named_colours
from gui.steps import Steps

THEME_FOLDER = Path(__file__).resolve().parent.parent / "resources" / "theme"
_CONTROLS = (QAbstractSpinBox, QComboBox, QSlider, QTabBar)
_KEYS = (Qt.Key.Key_E, Qt.Key.Key_K)  # with Ctrl, X11's text boxes go to, or delete to, line's end
_Role = QPalette.ColorRole
_PALETTE = {
    "window": (_Role.Window,),
    "ink": (_Role.WindowText, _Role.Text, _Role.ButtonText, _Role.ToolTipText),
    "paper": (_Role.Base, _Role.ToolTipBase, _Role.Light),
    "stripe": (_Role.AlternateBase,),
    "control": (_Role.Button,),
    "selection": (_Role.Highlight,),
    "exact": (_Role.HighlightedText, _Role.BrightText),
    "muted": (_Role.PlaceholderText,),
    "accent": (_Role.Link, _Role.LinkVisited, _Role.Accent),
    "border": (_Role.Midlight, _Role.Mid),
    "outline": (_Role.Dark, _Role.Shadow),
}


def apply_theme(app: QApplication, scheme: str | None = None) -> Steps:
    """Dress the app as "light" or "dark", or with None, as the system is from now on.

    Widgets that exist already follow over the next few turns of the event loop.
    """
    theme = app.findChild(_Theme) or _Theme(app)
    theme.scheme = scheme
    theme.apply()
    return theme.restyling


def is_dark() -> bool:
    return QApplication.palette().color(_Role.Window).lightness() < 128


def colour(role: str | int) -> QColor:
    """The present colour of a role, or of a chain by its number."""
    return QColor(hex_colour(role, is_dark()))


def mono_font() -> QFont:
    font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
    font.setStyleHint(QFont.StyleHint.Monospace)
    font.setPointSizeF(QApplication.font().pointSizeF() + 0.5)
    return font


class _Theme(QObject):
    def __init__(self, app: QApplication) -> None:
        super().__init__(app)
        self.scheme: str | None = None
        self._app = app
        self._held: list[QWidget] = []
        self.restyling = Steps(iter(()), self)
        app.setStyle(_Style("Fusion"))
        app.styleHints().colorSchemeChanged.connect(self.apply)

    def apply(self) -> None:
        system_is_dark = self._app.styleHints().colorScheme() == Qt.ColorScheme.Dark
        colours = named_colours(self.scheme == "dark" if self.scheme else system_is_dark)
        # setColorScheme does nothing on bare X11, so every role is set outright.
        palette = QPalette()
        for name, roles in _PALETTE.items():
            for role in roles:
                palette.setColor(role, QColor(colours[name]))
        for role in _PALETTE["ink"]:
            palette.setColor(QPalette.ColorGroup.Disabled, role, QColor(colours["disabled"]))
        template = Template((THEME_FOLDER / "style.css").read_text(encoding="utf-8"))
        sheet = template.substitute(colours, folder=THEME_FOLDER.as_posix())
        if sheet == self._app.styleSheet():
            self._app.setPalette(palette)
            return
        self.restyling.cancel()
        self.restyling.deleteLater()
        self.restyling = Steps(self._restyle(self._app.allWidgets()), self)
        self.restyling.start()
        # The windows keep their old picture until all that they show has changed.
        self._held += [each for each in self._app.topLevelWidgets() if each.isVisible()]
        for window in self._held:
            window.setUpdatesEnabled(False)
        # Given a new sheet, Qt restyles each widget that it knows once for every ancestor, which
        # takes half a second. Unpolished, it knows none.
        self._app.style().unpolish(self._app)
        self._app.setStyleSheet(sheet)
        self._app.style().polish(self._app)
        self._app.setPalette(palette)

    def _restyle(self, widgets: list[QWidget]) -> Iterator[None]:
        widgets = sorted(filter(isValid, widgets), key=_depth)
        hidden = [widget for widget in widgets if not widget.isVisible()]
        yield from _repolish([widget for widget in widgets if widget.isVisible()])
        for window in filter(isValid, self._held):
            window.setUpdatesEnabled(True)
            window.repaint()  # Qt does not renew a request to paint that came while it was held
        self._held = []
        yield
        yield from _repolish(hidden)


def _depth(widget: QWidget) -> int:
    parent = widget.parentWidget()
    return 0 if parent is None else 1 + _depth(parent)


def _repolish(widgets: list[QWidget]) -> Iterator[None]:
    style = QApplication.style()
    for widget in filter(isValid, widgets):
        style.polish(widget)
        QApplication.sendEvent(widget, QEvent(QEvent.Type.StyleChange))
        yield


class _Style(QProxyStyle):
    """Lets the wheel pass over controls that do not have the focus, on its way to the page,
    and lets the menus' keys pass over text boxes.

    A filter on the whole app would do the same, but would wait for the GIL at every event.
    """

    def polish(self, target: Any) -> Any:
        if isinstance(target, _CONTROLS):
            if target.focusPolicy() == Qt.FocusPolicy.WheelFocus:
                target.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
            target.installEventFilter(self)
        elif isinstance(target, QLineEdit | QPlainTextEdit):
            target.installEventFilter(self)
        return super().polish(target)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride:
            return event.modifiers() == Qt.KeyboardModifier.ControlModifier and event.key() in _KEYS
        if event.type() != QEvent.Type.Wheel or not isinstance(watched, _CONTROLS):
            return False
        event.ignore()
        return not watched.hasFocus()
