import re
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

from core.errors import InputError, Refusal
from core.language import build_model
from core.plots import figure as marks
from core.plots.figure import Axis, Figure, Line, Panel
from core.plots.kinds import KINDS
from core.plots.request import PlotRequest
from core.running import fit_model
from core.settings import Settings
from gui.plots.export import figure_image, figure_svg, save_figure, save_figures
from gui.plots.gif import save_gif
from gui.plots.page import PRESETS, Page

SVG = "{http://www.w3.org/2000/svg}"
X = np.linspace(-3, 3, 60)
BELL = np.exp(-(X**2))


def every_mark(x=X, y=BELL, **axis):
    kinds = [
        marks.Line(x, y, fill=0.2, label="Line"),
        marks.Line(x, [y, y[::-1]], dash="dashed"),
        marks.Steps(np.append(x, x[-1:] if len(x) else 0), y),
        marks.Band(x, 0, y, alpha=0.6),
        marks.Bars(x, y, width=0.05),
        marks.Stems(x, y),
        marks.Points(x, y, symbol="diamond"),
        marks.Rug(x),
        marks.Segments(x, 0, x, y, arrow=True),
        marks.Rule("x", 0.5, "here", width=3, colour="ink"),
        marks.Shade("y", 0.2, np.inf, alpha=0.6),
        marks.Text(0.5, 0.5, "words", scale=3, bold=True),
        marks.Shape(0, 0, 2, 1, text="node", fill="data"),
        marks.HeatMap(x, x, np.outer(np.sign(y), y)),
    ]
    return Figure([Panel([mark], x=Axis(**axis), y=Axis(**axis)) for mark in kinds], columns=4)


def bell(**words):
    return Figure([Panel([Line(X, BELL, fill=0.3)], x=Axis("height"))], **words)


def texts(svg):
    return [each.text.strip() for each in ElementTree.fromstring(svg).iter(f"{SVG}text")]


def coarse(path):
    return np.asarray(Image.open(path).convert("L").resize((80, 60), Image.Resampling.BOX), float)


def test_a_png_has_its_true_size_and_resolution(tmp_path):
    save_figure(bell(), tmp_path / "a.png", Page(10.16, 5.08, 600))
    with Image.open(tmp_path / "a.png") as image:
        assert image.size == (2400, 1200)
        assert image.info["dpi"] == pytest.approx((600, 600), abs=0.1)
    assert figure_image(bell()).width() >= 1600


@pytest.mark.parametrize(
    ("background", "corner"),
    [("light", (255, 255, 255, 255)), ("dark", (34, 37, 43, 255)), ("transparent", (0, 0, 0, 0))],
)
def test_backgrounds(tmp_path, background, corner):
    save_figure(bell(), tmp_path / "a.PNG", Page(dpi=50, background=background))
    assert Image.open(tmp_path / "a.PNG").convert("RGBA").getpixel((0, 0)) == corner


def test_the_three_formats_look_the_same(tmp_path):
    figure, page = every_mark(), Page(20.32, 15.24, 100)
    for ending in ("png", "svg", "pdf"):
        save_figure(figure, tmp_path / f"a.{ending}", page)
    image = QImage(800, 600, QImage.Format.Format_RGB32)
    with QPainter(image) as painter:
        QSvgRenderer(str(tmp_path / "a.svg")).render(painter)
    image.save(str(tmp_path / "svg.png"))
    png = coarse(tmp_path / "a.png")
    assert np.abs(png - coarse(tmp_path / "svg.png")).mean() < 0.15 * (255 - png).mean()
    if not shutil.which("pdftoppm"):
        pytest.skip("reading the PDF back needs poppler")
    command = ["pdftoppm", "-r", "200", "-png", "-singlefile", tmp_path / "a.pdf", tmp_path / "pdf"]
    subprocess.run(command, check=True)
    assert np.abs(png - coarse(tmp_path / "pdf.png")).mean() < 0.15 * (255 - png).mean()


def test_each_mark_leaves_ink():
    page = Page(6, 4, 60)
    for panel in every_mark(range=(-3, 3)).panels:
        bare = Panel(x=panel.x, y=panel.y)
        images = [figure_image(Figure([each], legend=False), page) for each in (panel, bare)]
        assert images[0] != images[1], panel.marks


def test_a_pdf_is_vectors_and_text_on_a_page_of_the_size_asked(tmp_path):
    save_figure(bell(), tmp_path / "a.pdf", Page(12.7, 7.62))
    content = (tmp_path / "a.pdf").read_bytes()
    assert re.search(rb"/MediaBox \[0 0 360(\.0*)? 216(\.0*)?\]", content)
    assert b"/FontFile" in content and b"/Subtype /Image" not in content


def test_the_users_words_stay_text_in_svg():
    words = '<b>a & "b"</b>'
    svg = figure_svg(bell(title=words, caption="bell\x07s", name=words))
    assert {words, "bell s", "height"} <= set(texts(svg))


def test_other_scripts_are_written_once_as_text():
    assert "".join(texts(figure_svg(bell(title="σ身長x")))).count("σ身長x") == 1


def test_a_large_offset_keeps_a_smooth_curve_and_distinct_ticks():
    model = build_model("y = [10000001, 10000002, 10000003]\ny ~ Normal(m, 1)\nm ~ Flat()")
    fit = fit_model(model, Settings(engine="grid", seed=1))
    svg = figure_svg(KINDS["overlay"].build(PlotRequest(fit)))
    labels = [text.replace(",", "") for text in texts(svg) if re.match(r"[\d,]{7}", text)]
    assert len(set(labels)) == len(labels) >= 3
    middle, beside = (float(label) for label in labels[:2])

    root = ElementTree.fromstring(svg)
    curve = max((each.get("points") for each in root.iter(f"{SVG}polyline")), key=len)
    x, y = np.array([point.split(",") for point in curve.split()], float).T
    assert len(np.unique(x)) > 100
    ticks = [each for each in root.iter(f"{SVG}text") if re.match(r"\s*[\d,]{7}", each.text)]
    pixels = (float(ticks[1].get("x")) - float(ticks[0].get("x"))) / (beside - middle)
    height = (y.max() - y) * np.gradient(x)
    centre = np.average(x, weights=height)
    sd = np.sqrt(np.average((x - centre) ** 2, weights=height)) / pixels
    assert sd == pytest.approx(0.5774, rel=0.03)


@pytest.mark.parametrize("ending", ["svg", "pdf"])
def test_a_million_draws_make_a_small_file(tmp_path, ending):
    draws = np.random.default_rng(0).normal(size=1_000_000)
    save_figure(Figure([Panel([Line(np.arange(len(draws)), draws, 1)])]), tmp_path / f"a.{ending}")
    assert (tmp_path / f"a.{ending}").stat().st_size < 100_000


@settings(max_examples=12, deadline=None)
@given(
    points=st.lists(st.tuples(st.floats(), st.floats()), max_size=5),
    log=st.booleans(),
    width=st.sampled_from([1, 20]),
)
def test_any_numbers_on_any_page_draw(points, log, width):
    x, y = np.array(points).reshape(-1, 2).T
    with np.errstate(all="ignore"):
        figure = every_mark(x, y, log=log)
    svg = figure_svg(figure, Page(width, width))
    assert not re.search(r'[ ",]-?(nan|inf)', svg)


def test_refusals_name_the_cause_and_leave_no_file(tmp_path):
    with pytest.raises(InputError, match=r"\.png, \.svg or \.pdf"):
        save_figure(bell(), tmp_path / "a.jpg")
    with pytest.raises(InputError, match="could not be written"):
        save_figure(bell(), tmp_path / "missing" / "a.svg")
    with pytest.raises(Refusal, match="too large"):
        save_figure(bell(), tmp_path / "a.png", Page(400, 400, 1200))
    assert not list(tmp_path.iterdir())


def test_every_figure_gets_a_file_of_its_own_inside_the_folder(tmp_path):
    figures = [bell(name="../a"), bell(name="A"), Figure(message="Nothing")]
    paths = save_figures(figures, tmp_path / "plots", ".svg", PRESETS["Journal column"])
    assert sorted(path.name for path in (tmp_path / "plots").iterdir()) == ["a-2.svg", "a.svg"]
    assert ElementTree.parse(paths[0]).getroot().get("width") == "8.5cm"


def test_a_gif_has_a_frame_for_each_figure(tmp_path):
    figures = (Figure([Panel([Line(X[:count], BELL[:count])])]) for count in (10, 30, 60))
    save_gif(figures, tmp_path / "a.gif", page=Page(8, 5, 72))
    with Image.open(tmp_path / "a.gif") as gif:
        assert (gif.n_frames, gif.info["duration"]) == (3, 100)
        assert gif.convert("RGB").getpixel((0, 0)) == (255, 255, 255)


def test_a_gif_is_no_larger_than_a_screen_whatever_the_preset(tmp_path):
    save_gif([Figure([Panel([Line(X, BELL)])])], tmp_path / "a.gif", page=Page(10, 20, 600))
    with Image.open(tmp_path / "a.gif") as gif:
        assert gif.size == pytest.approx((960, 1920), abs=5)
