"""One model's fits to many data sets."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from jigo.api import methods
from jigo.data import Data
from jigo.data.gather import gather_by
from jigo.data.spelling import listing, suggestion
from jigo.inference.chains import available_cores
from jigo.messages import many as say
from jigo.messages.errors import JigoError, UsageError
from jigo.messages.text import Text, translate
from jigo.model.density import Density
from jigo.present.progress import progress_bar
from jigo.workflow.many import Cluster, run_each

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from jigo.model.compiled import CompiledModel
    from jigo.posterior import Posterior
    from jigo.present.table import Table


class Fitted(Protocol):
    """What `Fits` uses of a Fit."""

    posterior: Posterior
    data: Data

    def prob(self, condition: str, /) -> float: ...


Fit = TypeVar("Fit", bound=Fitted)
Settings = Mapping[str, Any]  # the keywords of a method, each of which checks its own


class Fits(Mapping[Hashable, Fit]):
    """Fits by the name of their data set. A data set that has none is in `failures`, with its error."""

    def __init__(self, outcomes: Mapping[Hashable, Fit | Exception], by: str | None, seed: int, lang: str) -> None:
        self._fits = {name: fit for name, fit in outcomes.items() if not isinstance(fit, Exception)}
        self.failures = {name: error for name, error in outcomes.items() if isinstance(error, Exception)}
        self.by, self.seed, self.lang = by, seed, lang

    def _name(self, name: Hashable) -> Hashable:
        """A column's values name their groups as text, so 2024 stands for "2024"."""
        return name if self.by is None else str(name)

    def __getitem__(self, name: Hashable) -> Fit:
        if error := self.failures.get(name := self._name(name)):
            raise error
        if name not in self._fits:
            known = list(map(str, self._fits))
            hint = suggestion(str(name), known) or say.THERE_ARE(names=listing(known))
            raise _UnknownName(say.NO_SUCH_DATA_SET(name=name) + hint)
        return self._fits[name]

    def __contains__(self, name: object) -> bool:
        return self._name(name) in self._fits

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._fits)

    def __len__(self) -> int:
        return len(self._fits)

    def _warnings(self) -> list[Text]:
        failed = [say.FAILED(name=name, reason=say.reason(error)) for name, error in self.failures.items()]
        return failed + [
            say.ABOUT(name=name, text=text) for name, fit in self._fits.items() for text in fit.posterior.warnings
        ]

    @property
    def warnings(self) -> tuple[str, ...]:
        """The failures, then each fit's warnings, all with the name of their data set."""
        return tuple(translate(text, self.lang) for text in self._warnings())

    def prob(self, condition: str) -> dict[Hashable, float]:
        """Each fit's probability of a Stan condition."""
        return {name: fit.prob(condition) for name, fit in self._fits.items()}

    def summary(
        self,
        *names: str,
        prob: float = 0.95,
        rope: tuple[float, float] | None = None,
        reference: float = 0.0,
        lang: str | None = None,
    ) -> Table:
        """One table, in which the data sets' rows for an element stand together."""
        from jigo.present.many import CombinedSummary

        posteriors = [(str(name), fit.posterior) for name, fit in self._fits.items()]
        failures = {str(name): say.reason(error) for name, error in self.failures.items()}
        facts = {"by": self.by, "seed": self.seed, "failures": failures}
        notes = dict.fromkeys(note for fit in self._fits.values() for note in fit.data.notes)
        lang = lang or self.lang
        return CombinedSummary(posteriors, names, prob, self._warnings(), facts, lang, rope, reference, notes)

    def plot(self, *names: str, lang: str | None = None, **options: Any) -> Figure:
        """A forest for each element, with a row for each data set. The options are those of `Fit.plot`."""
        from jigo.present.plots import comparing, render

        posteriors = {str(name): fit.posterior for name, fit in self._fits.items()}
        return render(comparing.across, posteriors, names, lang=lang or self.lang, **options)

    def __repr__(self) -> str:
        return self.summary().to_text()

    def _repr_html_(self) -> str:
        return self.summary().to_html()


class _UnknownName(UsageError, KeyError):
    __str__ = UsageError.__str__


def fit_each(
    model: CompiledModel,
    parts: Mapping[Hashable, Data | JigoError],
    names: tuple[str, ...],
    settings: Settings,
    as_fit: Callable[[Data, Posterior], Fit],
    *,
    by: str | None,
    executor: Executor | Cluster | None,
    progress: bool | None,
    lang: str,
) -> Fits[Fit]:
    """Fit each part by the first of the methods `names` that can."""
    ready = {name: (data, _own_seed(settings["seed"], name)) for name, data in parts.items() if isinstance(data, Data)}
    # Whole fits share the cores better than the chains of one do, so chains get only the cores that are left over.
    cores = settings["cores"] or available_cores()
    cores_each = 1 if executor is not None else max(cores // max(len(ready), 1), 1)
    with progress_bar(progress, lang) as report:
        results = run_each(
            _infer,
            (model, names, {**settings, "cores": cores_each}),
            ready.values(),
            executor=executor,
            cores=cores,
            progress=report and (lambda done, total: report(done, total, say.FITTING)),
        )
    posteriors = dict(zip(ready, results, strict=True))
    outcomes: dict[Hashable, Fit | Exception] = {}
    for name, data in parts.items():
        if isinstance(data, JigoError):
            outcomes[name] = data
        else:
            result = posteriors[name]
            outcomes[name] = result if isinstance(result, Exception) else as_fit(data, result)
    fits = Fits(outcomes, by, settings["seed"], lang)
    if not fits:
        name, error = next(iter(fits.failures.items()))
        if isinstance(error, JigoError):
            raise type(error)(say.ALL_FAILED(name=name, reason=error.message)) from None
        raise error
    return fits


def first_density(model: CompiledModel, parts: Mapping[Hashable, Data | JigoError], seed: int) -> Density | None:
    for part in parts.values():
        if isinstance(part, Data):
            with suppress(JigoError):  # `fit_each` records it
                return Density.of(model, part, seed)
    return None


def read_each(
    model: CompiledModel, data: object, by: str | None, reading: Settings, read: Callable[[object], Data]
) -> Mapping[Hashable, Data | JigoError]:
    """Files and frames are read here, so that workers need neither them nor their readers."""
    parts: dict[Hashable, Data | JigoError] = {}
    if by is not None:
        parts.update(gather_by(model.declared, data, by, **reading).items())
    elif isinstance(data, Mapping | list | tuple):
        for name, source in _named(data).items():
            try:
                parts[name] = read(source)
            except JigoError as error:
                parts[name] = error
    else:
        raise UsageError(say.NOT_DATA_SETS)
    if not parts:
        raise UsageError(say.NO_DATA_SETS)
    return parts


def _named(data: Mapping[Hashable, object] | Sequence[object]) -> Mapping[Hashable, object]:
    """Distinct paths name themselves, and the items of any other list are named by position."""
    if isinstance(data, Mapping):
        return data
    paths: dict[Hashable, object] = {os.fspath(item): item for item in data if isinstance(item, str | os.PathLike)}
    return paths if len(paths) == len(data) else dict(enumerate(data))


def _own_seed(seed: int, name: Hashable) -> int:
    """From the name, so that a fit does not depend on the others. With one seed, all their draws would correlate."""
    return int.from_bytes(hashlib.sha256(f"{seed} {name}".encode(errors="replace")).digest()[:6])


def _infer(shared: tuple[CompiledModel, tuple[str, ...], Settings], item: tuple[Data, int]) -> Posterior:
    (model, names, settings), (data, seed) = shared, item
    posterior = methods.infer(names, Density.of(model, data, seed), {**settings, "seed": seed})
    posterior.seed = seed
    _ = posterior.warnings  # diagnosed here, where the work is shared out
    return posterior
