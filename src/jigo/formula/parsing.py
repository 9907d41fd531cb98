"""A formula in the notation of lme4 and brms, as its terms. formulaic expands `*`, `/`, `^` and `-`."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import formulaic
from formulaic.errors import FormulaicError
from formulaic.parser.algos import tokenize
from formulaic.parser.types import Token

from jigo.formula.syntax import Variable, column, parse_variable, split_outside_brackets
from jigo.messages import formula as say
from jigo.messages.errors import LimitError, UsageError

MEAN = "mu"  # brms's name for the parameter that the first formula predicts
LONGEST_FORMULA = 20_000  # characters
MOST_TERMS = 2_000
_ADDITIONS = ("trials", "cens")
Term = tuple[Variable, ...]  # the product of these


@dataclass(frozen=True)
class Terms:
    intercept: bool
    products: tuple[Term, ...]


@dataclass(frozen=True)
class GroupTerm:
    """`(effects | grouping)`; with `||` the effects are not correlated."""

    effects: Terms
    grouping: Term
    correlated: bool


@dataclass(frozen=True)
class Predictor:
    """The right-hand side of one formula."""

    population: Terms
    groups: tuple[GroupTerm, ...]
    offsets: tuple[Variable, ...]
    smooths: tuple[Variable, ...]

    def variables(self) -> Iterator[Variable]:
        for term in self.population.products:
            yield from term
        for group in self.groups:
            for term in (*group.effects.products, group.grouping):
                yield from term
        yield from (*self.offsets, *self.smooths)


@dataclass(frozen=True)
class Formula:
    """`additions` holds the arguments of trials() and cens(), and `predictors` one entry for each formula."""

    outcome: Variable
    additions: Mapping[str, Variable]
    predictors: Mapping[str, Predictor]

    def predictor_columns(self) -> list[str]:
        variables = [variable for predictor in self.predictors.values() for variable in predictor.variables()]
        return list(dict.fromkeys(name for variable in variables for name in variable.columns))

    def outcome_columns(self) -> list[str]:
        variables = [self.outcome, *self.additions.values()]
        return list(dict.fromkeys(name for variable in variables for name in variable.columns))


def parse_formula(text: str, table_columns: Sequence[str] = ()) -> Formula:
    """Formulas are separated by semicolons, or listed in `bf()`. A dot stands for the table's other columns."""
    if len(text) > LONGEST_FORMULA:
        raise LimitError(say.TOO_LONG(most=LONGEST_FORMULA))
    listed = re.fullmatch(r"\s*(?:bf|brmsformula)\((.*)\)\s*", text)
    formulas = [
        split_outside_brackets(part, "~") for part in split_outside_brackets(listed[1] if listed else text, ";,")
    ]
    if not all(len(sides) == 2 and all(sides) for sides in formulas):
        raise UsageError(say.NEEDS_TWO_SIDES(formula=text))
    outcome, additions = _left_side(formulas[0][0])
    used = {name for variable in (outcome, *additions.values()) for name in variable.columns}
    others = [column(name) for name in table_columns if name not in used]
    predictors = {}
    for position, (left, right) in enumerate(formulas):
        parameter = left if position else MEAN
        if parameter in predictors:
            raise UsageError(say.TWO_FORMULAS(parameter=parameter))
        predictors[parameter] = _right_side(right, others)
    formula = Formula(outcome, additions, predictors)
    if outcome.function != "cbind" and set(outcome.columns) <= set(formula.predictor_columns()):
        raise UsageError(say.OUTCOME_PREDICTS_ITSELF(outcome=outcome.text))
    return formula


def _left_side(text: str) -> tuple[Variable, dict[str, Variable]]:
    outcome, *after_bar = split_outside_brackets(text, "|")
    additions = {}
    for addition in map(parse_variable, split_outside_brackets("+".join(after_bar), "+") if after_bar else ()):
        arguments: list[ast.expr] = getattr(addition.node, "args", [])
        is_simple = len(arguments) == 1 and not getattr(addition.node, "keywords", ())
        if addition.function not in _ADDITIONS or not is_simple or addition.function in additions:
            raise UsageError(say.UNKNOWN_ADDITION(term=addition.text))
        additions[addition.function] = addition.part(arguments[0])
    return parse_variable(outcome), additions


def _right_side(text: str, others: Sequence[Variable]) -> Predictor:
    try:
        tokens = list(tokenize(text))
    except FormulaicError:
        raise UsageError(say.BAD_TERM(term=text)) from None
    plain: list[Token] = []
    groups: list[GroupTerm] = []
    for bracketed in _top_level(tokens, text):
        bars = [position for position, token in enumerate(bracketed) if _is_bar(token)]
        if not bars:
            plain += bracketed
            continue
        is_added = not plain or plain[-1].token == "+"
        if len(bars) > 1 or len(bracketed) == 1 or not is_added or not _ends_summand(bracketed[-1], tokens):
            raise UsageError(say.BAD_GROUP_TERM(formula=text))
        plain = plain[:-1]
        effects = _expand(bracketed[1 : bars[0]], text, others)
        groupings = _expand(bracketed[bars[0] + 1 : -1], text, ()).products
        if not groupings or not (effects.intercept or effects.products):
            raise UsageError(say.BAD_GROUP_TERM(formula=text))
        groups += [GroupTerm(effects, grouping, bracketed[bars[0]].token == "|") for grouping in groupings]
    terms = _expand(plain, text, others)
    alone = {name: [term[0] for term in terms.products if term[0].function == name] for name in ("offset", "s")}
    for term in (*terms.products, *(term for group in groups for term in group.effects.products)):
        for variable in term:
            if variable.function in alone and (len(term) > 1 or variable not in alone[variable.function]):
                raise UsageError(say.STANDS_ALONE(term=variable.text))
    population = Terms(terms.intercept, tuple(term for term in terms.products if term[0].function not in alone))
    return Predictor(population, tuple(dict.fromkeys(groups)), tuple(alone["offset"]), tuple(alone["s"]))


def _is_bar(token: Token) -> bool:
    return token.kind is Token.Kind.OPERATOR and "|" in token.token


def _ends_summand(last: Token, tokens: list[Token]) -> bool:
    following = next(position for position, token in enumerate(tokens) if token is last) + 1
    return following == len(tokens) or tokens[following].token in ("+", "-")


def _top_level(tokens: list[Token], text: str) -> Iterator[list[Token]]:
    """Each token that is outside all brackets, and each outermost bracket with its contents."""
    depth, run = 0, []
    for token in tokens:
        if token.kind is Token.Kind.CONTEXT:
            depth += 1 if token.token in "([" else -1
        run.append(token)
        if depth == 0:
            yield run
            run = []
    if run:
        raise UsageError(say.BAD_TERM(term=text))


def _expand(tokens: list[Token], text: str, others: Sequence[Variable]) -> Terms:
    """formulaic sees a stand-in for each variable, so that none of the user's text can reach its evaluator."""
    stand_ins: dict[Variable, str] = {}

    def stand_in(variable: Variable) -> str:
        return stand_ins.setdefault(variable, f"v{len(stand_ins)}")

    words = []
    for token in tokens:
        if token.kind is Token.Kind.NAME:
            words.append(stand_in(column(token.token)))
        elif token.kind is Token.Kind.PYTHON:
            words.append(stand_in(parse_variable(token.token)))
        elif token.token == ".":
            words.append(f"({' + '.join(map(stand_in, others or [column('.')]))})")
        elif token.token == "in":
            words.append("%in%")
        elif re.fullmatch(r"[-+*/:^()]+|[0-9]", token.token):
            words.append(token.token)
        else:
            raise UsageError(say.BAD_TERM(term=text))
    _refuse_huge_expansion(words, len(stand_ins))
    variables = {name: variable for variable, name in stand_ins.items()}
    try:
        terms = [[factor.expr for factor in term.factors] for term in formulaic.Formula(" ".join(words) or "1")]
        return Terms(["1"] in terms, tuple(tuple(variables[name] for name in term) for term in terms if term != ["1"]))
    except (FormulaicError, KeyError, RecursionError):
        raise UsageError(say.BAD_TERM(term=text)) from None


def _refuse_huge_expansion(words: list[str], variable_count: int) -> None:
    """A product of k variables has 2^k terms, and a power p of their sum takes k^p products."""
    summands = split_outside_brackets(" ".join(words), "+")
    powers = [int(power) for power in re.findall(r"(?:\^|\*\*) ([0-9])", " ".join(words))]
    if any(2 ** summand.count(" * ") > MOST_TERMS for summand in summands) or any(
        variable_count**power > 100 * MOST_TERMS for power in powers
    ):
        raise LimitError(say.TOO_MANY_COLUMNS(most=MOST_TERMS))
