"""An algebra of the ways in which a value can depend on some parameters, with every coefficient left out."""

from __future__ import annotations

import functools
from typing import NamedTuple

REAL, POSITIVE, UNIT, SIMPLEX, MATRIX, OTHER = "real", "positive", "unit", "simplex", "matrix", "other"
# θ, 1 - θ, and their logarithms. A power of a covariance matrix is a matrix power, and its log is the log determinant.
VALUE, REST, LOG, LOG_REST = "value", "rest", "log", "log rest"
COPY, NEGATED, ODDS, GAP = "copy", "negated", "odds", "gap"
_MOST_MONOMIALS = 20_000


class Subject(NamedTuple):
    """A parameter whose part in the density is being followed. All else counts as fixed."""

    name: str
    support: str
    is_scalar: bool


class Atom(NamedTuple):
    """A power of a function of one element. Two atoms of a container may stand for different elements."""

    subject: Subject
    kind: str = VALUE
    power: float = 1.0


Monomial = tuple[Atom, ...]


class Form(NamedTuple):
    """Each element of the value is a sum of fixed multiples of these monomials, or if `opaque` any function."""

    monomials: frozenset[Monomial] = frozenset({()})
    single: bool = True  # each element is a multiple of just one of them
    mixed: frozenset[Subject] = frozenset()  # containers, several of whose elements may meet in one element
    # COPY if each element is θ or 1 - θ; NEGATED if minus that; ODDS if their ratio; GAP if one less another
    plain: str = ""
    whole: bool = False  # it is a scalar multiple of a power of a covariance matrix, entire
    opaque: bool = False

    @property
    def subjects(self) -> set[Subject]:
        return {atom.subject for monomial in self.monomials for atom in monomial}

    @property
    def containers(self) -> frozenset[Subject]:
        return frozenset(subject for subject in self.subjects if not subject.is_scalar)

    @property
    def is_fixed(self) -> bool:
        return self.monomials == FIXED.monomials and not self.opaque

    @property
    def keeps_sign(self) -> bool:
        """Whether no element changes sign as the parameters range over their supports."""
        atoms = (atom for monomial in self.monomials for atom in monomial)
        positive = all(
            atom.kind in (VALUE, REST) and atom.subject.support in (POSITIVE, UNIT, SIMPLEX) for atom in atoms
        )
        return self.single and positive and not self.opaque

    @property
    def is_probability(self) -> bool:
        return self.plain == COPY and all(subject.support in (UNIT, SIMPLEX) for subject in self.subjects)

    @property
    def is_common_multiple(self) -> bool:
        """Whether it is one function of scalar parameters, times something fixed."""
        return len(self.monomials) == 1 and not self.containers and not self.opaque


FIXED = Form()
OPAQUE = Form(frozenset(), single=False, opaque=True)


def parameter(subject: Subject) -> Form:
    return Form(frozenset({(Atom(subject),)}), plain=COPY, whole=subject.support == MATRIX)


def unknown(*forms: Form) -> Form:
    """Any function of these."""
    return FIXED if all(form.is_fixed for form in forms) else OPAQUE


def either(*forms: Form) -> Form:
    """A value whose elements come from any of these."""
    if any(form.opaque for form in forms):
        return OPAQUE
    if not forms:
        return FIXED
    monomials, singles, mixed, plains, wholes, _ = zip(*forms, strict=True)
    plain = plains[0] if len(set(plains)) == 1 else ""
    return Form(frozenset().union(*monomials), all(singles), frozenset().union(*mixed), plain, all(wholes))


def rearranged(form: Form) -> Form:
    return form._replace(whole=False)


def add(*forms: Form) -> Form:
    """An elementwise sum or difference."""
    total = either(*forms)
    if total.opaque or len(forms) < 2:
        return total
    shared = {subject for subject in total.containers if sum(subject in form.containers for form in forms) > 1}
    return Form(total.monomials, total.is_common_multiple, total.mixed | shared)


def summed(form: Form) -> Form:
    """Any fixed linear combinations of the elements."""
    return form if form.opaque else Form(form.monomials, form.is_common_multiple, form.containers)


def _product(first: Monomial, second: Monomial, alike: frozenset[Subject]) -> Monomial:
    """Atoms merge where they are known to be of one element: a scalar, or a container in `alike`."""
    powers: dict[tuple[Subject, str, int], float] = {}
    for position, (subject, kind, power) in enumerate(first + second):
        key = subject, kind, 0 if subject.is_scalar or subject in alike else position
        powers[key] = powers.get(key, 0.0) + power
    return tuple(sorted(Atom(subject, kind, power) for (subject, kind, _), power in powers.items() if power))


def _expand(first: Form, second: Form, alike: frozenset[Subject]) -> Form:
    if first.opaque or second.opaque or len(first.monomials) * len(second.monomials) > _MOST_MONOMIALS:
        return OPAQUE
    monomials = frozenset(
        _product(monomial, other, alike) for monomial in first.monomials for other in second.monomials
    )
    shared = (first.containers & second.containers) - alike
    return Form(monomials, first.single and second.single, first.mixed | second.mixed | shared)


def times(*forms: Form) -> Form:
    """An elementwise product."""
    return functools.reduce(lambda first, second: _expand(first, second, frozenset()), forms)


def scaled(form: Form) -> Form:
    """A fixed scalar multiple."""
    return form._replace(plain="")


def _raised(form: Form, exponent: float) -> Form:
    monomials = (tuple(atom._replace(power=atom.power * exponent) for atom in monomial) for monomial in form.monomials)
    return Form(frozenset(tuple(sorted(monomial)) for monomial in monomials), mixed=form.mixed, whole=form.whole)


def power(form: Form, exponent: float) -> Form:
    """An elementwise power."""
    if exponent == 1 or form.is_fixed:
        return form
    if exponent and form.keeps_sign:
        return _raised(form, exponent)
    if exponent == 2 and all(subject.support != MATRIX for subject in form.subjects):
        return _expand(form, form, form.containers - form.mixed)
    return OPAQUE


def square(form: Form) -> Form:
    return power(form, 2)


def matrix_power(form: Form, exponent: float) -> Form:
    """An inverse, or with the exponent 1/2 a Cholesky factor."""
    return _raised(form, exponent) if form.whole or (form.is_common_multiple and form.keeps_sign) else OPAQUE


def _logs(form: Form) -> Form:
    atoms = {Atom(atom.subject, LOG if atom.kind == VALUE else LOG_REST) for each in form.monomials for atom in each}
    return Form(frozenset({(), *((atom,) for atom in atoms)}), not atoms, form.mixed)


def log(form: Form) -> Form:
    return _logs(form) if form.keeps_sign else OPAQUE


def log_determinant(form: Form) -> Form:
    return _logs(form) if form.whole or (form.is_common_multiple and form.keeps_sign) else OPAQUE


def one_minus(form: Form) -> Form:
    if not form.is_probability:
        return add(FIXED, form)
    flipped = ((atom._replace(kind=REST if atom.kind == VALUE else VALUE),) for (atom,) in form.monomials)
    return form._replace(monomials=frozenset(flipped))


def divide(numerator: Form, denominator: Form) -> Form:
    """An elementwise quotient."""
    result = times(numerator, power(denominator, -1))
    return result._replace(plain=ODDS) if numerator.is_probability and one_minus(numerator) == denominator else result
