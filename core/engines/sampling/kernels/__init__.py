"""The samplers' inner loops, in numba. They call a density by address, so one compile serves all.

Importing a kernel's module compiles it or loads it from numba's cache.
"""
