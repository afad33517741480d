"""Random models with their tables, for property-based tests.

`generated_models()` gives a (text, table) that is meant to be sound, though its data may happen to
be impossible. `damaged_models()` gives the same after a few slips of the keyboard.
"""

import numpy as np
from hypothesis import strategies as st

from core.data.table import Table
from core.distributions import FAMILIES
from core.language.tokens import tokenize

_REAL_PRIORS = (
    "Normal(0, 1)", "Normal(0.5, 2)", "StudentT(4, 0, 1)", "Logistic(0, 0.5)", "Uniform(-2, 2)",
    "Normal(0, 1) T[-1, ]", "Cauchy(0, 1) T[-3, 3]", "Mixture(0.3, Normal(-1, 1), Normal(1, 1))",
)  # fmt: skip
_POSITIVE_PRIORS = (
    "Exponential(1)", "HalfNormal(1)", "Gamma(3, 2)", "LogNormal(0, 0.5)", "Normal(1, 1) T[0, ]",
    "Uniform(0.1, 4)", "InvGamma(4, 3)", "Weibull(2, 1)", "HalfStudentT(5, 1)",
)  # fmt: skip
_PROBABILITY_PRIORS = ("Beta(2, 2)", "Uniform(0, 1)", "BetaMean(0.3, 6)", "Sketch(0, 1, [1, 3])")
_PREDICTORS = (
    "x", "z", "x * z", "x^2", "standardize(z)", "(x - mean(x))", "log(positive)", "lag(x, 1)",
    '(kind == "b")', "ifelse(count > 0, log(count), 0)", "max(x, 0)",
)  # fmt: skip
_OUTCOMES = {"Real": "real", "Positive": "positive", "Bounded": "share", "Counts": "count"}
_STRAY_WORDS = (
    *"( ) [ ] , ~ = + - ^ == T if censored keep levels row i c 0 -1 1e308 0.5".split(),  # noqa: SIM905
    *("x", "kind", "group", "real", "b1", "cut", '"a"', "[group]", "[1]", "T[0, ]", "\n", ""),
    *("mean", "sd", "lag", "log", "round", "Normal", "Poisson", "Ordered", "LKJ", "Density"),
)


def generated_table(rows, seed):
    rng = np.random.default_rng(seed)
    group = rng.permutation(np.arange(rows) % 3) + 1
    return Table.of(
        {
            "x": rng.normal(size=rows),
            "z": rng.uniform(-1, 2, rows),
            "group": group,
            "of_group": group * 0.4 - 1,
            "kind": rng.permutation(np.resize(["a", "b"], rows)).tolist(),
            "real": rng.normal(0.5, 1.5, rows),
            "positive": rng.gamma(3, 0.5, rows),
            "share": rng.beta(3, 3, rows),
            "count": rng.binomial(5, 0.35, rows),
            "trials": rng.integers(5, 9, rows),
            "flag": rng.integers(0, 2, rows),
            "rating": rng.permutation(np.arange(rows) % 4) + 1,
        }
    )


class _Author:
    def __init__(self, draw):
        self.draw, self.lines, self.count = draw, [], 0

    def pick(self, *options):
        return self.draw(st.sampled_from(options))

    def name(self, stem):
        self.count += 1
        return f"{stem}{self.count}"

    def parameter(self, priors=_REAL_PRIORS):
        name = self.name("b")
        self.lines.append(f"{name} ~ {self.pick(*priors)}")
        return name

    def term(self):
        kind = self.pick("slope", "slope", "group", "crossed", "raw", "curve", "correlated", "row")
        if kind == "slope":
            return f"{self.parameter()} * {self.pick(*_PREDICTORS)}"
        if kind == "curve":
            return f"{self.pick('tanh', 'sin', 'inv_logit', 'Phi')}({self.parameter()} * x)"
        name, scale = self.name("e"), self.parameter(_POSITIVE_PRIORS)
        if kind == "correlated":
            self.lines += [
                f"({name}, {name}s)[group] ~ MVNormal([0, 0], [{scale}, 0.5], {name}R)",
                f"{name}R ~ LKJ(2)",
            ]
            return f"{name}[group] + {name}s[group] * x"
        if kind == "raw":
            self.lines += [
                f"{name}[kind] = {scale} * {name}z[kind]",
                f"{name}z[kind] ~ Normal(0, 1)",
            ]
            return f"{name}[kind]"
        index = {"group": "group", "crossed": "group, kind", "row": "row"}[kind]
        centre = f"{self.parameter()} * of_group" if self.pick(False, True) else "0"
        family = self.pick("Normal(", "Normal(", "StudentT(5, ")
        self.lines.append(f"{name}[{index}] ~ {family}{centre}, {scale})")
        return f"{name}[{index}]"

    def linked(self, *links):
        name, link = self.name("m"), self.pick(*links)
        terms = [self.parameter(), *(self.term() for _ in range(self.pick(0, 1, 1, 2)))]
        self.lines.append(f"{f'{link}({name})' if link else name} = {' + '.join(terms)}")
        return name

    def family(self, family):
        """Its first argument that can be follows the predictors."""
        arguments, is_led = [], False
        for argument in family.arguments:
            if argument.domain == "count":
                arguments.append("trials")
            elif argument.domain == "probability":
                arguments.append(self.linked("logit", "logit", "probit", "cloglog"))
            elif argument.name == "df" or is_led:
                arguments.append(self.parameter(_POSITIVE_PRIORS))
            else:
                arguments.append(self.linked(None if argument.domain == "real" else "log"))
            is_led |= argument.domain != "count" and argument.name != "df"
        return f"{family.name}({', '.join(arguments)})"

    def likelihood(self):
        kind = self.pick(*["plain"] * 5, "mixture", "zeros", "ordered", "transformed", "halves")
        if kind == "mixture":
            weight, other = self.parameter(_PROBABILITY_PRIORS), self.parameter()
            return (
                f"real ~ Mixture({weight}, {self.family(FAMILIES['Normal'])}, Normal({other}, 2))"
            )
        if kind == "zeros":
            counts = self.family(FAMILIES[self.pick("Poisson", "Binomial", "NegBinomial")])
            return f"count ~ ZeroInflated({self.parameter(_PROBABILITY_PRIORS)}, {counts})"
        if kind == "ordered":
            self.lines.append("cut ~ Ordered(Normal(0, 1.5))")
            return f"rating ~ OrderedLogistic({self.linked(None)}, cut)"
        if kind == "transformed":
            left = self.pick("log(positive)", "sqrt(positive)", "logit(share)", "standardize(real)")
            return f"{left} ~ {self.family(FAMILIES['Normal'])}"
        if kind == "halves":
            self.lines.append(f"real ~ Normal({self.parameter()}, 1.5) if flag == 1")
            return f"real ~ {self.family(FAMILIES['Normal'])} if flag == 0"
        usable = (f for f in FAMILIES.values() if f.proper and "Uniform" not in f.name)
        family = self.pick(*usable)
        outcome = "flag" if family.name == "Bernoulli" else _OUTCOMES[family.kind]
        endings = ("", "", "", " T[, 20]", " censored if z > 1.5")
        return f"{outcome} ~ {self.family(family)}{self.pick(*endings)}"


@st.composite
def generated_models(draw):
    author = _Author(draw)
    likelihood = author.likelihood()
    lines = [likelihood, *author.lines, *(["keep x > -1"] if author.pick(0, 0, 0, 1) else [])]
    table = generated_table(draw(st.integers(12, 40)), draw(st.integers(0, 1000)))
    return "\n".join(draw(st.permutations(lines))), table


@st.composite
def damaged_models(draw):
    text, table = draw(generated_models())
    for _ in range(draw(st.integers(1, 3))):
        tokens = list(tokenize(text))
        span = draw(st.sampled_from(tokens)).span
        word = draw(st.sampled_from([*_STRAY_WORDS, *(token.text for token in tokens)]))
        text = f"{text[: span.start]}{word}{text[draw(st.sampled_from([span.start, span.end])) :]}"
    return text, table
