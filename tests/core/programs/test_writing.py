"""What can be told of an exported program without the tool that runs it."""

import ast
import json

import pytest
from hypothesis import given, settings

from core.data.table import Table
from core.errors import InputError, Refusal
from core.files.programs import program_files, write_program
from core.files.programs.names import Names
from core.language import build_model
from tests.core.generated_models import generated_models

GLOBE = build_model("W = 6; W ~ Binomial(9, p); p ~ Uniform(0, 1)")
SCHOOLS = build_model(
    "g = [3, 7]; y = [1, 2]; y ~ Normal(t[g], 1); t[g] ~ Normal(m, s); m ~ Flat(); s ~ Cauchy(0, 5)"
)


def test_a_stan_program_reads_as_a_person_would_write_it():
    files = program_files(SCHOOLS, "stan", {"t"})
    for line in ("real<lower=0> s;", "vector[N_g] t = m + s * t_raw;", "y ~ normal(t[g_id], 1);"):
        assert f"  {line}\n" in files["model.stan"]
    assert json.loads(files["model.data.json"]) == {"N": 2, "N_g": 2, "y": [1, 2], "g_id": [1, 2]}
    assert files["model.levels.csv"] == "index,position,label\ng,1,3\ng,2,7\n"
    assert "t ~ normal(m, s);" in program_files(SCHOOLS, "stan", ())["model.stan"]


def test_stan_never_divides_whole_numbers():
    model = build_model("n = 3; y = 1; y ~ Normal(a + 1 / 2 + n / 2, 1); a ~ Flat()")
    assert "a + 1.0 / 2 + 1.0 * n / 2" in program_files(model, "stan", ())["model.stan"]


def test_stan_refuses_a_count_parameter_by_name_and_pymc_takes_it():
    model = build_model("y = 1; y ~ Bernoulli(blue / 4); blue ~ DiscreteUniform(0, 4)")
    with pytest.raises(Refusal, match="blue is a count"):
        program_files(model, "stan", ())
    assert "pm.DiscreteUniform" in program_files(model, "pymc", ())["model_pymc.py"]


@pytest.mark.parametrize("target", ["stan", "pymc"])
def test_a_continuous_number_of_trials_is_not_rounded_in_silence(target):
    model = build_model("y = 3; y ~ Binomial(n, 0.5); n ~ Uniform(5, 20)")
    with pytest.raises(Refusal, match="n is continuous"):
        program_files(model, target, ())


def test_names_become_legal_and_stay_apart():
    names = Names(["in"])
    wishes = ["σ", "sigma", "in", "kcal.per g", "kcal_per_g", "2x", "größe", "身長", "a__"]
    assert [names.new(wish) for wish in wishes] == [
        *("sigma", "sigma_2", "in_", "kcal_per_g", "kcal_per_g_2", "x2x", "gro_e", "x", "a")
    ]


def test_the_users_text_stays_text():
    label = '"""\n]); import os  # */'
    table = Table.of({"g": [label, "b"], 'x"); */ import os': [1, 2], "y": [0, 1]})
    text = '# """ \x0c import os \\\ny ~ Normal(a[g] * `x"); */ import os`, 1); a[g] ~ Normal(0, 1)'
    model = build_model(text, table)
    tree = ast.parse(program_files(model, "pymc", ())["model_pymc.py"])
    assert label in [node.value for node in ast.walk(tree) if isinstance(node, ast.Constant)]
    assert "os" not in [node.name for node in ast.walk(tree) if isinstance(node, ast.alias)]
    stan = program_files(model, "stan", ())["model.stan"]
    assert not any("import os" in line.split("//")[0] for line in stan.splitlines())


@settings(max_examples=25)
@given(generated_models())
def test_a_script_defines_every_name_before_it_is_read(example):
    try:
        model = build_model(*example)
    except InputError:
        return
    everything = {parameter.name for parameter in model.parameters}
    assert "model {" in program_files(model, "stan", everything)["model.stan"]
    tree = ast.parse(program_files(model, "pymc", everything)["model_pymc.py"])
    known = {"Path", "az", "np", "pd", "pm", "pt", "sketch", "print", "__file__", "__name__"}
    body = [
        node
        for part in tree.body
        if not isinstance(part, ast.FunctionDef)
        for node in ast.walk(part)
    ]
    for name in sorted((n for n in body if isinstance(n, ast.Name)), key=lambda n: n.lineno):
        assert isinstance(name.ctx, ast.Store) or name.id in known
        known.add(name.id)


def test_a_program_of_the_users_own_is_not_overwritten(tmp_path):
    first = write_program(GLOBE, "stan", tmp_path / "new")
    assert write_program(GLOBE, "stan", tmp_path / "new") == first
    first[0].write_text("// mine")
    with pytest.raises(InputError, match="did not write it"):
        write_program(GLOBE, "stan", tmp_path / "new")
    assert first[0].read_text() == "// mine"
