"""A model as a PyMC script, with its tables."""

from __future__ import annotations

import pprint
from collections.abc import Collection

import numpy as np

from core.distributions import FAMILIES, Distribution
from core.files.programs import SIGNATURE
from core.files.programs.code import WIDTH, Code, wrapped
from core.files.programs.forms import bounds, effects, unhalved
from core.files.programs.pymc_formulas import PymcFormulas
from core.files.tables import format_rows
from core.fit import Array
from core.language.lines import Line
from core.language.places import Levels, Place, Rows
from core.language.printing import ATOM, PRODUCT
from core.language.syntax import Call
from core.model import Likelihood, Model

_IMPORTS = """\
from pathlib import Path

import arviz as az
import numpy as np
import pandas as pd
import pymc as pm
import pytensor.tensor as pt

HERE = Path(__file__).parent
"""
_SKETCH = '''
def sketch(x, low, high, heights):
    """Straight lines through evenly spaced heights."""
    position = (x[..., None] - low) / (high - low) * (len(heights) - 1)
    return pt.dot(pt.maximum(1 - pt.abs(position - np.arange(len(heights))), 0), np.array(heights))

'''
_MAIN = """
if __name__ == "__main__":
    with model:
        trace = pm.sample(progressbar=False)  # the bar needs matplotlib, which PyMC may lack
    print(az.summary(trace))
"""
_INDENT = "    "


class PymcWriter(PymcFormulas):
    def __init__(self, model: Model, noncentred: Collection[str]) -> None:
        super().__init__(model, noncentred)
        self.body: list[str] = []
        self.dims: dict[Rows | Levels, str] = {}

    def files(self) -> dict[str, str]:
        for line in self.order:
            if line.role == "parameter":
                self._parameter(line)
            elif line.indices or not line.per_row:
                place = self.place_of(line)
                self.prepare([line.value], place)
                value = self.unlinked(line, self.code(line.value, place))
                self._deterministic(self.own[line.name], value, place)
        for likelihood in self.model.likelihoods:
            self._likelihood(likelihood)
        reading, tables = self._reading()
        lines = [
            f'"""{SIGNATURE}. Run it with Python, in an environment that has PyMC."""',
            "",
            "# The model:",
            *self.story("#"),
            "",
            _IMPORTS,
            *([_SKETCH] if self.uses_sketch else []),
            *reading,
            *self._coords(),
            f"with pm.Model({'coords=coords' if self.dims else ''}) as model:",
            *(part for line in self.body for part in wrapped(line, _INDENT)),
            _MAIN,
        ]
        return {"model_pymc.py": "\n".join(lines), **tables}

    def _reading(self) -> tuple[list[str], dict[str, str]]:
        lines, tables = [], {}
        for place in dict.fromkeys(datum.place for datum in self.data.values()):
            own = [datum for datum in self.data.values() if datum.place is place]
            if place:
                part = self.place_name(place)
                file = "model_pymc.csv" if part == "row" else f"model_pymc.{part}.csv"
                table = self.names.new("table" if part == "row" else f"{part}_table")
                columns = [(d.values.astype(int) if d.is_whole else d.values).tolist() for d in own]
                tables[file] = format_rows([d.name for d in own], zip(*columns, strict=True), "csv")
                lines.append(f'{table} = pd.read_csv(HERE / "{file}")')
            for datum in own:
                kind = "int" if datum.is_whole else "float"
                value = (
                    f'{table}["{datum.name}"].to_numpy("{kind}")'
                    if place
                    else self.number(float(datum.values)).text
                )
                lines.append(
                    f"{datum.name} = {value}" + (f"  # {datum.note}" if datum.note else "")
                )
            lines.append("")
        return lines, tables

    def _coords(self) -> list[str]:
        lines = []
        for place, name in self.dims.items():
            if isinstance(place, Levels):
                labels: list[object] = [",".join(parts) for parts in place.labels]
                if not place.factors[1:] and not place.factors[0].is_text:
                    labels = [
                        int(x) if x % 1 == 0 else x for x in map(float, place.factors[0].labels)
                    ]
            else:
                labels = (place.positions + 1).tolist()
            text = pprint.pformat(labels, width=WIDTH - 10, compact=True)
            lines.append(f'{_INDENT}"{name}": ' + text.replace("\n", f"\n{_INDENT * 2}") + ",")
        return ["coords = {", *lines, "}", ""] if lines else []

    def _dims(self, place: Place) -> str:
        if place is None:
            return ""
        if place not in self.dims:
            self.dims[place] = self.names.new(self.place_name(place))
        return f', dims="{self.dims[place]}"'

    def _label(self, name: str) -> str:
        """`lambda` cannot be a Python name, but it can be a result's."""
        bare = name.rstrip("_")
        return name if bare in ("chain", "draw") else bare

    def observed_values(self, likelihood: Likelihood) -> Array:
        """PyMC counts categories from 0."""
        return super().observed_values(likelihood) - (likelihood.categories is not None)

    def define(self, line: Line, name: str, place: Place) -> Code:
        code = self.code(line.value, place)
        is_long = len(f"{_INDENT}{name} = {code}") > WIDTH
        self.body.append(f"{name} = ({code})" if is_long else f"{name} = {code}")
        return Code(name, kind=code.kind)

    def _deterministic(self, name: str, value: Code, place: Place) -> None:
        text = value.text
        if place and not value.is_vector:
            text = f"{value.within(PRODUCT)} * np.ones({place.dim.size})"
        self.body.append(
            f'{name} = pm.Deterministic("{self._label(name)}", {text}{self._dims(place)})'
        )

    def _variable(self, name: str, distribution: tuple[str, str], rest: str) -> None:
        kind, arguments = distribution
        arguments = f", {arguments}" if arguments else ""
        self.body.append(f'{name} = pm.{kind}("{self._label(name)}"{arguments}{rest})')

    def _parameter(self, line: Line) -> None:
        call, place, name = line.distribution, self.place_of(line), self.own[line.name]
        self.prepare([call], place)
        if call.name.text == "LKJ":
            factor = self.factors[line.name] = self.names.new(f"L_{name}")
            eta = self.code(call.values[0], None)
            self._variable(factor, ("LKJCorr", f"n={self.matrix_size(line)}, eta={eta}"), "")
            self._deterministic(name, Code(f"{factor} @ {factor}.T"), None)
        elif call.name.text == "MVNormal":
            self._correlated(line, place)
        elif call.name.text == "Ordered":
            self._ordered(line, name)
        elif form := self.standard_form(line):
            standard, location, scale = form
            raw = self.names.new(f"{name}_raw")
            self._variable(raw, self.distribution(standard, line, place), self._dims(place))
            codes = (self.code(location, place), self.code(scale, place))
            self._deterministic(name, self.shifted(line, self.reference(raw, place), *codes), place)
        else:
            self._prior(line, name, call, place, self._dims(place))

    def _prior(self, line: Line, name: str, call: Call, place: Place, rest: str) -> None:
        call = unhalved(call) if call.truncation else call
        low, high = (self.code(edge, place) if edge else None for edge in bounds(call))
        x = self.reference(name, place)
        if call.name.text in ("Density", "Sketch"):
            self._variable(
                name, ("Uniform", f"lower={low}, upper={high}"), rest + self._start(line)
            )
            label = self.names.new(f"{name}_shape")
            self.body.append(f'pm.Potential("{label}", pt.log({self.shape(call, line, x, place)}))')
        elif call.name.text == "Flat" and (edge := low or high):
            gap = self.names.new(f"{name}_gap")
            self._variable(gap, ("HalfFlat", ""), rest)
            value = self.operation("+" if low else "-", edge, self.reference(gap, place))
            self._deterministic(name, value, place)
        else:
            is_count = self._is_count(line)
            if not is_count and _loses_its_bounds(call):
                is_fixed = all(self.is_data(edge) for edge in bounds(call) if edge)
                interval = f"pm.distributions.transforms.Interval({low}, {high})"
                is_usable = (
                    (low or high) and is_fixed and not any(e and e.is_vector for e in (low, high))
                )
                rest += f", default_transform={interval if is_usable else None}{self._start(line)}"
            if not is_count and call.truncation and call.name.text != "Normal":
                # PyMC starts at the family's centre even if that lies on a bound.
                rest += "" if "initval" in rest else self._start(line) or ', initval="prior"'
            self._variable(name, self.distribution(call, line, place), rest)

    def _is_count(self, line: Line) -> bool:
        return any(
            prior.line is line and prior.distribution.discrete for prior in self.model.priors
        )

    def _start(self, line: Line) -> str:
        """The middle of the bounds may have no density, so start from a quantile that has."""
        [prior] = [prior for prior in self.model.priors if prior.line is line]
        own = prior.distribution
        if not isinstance(own, Distribution) or not all(
            node.is_data and not node.dim for node in own.nodes
        ):
            return ""
        start = float(own.quantile({}, np.array([[0.55]]))[0, 0])
        size = prior.parameters[0].node.dim
        return f", initval={f'np.full({size.size}, {start:.6g})' if size else f'{start:.6g}'}"

    def _ordered(self, line: Line, name: str) -> None:
        count, [each] = len(self.scope.elements[line.name]), line.distribution.values
        assert isinstance(each, Call)
        if bounds(each) == (None, None) and each.name.text in FAMILIES:
            rest = (
                f", shape={count}, transform=pm.distributions.transforms.ordered, "
                f"initval=np.linspace(-1, 1, {count})"
            )
            self._variable(name, self.distribution(each, line, None), rest)
        else:  # PyMC's ordering transform knows nothing of bounds
            unsorted = self.names.new(f"{name}_unsorted")
            self._prior(line, unsorted, each, None, f", shape={count}")
            self._deterministic(name, Code(f"pt.sort({unsorted})"), None)

    def _correlated(self, line: Line, place: Place) -> None:
        call, matrix = line.distribution, self.correlation_name(line)
        means, scales = (effects(part, line) for part in call.values[:2])
        names = [self.own[name.text] for name in line.names]
        shape = f", shape=({place.dim.size}, {len(names)})" if place else f", shape={len(names)}"
        is_noncentred = any(name.text in self.noncentred for name in line.names)
        if matrix is None or is_noncentred:
            raw = self.names.new(f"{'_'.join(names)}_raw")
            self._variable(raw, ("Normal", "mu=0, sigma=1"), shape)
            if matrix is None:
                rho = self.bracketed(call.values[2], place, ATOM)
                units = [
                    f"{raw}[..., 0]",
                    f"({rho} * {raw}[..., 0] + pt.sqrt(1 - {rho} ** 2) * {raw}[..., 1])",
                ]
            else:
                mixed = self.names.new(f"{'_'.join(names)}_correlated")
                self.body.append(f"{mixed} = {raw} @ {self.factors[matrix]}.T")
                units = [f"{mixed}[..., {k}]" for k in range(len(names))]
            values = [
                self.shifted(
                    line,
                    self.reference(unit, place),
                    self.code(mean, place),
                    self.code(scale, place),
                )
                for unit, mean, scale in zip(units, means, scales, strict=True)
            ]
        else:
            both = self.names.new("_".join(names))
            factor = f"{self.stacked(scales, place)}[..., None] * {self.factors[matrix]}"
            self._variable(
                both, ("MvNormal", f"mu={self.stacked(means, place)}, chol={factor}"), shape
            )
            values = [self.reference(f"{both}[..., {k}]", place) for k in range(len(names))]
        for name, value in zip(names, values, strict=True):
            self._deterministic(name, value, place)

    def _likelihood(self, likelihood: Likelihood) -> None:
        line, place = likelihood.line, self.rows_of(likelihood)
        assert line is not None
        call, censored = line.distribution, likelihood.censored
        self.prepare([call], place)
        x = self.outcome(likelihood, place)
        kind, arguments = self.distribution(call, line, place, needs_tails=censored is not None)
        if censored is not None:
            flags = self.datum(f"{line.name}_censored", place, censored.value, is_whole=True)
            # A bound that an exact value stays under has no effect on its row.
            upper = f"np.where({flags.name}, {x}, {x} + np.abs({x}) + 1)"
            kind, arguments = "Censored", f"pm.{kind}.dist({arguments}), lower=None, upper={upper}"
        label = self.names.new(f"{x}_observed")
        self.body.append(f'pm.{kind}("{label}", {arguments}, observed={x})')


def _loses_its_bounds(call: Call) -> bool:
    """PyMC's own transform knows neither a mixture's support nor that of what it truncates."""
    cut = call.truncation
    return bounds(call) != (cut.low, cut.high) if cut else call.name.text == "Mixture"
