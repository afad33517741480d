"""Finding the posterior's highest peak on the parameters' own scale, or why there is none."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from core.engines.climb import Summit, climb
from core.engines.density import Density
from core.engines.real_line import RealLine, spread_of
from core.errors import Refusal
from core.fit import Array
from core.limits import GRID_PARAMETERS
from core.wording import listed

_CLIMBS = 4
_FEW = 40  # with more parameters than this there is one climb
_RIVAL = 6  # a lower peak matters if it is within this of the highest, in log density


@dataclass(frozen=True, eq=False)
class Peak:
    summit: Summit
    rival: Array | None  # another peak of about the same height


@np.errstate(all="ignore")
def find_peak(density: Density) -> Peak:
    """Climb with the Jacobian first, which keeps clear of the bounds; then finish without it."""
    line = RealLine(density)
    candidates, _ = line.candidates(64)
    rough = line.summits(candidates, _CLIMBS if len(density.names) <= _FEW else 1)
    # Climbs that met are finished once. The longest stands for them, since it shows the most.
    distinct: list[Summit] = []
    for summit in rough:
        met = next((i for i, other in enumerate(distinct) if not _apart(summit, other)), None)
        tall = summit.is_peak and summit.height > rough[0].height - 2 * _RIVAL
        if met is None and (tall or not distinct):
            distinct.append(summit)
        elif met is not None and tall and _length(summit) > _length(distinct[met]):
            distinct[met] = summit if distinct[met].is_peak else distinct[met]

    finished = []
    for first in distinct:
        start, slopes, _ = line.stretch.apply(first.point)
        spread = np.maximum(np.abs(slopes) * spread_of(candidates), 1e-100)
        axes = slopes[:, None] * first.axes if first.is_peak else None
        [summit] = climb(density, start[None], spread, 1e-5, axes)
        path = np.concatenate([line.stretch.from_real(first.path), summit.path[1:]])
        finished.append((replace(summit, path=path), spread))
    finished.sort(key=lambda pair: -pair[0].height)
    best, spread = finished[0]
    if fault := _fault(density, best, spread):
        other = "the grid" if len(density.names) <= GRID_PARAMETERS else "NUTS"
        raise Refusal(
            f"The posterior has no interior peak to fit a Gaussian to: {fault}.", f"Use {other}."
        )
    rivals = [s.point for s, _ in finished if s.height > best.height - _RIVAL and _apart(s, best)]
    return Peak(best, rivals[0] if rivals else None)


def _length(summit: Summit) -> float:
    return float(np.linalg.norm((summit.path[0] - summit.point) / summit.sds))


def _apart(one: Summit, other: Summit) -> bool:
    return bool(np.any(np.abs(one.point - other.point) > other.sds))


def _fault(density: Density, summit: Summit, spread: Array) -> str | None:
    """What is wrong with the place where the climb ended, as a clause."""
    point, axes = summit.point, summit.axes
    reach = np.abs(axes) / spread[:, None]
    bound = np.where(point - density.low < density.high - point, density.low, density.high)

    def moved_by(directions: NDArray[np.bool_]) -> str:
        sizes = np.linalg.norm(reach[:, directions] / reach[:, directions].max(axis=0), axis=1)
        return listed([density.names[place] for place in np.flatnonzero(sizes > 0.3)], 3)

    def at_bound(place: np.intp, value: float) -> str:
        return f"it is highest where {density.names[place]} reaches {value:g}"

    def flat(directions: NDArray[np.bool_]) -> str:
        return f"it is flat, or keeps rising, along {moved_by(directions)}"

    closeness = np.abs(point - bound) / np.maximum(summit.sds if summit.is_peak else 1, 1e-300)
    if closeness.min() < (1e-3 if summit.is_peak else 1e-12):
        return at_bound(closeness.argmin(), bound[closeness.argmin()])
    if summit.is_peak:
        sides = density(point + np.concatenate([axes.T, -axes.T])).reshape(2, -1)
        drops = summit.height - sides.max(axis=0)  # a Gaussian's are all a half
        if np.any(drops <= 1e-9):
            return flat(drops <= 1e-9)
        if np.any(drops < 5e-3):
            return f"it comes to a sharp point in {moved_by(drops < 5e-3)}"
        return None

    unsettled = np.abs(np.log(np.abs(summit.curvatures))) > 0.5
    level = unsettled & (np.abs(summit.slopes) < 1e-6 * reach.max(axis=0)) & (reach.max(axis=0) > 1)
    if level.any():
        return flat(level)
    step = axes @ summit.slopes
    ahead = np.where(step > 0, density.high, density.low)
    share = np.where(step == 0, np.inf, np.abs((ahead - point) / step))
    name = density.names[np.argmax(np.abs(step) / spread)]
    if density((point + min(share.min() / 2, 1) * step)[None])[0] == -np.inf:
        return f"it is highest at the edge of the values that {name} can take"
    if share.min() < 1:
        return at_bound(share.argmin(), ahead[share.argmin()])
    return f"it does not level out smoothly in {name}"
