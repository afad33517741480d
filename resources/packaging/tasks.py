"""The developer's commands behind `./run` and `run.cmd`."""

from __future__ import annotations

import subprocess
import sys
from pathlib import Path


def commands(task: str, arguments: list[str]) -> list[list[str]]:
    python = [sys.executable, "-m"]
    if task == "check":
        return [
            [*python, "ruff", "check", "."],
            [*python, "ruff", "format", "--check", "."],
            [*python, "mypy"],
            [str(Path(sys.executable).with_name("lint-imports"))],
        ]
    if task == "bundle":
        return [[*python, "resources.packaging.bundle", *arguments]]
    module = {
        "test": ["pytest", "-q", "--numprocesses=logical", "--maxprocesses=8", "--dist=worksteal"],
        "bench": ["tests.benchmarks"],
        "pictures": ["docs.pictures"],
    }[task]
    # Once beforehand, or each worker would compile the sources and the samplers for itself.
    compiling = [[*python, "compileall", "-q", "core", "gui"], [*python, "main", "compile"]]
    return [*compiling, [*python, *module, *arguments]]


if __name__ == "__main__":
    statuses = [subprocess.call(command) for command in commands(sys.argv[1], sys.argv[2:])]
    sys.exit(next(filter(None, statuses), 0))
