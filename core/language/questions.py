"""Expressions typed after a fit, such as `p < 0.2` or `a["male"] - a["female"]`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from core import graph
from core.errors import InputError, swap
from core.fit import Quantity
from core.graph import Node
from core.language import syntax
from core.language.build import is_whole_number, result_of
from core.language.evaluator import Evaluator
from core.language.formulas import Formulas, Value
from core.language.functions import CONSTANTS, canonical_expression, is_summary
from core.language.parser import parse_expression
from core.language.places import Factor, Levels, Place
from core.language.printing import notation
from core.language.subscripts import ROW
from core.language.syntax import Call, Expression, Index, Name
from core.model import Model, Result
from core.names import Spellings
from core.wording import listed, nearest


def expression(model: Model, text: str) -> Result:
    """An expression in the model's names: a scalar, or a value for each level or each used row."""
    asker = _Asker(model)
    tree = canonical_expression(parse_expression(text, asker.results, asker.outline.spellings()))
    place = asker.place_for(tree)
    node = asker.node(tree, place)
    if place is not None and not isinstance(place, Levels):
        numbers = tuple(map(str, (place.positions + 1).tolist()))
        each = np.arange(len(numbers))
        place = Levels((Factor(ROW, numbers, is_text=False),), (each,), place, each)
    counts = {p.node: p.quantities[0].discrete for p in model.parameters}
    return result_of(text.strip(), node, place, discrete=is_whole_number(node, counts))


def expression_over(quantities: Sequence[Quantity], text: str) -> tuple[Node, dict[Node, int]]:
    """For draws with no model: a scalar node, and the column that each of its variables reads."""
    reader = _ColumnReader({quantity.name: at for at, quantity in enumerate(quantities)})
    spelt = Spellings(quantity.variable for quantity in quantities)
    tree = canonical_expression(parse_expression(text, reader.columns, spelt))
    node = reader.finite(reader.numeric(tree, None), tree, None)
    return node, {variable: reader.columns[name] for name, variable in reader.variables.items()}


class _Asker(Evaluator):
    def __init__(self, model: Model) -> None:
        assert model.scope is not None
        super().__init__(model.scope)
        self.results = {
            quantity.name: (result.node, at)
            for result in model.results
            for at, quantity in enumerate(result.quantities)
            if quantity.labels
        }

    def look_up(self, name: Name, place: Place) -> Value:
        if found := self.results.get(name.text):
            return graph.gather(found[0], graph.index(found[1]))
        return super().look_up(name, place)

    def place_for(self, tree: Expression) -> Place:
        """By level if everything in it that varies has the same levels; otherwise by row."""
        lines = [self.outline.declared[name] for name in self._whole_vectors(tree)]
        by_row = {name.text for name, _ in self.outline.per_row_names(tree)}
        if len({line.index_names for line in lines}) == 1:
            line = lines[0]
            if by_row <= {*line.index_names, *(other.name for other in lines)}:
                return self.levels_of(line)
        length = self.outline.length_of(tree)
        if length is None and lines:
            length = self.outline.lengths[lines[0]]
        return None if length is None else self.scope.used(length)

    def _whole_vectors(self, node: Expression) -> Iterator[str]:
        name = node.name if isinstance(node, Index) else node
        if isinstance(name, Name):
            line = self.outline.declared.get(name.text)
            indices = tuple(map(notation, node.indices)) if isinstance(node, Index) else None
            if line and line.indices and indices in (None, tuple(map(notation, line.indices))):
                yield name.text
        elif not is_summary(node):
            for child in syntax.children(node):
                yield from self._whole_vectors(child)

    def summary(self, call: Call) -> Node:
        [argument] = call.values
        names = {name.text for name in syntax.names_in(argument)}
        if self.outline.is_data(argument) and names.isdisjoint(self.results):
            return super().summary(call)
        place = self.place_for(argument)
        if place is None:
            raise InputError(
                f"{call.name.text} runs over levels or rows, and this is one number in each draw.",
                f"Ask for {notation(argument)} itself: its summary has the {call.name.text}.",
                place=call.span,
            )
        node, count = self.numeric(argument, place), place.dim.count
        if call.name.text in ("min", "max"):
            return _extreme(node, graph.minimum if call.name.text == "min" else graph.maximum)
        whole = graph.total(node, place.dim)
        if call.name.text == "sd":
            squares = graph.total(graph.square(node - whole / count), place.dim)
            return graph.sqrt(squares / (count - 1))
        return whole if call.name.text == "sum" else whole / count


def _extreme(node: Node, choose: graph.nodes.Op) -> Node:
    """Fold a vector in half until one element is left."""
    while node.size > 1:
        half = graph.Dim("half", (node.size + 1) // 2)
        first = np.arange(half.size)
        node = choose(
            *(graph.gather(node, graph.index(p, half)) for p in (first, node.size - 1 - first))
        )
    return graph.gather(node, graph.index(0))


class _ColumnReader(Formulas):
    def __init__(self, columns: dict[str, int]) -> None:
        super().__init__()
        self.columns = columns
        self.variables: dict[str, Node] = {}

    def named(self, name: Name, place: Place) -> Value:
        if name.text in self.columns:
            return self.variables.setdefault(name.text, graph.variable(name.text))
        if name.text in CONSTANTS:
            return graph.data(CONSTANTS[name.text])
        cause = f"These draws have no {name.text}."
        if near := nearest(name.text, self.columns):
            raise swap(name.span, near, cause, f"Did you mean {near}?")
        raise InputError(cause, f"They hold {listed(list(self.columns))}.", place=name.span)

    def indexed(self, index: Index, place: Place) -> Value:
        labels = (p.text if isinstance(p, syntax.Label) else notation(p) for p in index.indices)
        return self.named(Name(f"{index.name.text}[{','.join(labels)}]", index.span), place)

    def summary(self, call: Call) -> Node:
        raise InputError(
            f"{call.name.text} needs a model and its data, and these draws came without them.",
            "Write the sum out, term by term.",
            place=call.span,
        )

    def lagged(self, call: Call, place: Place) -> Value:
        return self.summary(call)
