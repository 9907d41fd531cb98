"""Recognising conjugate structure: a program's form is proved first, and its numbers are then read off the gradient."""
