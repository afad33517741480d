"""Each limit in earnest: a tenth of it, the limit itself, and one more. It takes some minutes."""

import json
import subprocess
import sys

from tests.benchmarks.harness import ROOT, Measurement

_NOISE = 0.1  # seconds; a shorter time says nothing of growth


def attempt(name, size):
    command = [sys.executable, "-m", "tests.benchmarks.limit_cases", name, str(size)]
    return json.loads(subprocess.check_output(command, cwd=ROOT))


def bench_refusals():
    from core import limits
    from tests.benchmarks.limit_cases import CASES

    for name, (limit, title, _) in CASES.items():
        size = getattr(limits, limit) + 1
        past = attempt(name, size)
        assert past["message"], f"{size:,} {title} were not refused"
        yield Measurement(f"Refusing {size:,} {title}", past["seconds"], "s", under=5)


def bench_growth():
    from core import limits
    from tests.benchmarks.limit_cases import CASES, FAULTY

    for name, (limit, title, _) in CASES.items():
        size = getattr(limits, limit)
        tenth, whole = attempt(name, max(size // 10, 1)), attempt(name, size)
        assert name in FAULTY or not whole["message"], whole["message"]
        growth = whole["seconds"] / max(tenth["seconds"], _NOISE)
        note = f"{whole['seconds']:.2f} s, {whole['megabytes']:,.0f} MB"
        yield Measurement(f"{size:,} {title}, over a tenth", growth, "x", under=20, note=note)
