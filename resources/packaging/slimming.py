"""Smaller forms of the Linux application's shared libraries, made with conda-forge's tools."""

from __future__ import annotations

import os
import platform
import shutil
import struct
import subprocess
import sys
from fnmatch import fnmatch
from importlib.metadata import version
from itertools import accumulate
from pathlib import Path
from tempfile import TemporaryDirectory

from resources.packaging.contents import BUILD

_LLVM_TARGETS = {"x86_64": "X86", "aarch64": "AArch64"}
# Qt sorts and changes case through ICU, and has its own tables for the rest of a locale.
_WANTED_OF_ICU = ("coll/*", "*.icu", "*.nrm", "root.res", "pool.res", "res_index.res")


class Tools:
    """A compiler, and the static libraries of the LLVM that llvmlite asks for."""

    def __init__(self) -> None:
        from llvmlite.binding import llvm_version_info

        self.folder = BUILD / f"tools-{llvm_version_info[0]}"
        if not shutil.which("micromamba"):
            sys.exit("The Linux application is built with micromamba. Install it and try again.")
        ready = self.folder / "ready"
        if not ready.exists():
            print("Fetching LLVM and a compiler", flush=True)
            create = ["micromamba", "create", "-qy", "--override-channels", "-c", "conda-forge"]
            wanted = ["cxx-compiler", "cmake", "make", "patchelf", "zlib", "icu"]
            llvm = f"llvmdev={llvm_version_info[0]}"
            subprocess.run([*create, "-p", self.folder, llvm, *wanted], check=True)
            ready.touch()

    def run(self, *command: str | Path, **environment: str) -> None:
        inside = ["micromamba", "run", "-p", str(self.folder)]
        subprocess.run([*inside, *command], check=True, env=os.environ | environment)


def native_llvmlite(tools: Tools) -> Path:
    """A folder to import llvmlite from. Two thirds of its wheel is for other processors."""
    folder = BUILD / f"llvmlite-{version('llvmlite')}"
    if folder.exists():
        return folder
    print("Building llvmlite for this kind of processor alone", flush=True)
    with TemporaryDirectory(dir=BUILD) as name:
        headers, built = Path(name, "llvm", "Config"), Path(name, "built")
        headers.mkdir(parents=True)
        # LLVM's headers read their list of processors from these, and the linker drops the others.
        target = _LLVM_TARGETS[platform.machine()]
        for file, macro in (("Targets", "LLVM_TARGET"), ("AsmPrinters", "LLVM_ASM_PRINTER")):
            (headers / f"{file}.def").write_text(f"{macro}({target})\n#undef {macro}\n")
        tools.run(
            *(sys.executable, "-m", "pip", "install", "-q", "--disable-pip-version-check"),
            *("--no-cache-dir", "--no-deps", "--no-binary=llvmlite", "--target", built),
            f"llvmlite=={version('llvmlite')}",
            CXXFLAGS=f"-O2 -iquote '{name}'",
            LDFLAGS="-Wl,--gc-sections",
            LLVMLITE_CXX_STATIC_LINK="1",
        )
        tools.run("patchelf", "--remove-rpath", built / "llvmlite/binding/libllvmlite.so")
        built.rename(folder)
    return folder


def wanted_icu_data(package: bytes) -> bytes:
    """ICU's package is a header, a count, offsets to each name and item, the names, the items."""
    (header_size,) = struct.unpack_from("=H", package)
    body = package[header_size:]
    (count,) = struct.unpack_from("=I", body)
    offsets = list(struct.iter_unpack("=II", body[4 : 4 + 8 * count]))
    ends = [start for _, start in offsets[1:]] + [len(body)]
    kept = {}
    for (name_at, start), end in zip(offsets, ends, strict=True):
        name = body[name_at : body.index(b"\0", name_at) + 1]
        if any(fnmatch(name[:-1].decode().partition("/")[2], part) for part in _WANTED_OF_ICU):
            kept[name] = body[start:end]
    *names_at, names_end = accumulate(map(len, kept), initial=4 + 8 * len(kept))
    padding = -names_end % 16
    *items_at, _ = accumulate(map(len, kept.values()), initial=names_end + padding)
    table = [struct.pack("=II", *pair) for pair in zip(names_at, items_at, strict=True)]
    header = package[:header_size] + struct.pack("=I", len(kept))
    return b"".join([header, *table, *kept, bytes(padding), *kept.values()])


def trim_icu(library: Path, tools: Tools) -> None:
    """The library holds one array, which is the package."""
    symbol = f"icudt{library.suffix[1:]}_dat"
    with TemporaryDirectory() as name:
        data, source = Path(name, "data"), Path(name, "data.s")
        tools.run("llvm-objcopy", "-Obinary", "--only-section=.rodata", library, data)
        data.write_bytes(wanted_icu_data(data.read_bytes()))
        source.write_text(
            f".section .rodata\n.balign 16\n.globl {symbol}\n.type {symbol}, %object\n"
            f'{symbol}: .incbin "{data}"\n.size {symbol}, . - {symbol}\n'
        )
        link = ["-shared", "-nostdlib", f"-Wl,-soname,{library.name},-z,noexecstack"]
        tools.run("cc", *link, source, "-o", library)
    tools.run("patchelf", "--remove-rpath", library)


def slim(libraries: list[Path], tools: Tools) -> None:
    for library in libraries:
        if library.name.startswith("libicudata"):
            trim_icu(library, tools)
    # GNU strip corrupts a library whose load path a wheel's builder has patched.
    tools.run("llvm-strip", "--strip-unneeded", *libraries)
