"""What Stan's functions and densities do to a form. A function that is not here may do anything, even reject."""

from __future__ import annotations

from collections.abc import Callable

from jigo.inference.conjugacy import forms
from jigo.inference.conjugacy.forms import (
    FIXED,
    OPAQUE,
    Form,
    add,
    divide,
    either,
    log,
    log_determinant,
    matrix_power,
    one_minus,
    power,
    rearranged,
    square,
    summed,
    times,
    unknown,
)
from jigo.library import registry
from jigo.library.effects import Action, Effect
from jigo.syntax import tree

Rule = Callable[..., Form]


def _given(form: Form, *fixed: Form) -> Form:
    """`form`, provided that the other arguments are fixed."""
    return form if unknown(*fixed).is_fixed else OPAQUE


def _contracted(*factors: Form) -> Form:
    return summed(times(*factors))


def _quadratic(matrix: Form, vector: Form) -> Form:
    return _contracted(matrix, vector, vector)


def _solved(matrix: Form, other: Form) -> Form:
    return _contracted(matrix_power(matrix, -1), other)


def _each(names: str, rule: Rule) -> dict[str, Rule]:
    return dict.fromkeys(names.split(), rule)


# Where the library's statement of a function's effect is not enough.
FUNCTIONS: dict[str, Rule] = {
    **_each("diag_matrix", lambda x: times(x, FIXED)),  # its zeros are no copies
    **_each("dot_self rows_dot_self columns_dot_self", lambda x: summed(square(x))),
    **_each("mdivide_left mdivide_left_spd", _solved),
    **_each("divide mdivide_right mdivide_right_spd", lambda x, y: _solved(y, x)),
    **_each("inverse inverse_spd", lambda x: matrix_power(x, -1)),
    **_each("log_determinant log_determinant_spd", log_determinant),
    **_each("log log2 log10", log),
    **_each("lmultiply multiply_log", lambda x, y: times(x, log(y))),
    "elt_divide": divide,
    "squared_distance": lambda x, y: summed(square(add(x, y))),
    "cholesky_decompose": lambda x: matrix_power(x, 0.5),
    "square": square,
    "sqrt": lambda x: power(x, 0.5),
    "inv": lambda x: power(x, -1),
    "inv_sqrt": lambda x: power(x, -0.5),
    "inv_square": lambda x: power(x, -2),
    "log1m": lambda x: log(one_minus(x)),
    "logit": lambda x: add(log(x), log(one_minus(x))),
}
# These never reject, so a value that they make matters only if it is used.
TOTAL = frozenset(
    """exp exp2 expm1 log log2 log10 sqrt cbrt inv inv_sqrt inv_square square pow elt_pow abs fabs fmin fmax min max
    inv_logit logit Phi Phi_approx erf sin cos tan tanh hypot step sum mean sd variance prod softmax log_sum_exp
    dot_product dot_self rep_vector rep_row_vector rep_array to_vector to_array_1d append_row""".split()  # noqa: SIM905
)


def function_form(call: tree.Call, arguments: list[Form], constant: Callable[[int], float | None]) -> Form:
    """The form of a built-in's result. `constant(k)` is the value of argument k, if that is a known number."""
    nodes, name = call.arguments, call.name
    if name in ("pow", "elt_pow") and (exponent := constant(1)) is not None:
        return power(arguments[0], exponent)
    if name == "subtract" and arguments[1].is_probability and constant(0) == 1:
        return one_minus(arguments[1])
    if name == "minus" and arguments[0].is_probability:
        return arguments[0]._replace(plain=forms.NEGATED)
    for position, form in enumerate(arguments):
        if name == "add" and form.plain == forms.NEGATED and constant(1 - position) == 1:
            return one_minus(form._replace(plain=forms.COPY))
    if name == "subtract" and all(form.is_probability for form in arguments):
        return add(*arguments)._replace(plain=forms.GAP)
    if name in ("multiply", "divide") and any(node.type.is_scalar for node in nodes[name == "divide" :]):
        result = (times if name == "multiply" else divide)(*arguments)
        whole = [form for form in arguments if form.whole]
        return forms.scaled(whole[0]) if whole and any(form.is_fixed for form in arguments) else result
    if name in DENSITIES:
        return summed(DENSITIES[name](*arguments))
    return FUNCTIONS[name](*arguments) if name in FUNCTIONS else _by_effect(registry.effect_of(name), arguments)


def _by_effect(effect: Effect, arguments: list[Form]) -> Form:
    operands = [arguments[position] for position in effect.operands]
    others = [form for position, form in enumerate(arguments) if position not in effect.operands + effect.added]
    match effect.action:
        case Action.MEASURES:
            return FIXED
        case Action.REARRANGES:
            result = rearranged(either(*operands))
        case Action.ADDS:
            result = add(*operands) if len(operands) > 1 else times(*operands, FIXED)
        case Action.SUMS | Action.CONTRACTS:
            result = _contracted(*operands)
        case Action.MULTIPLIES:
            result = add(times(*operands), *(arguments[position] for position in effect.added))
        case Action.DIVIDES:
            result = _given(summed(operands[0]), operands[1])
        case _:
            return OPAQUE
    return _given(result, *others)


def _trials(probability: Form) -> Form:
    return add(log(probability), log(one_minus(probability)))


def _normal(y: Form, mu: Form = FIXED, sigma: Form = FIXED) -> Form:
    return add(log(sigma), times(square(add(y, mu)), power(sigma, -2)))


def _gamma(y: Form, rate: Form = FIXED) -> Form:
    return add(log(y), log(rate), times(y, rate))


def _multi_normal(y: Form, mu: Form, precision: Form) -> Form:
    return add(log_determinant(precision), _quadratic(precision, add(y, mu)))


def _wishart(matrix: Form, rate: Form) -> Form:
    return add(log_determinant(matrix), log_determinant(rate), _contracted(matrix, rate))


def _negative_binomial(y: Form, shape: Form, odds: Form) -> Form:
    """With odds p / (1 - p), the masses are those of trials that succeed with probability p."""
    return _given(log(odds) if odds.plain == forms.ODDS else OPAQUE, y, shape)


# Every argument that must be positive goes through `log`, which proves that it cannot leave its domain.
DENSITIES: dict[str, Rule] = {
    **_each("normal_lpdf std_normal_lpdf", _normal),
    **_each("categorical_lpmf multinomial_lpmf", lambda y, theta: _given(log(theta), y)),
    **_each("exponential_lpdf exponential_lccdf", _gamma),
    "normal_id_glm_lpdf": lambda y, x, alpha, beta, sigma: _normal(y, add(alpha, _contracted(x, beta)), sigma),
    "lognormal_lpdf": lambda y, mu, sigma: add(log(y), _normal(log(y), mu, sigma)),
    "bernoulli_lpmf": lambda y, theta: _given(_trials(theta), y),
    "binomial_lpmf": lambda y, trials, theta: _given(_trials(theta), y, trials),
    "neg_binomial_lpmf": _negative_binomial,
    "beta_lpdf": lambda y, a, b: _given(_trials(y), a, b),
    "beta_proportion_lpdf": lambda y, a, b: _given(_trials(y), a, b),
    "dirichlet_lpdf": lambda y, alpha: _given(log(y), alpha),
    "poisson_lpmf": lambda y, rate: _given(_gamma(rate), y),
    "gamma_lpdf": lambda y, shape, rate: _given(_gamma(y, rate), shape),
    "chi_square_lpdf": lambda y, nu: _given(_gamma(y), nu),
    "inv_gamma_lpdf": lambda y, shape, scale: _given(_gamma(power(y, -1), scale), shape),
    "inv_chi_square_lpdf": lambda y, nu: _given(_gamma(power(y, -1)), nu),
    "scaled_inv_chi_square_lpdf": lambda y, nu, s: _given(add(log(s), _gamma(power(y, -1), square(s))), nu),
    "rayleigh_lpdf": lambda y, sigma: add(log(y), _gamma(square(y), power(sigma, -2))),
    "double_exponential_lpdf": lambda y, mu, sigma: _given(_gamma(power(sigma, -1)), y, mu),
    "pareto_lpdf": lambda y, least, shape: _given(_gamma(shape), y, least),
    "multi_normal_lpdf": lambda y, mu, covariance: _multi_normal(y, mu, matrix_power(covariance, -1)),
    "multi_normal_prec_lpdf": _multi_normal,
    "multi_normal_cholesky_lpdf": lambda y, mu, factor: _multi_normal(y, mu, matrix_power(factor, -2)),
    "wishart_lpdf": lambda y, nu, scale: _given(_wishart(y, matrix_power(scale, -1)), nu),
    "inv_wishart_lpdf": lambda y, nu, scale: _given(_wishart(matrix_power(y, -1), scale), nu),
}
