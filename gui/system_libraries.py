"""The Linux libraries that Qt needs and pip cannot bring. This module loads no Qt."""

from __future__ import annotations

import ctypes
import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

_DEBIAN_NAMES = {
    "libglib-2.0.so.0": "libglib2.0-0",
    "libgthread-2.0.so.0": "libglib2.0-0",
    "libz.so.1": "zlib1g",
}


def has_screen() -> bool:
    names = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    return sys.platform != "linux" or any(os.environ.get(name) for name in names)


def uses_x11() -> bool:
    chosen = os.environ.get("QT_QPA_PLATFORM") or (
        "" if os.environ.get("WAYLAND_DISPLAY") else "xcb"
    )
    return sys.platform == "linux" and chosen == "xcb"


def x11_answers() -> bool:
    """DISPLAY often outlives its server, as in a resumed terminal session."""
    xcb = ctypes.CDLL("libxcb.so.1")
    xcb.xcb_connect.restype = ctypes.c_void_p
    # Left open: a server whose last client leaves may reset just as Qt connects.
    return not xcb.xcb_connection_has_error(ctypes.c_void_p(xcb.xcb_connect(None, None)))


def missing_libraries() -> list[str]:
    """Asks the loader, since Qt's own message often blames the wrong library."""
    pyside = find_spec("PySide6")
    if sys.platform != "linux" or not (pyside and pyside.origin and shutil.which("ldd")):
        return []
    plugin = Path(pyside.origin).parent / "Qt/plugins/platforms/libqxcb.so"
    with suppress(OSError):
        ctypes.CDLL(str(plugin))  # nearly free, since Qt is about to load it anyway
        return []
    listing = subprocess.run(["ldd", str(plugin)], capture_output=True, text=True).stdout
    return sorted(set(re.findall(r"(\S+) => not found", listing)))


def debian_package(library: str) -> str:
    """By Debian's rule, libxcb-icccm.so.4 is in libxcb-icccm4 and libX11.so.6 in libx11-6."""
    name, _, version = library.lower().partition(".so.")
    return _DEBIAN_NAMES.get(library, f"{name}{'-' if name[-1].isdigit() else ''}{version}")


def install_command(libraries: list[str], *, font: bool = False) -> list[str] | None:
    if shutil.which("apt-get"):
        packages = sorted({debian_package(library) for library in libraries})
        return ["apt-get", "install", "-y", *packages, *["fonts-dejavu-core"] * font]
    for manager, font_package in (("dnf", "dejavu-sans-fonts"), ("zypper", "dejavu-fonts")):
        if shutil.which(manager):
            provides = [f"{library}()(64bit)" for library in libraries]
            return [manager, "install", "-y", *provides, *[font_package] * font]
    return None


def advice(libraries: list[str], *, font: bool = False) -> str:
    command = install_command(libraries, font=font)
    lacking = f"The window and the plots need {', '.join(libraries + ['a font'] * font)}."
    if command is None:
        return f"{lacking} Install them with your system's package manager."
    return f"{lacking} Install them with:\n  sudo {shlex.join(command)}"


def _lacks_a_font() -> bool:
    fonts = Path("/usr/share/fonts")
    return sys.platform == "linux" and not any(fonts.rglob("*.[ot]t[fc]"))


def _way_to_be_root() -> list[str] | None:
    if os.geteuid() == 0:
        return []
    if shutil.which("sudo") and not subprocess.call(
        ["sudo", "-n", "true"], stderr=subprocess.DEVNULL
    ):
        return ["sudo", "-n"]
    return None


def install_missing() -> None:
    """Install what is lacking if that needs no password; otherwise print the command that does."""
    libraries, font = missing_libraries(), _lacks_a_font()
    if not libraries and not font:
        return
    command, as_root = install_command(libraries, font=font), _way_to_be_root()
    if command is not None and as_root is not None:
        print("Installing Qt's system libraries", flush=True)
        if command[0] == "apt-get":
            subprocess.call([*as_root, "apt-get", "update", "-qq"])
        unattended = ["env", "DEBIAN_FRONTEND=noninteractive"]
        if not subprocess.call([*as_root, *unattended, *command], stdout=subprocess.DEVNULL):
            return
    print(advice(libraries, font=font))


if __name__ == "__main__":
    install_missing()
