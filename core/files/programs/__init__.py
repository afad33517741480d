"""A model as a program for Stan or PyMC, with its data."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from core.errors import InputError, Refusal
from core.files.atomic import write_text

if TYPE_CHECKING:
    from collections.abc import Collection

    from core.model import Model

SIGNATURE = "Written by Chainwatch"


def program_files(model: Model, target: str, noncentred: Collection[str]) -> dict[str, str]:
    """Each file's name and text, with the program first."""
    from core.files.programs.pymc import PymcWriter
    from core.files.programs.stan import StanWriter

    if not model.priors:
        raise Refusal("This model has no parameters.", "Give an unknown a prior.")
    writers: dict[str, type[StanWriter | PymcWriter]] = {"stan": StanWriter, "pymc": PymcWriter}
    return writers[target](model, noncentred).files()


def write_program(model: Model, target: str, folder: Path | str) -> list[Path]:
    """Write the program and its data into a folder, which is made if need be."""
    files = program_files(model, target, _noncentred(model))
    paths = [Path(folder, name) for name in files]
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
        is_foreign = paths[0].is_file() and SIGNATURE.encode() not in paths[0].read_bytes()
    except OSError as error:
        cause = f"The folder cannot be used: {(error.strerror or str(error)).lower()}."
        raise InputError(cause, "Choose another.", place=str(folder)) from error
    if is_foreign:
        raise InputError(
            "This file is there already, and Chainwatch did not write it.",
            "Choose another folder, or move the file.",
            place=str(paths[0]),
        )
    for path, text in zip(paths, files.values(), strict=True):
        write_text(path, text)
    return paths


def _noncentred(model: Model) -> Collection[str]:
    from core.engines.sampling import noncentred_groups
    from core.engines.sampling.groups import Shifted

    has_groups = any(Shifted.of(prior.distribution) for prior in model.priors)
    if not has_groups or any(prior.distribution.discrete for prior in model.priors):
        return ()
    return noncentred_groups(model)
