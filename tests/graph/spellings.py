"""Seeded models, each of which can be written in many ways with one meaning."""

import random
import re
from typing import NamedTuple

import numpy as np

DATA = """int N; int J; vector[N] x; vector[N] y; vector<lower=0>[N] se; array[N] int<lower=1, upper=J> g;
array[N] int<lower=0> k; array[N] int<lower=0, upper=1> w;"""
# What has an element for each row or each group. "u@g" is u[g].
SIZES = {"x": "N", "y": "N", "se": "N", "k": "N", "w": "N", "u@g": "N", "u": "J"}
DISCRETE = ("poisson", "poisson_log", "bernoulli", "bernoulli_logit")
ORIGINAL = ("a", "b", "s", "t", "u", "p")
RENAMED = dict(zip(ORIGINAL, ("level", "Slope", "noise_sd", "spread", "effect", "chance"), strict=True))


class Line(NamedTuple):
    """An expression is a number, a name, or a tuple of an operator or a function and its operands."""

    role: str
    variate: str
    family: str
    arguments: tuple
    is_normalised: bool = False  # at 0, by a term of its own


class Meaning(NamedTuple):
    parameters: dict
    lines: list
    is_exact: bool


def data(seed):
    rng = np.random.default_rng(seed)
    g, x = np.arange(24) % 6 + 1, rng.normal(size=24)
    y = 1 + 0.5 * x + rng.normal(size=6)[g - 1] + rng.normal(size=24)
    counts = {"k": rng.poisson(3, 24), "w": rng.integers(0, 2, 24)}
    return {"N": 24, "J": 6, "x": x, "y": y, "se": rng.uniform(0.5, 2, 24), "g": g, **counts}


def meaning(seed):
    chooser = random.Random(seed)
    wide = chooser.choice([2, 5])
    mean = ("+", "a", ("*", "b", "x"))
    coefficients = [Line("prior", "a", "normal", (0, wide)), Line("prior", "b", "normal", (0.5, wide))]
    real, positive = "real", "real<lower=0>"
    match seed % 6:
        case 0:
            chance = chooser.choice(["p", ("-", 1, "p")])
            lines = [Line("prior", "p", "beta", (2, wide)), Line("likelihood", "w", "bernoulli", (chance,))]
            return Meaning({"p": "real<lower=0, upper=1>"}, lines, True)
        case 1:
            lines = [Line("prior", "t", "gamma", (2, 1)), Line("likelihood", "k", "poisson", (("*", "t", "se"),))]
            return Meaning({"t": positive}, lines, True)
        case 2:
            sd = ("/", 1, ("sqrt", "t"))
            lines = [Line("prior", name, "normal", (0, ("*", wide, sd))) for name in "ab"]
            lines += [Line("prior", "t", "gamma", (2, 1)), Line("likelihood", "y", "normal", (mean, sd))]
            return Meaning({"a": real, "b": real, "t": positive}, lines, True)
        case 3:
            lines = [Line("prior", "s", "normal", (1, ("*", 2, wide)), True), *coefficients]
            lines.append(Line("likelihood", "y", "student_t", (4, mean, "s")))
            return Meaning({"a": real, "b": real, "s": positive}, lines, False)
    is_centred = seed % 6 == 4
    predictor = ("+", mean, "u@g" if is_centred else ("*", "t", "u@g"))
    observed = chooser.choice([("y", "normal", (predictor, "se")), ("k", "poisson_log", (predictor,))])
    lines = [*coefficients, Line("prior", "t", "exponential", (1,)), Line("likelihood", *observed)]
    lines.append(Line("latent", "u", "normal", (0, "t" if is_centred else 1)))
    return Meaning({"a": real, "b": real, "t": positive, "u": "vector[J]"}, lines, False)


def _size(expression):
    if isinstance(expression, tuple):
        return next(filter(None, map(_size, expression[1:])), None)
    return SIZES.get(expression)


class Spelling:
    """With no seed, the plainest one."""

    def __init__(self, model, seed=None):
        self.chooser, self.is_plain = random.Random(seed), seed is None
        self.functions, self.transformed, self.count = [], [], 0
        self.names = RENAMED if self.chance() else {name: name for name in ORIGINAL}
        lines = model.lines if self.is_plain else self.chooser.sample(model.lines, len(model.lines))
        body = "\n".join(map(self.line, lines))
        declared = dict(model.parameters)
        if "u" in declared and self.chance():
            declared["t"] = self.pick("real<lower=0.001>", "real<lower=0, upper=100>")  # harmless bounds
            declared["u"] = self.pick("vector[J]", "vector<lower=-50, upper=50>[J]")
        blocks = {
            "functions": "\n".join(self.functions),
            "data": DATA,
            "parameters": " ".join(f"{kind} {name};" for name, kind in declared.items()),
            "transformed parameters": "\n".join(self.transformed),
            "model": body,
        }
        code = "\n".join(f"{name} {{\n{text}\n}}" for name, text in blocks.items())
        code = re.sub(r"\b\w+\b", lambda word: self.names.get(word[0], word[0]), code)
        self.code = re.sub(r"[][(),|]", lambda sign: self.pick(sign[0], sign[0], f" {sign[0]} "), code)

    def chance(self):
        return self.pick(False, False, True)

    def pick(self, *options):
        return options[0] if self.is_plain else self.chooser.choice(options)

    def fresh(self, stem):
        self.count += 1
        return f"{stem}{self.count}"

    def expression(self, node, index, locals):
        """With an index, one element. Statements that must come first go to `locals`."""
        if not isinstance(node, tuple):
            name, _, through = str(node).partition("@")
            inner = f"{through}[{index}]" if through and index else through or index
            return f"{name}[{inner}]" if inner and node in SIZES else name
        size = None if index else _size(node)
        kind = f"vector[{size}]" if size else "real"
        if self.chance() and (whole := _size(node)):  # a transformed parameter, filled by a loop
            name, inner = self.fresh("filled"), []
            element = self.expression(node, "m", inner)
            self.transformed.append(
                f"vector[{whole}] {name}; for (m in 1:{whole}) {{ {' '.join(inner)} {name}[m] = {element}; }}"
            )
            return f"{name}[{index}]" if index else name
        operator, *operands = node
        parts = [self.expression(operand, index, locals) for operand in operands]
        if operator in "+*" and self.chance():
            operands, parts = operands[::-1], parts[::-1]
        if operator == "sqrt":
            text = self.pick(f"sqrt({parts[0]})", f"pow({parts[0]}, 0.5)", f"{parts[0]} ^ (1.0 / 2)")
        elif operator == "-":
            text = self.pick(f"{parts[0]} - {parts[1]}", f"-{parts[1]} + {parts[0]}")
        elif operator == "/":
            text = self.pick(f"1.0 / {parts[1]}", f"inv({parts[1]})")
        elif self.chance():
            kinds = ["vector" if _size(operand) and not index else "real" for operand in operands]
            name = self.fresh("combined")
            self.functions.append(
                f"{kind.partition('[')[0]} {name}({kinds[0]} l, {kinds[1]} r) {{ return l {operator} r; }}"
            )
            text = f"{name}({parts[0]}, {parts[1]})"
        elif operator == "+" and _size(operands[0]) == _size(node) and self.chance():
            locals.append(f"{kind} {(text := self.fresh('sum'))} = {parts[0]}; {text} += {parts[1]};")
        else:
            text = f"{parts[0]} {operator} {parts[1]}"
        if not self.chance():
            return f"({text})"
        locals.append(f"{kind} {(name := self.fresh('local'))} = {text};")
        return name

    def line(self, line):
        size, locals = SIZES.get(line.variate), []
        counter = self.pick("n", "row") if size and self.pick(False, True) else None
        index, ends = self.pick((counter, f"1:{size}"), (counter and f"{counter} + 1", f"0:{size} - 1"))
        nodes = (line.variate, *line.arguments)
        variate, *arguments = (self.expression(node, index, locals) for node in nodes)
        call = f"{line.family}_{'lpmf' if line.family in DISCRETE else 'lpdf'}"
        density = f"{call}({variate} | {', '.join(arguments)})"
        kinds = [
            ("array[] int" if node in ("k", "w") else "vector")
            if _size(node) and not index
            else ("int" if node in ("k", "w") else "real")
            for node in nodes
        ]
        signature = ", ".join(f"{kind} v{position}" for position, kind in enumerate(kinds))
        handed_on = ", ".join(f"v{position}" for position in range(1, len(kinds)))
        match self.pick("tilde", "tilde", "target", "local", "procedure", "density"):
            case "tilde":
                text = f"{variate} ~ {line.family}({', '.join(arguments)});"
            case "target":
                text = f"target += {density};"
            case "local":
                text = f"real {(name := self.fresh('lp'))} = {density}; target += {name};"
            case "procedure":
                name = self.fresh("add") + "_lp"
                self.functions.append(f"void {name}({signature}) {{ v0 ~ {line.family}({handed_on}); }}")
                text = f"{name}({variate}, {', '.join(arguments)});"
            case _:
                name = self.fresh("own")
                self.functions.append(f"real {name}{call[-5:]}({signature}) {{ return {call}(v0 | {handed_on}); }}")
                text = f"{variate} ~ {name}({', '.join(arguments)});"
        if line.is_normalised:
            tail = f"{line.family}_lccdf(0 | {', '.join(self.expression(n, index, locals) for n in line.arguments)})"
            text += f"\ntarget += {self.pick('-{}', '0 - {}', '{} * -1', '(-1) * {}').format(tail)};"
        return f"{f'for ({counter} in {ends}) ' if counter else ''}{{ {' '.join(locals)} {text} }}"
