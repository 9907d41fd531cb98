"""A generated program as a tree of text, from which parts can be taken away."""

import re
from dataclasses import dataclass, field

from generated import inputs

STATEMENT, REAL, TILDE = "statement", "real", "tilde"
REJECTION = "too large"  # the message of every `reject`


@dataclass(eq=False)
class Node:
    """`template` has a `@` for each part. Nodes of one kind can stand for each other."""

    kind: str
    template: str
    parts: list = field(default_factory=list)

    def text(self, absolute=False):
        """With `absolute`, `~` is written as `target +=`, so that Stan keeps the constants as jigo does."""
        parts = [part.text(absolute) if isinstance(part, Node) else str(part) for part in self.parts]
        if self.kind == TILDE:
            name, suffix, variate, arguments = parts
            return (
                f"target += {name}{suffix}({variate} | {arguments});"
                if absolute
                else f"{variate} ~ {name}({arguments});"
            )
        return "".join(piece + part for piece, part in zip(self.template.split("@"), [*parts, ""], strict=True))

    def walk(self):
        yield self
        for part in self.parts:
            if isinstance(part, Node):
                yield from part.walk()


def line(template, *parts):
    return Node(STATEMENT, template + "\n", list(parts))


def lines(statements):
    return Node(STATEMENT, "@" * len(statements), list(statements))


def essential(statement):
    """Keep the shrinker from removing a statement, where that would leave cells undefined."""
    for node in statement.walk():
        node.kind = "" if node.kind == STATEMENT else node.kind
    return statement


def phrase(template, *parts):
    return Node("", template, list(parts))


def names(text):
    return list(dict.fromkeys(re.findall(r"[A-Za-z]\w*", text)))


@dataclass
class Case:
    """A program and its data. It declares only the data, parameters and functions that its blocks mention."""

    seed: int
    sizes: dict
    functions: dict
    blocks: dict

    def sections(self, absolute=False):
        blocks = {name: body.text(absolute) for name, body in self.blocks.items()}
        functions, text = "", " ".join(blocks.values())
        for name, function in reversed(self.functions.items()):
            if f"{name}(" in functions + text:
                functions = (_unrolled(name, function.text(True)) if absolute else function.text()) + functions
        used = names("a_ " + text)
        return {
            "functions": functions,
            "data": _declarations([*self.sizes, *filter(inputs.is_data, used)]),
            "transformed data": blocks.pop("transformed data"),
            "parameters": _declarations(filter(inputs.is_parameter, used)),
            **blocks,
        }

    def code(self, absolute=False):
        return join(self.sections(absolute))

    def data(self):
        used = filter(inputs.is_data, names(self.sections()["data"]))
        return self.sizes | {name: inputs.values(name, self.sizes, self.seed) for name in used}

    def shrink(self, still_fails):
        """Make the case smaller in place, for as long as `still_fails(case)`."""
        before = None
        while before != (before := len(self.code())):
            for root in [*reversed(self.blocks.values()), *self.functions.values()]:
                self._shrink(root, still_fails)

    def _shrink(self, node, still_fails):
        for position in reversed(range(len(node.parts))):
            part = node.parts[position]
            if isinstance(part, Node):
                code = self.code()
                for smaller in _smaller(part):
                    node.parts[position] = smaller
                    if self.code() != code and still_fails(self):
                        part = smaller
                        break
                node.parts[position] = part
                if isinstance(part, Node):
                    self._shrink(part, still_fails)


def _smaller(node):
    if node.kind == STATEMENT:
        return [""]
    inner = [part for part in node.parts if isinstance(part, Node) and part.kind == node.kind]
    return ["0.5", *inner] if node.kind == REAL and node.parts else inner if node.kind else []


def _unrolled(name, code):
    """stanli cannot recurse with a vector, so it gets a copy of the function for each of the three levels."""
    call = f"{name}(depth - 1"
    if call not in code:
        return code
    deepest = re.sub(rf"if \(depth > 0\) result \+= sin\({re.escape(call)}.*\n", "", code).replace(
        f"{name}(", f"{name}c("
    )
    middle = code.replace(call, f"{name}c(depth - 1").replace(f"{name}(", f"{name}b(")
    return deepest + middle + code.replace(call, f"{name}b(depth - 1")


def _declarations(variables):
    return "".join(f"{inputs.declaration(name)};\n" for name in variables)


def join(sections):
    code = "".join(f"{name} {{\n{body}}}\n" for name, body in sections.items() if body)
    depth, result = 0, []
    for text in filter(None, code.splitlines()):
        depth -= text.startswith("}")
        result.append("  " * depth + text + "\n")
        depth += text.endswith("{")
    return "".join(result)
