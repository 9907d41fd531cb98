"""One model's fits to many data sets."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Hashable, Iterator, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from jigo.api import methods
from jigo.api.fit import Fit
from jigo.api.model import DataSets, Model
from jigo.api.saving import restore_draws
from jigo.data import Data
from jigo.data.gather import gather_by
from jigo.data.spelling import listing, suggestion
from jigo.inference.chains import available_cores
from jigo.messages import many as say
from jigo.messages.errors import JigoError, UsageError
from jigo.messages.text import Text, translate
from jigo.present.progress import progress_bar
from jigo.workflow.many import run_each

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from jigo.model.compiled import CompiledModel
    from jigo.model.density import Density
    from jigo.posterior import Posterior
    from jigo.present.table import Table


class Fits(Mapping[Hashable, Fit]):
    """Fits by the name of their data set. A data set that has none is in `failures`, with its error."""

    def __init__(self, outcomes: Mapping[Hashable, Fit | Exception], by: str | None, seed: int, lang: str) -> None:
        self._fits = {name: one for name, one in outcomes.items() if isinstance(one, Fit)}
        self.failures = {name: one for name, one in outcomes.items() if not isinstance(one, Fit)}
        self.by, self.seed, self.lang = by, seed, lang

    def _name(self, name: Hashable) -> Hashable:
        """A column's values name their groups as text, so 2024 stands for "2024"."""
        return name if self.by is None else str(name)

    def __getitem__(self, name: Hashable) -> Fit:
        if error := self.failures.get(name := self._name(name)):
            raise error
        if name not in self._fits:
            known = list(map(str, self._fits))
            hint = suggestion(str(name), known) or f" There are {listing(known)}."
            raise _UnknownName(f"There is no data set {name!r}.{hint}")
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
        return CombinedSummary(posteriors, names, prob, self._warnings(), facts, lang or self.lang, rope, reference)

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
    model: Model,
    parts: Mapping[Hashable, Data | JigoError],
    names: tuple[str, ...],
    settings: Mapping[str, Any],
    *,
    by: str | None,
    executor: Any,
    progress: bool | None,
    lang: str,
) -> Fits:
    """Fit each part by the first of the methods `names` that can."""
    ready = {name: (one, _own_seed(settings["seed"], name)) for name, one in parts.items() if isinstance(one, Data)}
    # Whole fits share the cores better than the chains of one do, so chains get only the cores that are left over.
    cores = settings["cores"] or available_cores()
    each = 1 if executor is not None else max(cores // max(len(ready), 1), 1)
    with progress_bar(progress, lang) as report:
        results = run_each(
            _infer,
            (model.compiled, names, {**settings, "cores": each}),
            ready.values(),
            executor=executor,
            cores=cores,
            progress=report and (lambda done, total: report(done, total, say.FITTING)),
        )
    outcomes: dict[Hashable, Any] = dict(parts)
    for (name, (one, _)), result in zip(ready.items(), results, strict=True):
        failed = isinstance(result, Exception)
        outcomes[name] = result if failed else restore_draws(Fit(model, one, result, lang=lang))  # type: ignore[arg-type]
    fits = Fits(outcomes, by, settings["seed"], lang)
    if not fits:
        name, error = next(iter(fits.failures.items()))
        if isinstance(error, JigoError):
            raise type(error)(f"No data set has a fit. For {name}: {error}") from None
        raise error
    return fits


def first_density(model: Model, parts: Mapping[Hashable, Data | JigoError], seed: int) -> Density | None:
    for part in parts.values():
        if isinstance(part, Data):
            with suppress(JigoError):  # `fit_each` records it
                return model.compiled.bind(part, seed)
    return None


def read_each(
    model: Model, data: Any, by: str | None, reading: Mapping[str, Any]
) -> Mapping[Hashable, Data | JigoError]:
    """Files and frames are read here, so that workers need neither them nor their readers."""
    parts: dict[Any, Data | JigoError] = {}
    data = data.sources if isinstance(data, DataSets) else data
    if by is not None:
        parts |= gather_by(model.compiled.declared, data, by, **reading)
    elif isinstance(data, Mapping | list | tuple):
        for name, source in _named(data).items():
            try:
                parts[name] = model.read(source, **reading)
            except JigoError as error:
                parts[name] = error
    else:
        raise UsageError("Give a list of data sets, a mapping from names to data sets, or a table and by=COLUMN.")
    if not parts:
        raise UsageError("There are no data sets to fit.")
    return parts


def _named(data: Mapping[Hashable, Any] | list[Any] | tuple[Any, ...]) -> Mapping[Any, Any]:
    if isinstance(data, Mapping):
        return data
    if all(isinstance(one, str | os.PathLike) for one in data) and len(set(map(os.fspath, data))) == len(data):
        return {os.fspath(one): one for one in data}
    return dict(enumerate(data))


def _own_seed(seed: int, name: Hashable) -> int:
    """From the name, so that a fit does not depend on the others. With one seed, all their draws would correlate."""
    return int.from_bytes(hashlib.sha256(f"{seed} {name}".encode(errors="replace")).digest()[:6])


def _infer(shared: tuple[CompiledModel, tuple[str, ...], Mapping[str, Any]], item: tuple[Data, int]) -> Posterior:
    (model, names, settings), (data, seed) = shared, item
    posterior = methods.infer(names, model.bind(data, seed), {**settings, "seed": seed})
    posterior.seed = seed
    _ = posterior.warnings  # diagnosed here, where the work is shared out
    return posterior
