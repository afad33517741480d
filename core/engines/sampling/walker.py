"""One chain: where it stands, and all that it has drawn."""

from __future__ import annotations

import ctypes
import math
from typing import Any

import numpy as np
from numpy.random import _generator

from core.engines.sampling import layout
from core.engines.sampling.metric import Metric
from core.engines.sampling.target import Handle, Target
from core.fit import Array, Chain, Record

# NumPy's C interface. Handing numba a Generator takes as long as a hundred draws of a small model.
_RANDOM = ctypes.CDLL(_generator.__file__)
_UNIFORM, _NORMALS = (
    ctypes.cast(_RANDOM[f"random_standard_{name}"], ctypes.c_void_p).value
    for name in ("uniform", "normal_fill")
)


class Log:
    """Rows that are only ever added to, so a view of the earlier ones stays true."""

    def __init__(self, rows: Array) -> None:
        self._buffer, self.count = rows, len(rows)

    @property
    def rows(self) -> Array:
        return self._buffer[: self.count]

    def reserve(self, capacity: int) -> None:
        if capacity > len(self._buffer):
            buffer = np.empty((capacity, self._buffer.shape[1]))
            buffer[: self.count] = self.rows
            self._buffer = buffer

    def next(self, count: int) -> Array:
        """Room for rows that count once `count` is raised."""
        self.reserve(self.count + count)
        return self._buffer[self.count : self.count + count]


class Phase:
    """The draws of warm-up or of sampling, with the sampler's figures."""

    def __init__(self, draws: Array, stats: Array) -> None:
        self.draws, self.stats = Log(draws), Log(stats)

    def __len__(self) -> int:
        return self.draws.count

    def reserve(self, capacity: int) -> None:
        self.draws.reserve(capacity)
        self.stats.reserve(capacity)

    def grow(self, count: int) -> None:
        self.draws.count += count
        self.stats.count += count

    def figures(self) -> dict[str, Array]:
        return dict(zip(layout.STATS, self.stats.rows.T, strict=False))


class Walker:
    def __init__(
        self,
        target: Target,
        rng: np.random.Generator,
        point: Array,
        metric: Metric,
        team: int,
        figures: int,
    ) -> None:
        self.handle = Handle(target)
        self.rng, self.point, self.metric = rng, point, metric
        self.dice = (rng.bit_generator.ctypes.bit_generator.value, _UNIFORM, _NORMALS)
        self.team = team  # chains that began at one peak adapt together
        self.stepper = np.zeros(layout.TARGET + 1)
        self.matched = 0.0  # NUTS's longest step, if its leapfrog is matched to a Normal
        self._widths = (target.result_count, figures)
        self.visited = Log(np.empty((0, target.size)))  # free coordinates, in this window only
        self.forget()

    def forget(self) -> None:
        self.warmup, self.kept = (Phase(*(np.empty((0, w)) for w in self._widths)) for _ in "ab")

    def set_step(self, log_step: float, acceptance: float = 0.0) -> None:
        """Adapt from this step towards an acceptance rate or, with none, hold it."""
        self.stepper = np.array([log_step, log_step, 0, 0, log_step, acceptance])

    def chain(self) -> Chain:
        kept, warmup = self.kept, self.warmup
        return Chain(kept.draws.rows, kept.figures(), warmup.draws.rows, warmup.figures())

    def mark(self) -> tuple[Array, Array, Any]:
        return self.point.copy(), self.stepper.copy(), self.rng.bit_generator.state

    def go_back(self, mark: tuple[Array, Array, Any]) -> None:
        self.point, self.stepper, self.rng.bit_generator.state = mark

    def to_record(self) -> Record:
        point, stepper, generator = self.mark()
        return {
            "point": point,
            "stepper": stepper,
            # As text, since JSON readers round integers of 128 bits.
            "generator": {key: str(value) for key, value in generator["state"].items()},
            "metric": {key: getattr(self.metric, key) for key in Metric.__dataclass_fields__},
            "team": self.team,
            "matched": self.matched,
            "visited": self.visited.rows,
        }

    @classmethod
    def from_record(cls, target: Target, record: Record, chain: Chain, figures: int) -> Walker:
        """Raises ValueError unless every array has the shape that the kernels rely on."""

        def array(values: Any, *shape: int) -> Array:
            result: Array = np.array(values, dtype=np.float64, order="C").reshape(shape)
            return result

        size, saved = target.size, record["metric"]
        rank = len(saved["stretches"])
        metric = Metric(
            array(saved["outer"], size),
            array(saved["directions"], rank, size),
            array(saved["stretches"], rank),
            array(saved["inner"], size),
        )
        rng = np.random.Generator(np.random.PCG64())
        generator = {key: int(record["generator"][key]) for key in ("state", "inc")}
        rng.bit_generator.state = {**rng.bit_generator.state, "state": generator}
        point = array(record["point"], target.compiled.input_size)
        walker = cls(target, rng, point, metric, int(record["team"]), figures)
        walker.stepper = array(record["stepper"], layout.TARGET + 1)
        if not (np.abs(walker.stepper[[layout.LOG_STEP, layout.AVERAGE]]) < 700).all():
            raise ValueError("the saved step is no number")
        walker.matched = min(max(0.0, float(record.get("matched", 0))), 1.5)
        walker.visited = Log(array(record["visited"], len(record["visited"]), size))
        walker.warmup, walker.kept = (
            Phase(
                array(draws, len(draws), target.result_count),
                array(
                    np.transpose([stats[k] for k in layout.STATS[:figures]]), len(draws), figures
                ),
            )
            for draws, stats in ((chain.warmup, chain.warmup_stats), (chain.draws, chain.stats))
        )
        last = walker.kept if len(walker.kept) else walker.warmup
        here = target.results(point[None])
        if not math.isfinite(target.log_density(point[None])[0]) or (
            len(last) and not np.allclose(here, last.draws.rows[-1], rtol=1e-6, equal_nan=True)
        ):
            raise ValueError("the saved position is not the chain's last draw")
        return walker
