"""Calls from machine code to the C library, to SciPy's special functions and to BLAS."""

from __future__ import annotations

import ctypes
from functools import cache

from scipy.special import cython_special

from core.graph.machine.assembly import LANES, VECTOR, Assembly

_name_of = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(
    ("PyCapsule_GetName", ctypes.pythonapi)
)
_pointer_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def call(code: Assembly, form: str, operands: list[str], kind: str) -> str:
    """A `libm.` or `scipy.` function, on scalars or lane by lane."""
    if kind == VECTOR:
        by_lane = [[code.lane(operand, lane) for operand in operands] for lane in range(LANES)]
        return code.pack([call(code, form, scalars, "double") for scalars in by_lane])
    library, _, name = form.partition(".")
    args = [("double", operand) for operand in operands]
    if library == "libm":
        return code.call(name, "double", *args)
    return code.call(_special_function(name, len(args)), "double", *args, ("i32", "0"))


@cache
def _special_function(name: str, arguments: int) -> int:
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
