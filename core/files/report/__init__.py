"""One self-contained HTML page that tells a fit's whole story."""

from __future__ import annotations

import datetime
import itertools
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from string import Template

from core.analysis.questions import Questions
from core.builder.story import read_story
from core.builder.typeset import model_svg
from core.diagnostics.findings import Verdict
from core.diagnostics.selection import Selection, select
from core.diagnostics.summary import Summary, summarise
from core.diagnostics.verdict import judge
from core.errors import InputError
from core.files.project import Project
from core.files.report.data import data_section
from core.files.report.evaluation import (
    comparison_sentences,
    evaluation_sentences,
    predictive_checks,
)
from core.files.report.markup import Html, facts, inline_svg, joined, table, tag
from core.files.report.methods import methods_paragraph, settings_list
from core.files.summary import chain_table, summary_table
from core.fit import Fit
from core.plots.analysis.exhibit import Exhibit
from core.plots.analysis.report import exhibits, ticked_fits
from core.plots.colours import named_colours
from core.plots.figure import Figure
from core.plots.kinds import KINDS, default_names, kinds_for
from core.plots.request import PlotRequest

_Draw = Callable[[Figure, str], Html]
_FOR_CHAINS = ("overview", "intervals", "pairs")
_MOST_ROWS = 500
_MOST_PLOTTED = {"overview": 6, "intervals": 40, "pairs": 4}  # what fits on a printed page
_USUALLY_PLOTTED = 6
_LEVELS = {"good": "Good", "early": "Unfinished", "caution": "Caution", "bad": "Do not trust it"}


def report_html(project: Project, title: str, to_svg: Callable[[Figure], str]) -> str:
    whole = project.fit
    if whole is None or not whole.total_draws:
        raise InputError("There is no fit to report on.", "Run the model first.")
    fit = select(whole, Selection(project.dropped_draws, project.left_out))
    summary = summarise(fit, project.prob)
    verdict = judge(fit, summary)
    checks = list(predictive_checks(fit, project.prob))
    answers = [
        *(("Predictive checks", each.exhibit) for each in checks),
        *exhibits(fit, project.questions, project.kept, project.prob),
    ]
    methods = [methods_paragraph(whole, fit, summary, verdict)]
    by_waic = Questions.from_record(project.questions).by_waic
    fits = ticked_fits(fit, project.questions, project.kept)
    sentences = evaluation_sentences(checks, answers) + comparison_sentences(fit, fits, by_waic)
    methods.append(" ".join(sentences))
    numbers = itertools.count(1)

    def draw(figure: Figure, caption: str) -> Html:
        if not any(figure.panels):
            return Html()
        drawing = inline_svg(to_svg(figure), f"figure{next(numbers)}-")
        return tag("figure", drawing, tag("figcaption", caption) if caption else "")

    sections: list[tuple[str, Sequence[str]]] = [
        *([] if verdict.ok else [("", [_verdict(verdict)])]),
        *_model_sections(project, fit),
        ("The engine", [facts(settings_list(whole)), *(tag("p", note) for note in fit.notes)]),
        *([("The verdict", [_verdict(verdict)])] if verdict.ok else []),
        ("The summary", _summary(fit, summary) if fit.names else []),
        ("The plots", list(_plots(fit, summary, verdict, draw))),
        *_answer_sections(answers, draw),
        *_compared(fits, project.prob),
        ("Methods", [tag("p", paragraph) for paragraph in methods if paragraph]),
    ]
    body = [
        tag("section", tag("h2", name) if name else "", *parts)
        for name, parts in sections
        if any(parts)
    ]
    page = Template(Path(__file__).with_name("page.html").read_text(encoding="utf-8"))
    return page.substitute(
        named_colours(),
        title=joined([title]),
        date=datetime.date.today().isoformat(),
        body="\n".join(body),
    )


def _verdict(verdict: Verdict) -> Html:
    findings = [tag("li", tag("b", f"{each.title}. "), each.sentence) for each in verdict.findings]
    line = tag("p", tag("strong", f"{_LEVELS[verdict.level]}. "), verdict.line)
    return tag("div", line, tag("ul", *findings) if findings else "", class_=f"box {verdict.level}")


def _model_sections(project: Project, fit: Fit) -> Iterator[tuple[str, list[str]]]:
    model = fit.model
    if model is None:
        return
    if project.text and (project.text, project.table) != (model.text, model.table):
        stale = "The model or the data have been edited since. This report shows them as fitted."
        yield "", [tag("div", tag("p", stale), class_="box caution")]
    if story := read_story(model.text):
        yield "The story", [tag("p", line) for line in story.splitlines() if line.strip()]
    typeset = tag("div", inline_svg(model_svg(model), "model-"), class_="maths", aria_hidden="true")
    yield "The model", [typeset, _as_typed(model.text)]
    yield "The data", data_section(model)


def _as_typed(text: str) -> Html:
    """Less the story that opens it."""
    lines = itertools.dropwhile(lambda line: line.lstrip()[:1] in "#", text.splitlines())
    return tag("pre", "\n".join(lines).strip())


def _compared(fits: dict[str, Fit], prob: float) -> Iterator[tuple[str, list[str]]]:
    """A reader cannot weigh a ranking of bare names."""
    if len(fits) < 2:
        return
    parts: list[str] = []
    for name, each in fits.items():
        parts += [
            tag("h3", name),
            _as_typed(each.model.text) if each.model else "",
            _verdict(judge(each, summarise(each, prob))),
        ]
    yield "The fits compared", parts


def _summary(fit: Fit, summary: Summary) -> list[str]:
    whole = summary_table(summary)
    names = set(default_names(fit, _MOST_ROWS))
    shown = [row for row, name in enumerate(whole.names) if name in names or row >= len(fit.names)]
    rows = [[whole.cell(row, column) for column in range(len(whole.header))] for row in shown]
    parts: list[str] = [table(whole.header, rows, whole.tooltips)]
    if len(shown) < len(whole.names):
        parts.append(tag("p", f"{len(names):,} of {len(fit.names):,} quantities are listed."))
    if fit.is_markov:
        parts += [tag("h3", "By chain"), table(*chain_table(fit))]
    return parts


def _plots(fit: Fit, summary: Summary, verdict: Verdict, draw: _Draw) -> Iterator[str]:
    """The evidence for each finding, and then the usual views."""
    wanted: dict[str, list[str]] = {}
    for finding in verdict.findings:
        if finding.plot and finding.level != "advice":
            wanted.setdefault(finding.plot, list(finding.parameters))
    usual = _FOR_CHAINS if fit.is_markov else [each.name for each in kinds_for(fit) if each.listed]
    for name in usual:
        if len(fit.names) > 1 or name not in ("intervals", "pairs"):
            wanted.setdefault(name, [])
    for name, names in wanted.items():
        kind, most = KINDS[name], _MOST_PLOTTED.get(name, _USUALLY_PLOTTED)
        names = names[:most] or default_names(fit, most)
        figure = kind.build(PlotRequest(fit, names, summary.prob, summary=summary))
        some = kind.most and len(names) < len(fit.names)
        share = f" It shows {len(names)} of {len(fit.names):,} quantities." if some else ""
        yield draw(figure, f"{kind.title}. {kind.tooltip_for(fit)}{share}")


def _answer_sections(
    answers: list[tuple[str, Exhibit]], draw: _Draw
) -> Iterator[tuple[str, list[str]]]:
    for section, group in itertools.groupby(answers, key=lambda answer: answer[0]):
        parts: list[str] = []
        for _, exhibit in group:
            numbers = exhibit.table
            parts += [
                tag("h3", exhibit.headline),
                table(numbers.header, numbers.rows) if numbers else "",
                draw(exhibit.figure, ""),
                *(tag("p", note, class_=f"note {exhibit.level}") for note in exhibit.notes),
            ]
        yield section, parts
