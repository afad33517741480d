"""Stan's own compiler accepts whatever is written for it."""

import os
import subprocess
from pathlib import Path

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from core.errors import InputError
from core.files.programs import program_files
from core.language import build_model
from tests.core.generated_models import generated_models

STANC = Path(os.environ.get("CHAINWATCH_PEERS", "absent"), "env/bin/cmdstan/bin/stanc")


@pytest.mark.slow
@pytest.mark.skipif(not STANC.exists(), reason="set CHAINWATCH_PEERS to a folder with CmdStan")
@settings(max_examples=120)
@given(generated_models(), st.booleans())
def test_a_generated_program_has_sound_types(example, noncentred):
    try:
        model = build_model(*example)
    except InputError:
        assume(False)
    groups = {parameter.name for parameter in model.parameters if noncentred and parameter.node.dim}
    program = program_files(model, "stan", groups)["model.stan"]
    done = subprocess.run([STANC, "--info", "-"], input=program, capture_output=True, text=True)
    assert done.returncode == 0, program + done.stderr
