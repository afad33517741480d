"""The commands and their options. Those of a run are named after the fields of Settings."""

from __future__ import annotations

import math
from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NoReturn

from core import __version__
from core.cli import values
from core.data.options import add_reading_options
from core.engines import ENGINES
from core.errors import InputError
from core.examples import examples
from core.wording import did_you_mean

_MODEL_HELP = "a .model file, a .chainwatch project or an example's name"


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}.", f"See {self.prog} --help.", place=self.prog)


def parse(words: Sequence[str]) -> Namespace:
    if words and words[0] in _COMMANDS:
        arguments = command_parser(words[0]).parse_intermixed_args(words[1:])
        arguments.command = words[0]
        return arguments
    parser = window_parser()
    arguments, unknown = parser.parse_known_intermixed_args(words)
    for name in arguments.files:
        if not Path(name).exists() and name not in examples():
            mend = did_you_mean(name, [*_COMMANDS, *examples()], "See chainwatch --help.")
            raise InputError("There is no such file, example or command.", mend, place=name)
    if unknown:
        parser.error(f"unrecognized arguments: {' '.join(unknown)}")
    arguments.command = "window"
    return arguments


def window_parser() -> ArgumentParser:
    commands = "\n".join(f"  {name:<10}{about}" for name, (about, _) in _COMMANDS.items())
    parser = _Parser(
        prog="chainwatch",
        description="Bayesian inference on the desktop. With no command, the window opens.",
        epilog=f"commands (each has its own --help):\n{commands}",
        formatter_class=RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("files", nargs="*", metavar="FILE", help="a model, project, table, draws or example")
    _add_engine(parser)
    add("--start", action="store_true", help="press Run")
    add("--version", action="version", version=f"Chainwatch {__version__}")
    _add_data(parser)
    return parser


def command_parser(name: str) -> ArgumentParser:
    about, add_options = _COMMANDS[name]
    parser = _Parser(prog=f"chainwatch {name}", description=about, allow_abbrev=False)
    add_options(parser)
    return parser


def _add_fit(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help=_MODEL_HELP)
    _add_data(parser)
    _add_engine(parser)
    _add_run(parser)
    _add_results(parser)


def _add_diagnose(parser: ArgumentParser) -> None:
    about = "a project, or draws as CmdStan CSV, tidy CSV or ArviZ NetCDF"
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help=about)
    add_reading_options(parser)
    _add_results(parser)


def _add_export(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help=_MODEL_HELP)
    parser.add_argument("--to", required=True, choices=("stan", "pymc"), help="the language")
    parser.add_argument("--out", required=True, type=Path, metavar="DIR", help="the folder")
    _add_data(parser)


def _add_data(parser: ArgumentParser) -> None:
    parser.add_argument("--data", type=Path, metavar="F", help="a table: CSV, TSV or a spreadsheet")
    add_reading_options(parser)


def _add_engine(parser: ArgumentParser) -> None:
    parser.add_argument("--engine", choices=("auto", *ENGINES), help="auto unless given")


def _add_run(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("the run").add_argument
    for option, least, about in (
        ("--chains", 1, "4 unless given"),
        ("--draws", 1, "kept from each chain, after warm-up"),
        ("--warmup", 0, "iterations of each chain spent on tuning"),
        ("--thin", 1, "keep one iteration in N"),
        ("--seed", 0, "the same seed gives the same draws"),
        ("--threads", 1, "as many as there are cores unless given"),
        ("--target-ess", 1, "go on until the verdict is good, with at least this ESS"),
        ("--max-depth", 1, "NUTS: the most doublings of a trajectory"),
        ("--grid-points", 2, "grid: points for each parameter whose range is left to be found"),
    ):
        add(option, type=values.whole(least), metavar="N", help=about)
    add("--target-accept", type=values.between(0, 1), metavar="P", help="higher for smaller steps")
    add(
        "--step",
        type=values.between(0, math.inf),
        metavar="X",
        help="Metropolis as in the textbook: this fixed proposal sd",
    )
    for option, read, form, about in (
        ("--init", values.start, "NAME=VALUE", "where the chains start"),
        ("--grid", values.grid_range, "NAME=LOW:HIGH:POINTS", "a grid's range, ends included"),
    ):
        add(option, type=read, action="append", metavar=form, help=f"{about}; repeatable")
    add("--prior-only", action="store_true", default=None, help="ignore the observations")
    add(
        "--no-reparameterise",
        dest="reparameterise",
        action="store_false",
        default=None,
        help="sample each group as it is written",
    )


def _add_results(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("what is printed").add_argument
    add("--json", action="store_true", help="one JSON object, and nothing else")
    add("--full", action="store_true", help="every figure, and a table of the chains")
    add("--prob", type=values.between(0, 1), metavar="P", help="interval width; 0.89 unless given")
    add("--drop", type=values.whole(0), metavar="N", help="drop each chain's first N draws")
    add("--leave-out", type=values.whole(1), action="append", metavar="CHAIN", help="repeatable")
    for option, form, about in (
        ("--query", "EXPR", "summarise an expression, like 'p < 0.2'"),
        ("--predict", "VALUES", "predict at new values, like 'x=6,g=A'"),
    ):
        add(option, action="append", default=[], metavar=form, help=f"{about}; repeatable")
    add("--loo", action="store_true", help="PSIS-LOO and WAIC")
    add("--rstar", action="store_true", help="R*, a classifier's test of all parameters together")

    add = parser.add_argument_group("files").add_argument
    for option, endings, about in (
        ("--draws-out", (".csv", ".nc"), "the draws"),
        ("--summary-out", values.TABLE_ENDINGS, "the summary table"),
        ("--save", (".chainwatch",), "a project"),
        ("--report", (".html", ".htm"), "a report"),
    ):
        add(option, type=values.output(*endings), metavar="F", help=f"{about}: {' '.join(endings)}")
    add("--log-likelihood", action="store_true", help="put it in a .nc file of draws")
    _add_plots(parser)


def _add_plots(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("plots").add_argument
    add(
        "--plot",
        type=values.plot,
        action="append",
        default=[],
        metavar="KIND=FILE",
        help="trace, trank, overlay, density, acf, ...; as .png .svg .pdf, as a .gif of the run, "
        "or its numbers as .csv .md .tex; repeatable",
    )
    add("--plots", type=Path, metavar="DIR", help="every plot, into this folder")
    add("--format", choices=("png", "svg", "pdf"), default="pdf", help="for --plots")
    add(
        "--params",
        type=values.names,
        action="extend",
        nargs="+",
        default=[],
        metavar="NAMES",
        help="what to draw, like a,b[1]",
    )
    add(
        "--plot-option",
        type=values.plot_option,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="like layout=lanes or lags=50; repeatable",
    )
    add("--preset", choices=("journal", "page", "slide"), help="a size, resolution and font")
    for side in ("width", "height"):
        add(f"--{side}", dest=f"{side}_cm", type=values.centimetres, metavar="L", help="12cm, 4in")
    add("--dpi", type=values.whole(30, 2400), metavar="N", help="of a PNG")
    add("--font-size", dest="font_pt", type=values.between(3, 73), metavar="PT", help="in points")
    add("--background", choices=("light", "dark", "transparent"), help="light unless given")
    for option, what in (("--title", "above it"), ("--x-label", "across"), ("--y-label", "up")):
        add(option, metavar="TEXT", help=f"your own words {what}")


def _add_nothing(parser: ArgumentParser) -> None:
    pass


_COMMANDS: dict[str, tuple[str, Callable[[ArgumentParser], None]]] = {
    "fit": ("Fit a model, and print a summary and a verdict.", _add_fit),
    "diagnose": ("Print the summary and verdict of saved draws or a project.", _add_diagnose),
    "export": ("Write a model as a Stan or PyMC program, with its data.", _add_export),
    "examples": ("List the built-in examples.", _add_nothing),
    "compile": ("Compile the samplers now, not at their first use.", _add_nothing),
}
