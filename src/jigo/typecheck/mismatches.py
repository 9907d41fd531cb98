"""What to tell a user whose call fits no function."""

from __future__ import annotations

import re

from jigo.library import registry
from jigo.library.types import MATRIX, ROW_VECTOR, VECTOR, Type
from jigo.messages.errors import JigoError
from jigo.syntax.tree import Call, Tilde
from jigo.typecheck.names import CDF_ENDINGS, DENSITY_ENDINGS
from jigo.typecheck.scope import Scope, a, suggestion

_SHOWN_SIGNATURES = 8
_FOREIGN_FUNCTIONS = {
    "length": "size", "len": "size", "nrow": "rows", "ncol": "cols", "t": "transpose", "var": "variance", "ln": "log",
    "sigmoid": "inv_logit", "expit": "inv_logit", "plogis": "inv_logit", "logistic": "inv_logit", "pnorm": "Phi",
    "cumsum": "cumulative_sum", "chol": "cholesky_decompose", "rep": "rep_vector", "ceiling": "ceil",
    "rnorm": "normal_rng", "runif": "uniform_rng", "rbinom": "binomial_rng", "rpois": "poisson_rng",
}  # fmt: skip
_FOREIGN_FAMILIES = {
    "gaussian": "normal", "norm": "normal", "n": "normal", "t": "student_t", "laplace": "double_exponential",
    "exp": "exponential", "dbern": "bernoulli", "dbin": "binomial", "dpois": "poisson", "dunif": "uniform",
    "dcat": "categorical", "mvnormal": "multi_normal", "negative_binomial": "neg_binomial_2",
}  # fmt: skip
_CLASSES = {
    "reals": "reals is a real, vector, row_vector or array[] real",
    "ints": "ints is an int or an array[] int",
    "vectors": "vectors is a vector or a row_vector",
    "numeric": "numeric is a real, vector, row_vector or matrix, or an array of them",
    "integers": "integers is an int or any array of ints",
}


def _all_names(scope: Scope) -> list[str]:
    return [*registry.names(), *scope.functions]


def unknown_function(call: Call, scope: Scope) -> JigoError:
    name, known = call.name, _all_names(scope)
    twin = name[:-5] + ("_lpmf" if name.endswith("_lpdf") else "_lpdf")
    if name in scope.variables:
        advice = f"It is a variable: write {name}[...] to index it, or {name} * (...) to multiply."
    elif name.endswith(DENSITY_ENDINGS) and twin in known:
        advice = f"Write {twin}."
    elif density := next((name + ending for ending in DENSITY_ENDINGS if name + ending in known), None):
        advice = f"Write {density}(y | ...) for its log density, or {name}_rng(...) for a draw."
    elif name in _FOREIGN_FUNCTIONS:
        advice = f"Write {_FOREIGN_FUNCTIONS[name]}."
    else:
        advice = suggestion(name, known) or "Define it in the functions block."
    return call.span.error(f"There is no function called '{name}'. {advice}")


def unknown_distribution(tilde: Tilde, scope: Scope) -> JigoError:
    name = tilde.family
    families = [one[:-5] for one in _all_names(scope) if one.endswith(DENSITY_ENDINGS)]
    stem, half = re.sub(r"_(lu?p[dm]f|rng|log)$", "", name), re.sub(r"^half_?", "", name.lower())
    if stem in families:
        advice = f"After '~' write {stem}, without the ending."
    elif half != name.lower() and half in families:
        advice = f"Write {half}, and declare the variable with <lower=0>."
    elif name == "dnorm":
        advice = "Write normal, which takes a standard deviation and not a precision."
    elif name.lower() in _FOREIGN_FAMILIES:
        advice = f"Write {_FOREIGN_FAMILIES[name.lower()]}."
    else:
        advice = suggestion(name, families) or f"Define {name}_lpdf or {name}_lpmf in the functions block."
    return tilde.span.error(f"There is no distribution called '{name}'. {advice}")


def no_overload(call: Call, names: list[str], scope: Scope) -> JigoError:
    given: list[Type] = [argument.type for argument in call.arguments]
    if call.operator:
        operands = " and ".join(map(a, given))
        return call.span.error(f"'{call.operator}' cannot be applied to {operands}.{_operator_advice(call, given)}")
    listed = [
        ", ".join(map(str, function.type.elements)) for name in names for function in scope.functions.get(name, ())
    ]
    for name in names:
        for signature, _ in registry.overloads(name):
            listed.append(signature.split("->")[0].strip() if isinstance(signature, str) else signature.__doc__ or "")
    listed = list(dict.fromkeys(" ".join(one.split()) for one in listed))
    lines = [f"  {one}" if one.startswith(f"{names[0]}(") else f"  {names[0]}({one})" for one in listed]
    if len(lines) > _SHOWN_SIGNATURES:
        lines[_SHOWN_SIGNATURES:] = [f"  and {len(lines) - _SHOWN_SIGNATURES} more"]
    words = set(re.findall(r"\w+", " ".join(lines)))
    if legend := [meaning for word, meaning in _CLASSES.items() if word in words]:
        lines.append(f"where {'; '.join(legend)}.")
    advice = ""
    if names[0].endswith("_lpmf") and given and given[0].base != "int":
        advice = " Its variate must be declared as an int or an array of ints, so it cannot be a parameter."
    elif names[0].endswith((*DENSITY_ENDINGS, *CDF_ENDINGS)):
        advice = " The variate counts as the first argument."
    error = call.span.error(f"{names[0]} cannot take ({', '.join(map(str, given))}).{advice}")
    return type(error)("\n".join([str(error), "It takes:", *lines]))


def _operator_advice(call: Call, given: list[Type]) -> str:
    symbol = call.operator
    if symbol in ("<", "<=", ">", ">=", "==", "!=", "!"):
        return " It takes single numbers, so use a loop."
    if symbol in ("%", "%/%"):
        return " It takes ints; for reals write " + ("fmod(x, y)." if symbol == "%" else "floor(x / y).")
    if any(one.rank for one in given):
        return " Arrays have no arithmetic: declare a vector, or convert with to_vector."
    if symbol in ("*", "/", "^") and given[-1] in (given[0], VECTOR, ROW_VECTOR, MATRIX) and len(set(given)) == 1:
        return f" Write '.{symbol}' to work element by element."
    if symbol in ("/", "^"):
        return f" Write '.{symbol}' to work element by element."
    if set(given) == {VECTOR, ROW_VECTOR} or (symbol == "*" and MATRIX in given):
        return " Transpose one of them with '."
    return ""
