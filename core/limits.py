"""The largest input of each kind. Past one, Chainwatch refuses at once and says why.

The comment on each line is its row in docs/limits.md.
"""

MODEL_CHARACTERS = 500_000  # characters of model text
MODEL_NESTING = 40  # brackets, signs and powers inside one another in a model
LEVELS = 100_000  # levels of a column used as an index, or combinations of them
PARAMETERS = 200_000  # parameters and other results of a model, counting each level
CUTPOINTS = 50  # cutpoints of an ordered outcome
CORRELATED_EFFECTS = 8  # effects under one MVNormal
