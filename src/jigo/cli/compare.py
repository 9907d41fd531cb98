"""`jigo compare`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from jigo.cli import evidence, loo, options, priors
from jigo.cli.output import show
from jigo.messages import comparing as say
from jigo.messages.errors import UsageError

USAGE = "MODEL.stan|FIT.nc MODEL.stan|FIT.nc ... [DATA ...]"


def add_arguments(parser: ArgumentParser) -> None:
    options.add_input(parser, saved=True)
    options.add_fitting(parser)
    options.add_roles(parser, "MODEL:LINE=ROLE")
    loo.add_criterion(parser)
    evidence.add_normalised(parser)
    options.add_output(parser)
    options.add_plot(parser)


def run(arguments: Namespace) -> int:
    from jigo.api.comparing import compare
    from jigo.api.loading import load
    from jigo.api.model import Model
    from jigo.data.sources import WORD

    words = [arguments.model, *arguments.data]
    names = [word for word in words if word.endswith(".stan") or options.is_saved(word) or options.is_formula(word)]
    data = [word for word in words if word not in names]
    if len(set(names)) < max(len(names), 2):
        raise UsageError(say.NEEDS_PROGRAMS)
    roles: dict[str, dict[int | str, str]] = {name: {} for name in names}
    for place, role in arguments.roles or ():
        name, _, line = place.rpartition(":")
        if name not in roles:
            raise UsageError(say.ROLE_NEEDS_MODEL(name=names[0], line=line, role=role))
        roles[name][line] = role
    # A NAME=VALUE word goes to the programs that declare the name, or else to all, so that a misspelling is refused.
    programs = [name for name in names if not options.is_saved(name)]
    declared = {
        name: {variable.name for variable in Model(name, include_paths=arguments.include_path or ()).compiled.declared}
        for name in programs
        if not options.is_formula(name)
    }
    known, fits = set().union(*declared.values()), {}
    for name in names:
        foreign = known - declared.get(name, set())
        own = [word for word in data if not ((match := WORD.fullmatch(word)) and match[1] in foreign)]
        if name in programs or not programs:
            fits[name] = priors.fit_from(
                Namespace(**vars(arguments) | {"model": name, "data": own, "roles": roles[name]})
            )
        else:  # the data and the fitting options are for the programs
            fits[name] = load(name)
    with options.executor_from(arguments) as executor:
        criterion, given = loo.criterion_from(arguments, executor)
        table = compare(
            fits, criterion=criterion, roles=roles, normalised=arguments.normalised, lang=arguments.lang, **given
        )
    return show(table, arguments, table.plot)
