"""Draws in other tools' formats: CmdStan CSV, tidy CSV, plain tables and ArviZ NetCDF."""

from __future__ import annotations

import re
import time
from collections.abc import Sequence
from pathlib import Path

from core.data import Reading
from core.data.text import opened
from core.errors import InputError
from core.files.draws import cmdstan, tidy
from core.files.draws.combine import combine, with_counts_marked
from core.fit import Fit

_NETCDF_SIGNATURES = (b"\x89HDF", b"CDF\x01", b"CDF\x02")
_LONGEST_SILENCE = 3_600  # seconds; a run that was killed never writes its ending
_OPENING_BYTES = 20_000
_SAMPLER_NAMES = re.compile(
    rb"(?mi)(^|[,;\t\" ])(\.chain|\.iteration|\.draw|lp__|chain__|chain[\",;\t ]+draw)"
    rb"([,;\t\"\r ]|$)"
)


def holds_draws(path: Path | str) -> bool:
    """Whether the file declares itself as draws. A plain table counts as data."""
    opening = _opening(path)
    return (
        opening.startswith(_NETCDF_SIGNATURES)
        or cmdstan.wrote(opening)
        or _SAMPLER_NAMES.search(opening) is not None
    )


def is_being_written(paths: Sequence[Path | str]) -> bool:
    """Whether these are the files of a CmdStan run that is unfinished, and was lately at work."""
    openings = [opening for opening in map(_opening, paths) if opening]
    if not openings or not all(map(cmdstan.wrote, openings)):
        return False
    return any(
        not cmdstan.has_ended(path) and time.time() - Path(path).stat().st_mtime < _LONGEST_SILENCE
        for path in paths
    )


def read_draws(paths: Sequence[Path | str], reading: Reading | None = None) -> Fit:
    """The chains of all the files, as one Fit without a model."""
    return combine([(Path(path).name, _read(Path(path), reading or Reading())) for path in paths])


def write_draws(path: Path | str, fit: Fit, *, log_likelihood: bool = False) -> None:
    """As tidy CSV or ArviZ NetCDF, by the ending. Only NetCDF can hold the log likelihood."""
    ending = Path(path).suffix.lower()
    if ending == ".nc":
        from core.files.draws.netcdf_out import write_netcdf

        write_netcdf(path, fit, log_likelihood)
    elif ending != ".csv":
        raise InputError(
            "The ending does not name a format for draws.", "Use .csv or .nc.", place=str(path)
        )
    elif log_likelihood:
        raise InputError("Tidy CSV holds no log likelihood.", "Use .nc.", place=str(path))
    else:
        tidy.write_tidy(path, fit)


def _read(path: Path, reading: Reading) -> Fit:
    opening = _opening(path)
    if opening.startswith(_NETCDF_SIGNATURES):
        from core.files.draws.netcdf_in import read_netcdf

        return read_netcdf(path)
    if cmdstan.wrote(opening):
        return with_counts_marked(cmdstan.read_cmdstan(path))
    return with_counts_marked(tidy.read_tidy(path, reading))


def _opening(path: Path | str) -> bytes:
    with opened(path) as file:
        return file.read(_OPENING_BYTES).replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe")
