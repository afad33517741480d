"""`./run bench [WORD...]`: every benchmark whose name has one of the words, beside its target."""

from __future__ import annotations

import ast
import importlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.harness import ROOT, Measurement, Skip

MISSED = 3


def benchmarks() -> list[str]:
    return [
        f"{path.stem}:{node.name}"
        for path in sorted(Path(__file__).parent.glob("bench_*.py"))
        for node in ast.parse(path.read_text(encoding="utf-8")).body
        if isinstance(node, ast.FunctionDef) and node.name.startswith("bench_")
    ]


def line(measurement: Measurement) -> str:
    value, unit = measurement.value, measurement.unit
    target = ""
    if measurement.under is not None:
        target = f"under {measurement.under:,g} {unit}"
    if measurement.at_least is not None:
        target = f"at least {measurement.at_least:,g} {unit}"
    figure = f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    outcome = ("met" if measurement.met else "MISSED") if target else ""
    cells = f"{measurement.name:<66} {figure:>10} {unit:<5} {target:<20} {outcome:<6}"
    return f"  {cells} {measurement.note}".rstrip()


def run_here(name: str) -> int:
    module, function = name.split(":")
    status = 0
    try:
        for measurement in getattr(importlib.import_module(f"{__package__}.{module}"), function)():
            print(line(measurement), flush=True)
            status = status if measurement.met else MISSED
    except Skip as reason:
        print(f"  skipped: {reason}")
    return status


def run_each_in_its_own_process(words: list[str]) -> int:
    names = [name for name in benchmarks() if not words or any(word in name for word in words)]
    statuses = []
    with tempfile.TemporaryDirectory() as home:
        defaults = {"QT_QPA_PLATFORM": "offscreen", "OPENBLAS_NUM_THREADS": "1"}
        environment = {**defaults, **os.environ, "CHAINWATCH_HOME": home}
        for name in names:
            print(name.replace("bench_", "").replace(":", ": ").replace("_", " "), flush=True)
            command = [sys.executable, "-m", str(__package__), "--one", name]
            statuses.append(subprocess.run(command, cwd=ROOT, env=environment).returncode)
    broken = sum(status not in (0, MISSED) for status in statuses)
    print(f"\n{len(names)} benchmarks: {statuses.count(MISSED)} missed a target, {broken} broke")
    return int(any(statuses) or not names)


if __name__ == "__main__":
    words = sys.argv[1:]
    sys.exit(run_here(words[1]) if words[:1] == ["--one"] else run_each_in_its_own_process(words))
