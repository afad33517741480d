"""The addresses of SciPy's compiled special functions and BLAS."""

from __future__ import annotations

import ctypes
from functools import cache

from scipy.special import cython_special

_name_of = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(
    ("PyCapsule_GetName", ctypes.pythonapi)
)
_pointer_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


@cache
def special_function(name: str, arguments: int) -> int:
    """The version on doubles, which takes one more argument: an int that must be 0."""
    signature = f"double ({'double, ' * arguments}int __pyx_skip_dispatch)".encode()
    for key, capsule in cython_special.__pyx_capi__.items():
        # A function of several types has a prefix such as __pyx_fuse_0_1, which SciPy may change.
        if (
            key.removeprefix("__pyx_fuse_").lstrip("0123456789_") == name
            and _name_of(capsule) == signature
        ):
            return int(_pointer_of(capsule, signature))
    raise LookupError(f"this SciPy has no compiled {name} on doubles")


@cache
def matrix_vector_product() -> int:
    from scipy.linalg import cython_blas

    capsule = cython_blas.__pyx_capi__["dgemv"]
    return int(_pointer_of(capsule, _name_of(capsule)))
