"""A Stan program, ready for data."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jigo.api import methods
from jigo.api.fit import Fit
from jigo.data import Data, gather
from jigo.data.files import read_text
from jigo.messages.errors import UsageError
from jigo.model.compiled import CompiledModel
from jigo.present.progress import progress_bar

if TYPE_CHECKING:
    from jigo.model.density import Density

READING = ("columns", "levels", "encoding", "sheet", "decimal")
LARGEST_SEED = 2**63 - 1


class Model:
    """A checked Stan program, from a file or from `code=`. It keeps what it has compiled."""

    def __init__(
        self,
        file: str | os.PathLike[str] | None = None,
        *,
        code: str | None = None,
        include_paths: Sequence[str | os.PathLike[str]] = (),
    ) -> None:
        folders = [Path(folder) for folder in include_paths]
        if code is not None:
            self.compiled = CompiledModel(code, "model.stan", folders)
        elif file is not None:
            path = Path(file)
            self.compiled = CompiledModel(read_text(path, None), str(path), [path.parent, *folders])
        else:
            raise UsageError("Give the path of a Stan file, or code=.")

    def read(self, data: Any = None, **reading: Any) -> Data:
        """The program's data variables from a mapping, a frame, a file, NAME=VALUE words, or a list of those."""
        return gather(self.compiled.declared, data, **reading)

    def bind(self, data: Any = None, *, seed: int | None = None, **reading: Any) -> Density:
        """The log density for this data. `seed` serves the random numbers of the transformed data block."""
        return self.compiled.bind(self.read(data, **reading), seed)

    def fit(
        self,
        data: Any = None,
        *,
        method: str = "auto",
        chains: int = 4,
        draws: int = 1000,
        seed: int | None = None,
        cores: int | None = None,
        progress: bool | None = None,
        lang: str = "en",
        **options: Any,
    ) -> Fit:
        """The posterior for this data.

        `options` are those of `read` (columns, levels, encoding, sheet, decimal) and those of the method, such as
        iter_warmup, adapt_delta, max_treedepth, thin and inits. `lang` is the default for all that the fit shows.
        """
        reading = {key: options.pop(key) for key in READING if key in options}
        names = methods.candidates(method, options)
        seed = int.from_bytes(os.urandom(4)) if seed is None else methods.whole_number("seed", seed, 0, LARGEST_SEED)
        options |= {
            "chains": methods.whole_number("chains", chains),
            "draws": methods.whole_number("draws", draws),
            "cores": None if cores is None else methods.whole_number("cores", cores),
            "seed": seed,
        }
        with progress_bar(progress, lang) as report:
            density = self.bind(data, seed=seed, **reading)
            posterior = methods.infer(names, density, options | {"progress": report})
        posterior.seed = seed
        return Fit(self, density.data, posterior, density=density, lang=lang)
