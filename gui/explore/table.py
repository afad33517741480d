"""An Exhibit's table, with what each of its columns means."""

from __future__ import annotations

from core.files.tables import write_rows
from core.plots.figure import Numbers
from gui.plots.saving import TABLES, ask_path, file_jobs
from gui.tables import add_command
from gui.text_table import Contents, ShortTable

_MEANINGS = {
    "MC error": "How far the mean might move in another run; it should be small beside the SD.",
    "Bayes factor": "Above 1, the data favour it; about 3 is slight, and 20 is strong.",
    "elpd (LOO)": "How well the fit predicts each row when it is left out; higher is better.",
    "elpd (WAIC)": "An estimate of how well the fit predicts new rows; higher is better.",
    "Difference": "From the best fit; under 4, or under two of its SEs, it could be chance.",
    "Its SE": "The standard error of the difference, from the rows' paired scores.",
    "Parameters": "The effective number of parameters; pooling makes it smaller than the count.",
    "Weight": "In proportion to exp(elpd); it takes no account of the standard errors.",
    "Stacking": "Its share in the mix of these fits that predicts left-out rows best.",
    "Highest k": "The most influential row's Pareto k; under 0.7 is good.",
    "Pareto k": "How much the row sways the posterior; under 0.7 is good.",
    "Log marginal": "The log probability of the data, averaged over the prior; higher is better.",
    "Coverage": "It should be near the interval's width.",
    "Plausibility": "Ways times prior, scaled to add up to 1: the posterior.",
}


class ResultTable(ShortTable):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.numbers = Numbers((), ())
        add_command(self, "Save Table…", lambda: self.save(self.numbers, "table"))

    def show_numbers(self, numbers: Numbers | None) -> None:
        self.numbers = numbers = numbers or Numbers((), ())
        tooltips = [_MEANINGS.get(title, title) for title in numbers.header]
        self.show_contents(Contents.of(numbers.header, numbers.rows, tooltips=tooltips))

    def save(self, numbers: Numbers, stem: str) -> None:
        if path := ask_path(self, "Save Table", stem, TABLES):
            file_jobs(self).write(path, lambda: write_rows(path, numbers.header, numbers.rows))
