"""The release of Stan whose language, transforms and file formats jigo follows."""

STAN_VERSION = (2, 39, 0)
