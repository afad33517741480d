"""The model typeset as in a textbook. Only the rows that have been scrolled to are set."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

from PySide6.QtCore import QRectF, QSize, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QAbstractScrollArea

from core.builder.latex import Equation
from core.builder.narrow import gathered, narrowed
from core.builder.typeset import ROW_HEIGHT, Row, rows_svg, typeset
from gui.jobs import Jobs
from gui.theme import colour
from gui.widgets import growth

_SMALLEST, _LARGEST = 0.75, 1.15  # scales; what does not fit at the smallest scrolls
_CLOSEST = 0.84 * ROW_HEIGHT
_MARGIN = 6
_LETTER = 5.8  # pixels, at a little over the smallest scale


class MathsView(QAbstractScrollArea):
    rows_counted = Signal(int)

    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self._jobs = jobs
        self.equations: Sequence[Equation] = ()
        self.rows: dict[int, Row] = {}
        self._latest: Sequence[Equation] = ()
        self._whole: Sequence[Equation] = ()
        self._letters = 0  # the width that they were narrowed to
        self._message = ""
        self._scale, self._pitch = 1.0, float(ROW_HEIGHT)
        self.setFrameShape(QAbstractScrollArea.Shape.NoFrame)
        self.setAccessibleName("The model as maths")
        self.viewport().setAutoFillBackground(False)
        self.verticalScrollBar().setSingleStep(ROW_HEIGHT)
        self.horizontalScrollBar().setSingleStep(ROW_HEIGHT)

    def show_equations(self, equations: Sequence[Equation]) -> None:
        """The old rows stay until the new ones are set."""
        self._whole, self._letters = equations, 0
        self._narrow()

    def _narrow(self) -> None:
        whole, letters = self._whole, int((self.width() - 12 - 2 * _MARGIN) / _LETTER)
        if whole and letters != self._letters:
            self._letters = letters
            self._jobs.submit(
                "narrow", lambda: narrowed(gathered(whole), letters), self._take_narrowed
            )

    def _take_narrowed(self, equations: Sequence[Equation]) -> None:
        if equations != self._latest:
            self._latest = equations
            self._set_rows_in_view()
        self.rows_counted.emit(len(equations))

    def show_message(self, message: str) -> None:
        for kind in ("narrow", "typeset"):
            self._jobs.cancel(kind, self)
        self._whole = ()
        self._message, self._latest, self.equations, self.rows = message, (), (), {}
        self._arrange()

    def _in_view(self, count: int) -> range:
        height = self._pitch * self._scale
        first = int(self.verticalScrollBar().value() / height)
        last = min(first + int(self.viewport().height() / (_CLOSEST * _SMALLEST)) + 4, count)
        return range(max(0, min(first, last - 12) - 2), last)

    def _set_rows_in_view(self) -> None:
        equations = self._latest
        known = self.rows if equations is self.equations else {}
        wanted = [at for at in self._in_view(len(equations)) if at not in known]

        def take(rows: list[Row]) -> None:
            self.equations, self.rows = equations, known | dict(zip(wanted, rows, strict=True))
            self.setAccessibleDescription("; ".join(e.source for e in equations[:50] if e.source))
            self._arrange()

        if wanted:
            self._jobs.submit(
                "typeset", lambda: typeset([equations[at] for at in wanted]), take, owner=self
            )

    def _reach(self) -> tuple[float, float]:
        rows = self.rows.values()
        return max((row.left for row in rows), default=0), max((r.right for r in rows), default=1)

    def _arrange(self) -> None:
        width, height = sum(self._reach()) + 2 * _MARGIN, ROW_HEIGHT * max(len(self.equations), 1)
        room = self.maximumViewportSize()
        fitting = min((room.width() - 12) / width, room.height() / height)
        self._scale = max(_SMALLEST, min(fitting, _LARGEST * growth(self)))
        # Rows close up a little, if that saves scrolling.
        pitch = ROW_HEIGHT * room.height() / (height * self._scale)
        self._pitch = pitch if _CLOSEST <= pitch < ROW_HEIGHT else ROW_HEIGHT
        height = round(height * self._pitch / ROW_HEIGHT)
        view = self.viewport()
        self.horizontalScrollBar().setRange(0, max(0, int(width * self._scale) - view.width()))
        self.verticalScrollBar().setRange(0, max(0, int(height * self._scale) - view.height()))
        self.horizontalScrollBar().setPageStep(view.width())
        self.verticalScrollBar().setPageStep(view.height())
        view.update()

    def sizeHint(self) -> QSize:
        return QSize(300, 160)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._narrow()
        self._arrange()
        self._set_rows_in_view()

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        self.viewport().update()
        self._set_rows_in_view()

    def paintEvent(self, event: QPaintEvent) -> None:
        view, scale = self.viewport(), self._scale
        with QPainter(view) as painter:
            if not self.rows:
                painter.setPen(colour("muted"))
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(view.rect(), flags, self._message)
                return
            left, right = self._reach()
            spare = view.height() - len(self.equations) * self._pitch * scale
            painter.translate(
                max((view.width() - (left + right) * scale) / 2, _MARGIN)
                - self.horizontalScrollBar().value(),
                max(spare / 2, 0) - self.verticalScrollBar().value(),
            )
            painter.scale(scale, scale)
            for at in self._in_view(len(self.equations)):
                if row := self.rows.get(at):
                    picture = _picture(row, colour("ink").name())
                    box = QRectF(
                        left - row.left, at * self._pitch, row.left + row.right + 2, ROW_HEIGHT
                    )
                    picture.render(painter, box)


@lru_cache(maxsize=128)
def _picture(row: Row, ink: str) -> QSvgRenderer:
    return QSvgRenderer(rows_svg([row], ink).encode())
