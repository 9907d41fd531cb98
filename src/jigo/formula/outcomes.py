"""The left-hand side of a formula: the outcome, its trials and its censoring, checked against the family."""

from __future__ import annotations

import ast
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from jigo.data.declared import Labels
from jigo.data.spelling import fold, listing
from jigo.formula.families import Family, Support
from jigo.formula.functions import Basis, Evaluation, call_with, with_levels
from jigo.formula.matrices import used_levels
from jigo.formula.parsing import Formula
from jigo.formula.rows import Factor, Numbers, Rows
from jigo.formula.syntax import Variable
from jigo.messages import formula as say
from jigo.messages.errors import DataError, LimitError, UsageError

MOST_CATEGORIES = 200
_LARGEST_INTEGER = 2**31 - 1  # Stan's
# Pairs of words whose meaning tells which is the success. For any other pair the user must say.
_NO_AND_YES = (
    *(("false", "true"), ("f", "t"), ("no", "yes"), ("n", "y"), ("failure", "success"), ("0", "1")),
    *(("いいえ", "はい"), ("なし", "あり"), ("無", "有"), ("無し", "有り"), ("しない", "する"), ("失敗", "成功")),
)
_CENSORING = {"left": -1, "none": 0, "right": 1, "false": 0, "true": 1}


@dataclass(frozen=True)
class Outcome:
    """Categories are counted from 1, and `categories` labels them. New rows may have no `values`."""

    values: Numbers | None
    categories: Labels = ()
    trials: Numbers | None = None
    censoring: Numbers | None = None  # -1 for left, 0 for none, 1 for right


def check_additions(formula: Formula, family: Family) -> None:
    has_trials = ("trials" in formula.additions) + (formula.outcome.function == "cbind")
    if family.support is Support.SUCCESSES and has_trials != 1:
        raise UsageError(say.NEEDS_TRIALS(family=family.name))
    if family.support is not Support.SUCCESSES and has_trials:
        raise UsageError(say.TRIALS_NEED_BINOMIAL(family=family.name))
    if "cens" in formula.additions and not family.can_be_censored:
        raise UsageError(say.CANNOT_BE_CENSORED(family=family.name))


def read_outcome(formula: Formula, family: Family, rows: Rows, *, required: bool) -> Outcome:
    def is_there(variable: Variable) -> bool:
        return required or all(rows.find(name) is not None for name in variable.columns)

    variable, trials, censoring = formula.outcome, None, None
    if variable.function == "cbind":
        successes, failures = call_with(lambda successes, failures: (successes, failures), variable.node, variable)
        total = Variable(variable.text, ast.BinOp(successes, ast.Add(), failures))
        variable, trials = variable.part(successes), Evaluation(total, rows).numbers()
    elif stated := formula.additions.get("trials"):
        trials = Evaluation(stated, rows).numbers()
    if trials is not None:
        _require(_is_count(trials), trials, "trials", say.A_COUNT, family, rows)
    if stated := formula.additions.get("cens"):
        censoring = _censoring(stated, rows) if is_there(stated) else np.zeros(rows.count)
    if not is_there(variable):
        return Outcome(None, rows.remember("categories", tuple), trials, censoring)
    if family.support in (Support.ORDINAL, Support.NOMINAL):
        factor = _categories(variable, family, rows)
        return Outcome(factor.codes.astype(float) + 1, factor.levels)
    value = Evaluation(variable, rows).value()
    if isinstance(value, Factor) and family.support is Support.BINARY:
        levels = rows.remember("failure and success", lambda: _failure_and_success(value, variable))
        return Outcome(with_levels(value, levels, variable.text, rows).codes.astype(float))
    if isinstance(value, Factor) and not all(fold(level) in ("false", "true") for level in value.levels):
        raise DataError(say.OUTCOME_IS_TEXT(term=variable.text, levels=listing(value.levels, 5), family=family.name))
    values = Evaluation(variable, rows).numbers()
    _check_support(values, trials, variable.text, family, rows)
    return Outcome(values, (), trials, censoring)


def _is_count(values: Numbers) -> NDArray[np.bool_]:
    return (values >= 0) & (values <= _LARGEST_INTEGER) & (values == np.round(values))


def _check_support(values: Numbers, trials: Numbers | None, term: str, family: Family, rows: Rows) -> None:
    match family.support:
        case Support.POSITIVE:
            _require(values > 0, values, term, say.ABOVE_ZERO, family, rows)
        case Support.PROPORTION:
            _require((values > 0) & (values < 1), values, term, say.A_PROPORTION, family, rows)
        case Support.PROPORTION_OR_ZERO:
            _require((values >= 0) & (values < 1), values, term, say.A_PROPORTION_OR_ZERO, family, rows)
        case Support.BINARY:
            _require((values == 0) | (values == 1), values, term, say.ZERO_OR_ONE, family, rows)
        case Support.COUNT:
            _require(_is_count(values), values, term, say.A_COUNT, family, rows)
        case Support.SUCCESSES if trials is not None:
            _require(_is_count(values) & (values <= trials), values, term, say.UP_TO_TRIALS, family, rows)


def _require(valid: NDArray[np.bool_], values: Numbers, term: str, rule: str, family: Family, rows: Rows) -> None:
    if len(bad := np.flatnonzero(~valid)):
        place = rows.place(bad[0])
        raise DataError(
            say.OUTSIDE_SUPPORT(term=term, value=values[bad[0]], place=place, family=family.name, rule=rule)
        )


def _failure_and_success(factor: Factor, variable: Variable) -> Labels:
    if len(levels := used_levels(factor, variable.text)) > 2:
        raise DataError(say.NOT_BINARY(term=variable.text, levels=listing(levels, 5)))
    if factor.ordered:
        return levels
    for candidate in (levels, levels[::-1]):
        if tuple(map(fold, candidate)) in _NO_AND_YES:
            return candidate
    raise DataError(say.WHICH_SUCCESS(term=variable.text, first=levels[0], second=levels[1]))


def _categories(variable: Variable, family: Family, rows: Rows) -> Factor:
    value, factor = Evaluation(variable, rows).value(), Evaluation(variable, rows).factor()

    def learn() -> Labels:
        levels = used_levels(factor, variable.text)
        if isinstance(value, Factor):
            if family.support is Support.ORDINAL and not value.ordered and not all(map(str.isdecimal, levels)):
                raise DataError(say.UNKNOWN_ORDER(term=variable.text, levels=listing(levels)))
            levels = value.levels if family.support is Support.ORDINAL else levels
        elif not isinstance(value, Basis):
            _require(value == np.round(value), value, variable.text, say.A_CATEGORY, family, rows)
            levels = tuple(sorted(levels, key=float))
            if family.support is Support.ORDINAL and 1 <= value.min() <= value.max() <= MOST_CATEGORIES:
                levels = tuple(str(rating) for rating in range(1, int(value.max()) + 1))  # also those that nobody gave
        if len(levels) > MOST_CATEGORIES:
            raise LimitError(say.TOO_MANY_CATEGORIES(term=variable.text, most=MOST_CATEGORIES))
        return levels

    return with_levels(factor, rows.remember("categories", learn), variable.text, rows)


def _censoring(variable: Variable, rows: Rows) -> Numbers:
    if isinstance(value := Evaluation(variable, rows).value(), Factor):
        codes = np.array([_CENSORING.get(fold(level), np.nan) for level in value.levels])[value.codes]
    else:
        codes = Evaluation(variable, rows).numbers()
    if len(bad := np.flatnonzero(~np.isin(codes, (-1, 0, 1)))):
        raise DataError(say.BAD_CENSORING(term=variable.text, place=rows.place(bad[0])))
    return codes
