"""Turn LLVM's text into callable code for the processor in hand."""

from __future__ import annotations

import ctypes
from functools import lru_cache
from threading import Lock
from weakref import finalize

from llvmlite import binding as llvm

llvm.check_jit_execution()  # where the system forbids it, an exception and not a crash
llvm.initialize_native_target()
llvm.initialize_native_asmprinter()
_TARGET = llvm.Target.from_triple(llvm.get_process_triple())
_PROCESSOR = {"cpu": llvm.get_host_cpu_name(), "features": llvm.get_host_cpu_features().flatten()}
_MACHINES = [_TARGET.create_target_machine(**_PROCESSOR, opt=level, jit=True) for level in (0, 1)]
# These take a third of a compile, for no gain: the processor reorders instructions anyway, and the
# loops already count in the simplest way.
for _option in ("-enable-misched=false", "-enable-post-misched=false", "-disable-lsr"):
    llvm.set_option("chainwatch", _option)
_machine_lock = Lock()


class MachineCode:
    """The function `main` of a module. Its address is good for as long as this object lives."""

    def __init__(self, text: str, optimise: bool = True) -> None:
        machine = _MACHINES[optimise]
        # A context of its own lets everything that the module made be freed with it.
        context = llvm.create_context()
        with _machine_lock, llvm.parse_assembly(text, context) as module:
            module.triple = _TARGET.triple
            module.data_layout = str(machine.target_data)
            compiled = machine.emit_object(module)
        # An engine takes over its target machine, so it gets a blank one, and only links.
        engine = llvm.create_mcjit_compiler(
            llvm.parse_assembly("", context), _TARGET.create_target_machine(jit=True)
        )
        engine.add_object_file(llvm.ObjectFileRef.from_data(compiled))
        engine.finalize_object()
        self.address: int = engine.get_function_address("main")
        # At exit a worker may still be inside the code, so it is left to the system to free.
        finalize(self, _close, engine, context).atexit = False


def _close(engine: llvm.ExecutionEngine, context: llvm.ContextRef) -> None:
    engine.close()  # first, since it holds a module of that context
    context.close()


load = lru_cache(maxsize=48)(MachineCode)

_REPEAT = MachineCode("""
define void @main(ptr %function, ptr %points, i64 %point_size, ptr %results, i64 %result_size,
                  i64 %count, ptr %slots, ptr %scratch) nounwind {
entry:
  br label %loop
loop:
  %row = phi i64 [0, %entry], [%next, %loop]
  %point_at = mul i64 %row, %point_size
  %result_at = mul i64 %row, %result_size
  %point = getelementptr double, ptr %points, i64 %point_at
  %result = getelementptr double, ptr %results, i64 %result_at
  call void %function(ptr %point, ptr %result, ptr %slots, ptr %scratch)
  %next = add i64 %row, 1
  %more = icmp slt i64 %next, %count
  br i1 %more, label %loop, label %done
done:
  ret void
}""")
repeat = ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * 8)(_REPEAT.address)
"""Call a function at one or more points in a row, with the GIL released."""
