import json
from dataclasses import replace

import numpy as np
import pytest

from core.diagnostics.digits import supported
from core.diagnostics.findings import rhat_text
from core.diagnostics.selection import Selection, select
from core.diagnostics.summary import summarise
from core.diagnostics.verdict import judge
from core.files.summary import summary_table
from core.files.summary_json import summary_record, to_json
from core.files.summary_text import summary_text
from core.marginals import Beta, Normal
from core.terminal import aligned
from tests.core.diagnostics.chains import fit_of, oracle


def assessed(fit):
    summary = summarise(fit)
    return fit, summary, judge(fit, summary)


@pytest.mark.parametrize(
    ("value", "error", "text"),
    [
        (0.63612, 0.002, "0.636"),
        (0.63612, 0.03, "0.64"),
        (-0.001, 0.03, "0.00"),
        (2e-15, 1e-5, "0.00000"),
        (12345.678, 120, "12300"),
        (43.0, 300, "40"),
        (10000002.0123, 0.01, "10000002.01"),
        (9.8687e-13, 3e-14, "9.9e-13"),
        (3.21e20, 2e18, "3.21e+20"),
        (3.0, 0.0, "3"),
        (np.inf, np.nan, "inf"),
        (np.nan, 1.0, "–"),
    ],
)
def test_digits_follow_the_error(value, error, text):
    assert supported(value, error) == text


def test_the_table():
    table = summary_table(summarise(oracle("iid")[0], 0.9))
    assert dict(zip(table.header, table.rows[0], strict=True)) == {
        **{"name": "x", "mean": "0.01", "sd": "0.99", "median": "-0.01", "5%": "-1.62"},
        **{"95%": "1.65", "R-hat": "1.001", "ESS bulk": "4340", "ESS tail": "4167"},
    }
    assert table.values[0, 0] == pytest.approx(0.0095363851357075)


def test_known_marginals_show_enough_digits_and_no_chain_figures():
    marginals = {"p": Beta(7, 4), "m": Normal(10000002, 3**-0.5)}
    fit = replace(fit_of(p=[[0, 1]], m=[[0, 1]]), is_markov=False, marginals=marginals)
    table = summary_table(summarise(fit))
    assert [row[1] for row in table.rows] == ["0.63636", "10000002.0000"]
    assert "R-hat" not in table.header
    assert "rhat" not in summary_record(*assessed(fit))["params"]["p"]


def test_json_is_strict_and_labels_each_quantity():
    record = json.loads(to_json(summary_record(*assessed(oracle("constant")[0]))))
    constant, frozen = record["params"]["constant"], record["params"]["each_chain_constant"]
    assert constant["constant"] and constant["healthy"] and constant["rhat"] is None
    assert frozen["healthy"] is False and record["verdict"]["ok"] is False
    assert len(record["verdict"]["findings"]) == 2
    assert not {"divergences", "seconds", "grid", "rows"} & record.keys()


def test_text_and_json_say_what_was_left_out():
    result = assessed(select(oracle("shifted")[0], Selection(0, frozenset({3}))))
    assert "Left out: chain 4." in summary_text(*result)
    assert summary_record(*result)["notes"] == ["Left out: chain 4."]


def test_a_label_cannot_steer_the_terminal():
    assert "\x1b" not in summary_text(*assessed(fit_of(**{"a\x1b[2J": [[1.0, np.nan] * 20]})))


def test_wide_characters_keep_the_columns_in_line():
    lines = aligned(["name", "sd"], [["a[北海道]", "1"], ["a[Ήπειρος]", "2"]])
    assert lines == ["name        sd", "a[北海道]    1", "a[Ήπειρος]   2"]


def test_an_rhat_is_not_rounded_onto_a_threshold():
    shown = [rhat_text(rhat) for rhat in (1.002, 1.006, 1.047, 1.053, 1.3)]
    assert shown == ["1.00", "1.006", "1.047", "1.053", "1.30"]
