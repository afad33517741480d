"""Building a model by hand: text edits, suggestions, typesetting and the live preview."""
