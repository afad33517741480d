"""Names for new variables that nothing else in the model or its table has."""

from __future__ import annotations

import re
from collections.abc import Iterable

from core.language.tokens import spell_name
from core.wording import unused_name


class Namer:
    def __init__(self, taken: Iterable[str]) -> None:
        self._taken = {*taken, "row"}

    def fresh(self, *parts: str) -> str:
        """A plain name made of these parts, which is from now on taken."""
        stem = re.sub(r"\W+", "_", "_".join(parts)).strip("_") or "x"
        if spell_name(stem) != stem:
            stem = "x_" + re.sub(r"\W", "", stem, flags=re.ASCII)
        if stem.endswith("_i"):  # which would read as a textbook's row subscript
            stem += "_"
        name = unused_name(stem, self._taken, joint="")
        self._taken.add(name)
        return name
