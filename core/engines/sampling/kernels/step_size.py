"""Dual averaging of the step size (Hoffman and Gelman 2014, algorithm 5)."""

from __future__ import annotations

import math

from core.engines.sampling.kernels.lanes import Pointer, inlined
from core.engines.sampling.layout import ANCHOR, AVERAGE, COUNT, LOG_STEP, SHORTFALL, TARGET

_SHRINKAGE, _DELAY, _FORGETTING = 0.1, 10.0, 0.75
LOG_LIMIT = 300.0  # an improper posterior accepts any step


@inlined
def adapt(stepper: Pointer, acceptance: float, longest: float) -> None:
    """`longest` is the log of the longest step. Nothing changes while the target is zero."""
    if stepper[TARGET] > 0:
        count = stepper[COUNT] = stepper[COUNT] + 1
        stepper[SHORTFALL] += (stepper[TARGET] - acceptance - stepper[SHORTFALL]) / (count + _DELAY)
        log_step = stepper[ANCHOR] - math.sqrt(count) / _SHRINKAGE * stepper[SHORTFALL]
        stepper[LOG_STEP] = min(max(log_step, -LOG_LIMIT), longest)
        stepper[AVERAGE] += (stepper[LOG_STEP] - stepper[AVERAGE]) * count**-_FORGETTING
