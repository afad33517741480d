"""Working on several cores at once."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

from core.cancel import checkpoint

Input = TypeVar("Input")
Result = TypeVar("Result")
_MOST_THREADS = 4


def available_cores() -> int:
    """Those that this process may use, as Python 3.13's `os.process_cpu_count` gives."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def in_threads(work: Callable[[Input], Result], inputs: Iterable[Input]) -> Iterator[Result]:
    """Unlike `Executor.map`, this holds only a few of the inputs at a time."""
    threads, left = min(available_cores(), _MOST_THREADS), iter(inputs)
    with ThreadPoolExecutor(threads) as pool:
        waiting = deque(pool.submit(work, each) for each in islice(left, threads))
        while waiting:
            checkpoint()
            waiting.extend(pool.submit(work, each) for each in islice(left, 1))
            yield waiting.popleft().result()
