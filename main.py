"""Chainwatch: reads the arguments, then opens the window or does the job in the terminal."""

from __future__ import annotations

import gc
import importlib.util
import io
import os
import signal
import sys
from argparse import Namespace
from collections.abc import Sequence

# The chains have a thread each already. These are read when NumPy loads, so they come first.
for _library in ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
    os.environ.setdefault(_library, "1")

# Loading the libraries makes many objects and no garbage, so Python's usual sweeps only slow it.
gc.set_threshold(500_000)

MISTAKE = 2


def main(words: Sequence[str] | None = None) -> int:
    # Ctrl-C ends the process at once, even inside machine code.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")

    _put_off_numpys_tools()
    from core.cli.arguments import parse
    from core.errors import InputError

    try:
        _carry_out(parse(sys.argv[1:] if words is None else words))
    except InputError as error:
        print(error, file=sys.stderr)
        return MISTAKE
    except MemoryError:
        print("There is not enough memory for this. Ask for fewer draws or rows.", file=sys.stderr)
        return MISTAKE
    except BrokenPipeError:
        # The reader has gone, as `head` does. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 0


def _put_off_numpys_tools() -> None:
    """SciPy names every part of NumPy as it loads, and these two would take 0.1 s for nothing."""
    import numpy as np

    for name in ("f2py", "testing"):
        spec = None if name in vars(np) else importlib.util.find_spec(f"numpy.{name}")
        if spec is not None and spec.loader is not None:
            spec.loader = loader = importlib.util.LazyLoader(spec.loader)
            module = importlib.util.module_from_spec(spec)
            loader.exec_module(module)
            setattr(np, name, module)


def _carry_out(arguments: Namespace) -> None:
    from core import kernels

    kernels.cache_folder()
    if arguments.command == "window":
        from gui.launch import launch

        launch(arguments)
    elif arguments.command == "compile":
        kernels.compile_here()
    else:
        from core.cli.commands import COMMANDS
        from gui.launch import Painter

        COMMANDS[arguments.command](arguments, Painter())


if __name__ == "__main__":
    sys.exit(main())
