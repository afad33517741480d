"""The answers of `core.analysis`, as a sentence, a figure and a table each."""
