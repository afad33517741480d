"""Model text and a table to a Model."""

from __future__ import annotations

import math
import time

import numpy as np

from core import graph, limits
from core.cancel import checkpoint
from core.data.table import Table
from core.distributions import LKJ, Argument, Distribution, Joint, Ordered, correlation_pairs
from core.errors import Edit, InputError, Refusal, Span
from core.fit import Quantity
from core.graph import Node
from core.graph.intervals import TINY
from core.graph.operations import STEPS
from core.language import outcomes, syntax
from core.language.distributions import Binder
from core.language.evaluator import Evaluator
from core.language.grouping import identifier_warning
from core.language.lines import Line
from core.language.outline import Outline
from core.language.parser import parse
from core.language.places import Levels
from core.language.scope import Scope
from core.language.selection import choose_rows
from core.language.syntax import Call, Name
from core.model import Likelihood, Model, Prior, Result

_KEEP_WHOLE = ("add", "subtract", "multiply", "negate", "minimum", "maximum", "where", "gather")


def build_model(text: str, table: Table | None = None) -> Model:
    """Raises InputError, with a place in the text, for any mistake in the model or its data."""
    started = time.perf_counter()
    program = parse(text, table.names if table is not None else ())
    if not any(isinstance(statement, syntax.Draw) for statement in program.statements):
        raise InputError(
            "The model has no line with ~.",
            "Write one, such as p ~ Uniform(0, 1).",
            place=program.statements[0].span if program.statements else Span(0, 0, 1, 1),
        )
    scope = Scope(Outline(program, table), table)
    rows = choose_rows(scope)
    builder = _Builder(scope)
    for line in sorted(scope.outline.order, key=lambda line: line.role != "data"):
        checkpoint()
        builder.declare(line)
    likelihoods = builder.likelihoods()
    builder.check_the_rest()
    lines = scope.outline.lines
    return Model(
        text,
        table,
        tuple(builder.priors),
        likelihoods,
        tuple(result for line in lines for result in builder.results.get(line, ())),
        tuple(
            sorted(builder.warnings, key=lambda warning: warning.span.start if warning.span else 0)
        ),
        time.perf_counter() - started,
        lines=tuple(builder.truncated.get(line, line) for line in lines),
        rows=rows,
        scope=scope,
    )


def result_of(
    name: str, node: Node, levels: Levels | None, *, discrete: bool = False, parameter: bool = False
) -> Result:
    # A bound within a hair of zero stands for "above zero".
    low, high = (0.0 if abs(edge) <= TINY * 1e20 else float(edge) for edge in graph.bounds(node))
    if levels and node.dim is None:
        node = node + graph.data(np.zeros(levels.dim.size), levels.dim)
    if low == high and not parameter:
        low, high = -math.inf, math.inf
    dims = levels.names if levels else ()
    each = levels.labels if levels else [()]
    quantities = [Quantity(name, labels, dims, low, high, discrete, parameter) for labels in each]
    return Result(name, node, tuple(quantities))


def prior_of(evaluator: Evaluator, line: Line, levels: Levels | None) -> Prior:
    """New variables for a line's parameters: scalars, or one for each of `levels`."""
    binder = Binder(evaluator, line, levels)
    call = line.distribution
    distribution: Distribution | Joint = (
        binder.multivariate(call) if call.name.text == "MVNormal" else binder.distribution(call)
    )
    dim, within = levels.dim if levels else None, distribution.limits()
    parameters = tuple(
        result_of(
            name.text,
            graph.variable(name.text, dim, within),
            levels,
            discrete=distribution.discrete,
            parameter=True,
        )
        for name in line.names
    )
    return Prior(parameters, distribution, line.span, line)


class _Builder:
    def __init__(self, scope: Scope) -> None:
        self.scope, self.outline = scope, scope.outline
        self.evaluator = Evaluator(scope)
        self.priors: list[Prior] = []
        self.results: dict[Line, tuple[Result, ...]] = {}
        self.truncated: dict[Line, Line] = {}
        self.warnings = list(self.outline.warnings)
        self.whole: dict[Node, bool] = {}
        self.counted = 0
        self._checked: set[Levels] = set()

    def declare(self, line: Line) -> None:
        if line.role != "parameter" and not line.indices and (line.per_row or line.role == "data"):
            return
        levels = self._levels(line)
        if line.role == "parameter":
            self._parameter(line, levels)
            return
        evaluator = self.evaluator
        if levels:
            value = evaluator.settled(lambda: evaluator.defined(line, levels))
        else:
            value = evaluator.value(line.names[0], None)
        node = evaluator.finite(evaluator.as_node(value, line.value, levels), line.value, levels)
        discrete = not line.function and is_whole_number(node, self.whole)
        result = result_of(line.name, node, levels, discrete=discrete)
        if levels:
            self.scope.nodes[line.name] = result.node
        if line.role == "definition":
            self.results[line] = (result,)

    def _levels(self, line: Line) -> Levels | None:
        levels = self.evaluator.levels_of(line) if line.indices else None
        if levels and levels not in self._checked:
            self._checked.add(levels)
            warning = identifier_warning(levels, line.indices[0])
            if warning and not self._scatter_is_known():
                self.warnings.append(warning)
        self.counted += len(line.names) * (levels.dim.size if levels else 1)
        if self.counted > limits.PARAMETERS:
            raise Refusal(
                f"This line takes the model past the limit of {limits.PARAMETERS:,} results.",
                "Use fewer levels, or fewer names for each level.",
                place=line.span,
            )
        return levels

    def _scatter_is_known(self) -> bool:
        """Then a level for each row can be told from noise: tanks of tadpoles, or studies."""

        def is_known(call: Call) -> bool:
            match call.name.text, call.values:
                case "Binomial", (syntax.Number(value=1), _):
                    return False
                case "Normal", (_, sd):
                    names = {name.text for name in syntax.names_in(sd)}
                    return bool(names) and names.isdisjoint(self.outline.varying)
            return call.name.text in ("Binomial", "Poisson")

        return all(is_known(line.distribution) for line in self.outline.with_role("observed"))

    def _parameter(self, line: Line, levels: Levels | None) -> None:
        if line.distribution.name.text in ("LKJ", "Ordered"):
            prior = self._several(line)
        else:
            prior = prior_of(self.evaluator, line, levels)
            is_plain = isinstance(prior.distribution, Distribution)
            if (
                is_plain
                and line.name in self.outline.positive
                and prior.distribution.limits()[0] < 0
            ):
                self.truncated[line] = line.kept_positive()
                prior = self._kept_positive(line, levels, prior)
            self.scope.nodes.update((result.name, result.node) for result in prior.parameters)
            if prior.distribution.discrete:
                _check_countable(line, prior)
                self.whole[prior.parameters[0].node] = True
        self.priors.append(prior)
        self.results[line] = prior.parameters

    def _kept_positive(self, line: Line, levels: Levels | None, prior: Prior) -> Prior:
        if prior.distribution.limits()[1] <= 0:
            raise InputError(
                f"{line.name} is used where it must be positive, and this prior never lets it be.",
                "Give it a prior such as Exponential(1).",
                place=line.value.span,
            )
        return prior_of(self.evaluator, self.truncated[line], levels)

    def _several(self, line: Line) -> Prior:
        """Cutpoints or correlations, whose number comes from the line that uses them."""
        call, binder = line.distribution, Binder(self.evaluator, line, None)
        kind, [argument] = call.name.text, call.values
        user = self._user(line, "MVNormal" if kind == "LKJ" else "OrderedLogistic")
        joint: Joint
        if kind == "LKJ":
            size = len(user.names)
            pairs = correlation_pairs(min(size, limits.CORRELATED_EFFECTS))
            labels: list[tuple[str, ...]] = [(f"{i + 1}", f"{j + 1}") for i, j in pairs]
            joint = LKJ(binder.argument(argument, Argument("eta", "positive", 2), kind), size)
            dims: tuple[str, ...] = (f"{line.name}_row", f"{line.name}_column")
        else:
            count = len(outcomes.outcome_levels(self.evaluator, user).labels) - 1
            if count > limits.CUTPOINTS:
                raise Refusal(
                    f"{user.name} has {count + 1:,} levels, and an ordered outcome can have "
                    f"{limits.CUTPOINTS + 1}.",
                    "Treat it as a measurement or a count, or merge some levels.",
                    place=user.names[0].span,
                )
            assert isinstance(argument, Call)
            if (each := binder.distribution(argument)).discrete:
                raise InputError(
                    "Cutpoints are not counts.", "Use a prior such as Normal.", place=argument.span
                )
            labels, dims = [(f"{k + 1}",) for k in range(count)], ("cutpoint",)
            joint = Ordered(each, count)
        quantities = [Quantity(line.name, label, dims, *joint.limits()) for label in labels]
        results = tuple(
            Result(q.name, graph.variable(q.name, None, joint.limits()), (q,)) for q in quantities
        )
        self.scope.elements[line.name] = {r.quantities[0].labels: r.node for r in results}
        return Prior(results, joint, line.span, line)

    def _user(self, line: Line, kind: str) -> Line:
        own = line.distribution
        if line.indices or own.truncation:
            raise InputError(
                f"{own.name.text} takes no index and no truncation: its size is found for it.",
                f"Write {line.name} ~ {own.name.text}(...).",
                place=line.span,
            )
        users = [
            other
            for other in self.outline.with_role("parameter" if kind == "MVNormal" else "observed")
            if other.distribution.name.text == kind
            and isinstance(last := other.distribution.values[-1], Name)
            and last.text == line.name
        ]
        if not users:
            raise InputError(
                f"{line.name} takes its size from the {kind} that uses it, and there is none.",
                f"Make {line.name} the last argument of one, or remove this line.",
                place=line.names[0].span,
            )
        for other in users:
            if len(other.names) != len(users[0].names):
                raise InputError(
                    f"{line.name} is also used on line {users[0].span.line}, at another size.",
                    "Give this line a correlation matrix of its own.",
                    place=other.span,
                )
        return users[0]

    def likelihoods(self) -> tuple[Likelihood, ...]:
        found: list[Likelihood] = []
        for line in self.outline.with_role("observed"):
            checkpoint()
            length = self.outline.lengths.get(line)
            rows = outcomes.rows_of(
                self.evaluator, line, self.scope.used(length) if length else None
            )
            if line.condition and (rows is None or not rows.dim.size):
                raise InputError(
                    "No row passes this test." if rows else f"{line.name} has no rows to choose.",
                    "Change the test, or remove it.",
                    place=line.condition.span,
                )
            likelihood = outcomes.likelihood_of(self.evaluator, line, rows)
            if not likelihood.distribution.proper:
                raise InputError(
                    "An improper distribution cannot describe data.",
                    "Use it only as a prior.",
                    place=line.value.span,
                )
            outcomes.check_possible(likelihood, rows)
            for other in found:
                if other.name == line.name:
                    _check_apart(other, likelihood)
            if line.function == "sqrt" and not likelihood.observed.value.all():
                self.warnings.append(_root_of_zero(line))
            found.append(likelihood)
        return tuple(found)

    def check_the_rest(self) -> None:
        """Lines that nothing uses may hold mistakes too."""
        evaluator = self.evaluator
        done = {name for name, _ in evaluator.known}
        for line in self.outline.with_role("levels"):
            evaluator.factor(line.names[0], self.scope.used(self.outline.lengths[line]))
        evaluator.lenient = True
        for line in self.outline.order:
            if line.role != "parameter" and not line.indices and line.name not in done:
                length = self.outline.lengths.get(line)
                evaluator.value(line.names[0], self.scope.used(length) if length else None)


def is_whole_number(node: Node, known: dict[Node, bool]) -> bool:
    """Whether a value can only be a whole number, as a comparison or a sum of counts is.

    `known` starts with the count parameters, and keeps what is learnt on the way.
    """

    def is_leaf(part: Node) -> bool:
        return part in known or part.is_data or part.op.name not in _KEEP_WHOLE

    for part in graph.walk([node], is_leaf):
        if not is_leaf(part):
            known[part] = all(known[arg] for arg in part.args)
        elif part not in known:
            is_test = part.op in STEPS
            known[part] = (
                bool(np.all(np.floor(part.value) == part.value)) if part.is_data else is_test
            )
    return known[node]


def _check_countable(line: Line, prior: Prior) -> None:
    low, high = prior.distribution.limits()
    if math.isfinite(low) and math.isfinite(high):
        return
    end, cut = line.value.span.end, line.distribution.truncation
    guess = 100
    if isinstance(prior.distribution, Distribution) and (mean := prior.distribution.mean()):
        typical = graph.bounds(mean)[1]
        guess = max(guess, int(float(f"{10 * typical:.0e}"))) if abs(typical) < 1e9 else guess
    raise Refusal(
        f"{line.name} is not data, so it is a count parameter, and it has no "
        f"{'upper' if math.isinf(high) else 'lower'} bound.",
        f"If it is observed, give its value or load its table. Otherwise add T[, high], "
        f"such as T[, {guess}].",
        place=line.value.span,
        edits=(Edit(end, end, f" T[, {guess}]"),) if cut is None and math.isfinite(low) else (),
    )


def _check_apart(earlier: Likelihood, later: Likelihood) -> None:
    shared = np.intersect1d(earlier.rows, later.rows, assume_unique=True)
    if len(shared):
        on = f" on row {shared[0] + 1:,}" if later.observed.dim else ""
        raise InputError(
            f"{later.name} already has a distribution{on}, from line {earlier.span.line}.",
            "Remove one of the two, or end each with an if that picks different rows.",
            place=later.span,
        )


def _root_of_zero(line: Line) -> InputError:
    return InputError(
        f"{line.name} has zeros, where a model of its root has no density on its own scale.",
        f"The fit is sound, but compare it only with other models of sqrt({line.name}).",
        place=line.names[0].span,
    )
