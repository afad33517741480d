"""What the user can do to the table, from the menus and the keyboard."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QApplication, QFileDialog, QInputDialog, QMenu

from core.data import TABLE_ENDINGS, Reading, Table, edit, read_pasted, read_table
from core.data.reading import Choice, Kind
from core.files.tables import format_rows, write_table
from gui.data.changes import TableChanges
from gui.data.grid import Grid
from gui.document import Document
from gui.menus import add_entry, add_words
from gui.plots.saving import ask_path, file_jobs

_Keys = QKeySequence.StandardKey


class TableCommands(QObject):
    def __init__(self, document: Document, changes: TableChanges, grid: Grid) -> None:
        super().__init__(changes)
        self._document, self._changes, self._grid = document, changes, grid

    def open(self) -> None:
        patterns = " ".join(f"*{ending}" for ending in TABLE_ENDINGS)
        name, _ = QFileDialog.getOpenFileName(
            self._grid.window(), "Open a table", "", f"Tables ({patterns});;All files (*)"
        )
        if name:
            self._document.open_requested.emit(Path(name))

    def save_copy(self) -> None:
        table = self._document.table or Table(())
        stem = f"{Path(table.name).stem or 'table'} (copy)"
        if path := ask_path(self._grid.window(), "Save a copy", stem, {".csv": "CSV"}):
            file_jobs(self._grid).write(path, lambda: write_table(path, table))

    def paste_table(self) -> None:
        text = QApplication.clipboard().text()
        self._changes.apply(lambda _: read_pasted(text))

    def paste(self) -> None:
        """Over the cells from the selection on; as a new table if nothing or all is selected."""
        table = self._document.table
        rows, columns = self._grid.selected_block()
        if not table or not rows or (len(rows), len(columns)) == (len(table), len(table.columns)):
            self.paste_table()
        elif text := QApplication.clipboard().text():
            self._changes.apply(lambda table: edit.paste_cells(table, rows[0], columns[0], text))

    def copy(self) -> None:
        table = self._document.table
        rows, columns = self._grid.selected_block()
        if table and rows:
            self._document.jobs.submit(
                "table.copy",
                lambda: _as_text(table, rows, columns),
                QApplication.clipboard().setText,
                owner=self,
            )

    def clear(self) -> None:
        rows, columns = self._grid.selected_block()
        if rows:
            blank = [[""] * len(columns)] * len(rows)
            self._changes.apply(lambda table: edit.set_cells(table, rows[0], columns[0], blank))

    def type_in(self, row: int, column: int, text: str) -> None:
        self._changes.apply(lambda table: edit.set_cells(table, row, column, [[text]]))

    def add_row(self) -> None:
        self._changes.apply(lambda table: edit.set_cells(table, len(table), 0, [[""]]))

    def remove_rows(self) -> None:
        rows, _ = self._grid.selected_block()
        self._changes.apply(lambda table: edit.remove_rows(table, rows))

    def rename(self, column: int, name: str) -> None:
        self._changes.apply(lambda table: edit.rename_column(table, column, name))

    def read_as(self, reading: Reading) -> None:
        self._changes.apply(lambda table: edit.correct_reading(table, reading))

    def choose(self, choice: Choice) -> None:
        self._changes.apply(lambda table: edit.correct_reading(table, choice.apply(table.reading)))

    def set_kind(self, name: str, kind: Kind) -> None:
        def change(table: Table) -> Table:
            kinds = {**table.reading.kinds, name: kind}
            return edit.correct_reading(table, replace(table.reading, kinds=kinds))

        self._changes.apply(change)

    def fill_table_menu(self, menu: QMenu) -> None:
        table = self._document.table or Table(())
        menu.clear()
        add_entry(menu, "&Open Another Table…", self.open)
        add_entry(menu, "&Paste as a New Table", self.paste_table)
        if isinstance(path := table.source, Path):
            reload = partial(self._changes.apply, lambda table: read_table(path, table.reading))
            add_entry(menu, "Re&load from Its File", reload)
        add_entry(menu, "&Save a Copy as CSV…", self.save_copy)
        menu.addSeparator()
        add_entry(menu, "&Undo", self._changes.undo, _Keys.Undo, self._changes.can_undo)
        add_entry(menu, "&Redo", self._changes.redo, _Keys.Redo, self._changes.can_redo)
        add_entry(menu, "&Add a Row", self.add_row)
        menu.addSeparator()
        add_entry(menu, "Remove the &Table", lambda: self._document.set_table(None))

    def fill_cell_menu(self, menu: QMenu) -> None:
        rows, _ = self._grid.selected_block()
        add_entry(menu, "&Copy", self.copy, _Keys.Copy, bool(rows))
        add_entry(menu, "&Paste", self.paste, _Keys.Paste)
        add_entry(menu, "C&lear", self.clear, _Keys.Delete, bool(rows))
        menu.addSeparator()
        add_entry(menu, "&Add a Row", self.add_row)
        caption = f"&Delete {len(rows):,} Rows" if len(rows) > 1 else "&Delete the Row"
        add_entry(menu, caption, self.remove_rows, enabled=bool(rows))
        menu.addSeparator()

    def fill_column_menu(self, menu: QMenu, at: int) -> None:
        if self._document.table is None or at < 0:
            return
        column = self._document.table.columns[at]
        add_entry(menu, "&Rename the Column…", lambda: self._ask_name(at, column.name))
        if column.doubt:
            self.add_choices(menu, column.doubt.choices)
        elif column.is_text:
            add_entry(
                menu, "Read the Column as &Numbers", lambda: self.set_kind(column.name, "number")
            )
        else:
            add_entry(menu, "Read the Column as &Text", lambda: self.set_kind(column.name, "text"))

    def add_choices(self, menu: QMenu, choices: tuple[Choice, ...]) -> None:
        for choice in choices:
            add_words(menu, choice.label, partial(self.choose, choice))

    def _ask_name(self, at: int, name: str) -> None:
        dialog = QInputDialog(self._grid)
        dialog.setWindowTitle("Rename the Column")
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setLabelText("Name")
        dialog.setTextValue(name)
        dialog.textValueSelected.connect(partial(self.rename, at))
        dialog.open()


def _as_text(table: Table, rows: range, columns: range) -> str:
    """Whole columns come with their names."""
    cells = edit.cell_texts(table, rows, columns)
    if len(rows) == len(table) > 1:
        return format_rows([table.names[at] for at in columns], cells, "tsv")
    return format_rows(next(cells), cells, "tsv")
