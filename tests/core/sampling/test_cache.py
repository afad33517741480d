import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
PROBE = """
from numba import types
from core.engines.sampling.kernels.lanes import kernel
from core.engines.sampling.layout import TARGET

@kernel(types.int64)
def place():
    return TARGET

print(place(), sum(place.stats.cache_hits.values()))
"""


def test_a_cached_kernel_is_compiled_again_when_damaged_or_when_a_shared_constant_changes(tmp_path):
    shutil.copytree(ROOT / "core", tmp_path / "core")
    (tmp_path / "probe.py").write_text(PROBE, encoding="utf-8")
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}

    def value_and_hits():
        command = [sys.executable, "probe.py"]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).split()

    first, _ = value_and_hits()
    assert value_and_hits() == [first, "1"]
    for file in (tmp_path / "cache").rglob("*.nbi"):
        file.write_bytes(b"")  # as after a power cut
    assert [value_and_hits(), value_and_hits()] == [[first, "0"], [first, "1"]]
    with (tmp_path / "core/engines/sampling/layout.py").open("a", encoding="utf-8") as layout:
        layout.write("TARGET = 99\n")
    assert value_and_hits() == ["99", "0"]
