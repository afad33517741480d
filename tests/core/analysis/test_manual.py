"""The examples of exploring.md, tutorial.md and python.md, and the figures that they quote."""

import re
import shlex
from pathlib import Path

import pytest

import main
from core import api
from core.analysis.ask import ask_each
from core.analysis.check import replicate, statistic
from core.analysis.sensitivity import power_scale
from core.examples import example
from tests.core.analysis.fitting import fitted

DOCS = Path(__file__).parents[3] / "docs"


def page(name):
    return (DOCS / name).read_text(encoding="utf-8")


def blocks(name):
    return re.findall(r"^```\w*\n(.*?)^```", page(name), re.DOTALL | re.MULTILINE)


def test_the_python_examples_print_what_they_say(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in blocks("python.md"):
        exec(block, names)
        for code, about, said in re.findall(r"^print\((.*)\)  # (about )?(.*)", block, re.M):
            wanted = pytest.approx(float(said), rel=0.01, abs=0.03) if about else eval(said)
            assert eval(code, names) == wanted, code


def test_the_python_page_lists_the_whole_promise():
    listed = re.findall(r"^\| (`.*?) \|", page("python.md"), re.M)
    assert sorted(re.findall(r"`(\w+)", " ".join(listed))) == sorted(api.__all__)


def test_the_example_questions_have_answers():
    rows = re.findall(r"^\| `(\w+)` \| `(.*?)` \|", page("exploring.md"), re.M)
    assert len(rows) > 3
    for name, text in rows:
        fit = fitted(example(name).text, example(name).table(), draws=100)
        assert not ask_each(fit, text)[0].is_constant


def test_the_example_commands_run(capsys):
    [commands] = blocks("exploring.md")
    for command in commands.splitlines():
        assert main.main([*shlex.split(command)[1:], "--seed", "1"]) == 0
        assert "Expected" in capsys.readouterr().out


def test_the_tutorial_comes_out_as_told():
    first, second, ratio = blocks("tutorial.md")
    line, root = (fitted(text, example("regression").table()) for text in (first, second))

    def quoted(pattern):
        return [float(each) for each in re.search(pattern, page("tutorial.md")).groups()]

    assert f"Open an Example > {example('regression').title}" in page("tutorial.md")
    backwards = api.predict(line, "speed=5").chance("<", 0).mean
    assert [backwards] == pytest.approx(quoted(r"It is ([\d.]+):"), abs=0.02)
    tails = [statistic(replicate(fit), "skewness").tail for fit in (line, root)]
    assert tails[0] < 0.01 < 0.1 < tails[1] < 0.9

    behind = api.compare({"line": line, "root": root}).entries[1]
    assert behind.name == "line"
    gap = [-behind.loo.difference, behind.loo.difference_se]
    assert gap == pytest.approx(
        quoted(r"ahead by ([\d.]+), with a standard error of ([\d.]+):"), abs=0.4
    )
    assert not api.loo(root).unreliable
    assert not any(each.finding for each in power_scale(root))

    at_20 = [api.predict(fit, "speed=20") for fit in (line, root)]
    means = [each.expected.mean for each in at_20]
    assert means == pytest.approx(quoted(r"in feet \| (\d+) \| (\d+)"), abs=0.6)
    risks = [each.chance(">", 100).mean for each in at_20]
    assert risks == pytest.approx(quoted(r"100 feet \| ([\d.]+) \| ([\d.]+)"), abs=0.003)
    assert [api.ask(root, ratio).mean] == pytest.approx(quoted(r"near (\d\.\d)"), abs=0.1)
    assert api.ask(root, ratio).interval()[1] < 3.7
