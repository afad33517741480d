import argparse
import codecs
import csv
import io
import shlex
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core import limits
from core.data import Reading, ReadingError, bulk, delimited, read, read_pasted, read_table
from core.data.options import add_reading_options, reading_from
from core.data.reading import AS_LINES, CannotCut
from core.errors import InputError, Refusal

FIXTURES = Path(__file__).parents[2] / "fixtures" / "tables"
CLEAN = "site,height,wet\nGenève,151.5,1\nBern,,0\nBern,-1200.25,1\n"
RIGHT = {"site": ["Genève", "Bern", "Bern"], "height": [151.5, None, -1200.25], "wet": [1, 0, 1]}


def contents(table):
    def value(column, number):
        if np.isnan(number):
            return None
        return column.labels[int(number)] if column.is_text else number

    return {n: [value(table[n], x) for x in table.use(n).values.tolist()] for n in table.names}


@pytest.fixture
def read_bytes(tmp_path):
    def read_bytes(raw, reading=None):
        path = tmp_path / "data.csv"
        path.write_bytes(raw.encode() if isinstance(raw, str) else raw)
        return read_table(path, reading or Reading())

    return read_bytes


def options(text):
    parser = argparse.ArgumentParser()
    add_reading_options(parser)
    return reading_from(parser.parse_args(shlex.split(text)))


SAVED_AS = {
    "clean": CLEAN,
    "byte-order mark": codecs.BOM_UTF8 + CLEAN.encode(),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": CLEAN.replace("151.5", '"151,5"').replace("-1200.25", '"-1200,25"'),
    "bars": CLEAN.replace(",", "|"),
    "padding": CLEAN.replace(",", " , "),
    "aligned by spaces": "site    height  wet\nGenève   151.5  1\nBern   NA  0\nBern -1200.25  1\n",
    "title": "Plots in spring\n" + CLEAN,
    "title with commas": "Plots in spring, by site, 2024\n\n" + CLEAN,
    "padded title": "Plots,,\nYear:,2024,\n,,\n" + CLEAN,
    "comments": "# made today, by me, at home\n" + CLEAN.replace("Bern,,", "# a, b, c, d\nBern,,"),
    "a long preamble": "# a remark\n" * 300 + CLEAN,
    "Excel's hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty rows": "\n\n" + CLEAN.replace("\nBern", "\n,,\n\nBern") + " , ,\n\n",
    "empty columns": "".join(f",{line.replace(',', ',,')},\n" for line in CLEAN.splitlines()),
    "commas ending rows": "site,height,wet\nGenève,151.5,1,\nBern,,0,\nBern,-1200.25,1,\n",
    "NA": CLEAN.replace(",,", ",NA,"),
    "a dot for missing": CLEAN.replace(",,", ",.,"),
    "truths": CLEAN.replace(",1\n", ",TRUE\n").replace(",0\n", ",FALSE\n"),
    "yes and no": CLEAN.replace(",1\n", ",Yes\n").replace(",0\n", ",no\n"),
    "thousands": CLEAN.replace("-1200.25", '"−1,200.25"'),
    "accounts": CLEAN.replace("-1200.25", '"($1,200.25)"'),
    "units": CLEAN.replace("wet\n", "wet\n,(cm),\n"),
    "total": CLEAN + "Total,-1048.75,2\n",
    "mean": CLEAN + "Mean,-524.4,0.67\n",
    "summary rows": CLEAN + "\nTotal,-1048.75,2\nAverage:,-524.4,0.67\nSD,955.8,0.58\nN,2,3\n",
    "footnote": CLEAN + "\nSource: our own survey\n",
    "decomposed accent": CLEAN.replace("è", "e\u0300"),
    "write.csv": '"","site","height","wet"\n"1","Genève",151.5,1\n"2","Bern",NA,0\n'
    '"3","Bern",-1200.25,1\n',
    "write.table": '"site" "height" "wet"\n"4" "Genève" 151.5 1\n"7" "Bern" NA 0\n'
    '"9" "Bern" -1200.25 1\n',
    "unquoted row names": "site,height,wet\n1,Genève,151.5,1\n2,Bern,NA,0\n3,Bern,-1200.25,1\n",
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_a_file_as_people_save_it_reads_as_the_clean_one(read_bytes, way):
    assert contents(read_bytes(SAVED_AS[way])) == RIGHT


def test_the_reference_cases_read_as_the_csv_module_has_them(case, case_name):
    path = case(case_name).folder / "data.csv"
    if not path.exists():
        pytest.skip("its data are typed in")
    header, *rows = csv.reader(path.read_text().splitlines())
    table = read_table(path)
    assert contents(table) == {
        name: [cell if table[name].is_text else float(cell) for cell in cells]
        for name, cells in zip(header, zip(*rows, strict=True), strict=True)
    }


@pytest.mark.parametrize(
    ("text", "right"),
    [
        ("g;x\na;0,435\nb;1,286\nc;0,118\n", {"g": [*"abc"], "x": [0.435, 1.286, 0.118]}),
        ("dept;admit\n1;A;512\n2;B;353\n", {"dept": ["A", "B"], "admit": [512, 353]}),
        ("y\n7,25\n3,5\n8\n", {"y": [7.25, 3.5, 8]}),
        ("y\n7,25\n3,5\n", {"y": [7.25, 3.5]}),
        ("y\n1,25\n2,5\n3,5\n", {"y": [25, 5, 5]}),
        ("A title here\ny\n1\n2\n", {"y": [1, 2]}),
        ("A title here\ny\n7,5\n2,5\n", {"y": [7.5, 2.5]}),
        ("Heights of plants, 2020\nx,y\n1,2\n3,4\n", {"x": [1, 3], "y": [2, 4]}),
        ("x;y\n1,234;0,5\n2,500;1\n", {"x": [1.234, 2.5], "y": [0.5, 1]}),
        ("x;y\n1.234;0,5\n2.500;1\n", {"x": [1234, 2500], "y": [0.5, 1]}),
        ("x,y\n1.234,5\n", {"x": [1.234], "y": [5]}),
        ("1,2\n3,4\n", {"column1": [1, 3], "column2": [2, 4]}),
        ("land,2019,2020\nPeru,1,2\n", {"land": ["Peru"], "2019": [1], "2020": [2]}),
        ("city\nNew York\nSan José\n", {"city": ["New York", "San José"]}),
        ("a,b\nx,y\nz,w\n", {"a": ["x", "z"], "b": ["y", "w"]}),
        ("a,b\nNA,NA\n1,2\n", {"a": [None, 1], "b": [None, 2]}),
        ("a,b,c\n1,,\n2,,\n3,,\n", {"a": [1, 2, 3], "b": [None] * 3, "c": [None] * 3}),
        ("sex,t\nF,None\nF,-\nF,Na\nF,K\n", {"sex": ["F"] * 4, "t": ["None", "-", "Na", "K"]}),
        ("yes,no\n3,4\n5,6\n", {"yes": [3, 5], "no": [4, 6]}),
        ("g,x\n\na,\nb,1\nc,2\n", {"g": [*"abc"], "x": [None, 1, 2]}),
        ("Run:,7\nYear:,2024\nx,y\n1,2\n3,4\n", {"x": [1, 3], "y": [2, 4]}),
        ("p\n45%\n0\n7.5 %\n", {"p": [0.45, 0, 0.075]}),
        ("ok\n1\nno\n", {"ok": [1, 0]}),
        ("ok\nT\nF\n", {"ok": [1, 0]}),
        ("v\nyes\nno\nmaybe\nyes\n", {"v": ["yes", "no", "maybe", "yes"]}),
        ('"","x"\n"Fiat",1\n"Saab",2\n', {"row_name": ["Fiat", "Saab"], "x": [1, 2]}),
        ("# x,y\n1,2\n3,4\n", {"x": [1, 3], "y": [2, 4]}),
        ("# of visits,y\n1,2\n3,4\n", {"# of visits": [1, 3], "y": [2, 4]}),
        ("id,y\n#1,2\n#2,4\n", {"id": ["#1", "#2"], "y": [2, 4]}),
        ('t,y\n"a\nb",1\n5" nail,2\n', {"t": ["a\nb", '5" nail'], "y": [1, 2]}),
        ("t,y\na;b,1\nc;d,2\n", {"t": ["a;b", "c;d"], "y": [1, 2]}),
        ("name\nSmith, J\nLee, K\n", {"name": ["Smith, J", "Lee, K"]}),
        ("i\n9007199254740992\n9007199254740993\n", {"i": [str(2**53), str(2**53 + 1)]}),
    ],
)
def test_layouts(text, right):
    assert contents(read_pasted(text)) == right


@pytest.mark.parametrize("text", ["g;x\na;1,234\nb;12\n", 'g,x\na,"1,234"\nb,12\n'])
def test_an_ambiguous_column_is_named_and_the_user_chooses(text):
    table = read_pasted(text)
    assert table.use("g").labels == ("a", "b")
    with pytest.raises(ReadingError, match=r'"x" is ambiguous.*"1,234".*--decimal') as caught:
        table.use("x")
    for choice, value in zip(caught.value.doubt.choices, [1.234, 1234], strict=True):
        assert choice.label == f"Read it as {value}"
        for reading in (choice.apply(Reading()), options(choice.option)):
            assert contents(read_pasted(text, reading))["x"] == [value, 12]


@pytest.mark.parametrize(
    "word", ["oops", "<0.5", "-x", "it's", "#DIV/0!", "2,5", "no", "T", "5%", "(2)"]
)
def test_a_stray_word_is_quoted_with_its_cell_and_offered_as_missing(read_bytes, word):
    text = f'Title of it\n\nx,y\n1.5,1\n"{word}",2\n3.5,3\n'
    table = read_bytes(text)
    assert not table["x"].is_text and table.use("y").missing == 0
    with pytest.raises(ReadingError) as caught:
        table.use("x")
    assert str(caught.value).startswith(f'data.csv, line 5: Row 2 of the column "x" holds "{word}"')
    as_missing, as_text = (options(choice.option) for choice in caught.value.doubt.choices)
    assert contents(read_bytes(text, as_missing))["x"] == [1.5, None, 3.5]
    assert contents(read_bytes(text, as_text))["x"] == ["1.5", word, "3.5"]


@pytest.mark.parametrize(
    "text", ["y\noops\n1\n2\n", "x,y\n1,oops\n2,3\n", "g,y\na,oops\nb,3\nc,4\n"]
)
def test_a_stray_word_in_the_first_row_is_not_taken_for_a_header(text):
    with pytest.raises(ReadingError, match=r"Row 1 .*oops"):
        read_pasted(text).use("y")


def test_a_repeated_name_waits_for_a_choice():
    table = read_pasted("x,x,y\n1,2,3\n")
    with pytest.raises(ReadingError, match="More than one column") as caught:
        table.use("x")
    reading = options(caught.value.doubt.choices[0].option)
    assert contents(read_pasted("x,x,y\n1,2,3\n", reading)) == {"x": [1], "x_2": [2], "y": [3]}


def test_options_correct_the_reading():
    reading = options("--delimiter : --header-row 2 --missing=-999 --column id=text")
    table = read_pasted("a:b\nid:y\n007:-999.0\n7:2\n", reading)
    assert contents(table) == {"id": ["007", "7"], "y": [None, 2]}


@pytest.mark.parametrize(
    ("labels", "kept"),
    [
        ("OH ND SD", "OH ND SD"),
        ("OH ND SD Total", "OH ND SD"),
        ("Average Good Average", "Average Good Average"),
        ("Meander Ford Mean", "Meander Ford"),
    ],
)
def test_a_level_is_not_taken_for_a_summary_row(labels, kept):
    table = read_pasted("g,y\n" + "".join(f"{label},1\n" for label in labels.split()))
    assert contents(table)["g"] == kept.split()


def test_a_bare_number_among_percentages_is_the_cell_in_doubt(read_bytes):
    text = "site,cover\na,5%\nb,10\nc,30%\nd,0\ne,45%\n"
    with pytest.raises(ReadingError, match=r'Row 2 .* "10", which is not a percentage'):
        read_bytes(text).use("cover")
    mended = read_bytes(text, Reading(missing=("10",)))
    assert contents(mended)["cover"] == [0.05, None, 0.3, 0, 0.45]


def test_what_is_left_out_or_filled_in_is_noted():
    notes = read_pasted("g,x,y\nMale,1,2\nmale,3\nTotal,4,2\n").layout.notes
    assert [note[:22] for note in notes] == [
        'Line 4 ("Total") is no',
        "Too few cells on line ",
        '"Male" and "male" are ',
    ]


@pytest.mark.parametrize(
    ("raw", "message"),
    [
        (b"", "no table here"),
        (b"x,y\n", "no rows"),
        (b"x,y\n1,2\n3,4,5\n6,7\n", "line 3: This line has 3 cells"),
        (b"x,y\n4,7,25\n9,3,5\n", "line 2: This line has 3 cells"),
        (b'x,y\n1,2\n3,"4\n5,6\n', "line 3: A quote opens"),
        (bytes(range(256)) * 4, "not text"),
        (b"PK\x03\x04 and no more", "damaged"),
    ],
)
def test_what_is_no_table_gets_a_message(read_bytes, raw, message):
    with pytest.raises(InputError, match=message):
        read_bytes(raw)


def test_a_file_that_cannot_be_cut_can_be_seen_as_lines(read_bytes):
    with pytest.raises(CannotCut):
        read_bytes("x,y\n1,2\n3,4,5\n6,7\n")
    assert len(read_bytes("x,y\n1,2\n3,4,5\n6,7\n", AS_LINES)) == 4


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"gone\.csv: The file could not be read"):
        read_table(tmp_path / "gone.csv")


@pytest.mark.parametrize("limit", ["TABLE_BYTES", "TABLE_ROWS", "TABLE_COLUMNS", "TABLE_CELLS"])
def test_a_table_past_a_limit_is_refused(read_bytes, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 2)
    with pytest.raises(Refusal, match="limit"):
        read_bytes(CLEAN)


def test_short_rows_under_a_wide_header_are_refused_before_they_are_filled_out():
    text = ",".join(f"c{n}" for n in range(10_000)) + "\n" + ("1," * 9_999 + "1\n") * 6
    with pytest.raises(Refusal, match="cells"):
        read_pasted(text + "1\n" * 30_000)


@pytest.mark.parametrize("ending", [".xlsx", ".xls", ".ods"])
def test_spreadsheets(ending):
    path = FIXTURES / f"plots{ending}"
    table = read_table(path)
    assert contents(table) == RIGHT | {"height": [1.234, None, 2.125]}
    assert (table.layout.sheets, table.layout.sheet) == (("Empty", "Plots", "Other"), "Plots")
    assert table.layout.lines.tolist() == [5, 6, 8]
    with pytest.raises(ReadingError, match=r"Other, row 4: .*oops"):
        read_table(path, options("--sheet other")).use("x")
    with pytest.raises(InputError, match='"Empty", "Plots", "Other"'):
        read_table(path, options("--sheet Nope"))


LABELS = st.text('ab ,;"\n|#', max_size=5).map(lambda text: f"k{text}z")
NUMBERS = st.none() | st.floats(allow_nan=False)


@given(
    st.lists(st.tuples(st.integers(-5, 5), LABELS, NUMBERS), min_size=1, max_size=60),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_whatever_the_csv_module_writes_comes_back(rows, delimiter, quoting):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, quoting=quoting).writerows([("n", "g", "x"), *rows])
    table = read_pasted(text.getvalue(), Reading(decimal="."))
    assert contents(table) == dict(zip("ngx", map(list, zip(*rows, strict=True)), strict=True))


def test_cells_of_several_lines_survive_the_cuts_between_blocks(monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK", 1)
    table = read_pasted("t,y\n" + "".join(f'"a\nb\nc",{n}\n' for n in range(500)))
    assert contents(table) == {"t": ["a\nb\nc"] * 500, "y": list(range(500))}
    assert table.layout.lines[-1] == 2 + 3 * 499


LONG = "x,g,n,ok\n" + "".join(f"{n / 7!r},g{'ab'[n % 2]},{n},{n % 3 > 0}\n" for n in range(1, 400))


@pytest.mark.parametrize(
    ("text", "is_regular"),
    [
        (LONG, True),
        ("A long title\n\n" + LONG + 'NA,"a, b",-999,\n\n', True),
        (LONG.replace(",", ";").replace(".", ",").replace("\n", "\r\n"), True),
        (LONG.replace(",", ", ") + '1, "gb", 2, no\n', True),
        (LONG + "1,Total,2,\n", True),
        (LONG + "oops,ga,1,True\n", True),
        (LONG + '1,ga,"1,234",True\n', True),
        (LONG + "-,ga,12345678901234567890,True\n", True),
        (LONG.replace(",", ";").replace(".", ",") + "1.5;ga;True;True\n", True),
        (LONG + "oops,ga,1,True\n,,,\n1,ga,1,True\n", False),
        (LONG.replace("True", "Inf").replace("False", "Inf") + "1,ga,1,oops\n", True),
        (LONG.replace(",ok", ",").replace("True", "None").replace("False", "None"), True),
        ("g\n" + "a\nb\n" * 200 + " # a remark\nb\n", False),
        (LONG + "1,ga\n", False),
        (LONG + ",,,\n1,ga,1,True\n", False),
        (LONG + "\n1,ga,1,True\n", False),
        (LONG + '1,"g\na",1,True\n', False),
    ],
    ids=range(17),
)
def test_a_large_file_reads_exactly_as_a_small_one(read_bytes, monkeypatch, text, is_regular):
    reading = Reading(missing=("-999",))
    small = read_bytes(text, reading)
    bodies, read_body = [], bulk.read_body
    monkeypatch.setattr(read, "BULK_BYTES", 0)
    monkeypatch.setattr(bulk, "_STRETCH", 3_000)
    monkeypatch.setattr("core.data.cells.PIECE", 500)
    monkeypatch.setattr(bulk, "read_body", lambda *a: bodies.append(read_body(*a)) or bodies[0])
    large = read_bytes(text, reading)
    assert any(bodies) == is_regular
    assert (large.names, large.layout.notes) == (small.names, small.layout.notes)
    np.testing.assert_array_equal(large.layout.lines, small.layout.lines)
    for one, other in zip(large.columns, small.columns, strict=True):
        np.testing.assert_array_equal(one.values, other.values)
        assert (one.labels, one.doubt, one.is_yes_no) == (
            other.labels,
            other.doubt,
            other.is_yes_no,
        )


@pytest.mark.parametrize("mark", ["²", "½", "①"])
def test_a_footnotes_mark_is_no_number_but_wide_digits_are(read_bytes, mark):
    column = read_bytes(f"x,y\n1.5,1\n{mark},2\n１２,3\n4,4\n")["x"]
    assert column.doubt.row == 1 and column.values[2] == 12


@pytest.mark.parametrize("bulk_bytes", [0, 10**9])
def test_a_nameless_column_with_no_value_is_left_out(read_bytes, monkeypatch, bulk_bytes):
    monkeypatch.setattr(read, "BULK_BYTES", bulk_bytes)
    assert read_bytes("x,g,\n2,b,NA\n3,c,NA\nTotal,,1.5\n").names == ("x", "g")
