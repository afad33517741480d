"""A model as a Stan program, its JSON data, and a key to the levels."""

from __future__ import annotations

import json
from collections.abc import Callable, Collection

from core.distributions import FAMILIES
from core.errors import Refusal
from core.files.programs import SIGNATURE
from core.files.programs.code import Code, wrapped
from core.files.programs.forms import bounds, effects, unhalved
from core.files.programs.stan_formulas import StanFormulas
from core.files.tables import format_rows
from core.language import syntax
from core.language.lines import Line
from core.language.places import Levels, Place, Rows
from core.language.printing import SUM
from core.language.syntax import Call, Expression
from core.model import Likelihood, Model

_SKETCH = """\
// Straight lines through evenly spaced heights.
real sketch(real x, real low, real high, vector heights) {
  int K = rows(heights);
  vector[K] away = abs((x - low) / (high - low) * (K - 1) - linspaced_vector(K, 0, K - 1));
  return dot_product(heights, fmax(1 - away, 0));
}"""
_BLOCKS = ("parameters", "transformed parameters", "model", "generated quantities")


class StanWriter(StanFormulas):
    def __init__(self, model: Model, noncentred: Collection[str]) -> None:
        super().__init__(model, noncentred)
        self.blocks: dict[str, list[str]] = {name: [] for name in _BLOCKS}
        self.block = self.blocks["transformed parameters"]
        self.sizes: dict[Rows | Levels, str] = {}
        self.declared: set[str] = set()  # what the parameters block can see
        self.priors: list[Callable[[], None]] = []  # to write once the model block is reached

    def files(self) -> dict[str, str]:
        for prior in self.model.priors:
            if prior.distribution.discrete:
                raise Refusal(
                    f"{prior.parameters[0].name} is a count, and Stan has no count parameters.",
                    "Export to PyMC, which has.",
                    place=prior.span,
                )
        self._write_blocks()
        if any(d.is_whole and abs(d.values).max() >= 2**31 for d in self.data.values()):
            raise Refusal("Stan's counts stop at 2,147,483,647.", "Export to PyMC.")
        places = [datum.place for datum in self.data.values() if datum.place]
        sizes = {self.size(place): place.dim.size for place in (*places, *self.sizes)}
        blocks = {
            "functions": _SKETCH.splitlines() if self.uses_sketch else [],
            "data": [*(f"int<lower=1> {name};" for name in sizes), *self._data_block()],
            **self.blocks,
        }
        lines = [f"// {SIGNATURE}, from this model:", *self.story("//"), ""]
        for name, body in blocks.items():
            if body:
                lines += [f"{name} {{", *(part for line in body for part in _indented(line)), "}"]
        values = sizes | {
            datum.name: (datum.values.astype(int) if datum.is_whole else datum.values).tolist()
            for datum in self.data.values()
        }
        entries = ",\n".join(f'  "{name}": {json.dumps(value)}' for name, value in values.items())
        files = {"model.stan": "\n".join(lines) + "\n", "model.data.json": f"{{\n{entries}\n}}\n"}
        if key := self._key():
            files["model.levels.csv"] = format_rows(("index", "position", "label"), key, "csv")
        return files

    def _write_blocks(self) -> None:
        needed = {name for line in self.outline.with_role("observed") for name in line.uses}
        for line in reversed(self.order):
            if line.role == "parameter" or line.name in needed:
                needed.update(line.uses)
        is_result = [line for line in self.order if line.indices or not line.per_row]
        for line in is_result:
            if line.role == "parameter":
                self._parameter(line)
            elif line.name in needed:
                self._result(line)
        visible = dict(self.defined)
        self.block = self.blocks["model"]
        for write in self.priors:
            write()
        for likelihood in self.model.likelihoods:
            self._likelihood(likelihood)
        self.block, self.defined = self.blocks["generated quantities"], visible
        for line in is_result:
            if line.role == "definition" and line.name not in needed:
                self._result(line)

    def _data_block(self) -> list[str]:
        lines = []
        for datum in self.data.values():
            kind = "int" if datum.is_whole else "real"
            if datum.place:
                size = self.size(datum.place)
                kind = f"array[{size}] int" if datum.is_whole else f"vector[{size}]"
            lines.append(f"{kind} {datum.name};" + (f"  // {datum.note}" if datum.note else ""))
        return lines

    def _key(self) -> list[tuple[str, int, str]]:
        return [
            (self.place_name(place), at, ",".join(labels))
            for place in self.sizes
            if isinstance(place, Levels)
            for at, labels in enumerate(place.labels, start=1)
        ]

    def size(self, place: Rows | Levels) -> str:
        if place not in self.sizes:
            name = self.place_name(place)
            wish = f"N_{name}" if isinstance(place, Levels) else f"N{name.removeprefix('row')}"
            self.sizes[place] = self.names.new(wish)
        return self.sizes[place]

    def typed(self, place: Place, limits: str = "") -> str:
        return f"vector{limits}[{self.size(place)}]" if place else f"real{limits}"

    def _assign(self, name: str, place: Place, value: Callable[[], Code], looping: bool) -> None:
        with self.one_at_a_time(looping):
            code = value()
        if place and looping:
            loop = f"for (i in 1:{self.size(place)}) {name}[i] = {code};"
            self.block += [f"{self.typed(place)} {name};", loop]
        elif place and not code.is_vector:
            self.block.append(
                f"{self.typed(place)} {name} = rep_vector({code}, {self.size(place)});"
            )
        else:
            self.block.append(f"{self.typed(place)} {name} = {code};")

    def define(self, line: Line, name: str, place: Place) -> Code:
        self._assign(name, place, lambda: self.code(line.value, place), self.needs_loop(line.value))
        return Code(name, kind="vector" if place else "real")

    def _result(self, line: Line) -> None:
        place = self.place_of(line)
        self.prepare([line.value], place)
        self._assign(
            self.own[line.name],
            place,
            lambda: self.unlinked(line, self.code(line.value, place)),
            self.needs_loop(line.value),
        )

    def _parameter(self, line: Line) -> None:
        call, place, name = line.distribution, self.place_of(line), self.own[line.name]
        if call.name.text == "LKJ":
            self._correlation(line)
        elif call.name.text == "MVNormal":
            self._correlated(line, place)
        elif call.name.text == "Ordered":
            self._ordered(line)
        elif form := self.standard_form(line):
            standard, location, scale = form
            raw = self.names.new(f"{name}_raw")
            self._declare(raw, standard, place, self.typed)
            self.prepare([location, scale], place)
            self._assign(
                name,
                place,
                lambda: self.shifted(
                    line,
                    self.reference(raw, place),
                    self.code(location, place),
                    self.code(scale, place),
                ),
                self.needs_loop(location, scale),
            )
            self.priors.append(
                lambda: self._draw(line, standard, lambda: self.reference(raw, place), place)
            )
        else:
            if self._declare(name, call, place, self.typed):
                self.declared.add(line.name)
            self.priors.append(
                lambda: self._draw(line, call, lambda: self.reference(name, place), place)
            )

    def _declare(
        self, name: str, call: Call, place: Place, typed: Callable[[Place, str], str]
    ) -> bool:
        """False if its bounds are known only in the transformed parameters, where it then is."""
        edges = {
            side: edge for side, edge in zip(("lower", "upper"), bounds(call), strict=True) if edge
        }
        read = {name.text for edge in edges.values() for name in syntax.names_in(edge)}
        looping = self.needs_loop(*edges.values())
        if read & self.outline.varying <= self.declared and not looping:
            limits = ", ".join(f"{s}={self.code(e, place).within(SUM)}" for s, e in edges.items())
            self.blocks["parameters"].append(f"{typed(place, limits and f'<{limits}>')} {name};")
            return True
        free = self.names.new(f"{name}_free")
        self.blocks["parameters"].append(f"{typed(place, '')} {free};")
        self.prepare(edges.values(), place)
        with self.one_at_a_time():
            codes = ", ".join(self.code(edge, place).text for edge in edges.values())
            value = f"{'_'.join(edges)}_bound_jacobian({self.reference(free, place)}, {codes})"
        if place:
            self._assign(name, place, lambda: Code(value), looping=True)
        else:
            self.block.append(f"{typed(place, '')} {name} = {value};")
        return False

    def _draw(self, line: Line, call: Call, x: Callable[[], Code], place: Place) -> None:
        self.prepare([call], place)
        family = FAMILIES.get((unhalved(call) if call.truncation else call).name.text)
        if family and family.stan is None:
            return
        looping = self.needs_loop(call) or not family or call.truncation is not None
        with self.one_at_a_time(looping):
            statement = self._statement(line, call, x(), place)
        loop = f"for (i in 1:{self.size(place)}) " if place and looping else ""
        self.block.append(loop + statement)

    def _statement(self, line: Line, call: Call, x: Code, place: Place) -> str:
        if call.truncation:
            call = unhalved(call)
        if call.name.text in ("Density", "Sketch"):
            return f"target += log({self.shape(call, line, x, place)});"
        if call.name.text not in FAMILIES:
            return f"target += {self.log_density(call, line, x, place)};"
        name, arguments = self.family(call, place, fuse=not call.truncation)
        if not call.truncation:
            return f"{x} ~ {name}({arguments});"
        edges = (call.truncation.low, call.truncation.high)
        # Stan's own T[ ] stops at a bound that lies outside the family's support.
        is_outside = any(e and e is not tight for e, tight in zip(edges, bounds(call), strict=True))
        if is_outside or (self.centre(call, place) and not self.is_data(call)):
            return f"target += {self.log_density(call, line, x, place)};"
        low, high = (edge or "" for edge in self.edges(call, place))
        return f"{x} ~ {name}({arguments}) T[{low}, {high}];"

    def _likelihood(self, likelihood: Likelihood) -> None:
        line, place = likelihood.line, self.rows_of(likelihood)
        assert line is not None
        call = line.distribution
        self.prepare([call], place)
        if likelihood.censored is not None:
            self._censored(likelihood, line, place)
        elif call.name.text == "OrderedLogistic" and self._is_plain_ordinal(call, place):
            eta, cut = self.code(call.values[0], place), self.cutpoints(call.values[1], place)
            self.block.append(
                f"{self.outcome(likelihood, place)} ~ ordered_logistic({eta}, {cut});"
            )
        else:
            self._draw(line, call, lambda: self.outcome(likelihood, place), place)

    def _is_plain_ordinal(self, call: Call, place: Place) -> bool:
        eta, cut = call.values
        if self.needs_loop(eta) or isinstance(cut, syntax.Items):
            return False
        return self.code(eta, place).is_vector

    def _censored(self, likelihood: Likelihood, line: Line, place: Place) -> None:
        assert likelihood.censored is not None
        flags = self.datum(f"{line.name}_censored", place, likelihood.censored.value, is_whole=True)
        with self.one_at_a_time():
            x = self.outcome(likelihood, place)
            body = [
                f"if ({self.reference(flags.name, place)}) {{",
                f"  target += {self.log_mass(line.distribution, x, None, place)};",
                "} else {",
                f"  {self._statement(line, line.distribution, x, place)}",
                "}",
            ]
        if place:
            body = [f"for (i in 1:{self.size(place)}) {{", *(f"  {part}" for part in body), "}"]
        self.block += body

    def _ordered(self, line: Line) -> None:
        name, count = self.own[line.name], len(self.scope.elements[line.name])
        [each] = line.distribution.values
        assert isinstance(each, Call)
        low, high = bounds(each)
        drawn = name
        if high is None and (low is None or (isinstance(low, syntax.Number) and low.value == 0)):
            kind = "positive_ordered" if low else "ordered"
            self.blocks["parameters"].append(f"{kind}[{count}] {name};")
            self.declared.add(line.name)
        else:  # Stan has no ordered vector between bounds
            drawn = self.names.new(f"{name}_unsorted")
            self._declare(drawn, each, None, lambda _, limits: f"vector{limits}[{count}]")
            self.block.append(f"vector[{count}] {name} = sort_asc({drawn});")

        def write() -> None:
            is_plain = each.name.text in FAMILIES and not each.truncation
            before = len(self.block)
            self._draw(line, each, lambda: Code(drawn if is_plain else f"{drawn}[i]"), None)
            if not is_plain and len(self.block) > before:
                self.block[-1] = f"for (i in 1:{count}) {self.block[-1]}"

        self.priors.append(write)

    def _correlation(self, line: Line) -> None:
        name, size = self.own[line.name], self.matrix_size(line)
        factor = self.factors[line.name] = self.names.new(f"L_{name}")
        self.blocks["parameters"].append(f"cholesky_factor_corr[{size}] {factor};")
        self.block.append(
            f"matrix[{size}, {size}] {name} = multiply_lower_tri_self_transpose({factor});"
        )
        eta: Expression = line.distribution.values[0]
        self.priors.append(
            lambda: self.block.append(f"{factor} ~ lkj_corr_cholesky({self.code(eta, None)});")
        )

    def _correlated(self, line: Line, place: Place) -> None:
        call, matrix = line.distribution, self.correlation_name(line)
        means, scales = (effects(part, line) for part in call.values[:2])
        names = [self.own[name.text] for name in line.names]
        is_noncentred = any(name.text in self.noncentred for name in line.names)
        if not (place and matrix and is_noncentred):
            self.blocks["parameters"] += [f"{self.typed(place)} {name};" for name in names]
            self.declared.update(name.text for name in line.names)
            self.priors.append(lambda: self._multi_normal(line, names, place))
            return
        raw, mixed = (self.names.new(f"{'_'.join(names)}_{end}") for end in ("raw", "correlated"))
        kind = f"matrix[{self.size(place)}, {len(names)}]"
        self.blocks["parameters"].append(f"{kind} {raw};")
        self.prepare([call], place)
        self.block.append(f"{kind} {mixed} = {raw} * {self.factors[matrix]}';")
        for k, (name, mean, scale) in enumerate(zip(names, means, scales, strict=True), start=1):
            looping = self.needs_loop(mean, scale)
            unit = Code(f"{mixed}[i, {k}]") if looping else Code(f"{mixed}[:, {k}]", kind="vector")
            with self.one_at_a_time(looping):
                value = self.shifted(line, unit, self.code(mean, place), self.code(scale, place))
            self._assign(name, place, lambda value=value: value, looping)  # type: ignore[misc]
        self.priors.append(lambda: self.block.append(f"to_vector({raw}) ~ std_normal();"))

    def _multi_normal(self, line: Line, names: list[str], place: Place) -> None:
        call, matrix = line.distribution, self.correlation_name(line)
        self.prepare([call], place)
        with self.one_at_a_time():
            x = ", ".join(self.reference(name, place).text for name in names)
            means, scales = (
                ", ".join(self.code(item, place).text for item in effects(part, line))
                for part in call.values[:2]
            )
            rho = None if matrix else self.code(call.values[2], place)
        factor = self.factors[matrix] if matrix else f"cholesky_decompose([[1, {rho}], [{rho}, 1]])"
        loop = f"for (i in 1:{self.size(place)}) " if place else ""
        self.block.append(
            f"{loop}[{x}] ~ multi_normal_cholesky([{means}], "
            f"diag_pre_multiply([{scales}], {factor}));"
        )


def _indented(line: str) -> list[str]:
    return [f"  {line}"] if "//" in line else wrapped(line, "  ")
