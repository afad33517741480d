"""Modules that our libraries import but never call for us, and what stands in for them.

scikit-learn's forest imports most of SciPy, and pyqtgraph imports OpenGL. The application leaves
these out. Any name can still be imported from one, or subclassed, but calling it is an error.
"""

from __future__ import annotations

import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import NoReturn

UNUSED_MODULES = (
    *("PySide6.QtOpenGL", "PySide6.QtOpenGLWidgets"),
    *("scipy.cluster", "scipy.fft", "scipy.integrate", "scipy.interpolate", "scipy.ndimage"),
    *("scipy.signal", "scipy.spatial", "scipy.stats", "scipy.optimize._highspy"),
    *("scipy.linalg._decomp_interpolative", "scipy.sparse._sparsetools", "scipy.sparse.csgraph"),
    *("scipy.sparse.linalg._eigen.arpack._arpacklib", "scipy.sparse.linalg._propack"),
    *("scipy.linalg._linalg_pythran", "scipy.optimize._lsap"),
    *("scipy.optimize._group_columns", "scipy.optimize._pava_pybind", "scipy.optimize._trlib"),
    "scipy.optimize._bglu_dense",
    *("sklearn._loss", "sklearn.cluster", "sklearn.metrics.cluster", "sklearn.datasets"),
    *("sklearn.decomposition", "sklearn.linear_model", "sklearn.manifold", "sklearn.svm"),
    *("sklearn.covariance", "sklearn.feature_extraction", "sklearn.gaussian_process"),
    "sklearn.utils.sparsefuncs_fast",
    "sklearn.preprocessing._target_encoder_fast",
    "sklearn.preprocessing._csr_polynomial_expansion",
    *("sklearn.ensemble._gb", "sklearn.ensemble._hist_gradient_boosting"),
    *("pandas._libs.groupby", "pandas._libs.window"),
)


def is_unused(module: str) -> bool:
    return any(f"{module}.".startswith(f"{unused}.") for unused in UNUSED_MODULES)


class _StandIn(type):
    def __getattr__(cls, name: str) -> _StandIn:
        return _stand_in(cls.__name__, name)

    def __call__(cls, *arguments: object, **named: object) -> NoReturn:
        raise NotImplementedError(f"{cls.__name__} was left out of this application")


def _stand_in(owner: str, name: str) -> _StandIn:
    if name.startswith("__"):
        raise AttributeError(name)
    return _StandIn(f"{owner}.{name}", (), {})


class _Importer:
    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        return ModuleSpec(name, self, is_package=True) if is_unused(name) else None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        module.__getattr__ = lambda name: _stand_in(module.__name__, name)


def stand_in_for_unused() -> None:
    sys.meta_path.insert(0, _Importer())


if __name__ == "__main__":  # PyInstaller runs this file before main.py
    stand_in_for_unused()
