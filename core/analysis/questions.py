"""What the user has asked, in the form that a project keeps."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Questions:
    queries: tuple[str, ...] = ()
    predictions: tuple[str, ...] = ()  # as `--predict` takes them
    priors: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # by what is before the ~

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> Questions:
        """Anything of the wrong kind, as in a file edited by hand, is passed over."""
        priors = record.get("priors")
        return cls(
            _texts(record.get("queries")),
            _texts(record.get("predictions")),
            {key: _texts(each) for key, each in priors.items()} if isinstance(priors, dict) else {},
        )

    def to_record(self) -> dict[str, Any]:
        record = {
            "queries": list(self.queries),
            "predictions": list(self.predictions),
            "priors": {target: list(others) for target, others in self.priors.items()},
        }
        return {key: value for key, value in record.items() if value}


def _texts(items: object) -> tuple[str, ...]:
    return tuple(item for item in items if isinstance(item, str)) if isinstance(items, list) else ()
