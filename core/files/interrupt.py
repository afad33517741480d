"""Ctrl-C in the terminal, while a file is half written."""

from __future__ import annotations

import os
import signal
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Thread, current_thread, main_thread

_INTERRUPTED = 130


@contextmanager
def removed_at_ctrl_c(draft: Path) -> Iterator[None]:
    """Where Ctrl-C would kill the process outright, it still does, but takes `draft` away first.

    Python's handler has to wait for a call into a library to return, so a thread listens as well.
    """
    if current_thread() is not main_thread() or signal.getsignal(signal.SIGINT) != signal.SIG_DFL:
        yield
        return

    def leave(*_: object) -> None:
        with suppress(OSError):
            draft.unlink()
        os._exit(_INTERRUPTED)

    def listen() -> None:
        while heard := ear.recv(1):
            if heard[0] == signal.SIGINT:
                leave()

    ear, mouth = socket.socketpair()
    mouth.setblocking(False)
    listener = Thread(target=listen, name="Ctrl-C", daemon=True)
    listener.start()
    earlier = signal.set_wakeup_fd(mouth.fileno())
    signal.signal(signal.SIGINT, leave)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        signal.set_wakeup_fd(earlier)
        mouth.close()
        listener.join()
        ear.close()
