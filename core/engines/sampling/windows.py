"""The plan of a warm-up: windows that end at fixed counts, where the chains pool their draws."""

from __future__ import annotations

_FEWEST_TO_LEARN = 40


def fixed_plan(iterations: int) -> list[int]:
    """Where each window ends. All but the first and last teach the metric, and double in length."""
    if iterations < _FEWEST_TO_LEARN:
        return [iterations] if iterations else []
    first, last = iterations // 10, iterations - max(iterations // 6, 15)
    ends, length = [first], max(iterations // 16, 20)
    while ends[-1] + 3 * length <= last:
        ends.append(ends[-1] + length)
        length *= 2
    return [*ends, last, iterations]


def short_plan(chains: int) -> list[int]:
    """Enough where the peak's curvature is nearly right; `lengthened` adds to it otherwise."""
    learning = max(160 // chains, 40)
    return [10, 10 + learning, 10 + learning + max(120 // chains, 30)]


def lengthened(plan: list[int]) -> list[int]:
    """One more learning window, twice as long as the last, and longer to settle the step."""
    *earlier, start, end, finish = plan
    added = end + 2 * (end - start)
    return [*earlier, start, end, added, added + max(finish - end, min((end - start) // 2, 100))]
