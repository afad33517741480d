from core.errors import Edit

GLOBE = "W = 6\nW ~ Binomial(9, p)\np ~ Uniform(0, 1)"


def test_edits_land_after_wide_characters_and_undo_as_one_step(document):
    text = f"# 𝜇 and 🌍\n{GLOBE}"
    document.reset(text)
    six, nine = text.index("6"), text.index("9")
    document.apply_edits([Edit(six, six + 1, "60"), Edit(nine, nine + 1, "90")])
    document.apply_edits([Edit(six, six + 2, "61")], join=True)
    assert document.text == text.replace("9", "90").replace("6", "61") and document.modified
    assert document.offset_of(document.position_of(six)) == six
    document.text_document.undo()
    assert document.text == text


def test_only_the_latest_texts_model_or_error_stands(document, settle):
    document.reset(GLOBE)
    errors = []
    document.model_changed.connect(lambda: errors.append(document.error))
    document.set_text("W ~ ")
    document.set_text(GLOBE.replace("p", "q"))
    assert not document.model_is_current
    settle(document)
    assert document.model.parameters[0].name == "q" and not any(errors)
    document.set_text("W ~ ")
    settle(document)
    assert document.model is None and document.error.span.line == 1
