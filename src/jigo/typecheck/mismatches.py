"""What to tell a user whose call fits no function."""

from __future__ import annotations

import re

from jigo.library import registry
from jigo.library.types import MATRIX, ROW_VECTOR, VECTOR, Type
from jigo.messages import typecheck as say
from jigo.messages.errors import JigoError
from jigo.messages.text import joined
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
    "reals": say.REALS,
    "ints": say.INTS,
    "vectors": say.VECTORS,
    "numeric": say.NUMERIC,
    "integers": say.INTEGERS,
}


def _all_names(scope: Scope) -> list[str]:
    return [*registry.names(), *scope.functions]


def unknown_function(call: Call, scope: Scope) -> JigoError:
    name, known = call.name, _all_names(scope)
    twin = name[:-5] + ("_lpmf" if name.endswith("_lpdf") else "_lpdf")
    advice: str
    if name in scope.variables:
        advice = say.IS_A_VARIABLE(name=name)
    elif name.endswith(DENSITY_ENDINGS) and twin in known:
        advice = say.WRITE(what=twin)
    elif density := next((name + ending for ending in DENSITY_ENDINGS if name + ending in known), None):
        advice = say.WRITE_ENDING(density=density, name=name)
    elif name in _FOREIGN_FUNCTIONS:
        advice = say.WRITE(what=_FOREIGN_FUNCTIONS[name])
    else:
        advice = suggestion(name, known) or say.DEFINE_IT
    return call.span.error(say.NO_SUCH_FUNCTION(name=name, advice=advice))


def unknown_distribution(tilde: Tilde, scope: Scope) -> JigoError:
    name = tilde.family
    families = [known[:-5] for known in _all_names(scope) if known.endswith(DENSITY_ENDINGS)]
    stem, half = re.sub(r"_(lu?p[dm]f|rng|log)$", "", name), re.sub(r"^half_?", "", name.lower())
    advice: str
    if stem in families:
        advice = say.DROP_ENDING(family=stem)
    elif half != name.lower() and half in families:
        advice = say.WRITE_HALF(family=half)
    elif name == "dnorm":
        advice = say.WRITE_NORMAL
    elif name.lower() in _FOREIGN_FAMILIES:
        advice = say.WRITE(what=_FOREIGN_FAMILIES[name.lower()])
    else:
        advice = suggestion(name, families) or say.DEFINE_DENSITY(name=name)
    return tilde.span.error(say.NO_SUCH_DISTRIBUTION(name=name, advice=advice))


def no_overload(call: Call, names: list[str], scope: Scope) -> JigoError:
    given: list[Type] = [argument.type for argument in call.arguments]
    if call.operator:
        operands = joined(map(a, given), say.AND)
        return call.span.error(
            say.BAD_OPERANDS(operator=call.operator, operands=operands, advice=_operator_advice(call, given))
        )
    listed = [
        ", ".join(map(str, function.type.elements)) for name in names for function in scope.functions.get(name, ())
    ]
    for name in names:
        for signature, _ in registry.overloads(name):
            listed.append(signature.split("->")[0].strip() if isinstance(signature, str) else signature.__doc__ or "")
    listed = list(dict.fromkeys(" ".join(form.split()) for form in listed))
    lines = [f"  {form}" if form.startswith(f"{names[0]}(") else f"  {names[0]}({form})" for form in listed]
    if len(lines) > _SHOWN_SIGNATURES:
        lines[_SHOWN_SIGNATURES:] = [say.MORE_SIGNATURES(count=len(lines) - _SHOWN_SIGNATURES)]
    words = set(re.findall(r"\w+", " ".join(lines)))
    if legend := [meaning for word, meaning in _CLASSES.items() if word in words]:
        lines.append(say.LEGEND(meanings=joined(legend)))
    advice = ""
    if names[0].endswith("_lpmf") and given and given[0].base != "int":
        advice = say.VARIATE_MUST_BE_INT
    elif names[0].endswith((*DENSITY_ENDINGS, *CDF_ENDINGS)):
        advice = say.VARIATE_COUNTS
    error = call.span.error(say.BAD_ARGUMENTS(name=names[0], types=", ".join(map(str, given)), advice=advice))
    error.args = (joined([error.message, say.IT_TAKES, *lines], "\n"),)
    return error


def _operator_advice(call: Call, given: list[Type]) -> str:
    symbol = call.operator
    if symbol in ("<", "<=", ">", ">=", "==", "!=", "!"):
        return say.USE_A_LOOP
    if symbol in ("%", "%/%"):
        return say.TAKES_INTS(call="fmod(x, y)" if symbol == "%" else "floor(x / y)")
    if any(kind.rank for kind in given):
        return say.NO_ARRAY_ARITHMETIC
    if symbol in ("*", "/", "^") and given[-1] in (given[0], VECTOR, ROW_VECTOR, MATRIX) and len(set(given)) == 1:
        return say.WRITE_ELEMENTWISE(operator=symbol)
    if symbol in ("/", "^"):
        return say.WRITE_ELEMENTWISE(operator=symbol)
    if set(given) == {VECTOR, ROW_VECTOR} or (symbol == "*" and MATRIX in given):
        return say.TRANSPOSE_ONE
    return ""
