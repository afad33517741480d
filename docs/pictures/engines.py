from core.plots.engines.quadratic_lesson import quadratic_lesson
from gui.engine.compare_view import CompareView
from gui.plots.page import Page


def make(camera):
    window = camera.window("globe")
    window.document.show_tab("engine")
    tab = window.tab("engine")
    window.document.update_settings(engine="auto")
    camera.settle(window)
    tab.view(CompareView).button.click()
    camera.settle(window)
    camera.save(window, "engines-compare")

    lesson = quadratic_lesson(window.document.model, False, "data", "p")
    camera.figure(lesson, "engines-quadratic", Page(width_cm=20, height_cm=7.5, dpi=120))

    window = camera.window("varying_slopes")
    window.document.show_tab("engine")
    window.document.update_settings(engine="nuts")
    camera.settle(window)
    window.document.request_pace("full")
    window.document.request_run(show_diagnostics=False)
    camera.settle(window)
    camera.save(window, "engines-watch")
