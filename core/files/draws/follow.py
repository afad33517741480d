"""Following a CmdStan run while it writes, as a Run that the window drives like any other."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from uuid import uuid4

import numpy as np

from core.data.text import opened
from core.errors import InputError, Refusal
from core.files.draws.cmdstan import ENGINE, Output
from core.fit import Chain, Fit

_BYTES_AT_A_TIME = 500_000
_LANDMARK_BYTES = 2_000


class _Tail:
    """The part of a growing file that has been read."""

    _first: bytes
    _last: bytes

    def __init__(self, path: Path) -> None:
        self.path = path
        self._start_over()

    def poll(self) -> tuple[bool, bool]:
        """Read some of what is new. Says whether there was any, and whether the file began anew."""
        if not self.path.exists():  # between two runs
            return False, False
        with opened(self.path) as file:
            # A second run may already have grown past the first, so size alone cannot tell.
            same_start = file.read(len(self._first)) == self._first
            file.seek(self._offset - len(self._last))
            restarted = not same_start or file.read(len(self._last)) != self._last
            if restarted:
                self._start_over()
                file.seek(0)
            new = file.read(_BYTES_AT_A_TIME)
        self._offset += len(new)
        self._first += new[: _LANDMARK_BYTES - len(self._first)]
        self._last = (self._last + new)[-_LANDMARK_BYTES:]
        self.output.feed(new.decode("utf-8", errors="replace"))
        return bool(new), restarted

    def _start_over(self) -> None:
        self.output = Output(self.path.name)
        self._offset = 0
        self._first = self._last = b""


class FollowedRun:
    """Has the shape of `core.engines.base.Run`."""

    def __init__(self, paths: Sequence[Path | str]) -> None:
        self._tails = [_Tail(Path(path)) for path in paths]
        self._leader = self._tails[0]  # the latest to start, whose model the run is of
        self._shown = 0
        self._key = uuid4().hex
        self._notes = ("The draws are read from CmdStan's files as it writes them.",)
        for tail in self._tails:
            with opened(tail.path):
                tail.poll()
        self._check_one_model()

    @property
    def finished(self) -> bool:
        outputs = self._outputs()
        return (
            len(outputs) == len(self._tails)
            and all(output.is_complete for output in outputs)
            and self._shown >= self._available()
        )

    @property
    def progress(self) -> tuple[int, int]:
        rows = [min(tail.output.rows, self._shown) for tail in self._tails]
        planned = max(1, *rows, *(tail.output.planned_rows for tail in self._tails))
        return planned if self.finished else sum(rows) // len(rows), planned

    def advance(
        self, iterations: int | None = None, *, seconds: float = 0.05, record: bool = False
    ) -> None:
        deadline = time.monotonic() + seconds
        while self._poll() and time.monotonic() < deadline:
            pass
        if self._shown >= self._available() and not self.finished:
            time.sleep(max(0.0, deadline - time.monotonic()))
        limit = self._available() if iterations is None else self._shown + iterations
        self._shown = min(limit, self._available())

    def extend(self, draws: int) -> None:
        raise Refusal("These chains are CmdStan's.", "Run it again with more draws.")

    def fit(self) -> Fit:
        outputs = self._outputs()
        model = outputs[0] if outputs else self._leader.output
        nothing = np.empty((0, len(model.quantities)))
        chains = tuple(
            tail.output.chain(self._shown) if tail.output in outputs else Chain(nothing)
            for tail in self._tails
        )
        return Fit(
            ENGINE,
            model.quantities,
            chains,
            settings=replace(model.settings, chains=len(chains)),
            running=not self.finished,
            notes=self._notes,
            key=f"{self._key}-{len(model.names)}",  # the header may come late
        )

    def _outputs(self) -> list[Output]:
        """Those that have a header and are of the current model."""
        begun = [tail.output for tail in (self._leader, *self._tails) if tail.output.names]
        return [
            tail.output for tail in self._tails if begun and tail.output.names == begun[0].names
        ]

    def _available(self) -> int:
        return max((output.rows for output in self._outputs()), default=0)

    def _poll(self) -> bool:
        grew = False
        for tail in self._tails:
            names = tail.output.names
            has_new, restarted = tail.poll()
            if restarted:
                self._leader, self._key = tail, uuid4().hex
                self._notes = (f"CmdStan began {tail.path.name} again, so it was read anew.",)
            elif tail is self._leader and tail.output.names != names:
                self._key = uuid4().hex
            grew |= has_new
        return grew

    def _check_one_model(self) -> None:
        outputs = self._outputs()
        for tail in self._tails:
            if tail.output.names and tail.output not in outputs:
                raise InputError(
                    f"This file and {outputs[0].name} are not chains of one model.",
                    "Open the files of one run together.",
                    place=tail.path.name,
                )
