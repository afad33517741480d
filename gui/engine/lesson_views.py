"""The views that show how the grid and the quadratic approximation work."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Mapping

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QPushButton, QSlider

from core.engines.layout import unknowns
from core.limits import GRID_PARAMETERS
from core.model import Model
from core.plots.figure import Figure
from core.settings import GridRange
from gui.document import Document
from gui.engine.view import View
from gui.widgets import label, plain_tooltip

POINTS = (
    *range(2, 21),
    *(25, 30, 40, 50, 75, 100, 150, 200, 300, 500, 750),
    *(1_000, 2_000, 3_000, 5_000, 10_000),
)
_MOST_POINTS = {2: 1_000, 3: 100, 4: 30}  # by parameters, so that the plot keeps up with the slider
_FIRST_POINTS = 20
_MOST_STEMS = 60


class GridView(View):
    title = "Grid"
    engines = ("grid",)

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        views = {
            "bayes": "Prior × likelihood",
            "draws": "Resampled draws",
            "cost": "Cost",
        }
        self.view = self.add_list("What to show", views)
        self.name = self.add_list("Parameter")
        self.second = self.add_list("Second parameter")
        self.form = self.add_list("Stems or a curve", {"stems": "Stems", "curve": "Curve"})
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setAccessibleName("Points for each parameter")
        self.slider.setRange(0, len(POINTS) - 1)
        self.slider.setValue(bisect_left(POINTS, _FIRST_POINTS))
        self.count = label()
        self.count.setMinimumWidth(self.fontMetrics().horizontalAdvance("10,000 points "))
        self.use = QPushButton("Use This Grid")
        self.use.setToolTip(plain_tooltip("Choose the grid engine, with these points and ranges."))
        self.controls.addSpacing(8)
        self.controls.addWidget(self.slider, 1)
        self.controls.addWidget(self.count)
        self.controls.addWidget(self.use)
        self._was_many = False
        self.slider.valueChanged.connect(self._slide)
        self.use.clicked.connect(self._use)
        self._ranges: Mapping[str, GridRange] = {}
        document.settings_changed.connect(self._follow_ranges)
        self._follow_ranges()

    @property
    def points(self) -> int:
        return POINTS[self.slider.value()]

    def take_model(self, model: Model | None, names: list[str]) -> None:
        self.name.fill(names, self.name.currentText())
        self.second.fill(names, *names[1:2])
        continuous = sum(not each.discrete for each in unknowns(model)) if model else 0
        with QSignalBlocker(self.slider), QSignalBlocker(self.view):
            most = _MOST_POINTS.get(continuous, POINTS[-1])
            self.slider.setMaximum(bisect_right(POINTS, most) - 1)
            if len(names) > 1 and self.view.findData("heat") < 0:
                self.view.insertItem(2, "Heat map", "heat")
            elif len(names) < 2:
                self.view.removeItem(self.view.findData("heat"))

    def _follow_ranges(self) -> None:
        if (ranges := self.document.settings.grid) != self._ranges:
            self._ranges = ranges
            if ranges:
                self.slider.setValue(bisect_left(POINTS, next(iter(ranges.values())).points))

    def _slide(self) -> None:
        if (self.points > _MOST_STEMS) != self._was_many:
            self._was_many = not self._was_many
            self.form.setCurrentIndex(int(self._was_many))
        self.refresh()

    def redraw(self, model: Model) -> None:
        quantities = unknowns(model)
        fits, has_range = (
            len(quantities) <= GRID_PARAMETERS,
            not all(q.discrete for q in quantities),
        )
        view, points = self.view.currentData() if fits else "cost", self.points
        self.view.setVisible(fits)
        self.name.setVisible(view != "cost" and len(quantities) > 1)
        self.second.setVisible(view == "heat")
        self.form.setVisible(view == "bayes")
        self.use.setVisible(fits)
        self.slider.setEnabled(has_range or view == "cost")
        self.count.setText(f"{points:,} points" if self.slider.isEnabled() else "Every value")
        names = self.name.currentText(), self.second.currentText()
        settings, stems = self.document.settings, self.form.currentData() == "stems"

        def work() -> Figure:
            from core.plots.engines.grid_lesson import grid_lesson

            return grid_lesson(model, settings, view, names, points, stems)

        self.draw(work, let_finish=self.slider.isSliderDown())

    def _use(self) -> None:
        model, settings, points = self.document.model, self.document.settings, self.points

        def work() -> dict[str, GridRange]:
            from core.plots.engines.grid_lesson import lesson_ranges

            return lesson_ranges(model, settings, points) if model else {}

        self.document.jobs.submit("ranges", work, self._take_ranges)

    def _take_ranges(self, ranges: dict[str, GridRange]) -> None:
        self.document.update_settings(engine="grid", grid=ranges)


class QuadraticView(View):
    title = "Quadratic"
    engines = ("quap",)

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        views = {"peak": "From peak to Gaussian", "data": "With more data"}
        self.view = self.add_list("What to show", views)
        self.name = self.add_list("Parameter")
        self.controls.addStretch()

    def take_model(self, model: Model | None, names: list[str]) -> None:
        self.name.fill(names, self.name.currentText())
        self.name.setVisible(len(names) > 1)
        self.say("Climbing to the peak…")

    def redraw(self, model: Model) -> None:
        view, name = self.view.currentData(), self.name.currentText()
        prior_only = self.document.settings.prior_only

        def work() -> Figure:
            from core.plots.engines.quadratic_lesson import quadratic_lesson

            return quadratic_lesson(model, prior_only, view, name)

        self.draw(work)
