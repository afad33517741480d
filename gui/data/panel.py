"""The table at the foot of the Model tab, with how much of it the model uses."""

from __future__ import annotations

from PySide6.QtCore import QPoint, QSize, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QHBoxLayout, QMenu, QPushButton, QToolButton, QVBoxLayout, QWidget

from core.data import Column, ReadingError, Table
from core.errors import InputError
from core.wording import counted
from gui.data.cells import CellsModel
from gui.data.changes import TableChanges
from gui.data.commands import TableCommands
from gui.data.grid import Grid
from gui.data.reading_form import ReadingForm
from gui.document import Document
from gui.widgets import ElidedLabel, Message, label, plain_tooltip


class DataPanel(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._failure: InputError | None = None
        self._notes_read: tuple[str, ...] = ()
        self.cells = CellsModel(self)
        self.grid = Grid(self.cells)
        self.changes = TableChanges(document, self)
        self.commands = TableCommands(document, self.changes, self.grid)
        self.form = ReadingForm(self)
        self.title = ElidedLabel(style="heading")
        self.status = ElidedLabel(style="small")
        self.message = Message()
        self.reading_button = QToolButton()
        self.table_button = QToolButton()
        self.open_button = QPushButton("Open a Table…")
        self.paste_button = QPushButton("Paste Cells")
        self._hint = label(
            "Drop a spreadsheet or CSV here, or type data in the model.",
            "muted",
            wrap=True,
        )
        self._choices = QMenu(self)
        self._lay_out()
        self._connect()
        self._show_table()
        self._show_use()
        self._show_highlighted()

    # The window's Edit menu calls these on whatever has the focus.

    def undo(self) -> None:
        self.changes.undo()

    def redo(self) -> None:
        self.changes.redo()

    def copy(self) -> None:
        self.commands.copy()

    def paste(self) -> None:
        self.commands.paste()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """The keys that the grid and the buttons pass on."""
        keys = QKeySequence.StandardKey
        acts = {
            keys.Copy: self.copy,
            keys.Paste: self.paste,
            keys.Undo: self.undo,
            keys.Redo: self.redo,
        }
        act = next((act for key, act in acts.items() if event.matches(key)), None)
        if act:
            act()
        else:
            super().keyPressEvent(event)

    def sizeHint(self) -> QSize:
        return QSize(440, 260 if self._document.table else self.minimumSizeHint().height())

    def _lay_out(self) -> None:
        self.setAccessibleName("Data")
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.reading_button.setText("Read As…")
        self.table_button.setText("Table")
        self.reading_button.setToolTip("Correct the sheet, delimiter, header row or decimal mark")
        self.reading_button.setAccessibleName("Correct how the table is read")
        self.table_button.setAccessibleName("Table menu")
        self.table_button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.table_button.setMenu(QMenu(self.table_button))
        self.paste_button.setToolTip("Paste cells copied from a spreadsheet, with their header row")
        top = QHBoxLayout()
        top.addWidget(self.title, 1)
        for button in (self.reading_button, self.table_button, self.open_button, self.paste_button):
            top.addWidget(button)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(5)
        column.addLayout(top)
        column.addWidget(self.message)
        column.addWidget(self.grid, 1)
        column.addWidget(self._hint, 1, Qt.AlignmentFlag.AlignTop)
        column.addWidget(self.status)

    def _connect(self) -> None:
        document, commands, header = self._document, self.commands, self.grid.horizontalHeader()
        document.table_changed.connect(self._show_table)
        document.model_changed.connect(self._show_use)
        document.highlighted_rows_changed.connect(self._show_highlighted)
        self.changes.busy_changed.connect(self._show_status)
        self.changes.failed.connect(self._show_failure)
        self.cells.typed.connect(commands.type_in)
        self.grid.clear_pressed.connect(commands.clear)
        self.form.chosen.connect(commands.read_as)
        self.open_button.clicked.connect(commands.open)
        self.paste_button.clicked.connect(commands.paste_table)
        self.reading_button.clicked.connect(self._show_form)
        self.table_button.menu().aboutToShow.connect(self._fill_table_menu)
        for widget, show in ((self.grid, self._show_cell_menu), (header, self._show_column_menu)):
            widget.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
            widget.customContextMenuRequested.connect(show)

    def _show_table(self) -> None:
        table = self._document.table
        had_focus = self.isAncestorOf(self.window().focusWidget() or self.window())
        self._failure = None
        self.grid.show_table(table or Table(()))
        for widget in (self.grid, self.reading_button, self.table_button):
            widget.setVisible(table is not None)
        for other in (self._hint, self.open_button, self.paste_button):
            other.setVisible(table is None)
        name = table.name if table and table.name else "Data"
        self.title.setText(name + "*" * bool(table and table.edited))
        edited = "\nEdited here; its file is unchanged." if table and table.edited else ""
        self.title.setToolTip(plain_tooltip(name + edited))
        if table:
            self.form.show_table(table)
        if had_focus and not self.isAncestorOf(self.window().focusWidget() or self.window()):
            (self.grid if table else self.open_button).setFocus()  # so that Undo still comes here
        self._show_status()
        self._show_message()
        self.updateGeometry()

    def _show_use(self) -> None:
        model = self._document.model
        self.cells.set_use(model.rows if model and model.table is self._document.table else None)
        self._show_status()
        self._show_message()

    def _show_status(self) -> None:
        table, model = self._document.table, self._document.model
        if self.changes.busy:
            status = "Working…"
        elif model and model.table is table and model.rows.reasons is not None:
            status = str(model.rows)
        elif table:
            rows, columns = len(table), len(table.columns)
            status = f"{counted(rows, 'row')}, {counted(columns, 'column')}"
        else:
            status = ""
        self.status.setText(status)
        self.status.setVisible(bool(status))
        self.status.setToolTip(plain_tooltip(status))

    def _show_highlighted(self) -> None:
        rows = [row for row in self._document.highlighted_rows if row < self.cells.rowCount()]
        self.cells.set_highlighted(tuple(rows))
        if rows:
            self.grid.go_to(rows[0], 0)
        self._show_message()

    def _show_failure(self, error: InputError) -> None:
        self._failure = error
        self._show_message()

    def _show_message(self) -> None:
        """The most pressing thing that there is to say."""
        table, marked = self._document.table, self._document.highlighted_rows
        self.message.button.setMenu(None)  # type: ignore[arg-type]
        if self._failure:
            self.message.show_message(str(self._failure), "bad", ("Dismiss", self._dismiss))
        elif table and (column := self._most_in_doubt(table)):
            self._show_doubt(table, column)
        elif marked:
            listed = ", ".join(str(row + 1) for row in marked[:8]) + "…" * (len(marked) > 8)
            clear = "Clear", lambda: self._document.set_highlighted_rows(())
            self.message.show_message(
                f"Marked row{'s' * (len(marked) > 1)}: {listed}", "info", clear
            )
        elif table and table.layout.notes and table.layout.notes != self._notes_read:
            notes = " ".join(table.layout.notes[:3])
            self.message.show_message(notes, "info", ("Dismiss", self._dismiss))
        else:
            self.message.clear()

    def _most_in_doubt(self, table: Table) -> Column | None:
        error = self._document.error
        needed = error.column if isinstance(error, ReadingError) else None
        doubtful = [column for column in table.columns if column.doubt]
        return min(doubtful, key=lambda column: column.name != needed, default=None)

    def _show_doubt(self, table: Table, column: Column) -> None:
        assert column.doubt is not None
        row, at = column.doubt.row, table.columns.index(column)
        self._choices.clear()
        self.commands.add_choices(self._choices, column.doubt.choices)
        self._choices.addSeparator()
        self._choices.addAction("Go to the Cell", lambda: self._go_to(row, at))
        error = self._document.error
        blocks = isinstance(error, ReadingError) and error.column == column.name
        self.message.show_message(
            column.doubt.cause, "bad" if blocks else "caution", ("Choose", bool)
        )
        self.message.button.setMenu(self._choices)

    def _go_to(self, row: int, column: int) -> None:
        self.grid.go_to(row, column)
        self.grid.setFocus()

    def _dismiss(self) -> None:
        if self._failure is None and self._document.table:
            self._notes_read = self._document.table.layout.notes
        self._failure = None
        self._show_message()

    def _show_form(self) -> None:
        """Above the panel, so that the table stays in view."""
        self.form.adjustSize()
        corner = self.reading_button.mapToGlobal(QPoint(self.reading_button.width(), -4))
        screen = self.screen().availableGeometry()
        self.form.move(
            max(screen.left(), corner.x() - self.form.width()),
            max(screen.top(), corner.y() - self.form.height()),
        )
        self.form.show()
        self.form.focusNextChild()

    def _fill_table_menu(self) -> None:
        self.commands.fill_table_menu(self.table_button.menu())

    def _new_menu(self) -> QMenu:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        return menu

    def _show_cell_menu(self, place: QPoint) -> None:
        menu = self._new_menu()
        self.commands.fill_cell_menu(menu)
        self.commands.fill_column_menu(menu, self.grid.currentIndex().column())
        menu.popup(self.grid.viewport().mapToGlobal(place))

    def _show_column_menu(self, place: QPoint) -> None:
        menu, header = self._new_menu(), self.grid.horizontalHeader()
        self.commands.fill_column_menu(menu, header.logicalIndexAt(place))
        menu.popup(header.mapToGlobal(place))
