"""The largest input of each kind. Past one, Chainwatch refuses at once and says why.

The comment on each line is its row in docs/limits.md.
"""

MODEL_CHARACTERS = 500_000  # characters of model text
MODEL_NESTING = 64  # functions and operations inside one another on a line of a model
LEVELS = 100_000  # levels of a column used as an index, or combinations of them
PARAMETERS = 200_000  # parameters and other results of a model, counting each level
CUTPOINTS = 50  # cutpoints of an ordered outcome
CORRELATED_EFFECTS = 8  # effects under one MVNormal
TABLE_BYTES = 2_000_000_000  # bytes in a file of data or draws
TABLE_ROWS = 20_000_000  # rows of a table
TABLE_COLUMNS = 250_000  # columns of a table or of a file of draws
TABLE_CELLS = 200_000_000  # cells of a table, rows times columns
SHEET_BYTES = 1_000_000_000  # bytes in a spreadsheet once unpacked
PROJECT_BYTES = 8_000_000_000  # bytes in a project or a NetCDF file once unpacked
PROJECT_JSON_BYTES = 200_000_000  # bytes of a project's description, apart from its arrays
CHAINS_READ = 2_000  # chains in files of draws
GRID_PARAMETERS = 4  # parameters on a grid, counting each level
GRID_POINTS = 10_000_000  # points of a grid, over all its parameters
QUADRATIC_PARAMETERS = 1_000  # parameters of a quadratic approximation, counting each level
DIRECT_VALUES = 100_000_000  # draws times results, from the exact, grid or quadratic engine
IMAGE_PIXELS = 150_000_000  # pixels in an exported PNG
IMAGE_SIDE = 32_000  # pixels along one side of an exported PNG
GIF_FRAMES = 600  # frames in an animated GIF
IDENTIFIER_LEVELS = 5_000  # levels of an index column in which no two rows are alike
SKETCH_HEIGHTS = 1_000  # heights in a Sketch
DRAW_BYTES = 4_000_000_000  # bytes of draws in one run
CHAINS = 256  # chains in one run
THINNING = 1_000_000  # iterations for each draw that is kept
TREE_DEPTH = 15  # doublings of a NUTS trajectory
AUTO_DRAWS = 16  # times its usual draws that Auto will take to reach a good verdict
TARGET_ESS_DRAWS = 1_000_000  # draws of each chain in a run that goes on until it has a named ESS
ASKED_AT_ONCE = 2_000  # levels or rows that one question to a posterior may range over
PREDICTED_ROWS = 20_000  # rows of new data in one prediction
PREVIEW_RESULTS = 3_000  # results in a model whose cards refit without being asked
