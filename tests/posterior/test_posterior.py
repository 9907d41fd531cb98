"""Naming a fit's elements, and their marginals."""

import numpy as np
import pytest

from jigo.marginals import Beta
from jigo.messages.errors import LimitError, UsageError
from jigo.posterior import GENERATED, Posterior, Variable

DRAWS = np.arange(2 * 5 * 6.0).reshape(2, 5, 2, 3)


def test_elements_count_from_one_or_go_by_label():
    fit = Posterior("nuts", [Variable("L", shape=(2, 3), labels=(("東京", "Osaka"), None))], {"L": DRAWS})
    for name in ("L[2,1]", "L[2][1]", "L[Osaka, 1]", "L[２,１]"):
        np.testing.assert_array_equal(fit.draws(name), DRAWS[..., 1, 0])
    np.testing.assert_allclose(fit.marginal("L[東京]").mean(), DRAWS[:, :, 0].mean(axis=(0, 1)))
    for name, words in [("L[0,1]", "from 1 to 2"), ("L[1,1,1]", "too many"), ("l", "Did you mean 'L'"), (3, "string")]:
        with pytest.raises(UsageError, match=words):
            fit.draws(name)


def test_an_array_of_tuples_is_named_as_in_stan():
    fit = Posterior("nuts", [Variable("pairs.2", shape=(2, 3))], {"pairs.2": DRAWS})
    np.testing.assert_array_equal(fit.draws("pairs[1].2[3]"), DRAWS[..., 0, 2])


def test_labels_that_are_numbers_are_read_once():
    fit = Posterior("nuts", [Variable("a", shape=(3,), labels=(("2", "3", "1"),))], {"a": DRAWS[:, :, 0]})
    assert [fit.marginal(f"a[{label}]").mean() for label in "231"] == DRAWS[:, :, 0].mean(axis=(0, 1)).tolist()


def test_exact_elements_stand_beside_sampled_ones():
    fit = Posterior("exact", [Variable("p", shape=(3,))], {"p": DRAWS[:, :, 0]}, exact={"p[2]": Beta(1, 3)})
    np.testing.assert_allclose(fit.marginal("p").mean(), [27, 0.25, 29])


def test_a_block_too_large_for_memory_is_made_only_on_request():
    variables = [Variable("a"), Variable("huge", GENERATED, (10**8,))]
    fit = Posterior("exact", variables, {"a": DRAWS[:, :, 0, 0], "huge": pytest.fail})
    assert fit.warnings == ()
    with pytest.raises(LimitError, match="'huge'"):
        fit.select()
