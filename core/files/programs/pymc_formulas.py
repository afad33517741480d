"""Formulas and distributions in PyMC's Python."""

from __future__ import annotations

import keyword
from abc import ABC
from collections.abc import Sequence
from dataclasses import replace

from core.distributions import FAMILIES
from core.errors import Refusal
from core.files.programs.code import Code, applied, kind_of
from core.files.programs.forms import bounds, unhalved
from core.files.programs.writer import Datum, Writer
from core.language import syntax
from core.language.lines import Line
from core.language.places import Place
from core.language.printing import ATOM, COMPARISON, POWER, PRODUCT, SIGN, SUM
from core.language.syntax import Call, Expression

_OWN = ("Path", "az", "np", "pd", "pm", "pt", "HERE", "sketch", "model", "trace", "coords", "value")
_AS_IN_PYTENSOR = ("exp", "log", "log1p", "log2", "log10", "sqrt", "abs", "sin", "cos", "tanh")


class PymcFormulas(Writer, ABC):
    RESERVED = (*keyword.kwlist, *_OWN, "chain", "draw", "len", "print")
    FUNCTIONS = {  # noqa: RUF012
        **{name: f"pt.{name}({{}})" for name in _AS_IN_PYTENSOR},
        "logit": "pm.math.logit({})",
        "inv_logit": "pm.math.invlogit({})",
        "Phi": "pm.math.invprobit({})",
        "inv_cloglog": "(1 - pt.exp(-pt.exp({})))",
        "min": "pt.minimum({}, {})",
        "max": "pt.maximum({}, {})",
    }
    FIRST = 0

    def reference(self, name: str, place: Place, *, is_whole: bool = False) -> Code:
        return Code(name, kind="vector" if place else "real")

    def gathered(self, vector: str, positions: Datum | Sequence[int]) -> Code:
        if isinstance(positions, Datum):
            return Code(f"{vector}[{positions.name}]", kind="vector")
        return Code(f"{vector}[{', '.join(map(str, positions))}]")

    def operation(self, sign: str, left: Code, right: Code) -> Code:
        if sign == "^":
            return Code(f"{left.within(ATOM)} ** {right.within(SIGN)}", POWER, kind_of(left, right))
        return self.arithmetic(sign, sign, left, right)

    def test(self, node: Expression, place: Place) -> Code:
        if isinstance(node, syntax.Unary):
            return applied("pt.eq({}, 0)", self.code(node.operand, place))
        if isinstance(node, syntax.Chain):
            parts = [self.truth(operand, place) for operand in node.operands]
            text = (" & " if node.operators[0] == "and" else " | ").join(
                p.within(ATOM) for p in parts
            )
            return Code(text, COMPARISON, kind_of(*parts))
        assert isinstance(node, syntax.Binary)
        sides = [self.bracketed(side, place, SUM) for side in (node.left, node.right)]
        if name := {"==": "eq", "!=": "neq"}.get(node.operator):
            return applied(f"pt.{name}({{}}, {{}})", *sides)
        return applied(f"{{}} {node.operator} {{}}", *sides, rank=COMPARISON)

    def as_number(self, test: Code) -> Code:
        return applied('pt.cast({}, "float64")', test)

    def choice(self, test: Code, yes: Code, no: Code) -> Code:
        return applied("pt.switch({}, {}, {})", test, yes, no)

    def sketch(self, x: Code, low: Code, high: Code, heights: list[float]) -> Code:
        listed = ", ".join(self.number(height).text for height in heights)
        return applied(f"sketch({{}}, {low}, {high}, [{listed}])", x)

    def distribution(
        self, call: Call, line: Line, place: Place, *, needs_tails: bool = False
    ) -> tuple[str, str]:
        """PyMC's class for a distribution, and its arguments."""
        if call.truncation or (needs_tails and call.name.text == "HalfStudentT"):
            call = unhalved(call)
        name, values = call.name.text, call.values

        def inner(part: Expression, needs_tails: bool = needs_tails) -> str:
            assert isinstance(part, Call)
            return "pm.{}.dist({})".format(
                *self.distribution(part, line, place, needs_tails=needs_tails)
            )

        if name in ("Density", "Sketch"):
            return self._custom(call, line, needs_tails)
        if cut := call.truncation:
            sides = (("lower", cut.low), ("upper", cut.high))
            edges = "".join(f", {side}={self.code(edge, place)}" for side, edge in sides if edge)
            return "Truncated", inner(replace(call, truncation=None), True) + edges
        if name in ("Mixture", "ZeroInflated"):
            weight = self.bracketed(values[0], place, PRODUCT)
            last = values[-1]
            assert isinstance(last, Call)
            if name == "ZeroInflated" and last.name.text == "Poisson" and not last.truncation:
                rate = self.code(last.values[0], place)
                return "ZeroInflatedPoisson", f"psi=1 - {weight}, mu={rate}"
            parts = ["pm.DiracDelta.dist(0)"] * (name == "ZeroInflated") + [*map(inner, values[1:])]
            weights = f"pt.stack([{weight}, 1 - {weight}], axis=-1)"
            return "Mixture", f"w={weights}, comp_dists=[{', '.join(parts)}]"
        if name == "OrderedLogistic":
            cuts = values[1]
            listed = self.stacked(cuts.items, place) if isinstance(cuts, syntax.Items) else None
            cutpoints = listed or self.own[syntax.names_in(cuts)[0].text]
            eta = self.code(values[0], place)
            return name, f"eta={eta}, cutpoints={cutpoints}" + ", compute_p=False" * (
                not needs_tails
            )
        kind, _, template = FAMILIES[name].pymc.partition("(")
        arguments = self.arguments(call, place)
        link = arguments["p"].link if kind in ("Bernoulli", "Binomial") else None
        if link and link[0] == "logit":
            template, arguments["p"] = template.replace("p={p}", "logit_p={p}"), link[1]
        return kind, template[:-1].format(**arguments)

    def _custom(self, call: Call, line: Line, needs_tails: bool) -> tuple[str, str]:
        if needs_tails:
            raise Refusal(
                f"PyMC has no tail probability for a {call.name.text}.",
                "Take it out of this truncated or censored line.",
                place=call.span,
            )
        low, high = (self.code(edge, None) for edge in bounds(call) if edge)
        height = self.shape(call, line, Code(f"pt.clip(value, {low}, {high})"), None)
        term = f"pt.log({height}) - {self.log_area(call, line).within(ATOM)}"
        inside = f"(value >= {low}) & (value <= {high})"
        return "CustomDist", f"logp=lambda value: pt.switch({inside}, {term}, -np.inf)"

    def stacked(self, items: Sequence[Expression], place: Place) -> str:
        codes = [self.code(item, place) for item in items]
        listed = ", ".join(code.text for code in codes)
        if any(code.is_vector for code in codes):
            return f"pt.stack(pt.broadcast_arrays({listed}), axis=-1)"
        return f"pt.stack([{listed}])"
