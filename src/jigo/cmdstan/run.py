"""What the methods of a model's executable share: the bound program, the seeds, and the files to read and write."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from jigo.cmdstan.arguments import Arguments
from jigo.cmdstan.console import SIGNATURE, localised
from jigo.cmdstan.reading import read_values
from jigo.data import gather
from jigo.inference.chains import available_cores, stream
from jigo.inference.starts import Init
from jigo.messages import cmdstan as say
from jigo.messages.errors import UnsupportedError, UsageError
from jigo.messages.sampler import GENERATED_FAILED
from jigo.model.compiled import CompiledModel
from jigo.model.density import Density
from jigo.posterior import stan_csv
from jigo.posterior.stan_csv import Columns, Draws, Floats, Header
from jigo.posterior.writing import Content, File, destination, write_atomically
from jigo.syntax import tree

_GENERATED_KEY = (0, 1)  # no chain's key has two parts
_USUAL_SIG_FIGS = 8


class Run:
    """One process's work. It states its settings first, since clients show only what follows them."""

    def __init__(self, model_name: str, stancflags: str, arguments: Arguments) -> None:
        self.model_name, self.stancflags, self.arguments = model_name, stancflags, arguments
        if arguments["random.seed"] == -1:
            arguments.given["random.seed"] = int.from_bytes(os.urandom(4)) >> 1
        if "num_threads" not in arguments.given and os.environ.get("STAN_NUM_THREADS", "").lstrip("-").isdecimal():
            arguments.given["num_threads"] = int(os.environ["STAN_NUM_THREADS"])
        self.cores = arguments.integer("num_threads") if arguments.integer("num_threads") > 0 else available_cores()
        first, count = arguments.integer("id"), arguments.integer("num_chains") if "num_chains" in arguments else 1
        self.ids = range(first, first + count)
        self._started = time.strftime("%Y-%m-%d %H:%M:%S UTC", time.gmtime())
        print(*stan_csv.settings_lines(arguments.settings()), "", sep="\n")
        arguments.refuse_unhonoured()
        if arguments["output.diagnostic_file"] and arguments["method"] != "laplace":
            raise UnsupportedError(say.NOT_HONOURED(argument="output diagnostic_file"))
        self.output_files = self.files("output.file", must_differ=True)
        for file in self.output_files:
            destination(file, "CmdStan's draws")

    def bind(self, code: str, file: str, includes: Mapping[str, str]) -> None:
        """Transformed data depends on the seed alone, so that the chains of one fit share it."""
        model, data_file = CompiledModel(code, file, includes), self.arguments.text("data.file")
        declared = {declaration.name for declaration in model.program.data}
        values = read_values(Path(data_file)) if data_file else {}
        data = gather(model.declared, {name: value for name, value in values.items() if name in declared})
        self.density = Density.of(model, data, self.arguments.integer("random.seed"))
        self.density.prepare_outputs()
        if any(_is_profile(node) for node in tree.walk(model.program)):
            print(localised(say.NOT_PROFILED))

    def seed(self, chain_id: int) -> int:
        """The seed of all random numbers but those of transformed data: independent for each id."""
        sequence = np.random.SeedSequence(self.arguments.integer("random.seed"), spawn_key=(chain_id,))
        return int(sequence.generate_state(1, np.uint64)[0]) >> 1

    def files(self, argument: str, must_differ: bool = False) -> list[Path]:
        """A file for each chain: from a list with commas, or NAME_ID.EXT, or else the one file for all."""
        text = self.arguments.text(argument)
        if not text:
            raise UsageError(say.NEEDS_FILE(argument=argument.replace(".", " ")))
        path = Path(text)
        if len(self.ids) == 1:
            return [path]
        if "," in text:
            paths = list(map(Path, text.split(",")))
            if len(paths) != len(self.ids) or (must_differ and len(set(paths)) < len(paths)):
                raise UsageError(say.FILE_FOR_EACH_CHAIN(argument=argument.replace(".", " "), chains=len(self.ids)))
            return paths
        numbered = [path.with_name(f"{path.stem}_{chain_id}{path.suffix}") for chain_id in self.ids]
        return numbered if must_differ or numbered[0].exists() else [path] * len(self.ids)

    def inits(self) -> list[Init]:
        """For each chain a radius, values of parameters, or None if the user gave neither."""
        if "init" not in self.arguments.given:
            return [None] * len(self.ids)
        try:
            return [float(self.arguments["init"])] * len(self.ids)
        except ValueError:
            return [self.parameter_values(file) for file in self.files("init")]

    def parameter_values(self, file: Path) -> dict[str, object]:
        """The parameters in a file, which may also hold a whole draw or the data."""
        values, program = read_values(file), self.density.model.program
        known = {declaration.name for declaration in program.declarations(*tree.BLOCKS)}
        if unknown := [name for name in values if name not in known and not name.endswith("__")]:
            self.warn(say.UNKNOWN_INITS(file=file, names=", ".join(unknown)))
        return {parameter.name: values[parameter.name] for parameter in program.parameters if parameter.name in values}

    def warn(self, message: str) -> None:
        """CmdStanPy shows a chain's lines only if they start with "Er" or "Ex", and takes those of others as fatal."""
        start = "Error (not fatal)" if self.arguments["method"] == "sample" else "Warning"
        print(f"{start}: jigo: {' '.join(localised(message).split())}")

    def columns(self, *blocks: str) -> Columns:
        return Columns(
            self.density.model.program, [output for output in self.density.outputs if output.block in blocks]
        )

    @cached_property
    def all_columns(self) -> Columns:
        return self.columns(*tree.BLOCKS)

    def draws(
        self, leading: Mapping[str, np.ndarray], points: Floats, chain_id: int, columns: Columns | None = None
    ) -> Draws:
        """The rows for unconstrained points, with their generated quantities."""
        values, failures, cause = self.density.generate(points, stream(self.seed(chain_id), *_GENERATED_KEY))
        if failures:
            self.warn(GENERATED_FAILED(failures=failures, draws=len(points), cause=cause))
        return (columns or self.all_columns).table(leading, values, len(points))

    def write(
        self, chains: Iterable[Sequence[list[str] | Header | Draws]], others: Mapping[Path, object] | None = None
    ) -> None:
        """Each chain's CSV file from the parts that follow its settings, and `others` as JSON. All or none."""
        digits = self.arguments.integer("output.sig_figs")
        contents: dict[File, Content] = {}
        for chain_id, file, parts in zip(self.ids, self.output_files, chains, strict=True):
            opening = stan_csv.opening(self.model_name, self._settings(chain_id))
            contents[file] = stan_csv.content([opening, *parts], _USUAL_SIG_FIGS if digits < 0 else digits)
        documents = dict(others or {})
        if self.arguments["output.save_cmdstan_config"]:
            first = Path(self.arguments.text("output.file")) if len(self.ids) == 1 else self._shared_name()
            documents[stan_csv.beside(first, "config")] = stan_csv.config(self.model_name, self._settings(self.ids[0]))
        contents.update((file, [json.dumps(document, indent=2).encode()]) for file, document in documents.items())
        write_atomically(contents)

    def _shared_name(self) -> Path:
        return Path(self.arguments.text("output.file").split(",")[0])

    def _settings(self, chain_id: int) -> stan_csv.Settings:
        about = {"stanc_version": SIGNATURE, "stancflags": self.stancflags}
        return {"start_datetime": self._started, **self.arguments.settings(), "id": chain_id, **about}


def _is_profile(node: tree.Node) -> bool:
    return isinstance(node, tree.Block) and node.span.source.text[: node.span.start].rstrip().endswith('")')
