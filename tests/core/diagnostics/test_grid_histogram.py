import numpy as np
from scipy import stats

from core.language import build_model
from core.plots.figure import Bars
from core.plots.kinds import KINDS
from core.plots.request import PlotRequest
from core.running import fit_model
from core.settings import Settings


def test_a_grids_histogram_is_no_comb():
    model = build_model("W = 6\nW ~ Binomial(9, p)\np ~ Uniform(0, 1)")
    fit = fit_model(model, Settings(engine="grid", grid_points=70, seed=1))
    options = {"by_chain": False, "histogram": True, "prior": False}
    [panel] = KINDS["density"].build(PlotRequest(fit, ["p"], 0.89, options)).panels
    [bars] = (mark for mark in panel.marks if isinstance(mark, Bars))
    assert np.abs(bars.heights - stats.beta(7, 4).pdf(bars.x)).max() < 0.1
