"""The arguments of a model's executable: CmdStan's tree of them, and which of them jigo can honour.

A word names an argument of the group that is open, or else of a group around it: `sample adapt delta=0.9 thin=2`.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from jigo.messages import cmdstan as say
from jigo.messages.errors import UnsupportedError, UsageError

Value = bool | int | float | str
_FLAGS = {"0": False, "1": True, "false": False, "true": True}
_POSITIVE = math.ulp(0.0)
_MOST_ITERATIONS = 2**31 - 1


class Setting(NamedTuple):
    """`name=value`, of the default's type. One that is `fixed` tunes an algorithm that jigo does not run."""

    name: str
    default: Value
    least: float = -math.inf
    most: float = math.inf
    fixed: bool = False


class Group(NamedTuple):
    name: str
    members: Sequence[Argument]


class Choice(NamedTuple):
    """`name=option`, which opens that option's own arguments. The first option is the default."""

    name: str
    options: Mapping[str, Sequence[Argument]]
    refused: tuple[str, ...] = ()


Argument = Setting | Group | Choice


def _count(name: str, default: int, least: int = 1, fixed: bool = False) -> Setting:
    return Setting(name, default, least, _MOST_ITERATIONS, fixed)


def _positive(name: str, default: float, fixed: bool = False) -> Setting:
    return Setting(name, default, _POSITIVE, fixed=fixed)


_ADAPT = (
    Setting("engaged", True),
    _positive("gamma", 0.05, fixed=True),
    Setting("delta", 0.8, _POSITIVE, math.nextafter(1, 0)),
    _positive("kappa", 0.75, fixed=True),
    _positive("t0", 10.0, fixed=True),
    _count("init_buffer", 75, 0, fixed=True),
    _count("term_buffer", 50, 0, fixed=True),
    _count("window", 25, 0, fixed=True),
    Setting("save_metric", False),
)
_HMC = (
    Choice("engine", {"nuts": [_count("max_depth", 10)], "static": [_positive("int_time", math.tau)]}, ("static",)),
    Choice("metric", {"diag_e": (), "dense_e": (), "unit_e": ()}),
    Setting("metric_file", ""),
    _positive("stepsize", 1.0),
    Setting("stepsize_jitter", 0.0, 0, 1, fixed=True),
)
_SAMPLE = (
    _count("num_samples", 1000, 0),
    _count("num_warmup", 1000, 0),
    Setting("save_warmup", False),
    _count("thin", 1),
    Group("adapt", _ADAPT),
    Choice("algorithm", {"hmc": _HMC, "fixed_param": ()}),
    Setting("num_chains", 1, 1, 4096),
)
_BFGS = (
    _positive("init_alpha", 0.001, fixed=True),
    Setting("tol_obj", 1e-12, 0),
    Setting("tol_rel_obj", 1e4, 0),
    Setting("tol_grad", 1e-8, 0),
    Setting("tol_rel_grad", 1e7, 0),
    Setting("tol_param", 1e-8, 0),
)
_LBFGS = (*_BFGS, _count("history_size", 5, fixed=True))
_OPTIMIZE = (
    Choice("algorithm", {"lbfgs": _LBFGS, "bfgs": _BFGS, "newton": ()}, ("newton",)),
    Setting("jacobian", False),
    _count("iter", 2000),
    Setting("save_iterations", False),
)
_VARIATIONAL = (
    Choice("algorithm", {"meanfield": (), "fullrank": ()}),
    _count("iter", 10000),
    _count("grad_samples", 1, fixed=True),
    _count("elbo_samples", 100, fixed=True),
    _positive("eta", 1.0, fixed=True),
    Group("adapt", [Setting("engaged", True, fixed=True), _count("iter", 50, fixed=True)]),
    _positive("tol_rel_obj", 0.01, fixed=True),
    _count("eval_elbo", 100, fixed=True),
    _count("output_samples", 1000),
)
METHODS: dict[str, Sequence[Argument]] = {
    "sample": _SAMPLE,
    "optimize": _OPTIMIZE,
    "variational": _VARIATIONAL,
    "laplace": [Setting("mode", ""), Setting("jacobian", True), _count("draws", 1000), Setting("calculate_lp", True)],
    "generate_quantities": [Setting("fitted_params", ""), Setting("num_chains", 1, 1, 4096)],
    "log_prob": [Setting("unconstrained_params", ""), Setting("constrained_params", ""), Setting("jacobian", True)],
    "diagnose": [Choice("test", {"gradient": [_positive("epsilon", 1e-6), _positive("error", 1e-6)]})],
}
_OUTPUT = (
    Setting("file", "output.csv"),
    Setting("diagnostic_file", ""),
    _count("refresh", 100, 0),
    Setting("sig_figs", 8, -1, 18),
    Setting("profile_file", "profile.csv"),
    Setting("save_cmdstan_config", False),
)
_ROOT = (
    Choice("method", METHODS),
    _count("id", 1, 0),
    Group("data", [Setting("file", "")]),
    Setting("init", "2"),
    Group("random", [Setting("seed", -1, -1, 2**63 - 1)]),
    Group("output", _OUTPUT),
    Setting("num_threads", 1, -1, 4096),
)
_ABSENT_FEATURES = ("pathfinder", "method=pathfinder", "opencl")


class Arguments:
    """One run's values, under names such as "thin" and "adapt.delta", in which only groups count."""

    def __init__(self, words: Sequence[str]) -> None:
        self.given: dict[str, Value] = {}
        open_groups: list[tuple[str, Sequence[Argument]]] = [("", _ROOT)]
        for word in words:
            if word in _ABSENT_FEATURES:
                raise UnsupportedError(say.NOT_HONOURED(argument=word))
            self._read(f"method={word}" if word in METHODS else word, open_groups)
        if "method" not in self.given:
            raise UsageError(say.NO_METHOD(methods=", ".join(METHODS)))
        self._defaults = {
            name: argument.default if isinstance(argument, Setting) else next(iter(argument.options))
            for name, argument in self._in_force("", _ROOT)
        }

    def _read(self, word: str, open_groups: list[tuple[str, Sequence[Argument]]]) -> None:
        name, has_value, text = word.partition("=")
        while open_groups:
            prefix, members = open_groups[-1]
            match next((member for member in members if member.name == name), None):
                case Group(members=inner) if not has_value:
                    return open_groups.append((f"{prefix}{name}.", inner))
                case Choice(options=options) if has_value:
                    if text not in options:
                        raise UsageError(say.BAD_VALUE(value=text, name=name, valid=", ".join(options)))
                    if self.given.setdefault(prefix + name, text) != text:
                        break
                    return open_groups.append((prefix, options[text]))
                case Setting() as setting if has_value:
                    self.given[prefix + name] = _value(setting, text)
                    return None
            open_groups.pop()
        raise UsageError(say.MISPLACED(word=word))

    def _in_force(self, prefix: str, members: Sequence[Argument]) -> Iterator[tuple[str, Setting | Choice]]:
        for member in members:
            if isinstance(member, Group):
                yield from self._in_force(f"{prefix}{member.name}.", member.members)
                continue
            yield prefix + member.name, member
            if isinstance(member, Choice):
                option = self.given.get(prefix + member.name, next(iter(member.options)))
                yield from self._in_force(prefix, member.options[str(option)])

    def refuse_unhonoured(self) -> None:
        for name, argument in self._in_force("", _ROOT):
            if isinstance(argument, Choice) and self[name] in argument.refused:
                raise UnsupportedError(say.NOT_HONOURED(argument=f"{name}={self[name]}"))
            if isinstance(argument, Setting) and argument.fixed and self[name] != argument.default:
                word = f"{name.replace('.', ' ')}={self[name]}"
                raise UnsupportedError(say.NOT_HONOURED(argument=word) + " " + say.TUNES_ITSELF)

    def __getitem__(self, name: str) -> Value:
        return self.given.get(name, self._defaults[name])

    def __contains__(self, name: str) -> bool:
        return name in self._defaults

    def integer(self, name: str) -> int:
        return int(self[name])

    def real(self, name: str) -> float:
        return float(self[name])

    def text(self, name: str) -> str:
        return str(self[name])

    def settings(self, prefix: str = "", members: Sequence[Argument] = _ROOT) -> dict[str, object]:
        """All values in force, nested as CmdStan's JSON has them."""
        nested: dict[str, object] = {}
        for member in members:
            if isinstance(member, Group):
                nested[member.name] = self.settings(f"{prefix}{member.name}.", member.members)
            elif isinstance(member, Choice):
                option = self.text(prefix + member.name)
                own = self.settings(prefix, member.options[option])
                nested[member.name] = {"value": option, option: own} if own else {"value": option}
            else:
                nested[member.name] = self[prefix + member.name]
        return nested


def _value(setting: Setting, text: str) -> Value:
    if isinstance(setting.default, str):
        return text
    if isinstance(setting.default, bool):
        if text.lower() not in _FLAGS:
            raise UsageError(say.BAD_VALUE(value=text, name=setting.name, valid=", ".join(_FLAGS)))
        return _FLAGS[text.lower()]
    try:
        number = type(setting.default)(text)
    except ValueError:
        number = math.nan
    if not (setting.least <= number <= setting.most and number != math.inf):
        low = "0 <" if setting.least == _POSITIVE else f"{setting.least} <="
        high = "" if setting.most == math.inf else " < 1" if 0 < setting.most < 1 else f" <= {setting.most}"
        kind = say.WHOLE_NUMBERS if isinstance(setting.default, int) else say.NUMBERS
        raise UsageError(say.BAD_VALUE(value=text, name=setting.name, valid=kind(range=f"{low} {setting.name}{high}")))
    return number


def outline(members: Sequence[Argument] = _ROOT, indent: str = "") -> Iterator[str]:
    """The arguments that jigo honours, with their defaults, for `help`."""
    for member in members:
        if isinstance(member, Group):
            yield indent + member.name
            yield from outline(member.members, indent + "  ")
        elif isinstance(member, Choice):
            for option in (option for option in member.options if option not in member.refused):
                yield f"{indent}{member.name}={option}"
                yield from outline(member.options[option], indent + "  ")
        elif not member.fixed:
            yield f"{indent}{member.name}={member.default}"
