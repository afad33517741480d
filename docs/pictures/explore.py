"""The pictures of exploring.md and tutorial.md."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

from gui.explore.tab import VIEWS
from gui.plots.page import Page

if TYPE_CHECKING:
    from docs.pictures.__main__ import Camera


def make(camera: Camera) -> None:
    def open_view(window: Any, name: str) -> Any:
        window.document.show_tab("explore")
        tab = window.tab("explore")
        tab.bar.setCurrentIndex(list(VIEWS).index(name))
        camera.settle(window)
        return tab.view(name)

    def start(example: str, engine: str = "auto") -> Any:
        window = camera.window(example, size=(1180, 660))
        window.document.update_settings(engine=engine)
        camera.run(window)
        return window

    globe = start("globe")
    view = open_view(globe, "ask")
    view.question.setText("p < 0.5")
    view.ask_button.click()
    camera.settle(globe)
    camera.save(globe.tab("explore"), "explore-ask")
    camera.figure(open_view(globe, "update").plot.figure, "explore-update", Page(22, 13, 110))
    open_view(globe, "priors")
    camera.save(globe.tab("explore"), "explore-priors")
    marbles = start("marbles")
    open_view(marbles, "update")
    camera.save(marbles.tab("explore"), "explore-garden")

    cars, page = start("regression"), Page(18, 9, 110)
    camera.figure(open_view(cars, "predict").plot.figure, "tutorial-line", page)
    cars.document.keep("line", cars.document.fit)
    tutorial = (camera.folder.parent / "tutorial.md").read_text(encoding="utf-8")
    cars.document.set_text(re.findall(r"```\n(.*?)```", tutorial, re.DOTALL)[1])
    camera.settle(cars)
    camera.run(cars)
    camera.figure(open_view(cars, "predict").plot.figure, "tutorial-root", page)
    open_view(cars, "compare")
    camera.save(cars.tab("explore"), "tutorial-compare")
