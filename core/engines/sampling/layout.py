"""Where things lie in the arrays that Python and the kernels share.

A point is the free coordinates, then the groups' tuning. The density writes the gradient (unless
there is none), the log density, the results, and then each group's sharpness and pull.
"""

# A stepper: the state of dual averaging.
LOG_STEP, AVERAGE, SHORTFALL, COUNT, ANCHOR, TARGET = range(6)

# A row of the sampler's figures. Metropolis writes only the first three.
STATS = ("lp", "acceptance_rate", "step_size", "diverging", "energy", "tree_depth", "n_steps")
LP, ACCEPTANCE, STEP_SIZE, DIVERGING, ENERGY, TREE_DEPTH, N_STEPS = range(len(STATS))

# A row of the table of groups, one for each member; a group's members are adjacent.
MEMBERS, LEVELS, FREE, VALUE, PULL, TUNING, SHARPNESS = range(7)
