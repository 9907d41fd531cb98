"""A check that fails in compiled code says so in both languages, and callers can tell its kind without reading it."""

import pickle
import re

import numpy as np
import pytest

import jigo
from jigo.messages import distributions, library, running
from jigo.messages.text import translate

DATA = {"N": 2, "v": [3.0, -1.0], "k": [1, 5]}


def failure(statement, data=DATA):
    code = f"data {{ int N; vector[N] v; array[N] int k; }}\nparameters {{ real x; }}\nmodel {{ {statement} }}"
    with pytest.raises(jigo.JigoError) as caught:
        jigo.Model(code=code).bind(data).log_density_gradient(np.array([-2.0]))
    return caught.value


@pytest.mark.parametrize(
    ("statement", "reason", "english", "japanese"),
    [
        (
            "for (n in 1:N) target += v[k[n]] * x;",
            running.NAMED_INDEX_OUTSIDE,
            "The index k[2] is 5, but v has 2 elements, counted from 1.",
            "添字 k[2] は 5 ですが、v の要素は 2 個です（添字は 1 から数えます）。",
        ),
        (
            "v ~ normal(0, x);",
            distributions.OUTSIDE_DOMAIN,
            "normal_lpdf: x is -2, but the scale must be positive.",
            "normal_lpdf: x は -2 ですが、尺度は 0 より大きい値でなければなりません。",
        ),
        (
            "k ~ binomial_logit(N, x);",
            distributions.OUTSIDE_DOMAIN,
            "binomial_logit_lpmf: k[2] is 5, but the outcome must be at most 2.",
            "binomial_logit_lpmf: k[2] は 5 ですが、観測値は 2 以下でなければなりません。",
        ),
        (
            "target += sum(v + rep_vector(x, 3));",
            library.SIZES_DIFFER,
            "operator +: the size of v is 2, but the size of rep_vector(x, 3) is 3.",
            "演算子 +: v のサイズは 2 ですが、rep_vector(x, 3) のサイズは 3 です。",
        ),
        (
            "1 ~ categorical(v * x);",
            library.SIMPLEX_NEGATIVE,
            "categorical_lpmf: v * x is not a simplex: element 1 is -6, but must be at least 0.",
            "categorical_lpmf: v * x は simplex ではありません：要素 1 は -6 ですが、0 以上でなければなりません。",
        ),
        ('reject("{x} は {0} = ", x);', None, "{x} は {0} = -2", "{x} は {0} = -2"),
        ('reject("{v} = ", v * x);', None, "{v} = [-6,2]", "{v} = [-6,2]"),
    ],
)
def test_a_failure_has_its_reason_its_line_and_both_wordings(statement, reason, english, japanese):
    for error in (failure(statement), pickle.loads(pickle.dumps(failure(statement)))):  # the second from the cache
        assert (error.reason, error.line) == (reason, 3)
        assert (error.problem, translate(error.problem, "ja")) == (english, japanese)
        assert error.message.startswith(f"{english}\n  in model.stan, line 3:\n    model {{")
        assert translate(error.message, "ja").startswith(f"{japanese}\n  場所：model.stan の 3 行目\n    model {{")


@pytest.mark.parametrize(
    "statement",
    [
        "target += sum(v[2:5]) * x;",
        "matrix[N, N] m; target += m[1, 3] * x;",
        "array[N, N] real m; target += m[1, 3] * x;",
        "vector[3] w = v * x; target += w;",
        "vector[-N] w; target += x;",
        "target += sum({v * x, rep_vector(x, 3)}[1]);",
        "v ~ normal(x, 1) T[0, ];",
        "k ~ categorical_logit(v * x);",
        "v ~ multi_normal(v * x, diag_matrix(v));",
        "v ~ multi_normal(v * x, [[1, 2], [3, 4]]);",
        "v ~ multi_normal_cholesky(v * x, [[1, 2], [0, 4]]);",
        "identity_matrix(N) ~ wishart(x, identity_matrix(N));",
        "k ~ ordered_logistic(v, v * x);",
        "v ~ uniform(1, x);",
        "target += log1p(x);",
        "target += log_mix(x, 1, 2);",
        "target += determinant(rep_matrix(x, 2, 3));",
        "target += sum(head(v * x, 3));",
        "target += sum(to_matrix(v * x, 2, 2));",
        "target += mean(v[2:1]) * x;",
        "target += x * (1 %/% (N - 2));",
        "target += sum(ode_rk45(slope, v, 1, {0.5}, x)[1]);",
    ],
)
def test_no_english_is_left_in_the_japanese(statement):
    functions = "functions { vector slope(real t, vector y, real x) { return x * y; } }"
    code = (
        f"{functions} data {{ int N; vector[N] v; array[N] int k; }} parameters {{ real x; }} model {{ {statement} }}"
    )
    with pytest.raises((jigo.DataError, jigo.EvaluationError)) as caught:
        jigo.Model(code=code).bind(DATA).log_density_gradient(np.array([-2.0]))
    japanese = translate(caught.value.problem, "ja")
    assert japanese.endswith("。") and caught.value.reason is not None
    assert not re.search(r"\b(the|is|it|of|but|must|has|element|argument) ", japanese, re.IGNORECASE)


def test_data_that_breaks_its_declaration_is_refused_in_japanese():
    error = failure("x ~ normal(0, 1);", DATA | {"N": 3})
    assert translate(error.problem, "ja") == "v はサイズ N = 3 で宣言されていますが、データの値は 2 個です。"
