"""Writing a file so that a kill or a full disk leaves the old one whole."""

from __future__ import annotations

import os
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from core.cancel import checkpoint
from core.errors import InputError
from core.files.interrupt import removed_at_ctrl_c

_DRAFT = ".chainwatch-draft-"
_OWN_SILENCE, _ANY_SILENCE = 5, 3_600  # seconds after which a draft counts as abandoned


@contextmanager
def atomic_path(path: Path | str) -> Iterator[Path]:
    """Yield a new, empty file with the same ending, which takes the place of `path` on success."""
    target = Path(os.path.realpath(path))  # a link keeps pointing at the file
    draft = target.with_name(f"{_DRAFT}{_tag(target)}-{uuid4().hex[:8]}{target.suffix}")
    with removed_at_ctrl_c(draft):
        try:
            _check_replaceable(target, str(path))
            draft.touch(exist_ok=False)
            _remove_abandoned(draft, target)
            if target.exists():
                shutil.copymode(target, draft)  # first, so that a private file is never readable
            yield draft
            with draft.open("r+b") as file:
                os.fsync(file.fileno())
            checkpoint()
            draft.replace(target)
        except OSError as error:
            raise InputError(
                f"The file could not be written: {(error.strerror or str(error)).lower()}.",
                "Choose a folder that exists, that you may write to and that has room.",
                place=str(path),
            ) from error
        finally:
            with suppress(OSError):
                draft.unlink()


def write_bytes(path: Path | str, content: bytes) -> None:
    with atomic_path(path) as draft:
        draft.write_bytes(content)


def write_text(path: Path | str, text: str) -> None:
    write_bytes(path, text.encode("utf-8", errors="replace"))


def _tag(target: Path) -> str:
    return f"{zlib.crc32(os.fsencode(target.name)):08x}"


def _remove_abandoned(draft: Path, target: Path) -> None:
    """A killed save leaves its draft. Times come from the folder, whose clock may not be ours."""
    now = draft.stat().st_mtime
    with suppress(OSError):
        for other in draft.parent.glob(f"{_DRAFT}*"):
            is_own = other.name.startswith(_DRAFT + _tag(target))
            if now - other.stat().st_mtime > (_OWN_SILENCE if is_own else _ANY_SILENCE):
                other.unlink()


def _check_replaceable(target: Path, place: str) -> None:
    """A rename would replace a read-only file, or a device, without complaint."""
    if target.exists() and not target.is_file():
        raise InputError("This is a folder or a device.", "Give a file's name.", place=place)
    if target.exists() and not os.access(target, os.W_OK):
        raise InputError("The file is read-only.", "Save under another name.", place=place)
