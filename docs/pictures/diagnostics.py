"""The pictures of diagnostics.md."""

from __future__ import annotations

from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, Any

from core.diagnostics.summary import summarise
from core.examples import example
from core.fit import Fit
from core.language import build_model
from core.plots.kinds import KINDS
from core.plots.request import PlotRequest
from core.running import fit_model
from gui.plots.page import Page

if TYPE_CHECKING:
    from docs.pictures.__main__ import Camera

HALF, WIDE, TALL = Page(12, 7, 110), Page(24, 7, 110), Page(24, 12, 110)


@cache
def _fit(name: str, **changes: Any) -> Fit:
    chosen = example(name)
    model = build_model(chosen.text, chosen.table())
    return fit_model(model, replace(chosen.window_settings, seed=1, **changes))


def make(camera: Camera) -> None:
    def draw(picture: str, kind: str, fit: Fit, *names: str, page: Page = HALF) -> None:
        figure = KINDS[kind].build(PlotRequest(fit, names, summary=summarise(fit)))
        camera.figure(figure, f"diagnostics-{picture}", page)

    draw("drift", "trace", _fit("step_too_small"))
    draw("stuck", "trace", _fit("step_too_large"))
    draw("trank", "trank", _fit("globe"))
    draw("ecdf", "ecdf", _fit("two_modes", chains=4))
    draw("overlay", "overlay", _fit("beta_binomial", engine="metropolis"))
    draw("modes", "density", _fit("two_modes", chains=4))
    draw("convergence", "convergence", _fit("globe"), page=WIDE)
    draw(
        "funnel",
        "pairs",
        _fit("funnel", target_accept=0.8),
        "tau",
        "bias[1]",
        page=Page(12, 10, 110),
    )
    draw("ridge", "pairs", _fit("two_intercepts"), "jar", "honey", page=Page(12, 10, 110))
    draw("sampler", "sampler", _fit("eight_schools"), page=TALL)

    window = camera.window("regression")
    camera.run(window)
    camera.save(window, "diagnostics-overview")
