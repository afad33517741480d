from threading import Event

import numpy as np
import pytest

from core.cancel import Cancelled, stopped_by
from core.engines.density import density_of
from core.engines.stoppable import stoppable
from core.graph import gradient
from core.graph.compile import Compiled
from core.language import build_model

DATA = "x = [1, 2, 3, 4]; y = [1, 3, 2, 3]; g = [1, 2, 2, 1]; s ~ Exponential(1); b ~ Normal(0, 1)"


@pytest.mark.parametrize(
    "lines",
    [
        "y ~ Normal(b * x, s)",
        "y ~ Poisson(s + b * x)",
        "y ~ StudentT(3, a[g] + b * x, s); a[g] ~ Normal(0, s)",
        "y ~ Normal(a[1] - a[2] + b, s) T[0, ]; a[g] ~ Normal(0, 1)",
        "y ~ Mixture(0.3, Normal(b, s), Normal(0, 1))",
    ],
)
@pytest.mark.parametrize("count", [1, 2, 4, 9])
def test_numpy_gives_what_machine_code_does(lines, count):
    density = density_of(build_model(f"{DATA}; {lines}".replace("; ", "\n")), False)
    points = density.prior_points(count)
    outputs = [density.node, *gradient(density.node, density.variables)]
    expected = Compiled(density.variables, outputs)(points)
    possible = np.isfinite(expected[:, 0])
    assert density(points) == pytest.approx(np.fmax(expected[:, 0], -np.inf), 1e-10)
    assert density.with_gradient(points)[1][possible] == pytest.approx(expected[possible, 1:], 1e-7)


def test_stop_does_not_wait_for_long_work():
    stop, release, ended = Event(), Event(), Event()

    def work():
        stop.set()
        release.wait(20)
        ended.set()

    with stopped_by(stop), pytest.raises(Cancelled):
        stoppable(work, is_long=True)
    assert not ended.is_set()
    release.set()
