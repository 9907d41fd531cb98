"""docs/reference.md lists the commands and calls as they are. Run this file to rewrite it."""

import inspect
from collections import defaultdict
from functools import cached_property
from pathlib import Path
from pkgutil import resolve_name

import jigo
from jigo.cli.main import COMMANDS, command_parser

PAGE = Path(__file__).parents[1] / "docs" / "reference.md"
START = "## Commands\n"
# Each class, what its instance is called, and where one comes from.
CLASSES = {
    "api.model:Model": ("model", None),
    "api.fit:Fit": ("fit", "`model.fit(...)` and `jigo.load(...)`"),
    "api.many:Fits": ("fits", "`model.fit(..., by=)` and `model.fit_many(...)`"),
    "api.estimate:Estimate": ("estimate", "`mle()` and `map()`"),
    "api.prior:Prior": ("prior", "`model.prior(...)`"),
    "api.prediction:Prediction": ("prediction", "`fit.predict(...)` and `prior.predictive`"),
    "present.table:Table": ("table", "`summary()`, `priors()`, `sensitivity()`, `loo()`, `compare(...)` and the like"),
}


def table(headings, rows):
    lines = ["| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in (headings, *rows)]
    return "\n".join([lines[0], "|---" * len(headings) + "|", *lines[1:]])


def commands():
    parsers = {name: command_parser(name) for name in COMMANDS}
    return [(f"`{parser.usage.removesuffix(' [options]')}`", parser.description) for parser in parsers.values()]


def options():
    users = defaultdict(list)
    for name in COMMANDS:
        for action in command_parser(name)._actions[1:]:  # the first is --help
            if action.option_strings:
                assert action.help, f"jigo {name} {action.option_strings[0]} has no help"
                value = action.metavar or ("|".join(action.choices) if action.choices else action.dest.upper())
                value = "" if action.nargs == 0 else value if isinstance(value, str) else " ".join(value)
                flag = next(flag for flag in action.option_strings if flag.startswith("--"))
                users[f"{flag} {value}".strip(), action.help].append(name)
    return [(f"`{form}`", meaning, some_of(names)) for (form, meaning), names in sorted(users.items())]


def some_of(names):
    others = [name for name in COMMANDS if name not in names]
    return ", ".join(names) if len(others) > 4 else "all but " + ", ".join(others) if others else "all"


def call(name, function):
    signature = inspect.signature(function)
    parameters = [one.replace(annotation=one.empty) for one in signature.parameters.values() if one.name != "self"]
    return f"`{name}{signature.replace(parameters=parameters, return_annotation=signature.empty)}`"


def purpose(thing):
    return " ".join((inspect.getdoc(thing) or "").partition("\n\n")[0].split())


def members(kind, instance):
    for name, member in vars(kind).items():
        if not name.startswith("_") and inspect.isfunction(member):
            yield call(f"{instance}.{name}", member), purpose(getattr(kind, name))
        elif not name.startswith("_") and isinstance(member, property | cached_property):
            yield f"`{instance}.{name}`", purpose(member)


def reference():
    public = {name: getattr(jigo, name) for name in jigo.__all__}
    errors = [one for one in public.values() if isinstance(one, type) and issubclass(one, Exception)]
    functions = [(call(f"jigo.{name}", one), purpose(one)) for name, one in public.items() if inspect.isfunction(one)]
    parts = [START.strip(), table(["Command", "Purpose"], commands())]
    parts += ["## Options", table(["Option", "Meaning", "Commands"], options())]
    parts += ["## Functions", table(["Call", "Gives"], functions)]
    for path, (instance, source) in CLASSES.items():
        kind = resolve_name(f"jigo.{path}")
        origin = f"From {source}." if source else call(f"jigo.{kind.__name__}", kind)
        parts += [f"## {kind.__name__}", origin, purpose(kind), table(["Call", "Gives"], members(kind, instance))]
    rows = [(f"`jigo.{one.__name__}`", f"`{one.__base__.__name__}`", purpose(one)) for one in errors]
    return "\n\n".join([*parts, "## Errors", table(["Class", "Is a", "Meaning"], rows)]) + "\n"


def test_the_reference_is_current():
    written = PAGE.read_text(encoding="utf-8")
    assert written[written.index(START) :] == reference(), "Run: python tests/test_reference.py"


if __name__ == "__main__":
    PAGE.write_text(PAGE.read_text(encoding="utf-8").partition(START)[0] + reference(), encoding="utf-8")
