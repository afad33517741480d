import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QTextCharFormat
from PySide6.QtWidgets import QApplication

from core.errors import Edit
from core.examples import examples
from gui.builder.gallery import Gallery
from gui.theme import colour


def underlined(editor):
    wave = QTextCharFormat.UnderlineStyle.WaveUnderline
    marks = [each for each in editor.extraSelections() if each.format.underlineStyle() == wave]
    return [mark.cursor.selectedText() for mark in marks]


def test_a_mistake_is_underlined_and_mended_in_one_click(user):
    user.open("# 𝜇𝜇𝜇 take two units each\n`𝜎` ~ Normla(0, 1)\n")
    panel = user.tab.text
    assert underlined(panel.editor) == ["Normla"]
    assert panel.message.text().startswith("Line 2: There is no distribution called Normla.")
    user.click(panel.message.button)
    assert user.document.text.endswith("`𝜎` ~ Normal(0, 1)\n")
    assert not underlined(panel.editor) and not panel.message.isVisible()


def test_colours_land_on_their_words_after_a_wide_character(user):
    user.open("`𝜎` ~ Normal(0, 1)")
    ranges = user.document.text_document.firstBlock().layout().formats()
    blue = [each for each in ranges if each.format.foreground().color() == colour("posterior")]
    assert [(each.start, each.length) for each in blue] == [(7, 6)]


def test_typing_completes_a_distribution_and_shows_its_arguments(user, qtbot):
    user.open("")
    editor = user.tab.text.editor
    editor.setFocus()
    qtbot.keyClicks(editor, "height ~ stu")
    qtbot.keyClick(editor.completer.popup(), Qt.Key.Key_Tab)
    qtbot.keyClicks(editor, "4, ")
    assert "StudentT(df, <b>mean</b>, scale)" in editor.completer.hint.text()
    qtbot.keyClicks(editor, "0, 1)\r")
    user.wait()
    qtbot.keyClicks(editor, "d = hei")
    qtbot.keyClick(editor.completer.popup(), Qt.Key.Key_Return)
    assert user.document.text == "height ~ StudentT(4, 0, 1)\nd = height"


def test_notes_are_the_opening_comment(user, qtbot):
    user.open("p ~ Beta(1, 1)\n")
    notes = user.tab.text.notes
    user.tab.text.views.setCurrentIndex(1)
    qtbot.keyClicks(notes, "A coin. \rIs it fair?")
    assert user.document.text == "# A coin. \n# Is it fair?\n\np ~ Beta(1, 1)\n"
    notes.setFocus()
    qtbot.keyClick(notes, Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    assert (user.document.text, notes.toPlainText()) == ("p ~ Beta(1, 1)\n", "")


def test_try_this_applies_the_examples_change(user):
    user.click(user.tab.text.advice.button)
    assert user.mean("p") == pytest.approx(61 / 92)
    assert not user.tab.text.advice.isVisible()


def test_the_views_follow_the_model(user):
    views = user.tab.views
    user.document.set_text("x = [1, 2, 3]\ny = [2, 4, 7]\ny ~ Normal(b * x, 1)\nb ~ Normal(0, 9)")
    user.wait()
    user.wait_for_views()
    user.click(views.copy)
    assert r"b &\sim \mathrm{Normal}(0, 9)" in QApplication.clipboard().text()
    assert len(views.maths.rows) == 4
    assert {"x", "y", "b"} <= {
        getattr(mark, "text", "") for mark in views.graph.figure.panels[0].marks
    }
    assert [panel.x.label for panel in views.check.figure.panels] == ["y", "x"]


def test_the_gallery_pictures_every_example_and_opens_one(user, qtbot):
    user.document.set_modified(False)
    user.window.show_gallery()
    gallery = user.window.findChild(Gallery)
    user.wait()
    assert list(gallery.tiles) == list(examples())
    for tile in gallery.tiles.values():
        assert len(set(bytes(tile.picture.constBits())[::4])) > 10
    tiles = list(gallery.tiles.values())
    tiles[1].setFocus()
    for key, place in ((Qt.Key.Key_Down, 5), (Qt.Key.Key_Down, 8), (Qt.Key.Key_Up, 5)):
        qtbot.keyClick(gallery.focusWidget(), key)
        assert gallery.focusWidget() is tiles[place]
    user.click(gallery.tiles["marbles"])
    assert user.document.example.name == "marbles"
    assert user.mean("blue") == pytest.approx(2.3)


def test_trying_a_cure_runs_the_chains(user, settle):
    ill = next(each for each in examples().values() if each.trial.cures)
    user.document.reset(ill.text, ill.table(), ill.window_settings, example=ill)
    user.wait()
    user.click(user.tab.text.advice.button)
    settle(user.document)
    assert user.document.verdict.ok


def test_every_line_of_a_long_text_is_coloured_in_the_end(document, qtbot):
    from gui.builder.highlighter import Highlighter

    text = document.text_document
    Highlighter(text)

    def plain_lines():
        blocks = map(text.findBlockByNumber, range(text.blockCount()))
        return sum(not block.layout().formats() for block in blocks)

    lines = "\n".join(f"m{number} ~ Normal(0, 1)" for number in range(300))
    document.reset(lines)
    qtbot.waitUntil(lambda: plain_lines() < 300)
    for _ in range(2):  # pasted in front while the rest is still to do, and again once it is done
        document.apply_edits([Edit(0, 0, lines + "\n")])
        assert plain_lines()
        qtbot.waitUntil(lambda: not plain_lines(), timeout=20_000)
