"""A regression formula and a table, to a Stan program and its data. Nothing here fits a model."""
