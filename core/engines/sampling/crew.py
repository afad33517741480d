"""Runs kernels on threads, and stops them part-way when the work is cancelled."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

import numpy as np

from core.cancel import checkpoint
from core.cores import available_cores

T = TypeVar("T")
_BRIEF = 0.02  # seconds for which a kernel may go unwatched
_WORTH_A_THREAD = 0.002


class Crew:
    def __init__(self, threads: int | None) -> None:
        self.threads = threads or available_cores()
        self.stop = np.zeros(1, np.int64)  # kernels look at this after every gradient

    def run(self, tasks: Sequence[Callable[[], T]], expected: float, worst: float) -> list[T]:
        """Do tasks that should take `expected` seconds in all, and might take `worst`."""
        checkpoint()
        threads = min(self.threads, len(tasks)) if expected > _WORTH_A_THREAD else 1
        if threads == 1 and worst < _BRIEF:
            return [task() for task in tasks]
        self.stop[0] = 0
        with ThreadPoolExecutor(threads, "chain") as pool:
            futures = [pool.submit(task) for task in tasks]
            try:
                while wait(futures, _BRIEF).not_done:
                    checkpoint()
            except BaseException:  # Ctrl-C too
                self.stop[0] = 1
                pool.shutdown()
                self.stop[0] = 0
                raise
        return [future.result() for future in futures]
