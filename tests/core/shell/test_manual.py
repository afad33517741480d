import re
import shlex
from pathlib import Path

from core import limits
from core.cli.arguments import command_parser, window_parser

DOCS = Path(limits.__file__).parents[1] / "docs"


def test_every_option_is_in_the_manual():
    page = (DOCS / "command-line.md").read_text(encoding="utf-8")
    parsers = [window_parser(), *map(command_parser, ("fit", "diagnose", "export"))]
    offered = {o for parser in parsers for o in re.findall(r"--[a-z-]+", parser.format_usage())}
    assert offered == set(re.findall(r"--[a-z][a-z-]+", page)) - {"--help"}


def test_the_manuals_commands_run(chainwatch):
    page = (DOCS / "command-line.md").read_text(encoding="utf-8")
    commands = re.findall(r"^chainwatch (.*)$", page, re.MULTILINE)
    assert commands
    for command in commands:
        status, out, err = chainwatch(*shlex.split(command, comments=True))
        assert status == 0 and out, (command, err)


def test_the_manual_states_the_limits_in_force():
    from docs.pictures.limits import limit_rows

    assert "\n".join(limit_rows()) in (DOCS / "limits.md").read_text(encoding="utf-8"), (
        "./run pictures limits"
    )
    assert len(limit_rows()) == sum(name.isupper() for name in vars(limits))
