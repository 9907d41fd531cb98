"""The table of inference methods, and the choice among them."""

from __future__ import annotations

import inspect
import json
import operator
from collections.abc import Callable, Mapping
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from jigo.data.options import whole_number as whole_number
from jigo.data.spelling import listing, suggestion
from jigo.messages import model as say
from jigo.messages.errors import ImproperError, NoAnswerError, UsageError
from jigo.model.improper import refuse_unused_parameters

if TYPE_CHECKING:
    from jigo.model.density import Density
    from jigo.posterior import Posterior

# Each is `function(density, *, ...) -> Posterior`, imported when first used. It gets those of chains, draws, seed,
# cores and progress that it names; its other keywords are the options that a user may pass.
METHODS = {
    "exact": "jigo.inference.exact:fit",
    "quadrature": "jigo.inference.quadrature:fit",
    "nuts": "jigo.inference.sampling:sample",
    "gibbs": "jigo.inference.gibbs:sample",
    "metropolis": "jigo.inference.metropolis:sample",
    "variational": "jigo.inference.variational:variational",
    "laplace": "jigo.inference.laplace:laplace",
}
# `auto` takes the first of these that does not raise NoAnswerError.
AUTOMATIC = ("exact", "quadrature", "nuts")
_ATTEMPTS = {"quadrature": "jigo.inference.quadrature:fit_if_quick"}  # where a later method can take over

_COMMON = ("chains", "draws", "seed", "cores", "progress")
_OUR_NAMES = {
    "iter_sampling": "draws",
    "num_samples": "draws",
    "num_chains": "chains",
    "parallel_chains": "cores",
    "random_seed": "seed",
    "show_progress": "progress",
    "num_warmup": "iter_warmup",
    "tune": "iter_warmup",
    "target_accept": "adapt_delta",
}


def candidates(method: str, options: Mapping[str, Any]) -> tuple[str, ...]:
    """The methods to try, in order, once the name and the options are known to be valid."""
    if not isinstance(method, str) or method not in ("auto", *METHODS):
        known = ["auto", *METHODS]
        raise UsageError(say.NO_METHOD(name=method, hint=suggestion(str(method), known), known=listing(known)))
    names = AUTOMATIC if method == "auto" else (method,)
    for option in options:
        if not any(option in _keywords(resolve_name(METHODS[name])) for name in reversed(names)):
            known = list(dict.fromkeys(key for name in names for key in _keywords(resolve_name(METHODS[name]))))
            hint = suggestion(_OUR_NAMES.get(option, option), known) or say.ITS_OPTIONS(known=listing(known, 30))
            raise UsageError(say.NO_METHOD_OPTION(method=method, name=option, hint=hint))
    return names


def infer(names: tuple[str, ...], density: Density, settings: Mapping[str, Any]) -> Posterior:
    """The answer of the first method that has one."""
    refuse_unused_parameters(density)
    for name in names[:-1]:
        try:
            return _run(_ATTEMPTS.get(name, METHODS[name]), density, settings)
        except ImproperError:
            raise
        except NoAnswerError:
            continue
    return _run(METHODS[names[-1]], density, settings)


def _run(path: str, density: Density, settings: Mapping[str, Any]) -> Posterior:
    function = resolve_name(path)
    given = {key: settings[key] for key in _keywords(function) if key in settings}
    posterior = function(density, **given)
    if own := {key: _written(value) for key, value in given.items() if key not in _COMMON and value is not None}:
        posterior.details["options"] = own
    return posterior


def _written(value: Any) -> str:
    """An option as a call that repeats the fit would have it; dots stand for a function or a long list."""
    try:
        text = repr(json.loads(json.dumps(value, default=operator.methodcaller("tolist"))))
    except (AttributeError, TypeError, ValueError):
        return "..."
    return text if len(text) <= 1000 else "..."


def _keywords(function: Callable[..., Any]) -> list[str]:
    return [name for name, given in inspect.signature(function).parameters.items() if given.kind is given.KEYWORD_ONLY]
