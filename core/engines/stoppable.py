"""Long calls into NumPy, made so that Stop need not wait for them."""

from __future__ import annotations

from collections.abc import Callable
from contextvars import copy_context
from typing import TypeVar

import numpy as np

from core.cancel import checkpoint
from core.fit import Array

Result = TypeVar("Result")
MANY_POINTS = 400_000  # past this, one pass or sort would keep Stop waiting
_LARGE = 250  # rows; the work on a smaller matrix is over in a hundredth of a second


def stoppable(work: Callable[[], Result], *, is_long: bool) -> Result:
    """Long work runs on a thread of its own, which Stop leaves behind. It must share no output."""
    if not is_long:
        return work()
    from concurrent.futures import ThreadPoolExecutor, wait

    checkpoint()
    pool = ThreadPoolExecutor(1)
    future = pool.submit(copy_context().run, work)
    pool.shutdown(wait=False)
    while not wait([future], timeout=0.02).done:
        checkpoint()
    return future.result()


def product(left: Array, right: Array) -> Array:
    if left.shape[-1] <= _LARGE:
        return left @ right
    return stoppable(lambda: left @ right, is_long=True)


def eigen(symmetric: Array) -> tuple[Array, Array]:
    if symmetric.shape[-1] <= _LARGE:
        return np.linalg.eigh(symmetric)
    return stoppable(lambda: np.linalg.eigh(symmetric), is_long=True)
