import numpy as np
import pytest

from core.engines import mesh
from core.engines.density import density_of
from core.language import build_model

DATA = "x = [1, 2, 3, 4, 5]\ny = [1, 3, 2, 5, 4]\nc(a, b) ~ Normal(0, 2)\ns ~ Exponential(1)\n"


@pytest.mark.parametrize("line", ["y ~ Normal(a + b * x, s)", "y ~ Poisson(s + a * x + b)"])
@pytest.mark.parametrize("last", [1, 7, 300])
def test_working_by_axis_equals_working_by_point(line, last, monkeypatch):
    density = density_of(build_model(DATA + line), False)
    monkeypatch.setattr(density.inside, "block", 50)
    axes = [
        np.linspace(0 if low == 0 else -1, 2, n)
        for low, n in zip(density.low, (4, 5, last), strict=True)
    ]
    expected = density(np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, 3))
    for slowness in (0, np.inf):
        monkeypatch.setattr(mesh, "_NUMPY_SLOWNESS", slowness)
        found = np.full(len(expected), np.nan)
        for block, values in mesh.density_blocks(density, axes):
            found[block] = values
        np.testing.assert_allclose(found, expected, rtol=1e-10)
