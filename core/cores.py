"""How many threads can work at once."""

import os


def available_cores() -> int:
    """Those that this process may use, as Python 3.13's `os.process_cpu_count` gives."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
