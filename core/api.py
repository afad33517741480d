"""The names that scripts may rely on. docs/python.md describes them; all else is free to move."""

from core.analysis.ask import ask
from core.analysis.compare import compare
from core.analysis.loo import loo
from core.analysis.odds import odds
from core.analysis.predict import predict
from core.data import Table, read_table
from core.diagnostics.summary import summarise
from core.diagnostics.verdict import judge
from core.errors import InputError
from core.files.draws import read_draws, write_draws
from core.language import build_model
from core.running import fit_model
from core.settings import Settings

__all__ = [
    "InputError", "Settings", "Table", "ask", "build_model", "compare", "fit_model", "judge",
    "loo", "odds", "predict", "read_draws", "read_table", "summarise", "write_draws",
]  # fmt: skip
