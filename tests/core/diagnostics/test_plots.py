from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.diagnostics.selection import Selection, select
from core.diagnostics.summary import summarise
from core.errors import InputError, Refusal
from core.fit import Chain
from core.language import build_model
from core.plots.diagnostics.envelope import MOST_BINS, envelope
from core.plots.figure import Bars, Line, Points, Rug, Segments, Shade, Steps, Text
from core.plots.kinds import KINDS, default_names, plot_kind
from core.plots.request import PlotRequest
from core.running import fit_model
from core.settings import Settings
from tests.core.diagnostics.chains import autoregressive, fit_of, fit_of_block, oracle

OURS = [
    kind
    for kind in KINDS.values()
    if kind.module.startswith("diagnostics") and kind.name != "rstar"
]
LONG = np.random.default_rng(0).normal(size=30_000)


def build(kind, fit, names=(), zoom=None, **options):
    return KINDS[kind].build(PlotRequest(fit, names, options=options, zoom=zoom or {}))


def marks(panel, kind):
    return [mark for mark in panel.marks if isinstance(mark, kind)]


def sampled(warmup, draws, running=False):
    """Four chains as NUTS would record them, which diverge wherever x is above 2.5."""
    rng = np.random.default_rng(0)
    values = autoregressive(rng, 0.5, 2, 4, warmup + draws)
    chains = []
    for x, y in values.transpose(1, 0, 2):
        stats = {
            "lp": -(x**2),
            "energy": y,
            "diverging": x > 2.5,
            "step_size": np.exp(y),
            "tree_depth": np.full(len(x), 3),
            "acceptance_rate": rng.random(len(x)),
        }
        rows = np.column_stack([x, y])
        early, late = ({k: v[part] for k, v in stats.items()} for part in np.s_[:warmup, warmup:])
        chains.append(Chain(rows[warmup:], late, rows[:warmup], early))
    return replace(fit_of(x=[[]], y=[[]]), chains=tuple(chains), running=running)


AWKWARD = {
    **{case: oracle(case)[0] for case in ("constant", "nonfinite", "short_4", "single_chain")},
    **{case: oracle(case)[0] for case in ("extreme_scale", "ties", "cauchy")},
    "not started": sampled(0, 0, running=True),
    "one step": sampled(1, 0, running=True),
    "warming up": sampled(30, 0, running=True),
    "stopped in warm-up": sampled(30, 0),
    "first draw": sampled(30, 1, running=True),
    "running": sampled(30, 200, running=True),
    "unequal": fit_of(x=[LONG[:500], LONG[500:530], LONG[:1], []]),
    "vast": fit_of(x=1e307 * LONG[:400].reshape(4, -1), y=1e-310 * LONG[:400].reshape(4, -1)),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("case", AWKWARD)
def test_every_panel_shows_something_or_says_why_not(case):
    fit = AWKWARD[case]
    for kind in (kind for kind in OURS if kind.applies(fit)):
        figure = kind.build(PlotRequest(fit, summary=summarise(fit)))
        assert figure.panels or figure.message, kind.name
        for panel in figure.panels:
            assert panel.marks or panel.message, kind.name
            for span in filter(None, (panel.x.range, panel.y.range)):
                assert np.isfinite(span).all() and span[0] != span[1], kind.name


@given(st.lists(st.integers(0, len(LONG)), min_size=1, max_size=6))
def test_an_envelope_is_the_same_however_it_grew(lengths):
    for length in lengths:
        grown = envelope("growing", LONG[:length])
    parts = [LONG[:length][at : at + grown.width] for at in range(0, length, grown.width)]
    expected = [[figure(part) for part in parts] for figure in (np.min, np.max, np.sum)]
    assert len(parts) <= MOST_BINS and np.allclose(grown.bins, expected)


def test_a_frame_reads_only_the_new_draws():
    values = LONG.copy()
    envelope("incremental", values[:20_000])
    values[5] = 99  # would show, if it were read again
    assert envelope("incremental", values).bins[1].max() < 99


def test_a_long_trace_stays_small_keeps_its_spike_and_zooms_to_single_draws():
    draws = np.tile(LONG, 10)
    draws[123_456] = 50
    fit = fit_of(x=[draws])
    (panel,) = build("trace", fit).panels
    (line,) = marks(panel, Line)
    assert len(line.x) <= 2 * MOST_BINS and line.y.max() == 50
    (close,) = build("trace", fit, zoom={panel.key: (123_450, 123_460)}).panels
    (dots,) = marks(close, Points)
    assert np.array_equal(dots.y, draws[dots.x.astype(int) - 1])
    assert dots.x[dots.y.argmax()] == 123_457


def test_long_chains_do_not_draw_their_strokes_on_one_another():
    (panel,) = build("trace", fit_of(x=[LONG, LONG[::-1]])).panels
    one, other = marks(panel, Line)
    assert not set(one.x) & set(other.x)


def test_only_the_points_of_a_grid_are_dotted():
    model = build_model("a ~ Beta(2, 2)\nb ~ Beta(3, 2)\ngap = a - b")
    coarse = fit_model(model, Settings(engine="grid", grid_points=20, seed=1))
    exact = fit_model(model, Settings(engine="exact", seed=1))
    assert marks(build("overlay", coarse, ("a",)).panels[0], Points)
    assert not marks(build("overlay", exact, ("gap",)).panels[0], Points)


def test_warm_up_and_divergences_are_marked():
    fit = sampled(100, 700)
    (panel,) = build("trace", fit, ["x"]).panels
    diverged = np.flatnonzero(np.any([c.stats["diverging"] for c in fit.chains], axis=0)) + 1
    assert marks(panel, Shade)[0].high == 100.5
    assert np.array_equal(marks(panel, Rug)[0].x, diverged + 100)
    (panel,) = build("trace", fit, ["x"], warmup=False).panels
    assert not marks(panel, Shade) and np.array_equal(marks(panel, Rug)[0].x, diverged)


def test_lanes_and_first_draws():
    fit = sampled(0, 300)
    lanes = build("trace", fit, ["y"], layout="lanes").panels
    assert [marks(lane, Line)[0].colour for lane in lanes] == [0, 1, 2, 3]
    assert len({lane.y.range for lane in lanes}) == 1
    (panel,) = build("trace", fit, ["y"], layout="first").panels
    assert np.array_equal(marks(panel, Points)[2].y, fit.by_chain("y")[2][:20])


def test_a_selection_keeps_colours_and_is_captioned():
    figure = build("trace", select(sampled(0, 300), Selection(100, frozenset({1}))), ["x"])
    lines = marks(figure.panels[0], Line)
    assert [(line.colour, line.x[0]) for line in lines] == [(0, 101), (2, 101), (3, 101)]
    assert "first 100 draws" in figure.caption and "chain 2" in figure.caption


def test_the_trank_shows_a_shifted_chain_and_is_flat_for_counts():
    steps = marks(build("trank", oracle("shifted")[0]).panels[0], Steps)
    assert np.argmax([each.heights[-1] for each in steps]) == 3
    for each in marks(build("trank", oracle("ties")[0], ["binary"]).panels[0], Steps):
        assert each.heights == pytest.approx(np.full(20, 0.05), abs=0.025)


def test_the_density_of_another_tools_scale_or_share_stops_at_its_bounds():
    rng = np.random.default_rng(0)
    fit = fit_of(tau=rng.exponential(size=(4, 2000)), p=rng.random((4, 2000)))
    tau, p = (marks(panel, Line)[-1] for panel in build("overlay", fit, ["tau", "p"]).panels)
    assert tau.x[tau.y > 0].min() >= 0 and tau.y.max() == pytest.approx(1, abs=0.1)
    assert 0 <= p.x[p.y > 0].min() < p.x[p.y > 0].max() <= 1
    assert p.y[p.y > 0] == pytest.approx(1, abs=0.15)


def test_counts_are_bars():
    fit = oracle("ties")[0]
    (bars,) = marks(build("overlay", fit, ["poisson"]).panels[0], Bars)
    assert bars.heights[list(bars.x).index(2)] == np.mean(fit.pooled("poisson") == 2)


def test_autocorrelation_and_convergence_agree_with_r():
    fit, expected = oracle("ar1")
    wanted = expected["phi_095"]
    line = marks(build("acf", fit, ["phi_095"], lags=5).panels[0], Line)[0]
    assert line.y[1:] == pytest.approx(wanted["acf"])
    means, rhat, ess = build("convergence", fit, ["phi_095"]).panels
    assert np.mean([line.y[-1] for line in marks(means, Line)]) == pytest.approx(wanted["mean"])
    assert marks(rhat, Line)[0].y[-1] == pytest.approx(wanted["rhat"])
    assert marks(ess, Line)[0].y[-1] == pytest.approx(wanted["ess_bulk"])


def test_pairs_show_correlation_and_divergences():
    fit = oracle("correlation_control")[0]
    correlation = np.corrcoef(fit.matrix().T)[0, 1]
    assert marks(build("pairs", fit).panels[1], Text)[0].text == f"r = {correlation:.2f}"
    divergent = marks(build("pairs", sampled(0, 1000)).panels[2], Points)[-1]
    assert divergent.colour == "divergence" and divergent.x.min() > 2.5


def test_intervals_keep_a_group_together():
    fit = fit_of_block(LONG.reshape(30, 2, -1))
    (panel,) = build("intervals", fit, ["a"]).panels
    assert [label for _, label in panel.y.ticks] == [str(level) for level in range(1, 31)]
    assert marks(panel, Segments)[0].x0 == pytest.approx(summarise(fit).interval[:, 0])


def test_mistakes_get_a_message():
    fit = oracle("ar1")[0]
    with pytest.raises(InputError, match="trace"):
        plot_kind("trase")
    with pytest.raises(InputError, match="Did you mean phi_050"):
        build("trace", fit, ["phi_50"])
    with pytest.raises(Refusal, match="overlay"):
        build("trace", replace(fit, is_markov=False, engine="exact"))


def test_twelve_quantities_by_default():
    fit = fit_of_block(LONG.reshape(30, 2, -1))
    assert [panel.title for panel in build("trank", fit).panels] == default_names(fit, 12)
    assert len(default_names(fit, 12)) == 12
