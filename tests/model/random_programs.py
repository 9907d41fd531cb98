"""Random Stan programs, each with a twin in NumPy that also takes complex numbers, to give exact derivatives."""

import random
import textwrap

import numpy as np

DECLARATIONS = {"real": "real", "vector": "vector[N]", "matrix": "matrix[N, 3]"}
STAN = """functions {{
{functions}
}}
data {{ int N; vector[N] d; array[N] int g; }}
parameters {{ real a; real b; vector[N] x; matrix[N, 3] m; }}
model {{
{model}
}}
"""
TWIN = """{functions}
def model(N, d, g, a, b, x, m):
    total = 0
{model}
    return total
"""


def indent(lines):
    return textwrap.indent("\n".join(lines), "    ")


class Writer:
    """Each method gives a pair: Stan text and Python text. Indices in both count from 1."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.count = 0
        self.functions = []
        self.returns = None

    def pick(self, *options):
        return self.random.choice(options)

    def fresh(self, letter):
        self.count += 1
        return f"{letter}{self.count}"

    def index(self, scope):
        counter = self.pick(*scope["int"], *scope["int"], "1", "3", "N")
        return self.pick(*[(counter, counter)] * 3, (f"g[{counter}]", f"g[{counter}-1]"), (f"N+1-{counter}",) * 2)

    def fill(self, form, scope, depth):
        """A form's {r}, {v}, {m}, {i} and {c} (and {r2}...) are a real, vector, matrix, index and condition."""
        makers = {"r": "real", "v": "vector", "m": "matrix"}
        parts = {}
        for name in ("r", "r2", "v", "v2", "m", "m2", "i", "c"):
            if f"{{{name}}}" in form[0]:
                if name == "i":
                    parts[name] = self.index(scope)
                elif name == "c":
                    parts[name] = self.condition(scope)
                else:
                    parts[name] = self.value(makers[name[0]], scope, depth)
        return tuple(text.format(**{name: pair[k] for name, pair in parts.items()}) for k, text in enumerate(form))

    def condition(self, scope):
        forms = ("{r} > 0.1234", "({r}).real > 0.1234"), ("{i} > 2", "{i} > 2"), ("d[{i}] > 0", "d[{i}-1] > 0")
        return self.fill(self.pick(*forms), scope, 0)

    def value(self, kind, scope, depth):
        if depth <= 0 or self.random.random() < 0.2:
            if kind == "real" and self.random.random() < 0.5:
                return self.fill(self.pick(("{v}[{i}]", "{v}[{i}-1]"), ("{m}[{i}, 2]", "{m}[{i}-1, 1]")), scope, 0)
            return (self.pick(*scope[kind], *scope[kind][-2:]),) * 2
        calls = [name for name, returns in self.functions if returns == kind]
        forms = FORMS[kind] + [(f"{name}(N, d, g, {{r}}, {{v}}, {{m}})",) * 2 for name in calls]
        return self.fill(self.pick(*forms), scope, depth - 1)

    def block(self, scope, depth, in_loop=False):
        scope = {kind: list(names) for kind, names in scope.items()}
        pairs = [self.statement(scope, depth, in_loop) for _ in range(self.random.randint(1, 2 + 2 * depth))]
        own = [(kind, name) for kind, name in scope["own"][-3:] if not self.returns]
        forms = {"real": ("sin({})", "sin({})"), "vector": ("sin({} + d)", "sin({} + d).sum()")}
        for kind, name in own:
            stan, twin = forms.get(kind, ("sin({})", "sin({}).sum()"))
            pairs.append((f"target += {stan.format(name)};", f"total += {twin.format(name)}"))
        return indent(pair[0] for pair in pairs), indent(pair[1] for pair in pairs)

    def statement(self, scope, depth, in_loop):
        chance = self.random.random()
        if chance < 0.25 or not scope["own"]:
            kind = self.pick("real", "vector", "vector", "matrix")
            name, (stan, twin) = self.fresh("v"), self.value(kind, scope, 2)
            scope[kind].append(name)
            scope["own"].append((kind, name))
            return f"{DECLARATIONS[kind]} {name} = {stan};", f"{name} = 1 * {twin} + 0j"
        if chance < 0.65 or not depth:
            kind, name = self.pick(*scope["own"])
            return self.fill([text.replace("@", name) for text in self.pick(*ASSIGNMENTS[kind])], scope, 2)
        if chance < 0.72 and (in_loop or self.returns):
            stan, twin = self.condition(scope)
            jumps = [("break", "break"), ("continue", "continue")] * in_loop
            jumps += [tuple(f"return {text}" for text in self.value(self.returns, scope, 1))] if self.returns else []
            jump = self.pick(*jumps)
            return f"if ({stan}) {jump[0]};", f"if {twin}: {jump[1]}"
        if chance < 0.8:
            condition, then, other = self.condition(scope), *(self.block(scope, depth - 1, in_loop) for _ in "ab")
            stan = f"if ({condition[0]}) {{\n{then[0]}\n}} else {{\n{other[0]}\n}}"
            return stan, f"if {condition[1]}:\n{then[1]}\nelse:\n{other[1]}"
        counter = self.fresh("i")
        low, high = self.pick(("1", "N"), ("1", "N"), ("2", "N"), ("1", "3"), ("1", self.pick("2", *scope["int"])))
        stan, twin = self.block({**scope, "int": [*scope["int"], counter]}, depth - 1, True)
        twin = f"for {counter} in range({low}, {high} + 1):\n{twin}"
        if chance < 0.84:
            return f"int {counter} = {low} - 1;\nwhile ({counter} < {high}) {{\n{counter} += 1;\n{stan}\n}}", twin
        return f"for ({counter} in {low}:{high}) {{\n{stan}\n}}", twin

    def function(self):
        self.returns, name = self.pick("real", "vector"), self.fresh("f")
        scope = {"real": ["a"], "vector": ["d", "x"], "matrix": ["m"], "int": [], "own": []}
        first = self.statement(scope, 0, False)
        body, result = self.block(scope, 1), self.value(self.returns, scope, 2)
        self.functions.append((name, self.returns))
        head = f"{self.returns} {name}(int N, vector d, array[] int g, real a, vector x, matrix m)"
        self.returns = None
        stan = f"{head} {{\n    {first[0]}\n{body[0]}\n    return {result[0]};\n}}"
        return stan, f"def {name}(N, d, g, a, x, m):\n    {first[1]}\n{body[1]}\n    return {result[1]}"


FORMS = {
    "real": [
        ("({r} + {r2})", "({r} + {r2})"),
        ("({r} * sin({r2}))", "({r} * sin({r2}))"),
        ("({r} / (2 + cos({r2})))", "({r} / (2 + cos({r2})))"),
        ("mean({v})", "({v}).mean()"),
        ("sin(dot_product({v}, {v2}) / N)", "sin(({v}) @ ({v2}) / N)"),
        ("({v})[{i}]", "({v})[{i}-1]"),
        ("({c} ? {r} : {r2})", "({r} if {c} else {r2})"),
        ("mean({v}[1:{i}])", "({v})[:{i}].mean()"),
    ],
    "vector": [
        ("({v} - {v2})", "({v} - {v2})"),
        ("({v} .* sin({v2}))", "({v} * sin({v2}))"),
        ("(sin({r}) * {v})", "(sin({r}) * {v})"),
        ("({v} + {r})", "({v} + {r})"),
        ("{v}[g]", "{v}[g-1]"),
        ("reverse({v})", "{v}[::-1]"),
        ("(cumulative_sum({v}) / N)", "(({v}).cumsum() / N)"),
        ("({m} * sin({v}[1:3]))", "({m} @ sin({v}[:3]))"),
        ("{m}[:, 2]", "{m}[:, 1]"),
        ("({c} ? {v} : {v2})", "({v} if {c} else {v2})"),
        ("rep_vector({r}, N)", "(ones(N) * {r})"),
    ],
    "matrix": [
        ("({m} - {m2})", "({m} - {m2})"),
        ("sin({m})", "sin({m})"),
        ("({v} * sin({m}[{i}]))", "outer({v}, sin({m}[{i}-1]))"),
        ("({m} * sin({m2}[1:3]))", "({m} @ sin({m2}[:3]))"),
        ("{m}[g]", "{m}[g-1]"),
    ],
}
ASSIGNMENTS = {
    "real": [
        ("@ = sin({r});", "@ = sin({r})"),
        ("@ += sin({r});", "@ = @ + sin({r})"),
        ("@ *= cos({r});", "@ = @ * cos({r})"),
    ],
    "vector": [
        ("@ = sin({v});", "@ = sin({v}) + 0j"),
        ("@ += sin({v});", "@ = @ + sin({v})"),
        ("@[{i}] = sin({r});", "@[{i}-1] = sin({r})"),
        ("@[{i}] += sin({r});", "@[{i}-1] += sin({r})"),
        ("@[2:N] = sin({v})[1:(N-1)];", "@[1:] = sin({v})[:-1]"),
        ("@[g] = sin({v});", "@[g-1] = sin({v})"),
    ],
    "matrix": [
        ("@ = sin({m});", "@ = sin({m}) + 0j"),
        ("@[:, 2] = sin({v});", "@[:, 1] = sin({v})"),
        ("@[{i}] = sin({v}[1:3])';", "@[{i}-1] = sin({v}[:3])"),
        ("@[{i}, 2] += sin({r});", "@[{i}-1, 1] += sin({r})"),
    ],
}


def program(seed):
    """The Stan text, and a function of (data, q) that gives its log density and gradient."""
    writer = Writer(seed)
    functions = [writer.function() for _ in range(seed % 2)]
    model = writer.block({"real": ["a", "b"], "vector": ["d", "x"], "matrix": ["m"], "int": [], "own": []}, 2)
    texts = [
        form.format(functions="\n".join(pair[k] for pair in functions), model=model[k])
        for k, form in enumerate((STAN, TWIN))
    ]
    names = {"sin": np.sin, "cos": np.cos, "ones": np.ones, "outer": np.outer}
    exec(texts[1], names)

    def twin(data, q):
        n = data["N"]
        points = q + 1e-100j * np.eye(len(q))
        values = [names["model"](**data, a=p[0], b=p[1], x=p[2 : 2 + n], m=p[2 + n :].reshape(3, n).T) for p in points]
        return np.real(values[0]), np.imag(values) * 1e100

    return texts[0], twin


def data_and_point(seed):
    generator, n = np.random.default_rng(seed), (4, 11, 19)[seed % 3]
    data = {"N": n, "d": generator.normal(size=n).round(), "g": generator.integers(1, n + 1, n)}
    return data, generator.uniform(-1, 1, 2 + 4 * n)
