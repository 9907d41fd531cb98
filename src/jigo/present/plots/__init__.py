"""Plots in Matplotlib. Each is a function of a Canvas, and `render` makes it a figure."""

from jigo.present.plots.canvas import render

__all__ = ["render"]
