import csv
import shutil
import subprocess

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.builder.latex import model_latex
from core.data import Reading, Table, read_table
from core.errors import InputError
from core.files.tables import format_rows, guard, unguard, write_rows, write_table
from core.language import build_model
from tests.core.programs.tours import TOURS, tour_table


def test_csv_keeps_formulas_as_text_and_numbers_whole():
    rows = [["=1+1", np.float64(0.1) + 0.2], ["@a", "-1.5"], [" +b", None], ["-2+3", np.nan]]
    assert list(csv.reader(format_rows(["=name", "x"], rows, "csv").splitlines())) == [
        ["'=name", "x"],
        ["'=1+1", "0.30000000000000004"],
        ["'@a", "-1.5"],
        ["' +b", ""],
        ["'-2+3", ""],
    ]


@given(st.text("'=-1a ", max_size=5))
def test_a_guard_can_be_taken_off(text):
    assert unguard(guard(text)) == text


def test_markdown_escapes_and_aligns():
    assert format_rows(["name", "mean"], [["a[<b>|\n*]", -1.5]], "markdown") == (
        "| name | mean |\n| --- | ---: |\n| a\\[\\<b\\>\\| \\*\\] | -1.5 |\n"
    )


def test_latex_escapes_and_aligns():
    lines = format_rows(["name", "5%"], [[r"[σ_a]\input{x}&", -1.5]], "latex").splitlines()
    assert lines[0] == r"\begin{tabular}{lr}"
    assert lines[2] == r"name & 5\% \\"
    assert lines[4] == r"{[}$\sigma$\_a{]}\textbackslash{}input\{x\}\& & $-$1.5 \\"


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_itself_sets_our_tables_and_equations(tmp_path):
    odd = 'é ß σς Αο *&%$#_{}~^<>| ≤≠√ − ± "'
    table = Table.of({"y": [1, 2], odd: [0, 1]})
    models = [build_model(f"y ~ Normal(ο * `{odd}`, 1)\nο ~ Normal(0, 1)", table)]
    models += [build_model(text, tour_table()) for text in TOURS.values()]
    body = [format_rows([odd, "x"], [["[a]\\`", -1.5]], "latex"), *map(model_latex, models)]
    head = r"\documentclass{article}\usepackage{amsmath}\begin{document}"
    (tmp_path / "a.tex").write_text("\n".join([head, *body, r"\end{document}"]), encoding="utf-8")
    subprocess.run(["pdflatex", "-interaction=nonstopmode", "a.tex"], cwd=tmp_path, check=True)


def test_the_ending_chooses_the_format(tmp_path):
    write_rows(tmp_path / "t.TSV", ["a", "b"], [[1, 2]])
    assert (tmp_path / "t.TSV").read_text() == "a\tb\n1\t2\n"
    with pytest.raises(InputError, match=r"\.md"):
        write_rows(tmp_path / "t.doc", ["a"], [])


def test_a_copy_of_a_table_is_clean_and_never_replaces_its_source(tmp_path):
    source = tmp_path / "data.csv"
    source.write_text("A title here\ng;x\na;0,5\nb;-9\n")
    table = read_table(source, Reading(missing=("-9",)))
    write_table(tmp_path / "copy.csv", table)
    assert (tmp_path / "copy.csv").read_text() == "g,x\na,0.5\nb,NA\n"
    with pytest.raises(InputError, match="never changed"):
        write_table(source, table)
