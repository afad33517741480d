"""Finding the posterior's highest peak on the parameters' own scale, or why there is none."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from core.engines.climb import Aim, Summit, climb
from core.engines.curvature import heights_will_do
from core.engines.density import Density
from core.engines.polish import polish
from core.engines.real_line import RealLine
from core.engines.search import search
from core.errors import Refusal
from core.fit import Array
from core.limits import GRID_PARAMETERS
from core.wording import listed

_RIVAL = 6  # a lower peak matters if it is within this of the highest, in log density
_ROUGH, _CAREFUL, _FINAL = (
    Aim(1, basin=4),
    Aim(0.05, basin=0.5),
    Aim(1e-5, exactly=True),
)


@dataclass(frozen=True, eq=False)
class Peak:
    summit: Summit
    rival: Array | None  # another peak of about the same height, or of about as much mass


@np.errstate(all="ignore")
def find_peak(density: Density) -> Peak:
    """Climb with the Jacobian first, which keeps clear of the bounds; then finish without it."""
    line = RealLine(density)
    found = search(line, _ROUGH if density.is_regression else _CAREFUL)
    finished = [_finish(line, summit, found.spread) for summit in found.distinct(2 * _RIVAL)]
    best, fault = max(finished, key=lambda pair: pair[0].height)
    if fault:
        other = "the grid" if len(density.names) <= GRID_PARAMETERS else "NUTS"
        raise Refusal(
            f"The posterior has no interior peak to fit a Gaussian to: {fault}.", f"Use {other}."
        )
    rivals = [s for s, _ in finished if not best.is_near(s.point) and s.rivals(best, _RIVAL)]
    return Peak(best, rivals[0].point if rivals else None)


def _finish(line: RealLine, rough: Summit, spread: Array) -> tuple[Summit, str | None]:
    """The summit on the parameters' own scale, and what is wrong with it."""
    density = line.density
    path, slopes, bends = line.stretch.apply(rough.path)
    axes, summit, fault = slopes[-1, :, None] * rough.axes if rough.is_peak else None, None, None
    if axes is not None and heights_will_do(density, len(spread)):
        without_jacobian = path[-1] - axes @ (bends[-1] @ rough.axes)
        summit = polish(density, without_jacobian, axes)
    if summit is None:
        spread = np.maximum(np.abs(slopes[-1]) * spread, 1e-100)
        [summit] = climb(density, path[-1:], density(path[-1:]), spread, _FINAL, axes)
        fault = _fault(density, summit, spread)
    return replace(summit, path=np.concatenate([path, summit.path[1:]])), fault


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
        if drops.min() <= 1e-9:
            return flat(drops <= 1e-9)
        if drops.min() < 5e-3:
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
