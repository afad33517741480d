"""The same data under other priors."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from core.analysis.posterior import model_of
from core.analysis.refit import is_sound, refit
from core.errors import InputError, Span
from core.fit import Fit
from core.language import build_model
from core.language.parser import parse
from core.language.syntax import Draw
from core.model import Model, Prior
from core.wording import listed

_OWN = ""  # stands for the model's own prior


@dataclass(frozen=True, eq=False)
class PriorLine:
    """A line of the model text that gives a prior: `target ~ written`."""

    target: str
    written: str
    truncation: str  # the end of `written`, such as " T[0, ]"
    span: Span
    priors: tuple[Prior, ...]

    @property
    def first_result(self) -> str:
        return self.priors[0].parameters[0].quantities[0].name


@dataclass(frozen=True, eq=False)
class Alternative:
    """The fit under one prior or, with no fit, why there is none."""

    prior: str
    fit: Fit | None
    problem: str = ""


def prior_lines(model: Model) -> dict[str, PriorLine]:
    """By what stands before each `~`, in the order written."""
    program, found = parse(model.text), {}
    for statement in program.statements:
        if isinstance(statement, Draw):
            names = {name.text for name in statement.target.names}
            priors = tuple(p for p in model.priors if p.line and p.line.name in names)
            if priors:
                target, span = program.source(statement.target.span), statement.distribution.span
                cut = statement.distribution.truncation
                edges = f" {program.source(cut.span).strip()}" if cut else ""
                found[target] = PriorLine(target, program.source(span), edges, span, priors)
    return found


def prior_line(model: Model, parameter: str) -> PriorLine:
    """By what stands before its `~`, or by the name of any parameter that it covers."""
    lines = prior_lines(model)
    for line in lines.values():
        names = [name.text for prior in line.priors if prior.line for name in prior.line.names]
        if parameter in (line.target, *names):
            return line
    raise InputError(f"{parameter} has no prior in this model.", f"Use {listed(list(lines))}.")


def with_prior(model: Model, parameter: str, prior: str) -> str:
    """The model's text with that parameter's prior replaced."""
    span, prior = prior_line(model, parameter).span, " ".join(prior.split())
    if "#" in prior or ";" in prior or "~" in prior or not prior.endswith((")", "]")):
        raise InputError("This is not a distribution.", "Write one such as Normal(0, 1).")
    return model.text[: span.start] + prior + model.text[span.end :]


def own_prior(fit: Fit, parameter: str) -> Alternative:
    """The model as it stands. An approximation is refitted, or its error would pass for a move."""
    model = model_of(fit, "give another prior")
    written = prior_line(model, parameter).written
    if fit.engine == "quap" or fit.is_on_users_grid:
        fit = refit(fit, model, prior_only=fit.settings.prior_only)
    return Alternative(written, fit)


def try_priors(fit: Fit, parameter: str, priors: Iterable[str]) -> Iterator[Alternative]:
    """Refit under each prior in turn. One that cannot be used does not stop the others."""
    model = model_of(fit, "give another prior")
    prior_line(model, parameter)
    for prior in priors:
        try:
            changed = build_model(with_prior(model, parameter, prior), model.table)
            again = refit(fit, changed, prior_only=fit.settings.prior_only)
        except InputError as error:
            yield Alternative(prior, None, error.sentences)
        else:
            problem = "" if is_sound(again) else "Its verdict is bad, so its figures are rough."
            yield Alternative(prior, again, problem)


def alternatives(
    fit: Fit, parameter: str, priors: Sequence[str], known: dict[tuple[str, str], Alternative]
) -> Iterator[list[Alternative]]:
    """The model's own prior and then these: those so far before each refit, and at last all.

    `known` saves refitting between calls for one fit, and keeps only what is still wanted.
    """
    for key in known.keys() - {(parameter, prior) for prior in (_OWN, *priors)}:
        del known[key]
    if (parameter, _OWN) not in known:
        known[parameter, _OWN] = own_prior(fit, parameter)
    found = [known[parameter, _OWN]]
    for prior in priors:
        if (parameter, prior) not in known:
            yield list(found)
            [known[parameter, prior]] = try_priors(fit, parameter, [prior])
        found.append(known[parameter, prior])
    yield found
