import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.builder import edits, laws
from core.builder.cards import VALUE, read_cards
from core.builder.edits import applied
from core.builder.numbers import ladder, read_number
from core.builder.sketch import Drawing
from core.builder.story import read_story, write_story
from core.data.table import Table
from core.distributions import FAMILIES
from core.errors import InputError
from core.language import build_model

GLOBE = "W = 6\nN = 9\nW ~ Binomial(N, p)\np ~ Uniform(0, 1)\n"
UNTIDY = """\
# The story, with 𝜇 in it, and a ~ Normal(0, 1) that is only words.

y   =  [1.5, 2,3]   # as measured
y ~ Normal( mu ,s )

  mu<-a+b*2 ;   k = 4
a ~ dnorm(sd = 10,   # wide
          mean = -3) T[-50, ]   // cut off
b~StudentT(3,0,1e1) # robust
s ~ Exponential( 1 )"""
TABLE = Table.of({"x": [1.0, 2, 4, 9], "body mass": [150.5, 161, 158, 172], "n": [0, 3, 1, 7]})


def changed(text, key, change, columns=()):
    deck = read_cards(text, columns)
    return applied(text, change(deck, deck.card(key)))


def test_each_variable_has_one_card_with_its_role():
    cards = read_cards(UNTIDY).cards
    assert [(card.key, card.role) for card in cards] == [
        ("y", "data"), ("mu", "definition"), ("k", "data"),
        ("a", "parameter"), ("b", "parameter"), ("s", "parameter"),
    ]  # fmt: skip
    assert [(f.key, f.number) for f in cards[3].fields] == [("sd", 10), ("mean", -3)]
    assert (cards[3].law.name, cards[3].law.rest) == ("Normal", "T[-50, ]")
    assert (cards[0].value.numbers, cards[0].law.name) == ((1.5, 2, 3), "Normal")


def test_cards_agree_with_the_built_model(case, case_name):
    model = case(case_name).model()
    cards = read_cards(model.text, model.table.names if model.table else ()).cards
    roles = {name.text: line.role for line in model.lines for name in line.names}
    assert {name: card.role for card in cards for name in card.names} == {
        name: role.replace("observed", "data") for name, role in roles.items()
    }


def test_a_bad_line_leaves_the_other_cards():
    assert read_cards("a ~ Normal(0, 1)\nb ~ ~\nc ~ Nonsense(2)").variables == ("a", "c")


def test_sliders_keep_successes_within_trials():
    deck = read_cards(GLOBE)
    assert deck.card("W").field(VALUE).rungs == tuple(range(10))
    assert deck.card("N").field(VALUE).rungs[0] == 6


def test_sliders_keep_bounds_in_order():
    low, high = read_cards(GLOBE).card("p").fields
    assert (low.rungs[-1], high.rungs[0]) == (0.98, 0.02)


@given(
    st.floats(allow_nan=False, allow_infinity=False),
    st.sampled_from(["real", "positive", "non-negative", "probability", "count", "whole"]),
)
def test_a_ladder_holds_its_value_and_is_short(value, domain):
    rungs = ladder(value, domain)
    assert value in rungs and list(rungs) == sorted(set(rungs)) and len(rungs) < 1000


def test_a_field_changes_its_own_span_only():
    def change(deck, card):
        return edits.set_field(deck, card.field("mean"), "7.5")

    assert changed(UNTIDY, "a", change) == UNTIDY.replace("mean = -3", "mean = 7.5")


@pytest.mark.parametrize("typed", ["", "1, 2", "3 +", "1) + (2", "2 # why", "a = 1"])
def test_a_field_refuses_what_would_break_the_line(typed):
    deck = read_cards(GLOBE)
    with pytest.raises(InputError):
        edits.set_field(deck, deck.card("p").field("low"), typed)


def test_a_new_name_gets_a_prior_but_a_slip_does_not():
    text = "y ~ Normal(0, 1)\n"
    typed = lambda source: changed(  # noqa: E731
        text, "y", lambda d, c: edits.set_field(d, c.field("sd"), source), ("y", "speed")
    )
    assert typed("tau") == "y ~ Normal(0, tau)\ntau ~ Exponential(1)\n"
    assert typed("speeed") == "y ~ Normal(0, speeed)\n"


def test_renaming_reaches_every_mention_and_nothing_else():
    text = 'sd ~ Normal(0, sd = 1)  # sd\ny = ["sd"]\nz = (sd) + sd(x) * sd_2'
    assert applied(text, edits.rename(read_cards(text), "sd", "the spread")) == (
        '`the spread` ~ Normal(0, sd = 1)  # sd\ny = ["sd"]\nz = (`the spread`) + sd(x) * sd_2'
    )


def test_renaming_keeps_a_textbook_subscript():
    text = "y_i ~ Normal(mu_i, 1)\nmu_i = a * x_i\na ~ Normal(0, 1)"
    renamed = applied(text, edits.rename(read_cards(text, ("x", "y")), "mu", "m"))
    assert renamed == text.replace("mu_i", "m_i")


@pytest.mark.parametrize("name", ["N", "", "a`b", "if", "TRUE"])
def test_a_name_that_is_taken_or_impossible_is_refused(name):
    with pytest.raises(InputError):
        edits.rename(read_cards(GLOBE), "p", name)


def test_removing_a_statement_spares_its_neighbour_on_the_line():
    assert changed(UNTIDY, "mu", edits.remove) == UNTIDY.replace("mu<-a+b*2 ;   ", "")
    assert changed(GLOBE, "W", edits.remove) == "N = 9\np ~ Uniform(0, 1)\n"


def test_another_family_keeps_the_centre_scale_truncation_and_comments():
    text = changed(UNTIDY, "a", lambda deck, card: laws.choose_law(deck, card, "StudentT", None))
    assert "a ~ StudentT(4, -3, 10  # wide\n) T[-50, ]   // cut off\n" in text


@pytest.mark.parametrize("name", FAMILIES)
def test_every_family_can_be_a_prior(name):
    text = changed("a ~ Normal(3, 1)", "a", lambda d, c: laws.choose_law(d, c, name, None))
    text += " T[, 50]" * FAMILIES[name].discrete
    assert build_model(text).lines[0].distribution.name.text == name


@pytest.mark.parametrize("form", laws.choices(for_data=True), ids=lambda form: form.name)
def test_every_choice_for_data_gives_a_whole_model(form):
    values = {"Bounded": "[0.2, 0.5, 0.6]", "Real": "[-1, 2.5, 9]", "Positive": "[1, 2.5, 9]"}
    text = f"y = {values.get(form.kind, '[0, 1, 1]')}"
    text = changed(text, "y", lambda deck, card: laws.choose_law(deck, card, form.name, None))
    assert build_model(text).likelihoods[0].name == "y"


def test_an_observed_column_gets_priors_on_its_own_scale():
    deck = read_cards("", TABLE.names)
    assert applied("", laws.observe_column(deck, TABLE, "body mass")) == (
        "`body mass` ~ Normal(mu, sigma)\nmu ~ Normal(160, 14)\nsigma ~ Exponential(0.2)\n"
    )


@given(st.data())
def test_any_sequence_of_card_edits_leaves_the_rest_intact(data):
    text = UNTIDY
    for step in range(6):
        deck = read_cards(text)
        if not deck.cards:
            return
        card = data.draw(st.sampled_from(deck.cards))
        action = data.draw(st.sampled_from(["number", "law", "free", "rename", "remove", "add"]))
        field = data.draw(st.sampled_from(card.fields)) if card.fields else None
        if action == "number" and field:
            found = edits.set_field(deck, field, str(data.draw(st.integers(-9, 99))))
        elif action == "free" and field and card.law:
            found = laws.free_argument(deck, card, field, None)
        elif action == "law" and card.role != "definition":
            name = data.draw(st.sampled_from(laws.choices(card.role == "data"))).name
            found = laws.choose_law(deck, card, name, None)
        elif action == "rename":
            found = edits.rename(deck, card.names[0], f"new{step}")
            back = read_cards(applied(text, found))
            assert applied(back.text, edits.rename(back, f"new{step}", card.names[0])) == text
        elif action == "remove":
            found = edits.remove(deck, card)
        else:
            found = edits.add_variable(deck, "parameter")
        after = read_cards(applied(text, found))

        assert not after.program.errors
        sources = [after.program.source(each.span) for each in after.program.statements]
        others = [each.span for each in deck.program.statements if each.span not in card.spans]
        if action != "rename":
            remaining = iter(sources)
            assert all(deck.program.source(span) in remaining for span in others)
        own_lines = {
            line
            for span in card.spans * (action == "remove")
            for line in range(span.line, text.count("\n", 0, span.end) + 2)
        }
        comments = iter(comment.text for comment in after.program.comments)
        assert all(
            c.text in comments for c in deck.program.comments if c.span.line not in own_lines
        )
        text = after.text


@given(st.text(st.characters(exclude_categories=["Cs", "Zl", "Zp"], exclude_characters="\r")))
def test_a_story_reads_back_as_written_and_spares_the_model(story):
    for text in (GLOBE, UNTIDY, "# one\n\n# two\na ~ Flat()"):
        written = applied(text, [write_story(text, story)])
        assert read_story(written) == story
        assert [card.title for card in read_cards(written).cards] == [
            card.title for card in read_cards(text).cards
        ]


def test_a_stroke_sets_the_knots_that_it_passes():
    drawing = Drawing.on(read_cards("p ~ Sketch(0, 1, [50, 50, 50, 50, 50])").card("p"))
    assert drawing.stroked((0.75, 80), (0.25, 20)).source == "[50, 20, 50, 80, 50]"
    assert drawing.stroked((-1, 500), (-1, 500)).heights[0] == 100
    assert drawing.stroked((0, -5), (1, -5)) == drawing


def test_a_stroke_that_stops_just_short_of_the_frame_leaves_no_spikes():
    drawing = Drawing(0, 1, (50.0,) * 21, 100)
    assert drawing.stroked((0.04, 10), (0.96, 10)).heights == (10,) * 21


def test_a_decimal_comma_is_not_guessed_at():
    assert read_number(" -2.5e1 ") == -25
    with pytest.raises(InputError, match="1,5 is not a number"):
        read_number("1,5")
