"""What a built-in does to dependence, and what it costs. Each entry of the registry names its own Effect."""

from __future__ import annotations

from enum import Enum
from typing import NamedTuple


class Action(Enum):
    OTHER = "any function of its arguments"
    MEASURES = "reads only its argument's sizes"
    REARRANGES = "copies the elements of its operands"
    ADDS = "adds its operands, element by element and with either sign"
    SUMS = "takes fixed linear combinations of its operand's elements"
    MULTIPLIES = "multiplies one element of each operand"
    CONTRACTS = "sums such products, as a matrix product does"
    DIVIDES = "divides its first operand by its second, or solves a linear system with that matrix"


class Effect(NamedTuple):
    action: Action = Action.OTHER
    # The positions of the arguments that the action names; one that is squared occurs twice. Other arguments are
    # sizes or positions, or are covered by `added`.
    operands: tuple[int, ...] = ()
    added: tuple[int, ...] = ()  # arguments that are added to the result
    is_elementwise: bool = False  # each element of the result comes from the same element of each argument
    is_monotone: bool = False  # strictly, in its one argument
    is_cubic: bool = False  # it takes about n³ operations on an n by n matrix
    keeps_shape: bool = False  # the result has the sizes of the first argument


OTHER = Effect()
ELEMENTWISE = Effect(is_elementwise=True)
MONOTONE = Effect(is_elementwise=True, is_monotone=True)
MEASURES = Effect(Action.MEASURES)
REARRANGES = Effect(Action.REARRANGES, (0,))
JOINS = Effect(Action.REARRANGES, (0, 1))
SUMS = Effect(Action.SUMS, (0,))
ADDS = Effect(Action.ADDS, (0, 1), is_elementwise=True)
MULTIPLIES = Effect(Action.MULTIPLIES, (0, 1))
CONTRACTS = Effect(Action.CONTRACTS, (0, 1))
SQUARES = Effect(Action.CONTRACTS, (0, 0))
QUADRATIC_FORM = Effect(Action.CONTRACTS, (0, 1, 1))
DIVIDES = Effect(Action.DIVIDES, (0, 1))
SOLVES_RIGHT = Effect(Action.DIVIDES, (0, 1), is_cubic=True)
SOLVES_LEFT = Effect(Action.DIVIDES, (1, 0), is_cubic=True)
CUBIC = Effect(is_cubic=True)
SAME_SHAPE = Effect(keeps_shape=True)
CUBIC_SAME_SHAPE = Effect(is_cubic=True, keeps_shape=True)
