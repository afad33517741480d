"""Fits and settings inside a project. A fit's model is kept as its text, and built again."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from core.data.table import Table
from core.errors import InputError
from core.files.draws.combine import sound_stats
from core.files.project.checks import Damaged, array, expect, floats, items, optional
from core.fit import Array, Chain, Fit, Quantity, Record
from core.settings import GridRange, Settings

if TYPE_CHECKING:
    from core.model import Model


def describe_settings(settings: Settings) -> Record:
    return asdict(settings)


def settings_from(record: Record) -> Settings:
    counts = ("draws", "warmup", "seed", "threads", "grid_points", "target_ess")
    chosen: dict[str, Any] = {name: optional(record[name], int) for name in counts}
    chosen |= {name: optional(record[name], float) for name in ("step", "target_accept")}
    chosen |= {name: expect(record[name], int) for name in ("chains", "thin", "max_depth")}
    chosen |= {name: expect(record[name], bool) for name in ("prior_only", "reparameterise")}
    if 0 in (chosen["chains"], chosen["thin"], chosen["max_depth"]):
        raise Damaged("its settings are impossible")
    return Settings(
        engine=expect(record["engine"], str),
        init={name: expect(value, float) for name, value in record["init"].items()},
        grid={
            name: GridRange(
                expect(r["low"], float), expect(r["high"], float), expect(r["points"], int)
            )
            for name, r in record["grid"].items()
        },
        **chosen,
    )


def describe_fit(fit: Fit, tables: Mapping[Table | None, int]) -> Record:
    return {
        "engine": fit.engine,
        "run": fit.key,
        "model": fit.model and {"text": fit.model.text, "table": tables.get(fit.model.table)},
        "settings": describe_settings(fit.settings),
        "quantities": [
            {key: getattr(q, key) for key in Quantity.__dataclass_fields__} for q in fit.quantities
        ],
        "chains": [vars(chain) for chain in fit.chains],
        "is_markov": fit.is_markov,
        "marginals": {name: marginal.to_record() for name, marginal in fit.marginals.items()},
        "log_marginal_likelihood": fit.log_marginal_likelihood,
        "notes": fit.notes,
        "problems": fit.problems,
        "details": fit.details,
        "state": fit.state,
        "prepare_seconds": fit.prepare_seconds,
        "sample_seconds": fit.sample_seconds,
    }


class FitReader:
    """Reads one project's fits, building each of their models once."""

    def __init__(self, tables: Mapping[int, Table]) -> None:
        self._tables = tables
        self._models: dict[tuple[str, Table | None], Model | None] = {}
        # A key promises the same draws, and the run that was saved may have gone on since.
        self._keys: defaultdict[str, str] = defaultdict(lambda: uuid4().hex)

    def read(self, record: Record) -> Fit:
        from core.files.project.details import has_sound_details
        from core.marginals import Marginal

        quantities = tuple(map(_quantity_from, items(record["quantities"], dict)))
        chains = tuple(_chain_from(c, len(quantities)) for c in items(record["chains"], dict))
        names = [quantity.name for quantity in quantities]
        if not chains or not record["marginals"].keys() <= set(names):
            raise Damaged("a fit in it is incomplete")
        notes = items(record["notes"], str)
        model = record["model"] and self._model(record["model"])
        if record["model"] and not (model and [q.name for q in model.quantities] == names):
            # Such a model would take the wrong columns of the draws.
            model = None
            notes += ("Its model no longer matches these draws, so they stand without one.",)
        fit = Fit(
            engine=expect(record["engine"], str),
            quantities=quantities,
            chains=chains,
            model=model or None,
            settings=settings_from(record["settings"]),
            is_markov=expect(record["is_markov"], bool),
            marginals={name: Marginal.from_record(m) for name, m in record["marginals"].items()},
            log_marginal_likelihood=optional(record["log_marginal_likelihood"], float),
            notes=notes,
            problems=items(record["problems"], str),
            details=expect(record["details"], dict),
            state=expect(record["state"], dict),
            prepare_seconds=expect(record["prepare_seconds"], float),
            sample_seconds=expect(record["sample_seconds"], float),
            key=self._keys[expect(record["run"], str)],
        )
        if has_sound_details(fit):
            return fit
        note = "What its engine kept no longer matches these draws, so they stand alone."
        return replace(fit, model=None, marginals={}, details={}, notes=(*notes, note))

    def _model(self, record: Record) -> Model | None:
        from core.language import build_model

        table = None if record["table"] is None else self._tables[record["table"]]
        source = expect(record["text"], str), table
        if source not in self._models:
            try:
                self._models[source] = build_model(*source)
            except InputError:
                self._models[source] = None
        return self._models[source]


def _quantity_from(record: Record) -> Quantity:
    if not record["low"] <= record["high"]:
        raise Damaged("a result in it has impossible bounds")
    return Quantity(
        expect(record["variable"], str),
        items(record["labels"], str),
        items(record["dims"], str),
        expect(record["low"], float),
        expect(record["high"], float),
        expect(record["discrete"], bool),
        expect(record["is_parameter"], bool),
    )


def _chain_from(record: Record, width: int) -> Chain:
    draws = floats(record["draws"], None, width)
    warmup = floats(record["warmup"], None, width if len(record["warmup"]) else None)
    return Chain(
        draws,
        _stats_from(record["stats"], draws),
        warmup,
        _stats_from(record["warmup_stats"], warmup),
    )


def _stats_from(record: Record, draws: Array) -> dict[str, Array]:
    return sound_stats({name: array(values, "biuf", len(draws)) for name, values in record.items()})
