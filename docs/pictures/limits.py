"""The table in docs/limits.md, from core/limits.py."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from core import limits

_HEADING = "| At most | Of |\n| ---: | --- |\n"


def limit_rows() -> list[str]:
    source = Path(limits.__file__).read_text(encoding="utf-8")
    found = re.findall(r"^([A-Z_]+) = .*?  # (.*)$", source, re.MULTILINE)
    return [f"| {getattr(limits, name):,} | {what[0].lower()}{what[1:]} |" for name, what in found]


def make(camera: Any) -> None:
    page = camera.folder.parent / "limits.md"
    before, _, rest = page.read_text(encoding="utf-8").partition(_HEADING)
    after = re.sub(r"\A(\|.*\n)*", "", rest)
    page.write_text(before + _HEADING + "\n".join(limit_rows()) + "\n" + after, encoding="utf-8")
