"""--query, --predict, --loo and --rstar. The analyses load only when one is asked for."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Mapping
from typing import Any

from core.fit import Fit
from core.model import Model


class Answers:
    def __init__(self, arguments: Namespace) -> None:
        self._queries: list[str] = arguments.query
        self._predictions: list[str] = arguments.predict
        self._loo: bool = arguments.loo
        self._rstar: bool = arguments.rstar

    def check_against(self, model: Model) -> None:
        if self._queries or self._predictions:
            from core.analysis.records import check_before_fitting

            check_before_fitting(model, self._queries, self._predictions)

    def added_to(self, questions: Mapping[str, Any]) -> Mapping[str, Any]:
        """A project's questions, with these among them."""
        merged = dict(questions)
        for key, asked in (("queries", self._queries), ("predictions", self._predictions)):
            if asked:
                earlier = merged[key] if isinstance(merged.get(key), list) else []
                merged[key] = earlier + [text for text in asked if text not in earlier]
        return merged

    def record(self, fit: Fit, prob: float) -> dict[str, Any]:
        record: dict[str, Any] = {}
        if self._queries or self._predictions or self._loo:
            from core.analysis import records

            if self._queries:
                record["queries"] = records.queries_record(fit, self._queries, prob)
            if self._predictions:
                record["predictions"] = records.predictions_record(fit, self._predictions, prob)
            if self._loo:
                record["loo"] = records.loo_record(fit)
        if self._rstar:
            from core.diagnostics.rstar import rstar

            found = rstar(fit)
            record["rstar"] = {
                "value": found.value,
                "interval": [found.low, found.high],
                "ok": found.ok,
            }
        return record

    def paragraphs(self, fit: Fit, prob: float) -> list[str]:
        paragraphs = []
        if self._queries or self._predictions or self._loo:
            from core.plots.analysis.text import answers_text

            paragraphs.append(answers_text(fit, self._queries, self._predictions, self._loo, prob))
        if self._rstar:
            from core.diagnostics.rstar import rstar

            paragraphs.append(rstar(fit).sentence)
        return paragraphs
