"""Split a log density into terms, each a scalar times data times factors that vary."""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import dataclass

import numpy as np

from core.graph.nodes import Dim, Node, is_data, literal, walk
from core.graph.operations import add, divide, multiply, negate, require, subtract, times, where
from core.graph.rewrites.rows import at_rows, row_inputs
from core.graph.vectors import total

ONE = literal(1)


@dataclass(frozen=True)
class Product:
    scalar: Node  # the same on every row
    weight: Node  # data
    factors: tuple[Node, ...]  # vectors that depend on a variable
    masked: bool = False  # a zero weight hides a factor that is infinite or NaN

    @classmethod
    def of(cls, node: Node, scalar: Node = ONE, weight: Node = ONE) -> Product:
        factors: list[Node] = []
        masked, pending = False, [node]
        while pending:
            node = pending.pop()
            if node.is_data:
                if node.dim is None:
                    scalar = node * scalar
                else:
                    weight = weight * node
            elif node.dim is None:
                scalar = scalar * node
            elif node.op is negate:
                scalar = -scalar
                pending.append(node.args[0])
            elif node.op is multiply and len(factors) + len(pending) < 16:
                pending += node.args[::-1]
            elif node.op is times and node.args[0].is_data and node.args[0].dim:
                masked = True
                pending += node.args[::-1]
            elif node.op is divide and (node.args[1].is_data or node.args[1].dim is None):
                pending += [1 / node.args[1], node.args[0]]
            else:
                factors.append(node)
        return cls(scalar, weight, tuple(factors), masked)

    @property
    def varying(self) -> Node:
        return math.prod(self.factors, start=ONE)


class Terms:
    def __init__(self) -> None:
        self.scalars: list[Node] = []
        self.by_dim: dict[Dim, list[Product]] = {}
        self.conditions: dict[Node, None] = {}  # scalars that must all hold

    def add(self, density: Node, dim: Dim | None) -> None:
        if dim and not dim.size:
            return
        # A sum with two users, such as a linear predictor, is worked out anyway: leave it whole.
        users = Counter(arg for node in walk([density], is_data) for arg in node.args)
        pending = [(ONE, density)]
        while pending:
            scale, node = pending.pop()
            op, args = node.op, node.args
            if node.is_data or users[node] > 1:
                self._add_product(Product.of(node, scale), dim)
            elif op is require and scale is ONE:
                self._add_condition(args[0], dim)
                pending.append((scale, args[1]))
            elif op is add or op is subtract:
                pending += [(scale if op is add else -scale, args[1]), (scale, args[0])]
            elif op is where and args[0].is_data and args[0].dim and self._split(node, scale):
                pass
            elif op is times and args[0].is_data and args[0].dim and args[1].dim is None:
                weight = args[0]
                if np.all(weight.value >= 0):  # or weights could cancel and hide an infinity
                    self.scalars.append(scale * times(total(weight), args[1]))
                else:
                    self.scalars.append(scale * total(node))
            else:
                product = Product.of(node, scale)
                inner = product.varying
                if product.weight is ONE and inner is not node and inner.op in (add, subtract):
                    pending.append((product.scalar, inner))
                else:
                    self._add_product(product, dim)

    def _add_product(self, product: Product, dim: Dim | None) -> None:
        if product.factors and dim:
            self.by_dim.setdefault(dim, []).append(product)
        else:
            weight = total(product.weight, dim)
            self.scalars.append((times if product.masked else multiply)(weight, product.scalar))

    def _add_condition(self, condition: Node, dim: Dim | None) -> None:
        if condition.dim is None:
            self.conditions[condition] = None
        else:
            self._add_product(Product.of(require(condition, 0)), dim)

    def _split(self, choice: Node, scale: Node) -> bool:
        """Give each side of a choice made by data its own rows, as with censoring."""
        condition, yes, no = choice.args
        dim = condition.dim
        if dim is None or scale is not ONE or row_inputs([choice], dim) is None:
            return False
        for branch, taken in ((yes, condition.value != 0), (no, condition.value == 0)):
            rows = np.flatnonzero(taken)
            part = Dim(dim.name, len(rows))
            self.add(at_rows([branch], dim, rows, part)[0], part)
        return True
