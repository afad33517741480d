"""Answers for a terminal."""

from __future__ import annotations

import math
from collections.abc import Sequence

from core.analysis.loo import loo
from core.analysis.records import placed
from core.fit import Fit
from core.plots.analysis.exhibit import Exhibit, fixed
from core.plots.analysis.report import prediction, query
from core.plots.figure import Figure, Numbers
from core.terminal import aligned, printable
from core.wording import counted


def answers_text(
    fit: Fit, queries: Sequence[str], predictions: Sequence[str], with_loo: bool, prob: float
) -> str:
    found = []
    for option, make, texts in (
        ("--query", query, queries),
        ("--predict", prediction, predictions),
    ):
        for text in texts:
            with placed(f"{option} {text!r}"):
                found += make(fit, text, prob)
    if with_loo:
        found.append(_criteria(fit))
    return "\n\n".join(map(_text, found))


def _criteria(fit: Fit) -> Exhibit:
    found = loo(fit)
    rows = [
        (name, *map(fixed, (score.elpd, score.se, score.penalty)))
        for name, score in (("PSIS-LOO", found.loo), ("WAIC", found.waic))
    ]
    high = found.unreliable
    note = f"The highest Pareto k is {fixed(found.max_k, 2)}."
    if math.isnan(found.max_k):
        note = "There is no Pareto k: no row's weights have a tail to fit."
    if high:
        where = counted(high, "row")
        note += f" It is above {found.k_limit:.2g} on {where}, where both are too hopeful."
    table = Numbers(("", "elpd", "SE", "Effective parameters"), rows)
    return Exhibit("How well it predicts new rows", Figure(), table, [note])


def _text(exhibit: Exhibit) -> str:
    lines = [exhibit.figure.caption] if exhibit.figure.caption else []
    if exhibit.table:
        rows = [[str(cell) for cell in row] for row in exhibit.table.rows]
        lines += aligned(exhibit.table.header, rows, right=False)
    return "\n  ".join(map(printable, [exhibit.headline, *lines, *filter(None, exhibit.notes)]))
