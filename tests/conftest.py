import json
import os
from dataclasses import dataclass
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
if os.name == "nt":  # where the offscreen platform finds no fonts by itself
    os.environ.setdefault("QT_QPA_FONTDIR", os.path.expandvars(r"%WINDIR%\Fonts"))

import hypothesis
import pytest

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"

hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=[hypothesis.HealthCheck.too_slow],
)
hypothesis.settings.load_profile("seeded")


@dataclass(frozen=True)
class Case:
    """A model with real data and a reference posterior, kept outside the repository."""

    folder: Path

    @property
    def model_path(self):
        return self.folder / "model.model"

    @property
    def data_path(self):
        path = self.folder / "data.csv"
        return path if path.exists() else None

    @property
    def text(self):
        return self.model_path.read_text(encoding="utf-8")

    @property
    def reference(self):
        return json.loads((self.folder / "reference.json").read_text(encoding="utf-8"))

    def table(self):
        from core.data import read_table

        return read_table(self.data_path) if self.data_path else None

    def model(self):
        from core.language import build_model

        return build_model(self.text, self.table())


def pytest_generate_tests(metafunc):
    """A test that takes `case_name`, and does not list its own, runs once for each case."""
    listed = any("case_name" in m.args[0] for m in metafunc.definition.iter_markers("parametrize"))
    if "case_name" in metafunc.fixturenames and not listed:
        names = sorted(path.parent.name for path in SHARED.glob("cases/*/model.model"))
        metafunc.parametrize("case_name", names or ["absent"])


@pytest.fixture(scope="session")
def shared():
    if not (SHARED / "cases").is_dir():
        pytest.skip("the reference cases are not in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def case(shared):
    """`case("radon").model()`"""
    return lambda name: Case(shared / "cases" / name)


@pytest.fixture(autouse=True)
def user_folder(tmp_path_factory, monkeypatch):
    """Preferences and autosaves go here, never to the real user's folders."""
    folder = tmp_path_factory.mktemp("user")
    monkeypatch.setenv("CHAINWATCH_HOME", str(folder))
    return folder
