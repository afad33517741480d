"""What the user has asked, in the form that a project keeps."""

from __future__ import annotations

from collections.abc import Container, Mapping
from dataclasses import dataclass, field, replace
from typing import Any


@dataclass(frozen=True)
class Questions:
    queries: tuple[str, ...] = ()
    predictions: tuple[str, ...] = ()  # as `--predict` takes them
    priors: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # by what is before the ~
    unticked: tuple[str, ...] = ()  # the names of fits that are not to be compared
    by_waic: bool = False  # how the fits are ranked

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> Questions:
        """Anything of the wrong kind, as in a file edited by hand, is passed over."""
        priors = record.get("priors")
        return cls(
            _texts(record.get("queries")),
            _texts(record.get("predictions")),
            {key: _texts(each) for key, each in priors.items()} if isinstance(priors, dict) else {},
            _texts(record.get("unticked")),
            record.get("by_waic") is True,
        )

    def to_record(self) -> dict[str, Any]:
        record = {
            "queries": list(self.queries),
            "predictions": list(self.predictions),
            "priors": {target: list(others) for target, others in self.priors.items()},
            "unticked": list(self.unticked),
            "by_waic": self.by_waic,
        }
        return {key: value for key, value in record.items() if value}


def for_new_run(record: Mapping[str, Any], kept: Container[str]) -> Mapping[str, Any]:
    """A new run is compared, even if the one whose place it takes was not."""
    asked = Questions.from_record(record)
    unticked = tuple(name for name in asked.unticked if name in kept)
    return record if unticked == asked.unticked else replace(asked, unticked=unticked).to_record()


def _texts(items: object) -> tuple[str, ...]:
    return tuple(item for item in items if isinstance(item, str)) if isinstance(items, list) else ()
