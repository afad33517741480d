"""Each way of writing a distribution, brought to one: its own name, with arguments in order."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from core.distributions import FAMILIES
from core.errors import Edit, InputError, swap
from core.language import syntax
from core.language.functions import canonical_expression
from core.language.misparse import commas_between_digits
from core.language.parser import parse_expression
from core.language.printing import notation
from core.language.syntax import Call, Expression
from core.wording import counted, nearest


@dataclass(frozen=True)
class Form:
    """A distribution that is not in the table of families, or a spelling that means another."""

    name: str
    arguments: Mapping[str, str]  # each one's domain, or "distribution", "list" or "positive list"
    kind: str = ""
    use: str = ""
    means: str = ""  # for a spelling: the notation that it stands for
    other_names: Mapping[str, str] = field(default_factory=dict)  # R's names for the arguments

    @property
    def signature(self) -> str:
        return f"{self.name}({', '.join(self.arguments)})"


_COMPOSITES = (
    Form(
        "ZeroInflated",
        {"p_zero": "probability", "counts": "distribution"},
        "Extra zeros",
        "A count that is zero with probability p_zero, and otherwise follows counts.",
    ),
    Form(
        "ZIPoisson",
        {"p_zero": "probability", "rate": "non-negative"},
        "Extra zeros",
        "A Poisson count with extra zeros.",
        "ZeroInflated(p_zero, Poisson(rate))",
    ),
    Form(
        "OrderedLogistic",
        {"eta": "real", "cut": "list"},
        "Ordered categories",
        "A rating or grade: Pr(y ≤ k) = inv_logit(cut[k] - eta).",
    ),
    Form(
        "Ordered",
        {"each": "distribution"},
        "Ordered categories",
        "The prior for rising cutpoints, one fewer than the outcome has levels.",
    ),
    Form(
        "MVNormal",
        {"means": "list", "scales": "positive list", "correlation": "list"},
        "Correlated",
        "Several effects for each level, which rise and fall together.",
    ),
    Form(
        "LKJ",
        {"eta": "positive"},
        "Correlated",
        "The prior for a correlation matrix; eta over 1 doubts strong correlations.",
    ),
    Form(
        "Mixture",
        {"w": "probability", "first": "distribution", "second": "distribution"},
        "Mixtures",
        "Two kinds of row, unlabelled, of which the first makes up the share w.",
    ),
    Form(
        "Density",
        {"shape": "real", "low": "real", "high": "real"},
        "Any shape",
        "A prior in proportion to a formula of the parameter, between two bounds.",
    ),
    Form(
        "Sketch",
        {"low": "real", "high": "real", "heights": "list"},
        "Any shape",
        "A prior of straight lines through evenly spaced heights.",
    ),
)
REWRITTEN = (
    Form("dgamma2", {"mu": "positive", "scale": "positive"}, means="Gamma(mu / scale, 1 / scale)"),
    Form(
        "dbetabinom",
        {"n": "count", "prob": "probability", "theta": "positive"},
        means="BetaBinomial(n, prob * theta, (1 - prob) * theta)",
        other_names={"size": "n"},
    ),
    Form(
        "dzipois",
        {"p": "probability", "lambda": "non-negative"},
        means="ZeroInflated(p, Poisson(lambda))",
    ),
    Form("dordlogit", {"eta": "real", "cut": "list"}, means="OrderedLogistic(eta, cut)"),
    Form("bernoulli_logit", {"x": "real"}, means="Bernoulli(inv_logit(x))"),
    Form("binomial_logit", {"n": "count", "x": "real"}, means="Binomial(n, inv_logit(x))"),
    Form("poisson_log", {"x": "real"}, means="Poisson(exp(x))"),
    Form("std_normal", {}, means="Normal(0, 1)"),
    Form("lkj_corr", {"eta": "positive"}, means="LKJ(eta)"),
)
HALF_NORMAL = Form("half_normal", {"mu": "real", "sd": "positive"}, means="Normal(mu, sd) T[0, ]")
_R_NAMES = {
    "Binomial": {"size": "n", "prob": "p"},
    "Bernoulli": {"prob": "p"},
    "Uniform": {"min": "low", "max": "high"},
    "Beta": {"shape1": "a", "shape2": "b"},
    "BetaMean": {"prob": "mean", "theta": "concentration"},
    "Poisson": {"lambda": "rate"},
    "Cauchy": {"location": "loc"},
    "StudentT": {"nu": "df", "mu": "mean", "sigma": "scale"},
    "NegBinomial": {"mu": "mean"},
}
_INSTEAD = {
    "gaussian": "Normal", "norm": "Normal", "bin": "Binomial",
    "binom": "Binomial", "dbin": "Binomial", "bern": "Bernoulli", "pois": "Poisson",
    "unif": "Uniform", "u": "Uniform", "exp": "Exponential", "t": "StudentT", "dt": "StudentT",
    "student": "StudentT", "negbin": "NegBinomial", "negativebinomial": "NegBinomial",
    "dnbinom": "NegBinomial", "dnegbin": "NegBinomial", "gammapoisson": "NegBinomial",
    "inversegamma": "InvGamma", "dweib": "Weibull", "dlkjcorr": "LKJ", "lkjcorr": "LKJ",
    "multinormal": "MVNormal", "dmvnorm": "MVNormal", "dmvnorm2": "MVNormal", "mvn": "MVNormal",
    "orderedlogit": "OrderedLogistic", "discreterange": "DiscreteUniform", "dgeom": "Geometric",
}  # fmt: skip
_BUGS_PRECISION = 0.01  # a dnorm this narrow was almost surely meant to be very wide


def _key(name: str) -> str:
    return name.replace("_", "").lower()


FORMS = {
    family.name: Form(
        family.name,
        {argument.name: argument.domain for argument in family.arguments},
        family.kind,
        family.use,
        other_names=_R_NAMES.get(family.name, {}),
    )
    for family in FAMILIES.values()
} | {form.name: form for form in _COMPOSITES}
"""Every distribution under its own name, in the order of the reference."""

_SPELLINGS = {
    **{_key(name): form for name, form in FORMS.items()},
    **{_key(alias): FORMS[f.name] for f in FAMILIES.values() for alias in f.aliases},
    **{_key(form.name): form for form in REWRITTEN},
}


def form_of(name: str) -> Form | None:
    """The distribution that a name stands for, however it is spelled."""
    return _SPELLINGS.get(_key(name))


def canonical_distribution(call: Call) -> tuple[Call, list[Expression]]:
    """The call as Chainwatch spells it, and the arguments in it that must be positive."""
    form = _form(call)
    values: dict[str, Expression] = {}
    positive: list[Expression] = []
    for (name, domain), value in zip(form.arguments.items(), _in_order(call, form), strict=True):
        if domain == "distribution":
            value, inner = canonical_distribution(_as_distribution(value, form))
            positive += inner
        else:
            value = _canonical_list(value) if "list" in domain else canonical_expression(value)
            if domain in ("positive", "non-negative", "positive list"):
                positive += value.items if isinstance(value, syntax.Items) else [value]
        values[name] = value
    if form.name == "Normal":
        _refuse_variance(call, values["sd"])
    if form.means:
        result = _filled(parse_expression(form.means), values, call)
        assert isinstance(result, Call)
        name, arguments, cut = result.name.text, result.arguments, result.truncation
    else:
        name, cut = form.name, None
        arguments = tuple([syntax.Argument(None, value, value.span) for value in values.values()])
    if call.truncation:
        written = (call.truncation.low, call.truncation.high)
        low, high = (bound and canonical_expression(bound) for bound in written)
        if cut and cut.low:
            low = syntax.call_of("max", [low, cut.low], low.span) if low else cut.low
        cut = syntax.Truncation(low, high, call.truncation.span) if low or high else None
    return Call(syntax.Name(name, call.name.span), arguments, call.span, cut), positive


def parts(call: Call) -> Iterator[Call]:
    """A canonical distribution and those inside it."""
    yield call
    form = form_of(call.name.text)
    assert form is not None
    for domain, value in zip(form.arguments.values(), call.values, strict=True):
        if domain == "distribution" and isinstance(value, Call):
            yield from parts(value)


def precision_warning(call: Call) -> InputError | None:
    """For a prior as written: `dnorm(0, 0.001)` is how BUGS says that the sd is about 32."""
    if call.name.text.lower() != "dnorm" or len(call.arguments) != 2:
        return None
    spread = call.arguments[1]
    match spread.value:
        case syntax.Number(value=precision):
            pass
        case syntax.Chain((syntax.Number(value=1), syntax.Number(value=v)), ("/",)) if v:
            precision = 1 / v
        case _:
            return None
    if spread.name or not 0 < precision <= _BUGS_PRECISION:
        return None
    sd = f"{precision**-0.5:.3g}"
    return swap(
        spread.span,
        sd,
        f"dnorm takes a standard deviation, so {precision:g} makes this prior very narrow.",
        f"If it is a precision, as in BUGS and JAGS, write {sd}; if it is meant, write Normal.",
    )


def _form(call: Call) -> Form:
    name = call.name
    if name.text == "neg_binomial":
        raise InputError(
            "Stan's neg_binomial(alpha, beta) does not take a mean and phi.",
            "Write NegBinomial(alpha / beta, alpha), or NegBinomial(mean, phi) if that is meant.",
            place=name.span,
        )
    if _key(name.text) == "geom":
        raise InputError(
            "Books differ on what Geom counts.",
            "Geometric(p) counts the failures before a success. If y counts the success too, "
            "define failures = y - 1, and observe that.",
            place=name.span,
        )
    if _key(name.text) == "halfnormal" and len(call.arguments) == 2:
        return HALF_NORMAL
    if form := form_of(name.text):
        return form
    if name.text == "N" and len(call.arguments) == 2:
        mean, variance = call.values
        _refuse_variance(call, variance)
        sd = f"sqrt({notation(variance)})"
        raise swap(
            call.span,
            notation(
                replace(
                    syntax.call_of("Normal", [mean, parse_expression(sd)], call.span),
                    truncation=call.truncation,
                )
            ),
            "In textbooks N( ) takes a variance, and Normal takes a standard deviation.",
            f"Write Normal({notation(mean)}, {sd}), or just Normal if this is the sd.",
        )
    cause = f"There is no distribution called {name.text}."
    joined = name.text.replace("-", "")
    if joined != name.text and (form := form_of(joined)) and form.name in FORMS:
        raise swap(name.span, form.name, cause, f"Write {form.signature}.")
    if instead := _INSTEAD.get(_key(joined)):
        mend = f"Write {FORMS[instead].signature}, with its arguments in that order."
        # Names from R and BUGS may order or scale their arguments otherwise, so take no short cut.
        if name.text.startswith("d") or instead == "MVNormal":
            raise InputError(cause, mend, place=name.span)
        raise swap(name.span, instead, cause, mend)
    if near := nearest(name.text, FORMS):
        raise swap(name.span, near, cause, f"Did you mean {FORMS[near].signature}?")
    raise InputError(
        cause, "Use one such as Normal, Binomial or Poisson; Help lists them all.", place=name.span
    )


def _refuse_variance(call: Call, spread: Expression) -> None:
    match spread:
        case syntax.Binary("^", base, syntax.Number(value=2)):
            sd = notation(base)
            renamed = [Edit(call.name.span.start, call.name.span.end, "Normal")]
            raise InputError(
                f"{notation(spread)} is a variance, and Normal takes a standard deviation.",
                f"Write Normal({notation(call.values[0])}, {sd}).",
                place=spread.span,
                edits=(*renamed, Edit(spread.span.start, spread.span.end, sd)),
            )


def _in_order(call: Call, form: Form) -> list[Expression]:
    """Named arguments take their places first, and the others fill what is left, as in R."""
    usage = f"Write it as {form.signature}."
    if extra := len(call.arguments) - len(form.arguments):
        cause = (
            f"{call.name.text} takes {counted(len(form.arguments), 'argument')}, "
            f"and this has {len(call.arguments)}."
        )
        commas = commas_between_digits(call.values)
        if 0 < extra <= len(commas):
            usage = f"Decimals take a point, as in 0.5, not a comma. {usage}"
        # In Normal(0,1,5) either comma could be the decimal one, so there is no one mend.
        points = tuple(Edit(at, at + 1, ".") for at in commas) if extra == len(commas) else ()
        raise InputError(cause, usage, place=call.span, edits=points)
    named: dict[str, Expression] = {}
    for argument in call.arguments:
        if argument.name:
            name = form.other_names.get(argument.name.text, argument.name.text)
            if name not in form.arguments or name in named:
                problem = "is given twice" if name in named else f"is no argument of {form.name}"
                raise InputError(f"{argument.name.text} {problem}.", usage, place=argument.span)
            named[name] = argument.value
    unnamed = (argument.value for argument in call.arguments if not argument.name)
    return [named.get(name) or next(unnamed) for name in form.arguments]


def _as_distribution(value: Expression, form: Form) -> Call:
    if not isinstance(value, Call):
        raise InputError(
            f"{form.name} needs a distribution here.",
            "Write one with its arguments, such as Normal(0, 1) or Poisson(rate).",
            place=value.span,
        )
    return value


def _canonical_list(value: Expression) -> Expression:
    value = syntax.as_list(value)
    if isinstance(value, syntax.Items):
        return syntax.Items(tuple(map(canonical_expression, value.items)), value.span)
    return canonical_expression(value)


def _filled(template: Expression, values: Mapping[str, Expression], call: Call) -> Expression:
    if isinstance(template, syntax.Name):
        return values[template.text]
    filled = syntax.map_children(template, lambda child: _filled(child, values, call))
    return replace(filled, span=call.span)
