"""From a graph to machine code: schedule its loops, write LLVM's text form, and load it."""
