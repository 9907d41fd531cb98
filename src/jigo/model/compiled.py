"""A checked program, and the machine code that has been made for it."""

from __future__ import annotations

import dataclasses
import functools
import hashlib
from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any

import numpy as np

from jigo.compiler.pipeline import compile_cached, compile_staged, kept
from jigo.data import Data
from jigo.graph import ModelGraph, Roles, Stated, Term, find_roles, find_terms, split_terms
from jigo.lowering.entry import Entry
from jigo.lowering.table import Constants, Table
from jigo.model.batches import interruptibly
from jigo.model.binding import Binding, Setup, blaming_data
from jigo.model.data_checks import declared_data
from jigo.syntax import tree
from jigo.syntax.parser import IncludePaths, parse
from jigo.syntax.tree import Program
from jigo.syntax.unparse import unparse
from jigo.typecheck import check

if TYPE_CHECKING:
    from jigo.integers.rewriting import Summation
    from jigo.model.integers import Integers


class CompiledModel:
    """Built from source text, or from a checked Program, which it takes as it is.

    From text with integer parameters, `program` has them summed out, and `joint` is the model as it was written.

    Entry points compile when they are first used, and are kept both here and in the disk cache.
    """

    def __init__(self, source: str | Program, name: str = "model.stan", include_paths: IncludePaths = ()) -> None:
        self.program = split_terms(check(parse(source, name, include_paths))) if isinstance(source, str) else source
        self._is_rewritten = not isinstance(source, str)
        self.integers: Integers | None = None
        self._joint: CompiledModel | None = None
        self._variants: dict[object, CompiledModel] = {}
        if isinstance(source, str) and any(parameter.type.base == "int" for parameter in self.program.parameters):
            from jigo.model.integers import Integers

            joint = CompiledModel(self.program)
            self.integers = joint.integers = Integers(joint.program, joint.terms)
            if self.integers.summation:
                self._joint, self.program = joint, self.integers.program
        self.terms: list[Term] = find_terms(self.program)
        self.declared = declared_data(self.program)
        self.layout = Table(self.program)
        self._setup = Setup(self.program)
        self._compiled: dict[str, Any] = {}

    @property
    def joint(self) -> CompiledModel:
        """The model with all its integer parameters as parameters; itself, if it has none."""
        return self._joint or self

    @property
    def summed(self) -> tuple[str, ...]:
        """The integer parameters that `program` has summed out, and draws as generated quantities."""
        summation = self.integers and self.joint is not self and self.integers.summation
        return tuple(summation.unknowns) if summation else ()

    @functools.cached_property
    def graph(self) -> ModelGraph:
        return ModelGraph(self.program, self.terms)

    def roles(self, stated: Stated | None = None) -> Roles:
        """The role of each term. `stated` settles some: it maps a line number, or a variate's name, to a role."""
        return self._found_roles if stated is None else find_roles(self.graph, stated)

    @functools.cached_property
    def _found_roles(self) -> Roles:
        return find_roles(self.graph)

    def __reduce__(self) -> tuple[object, ...]:
        """Another process compiles the source again, for its own processor."""
        main, *included = self.program.sources
        if self._is_rewritten and not self.integers:
            return CompiledModel, (unparse(self.program), main.name)
        build = _joint_model if self._is_rewritten else CompiledModel
        return build, (main.text, main.name, {source.name: source.text for source in included})

    def variant(self, key: object, build: Callable[[Summation], Program]) -> CompiledModel:
        """Another program from the same summation of the integers, compiled once."""
        assert self.integers and self.integers.summation
        if key not in self._variants:
            self._variants[key] = CompiledModel(build(self.integers.summation))
        return self._variants[key]

    def set_up(self, data: Data, generator: np.random.PCG64) -> Binding:
        """Check the data and run the transformed data block."""
        with blaming_data():
            binding = Binding(self._setup, data, generator)
            if self._setup.needs_code:
                setup = self._once("setup", lambda key: compile_cached(key, self._setup.trace))
                table = binding.data_table()
                interruptibly(binding, lambda: setup(binding, table))
        return binding

    def entry(
        self, kind: type[Entry], constants: Constants, options: tuple[Hashable, ...], sharded: bool = False
    ) -> Any:
        """The staged code of an entry point, for data with these constants."""

        def build(key: str) -> Any:
            trace = functools.partial(kind.trace, self.program, self.terms, self.layout, constants, options)
            return compile_staged(key, trace, wrt={2: 3} if kind.differentiated else None, sharded=sharded)

        return self._once(f"{kind.__module__}.{kind.__qualname__} {constants} {options} {sharded}", build)

    def _once(self, name: str, build: Callable[[str], Any]) -> Any:
        return kept(self._compiled, name, lambda: build(f"{self._fingerprint} {name}"))

    @functools.cached_property
    def _fingerprint(self) -> str:
        """A hash of the tree, which may have been rewritten, and of the sources that its messages quote."""
        sources, facts = dict[tree.Source, int](), []
        for node in tree.walk(self.program):
            span, children = node.span, tree.children(node)
            source = sources.setdefault(span.source, len(sources))
            facts.append((type(node).__name__, source, span.start, span.end, len(children), _own_facts(node)))
        return hashlib.sha256(repr((facts, [(source.name, source.text) for source in sources])).encode()).hexdigest()


def _joint_model(source: str, name: str, include_paths: IncludePaths) -> CompiledModel:
    return CompiledModel(source, name, include_paths).joint


def _own_facts(node: tree.Node) -> list[object]:
    """A node's plain values, and which of its optional parts it has."""
    values = (getattr(node, field.name) for field in dataclasses.fields(node) if field.repr)
    return [len(value) if isinstance(value, list) else isinstance(value, tree.Node) or value for value in values]
