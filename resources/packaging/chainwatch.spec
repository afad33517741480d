# One PyInstaller spec for Linux, macOS and Windows. `./run bundle` builds from it.
import sys
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files

ROOT = Path(SPECPATH).parents[1]
sys.path.insert(0, str(ROOT))

from core import __version__
from resources.packaging.contents import BUILD, EXCLUDED_MODULES, data_files, hidden_modules, trimmed, without_orphans
from resources.packaging.licences import licence_texts

ICON = str(BUILD / "chainwatch.png")

analysis = Analysis(
    [str(ROOT / "main.py")],
    pathex=[str(ROOT)],
    hiddenimports=hidden_modules(),
    datas=data_files() + [found for name in ("ziamath", "ziafont", "latex2mathml") for found in collect_data_files(name)],
    excludes=EXCLUDED_MODULES,
    optimize=2,  # no docstrings
    runtime_hooks=[str(Path(SPECPATH, "unused.py"))],
    # numba caches a function only if it can find the function's source file.
    module_collection_mode={"core.engines.sampling.kernels": "py"},
)
binaries = without_orphans(trimmed(analysis.binaries))
datas = trimmed(analysis.datas)
archive = PYZ(analysis.pure)
licences = licence_texts([entry[0] for entry in analysis.pure], binaries)
(BUILD / "LICENSES.txt").write_text(licences, encoding="utf-8")


def program(name, console):
    icon = None if sys.platform == "linux" else ICON
    return EXE(
        archive,
        analysis.scripts,
        exclude_binaries=True,
        append_pkg=sys.platform != "win32",
        name=name,
        console=console,
        icon=icon,
    )


programs = [program("chainwatch", console=sys.platform == "linux")]
if sys.platform == "win32":
    # A Windows program has either a window or a console. A terminal takes the .com before the
    # .exe, and since their names match, both read their code from the one chainwatch.pkg.
    programs.append([("chainwatch.com", program("console", console=True).name, "EXECUTABLE")])
folder = COLLECT(*programs, binaries, datas, name="chainwatch")

if sys.platform == "darwin":
    BUNDLE(
        folder,
        name="Chainwatch.app",
        icon=ICON,
        bundle_identifier="org.chainwatch.Chainwatch",
        version=__version__,
        info_plist={
            "NSHighResolutionCapable": True,
            "CFBundleDocumentTypes": [
                {
                    "CFBundleTypeName": f"Chainwatch {kind}",
                    "CFBundleTypeExtensions": [ending],
                    "CFBundleTypeRole": "Editor",
                }
                for kind, ending in (("project", "chainwatch"), ("model", "model"))
            ],
        },
    )
