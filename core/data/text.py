"""A user's file as bytes or as text."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from core import limits
from core.errors import InputError, Refusal


@contextmanager
def opened(path: Path | str) -> Iterator[BinaryIO]:
    try:
        with open(path, "rb") as file:
            yield file
    except OSError as error:
        raise InputError(
            f"The file could not be read: {(error.strerror or str(error)).lower()}.",
            "Check its name, and that you may open it.",
            place=str(path),
        ) from error


def read_bytes(path: Path | str) -> bytes:
    with opened(path) as file:
        # A pipe has no size to ask for, so it is read up to the limit.
        size = Path(path).stat().st_size or limits.TABLE_BYTES
        raw = file.read(size + 1) if size <= limits.TABLE_BYTES else None
    if raw is None or len(raw) > limits.TABLE_BYTES:
        raise Refusal(
            f"The file is larger than the limit of {limits.TABLE_BYTES / 1e9:g} GB.",
            "Save only the rows and columns that you need.",
            place=str(path),
        )
    return raw


def decode(raw: bytes, place: str) -> str:
    from charset_normalizer import from_bytes

    # Scoring how much like prose it looks is turned down to nothing: on tables and models it takes
    # a UTF-8 σ for Windows-1252's Ïƒ, and refuses a Windows-1252 °C.
    match = from_bytes(
        raw, cp_isolation=["utf_8", "utf_16", "cp1252"], steps=1, chunk_size=0, threshold=100
    ).best()
    if match is None or "\0" in str(match):
        raise InputError(
            "This is not text in UTF-8, UTF-16 or Windows-1252.",
            "Save it as UTF-8 text.",
            place=place,
        )
    return plain_lines(str(match))


def read_text(path: Path | str) -> str:
    return decode(read_bytes(path), str(path))


def plain_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
