import errno
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from core.cancel import Cancelled, stopped_by
from core.errors import InputError
from core.files.atomic import atomic_path, write_text


def test_a_full_disk_leaves_the_old_file_and_no_litter(tmp_path):
    path = tmp_path / "plot.svg"
    write_text(path, "old")
    with pytest.raises(InputError, match=r"plot\.svg: .*no space"), atomic_path(path) as draft:
        assert draft.suffix == ".svg"
        draft.write_text("half of the new")
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("plot.svg", "old")]


@pytest.mark.parametrize("name", ["absent/plot.svg", "."])
def test_a_place_that_takes_no_file_gets_a_message(tmp_path, name):
    with pytest.raises(InputError, match="folder"):
        write_text(tmp_path / name, "text")


@pytest.mark.skipif(sys.platform == "win32", reason="needs links and modes")
def test_a_link_and_a_private_mode_are_kept(tmp_path):
    path, link = tmp_path / "private.txt", tmp_path / "link.txt"
    path.touch(0o600)
    link.symlink_to(path)
    write_text(link, "new")
    assert link.is_symlink() and path.read_text() == "new"
    assert path.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("name", "age", "is_removed"),
    [("a.svg", 60, True), ("a.svg", -60, False), ("b.svg", 60, False), ("b.svg", 4_000, True)],
)
def test_a_later_save_removes_a_killed_ones_draft_but_no_live_one(tmp_path, name, age, is_removed):
    with atomic_path(tmp_path / name) as draft:
        pass
    users = tmp_path / ".a-0123abcd.svg"
    for path in (draft, users):
        path.touch()
        os.utime(path, (time.time() - age,) * 2)
    write_text(tmp_path / "a.svg", "new")
    assert draft.exists() != is_removed and users.exists()


def test_a_stopped_write_leaves_the_old_file(tmp_path):
    path, stop = tmp_path / "plot.svg", threading.Event()
    write_text(path, "old")
    with pytest.raises(Cancelled), stopped_by(stop), atomic_path(path) as draft:
        draft.write_text("new")
        stop.set()
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("plot.svg", "old")]


INTERRUPTED_WRITER = """
import hashlib, signal, sys
from core.files.atomic import atomic_path, write_text

signal.signal(signal.SIGINT, signal.SIG_DFL)
write_text(sys.argv[1], "old")
with atomic_path(sys.argv[1]) as draft:
    draft.write_text("half of the new")
    print(flush=True)
    {}
"""


@pytest.mark.skipif(sys.platform == "win32", reason="sends a signal")
@pytest.mark.parametrize(
    "endless", ["while True: pass", "hashlib.pbkdf2_hmac('sha512', b'', b'', 2**31 - 1, 10_000)"]
)
def test_ctrl_c_takes_the_draft_away_even_inside_a_call_that_never_returns(tmp_path, endless):
    command = [sys.executable, "-c", INTERRUPTED_WRITER.format(endless), tmp_path / "plot.svg"]
    root = Path(__file__).parents[3]
    with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=root) as process:
        try:
            process.stdout.readline()
            time.sleep(0.1)
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 130
        finally:
            process.kill()
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("plot.svg", "old")]
