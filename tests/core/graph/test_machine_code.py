import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from llvmlite import binding as llvm

from core.graph import (
    Dim,
    bounds,
    data,
    evaluate,
    exp,
    gather,
    gradient,
    index,
    log,
    log1p,
    operations,
    scatter,
    stack,
    total,
    variable,
    where,
)
from core.graph.compile import Compiled
from core.graph.machine import routines
from core.graph.nodes import Op
from core.graph.vectors import matvec

ELEMENTWISE = [op for op in vars(operations).values() if isinstance(op, Op) and op.partials]
EDGES = [np.nan, np.inf, -np.inf, 0, -0.0, -1, 5e-324, 1e-310, 1, 709.7, 709.9, -745, -746, -720]


def agrees(inputs, output, point):
    """Machine code equals NumPy, and the gradient equals finite differences."""
    outputs = [output, *gradient(output, inputs)]
    compiled, point = Compiled(inputs, outputs), np.asarray(point, float)
    parts = np.split(point[None], np.cumsum([node.size for node in inputs])[:-1], axis=1)
    expected = np.hstack(evaluate(outputs, dict(zip(inputs, parts, strict=True))))
    np.testing.assert_allclose(compiled([point]), expected, 1e-9, 1e-10)
    steps = 1e-6 * np.eye(len(point))
    differences = (compiled(point + steps) - compiled(point - steps))[:, 0] / 2e-6
    np.testing.assert_allclose(expected[0, 1:], differences, 1e-5, 1e-5)


@pytest.mark.parametrize("op", ELEMENTWISE, ids=lambda op: op.name)
@pytest.mark.parametrize("dim", [None, Dim("rows", 5)], ids=["scalar", "vector"])
def test_each_operation(op, dim):
    inputs = [variable("x", dim) for _ in range(op.partials.__code__.co_argcount - 1)]
    point = np.random.default_rng(0).uniform(0.2, 0.9, sum(node.size for node in inputs))
    agrees(inputs, total(op(*inputs)), point)


@pytest.mark.parametrize("op", [exp, log, log1p], ids=lambda op: op.name)
def test_functions_on_vectors_are_right_to_the_last_bits_and_at_the_edges(op):
    rng = np.random.default_rng(1)
    wide = np.exp(rng.uniform(-740, 709, 3000)) * rng.choice([-1, 1], 3000)
    x = np.concatenate([EDGES, wide, rng.uniform(-750, 720, 3000), rng.normal(1, 0.3, 3000)])
    node = variable("x", Dim("values", len(x)))
    with np.errstate(all="ignore"):
        expected = op.numpy(x)
    np.testing.assert_allclose(Compiled([node], [op(node)])([x])[0], expected, 5e-16, 5e-324)


@pytest.mark.parametrize(
    "x", [[1e150] * 9, [np.inf, 1], [np.nan, 1], [0, 0], [1e-3] * 5000, [0.999] * 960]
)
def test_a_sum_of_logs_taken_as_a_product_neither_overflows_nor_hides_a_nan(x):
    node = variable("x", Dim("values", len(x)))
    result = Compiled([node], [total(log(1 + node**2))])([x]).item()
    expected = np.log1p(np.square(x)).sum()
    assert result == pytest.approx(expected) if np.isfinite(expected) else not np.isfinite(result)


@given(st.integers(0, 11), st.integers(1, 6), st.integers(0, 2**16))
def test_moves_between_dims_at_any_size(rows, levels, seed):
    rng, by_row, by_level = np.random.default_rng(seed), Dim("rows", rows), Dim("levels", levels)
    a, b, c = variable("a", by_level), variable("b"), variable("c", by_row)
    level = index(rng.integers(levels, size=rows), by_row)
    pair = stack([b, gather(a, index(levels - 1))], Dim("pair", 2))
    line = gather(exp(a), level) * c + matvec(rng.normal(size=(rows, 2)), pair, by_row)
    output = total(operations.softplus(line - total(a))) + total(
        scatter(line, level, by_level) ** 2
    )
    agrees([a, b, c], output, rng.normal(0, 0.5, levels + 1 + rows))


@pytest.mark.parametrize("rows", [960, 961, 1440, 1443])
def test_long_vectors_are_taken_in_blocks_with_the_same_results(rows):
    rng, by_row, by_level = np.random.default_rng(rows), Dim("rows", rows), Dim("levels", 970)
    a, b, c = variable("a", by_level), variable("b"), variable("c", by_row)
    line = gather(exp(a), index(rng.integers(970, size=rows), by_row)) * c + b
    shuffled = gather(line, index(rng.permutation(rows), by_row))
    output = total(operations.softplus(line - total(a * a)) * shuffled) + total(log(1 + exp(line)))
    outputs = [output, line, *gradient(output, [a, b, c])]
    values = {node: rng.normal(0, 0.03, (2, node.size)) for node in (a, b, c)}
    found = Compiled([a, b, c], outputs)(np.hstack([*values.values()]))
    np.testing.assert_allclose(found, np.hstack(evaluate(outputs, values)), 1e-10, 1e-12)


def test_the_branch_not_taken_does_not_reach_the_gradient():
    p, rows = variable("p"), Dim("rows", 3)
    x = data([2, 0, -1], rows)
    agrees([p], total(where(x > 0, log(p * x), 0)), [0.5])


def test_links_keep_their_tails():
    x = variable("x")
    outputs = [log(operations.inv_logit(x)), operations.log1m(operations.inv_logit(-x))]
    np.testing.assert_allclose(Compiled([x], outputs)([[-2000]]), -2000)


def test_other_numbers_and_row_counts_compile_nothing():
    def compiled(scale, count):
        b = variable("b")
        return Compiled([b], [total(exp(b * data(np.ones(count), Dim("r", count)) * data(scale)))])

    first, second = compiled(0.5, 3), compiled(0.25, 9)
    assert first.code is second.code
    assert (first([[4.0]]).item(), second([[4.0]]).item()) == pytest.approx((3 * np.e**2, 9 * np.e))


def test_an_index_outside_its_vector_is_refused():
    with pytest.raises(ValueError, match="outside"):
        gather(variable("a", Dim("levels", 3)), index([0, 3], Dim("rows", 2)))


def test_a_very_long_chain_needs_no_recursion():
    x = node = variable("x")
    for _ in range(3000):
        node = node + x
    assert evaluate(gradient(node, [x]), {x: np.ones((1, 1))})[0].item() == 3001


def vector_instructions(text):
    features = llvm.get_host_cpu_features().flatten()
    machine = llvm.Target.from_default_triple().create_target_machine(
        llvm.get_host_cpu_name(), features, opt=1
    )
    assembly = machine.emit_assembly(llvm.parse_assembly(text))
    return len(re.findall(r"(mul|add|div|fma\w+)pd|\.2d", assembly))


def test_a_logistic_likelihood_is_vector_code_with_no_call_for_each_row():
    b, rows = variable("b"), Dim("rows", 1000)
    output = total(operations.softplus(b * data(np.linspace(-1, 1, 1000), rows)))
    text = Compiled([b], [output, *gradient(output, [b])]).text
    assert vector_instructions(text) >= 4
    assert "extractelement" not in text
    assert vector_instructions(routines.library()) > 100


@pytest.mark.parametrize("op", [operations.lgamma, operations.digamma], ids=lambda op: op.name)
def test_gamma_functions_on_vectors_are_scipys(op):
    rng = np.random.default_rng(2)
    x = np.concatenate([EDGES, np.exp(rng.uniform(-740, 700, 2000)), rng.uniform(-5, 30, 4000)])
    node = variable("x", Dim("values", len(x)))
    np.testing.assert_allclose(Compiled([node], [op(node)])([x])[0], op.numpy(x), 2e-15, 2e-14)


@pytest.mark.parametrize("size", range(40))
def test_sums_leave_out_what_lies_past_the_end(size):
    x, after = variable("x", Dim("rows", size)), variable("after", Dim("others", 4))
    values = np.arange(1.0, size + 1)
    compiled = Compiled([x, after], [total(x), total(x * x), total(log(1 + x * x))])
    expected = [values.sum(), values @ values, np.log1p(values**2).sum()]
    np.testing.assert_allclose(compiled([[*values, *[np.nan] * 4]])[0], expected, atol=1e-13)


@given(
    st.lists(st.sampled_from([op for op in ELEMENTWISE if op.bounds]), min_size=1, max_size=5),
    st.randoms(use_true_random=False),
)
def test_bounds_hold_every_value(ops, random):
    x, y = variable("x", within=(-2, 3)), variable("y", within=(0.5, 4))
    nodes = [x, y]
    for op in ops:
        nodes.append(op(*random.choices(nodes, k=op.partials.__code__.co_argcount - 1)))
    mesh = np.meshgrid(np.linspace(-2, 3, 11), np.linspace(0.5, 4, 8))
    [values] = evaluate([nodes[-1]], {x: mesh[0].reshape(-1, 1), y: mesh[1].reshape(-1, 1)})
    values, (low, high) = values[np.isfinite(values)], bounds(nodes[-1])
    slack = 1e-12 * (1 + np.abs(values))
    assert np.all((low - slack <= values) & (values <= high + slack))


def test_a_dose_of_zero_leaves_a_curves_gradient_finite():
    half, hill, dose = variable("half"), variable("hill"), data([0, 1, 5], Dim("rows", 3))
    rising, falling = (dose / half) ** hill, (half / dose) ** hill
    curves = rising / (1 + rising) + 1 / (1 + falling) + operations.sqrt(half * dose)
    agrees([half, hill], total(curves), [2, 0.7])
