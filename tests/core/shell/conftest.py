import gc
import signal
from pathlib import Path

import pytest

import main

LINE = "y ~ Normal(b * x, 1)\nb ~ Normal(0, 10)\n"


@pytest.fixture
def chainwatch(qapp, capsys, tmp_path, monkeypatch):
    """Runs a command in this process, and gives its status, stdout and stderr."""
    monkeypatch.chdir(tmp_path)
    handler = signal.getsignal(signal.SIGINT)
    Path("line.model").write_text(LINE)
    Path("line.csv").write_text("x,y\n1,2\n2,4\n3,6\n4,NA\n")
    yield lambda *words: (main.main(words), *capsys.readouterr())
    signal.signal(signal.SIGINT, handler)
    gc.unfreeze()
