"""`bin/diagnose`: jigo's own diagnostics, on the chains in Stan CSV files."""

from __future__ import annotations

import sys

from jigo.cmdstan.console import SIGNATURE, Parser, guarded, localised
from jigo.cmdstan.reading import bracketed, read_chains
from jigo.messages import cmdstan as say
from jigo.posterior import Posterior, SamplerStats, Variable


def main() -> int:
    return guarded(lambda: diagnose(sys.argv[1:]))


def diagnose(words: list[str]) -> int:
    parser = Parser("diagnose")
    parser.add_argument("files", nargs="+")
    files, draws = read_chains(parser.parse_args(words).files)
    columns = {bracketed(name): draws[..., position] for position, name in enumerate(files[0].names)}
    stats = SamplerStats(
        divergent=columns.get("divergent__"), energy=columns.get("energy__"), tree_depth=columns.get("treedepth__")
    )
    stated = files[0].settings
    settings = {"max_treedepth": int(stated.get("max_depth", 10)), "adapt_delta": float(stated.get("delta", 0.8))}
    values = {name: column for name, column in columns.items() if not name.endswith("__")}
    method = "nuts" if "treedepth__" in columns else "independent"
    posterior = Posterior(method, map(Variable, values), values, stats=stats, settings=settings, shape=draws.shape[:2])
    print(localised(say.CHECKING(signature=SIGNATURE)), end="\n\n")
    for warning in posterior.warnings:
        print(localised(warning), end="\n\n")
    print(localised(say.PROBLEMS if posterior.warnings else say.NO_PROBLEMS))
    return 0
