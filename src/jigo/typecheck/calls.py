"""Which function a call means, and whether it may be called there."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product

from jigo.library import registry
from jigo.library.registry import Resolution
from jigo.library.types import Type, total_promotion_cost
from jigo.messages import typecheck as say
from jigo.messages.errors import UnsupportedError
from jigo.syntax import tree
from jigo.syntax.tree import Call, FunctionDefinition, FunctionReference
from jigo.typecheck.mismatches import no_overload, unknown_distribution, unknown_function
from jigo.typecheck.names import CDF_ENDINGS, DENSITY_ENDINGS, missing_feature, modern_names
from jigo.typecheck.scope import Scope, promoted

# Built-ins that hand their last arguments on to a function, and how many of its arguments they supply themselves.
_SUPPLIED = {"ode_": 2, "integrate_1d_": 2, "reduce_sum": 3, "solve_": 1}


def exists(name: str, scope: Scope) -> bool:
    return name in scope.functions or bool(registry.overloads(name))


def refuse_unsupported(call: Call, scope: Scope) -> None:
    if call.operator or any(call.name + ending in scope.functions for ending in ("", "_log", *DENSITY_ENDINGS)):
        return
    if (feature := missing_feature(call.name)) and not exists(call.name, scope):
        raise call.span.error(say.UNSUPPORTED(feature=feature, name=call.name), UnsupportedError)


def resolve_call(call: Call, scope: Scope) -> Call:
    """Resolve a call whose arguments are typed."""
    if call.operator:
        return _bind(call, [call.name], scope, own=False)
    written = call.name
    if written.endswith(("_lupdf", "_lupmf")):
        scope.require("unnormalised", written, call.span)
        call.name = f"{written[:-4]}{written[-3:]}"
    is_old = not exists(call.name, scope)
    names = [name for name in modern_names(call.name) if exists(name, scope)] if is_old else [call.name]
    if not names:
        raise unknown_function(call, scope)
    is_conditional = names[0].endswith((*DENSITY_ENDINGS, *CDF_ENDINGS))
    if call.has_bar and not is_conditional and not written.endswith("_log"):
        raise call.span.error(say.BAR_NOT_TAKEN(name=written))
    if is_conditional and len(call.arguments) > 1 and not (call.has_bar or is_old or written.endswith("_cdf")):
        variate = call.arguments[0].span.text
        raise call.span.error(say.BAR_NEEDED(name=written, variate=variate))
    call.has_bar = is_conditional
    if is_old and written == "fabs":
        call.arguments = [promoted(given, given.type.as_real) if given.type else given for given in call.arguments]
    _bind(call, names, scope, own=not is_old or is_conditional)
    if call.name.endswith("_rng"):
        scope.require("random", call.name, call.span)
    elif call.name.endswith("_lp"):
        scope.require("target", call.name, call.span)
    elif _adds_jacobian(call.name, scope, set()):
        scope.require("jacobian", call.name, call.span)
    return call


def resolve_density(tilde: tree.Tilde, scope: Scope) -> None:
    """Resolve the call behind a `~` statement, whose arguments are typed."""
    names = [name for ending in DENSITY_ENDINGS if exists(name := tilde.family + ending, scope)]
    if (old := f"{tilde.family}_log") in scope.functions:
        names.append(old)
    if not names:
        raise unknown_distribution(tilde, scope)
    names.sort(key=lambda name: not name.endswith("_lpmf"))  # an int is first of all discrete
    _bind(tilde.density, names, scope, own=True)


def _adds_jacobian(name: str, scope: Scope, seen: set[str]) -> bool:
    """Programs older than `jacobian +=` have ordinary functions with names such as log_jacobian."""
    if not name.endswith("_jacobian") or name in seen:
        return False
    seen.add(name)
    for node in tree.walk(*scope.functions.get(name, ())):
        match node:
            case tree.Increment(jacobian=True) | tree.Assign(target=tree.Variable(name="jacobian"), operator="+"):
                return True
            case Call() if _adds_jacobian(node.name, scope, seen):
                return True
    return name not in scope.functions


def _candidates(
    names: list[str], given: tuple[Type, ...], scope: Scope, own: bool
) -> Iterator[tuple[int, Resolution | FunctionDefinition]]:
    """Each function that fits, with its count of promotions. The program's own come first, and so win a tie."""
    for name in names if own else ():
        for function in scope.functions.get(name, ()):
            if (cost := total_promotion_cost(given, function.type.elements)) is not None:
                yield cost, function
    for name in names:
        if found := registry.resolve(name, given):
            yield total_promotion_cost(given, found.arguments) or 0, found


def _bind(call: Call, names: list[str], scope: Scope, *, own: bool) -> Call:
    references = [argument for argument in call.arguments if isinstance(argument, FunctionReference)]
    for place, reference in enumerate(references):
        if place > 1 or reference.name.endswith(("_rng", "_lp")) or _adds_jacobian(reference.name, scope, set()):
            raise reference.span.error(say.CANNOT_BE_PASSED(function=reference.name, name=call.name))
    fits = []
    for choice in product(*(scope.functions[reference.name] for reference in references)):
        for reference, function in zip(references, choice, strict=True):
            reference.type = function.type
        given = tuple(argument.type for argument in call.arguments)
        fits += [(cost, found, choice) for cost, found in _candidates(names, given, scope, own)]
    if not fits:
        raise no_overload(call, names, scope)
    least, found, choice = min(fits, key=lambda fit: fit[0])
    best = [(other, *passed) for cost, other, passed in fits if cost == least and other.name == found.name]
    tied = [fit[-1] for fit in best if isinstance(fit[-1], FunctionDefinition)]
    if len(tied) > 1:
        raise call.span.error(say.AMBIGUOUS_CALL(name=tied[0].name, first=tied[0].span.line, second=tied[1].span.line))
    for reference, function in zip(references, choice, strict=True):
        reference.resolved, reference.type = function, function.type
    call.name, call.resolved = found.name, found
    if isinstance(found, FunctionDefinition):
        call.type, wanted = found.type.returns, found.type.elements
        data_only = [place for place, argument in enumerate(found.arguments) if argument.data_only]
    else:
        call.type, wanted = found.result, found.arguments
        data_only = [*found.data_only, *(_handed_on_as_data(call, choice[0]) if choice else ())]
    call.arguments = [promoted(argument, kind) for argument, kind in zip(call.arguments, wanted, strict=True)]
    for place in data_only:
        if not scope.is_data(call.arguments[place]):
            raise call.arguments[place].span.error(
                say.MUST_BE_DATA(number=place + 1, name=call.name)
                + (say.MARK_AS_DATA if scope.function else say.COMPUTE_AS_DATA)
            )
    return call


def _handed_on_as_data(call: Call, function: FunctionDefinition) -> list[int]:
    """The positions in a variadic call that reach an argument which `function` marks `data`."""
    supplied = next((count for start, count in _SUPPLIED.items() if call.name.startswith(start)), None)
    if supplied is None:
        return []
    shift = len(call.arguments) - len(function.arguments)
    return [
        place + shift for place, declared in enumerate(function.arguments) if declared.data_only and place >= supplied
    ]
