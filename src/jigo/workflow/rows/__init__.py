"""A fit's program on other rows of data, each of which must mean what the fit's rows meant."""
