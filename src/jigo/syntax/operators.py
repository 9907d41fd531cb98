"""Stan's operators: their function names and how tightly they bind."""

# Symbol: (function name, precedence). `&&` and `||` are not functions, since they may skip their right side.
BINARY = {
    "||": ("", 2),
    "&&": ("", 3),
    "==": ("logical_eq", 4),
    "!=": ("logical_neq", 4),
    "<": ("logical_lt", 5),
    "<=": ("logical_lte", 5),
    ">": ("logical_gt", 5),
    ">=": ("logical_gte", 5),
    "+": ("add", 6),
    "-": ("subtract", 6),
    "*": ("multiply", 7),
    "/": ("divide", 7),
    "%": ("modulus", 7),
    ".*": ("elt_multiply", 7),
    "./": ("elt_divide", 7),
    "\\": ("mdivide_left", 8),
    "%/%": ("int_divide", 8),
    "^": ("pow", 10),
    ".^": ("elt_pow", 10),
}
PREFIX = {"-": "minus", "+": "plus", "!": "logical_negation"}
CONDITIONAL_PRECEDENCE = 1
PREFIX_PRECEDENCE = 9
POSTFIX_PRECEDENCE = 11
