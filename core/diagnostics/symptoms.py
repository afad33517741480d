"""Why one quantity's chains fail their checks, and whether chance alone could explain it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from core.diagnostics.chains import as_block, split
from core.diagnostics.ess import ess_of_halves
from core.diagnostics.findings import Kind
from core.diagnostics.rhat import Moments, Ranking, score_table
from core.fit import Array

_MOST_DRAWS = 10_000  # of each chain; longer ones are thinned
_CLEAR = 3.3  # standard errors: beyond chance, for the worst of a few chains
_FREE_TRAVEL = 40  # more than nearly any walk that the posterior has never turned back
_LONG_STALL = 40  # draws; a well-tuned Metropolis chain seldom rests half as long


@dataclass(frozen=True)
class Symptom:
    kind: Kind
    chains: tuple[int, ...] = ()  # places among the chains examined
    size: float = 0.0  # stuck: the stall. Spread: the odd chain's over the rest's. Place: hops.
    start: int = 0  # stuck: where the stall began


@dataclass(frozen=True)
class Halves:
    """One series' half-chains, with the noise that their means would have if all were well."""

    scores: Array  # a row for each half-chain
    moments: Moments
    ess: float  # of all the halves, each taken about its own mean

    @classmethod
    def of(cls, scores: Array) -> Halves:
        moments = Moments.of(scores)
        return cls(scores[0], moments, float(ess_of_halves(scores - moments.means[:, :, None])[0]))

    @property
    def means(self) -> Array:
        """A row for each chain: its first half and its second."""
        return self.moments.means.reshape(-1, 2)

    @property
    def error(self) -> float:
        return float(np.sqrt(self.moments.variances.mean() * self.means.size / self.ess))

    @property
    def chance(self) -> float:
        """The probability that healthy half-chains would differ this much.

        The noise is itself an estimate, so this is an F test and not a chi-squared one.
        """
        from scipy.special import fdtrc

        ratio = self.means.var(ddof=1) / np.float64(self.error) ** 2
        return float(fdtrc(self.means.size - 1, max(self.ess / 8, 2), ratio))

    @property
    def changes(self) -> Array:
        """How far each chain moved from its first half to its second, in standard errors."""
        return np.asarray(np.abs(np.diff(self.means)[:, 0]) / (math.sqrt(2) * self.error))

    @property
    def departures(self) -> Array:
        """How far each chain lies from the middle one, in standard errors."""
        centres = self.means.mean(axis=1)
        return np.asarray(np.abs(centres - np.median(centres)) / (0.85 * self.error))


def thinned(chains: Sequence[Array]) -> Array:
    """A block of one series, short enough to examine quickly."""
    stride = max(math.ceil(max(map(len, chains)) / _MOST_DRAWS), 1)
    return as_block([chain[::stride] for chain in chains])


def place_and_spread(block: Array) -> tuple[Halves, Halves]:
    halves = split(block)
    ranking = Ranking(halves, score_table(halves.size))
    with np.errstate(all="ignore"):
        folded = ranking.folded_scores(np.median(ranking.ordered, axis=1))
        return Halves.of(ranking.normal_scores()), Halves.of(folded)


def stall(chains: Sequence[Array]) -> Symptom | None:
    """Chains that rest at one value for a long stretch, or that nearly always rest."""
    stalls = {}
    for place, chain in enumerate(chains):
        moves = np.flatnonzero(chain[1:] != chain[:-1]) + 1
        edges = np.concatenate([[0], moves, [len(chain)]])
        longest = int(np.argmax(np.diff(edges)))
        length = int(edges[longest + 1] - edges[longest])
        is_long = length >= 0.05 * len(chain) or len(moves) < 0.05 * len(chain)
        # A value that the chain comes back to is a floor or a spike of the posterior itself.
        is_revisited = length > 0 and np.count_nonzero(chain == chain[edges[longest]]) > length
        if length >= _LONG_STALL and is_long and not is_revisited:
            stalls[place] = length, int(edges[longest])
    if not stalls:
        return None
    worst_first = sorted(stalls, key=lambda place: -stalls[place][0])
    return Symptom("stuck", tuple(worst_first), *stalls[worst_first[0]])


def unlikely_stall(chains: Sequence[Array]) -> Symptom | None:
    """A stall far longer than the rejections elsewhere in the chains could account for."""
    symptom = stall(chains)
    if symptom is None:
        return None
    steps = sum(map(len, chains)) - symptom.size
    moves = sum(int(np.count_nonzero(chain[1:] != chain[:-1])) for chain in chains)
    return symptom if symptom.size * moves / max(steps, 1) > math.log(1e4 * steps) else None


def far_start(chains: Sequence[Array]) -> Symptom | None:
    """Chains whose first draw is their most extreme, and whose first few draws inflate the sd."""
    draws = thinned(chains)[0]
    with np.errstate(all="ignore"):
        distances = np.abs(draws - np.median(draws))
        far = np.flatnonzero(distances[:, 0] >= 0.95 * distances.max(axis=1))
        is_inflated = draws.std() > 1.05 * draws[:, draws.shape[1] // 20 :].std()
    if is_inflated and len(far) >= min(2, len(draws)):
        return Symptom("drift", tuple(far.tolist()))
    return None


def examine(
    chains: Sequence[Array],
    densities: Sequence[Array],
    *,
    among: int,
    may_rest: bool,
    may_escape: bool,
) -> Symptom:
    """The likeliest cause of a high R-hat or a low ESS, in one of the worst `among` so many.

    `densities` is each chain's log density, if known. A count or a definition `may_rest` at one
    value while the chain moves. Nothing `may_escape` to infinity if every prior is proper.
    """
    block = thinned(chains)
    with np.errstate(all="ignore"):
        if may_escape and _runs_away(block[0], densities):
            return Symptom("runaway")
        if _barely_moves(block[0], densities):
            return Symptom("frozen")
        if not may_rest and (stuck := stall(chains)):
            return stuck
        if not may_rest and (hops := _hops_between_modes(block[0])):
            return Symptom("place", size=hops)
        return _disagreement(block, among)


def _runs_away(draws: Array, densities: Sequence[Array]) -> bool:
    """Draws that grow without end, and not because they are climbing towards the posterior."""
    if densities and _is_climbing(thinned(densities)[0]):
        return False
    stretches = np.array_split(np.abs(draws), 8, axis=1)
    sizes = np.array([np.median(stretch, axis=1) for stretch in stretches])
    grows = (sizes[-1] > 20 * sizes[0]) & (sizes[-1] > 3 * sizes[3]) & (sizes[-1] > 1e4)
    is_vast = np.median(np.abs(draws - np.median(draws))) > max(1e12, 0.1 * np.median(sizes))
    return bool(np.mean(grows) >= 0.5 or is_vast)


def _is_climbing(densities: Array) -> bool:
    quarter = max(densities.shape[1] // 4, 1)
    first, last = densities[:, :quarter], densities[:, -quarter:]
    return bool(np.median(last.mean(axis=1) - first.mean(axis=1)) > 3 + 2 * last.std(axis=1).mean())


def _barely_moves(draws: Array, densities: Sequence[Array]) -> bool:
    """Any two of three signs, since each alone has another cause, and short chains hide one."""
    if np.all(draws == draws[:, :1]):
        return True
    creeps = _travel(draws) < 0.05 * draws.shape[1]
    is_apart = np.median(draws.var(axis=1)) < 1e-3 * draws.var()
    # A step of a useful length changes the log density by some tenths.
    is_level = bool(densities) and np.median(np.diff(thinned(densities)[0]).std(axis=1)) < 0.005
    return sum(map(bool, (creeps, is_apart, is_level))) >= 2


def _travel(draws: Array) -> float:
    """A typical chain's squared steps, summed, over its variance. A free walk's is about 6."""
    return float(np.median(np.sum(np.diff(draws) ** 2, axis=1)) / np.median(draws.var(axis=1)))


def _hops_between_modes(draws: Array) -> int:
    """How often the chains cross a wide, empty valley among the draws, if there is one."""
    marks = np.quantile(draws, np.linspace(0.01, 0.99, 50))
    steps = np.diff(marks)
    at = 3 + int(np.argmax(steps[3:-3]))
    if not steps[at] > 5 * steps[[at - 3, at - 2, at + 2, at + 3]].max():
        return 0
    sides = np.where(draws <= marks[at], -1, draws >= marks[at + 1])
    # A slow walk leaves such gaps by chance. Between hops, a chain must roam its own mode.
    if not max(_travel(draws[sides == side][None]) for side in (-1, 1)) > 5 * _FREE_TRAVEL:
        return 0
    hops = [np.count_nonzero(np.diff(chain[chain != 0])) for chain in sides]
    return int(np.sum(hops))


def _slow_starts(scores: Array, among: int) -> tuple[int, ...]:
    """Chains whose first tenth lies apart from their last half, as in Geweke (1992).

    The noise is judged from the last half alone, since a slow start inflates the autocorrelation.
    """
    from scipy.special import fdtrc

    first, last = scores[:, : max(scores.shape[1] // 5, 1)][::2], scores[1::2]
    ess = ess_of_halves((last - last.mean(axis=1, keepdims=True))[None])[0]
    worth = ess / len(last)
    noise = last.std(axis=1) * np.sqrt(min(5 / worth, 1) + 1 / worth)
    gaps = np.abs(first.mean(axis=1) - last.mean(axis=1)) / noise
    chance = fdtrc(len(gaps), max(ess / 4, 2), np.mean(gaps**2))
    return _standing_out(gaps) if chance < 0.005 / among else ()


def _disagreement(block: Array, among: int) -> Symptom:
    place, spread = place_and_spread(block)
    draws = block[0]
    in_spread = spread.moments.rhat[0] > place.moments.rhat[0]
    halves = spread if in_spread and place.departures.max() < 2 * _CLEAR else place
    changes, departures = halves.changes, halves.departures

    # Such chains have not crossed the posterior even once, so they cannot be said to have settled.
    is_free = place.ess / place.means.size < 6 or _travel(draws) < _FREE_TRAVEL
    wanders = is_free and place.moments.rhat[0] > 1.2
    if not wanders and (late := _slow_starts(place.scores, among)):
        return Symptom("drift", late)
    if not (wanders or halves.chance < 0.02 / among):
        return Symptom("few effective draws")
    if wanders or changes.max() > max(_CLEAR, 0.6 * departures.max()):
        return Symptom("drift", () if wanders else _standing_out(changes))
    if not departures.max() > _CLEAR:
        return Symptom("few effective draws")
    odd = _standing_out(departures)
    widths = np.diff(np.quantile(draws, [0.16, 0.84], axis=1), axis=0)[0] / 2
    if halves is spread:
        return Symptom("spread", odd, widths[odd[0]] / np.median(np.delete(widths, odd[0])))
    gap = np.diff(np.sort(np.median(draws, axis=1))).max() / np.median(widths)
    return Symptom("modes" if gap > 3 else "place", odd)


def _standing_out(scores: Array) -> tuple[int, ...]:
    worst_first = np.argsort(-scores)
    return tuple(int(chain) for chain in worst_first if scores[chain] >= 0.6 * scores.max())
