"""A mistake in the words that suit the Model tab."""

from __future__ import annotations

from core.data import ReadingError
from core.errors import InputError


def sentence_for(mistake: InputError) -> str:
    if isinstance(mistake, ReadingError):  # its own words name options of the command line
        return f'The column "{mistake.column}" needs a choice: see the table.'
    if mistake.span is None:
        return str(mistake)
    return f"Line {mistake.span.line}: {mistake.sentences}"
