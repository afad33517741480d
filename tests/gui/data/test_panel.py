from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QApplication, QLineEdit

from core.data import Table, read_pasted, read_table
from gui.data import DataPanel
from gui.theme import colour

MODEL = "y ~ Normal(m, 1)\nm ~ Normal(0, 10)\n"
Role = Qt.ItemDataRole


@pytest.fixture
def show(qtbot, document, settle):
    def show(table, text=MODEL):
        panel = DataPanel(document)
        qtbot.addWidget(panel)
        document.reset(text, table)
        panel.resize(500, 300)
        panel.show()
        settle(document)
        return panel

    return show


def cell(panel, row, column, role=Role.DisplayRole):
    return panel.cells.index(row, column).data(role)


def background(panel, row, column):
    corner = panel.grid.visualRect(panel.cells.index(row, column)).topLeft()
    return panel.grid.viewport().grab().toImage().pixelColor(corner.x() + 2, corner.y() + 2)


def click_cell(qtbot, panel, row, column):
    place = panel.grid.visualRect(panel.cells.index(row, column)).center()
    qtbot.mouseClick(panel.grid.viewport(), Qt.MouseButton.LeftButton, pos=place)


def press(qtbot, widget, key):
    qtbot.keySequence(widget, QKeySequence(key))


def test_kinds_missing_counts_and_rows_left_out_are_shown(show, document):
    table = Table.of({"y": [1, None, 3, 4], "age": [30, 30, 9, 30], "g": [*"abab"]})
    panel = show(table, MODEL + "keep age >= 18")
    headers = [
        panel.cells.headerData(at, Qt.Horizontal, Role.AccessibleTextRole) for at in range(3)
    ]
    assert headers == ["y, number, 1 missing", "age, number", "g, text, 2 levels"]
    assert panel.status.text().startswith("2 of 4 rows used")
    greyed = [panel.cells.colours(row, 1)[0] == "disabled" for row in range(4)]
    assert greyed == [False, True, True, False]
    assert "keep" in cell(panel, 2, 0, Role.ToolTipRole)


def test_typing_in_a_cell_changes_the_model_and_can_be_undone(show, qtbot, document, settle):
    table = Table.of({"y": [1, 2, 3]})
    panel = show(table)
    click_cell(qtbot, panel, 1, 0)
    qtbot.keyClick(panel.grid, Qt.Key.Key_7)
    editor = panel.grid.findChild(QLineEdit)
    qtbot.keyClicks(editor, ".5")
    qtbot.keyClick(editor, Qt.Key.Key_Return)
    qtbot.waitUntil(lambda: document.table is not table)
    settle(document)
    assert_array_equal(document.model.likelihoods[0].observed.value, [1, 7.5, 3])
    press(qtbot, panel.grid, QKeySequence.StandardKey.Undo)
    assert document.table is table and cell(panel, 1, 0) == "2"
    press(qtbot, panel.grid, QKeySequence.StandardKey.Redo)
    assert cell(panel, 1, 0) == "7.5"


def test_no_edit_in_a_burst_is_lost(show, document, settle):
    panel = show(Table.of({"y": np.zeros(6)}))
    for row in range(6):
        panel.cells.setData(panel.cells.index(row, 0), str(row + 1))
    settle(document)
    assert_array_equal(document.table["y"].values, [1, 2, 3, 4, 5, 6])


def test_an_edit_under_way_never_lands_on_another_table(show, document, settle):
    panel = show(Table.of({"y": [1, 2]}))
    panel.cells.setData(panel.cells.index(0, 0), "9")
    document.reset(MODEL, other := Table.of({"y": [5, 6]}))
    settle(document)
    panel.undo()
    assert document.table is other


@pytest.mark.parametrize(
    ("text", "choice", "values"),
    [
        ("y\n1\n<b>\n3\n", 'Treat "<b>" as missing', [1, 3]),
        ("g;y\na;1,234\n", "Read it as 1234", [1234]),
    ],
)
def test_a_doubt_offers_its_choices(show, document, settle, text, choice, values):
    panel = show(read_pasted(text))
    assert document.model is None and panel.message.level == "bad"
    next(a for a in panel.message.button.menu().actions() if a.text() == choice).trigger()
    settle(document)
    assert_array_equal(document.model.likelihoods[0].observed.value, values)
    assert not panel.message.isVisible()


def test_a_doubt_in_an_unused_column_blocks_nothing(show, document):
    panel = show(read_pasted("x,y\n1,1\noops,2\n3,3\n"))
    assert document.model and panel.message.level == "caution"
    assert (cell(panel, 1, 0), background(panel, 1, 0)) == ("oops", colour("bad_wash"))


def test_the_form_corrects_the_reading(show, qtbot, document, settle):
    panel = show(read_table(Path(__file__).parents[2] / "fixtures" / "tables" / "plots.xlsx"))
    qtbot.mouseClick(panel.reading_button, Qt.MouseButton.LeftButton)
    qtbot.keyClick(panel.form.sheet, Qt.Key.Key_Down)
    settle(document)
    qtbot.keyClicks(panel.form.missing, "oops, 4\r")
    settle(document)
    assert_array_equal(document.table.use("x").values, [1, 2, np.nan, np.nan])
    panel.form.header_row.setValue(99)
    settle(document)
    assert "no table here" in panel.message.text() and document.table.names == ("x",)


def test_cells_are_pasted_copied_and_cleared(show, qtbot, document, settle):
    panel = show(None)
    QApplication.clipboard().setText("g\ty\r\n=a\t1,5\r\nb\t2\r\n")
    qtbot.mouseClick(panel.paste_button, Qt.MouseButton.LeftButton)
    settle(document)
    assert panel.grid.isVisible() and panel.status.text() == "2 rows used"
    QApplication.clipboard().setText("8\n9\n")
    click_cell(qtbot, panel, 1, 1)
    press(qtbot, panel.grid, QKeySequence.StandardKey.Paste)
    settle(document)
    click_cell(qtbot, panel, 1, 0)
    qtbot.keyClick(panel.grid, Qt.Key.Key_Delete)
    settle(document)
    panel.grid.selectAll()
    press(qtbot, panel.grid, QKeySequence.StandardKey.Copy)
    settle(document)
    assert QApplication.clipboard().text() == "g\ty\n'=a\t1.5\n\t8\n\t9\n"


def test_highlighted_rows_come_into_view(show, document):
    panel = show(Table.of({"y": np.arange(5_000), "x": np.ones(5_000)}))
    document.set_highlighted_rows([4_000])
    assert panel.grid.viewport().rect().contains(panel.grid.visualRect(panel.cells.index(4_000, 0)))
    assert background(panel, 4_000, 1) == colour("caution_wash")
    assert background(panel, 3_999, 0) != colour("caution_wash")
