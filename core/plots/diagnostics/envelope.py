"""The least, greatest and sum of a growing series, in bins, so that no draw is read twice."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Hashable
from dataclasses import dataclass
from threading import Lock

import numpy as np

from core.cancel import checkpoint
from core.fit import Array
from core.plots.diagnostics.series import stride_for

MOST_BINS = 1024
_MOST_KEPT = 1024  # envelopes, of up to 24 kB each
_STEP = 1 << 20  # draws read between checkpoints


@dataclass(frozen=True, eq=False)
class Envelope:
    """Each bin covers `width` draws; the last may hold fewer."""

    count: int
    width: int
    bins: Array  # (3, bins): least, greatest, sum
    latest: bytes = b""  # the last draw read, to notice a series that has been replaced

    @property
    def ends(self) -> Array:
        """The number of draws up to the end of each bin."""
        return np.minimum(np.arange(1.0, self.bins.shape[1] + 1) * self.width, self.count)

    def outline(self, phase: float) -> tuple[Array, Array]:
        """A line that fills the same pixels as the whole series; x counts draws from 1.

        Each bin's stroke is `phase` of the way from its first draw to its last.
        """
        if self.width == 1:
            return self.ends, self.bins[0]
        y = self.bins[:2].T.copy()
        y[1::2] = y[1::2, ::-1]  # up one bin and down the next, so that no stroke is wasted
        starts = np.arange(len(y)) * self.width + 1
        return np.repeat(starts + phase * (self.ends - starts), 2), y.ravel()

    def running_mean(self) -> tuple[Array, Array]:
        with np.errstate(invalid="ignore", over="ignore"):
            return self.ends, np.cumsum(self.bins[2]) / self.ends

    def grown(self, values: Array) -> Envelope:
        """The envelope of `values`, whose first draws are the ones already read."""
        width = max(self.width, stride_for(len(values), MOST_BINS))
        whole = self.count // width
        done = self.bins[:, : whole * (width // self.width)]
        parts = [_reduce(done[0], done[1], done[2], width // self.width)]
        step = max(_STEP, width)
        for start in range(whole * width, len(values), step):
            checkpoint()
            new = np.ascontiguousarray(values[start : start + step], dtype=float)
            parts.append(_reduce(new, new, new, width))
        return Envelope(len(values), width, np.concatenate(parts, axis=1), values[-1:].tobytes())


_EMPTY = Envelope(0, 1, np.empty((3, 0)))
_kept: OrderedDict[Hashable, Envelope] = OrderedDict()
_lock = Lock()


def envelope(key: Hashable, values: Array) -> Envelope:
    """Carries on from the last call with this key."""
    with _lock:
        known = _kept.get(key, _EMPTY)
    if values[known.count - 1 : known.count].tobytes() != known.latest:
        known = _EMPTY
    result = known if known.count == len(values) else known.grown(values)
    with _lock:
        _kept[key] = result
        _kept.move_to_end(key)
        if len(_kept) > _MOST_KEPT:
            _kept.popitem(last=False)
    return result


def _reduce(least: Array, greatest: Array, sums: Array, width: int) -> Array:
    starts = np.arange(0, len(sums), width)
    with np.errstate(invalid="ignore", over="ignore"):
        return np.array(
            [
                np.fmin.reduceat(least, starts),
                np.fmax.reduceat(greatest, starts),
                np.add.reduceat(sums, starts),
            ]
        )
