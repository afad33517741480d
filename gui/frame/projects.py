"""Between a Document and the Project that a file holds."""

from __future__ import annotations

from pathlib import Path

from core.examples import examples
from core.files.project import Project
from core.wording import unused_name
from gui.document import Document


def project_of(document: Document) -> Project:
    kept, latest = dict(document.kept), document.latest_fit
    if latest is not None and latest is not document.whole_fit and latest not in kept.values():
        # A file shows one fit, and the rest need names.
        kept[unused_name("Latest run", kept)] = latest
    return Project(
        document.text,
        document.table,
        document.settings,
        document.prob,
        document.whole_fit,
        document.dropped_draws,
        document.left_out,
        kept,
        document.questions,
        document.example.name if document.example else None,
    )


def load_project(document: Document, project: Project, path: Path | None) -> None:
    example = examples().get(project.example) if project.example else None
    document.reset(project.text, project.table, project.settings, example=example, path=path)
    document.set_prob(project.prob)
    for name, fit in project.kept.items():
        document.keep(name, fit)
    document.set_questions(project.questions)
    if project.fit is not None:
        document.set_fit(project.fit)
        document.select(project.dropped_draws, project.left_out)
    document.set_modified(False)
