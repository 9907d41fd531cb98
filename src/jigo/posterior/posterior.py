"""The value that every inference method returns."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

import jigo.marginals as marginals
from jigo.data.spelling import listing
from jigo.marginals import Marginal
from jigo.marginals.base import Origin
from jigo.messages import results as say
from jigo.messages.errors import LimitError, NoAnswerError, UsageError
from jigo.posterior.convergence import Convergence, convergence
from jigo.posterior.diagnosis import diagnose
from jigo.posterior.statistics import SamplerStats
from jigo.posterior.variables import GENERATED, PARAMETERS, TRANSFORMED, Index, Selection, Variable, look_up, part

if TYPE_CHECKING:
    from jigo.model.density import Density

# Draws now, or a function that makes them when first asked. One function may serve several variables
# (a whole block, say) by returning a mapping of them all: it is then called once.
Draws = np.ndarray | Callable[[], np.ndarray | Mapping[str, np.ndarray]]
MARKOV_METHODS = ("nuts", "gibbs", "metropolis")
MOST_VALUES = 250_000_000  # draws that are made without being asked for by name: 2 GB
# An array that is computed from the parameters and has more elements than this, such as log_lik or y_rep, has one for
# each row of the data. Its R-hat and ESS would cost far more than the fit, so they are found only for the rows shown.
MOST_DIAGNOSED = 500
PREVIEWED = 60  # elements of such an array that a page can show


class Preview(NamedTuple):
    """What one pass over a large variable keeps of it."""

    leading: np.ndarray  # the draws of its first elements, (chains, draws, count)
    undefined: np.ndarray  # for every element, the number of draws in which it is NaN


def is_large(variable: Variable) -> bool:
    return variable.block != PARAMETERS and variable.size > MOST_DIAGNOSED


class Posterior:
    """Draws, exact marginals where there are any, and the record of how they were made.

    `draws` maps each variable's name to (chains, draws, *shape); `unconstrained` is (chains, draws, dim).
    `exact` maps a variable (`beta`) or an element (`beta[2]`) to its marginal from jigo.marginals.
    `settings` and `details` hold JSON values; diagnostics read `max_treedepth` and `adapt_delta` from `settings`.
    `landmarks` are unconstrained points across the bulk, from a method that has them before it has draws.
    `warnings` are the method's own; the attribute of that name adds those of the diagnostics.
    """

    def __init__(
        self,
        method: str,
        variables: Iterable[Variable],
        draws: Mapping[str, Draws],
        *,
        unconstrained: np.ndarray | Callable[[], np.ndarray] | None = None,
        exact: Mapping[str, Any] | None = None,
        stats: SamplerStats | None = None,
        seed: int | None = None,
        settings: Mapping[str, Any] | None = None,
        log_evidence: float | None = None,
        details: Mapping[str, Any] | None = None,
        warnings: Iterable[str] = (),
        shape: tuple[int, int] | None = None,
        landmarks: np.ndarray | None = None,
    ) -> None:
        self.method = method
        self.variables = {variable.name: variable for variable in variables}
        self.exact = dict(exact or {})
        self.stats = stats or SamplerStats()
        self.seed = seed
        self.settings = dict(settings or {})
        self.log_evidence = log_evidence
        self.details = dict(details or {})
        self.method_warnings = tuple(warnings)
        self._draws, self._shape = dict(draws), shape
        self._unconstrained, self.landmarks = unconstrained, landmarks
        self._convergence: dict[str, Convergence] = {}
        self._expressions: dict[str, Variable] = {}
        # Set by whatever knows the program: the density on which expressions run, and previews of large variables.
        self.find_density: Callable[[], Density] | None = None
        self.previews: dict[str, Callable[[], Preview]] = {}
        # The marginals of integer parameters that were summed out, which need no draws of them.
        self.summed: dict[str, Callable[[], Marginal]] = {}

    def __repr__(self) -> str:
        return f"<Posterior by {self.method}: {', '.join(self.variables)}>"

    def __getstate__(self) -> dict[str, Any]:
        """For another process: the draws themselves, in place of the functions that make them."""
        draws = {
            variable.name: self.draws(variable.name) for variable in self.affordable if variable.name in self._draws
        }
        dropped: dict[str, object] = {"find_density": None, "previews": {}, "summed": {}, "_expressions": {}}
        return vars(self) | dropped | {"_draws": draws, "_unconstrained": self.unconstrained}

    def supply(self, make: Callable[[str], np.ndarray]) -> None:
        """Take from `make(name)`, when they are first asked for, the draws of any variable that has none."""
        for name in self.variables:
            self._draws.setdefault(name, partial(make, name))

    @property
    def is_markov(self) -> bool:
        """Whether the draws form Markov chains, so that R-hat and ESS apply; other methods draw independently."""
        return self.method in MARKOV_METHODS

    def resolve(self, name: str) -> tuple[Variable, Index]:
        """The variable and 0-based index that `name` stands for: `L`, `L[2]`, `L[2,1]` or `a[Osaka]`.

        A slice such as `L[,2]`, or any other Stan expression, gives a variable of its own, which has it for a name.
        """
        if isinstance(name, str) and name in self.variables:
            return self.variables[name], ()
        if isinstance(name, str) and name.strip() in self._expressions:
            return self._expressions[name.strip()], ()
        try:
            found = look_up(self.variables, name)
        except UsageError:
            if self.find_density is None:
                raise
            found = look_up(self.variables, name, self.find_density().values)
        if found and not isinstance(found[0], Selection):
            return found
        self._expressions[name.strip()] = variable = found[0] if found else self._compute(name.strip())
        return variable, ()

    def _compute(self, name: str) -> Variable:
        from jigo.posterior.expressions import compute

        if self.find_density is None:
            raise UsageError(say.ONLY_ELEMENTS(name=name))
        variable, values = compute(name, self.find_density(), self.variables, self.draws, math.prod(self.shape))
        self._draws[name] = values.reshape(*self.shape, *variable.shape)
        return variable

    def draws(self, name: str) -> np.ndarray:
        """The draws of whatever `name` stands for: a read-only (chains, draws, *shape); NaN where one failed."""
        variable, index = self.resolve(name)
        source = self._draws.get(variable.name)
        if source is None and isinstance(variable, Selection):
            columns = self.columns(variable.source, variable.chosen.ravel())
            source = self._draws[variable.name] = columns.reshape(*self.shape, *variable.shape)
        if source is None:
            raise NoAnswerError(say.NO_DRAWS(name=variable.name))
        if callable(source):
            made = source()
            self._draws.update(made if isinstance(made, Mapping) else {variable.name: made})
        array = np.asarray(self._draws[variable.name])
        whole = variable.integer and (array.dtype.kind != "f" or not np.isnan(array).any())
        self._draws[variable.name] = array = array.astype(np.int64 if whole else np.float64, copy=False)
        view = part(array, index)
        view.flags.writeable = False
        return view

    def columns(self, variable: Variable, positions: np.ndarray) -> np.ndarray:
        """The draws at these row-major positions, (chains, draws, len(positions)), with no more work than they need."""
        if positions.max(initial=0) < PREVIEWED and (preview := self._preview(variable)):
            values = preview.leading
        else:
            values = self.draws(variable.name).reshape(*self.shape, variable.size)
        is_run = len(positions) and (np.diff(positions) == 1).all()
        return values[..., positions[0] : positions[-1] + 1] if is_run else values[..., positions]

    def undefined(self, variable: Variable) -> np.ndarray:
        """For each element, in row-major order, the number of draws in which it is NaN."""
        if preview := self._preview(variable):
            return preview.undefined
        return np.isnan(self.draws(variable.name)).sum(axis=(0, 1)).ravel()

    def _preview(self, variable: Variable) -> Preview | None:
        is_pending = variable.name in self.previews and callable(self._draws[variable.name])
        return self.previews[variable.name]() if is_pending else None

    @property
    def unconstrained(self) -> np.ndarray | None:
        """The draws of Stan's unconstrained vector, (chains, draws, dim)."""
        if callable(self._unconstrained):
            self._unconstrained = self._unconstrained()
        return self._unconstrained

    @property
    def shape(self) -> tuple[int, int]:
        """The number of chains, and of draws in each."""
        if self._shape:
            return self._shape
        made = [*self.stats.recorded().values(), self._unconstrained, *self._draws.values()]
        array = next((values for values in made if isinstance(values, np.ndarray) and values.ndim > 1), None)
        if array is None:
            array = self.draws(next(iter(self._draws))) if self._draws else np.empty((0, 0))
        return array.shape[0], array.shape[1]

    def marginal(self, name: str) -> Marginal:
        """The distribution of a variable or a part of it: exact where the method gave it so, else from the draws."""
        return self.marginal_at(*self.resolve(name))

    def labelled(self, name: str, lang: str) -> Marginal:
        """As `marginal`, for a user: it knows its name and its language when it is plotted."""
        variable, index = self.resolve(name)
        marginal = self.marginal_at(variable, index)
        is_posterior = not self.method.startswith(("prior", "posterior predictive"))
        marginal.origin = Origin(variable, index, lang, is_posterior, self.is_ratio(variable))
        return marginal

    def is_ratio(self, variable: Variable) -> bool:
        """Whether the program, if it is at hand, makes it a ratio."""
        if self.find_density is None or variable.block != GENERATED:
            return False
        from jigo.posterior.ratios import is_ratio

        return is_ratio(variable, self.find_density().model.program)

    def marginal_at(self, variable: Variable, index: Index) -> Marginal:
        if isinstance(variable, Selection) and self.is_exact(variable).any():
            source = variable.source
            return self.marginal_at(source, ())[np.unravel_index(variable.chosen[index], source.shape)]
        if variable.name in self.exact:
            return self.exact[variable.name][index] if index else self.exact[variable.name]
        if variable.name in self.summed:
            return self.summed[variable.name]()[index]
        if (key := variable.element_name(index)) in self.exact:
            return self.exact[key]
        if not self.is_exact(variable)[index].any():
            lower, upper = variable.bounds(index)
            values = part(self.draws(variable.name), index)
            values = values.reshape(math.prod(values.shape[:2]), *values.shape[2:])
            return marginals.Draws(values, lower=lower, upper=upper, integer=variable.integer)
        shape = variable.shape[len(index) :]
        return marginals.Stack([self.marginal_at(variable, index + rest) for rest in np.ndindex(shape)], shape)

    def is_exact(self, variable: Variable) -> np.ndarray:
        """For each element, whether its marginal is free of Monte Carlo error."""
        if isinstance(variable, Selection):
            return self.is_exact(variable.source).ravel()[variable.chosen]
        if variable.name in self.exact or not self.exact:
            return np.full(variable.shape, variable.name in self.exact)
        return np.array([name in self.exact for name in variable.element_names()], dtype=bool).reshape(variable.shape)

    def convergence(self, name: str) -> Convergence:
        """R-hat, bulk and tail ESS and the mean's Monte Carlo error, for a variable or a part of it."""
        variable, index = self.resolve(name)
        if variable.name not in self._convergence:
            self._convergence[variable.name] = convergence(self.draws(variable.name))
        return Convergence(*(np.asarray(values)[index] for values in self._convergence[variable.name]))

    def convergence_at(self, variable: Variable, positions: np.ndarray) -> Convergence:
        """As `convergence`, for the elements at these row-major positions."""
        if variable.name in self._convergence or len(positions) == variable.size:
            return Convergence(*(np.ravel(values)[positions] for values in self.convergence(variable.name)))
        return convergence(self.columns(variable, positions))

    @property
    def diagnosed(self) -> tuple[Variable, ...]:
        """The variables whose R-hat and ESS the warnings cover: all parameters, and the others unless large."""
        return tuple(variable for variable in self.affordable if not is_large(variable))

    @cached_property
    def affordable(self) -> tuple[Variable, ...]:
        """The parameters, and the later blocks as long as their draws, which are made together, fit in memory."""
        variables = self.variables.values()
        chosen = [variable for variable in variables if variable.block == PARAMETERS]
        for block in (TRANSFORMED, GENERATED):
            more = chosen + [variable for variable in variables if variable.block == block]
            if (
                len(more) > len(chosen)
                and math.prod(self.shape) * sum(variable.size for variable in more) > MOST_VALUES
            ):
                break
            chosen = more
        return tuple(chosen)

    def select(self, names: Iterable[str] = ()) -> list[tuple[Variable, Index]]:
        """The parts that these names stand for; with no names, every variable."""
        flat = [item for name in names for item in (name if isinstance(name, list | tuple) else [name])]
        if parts := [self.resolve(name) for name in flat]:
            return list(dict.fromkeys(parts))
        if left := [name for name, variable in self.variables.items() if variable not in self.affordable]:
            raise LimitError(say.TOO_MANY_DRAWS(names=listing(left), most=MOST_VALUES))
        return [(variable, ()) for variable in self.variables.values()]

    def whole(self, names: Iterable[str] = ()) -> list[Variable]:
        """As `select`, for formats that hold only whole variables."""
        found = [named.source if isinstance(named, Selection) else named for named, _ in self.select(names)]
        if computed := [variable.name for variable in found if variable.name not in self.variables]:
            raise UsageError(say.WHOLE_VARIABLES(name=computed[0]))
        return list(dict.fromkeys(found))

    @cached_property
    def warnings(self) -> tuple[str, ...]:
        """The method's own warnings, then those of the diagnostics. Empty for a sound fit."""
        found = diagnose(self)  # first, since making the draws can add to the method's own
        return (*self.method_warnings, *found)
