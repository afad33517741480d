from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from core.data import Reading, Table, edit, read_pasted, read_table
from core.data.reading import join_words, split_words
from core.errors import InputError


def test_correcting_a_stray_cell_ends_the_doubt_and_leaves_the_file(tmp_path):
    path = tmp_path / "data.csv"
    path.write_text("x,y\n1,5\n2o,6\n3,7\n")
    table = read_table(path)
    mended = edit.set_cells(table, 1, 0, [["20"]])
    assert_array_equal(mended.use("x").values, [1, 20, 3])
    assert mended.edited and table["x"].doubt and mended["y"] is table["y"]
    assert path.read_text() == "x,y\n1,5\n2o,6\n3,7\n"


@pytest.mark.parametrize(("typed", "value"), [("2.5", 2.5), ("1.234", 1.234), ("2,5", 2.5)])
@pytest.mark.parametrize("column", [0, 1])
def test_a_typed_number_means_what_it_shows(typed, value, column):
    table = edit.set_cells(read_pasted("x;n\n0,5;1\n1,5;2\n"), 1, column, [[typed]])
    assert_array_equal(table.use("xn"[column]).values, [(0.5, 1)[column], value])


def test_a_typed_word_among_numbers_is_a_stray():
    assert edit.set_cells(Table.of({"x": [1, 2, 3]}), 0, 0, [["one"]])["x"].doubt.row == 0


def test_pasting_past_the_end_adds_rows():
    table = edit.paste_cells(read_pasted("g,x,y\na,1,2\n"), 0, 1, "3\t4\r\n5\t6\r\n")
    assert list(edit.cell_texts(table, range(2), range(3))) == [["a", "3", "4"], ["", "5", "6"]]
    with pytest.raises(InputError, match="do not fit"):
        edit.paste_cells(table, 0, 2, "1\t2")


def test_edits_reach_any_row_of_a_long_column():
    table = Table.of({"x": np.arange(60_000)})
    table = edit.set_cells(table, 59_000, 0, [["what"]])
    assert edit.WrittenCells(table["x"])[59_000] == "what"
    table = edit.remove_rows(table, range(10, 59_001))
    assert_array_equal(table.use("x").values, [*range(10), *range(59_001, 60_000)])


def test_a_change_of_kind_keeps_edits_and_spelling_and_can_be_reversed():
    table = edit.set_cells(read_pasted("id,y\n007,-9\n1.10,2\n"), 1, 1, [["3"]])
    changed = edit.correct_reading(table, Reading(kinds={"id": "text"}, missing=("-9",)))
    assert changed["id"].labels == ("007", "1.10")
    assert_array_equal(changed["y"].values, [np.nan, 3])
    assert_array_equal(edit.correct_reading(changed, Reading())["y"].values, [-9, 3])


def test_another_header_row_needs_the_source():
    table = read_pasted("a,b\nc,d\n1,2\n")
    assert edit.correct_reading(table, Reading(header_row=2)).names == ("c", "d")
    with pytest.raises(InputError, match="Open the file again"):
        edit.correct_reading(replace(table, source=None), Reading(header_row=2))


def test_renaming_keeps_the_kind_and_refuses_a_name_in_use():
    table = read_pasted("a,b\n1,2\n", Reading(kinds={"a": "text"}))
    assert edit.rename_column(table, 0, " id ")["id"].labels == ("1",)
    with pytest.raises(InputError, match="already"):
        edit.rename_column(table, 0, "b")


def test_missing_words_survive_their_box():
    words = ("-999", "2,5", 'a "b"', "not known")
    assert split_words(join_words(words)) == words


@pytest.mark.parametrize("typed", ["7", "1.234", "", "NA", "yes", "5%", "oops", "1,234"])
def test_a_column_is_edited_alike_whether_or_not_its_text_was_kept(typed):
    tables = Table.of({"x": [1, 2, 3], "y": [4, 5, 6]}), read_pasted("x,y\n1,4\n2,5\n3,6\n")
    one, other = (edit.remove_rows(edit.set_cells(t, 3, 0, [[typed]]), [0]) for t in tables)
    for name in "xy":
        assert_array_equal(one[name].values, other[name].values)
        assert one[name].doubt == other[name].doubt
