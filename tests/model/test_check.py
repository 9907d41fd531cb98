"""What the checker accepts, and the types and links that it leaves. Its refusals are in rejected.txt."""

import os
import random
import re
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from jigo.data import gather
from jigo.graph import ModelGraph, find_roles, find_terms, split_terms
from jigo.messages.errors import JigoError, LimitError, ProgramError
from jigo.model.compiled import CompiledModel
from jigo.model.density import Density
from jigo.syntax import tree
from jigo.syntax.parser import parse
from jigo.syntax.unparse import unparse
from jigo.typecheck import check, check_expression

WHOLE_LANGUAGE = Path(__file__).with_name("whole_language.stan").read_text()
VARIABLES = """data {
  int i; real r; vector[2] v; matrix[2, 2] m; array[2] int is; array[2, 2] matrix[2, 2] ms;
  array[2] tuple(int, vector[2]) ts;
}"""


def expression(text):
    return check_expression(text, check(parse(VARIABLES)).data)


def test_a_checked_tree_is_typed_and_linked_throughout_and_can_be_checked_again():
    program = split_terms(check(parse(WHOLE_LANGUAGE)))
    nodes = list(tree.walk(program))
    nodes += tree.walk(*(node.correction for node in nodes if isinstance(node, tree.Truncation)))
    assert len(set(nodes)) == len(nodes)
    for node in nodes:
        assert not isinstance(node, tree.Expression) or node.type is not None
        assert not isinstance(node, tree.Variable) or node.declaration in nodes
        if isinstance(node, tree.Call):
            own = isinstance(node.resolved, tree.FunctionDefinition)
            taken = node.resolved.type.elements if own else node.resolved.arguments
            assert tuple(argument.type for argument in node.arguments) == taken
    assert [function.name for function in program.functions if function.recursive] == ["factorial"]
    text = unparse(program)
    assert unparse(check(program)) == unparse(check(parse(text))) == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("i / 2", "int"), ("i ^ 2", "real"), ("r > 0 && i", "int"), ("i ? i : r", "real"), ("v' * m * v", "real"),
        ("m[1]", "row_vector"), ("m[:, 1]", "vector"), ("m[is, is]", "matrix"), ("m[is]", "matrix"),
        ("m[1, 2:]", "row_vector"), ("v[is]", "vector"), ("ms[is, 1, :, 1]", "array[] vector"),
        ("ms[:, :, 1, 1]", "array[,] real"), ("ms[1][2][1][1]", "real"), ("ts[1].2", "vector"),
        ("{is, {1.5, 2}}", "array[,] real"), ("[v', [1, 2]]", "matrix"), ("[]", "row_vector"),
        ("{(1, 2.0), (1.0, 2)}", "array[] tuple(real, real)"), ("abs(i)", "int"), ("fabs(i)", "real"),
        ("if_else(r, 1, 2)", "real"),
    ],
)  # fmt: skip
def test_types_of_expressions(text, expected):
    assert str(expression(text).type) == expected


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("normal_log(r, 0, 1)", "normal_lpdf(r | 0, 1)"),
        ("poisson_log(i, r)", "poisson_lpmf(i | r)"),
        ("poisson_log_log(i, r)", "poisson_log_lpmf(i | r)"),
        ("normal_cdf(r, 0, 1)", "normal_cdf(r | 0, 1)"),
        ("normal_cdf_log(r, 0, 1)", "normal_lcdf(r | 0, 1)"),
        ("normal_ccdf_log(r, 0, 1)", "normal_lccdf(r | 0, 1)"),
        ("multiply_log(r, 2)", "lmultiply(r, 2)"),
        ("binomial_coefficient_log(r, 2)", "lchoose(r, 2)"),
        ("cov_exp_quad({r}, 1, 2)", "gp_exp_quad_cov({r}, 1, 2)"),
        ("if_else(i, r, 2)", "i ? r : 2"),
    ],
)
def test_old_names_become_modern_ones(old, new):
    assert unparse(expression(old)) == new


def test_the_cheapest_overload_wins_and_the_programs_own_function_wins_a_tie():
    program = check(
        parse("""functions {
          real f(int a, real b) { return 1; }
          real f(real a, real b) { return 2; }
          real square(real x) { return 3; }
          real old_log(real y, real s) { return 4; }
          real log_jacobian(real x) { return 5; }
        }
        model { target += f(1, 1); target += f(1.0, 1); target += square(2.0); 1 ~ old(1); target += log_jacobian(1); }
        """)
    )
    calls = [node for node in tree.walk(*program.model) if isinstance(node, tree.Call)]
    assert [call.resolved for call in calls] == program.functions


def test_a_condition_cannot_draw_or_see_what_is_not_given():
    for text, message in [
        ("normal_rng(0, 1) > 0", "allowed only"),
        ("q > 0", "not declared"),
        ("r >", "a value"),
        (" ", "empty"),
    ]:
        with pytest.raises(ProgramError, match=message):
            expression(text)


def test_truncation_matches_scipy_for_scalars_vectors_counts_and_far_tails():
    y, k, mu = np.array([0.5, 1.5, 1.0]), np.array([2, 5, 3]), np.array([0.0, 1.0, -2.0])
    model = CompiledModel("""
        data { vector[3] y; array[3] int k; vector[3] mu; } parameters { real a; }
        model {
          y[1] ~ normal(a, 2) T[0, 2];
          y ~ normal(a, 2) T[0, ];
          y ~ normal(mu + a, 2) T[0, 2];
          y ~ normal(mu + a, 2) T[, 2];
          y[1] ~ normal(a - 50, 1) T[0, 2];
          k ~ poisson(exp(a)) T[2, 5];
          k[1] ~ poisson(exp(a)) T[2, ];
        }""")
    a = 0.3
    count = stats.poisson(np.exp(a))

    def cut(y, mean, sd, low, high):
        return stats.truncnorm((low - mean) / sd, (high - mean) / sd, mean, sd).logpdf(y).sum()

    expected = [
        cut(y[0], a, 2, 0, 2),
        cut(y, a, 2, 0, np.inf),
        cut(y, mu + a, 2, 0, 2),
        cut(y, mu + a, 2, -np.inf, 2),
        cut(y[0], a - 50, 1, 0, 2),
        count.logpmf(k).sum() - 3 * np.log(count.cdf(5) - count.cdf(1)),
        count.logpmf(2) - count.logsf(1),
    ]
    density = Density.of(model, gather(model.declared, {"y": y, "k": k, "mu": mu}))
    assert density.term_totals(np.array([[a]]))[0, :-1] == pytest.approx(expected, rel=1e-9)


def test_the_deepest_programs_that_are_allowed_pass_every_stage():
    loops = "".join(f"real s{k} = 0; for (i{k} in 1:2) {{ s{k} += a;" for k in range(100)) + "}" * 100
    for body in (
        loops,
        "target += " + "exp(" * 240 + "a" + ")" * 240 + ";",
        "if (a > 0) target += a; else " * 240 + ";",
    ):
        program = split_terms(check(parse(f"parameters {{ real a; }} model {{ {body} a ~ normal(0, 1); }}")))
        assert find_roles(ModelGraph(program, find_terms(program))).top_level == tuple(program.parameters)
        assert unparse(tree.clone(program)) == unparse(program)


@pytest.mark.parametrize(("count", "body"), [(40, "f{0}(x) + f{0}(x)"), (400, "f{0}(x)")])
def test_calls_that_would_inline_without_end_are_refused(count, body):
    functions = "".join(f"real f{k + 1}(real x) {{ return {body.format(k)}; }}" for k in range(count))
    with pytest.raises(LimitError, match="written out"):
        check(parse(f"functions {{ real f0(real x) {{ return x; }} {functions} }}"))


def mutate(words, generator, supply):
    """Delete, repeat, swap or replace a few words; most often a name gives way to another, which still parses."""
    words = list(words)
    for _ in range(generator.choice([1, 1, 1, 2, 4])):
        place, other = generator.randrange(len(words)), generator.randrange(len(words))
        match generator.randrange(8):
            case 0:
                words[place] = ""
            case 1:
                words[place:place] = words[other : other + generator.randrange(1, 20)]
            case 2:
                words[place], words[other] = words[other], words[place]
            case 3:
                words[place] = generator.choice([*supply, chr(generator.randrange(0x3100)), "9" * 30, "\n#include "])
            case _:
                alike = [word for word in words if word[:1].isalnum() == words[place][:1].isalnum()]
                words[place] = generator.choice(alike)
    return " ".join(words)


def words_of(code):
    return re.findall(r'"[^"\n]*"|\d+\.\d*|\.?\w+|%/%|\.?[-+*/=<>!]=?|&&|\|\||\S', re.sub(r"//.*", "", code))


def run_front_end(code):
    try:
        program = split_terms(check(parse(code)))
    except JigoError as error:
        assert "line" in str(error)
        return False
    find_roles(ModelGraph(program, find_terms(program)))
    assert unparse(check(parse(unparse(program)))) == unparse(program)
    return True


def test_a_mutated_program_gives_a_result_or_an_error_of_ours():
    generator, words = random.Random(1), words_of(WHOLE_LANGUAGE)
    assert run_front_end(" ".join(words))
    rounds = 10 * int(os.environ.get("JIGO_MUTATIONS", "80"))
    accepted = sum(run_front_end(mutate(words, generator, words)) for _ in range(rounds))
    assert 0 < accepted < rounds
