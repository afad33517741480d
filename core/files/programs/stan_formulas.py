"""Formulas and log densities in Stan's language."""

from __future__ import annotations

import operator
from abc import ABC
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from core.distributions import FAMILIES
from core.errors import Refusal
from core.files.programs.code import Code, applied
from core.files.programs.forms import bounds, unhalved
from core.files.programs.writer import Datum, Writer, is_test
from core.language import syntax
from core.language.functions import ELEMENTWISE
from core.language.lines import Line
from core.language.places import Place
from core.language.printing import AND, ATOM, COMPARISON, OR, PRODUCT, SUM
from core.language.syntax import Call, Expression
from core.model import Model

_IMPOSSIBLE = "negative_infinity()"
_TERNARY = OR - 1
_FUSED = {
    ("bernoulli", "logit"): "bernoulli_logit",
    ("binomial", "logit"): "binomial_logit",
    ("poisson", "log"): "poisson_log",
    ("neg_binomial_2", "log"): "neg_binomial_2_log",
}
_WORDS = """
    for in while repeat until if then else true false target int real complex vector simplex
    unit_vector sum_to_zero_vector sum_to_zero_matrix ordered positive_ordered row_vector matrix
    cholesky_factor_corr cholesky_factor_cov corr_matrix cov_matrix complex_vector complex_matrix
    complex_row_vector column_stochastic_matrix row_stochastic_matrix functions model data
    parameters quantities transformed generated var fvar struct typedef export auto extern static
    array tuple lower upper offset multiplier return break continue void print reject fatal_error
    profile jacobian get_lp increment_log_prob T i sketch
"""


class StanFormulas(Writer, ABC):
    """Formulas are on whole vectors or, inside `one_at_a_time`, on their i-th elements."""

    RESERVED = _WORDS.split()
    FUNCTIONS = {  # noqa: RUF012
        **{name: f"{name}({{}})" for name in (*ELEMENTWISE, "inv_cloglog")},
        "min": "fmin({}, {})",
        "max": "fmax({}, {})",
    }
    FIRST = 1

    def __init__(self, model: Model, noncentred: Collection[str]) -> None:
        super().__init__(model, noncentred)
        self.in_loop = False

    @contextmanager
    def one_at_a_time(self, looping: bool = True) -> Iterator[None]:
        was, self.in_loop = self.in_loop, looping
        try:
            yield
        finally:
            self.in_loop = was

    def needs_loop(self, *expressions: Expression) -> bool:
        """Stan compares and chooses only between single numbers."""
        return any(
            (is_test(node) or (isinstance(node, Call) and node.name.text == "ifelse"))
            and not self.is_data(node)
            for expression in expressions
            for node in syntax.walk(expression)
            if not isinstance(node, syntax.Statement)
        )

    def reference(self, name: str, place: Place, *, is_whole: bool = False) -> Code:
        if place and not self.in_loop:
            return Code(name, kind="vector")
        return Code(f"{name}[i]" if place else name, kind="int" if is_whole else "real")

    def gathered(self, vector: str, positions: Datum | Sequence[int]) -> Code:
        if isinstance(positions, Datum):
            return applied(f"{vector}[{{}}]", self.reference(positions.name, positions.place))
        return Code(f"{vector}[{', '.join(str(at + 1) for at in positions)}]")

    def operation(self, sign: str, left: Code, right: Code) -> Code:
        if sign == "^":
            if right.text == "2":
                return applied("square({})", left)
            return applied("pow({}, {})", left, right)
        if left.kind == right.kind == "int" and sign in "*/":  # which would round, or overflow
            is_literal = left.text.lstrip("-").isdigit()
            as_real = f"{left}.0" if is_literal else f"1.0 * {left.within(PRODUCT)}"
            left = Code(as_real, left.rank if is_literal else PRODUCT)
        is_elementwise = right.is_vector and (sign == "/" or (sign == "*" and left.is_vector))
        result = self.arithmetic(sign, f".{sign}" if is_elementwise else sign, left, right)
        return replace(result, kind="int") if left.kind == right.kind == "int" else result

    def test(self, node: Expression, place: Place) -> Code:
        if isinstance(node, syntax.Unary):
            return Code(f"!{self.truth(node.operand, place).within(ATOM)}", ATOM, "int")
        if isinstance(node, syntax.Chain):
            sign, own = (" && ", AND) if node.operators[0] == "and" else (" || ", OR)
            parts = (self.truth(operand, place).within(own + 1) for operand in node.operands)
            return Code(sign.join(parts), own, "int")
        assert isinstance(node, syntax.Binary)
        left, right = (self.code(side, place).within(SUM) for side in (node.left, node.right))
        return Code(f"{left} {node.operator} {right}", COMPARISON, "int")

    def as_number(self, test: Code) -> Code:
        return test

    def choice(self, test: Code, yes: Code, no: Code) -> Code:
        text = f"{test.within(OR)} ? {yes.within(OR)} : {no.within(OR)}"
        return Code(text, _TERNARY, "int" if yes.kind == no.kind == "int" else "real")

    def sketch(self, x: Code, low: Code, high: Code, heights: list[float]) -> Code:
        listed = ", ".join(self.number(height).text for height in heights)
        return Code(f"sketch({x}, {low}, {high}, [{listed}]')")

    def family(self, call: Call, place: Place, *, fuse: bool) -> tuple[str, str]:
        """Stan's name for a distribution in the table, and its arguments."""
        family, arguments = FAMILIES[call.name.text], self.arguments(call, place)
        assert family.stan is not None
        name, _, template = family.stan.partition("(")
        for key, code in arguments.items():
            is_main = fuse and key in ("p", "rate", "mean")
            if is_main and code.link and (name, code.link[0]) in _FUSED:
                name, arguments[key] = _FUSED[name, code.link[0]], code.link[1]
        # A template may divide one argument by another, and Stan would round whole numbers.
        on_vectors = any(code.is_vector for code in arguments.values())
        template = template.replace(" / ", " ./ " if on_vectors else " * 1.0 / ")
        return name, template[:-1].format(**arguments)

    def cutpoints(self, written: Expression, place: Place) -> str:
        if isinstance(written, syntax.Items):
            return f"[{', '.join(self.code(item, place).text for item in written.items)}]'"
        assert isinstance(written, syntax.Name)
        return self.own[written.text]

    def log_density(self, call: Call, line: Line, x: Code, place: Place) -> str:
        """Of one number, with every constant, and minus infinity outside the support."""
        call = unhalved(call)
        name, values = call.name.text, call.values
        if name in ("Density", "Sketch"):
            area = self.log_area(call, line).within(ATOM)
            term = f"log({self.shape(call, line, x, place)}) - {area}"
        elif call.truncation:
            base = replace(call, truncation=None)
            low, high = self.edges(call, place)
            mass = self.log_mass(base, low, high, place)
            term = f"{self.log_density(base, line, x, place)} - {mass}"
        elif name in ("Mixture", "ZeroInflated"):
            parts = [self.log_density(v, line, x, place) for v in values[1:] if isinstance(v, Call)]
            if name == "Mixture":
                return f"log_mix({self.code(values[0], place)}, {', '.join(parts)})"
            zero = self.code(values[0], place)
            return f"({x} == 0 ? log_mix({zero}, 0, {parts[0]}) : log1m({zero}) + {parts[0]})"
        elif name == "OrderedLogistic":
            eta, cut = self.code(values[0], place), self.cutpoints(values[1], place)
            return f"ordered_logistic_lpmf({x} | {eta}, {cut})"
        else:
            stan, arguments = self.family(call, place, fuse=True)
            term = f"{stan}_{'lpmf' if FAMILIES[name].discrete else 'lpdf'}({x} | {arguments})"
        return self._inside(call, x, place, term)

    def _inside(self, call: Call, x: Code, place: Place, term: str) -> str:
        """Stan stops at a value outside the support, where a mixture needs a zero."""
        family = FAMILIES.get(call.name.text)
        low, high = bounds(call)
        if family and family.discrete and not call.truncation and high is None:
            return term
        below = "<=" if family and family.excludes_low and not call.truncation else "<"
        tests = [
            f"{x} {sign} {self.code(edge, place).within(SUM)}"
            for sign, edge in ((below, low), (">", high))
            if edge
        ]
        return f"({' || '.join(tests)} ? {_IMPOSSIBLE} : {term})" if tests else term

    def is_discrete(self, call: Call) -> bool:
        if family := FAMILIES.get(call.name.text):
            return family.discrete
        last = call.values[-1]
        if call.name.text == "Mixture" and isinstance(last, Call):
            return self.is_discrete(last)
        return call.name.text in ("ZeroInflated", "OrderedLogistic")

    def edges(self, call: Call, place: Place) -> tuple[Code | None, Code | None]:
        cut = call.truncation
        assert cut is not None
        low, high = (self._edge(call, e, place) if e else None for e in (cut.low, cut.high))
        return low, high

    def _edge(self, call: Call, written: Expression, place: Place) -> Code:
        """A bound of a truncation. Stan wants whole numbers for a count's."""
        if not self.is_discrete(call):
            return self.code(written, place)
        if not self.is_data(written) or (self.evaluator.node(written, place).value % 1).any():
            raise Refusal(
                "Stan can truncate a count only at fixed whole numbers.",
                "Change this bound, or export to PyMC.",
                place=written.span,
            )
        return self.whole(written, place)

    def log_mass(self, call: Call, low: Code | None, high: Code | None, place: Place) -> str:
        """The log probability of a value from `low` to `high`, both included."""
        call = unhalved(call)
        name, values = call.name.text, call.values
        if call.truncation:
            base = replace(call, truncation=None)
            own = self.edges(call, place)
            most, least = ("max", "min") if self.is_discrete(call) else ("fmax", "fmin")
            low = Code(f"{most}({low}, {own[0]})") if low and own[0] else low or own[0]
            high = Code(f"{least}({high}, {own[1]})") if high and own[1] else high or own[1]
            part, whole = self.log_mass(base, low, high, place), self.log_mass(base, *own, place)
            term = f"{part} - {whole}"
            return f"({low} > {high} ? {_IMPOSSIBLE} : {term})" if low and high else f"({term})"
        if name in ("Mixture", "ZeroInflated"):
            parts = [self.log_mass(v, low, high, place) for v in values[1:] if isinstance(v, Call)]
            if name == "ZeroInflated":
                parts.insert(0, f"({low} > 0 ? {_IMPOSSIBLE} : 0)" if low else "0")
            return f"log_mix({self.code(values[0], place)}, {', '.join(parts)})"
        if name == "OrderedLogistic":
            eta, cuts = self.code(values[0], place), self.cutpoints(values[1], place)
            return f"({low} == 1 ? 0 : log_inv_logit({eta.within(SUM)} - ({cuts})[{low} - 1]))"
        if name not in FAMILIES:
            raise Refusal(
                f"Stan has no tail probability for a {name}.",
                "Take it out of this truncated or censored line.",
                place=call.span,
            )
        return self._family_mass(call, low, high, place)

    def centre(self, call: Call, place: Place) -> str | None:
        """The point of symmetry of a StudentT."""
        is_student = call.name.text == "StudentT"
        return self.code(call.values[1], place).within(SUM) if is_student else None

    def _family_mass(self, call: Call, low: Code | None, high: Code | None, place: Place) -> str:
        stan, arguments = self.family(call, place, fuse=False)
        floor, ceiling = (self.code(e, place).within(SUM) if e else None for e in bounds(call))

        centre = self.centre(call, place)

        def tail(kind: str, x: str, below: str, above: str) -> str:
            if x == centre:  # where Stan's gradient of a Student tail is not a number
                return "log(0.5)"
            term = f"{stan}_{kind}({x} | {arguments})"
            term = _unless(x, ">=", ceiling, above, term)
            return _unless(x, "<" if self.is_discrete(call) else "<=", floor, below, term)

        start = low.within(SUM) if low else None
        if start and self.is_discrete(call):
            start = str(int(start) - 1) if start.isdigit() else f"{start} - 1"
        if high is None:
            return tail("lccdf", start, "0", _IMPOSSIBLE) if start else "0"
        upper = tail("lcdf", high.within(SUM), _IMPOSSIBLE, "0")
        if start is None:
            return upper
        return f"log_diff_exp({upper}, {tail('lcdf', start, _IMPOSSIBLE, '0')})"


def _unless(x: str, sign: str, edge: str | None, beyond: str, term: str) -> str:
    """`term`, or `beyond` where x is past an edge; settled here if both are plain numbers."""
    if edge is None:
        return term
    if any(text.lstrip("-")[0].isalpha() or " " in text or "(" in text for text in (x, edge)):
        return f"({x} {sign} {edge} ? {beyond} : {term})"
    compare = {"<": operator.lt, "<=": operator.le, ">=": operator.ge}[sign]
    return beyond if compare(float(x), float(edge)) else term
