"""Centred or non-centred form, chosen for every level of every group.

Write a level as mean + scale * u. If the rest of the model pulls on it like a Gaussian, then u has
a known mean and spread given the group's mean and scale, and the sampler moves in u standardised by
those. With no pull this is the non-centred form; under a strong one it is the centred form. The
change of variables is exact for any tuning, and the tuning is an input, so a choice compiles
nothing.
"""

from __future__ import annotations

from dataclasses import dataclass

from core.distributions import FAMILIES, Distribution, Joint, MVNormal, Standard
from core.distributions.base import guarded
from core.distributions.matrices import Matrix, cholesky, dot, solve_lower
from core.graph import Dim, Node, add_all, exp, literal, log, square, variable
from core.graph.operations import sealed, sqrt

MOST_MEMBERS = 4  # separate priors over one column are blended together up to this many


@dataclass(frozen=True)
class Shifted:
    """A prior as standard variables, shifted by `means` and stretched by a triangular `factor`."""

    means: list[Node]
    factor: Matrix
    standards: list[Distribution]
    conditions: list[Node]
    on_log_scale: bool = False

    @classmethod
    def of(cls, prior: Distribution | Joint) -> Shifted | None:
        """None unless the prior has this form and its scale is unknown."""
        normal: Distribution = FAMILIES["Normal"](0, 1)
        if isinstance(prior, MVNormal):
            return cls(
                [*prior.means], prior.factor(), [normal] * len(prior.means), prior.conditions()
            )
        if not (isinstance(prior, Standard) and prior.location and prior.scale):
            return None
        if prior.scale.is_data:
            return None
        family = prior.family
        unit = {family.location: literal(0), family.scale: literal(1)}
        pairs = zip(family.arguments, prior.arguments, strict=True)
        standard = family(*(unit.get(argument.name, node) for argument, node in pairs))
        conditions = prior.conditions()
        return cls([prior.location], [[prior.scale]], [standard], conditions, family.on_log_scale)


class Group:
    """One or more priors over the same levels, and the coordinates that stand in for them."""

    def __init__(self, priors: list[Shifted], dim: Dim | None, sharpness: Node) -> None:
        """The pull grows with the square of `sharpness`: one over the data's sd, or just 1."""
        self.sharpness = sharpness
        means = [mean for prior in priors for mean in prior.means]
        count = len(means)
        self.free = [variable("free", dim) for _ in means]
        self.tuning = [[variable("tuning", dim) for _ in range(i + 2)] for i in range(count)]
        roots = [[sharpness * entry for entry in row[1:]] for row in self.tuning]
        factor = _block_diagonal([prior.factor for prior in priors])
        factor_columns = _columns(factor)
        root_columns = _columns([dict(enumerate(row)) for row in roots])
        # The pull is linear - root root' x. In terms of u, its precision is weights' weights.
        weights = [[_dot(r, f) for r in root_columns] for f in factor_columns]
        at_mean = [_dot(column, dict(enumerate(means))) for column in root_columns]
        pull = {
            i: square(sharpness) * self.tuning[i][0] - dot(roots[i], at_mean) for i in range(count)
        }
        # Factored from the last member back, so that each depends only on the earlier ones.
        backwards = weights[::-1]
        lower = cholesky(
            [
                [*(dot(a, b) for b in backwards[:i]), 1 + add_all([square(w) for w in a])]
                for i, a in enumerate(backwards)
            ]
        )
        centre = solve_lower(lower, [_dot(column, pull) for column in factor_columns[::-1]])
        flipped = [[lower[-1 - j][count - 1 - i] for j in range(i + 1)] for i in range(count)]
        standards = solve_lower(
            flipped, [c + z for c, z in zip(centre[::-1], self.free, strict=True)]
        )
        self.shifted = [
            sealed(mean + _dot(row, dict(enumerate(standards))))
            for mean, row in zip(means, factor, strict=True)
        ]
        self.values: list[Node] = []
        terms = [_minus_log(row[-1]) for row in lower]
        for prior in priors:
            for standard in prior.standards:
                u, x = standards[len(self.values)], self.shifted[len(self.values)]
                self.values.append(exp(x) if prior.on_log_scale else x)
                terms.append(
                    standard.log_density(exp(u)) + u
                    if prior.on_log_scale
                    else standard.log_density(u)
                )
        self.log_density = guarded(add_all(terms), [c for p in priors for c in p.conditions])


Sparse = dict[int, Node]


def _block_diagonal(blocks: list[Matrix]) -> list[Sparse]:
    rows: list[Sparse] = []
    for block in blocks:
        start = len(rows)
        rows += [dict(enumerate(row, start)) for row in block]
    return rows


def _columns(rows: list[Sparse]) -> list[Sparse]:
    columns: list[Sparse] = [{} for _ in rows]
    for i, row in enumerate(rows):
        for j, entry in row.items():
            columns[j][i] = entry
    return columns


def _dot(a: Sparse, b: Sparse) -> Node:
    return add_all([entry * b[k] for k, entry in a.items() if k in b])


def _minus_log(pivot: Node) -> Node:
    return -0.5 * log(pivot.args[0]) if pivot.op is sqrt else -log(pivot)
