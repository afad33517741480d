import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QImage, QPainter
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QSpinBox, QVBoxLayout, QWidget

from core.plots.figure import Axis, Figure, Line, Panel, Points, Rule
from gui.plots import FigureView
from gui.plots.layout import lay_out
from gui.plots.look import Look
from gui.plots.saving import file_jobs
from gui.plots.strokes import draw_curve
from gui.theme import apply_theme
from gui.widgets import Message, scrolling

LEFT = Qt.MouseButton.LeftButton
X = np.linspace(0, 10, 101)


def parabola(*extra, key="a"):
    return Panel([Line(X, X**2, label="square"), *extra], x=Axis("x"), y=Axis("y"), key=key)


@pytest.fixture
def view(qtbot):
    view = FigureView()
    qtbot.addWidget(view)
    view.resize(700, 400)
    view.set_figure(Figure([parabola()]))
    with qtbot.waitExposed(view):
        view.show()
    yield view
    view.menu.jobs.close(10)


@pytest.mark.parametrize("panels", [0, 1, 3])
@pytest.mark.parametrize("size", [(0, 0), (700, 5), (5, 400)])
def test_a_view_with_no_room_is_still_laid_out(view, panels, size):
    view.set_figure(Figure([parabola(key=str(n)) for n in range(panels)], caption="A caption."))
    frames = [((0, 10), (0, 100))] * panels
    layout = lay_out(view.figure, frames, *size, view.picture.look, may_grow=True)
    assert len(layout.panels) == panels


@pytest.fixture
def themed(qapp):
    palette, sheet = qapp.palette(), qapp.styleSheet()
    yield lambda scheme: apply_theme(qapp, scheme).finish()
    qapp.setPalette(palette)
    qapp.setStyleSheet(sheet)


def drag(qtbot, view, start, end):
    qtbot.mousePress(view.viewport(), LEFT, pos=view.position_of("a", *start))
    there = view.position_of("a", *end)
    qtbot.mouseMove(view.viewport(), there)
    qtbot.mouseRelease(view.viewport(), LEFT, pos=there)


def shown_range(view):
    scale = view.arrangement().panels[0].x.scale
    return scale.low, scale.high


def save_as(monkeypatch, path):
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(path), ""))


def test_a_click_comes_back_in_data_coordinates(qtbot, view):
    with qtbot.waitSignal(view.clicked) as heard:
        qtbot.mouseClick(view.viewport(), LEFT, pos=view.position_of("a", 3, 50))
    assert heard.args == ["a", pytest.approx(3, abs=0.02), pytest.approx(50, abs=0.4)]


def test_a_drag_zooms_until_it_is_reset_and_is_what_gets_saved(qtbot, view):
    drag(qtbot, view, (2, 50), (4, 50))
    view.set_figure(Figure([parabola()]))
    assert shown_range(view) == pytest.approx((2, 4), abs=0.02)
    assert view.shown_figure().panels[0].x.range == shown_range(view)
    qtbot.mouseDClick(view.viewport(), LEFT, pos=QPoint(300, 200))
    assert shown_range(view) == (0, 10)


def test_keys_zoom_and_pan(qtbot, view):
    qtbot.keyClick(view, Qt.Key.Key_Plus)
    qtbot.keyClick(view, Qt.Key.Key_Right)
    assert shown_range(view) == pytest.approx((3.75, 8.75))
    qtbot.keyClick(view, Qt.Key.Key_0)
    assert shown_range(view) == (0, 10)


def test_a_bound_can_be_dragged(qtbot, view):
    view.set_figure(Figure([parabola(Rule("x", 2, handle="low"))]))
    heard = []
    view.handle_moved.connect(lambda *told: heard.append(list(told)))
    drag(qtbot, view, (2, 50), (6, 20))
    assert heard[-1] == ["low", pytest.approx(6, abs=0.02)]
    assert not view.is_zoomed


def test_a_sketch_stays_inside_the_axes(qtbot, view):
    view.drag_mode = "draw"
    with qtbot.waitSignal(view.drag_started), qtbot.waitSignal(view.drag_finished) as heard:
        drag(qtbot, view, (1, 10), (10.1, 60))
    assert heard.args[1] == 10


def test_a_tall_figure_scrolls_and_paints_only_what_is_in_sight(qtbot, view, monkeypatch):
    painted = set()
    monkeypatch.setattr(
        "gui.plots.picture.paint_panel", lambda _, placed, look: painted.add(placed.index)
    )
    view.set_figure(Figure([parabola(key=str(row)) for row in range(60)], row_height=150))
    view.verticalScrollBar().setValue(view.verticalScrollBar().maximum())
    qtbot.waitUntil(lambda: view.picture.complete)
    assert 59 in painted and min(painted) > 54
    with qtbot.waitSignal(view.clicked) as heard:
        qtbot.mouseClick(view.viewport(), LEFT, pos=view.position_of("59", 5, 50))
    assert heard.args[0] == "59"


def test_an_empty_view_says_what_to_do(view):
    view.show_message("Press Run.")
    image = view.viewport().grab().toImage()
    assert len({image.pixel(x, image.height() // 2) for x in range(image.width())}) > 1
    assert view.accessibleDescription() == "Press Run."
    assert not view.menu.save.isEnabled()


def test_plots_follow_the_theme(view, themed):
    for scheme, paper in (("dark", "#22252b"), ("light", "#ffffff")):
        themed(scheme)
        QApplication.processEvents()
        assert view.grab().toImage().pixelColor(view.position_of("a", 1.1, 93)).name() == paper


def test_the_wheel_scrolls_the_page_past_plots_and_spin_boxes(qtbot, themed):
    themed("light")
    page, box, plot = QWidget(), QSpinBox(value=5), FigureView()
    plot.set_figure(Figure([parabola()]))
    column = QVBoxLayout(page)
    for widget in (QSpinBox(), box, plot):
        widget.setMinimumHeight(10 if widget is not plot else 900)
        column.addWidget(widget)
    area = scrolling(page)
    qtbot.addWidget(area)
    area.resize(400, 300)
    with qtbot.waitExposed(area):
        area.show()
    for widget in (box, plot):
        area.verticalScrollBar().setValue(0)
        over = widget.mapTo(area, QPoint(20, 8))
        QTest.wheelEvent(area.windowHandle(), over, QPoint(0, -120))
        assert area.verticalScrollBar().value() > 0
    assert box.value() == 5 and not plot.is_zoomed


def test_the_menu_copies_the_picture_and_its_numbers(qtbot, view):
    clipboard = QApplication.clipboard()
    clipboard.clear()
    view.menu.copy.trigger()
    qtbot.waitUntil(lambda: not clipboard.image().isNull())
    assert clipboard.image().width() == 2 * view.viewport().width()
    view.menu.copy_numbers.trigger()
    qtbot.waitUntil(lambda: bool(clipboard.text()))
    assert clipboard.text().splitlines()[-1].split("\t")[-3:] == ["square", "10.0", "100.0"]
    clipboard.clear()


def test_a_failed_save_is_explained_on_the_plot(qtbot, view, monkeypatch, tmp_path):
    save_as(monkeypatch, tmp_path / "missing" / "numbers.csv")
    view.menu.save_numbers.trigger()
    qtbot.waitUntil(lambda: file_jobs(view).idle)
    assert "could not be written" in view.findChildren(Message)[-1].text()


def test_the_dialog_comes_back_as_it_was_after_a_failed_save(qtbot, view, monkeypatch, tmp_path):
    dialog = view.menu.open_dialog()
    qtbot.waitUntil(dialog.save_button.isEnabled)
    qtbot.keyClicks(dialog.x_label, "Weight")
    save_as(monkeypatch, tmp_path / "missing" / "figure.svg")
    qtbot.mouseClick(dialog.save_button, LEFT)
    qtbot.waitUntil(dialog.isVisible)
    assert "could not be written" in dialog.message.text() and dialog.x_label.text() == "Weight"
    dialog.reject()


def test_the_dialog_previews_and_saves_what_was_typed(qtbot, view, monkeypatch, tmp_path):
    dialog = view.menu.open_dialog()
    qtbot.waitUntil(dialog.save_button.isEnabled)
    dialog.format.setCurrentText("PNG")
    dialog.preset.setCurrentText("Page")
    dialog.unit.setCurrentText("inches")
    assert dialog.page_width.value() == pytest.approx(17 / 2.54, abs=0.01)
    dialog.auto_height.setChecked(False)
    for box, typed in ((dialog.page_width, "12"), (dialog.page_height, "3"), (dialog.dpi, "100")):
        box.selectAll()
        qtbot.keyClicks(box, typed)
    qtbot.keyClicks(dialog.x_label, "Weight (kg)")
    assert dialog.chosen_figure().panels[0].x.label == "Weight (kg)"
    preview = dialog.preview
    qtbot.waitUntil(lambda: preview.image.width() == 4 * preview.image.height() > 0)
    save_as(monkeypatch, tmp_path / "figure")
    with qtbot.waitSignal(dialog.accepted):
        qtbot.mouseClick(dialog.save_button, LEFT)
    assert Image.open(tmp_path / "figure.png").size == (1200, 300)


def test_the_dialog_saves_one_plot_of_a_view(qtbot, view, monkeypatch, tmp_path):
    other = Panel([Line(X, X)], title="Second", x=Axis("only here"))
    view.set_figure(Figure([parabola(), other], columns=2))
    dialog = view.menu.open_dialog()
    qtbot.waitUntil(dialog.save_button.isEnabled)
    dialog.scope.setCurrentIndex(2)
    save_as(monkeypatch, tmp_path / "one.svg")
    with qtbot.waitSignal(dialog.accepted):
        qtbot.mouseClick(dialog.save_button, LEFT)
    svg = (tmp_path / "one.svg").read_text()
    assert "only here" in svg and ">square" not in svg


@pytest.mark.parametrize("points", [100, 4_000])
def test_a_trace_is_as_strong_on_a_fine_screen(qapp, points):
    def ink(ratio):
        x = np.linspace(0, 400, min(points, 400 * ratio))  # as it is thinned
        image = QImage(400 * ratio, 100 * ratio, QImage.Format.Format_ARGB32_Premultiplied)
        image.setDevicePixelRatio(ratio)
        image.fill(0)
        look = Look("Arial")
        with QPainter(image) as painter:
            draw_curve(painter, x, np.arange(len(x)) % 2 * 100.0, look.pen(0, alpha=0.4), look)
        return np.frombuffer(image.constBits(), np.uint8)[3::4].mean()

    assert ink(2) == pytest.approx(ink(1), rel=0.1)


def test_an_opaque_trace_is_not_thinner_on_a_fine_screen(qapp):
    def ink(ratio):
        image = QImage(400 * ratio, 100 * ratio, QImage.Format.Format_ARGB32_Premultiplied)
        image.setDevicePixelRatio(ratio)
        image.fill(0)
        look = Look("Arial")
        with QPainter(image) as painter:
            draw_curve(painter, X * 40, np.arange(len(X)) % 2 * 100.0, look.pen(0), look)
        return np.frombuffer(image.constBits(), np.uint8)[3::4].mean()

    assert ink(2) > 0.8 * ink(1)


def test_a_smooth_curve_that_runs_off_its_panel_keeps_its_width(qapp):
    def ink(depth):
        image = QImage(400, 100, QImage.Format.Format_ARGB32_Premultiplied)
        image.fill(0)
        look, y = Look("Arial"), np.append(np.full(100, 50.0), depth)
        with QPainter(image) as painter:
            draw_curve(painter, X * 40, y, look.pen(0, 4), look)
        return np.frombuffer(image.constBits(), np.uint8)[3::4].mean()

    assert ink(9_000.0) == pytest.approx(ink(100.0), rel=0.05)


def test_a_legend_leaves_out_points_that_there_are_none_of(view):
    view.set_figure(Figure([parabola(Points([], [], label="none"), Points([1], [1], label="one"))]))
    assert [entry[2] for entry in view.arrangement().legend.entries] == ["square", "one"]
