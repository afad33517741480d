"""What the readers of draws share: Stan's names for statistics, and one Fit from several files."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from core import limits
from core.data.cells import quoted
from core.errors import InputError, Refusal
from core.fit import Array, Chain, Fit

STAN_STATS = {
    "lp__": "lp",
    "accept_stat__": "acceptance_rate",
    "stepsize__": "step_size",
    "treedepth__": "tree_depth",
    "n_leapfrog__": "n_steps",
    "divergent__": "diverging",
    "energy__": "energy",
}
COUNTS = ("diverging", "tree_depth", "n_steps")


def sound_stats(stats: Mapping[str, Array]) -> dict[str, Array]:
    """Without any count that is not one."""
    return {
        name: values
        for name, values in stats.items()
        if name not in COUNTS or bool(((values >= 0) & (values < 2**31)).all())
    }


def check_chain_count(count: int, place: str) -> None:
    if count > limits.CHAINS_READ:
        raise Refusal(
            f"There are {count:,} chains, and the limit is {limits.CHAINS_READ:,}.",
            "Check that the chains and the iterations have not changed places.",
            place=place,
        )


def with_counts_marked(fit: Fit) -> Fit:
    """Text does not say which quantities are discrete, but whole numbers throughout do."""
    whole = np.all([(c.draws == np.rint(c.draws)).all(axis=0) for c in fit.chains], axis=0)
    marked = zip(fit.quantities, whole.tolist(), strict=True)
    return replace(fit, quantities=tuple(replace(q, discrete=is_whole) for q, is_whole in marked))


def combine(files: Sequence[tuple[str, Fit]]) -> Fit:
    first_name, first = files[0]
    chains: list[Chain] = []
    for name, fit in files:
        if not fit.quantities or not fit.total_draws:
            raise InputError(
                "The file holds no draws of any parameter.",
                "If a sampler is still writing it, wait until its warm-up is over.",
                place=name,
            )
        if odd := sorted(set(fit.names) ^ set(first.names)):
            raise InputError(
                f"This file and {first_name} are not chains of one model: only one of them has "
                f"{quoted(odd[0])}.",
                "Open the files of one run together.",
                place=name,
            )
        order = [fit.columns[column] for column in first.names]
        chains += fit.chains if fit.names == first.names else _reordered(fit.chains, order)
    check_chain_count(len(chains), first_name)
    continuous = {q.name for _, fit in files for q in fit.quantities if not q.discrete}
    return replace(
        first,
        quantities=tuple(
            replace(quantity, discrete=False) if quantity.name in continuous else quantity
            for quantity in first.quantities
        ),
        chains=tuple(chains),
        settings=replace(first.settings, chains=len(chains)),
        notes=tuple(dict.fromkeys(note for _, fit in files for note in fit.notes)),
        problems=(*(problem for _, fit in files for problem in fit.problems), *_copies(chains)),
    )


def _reordered(chains: Sequence[Chain], order: list[int]) -> list[Chain]:
    return [
        replace(
            chain,
            draws=chain.draws[:, order],
            warmup=chain.warmup[:, order] if len(chain.warmup) else chain.warmup,
        )
        for chain in chains
    ]


def _copies(chains: Sequence[Chain]) -> list[str]:
    """Copies of one chain would agree perfectly, and pass for evidence."""
    moving = [
        (number, chain.draws[:1_000, :20].tobytes())
        for number, chain in enumerate(chains, 1)
        if len(chain.draws) >= 20 and (chain.draws[:20, :20] != chain.draws[0, :20]).any()
    ]
    for (one, draws), (other, same) in combinations(moving, 2):
        if draws == same:
            return [
                f"Chains {one} and {other} are copies of each other, so their agreement means "
                "nothing. Open each file once, and give each chain its own seed."
            ]
    return []
