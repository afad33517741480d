from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QAbstractButton, QComboBox, QLineEdit, QWidget
from scipy import stats

from core.analysis.typed import NEW_LEVEL
from core.examples import example
from core.files.project import open_project, save_project
from core.files.report import report_html
from gui.explore import ExploreTab
from gui.explore import table as table_module
from gui.explore.tab import VIEWS
from gui.frame.focus import pass_focus
from gui.frame.projects import load_project, project_of
from tests.core.analysis.fitting import fitted

LEFT = Qt.MouseButton.LeftButton


class User:
    """Works the tab by mouse and keyboard, and waits for each answer."""

    def __init__(self, qtbot, document, settle):
        self.qtbot, self.document = qtbot, document
        self.wait = lambda: settle(document)
        self.tab = ExploreTab(document)
        list(self.tab.assemble())
        qtbot.addWidget(self.tab)
        self.tab.resize(1280, 600)
        self.tab.show()
        document.reset()

    def open(self, name, **settings):
        self.document.reset(example(name).text, example(name).table())
        self.run(**settings)

    def run(self, text=None, **settings):
        if text is not None:
            self.document.set_text(text)
        self.wait()
        self.document.set_fit(fitted(self.document.text, self.document.table, **settings))
        self.wait()

    def go(self, name):
        bar = self.tab.bar
        self.qtbot.mouseClick(bar, LEFT, pos=bar.tabRect(list(VIEWS).index(name)).center())
        self.wait()
        return self.tab.view(name)

    def click(self, button):
        assert button.isVisible() and button.isEnabled()
        corner = button.rect().center()
        corner.setX(10)
        self.qtbot.mouseClick(button, LEFT, pos=corner)
        self.wait()

    def type(self, box, text):
        assert box.isVisible() and box.isEnabled()
        box.selectAll()
        self.qtbot.keyClicks(box, text)
        self.qtbot.keyClick(box, Qt.Key.Key_Return)
        self.wait()

    def pick(self, picker, text):
        assert picker.isVisible() and picker.findText(text) >= 0
        self.qtbot.keyClick(picker, Qt.Key.Key_Home)
        while picker.currentText() != text:
            self.qtbot.keyClick(picker, Qt.Key.Key_Down)
        self.wait()


@pytest.fixture
def user(qtbot, document, settle):
    return User(qtbot, document, settle)


def column(view, title):
    numbers = view.table.numbers
    return [row[list(numbers.header).index(title)] for row in numbers.rows]


def test_ask_a_hypothesis_and_keep_it(user):
    user.document.reset("Y = 14\nY ~ Binomial(100, pi)\npi ~ Beta(4, 6)")
    user.run()
    view = user.go("ask")
    user.type(view.question, "pi < 0.2")
    assert view.headline.text() == "Pr(pi < 0.2) = 0.84899"
    assert column(view, "Bayes factor") == ["60.02"]
    assert user.document.questions == {"queries": ["pi < 0.2"]}

    user.type(view.question, "pie")
    assert "pie" in view.mistake.text()
    assert view.exhibit is None
    user.type(view.question, "pi < 0.2")
    user.click(view.forget_button)
    assert user.document.questions == {}


def test_drag_and_type_bounds_on_a_density(user):
    user.open("globe")
    view, beta = user.go("ask"), stats.beta(7, 4)
    port, place = view.plot.viewport(), view.plot.position_of
    user.qtbot.mousePress(port, LEFT, pos=place("answer", beta.ppf(0.055), 1))
    for x in (0.5, 0.6):
        user.qtbot.mouseMove(port, place("answer", x, 1))
    user.qtbot.mouseRelease(port, LEFT, pos=place("answer", 0.6, 1))
    user.wait()
    low, high = float(view.low.text()), float(view.high.text())
    assert (view.shadings.key, low) == ("between", pytest.approx(0.6, abs=0.005))
    assert view.headline.text().endswith(f"= {beta.cdf(high) - beta.cdf(low):.5g}")

    user.type(view.high, "0.7")
    assert view.headline.text().endswith(f"≤ 0.7) = {beta.cdf(0.7) - beta.cdf(low):.5g}")
    user.click(view.shadings.buttons["highest"])
    user.type(view.width_box, "50")
    assert user.document.prob == 0.5
    ends = beta.ppf(np.linspace(0, 0.5, 5001) + np.array([[0], [0.5]]))
    start, stop = ends[:, np.argmin(ends[1] - ends[0])]
    assert view.headline.text().endswith(f"50% from {start:.3f} to {stop:.3f}")


def test_predict_three_or_more_of_the_next_five(user):
    user.document.reset("W = 4\nW ~ Binomial(15, p)\np ~ Uniform(0, 1)")
    user.run()
    view = user.go("predict")
    user.type(view.boxes["trials"], "5")
    user.type(view.limit, "3")
    assert view.headline.text() == "Pr(W >= 3) = 0.18163"

    user.click(view.keep_button)
    user.type(view.boxes["trials"], "50")
    user.qtbot.mouseClick(
        view.kept.viewport(), LEFT, pos=view.kept.visualItemRect(view.kept.item(0)).center()
    )
    user.wait()
    assert view.headline.text() == "Pr(W >= 3) = 0.18163"


def test_predict_by_group_for_a_new_level_and_for_a_table(user, tmp_path, monkeypatch):
    user.open("varying_slopes", draws=200)
    view = user.go("predict")
    assert view.headline.text() == "speed against week"
    user.pick(view.by, "learner")
    learners = user.document.table["learner"]
    assert len(view.plot.figure.panels) == len(np.unique(learners.values))

    user.click(view.modes.buttons["values"])
    assert view.boxes["learner"].currentText() == NEW_LEVEL
    unseen = float(column(view, "SD")[0])
    user.pick(view.boxes["learner"], learners.text(0))
    assert float(column(view, "SD")[0]) < unseen / 3

    user.click(view.modes.buttons["table"])
    QGuiApplication.clipboard().setText(f"learner\tweek\n{learners.text(0)}\t1\nZed\t2\n")
    user.click(view.paste_button)
    assert column(view, "learner") == [learners.text(0), "Zed"]
    assert "learner Zed" in view.message.text()
    monkeypatch.setattr(table_module, "ask_path", lambda *_: tmp_path / "new.csv")
    user.click(view.save_button)
    user.qtbot.waitUntil((tmp_path / "new.csv").exists)
    assert (
        (tmp_path / "new.csv").read_text(encoding="utf-8-sig").splitlines()[2].startswith("Zed,2")
    )


def test_tab_goes_down_the_form(user):
    user.open("confounder", draws=100)
    view = user.go("predict")
    user.click(view.modes.buttons["values"])
    expected, order = [*view.boxes.values(), view.test, view.limit, view.keep_button], []
    view.modes.buttons["values"].setFocus()
    for _ in expected:
        pass_focus(view.window(), forwards=True)
        order.append(view.window().focusWidget())
    assert order == expected


def test_check_by_each_kind_and_recover(user):
    user.open("regression", draws=300)
    view = user.go("check")
    assert view.plot.figure.name == "densities"
    assert not view.kinds.buttons["calibration"].isVisible()
    user.click(view.kinds.buttons["statistic"])
    user.pick(view.statistic, "skewness")
    assert view.headline.text() == "The data's skewness is higher than what the model simulates"
    for kind in ("intervals", "residuals"):
        user.click(view.kinds.buttons[kind])
        assert view.plot.figure.name == kind

    user.click(view.kinds.buttons["recovery"])
    user.type(view.rounds, "3")
    user.click(view.start_button)
    assert column(view, "Parameter") == ["a", "b", "sigma"]
    assert all(tally.endswith("of 3") for tally in column(view, "Intervals that hold the truth"))


def test_update_plays_the_tosses_and_takes_more(user, monkeypatch):
    monkeypatch.setattr("gui.explore.update._SLOWEST_MS", 1)
    user.open("globe", engine="metropolis")
    view = user.go("update")
    titles = [panel.title for panel in view.plot.figure.panels]
    assert (titles[1], titles[-1]) == ("W L", "W L W W W L W L W")

    user.click(view.modes.buttons["step"])
    seen = []
    view.scrubber.valueChanged.connect(seen.append)
    user.click(view.play_button)
    user.qtbot.waitUntil(lambda: view.play_button.text() == "Play")
    assert seen == list(range(10))
    user.click(view.add_miss)
    user.click(view.shuffle_button)
    assert view.headline.text().startswith(f"After 10 observations, p is {7 / 12:.3f}")
    user.qtbot.keyClick(view.scrubber, Qt.Key.Key_Home)
    user.wait()
    assert view.headline.text().startswith("Before any observation, p is 0.5")
    assert len(list(view.plot.animation())) == 11


def test_the_garden_grows_with_the_data(user):
    user.open("marbles")
    view = user.go("update")
    assert column(view, "Ways") == ["0", "3", "8", "9", "0"]
    user.click(view.add_hit)
    assert column(view, "Ways") == ["0", "3", "16", "27", "0"]
    user.click(view.reset_button)
    assert column(view, "Plausibility") == ["0.000", "0.150", "0.400", "0.450", "0.000"]


def test_priors_are_tried_and_scaled(user):
    user.open("globe")
    view = user.go("priors")
    user.click(view.modes.buttons["beside"])
    assert [cell[:5] for cell in view.table.numbers.rows[0][1:]] == ["0.636", "0.681", "0.586"]
    user.type(view.boxes[2], "Beta(10, 10)")
    assert column(view, "Beta(10, 10)")[0].startswith(f"{16 / 29:.3f}")
    assert user.document.questions["priors"]["p"][2] == "Beta(10, 10)"
    assert "Uniform(0, 1)" in user.document.text

    user.click(view.modes.buttons["overlaid"])
    assert [len(panel.marks) for panel in view.plot.figure.panels] == [4, 4]
    user.run(user.document.text.replace("Uniform(0, 1)", "Beta(2, 20)"))
    user.click(view.modes.buttons["scaling"])
    assert column(view, "Finding") == ["prior and data may conflict"]


def test_compare_ranks_kept_fits_and_marks_their_rows(user):
    user.open("regression", draws=500)
    view = user.go("compare")
    user.type(view.name, "line")
    user.run("distance ~ Normal(m, 25)\nm ~ Normal(40, 20)")
    assert column(view, "Fit") == ["line", "This fit"]
    assert view.headline.text().startswith("line predicts best")
    user.click(view.modes.buttons["parameters"])
    assert {panel.x.label for panel in view.plot.figure.panels} == {"a", "b", "sigma", "m"}

    user.click(view.modes.buttons["influence"])
    user.pick(view.which, "line")
    user.click(view.rows_button)
    assert column(view, "distance")[0] == "120"
    assert 48 in user.document.highlighted_rows

    view.fits.item(0).setText("straight")
    user.wait()
    assert list(user.document.kept) == ["straight"]
    view.fits.setCurrentRow(0)
    user.click(view.remove_button)
    assert not user.document.kept


def test_compare_offers_to_refit_on_the_common_rows(user):
    user.open("regression", draws=300)
    view = user.go("compare")
    user.click(view.keep_button)
    user.run(user.document.text + "keep speed > 9\n", draws=300)
    assert "uses 50 rows and This fit uses 44" in view.plot.figure.message
    user.click(view.message.button)
    assert list(user.document.kept) == ["Model 1", "Model 1, common rows"]
    assert sorted(column(view, "Fit")) == ["Model 1, common rows", "This fit"]


def test_a_kept_fit_never_passes_for_the_current_one(user):
    user.open("regression", draws=300)
    view, whole = user.go("compare"), user.document.text
    user.run(whole + "keep speed > 9\n", draws=300)
    user.type(view.name, "this fit")
    user.run(whole, draws=300)
    user.click(view.message.button)
    view.fits.item(0).setText("This fit, old")
    user.wait()
    assert list(user.document.kept) == ["Model 1", "Model 2, common rows"]
    user.run("distance ~ Normal(m, 25)\nm ~ Normal(40, 20)\nkeep speed > 9", draws=300)
    assert sorted(column(view, "Fit")) == ["Model 1", "Model 2, common rows", "This fit"]


def test_every_comparison_shows_a_model_with_no_parameters(user):
    user.open("globe")
    view = user.go("compare")
    for text in ("0.5)", "p)\np ~ Uniform(0, 1)"):
        user.run(f"W = 6\nW ~ Binomial(9, {text}")
        for mode, words in (("parameters", "parameters"), ("influence", "row"), ("ranking", "")):
            user.click(view.modes.buttons[mode])
            assert view.exhibit and words in view.headline.text()
        assert column(view, "elpd (LOO)")[0] == "-1.8"
        user.click(view.keep_button)


def test_the_report_and_a_reopened_project_compare_the_ticked_fits(user, tmp_path):
    user.open("regression", draws=300)
    view = user.go("compare")
    user.click(view.keep_button)
    user.run("distance ~ Normal(m, 25)\nm ~ Normal(40, 20)\nkeep speed > 9", draws=300)
    user.click(view.message.button)
    ranked, headline = column(view, "Fit"), view.headline.text()
    page = report_html(project_of(user.document), "cars", lambda figure: "<svg></svg>")
    assert headline in page and "cannot be ranked" not in page and "<h3>Model 1</h3>" not in page
    assert "elpd (LOO)" in page and "WAIC" not in page
    user.qtbot.keyClick(view.method, Qt.Key.Key_Down)
    user.wait()
    page = report_html(project_of(user.document), "cars", lambda figure: "<svg></svg>")
    assert "elpd (WAIC)" in page and "criterion, WAIC" in page and "leave-one-out" not in page

    view.fits.item(2).setCheckState(Qt.CheckState.Unchecked)
    save_project(tmp_path / "cars.chainwatch", project_of(user.document))
    view.method.setCurrentIndex(0)
    load_project(user.document, open_project(tmp_path / "cars.chainwatch"), None)
    user.wait()
    ticks = [view.fits.item(row).checkState() == Qt.CheckState.Checked for row in range(3)]
    assert ticks == [False, True, False] and not user.document.modified
    user.run(draws=400)
    assert column(view, "Fit") == ranked
    assert view.method.currentText() == "WAIC" and column(view, "elpd (WAIC)")


def test_with_no_fit_each_view_says_what_to_do(user):
    for name in VIEWS:
        assert user.go(name).plot.figure.message.startswith("Press Run")


def test_draws_with_no_model_are_asked_and_overlaid_and_nothing_else(user):
    user.document.set_fit(replace(fitted(example("globe").text), model=None))
    for name in VIEWS:
        view = user.go(name)
        if name in ("ask", "compare"):
            assert view.plot.figure.panels
        else:
            assert "came without their model" in view.plot.figure.message


def test_a_hidden_view_waits_and_never_shows_an_old_answer(user):
    user.open("globe")
    view = user.go("ask")
    user.go("check")
    old = view.exhibit
    user.run(user.document.text.replace("W = 6", "W = 1"))
    assert view.exhibit is old
    user.tab.bar.setCurrentIndex(0)
    assert view.exhibit is None
    user.wait()
    assert view.headline.text().startswith(f"p is {2 / 11:.3f}")


def test_a_view_waits_for_the_run_to_end(user):
    user.open("globe")
    view = user.go("ask")
    user.document.set_run_state("running")
    user.document.set_fit(fitted(user.document.text, engine="metropolis"))
    assert "when the run ends" in view.plot.figure.message
    user.document.set_run_state("idle")
    user.wait()
    assert view.headline.text().startswith("p is 0.6")


def test_stop_ends_a_long_job(window, qtbot, settle):
    window.document.set_fit(fitted(window.document.text))
    window.document.show_tab("explore")
    tab = window.tab("explore")
    tab.bar.setCurrentIndex(list(VIEWS).index("check"))
    settle(window.document)
    view = tab.view("check")
    view.kinds.buttons["recovery"].click()
    view.rounds.setValue(1000)
    view.start_button.click()
    qtbot.waitUntil(lambda: "so far" in view.headline.text())
    window.control.stop()
    settle(window.document)
    assert "so far" in view.headline.text()
    assert view.message.text() == "Stopped before the end."


def test_every_control_has_a_name_and_fits_the_sidebar(user):
    user.open("confounder", draws=100)
    for name in VIEWS:
        view = user.go(name)
        for control in view.side.findChildren(QWidget):
            if control.isVisible() and isinstance(control, QAbstractButton | QComboBox | QLineEdit):
                is_part = isinstance(
                    control.parent(), QComboBox
                ) or control.objectName().startswith("qt_")
                assert is_part or control.accessibleName() or control.text()
                assert control.mapTo(view.side, control.rect().topRight()).x() < view.side.width()
