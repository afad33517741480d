"""Turn LLVM's text into callable code for the processor in hand."""

from __future__ import annotations

from contextlib import suppress
from functools import lru_cache
from threading import Lock
from weakref import finalize

from llvmlite import binding as llvm

llvm.check_jit_execution()  # where the system forbids it, an exception and not a crash
llvm.initialize_native_target()
llvm.initialize_native_asmprinter()
_TARGET = llvm.Target.from_triple(llvm.get_process_triple())
_PROCESSOR = {"cpu": llvm.get_host_cpu_name()}
with suppress(RuntimeError):  # LLVM cannot tell on every system
    _PROCESSOR["features"] = llvm.get_host_cpu_features().flatten()
_MACHINES = [_TARGET.create_target_machine(**_PROCESSOR, opt=level, jit=True) for level in (0, 1)]
_LAYOUT = str(_MACHINES[0].target_data)
_machine_lock = Lock()


class MachineCode:
    """A module's functions. Their addresses are good for as long as this object lives."""

    def __init__(self, text: str, optimise: bool) -> None:
        # A context of its own lets everything that the module made be freed with it.
        context = llvm.create_context()
        with _machine_lock, llvm.parse_assembly(text, context) as module:
            module.triple, module.data_layout = _TARGET.triple, _LAYOUT
            compiled = _MACHINES[optimise].emit_object(module)
        # An engine takes over a target machine and a module, so it gets blank ones, and only links.
        with llvm.parse_assembly("", context) as blank:
            engine = llvm.create_mcjit_compiler(blank, _TARGET.create_target_machine(jit=True))
            engine.remove_module(blank)
        context.close()
        engine.add_object_file(llvm.ObjectFileRef.from_data(compiled))
        engine.finalize_object()
        self.address_of = engine.get_function_address
        self.address: int = self.address_of("main")
        # At exit a worker may still be inside the code, so it is left to the system to free.
        finalize(self, engine.close).atexit = False


load = lru_cache(maxsize=48)(MachineCode)
