"""Integer parameters, summed out by variable elimination as a rewrite to a plain Stan program.

`partition` finds the statements that depend on them, and `reading` takes those statements' factors from the model
graph. `elimination` orders the sums, `writing` gives each its Stan statements, and `rewriting` assembles the program.
"""
