"""The kernel language: Python functions that build IR when they run."""
