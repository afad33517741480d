"""Numbers as text, with no more digits than their Monte Carlo error supports."""

from __future__ import annotations

import math

UNDEFINED = "–"


def supported(value: float, error: float) -> str:
    """`value`, ending at the first digit that twice its `error` could change."""
    if math.isnan(value):
        return UNDEFINED
    if math.isinf(value):
        return "inf" if value > 0 else "-inf"
    if not 0 < 2 * error < math.inf:
        return f"{value + 0.0:.10g}" if error == 0 else f"{value + 0.0:.3g}"
    size = math.floor(math.log10(abs(value) or error))
    last = max(math.floor(math.log10(2 * error)), size - 14)
    if last > size >= 0:
        last = size  # 40 ± 300 would otherwise read as 0
    if last >= -6 and round(value, -last) == 0:
        return f"{0:.{max(-last, 0)}f}"  # not 2e-15, whose one digit is noise
    if max(size, last) < -4 or (size >= 7 and last >= 3) or size >= 15:
        return f"{value:.{max(size - last, 0)}e}"
    return f"{round(value, -last) + 0.0:.{max(-last, 0)}f}"
