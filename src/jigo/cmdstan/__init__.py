"""A stand-in for a CmdStan installation, which CmdStanR, brms and CmdStanPy can drive.

`installation` writes a folder of launchers. `make` turns a program into one more launcher, which calls `executable`.
A client starts many of these processes for one fit, so each module imports what is slow only when it needs it.
"""
