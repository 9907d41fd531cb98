"""The Stan program of a model frame, in the textbook's centred form, and the columns that supply its data."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from jigo.formula.families import LINKS, Support
from jigo.formula.frame import Frame, GroupEffects, LinearPredictor, SmoothTerm
from jigo.formula.header import Specification
from jigo.formula.likelihood import likelihood
from jigo.formula.parsing import MEAN
from jigo.formula.priors import (
    WIDTH,
    Scale,
    coefficient_widths,
    column_spreads,
    effect_widths,
    normal,
    number,
    prior_of,
    scale_of,
)
from jigo.formula.rows import Numbers

_MOST_STATEMENTS = 30  # of priors for one vector: more would make the program long, and slow to compile
_OUTCOME_TYPES = {
    Support.REAL: "vector[N]",
    Support.POSITIVE: "vector<lower=0>[N]",
    Support.PROPORTION: "vector<lower=0, upper=1>[N]",
    Support.PROPORTION_OR_ZERO: "vector<lower=0, upper=1>[N]",
    Support.BINARY: "array[N] int<lower=0, upper=1>",
    Support.COUNT: "array[N] int<lower=0>",
    Support.SUCCESSES: "array[N] int<lower=0>",
    Support.ORDINAL: "array[N] int<lower=1, upper=C>",
    Support.NOMINAL: "array[N] int<lower=1, upper=C>",
}
_FAMILY_PARAMETERS = {
    "sigma": ("real<lower=0>", "residual scale"),
    "shape": ("real<lower=0>", "larger means less dispersed"),
    "phi": ("real<lower=0>", "precision"),
    "nu": ("real<lower=1>", "degrees of freedom"),
    "zi": ("real<lower=0, upper=1>", "probability of an extra zero"),
}


@dataclass
class Program:
    """Each block's lines. The model block is in four parts, and `priors` holds statements without comments."""

    specification: Specification
    data: list[str] = field(default_factory=list)
    transformed_data: list[str] = field(default_factory=list)
    parameters: list[str] = field(default_factory=list)
    transformed_parameters: list[str] = field(default_factory=list)
    predictors: list[str] = field(default_factory=list)
    likelihood: list[str] = field(default_factory=list)
    latents: list[str] = field(default_factory=list)
    priors: list[str] = field(default_factory=list)

    def code(self) -> str:
        model = [*self.predictors, *self.likelihood]
        if self.latents:
            model += ["// The effects come from common distributions", *self.latents]
        blocks = {
            "data": self.data,
            "transformed data": self.transformed_data,
            "parameters": self.parameters,
            "transformed parameters": self.transformed_parameters,
            "model": [*model, "// Priors: weakly informative, and scaled to the data", *self.priors],
        }
        lines = self.specification.header()
        for title, block in blocks.items():
            if block:
                lines += [f"{title} {{", *(f"  {line}" for line in block), "}"]
        return "\n".join(lines) + "\n"


def write_program(specification: Specification, frame: Frame, uncentred: Sequence[str] = ()) -> Program:
    """The intercepts named in `uncentred` are parameters themselves, so that a user's prior can be put on them."""
    return _Writer(specification, frame, uncentred).program


def _noted(statement: str, comment: str) -> str:
    return f"{statement}  // {comment}"


def _listed(labels: Sequence[str]) -> str:
    return ", ".join(labels if len(labels) <= 6 else [*labels[:3], "...", labels[-1]])


class _Writer:
    def __init__(self, specification: Specification, frame: Frame, uncentred: Sequence[str]) -> None:
        self.program, self.frame, self.uncentred = Program(specification), frame, uncentred
        self._declare_rows()
        family, predicted = frame.family, [predictor.parameter for predictor in frame.predictors]
        sums = [self._population(predictor) for predictor in frame.predictors]
        for parameter in family.parameters:
            if parameter not in predicted:
                kind, meaning = _FAMILY_PARAMETERS[parameter]
                self.program.parameters.append(_noted(f"{kind} {parameter};", meaning))
                self.program.priors.append(f"{parameter} ~ {prior_of(parameter, frame)};")
        for predictor, summands in zip(frame.predictors, sums, strict=True):
            self._linear_predictor(predictor, summands)
        self.program.likelihood += likelihood(frame)

    def _declare_rows(self) -> None:
        frame, data = self.frame, self.program.data
        data.append(_noted("int<lower=1> N;", "rows"))
        if frame.outcome.categories:
            data.append(_noted("int<lower=2> C;", f"categories: {_listed(frame.outcome.categories)}"))
            what = "thresholds" if frame.family.support is Support.ORDINAL else "categories after the first"
            data.append(_noted("int<lower=C - 1, upper=C - 1> C_free;", what))
        outcome = f"{_OUTCOME_TYPES[frame.family.support]} {frame.outcome_name};"
        data.append(_noted(outcome, "outcome" if frame.outcome_title == frame.outcome_name else frame.outcome_title))
        if frame.outcome.trials is not None:
            data.append("array[N] int<lower=0> trials;")
        if frame.outcome.censoring is not None:
            data.append(_noted("array[N] int<lower=-1, upper=1> censored;", "-1: left, 0: observed, 1: right"))
        for grouping in frame.groupings:
            name = grouping.name
            data.append(_noted(f"int<lower=1> J_{name};", f"levels of {grouping.factor.name}"))
            data.append(f"array[N] int<lower=1, upper=J_{name}> {name};")

    def _declare_matrix(self, name: str, size: str, comment: str) -> None:
        self.program.data += [f"int<lower=1> {size};", _noted(f"matrix[N, {size}] {name};", comment)]

    def _is_categorical(self, predictor: LinearPredictor) -> bool:
        return predictor.parameter == MEAN and self.frame.family.support is Support.NOMINAL

    def _population(self, predictor: LinearPredictor) -> list[str]:
        """The intercept and the coefficients. Returns what they add to the linear predictor."""
        program, suffix, matrix = self.program, predictor.suffix, predictor.population
        scale, is_categorical = scale_of(predictor, self.frame), self._is_categorical(predictor)
        summands = self._intercept(predictor, scale) if predictor.has_intercept else []
        if matrix.labels:
            self._declare_matrix(f"X{suffix}", f"K{suffix}", _listed(matrix.labels))
            kind = "matrix[K, C_free]" if is_categorical else f"vector[K{suffix}]"
            program.parameters.append(_noted(f"{kind} b{suffix};", "coefficients"))
            self._priors(f"b{suffix}", matrix.labels, coefficient_widths(predictor, scale), by_row=is_categorical)
            summands.append(f"X{suffix} * b{suffix}")
        if predictor.offset is not None:
            program.data.append(f"vector[N] offsets{suffix};")
            summands.append(f"offsets{suffix}")
        return summands

    def _intercept(self, predictor: LinearPredictor, scale: Scale) -> list[str]:
        program, suffix, values = self.program, predictor.suffix, predictor.population.values
        name, shift = f"Intercept{suffix}", f"- X_mean{suffix} * b{suffix}"
        kind, derived_kind, summands = "real", "real", [name]
        if predictor.parameter == MEAN and self.frame.family.support is Support.ORDINAL:
            # P(y <= c) = F(Intercept[c] - eta), so the thresholds move with the linear predictor.
            kind, derived_kind, summands, shift = "ordered[C_free]", "vector[C_free]", [], "+ X_mean * b"
            scale = Scale(-scale.centre)
        elif self._is_categorical(predictor):
            kind, derived_kind, summands = "row_vector[C_free]", "row_vector[C_free]", ["rep_matrix(Intercept, N)"]
        if values.size and name not in self.uncentred:
            means = ", ".join(map(number, values.mean(0), column_spreads(values) / 10))
            program.transformed_data.append(f"row_vector[K{suffix}] X_mean{suffix} = [{means}];")
            program.transformed_parameters.append(f"{derived_kind} {name} = {name}_centred {shift};")
            name += "_centred"
            program.parameters.append(_noted(f"{kind} {name};", f"the intercept where X{suffix} has its means"))
        else:
            program.parameters.append(f"{kind} {name};")
        program.priors.append(f"{name} ~ {normal(scale.centre, WIDTH * scale.spread)};")
        return summands

    def _priors(self, name: str, labels: Sequence[str], widths: Numbers, *, by_row: bool = False) -> None:
        """A statement for each element, or for each row of a matrix. A long vector has one for all."""
        if len(widths) == 1 and not by_row:
            self.program.priors.append(f"{name} ~ {normal(0, widths[0])};")
        elif len(widths) > _MOST_STATEMENTS and not by_row:
            self.program.priors.append(f"{name} ~ normal(0, [{', '.join(map(number, widths))}]');")
        else:
            for element, (label, width) in enumerate(zip(labels, widths, strict=True), 1):
                self.program.priors.append(_noted(f"{name}[{element}] ~ {normal(0, width)};", label))

    def _linear_predictor(self, predictor: LinearPredictor, summands: list[str]) -> None:
        lines, is_mean = self.program.predictors, predictor.parameter == MEAN
        is_identity = is_mean and self.frame.family.link == "identity"
        name = MEAN if is_identity else f"eta{predictor.suffix}"
        for term in predictor.effects:
            self._declare_effect_columns(term)
        for smooth in predictor.smooths:
            self._declare_matrix(f"Z_{smooth.name}", f"K_{smooth.name}", f"spline basis: {smooth.basis.labels[0][:-1]}")
        if self._is_categorical(predictor):
            lines.append(
                _noted(
                    f"matrix[N, C_free] eta = {' + '.join(summands) or 'rep_matrix(0, N, C_free)'};",
                    "log odds against the first category",
                )
            )
            for column in range(1, len(self.frame.outcome.categories)):
                whole, by_row = self._varying(predictor, f"_{column + 1}")
                lines += [f"eta[ : , {column}] += {' + '.join(whole)};"] if whole else []
                lines += [f"for (n in 1:N) eta[n, {column}] += {summand};" for summand in by_row]
            return
        whole, by_row = self._varying(predictor, "")
        if not (summands := summands + whole) or summands == [f"Intercept{predictor.suffix}"]:
            summands = [f"rep_vector({summands[0] if summands else 0}, N)"]
        lines.append(f"vector[N] {name} = {' + '.join(summands)};")
        lines += [f"for (n in 1:N) {name}[n] += {summand};" for summand in by_row]
        if not is_mean:
            inverse = LINKS["logit" if predictor.parameter == "zi" else "log"].inverse
            lines.append(f"vector[N] {predictor.parameter} = {inverse}({name});")

    def _declare_effect_columns(self, term: GroupEffects) -> None:
        if not term.is_intercept_only:
            self._declare_matrix(f"Z_{term.name}", f"K_{term.name}", _listed(term.matrix.labels))
        elif term.scale_labels:
            self.program.data.append(f"int<lower=1, upper=1> K_{term.name};")

    def _varying(self, predictor: LinearPredictor, category: str) -> tuple[list[str], list[str]]:
        """What the group effects and smooths add: as whole vectors, and to row n."""
        scale, whole, by_row = scale_of(predictor, self.frame), [], []
        for term in predictor.effects:
            effect = self._group_effects(term, term.name + category, scale)
            if term.is_intercept_only:
                whole.append(f"{effect}[{term.grouping.name}]")
            else:
                by_row.append(f"Z_{term.name}[n] * {effect}[{term.grouping.name}[n]]")
        whole += [self._smooth(smooth, smooth.name + category, scale) for smooth in predictor.smooths]
        return whole, by_row

    def _group_effects(self, term: GroupEffects, name: str, scale: Scale) -> str:
        program, title = self.program, term.grouping.factor.name
        levels, size = f"J_{term.grouping.name}", f"K_{term.name}"
        kind = f"vector<lower=0>[{size}]" if term.scale_labels else "real<lower=0>"
        program.parameters.append(_noted(f"{kind} sd_{name};", f"variation between levels of {title}"))
        self._priors(f"sd_{name}", term.matrix.labels, effect_widths(term, scale))
        if term.is_intercept_only:
            kind, latent = f"vector[{levels}]", f"r_{name} ~ normal(0, sd_{name}{'[1]' if term.scale_labels else ''});"
        elif term.correlated and len(term.matrix.labels) > 1:
            program.parameters.append(_noted(f"corr_matrix[{size}] cor_{name};", "correlations of its effects"))
            program.priors.append(f"cor_{name} ~ lkj_corr(1);")
            kind = f"array[{levels}] vector[{size}]"
            latent = f"r_{name} ~ multi_normal(rep_vector(0, {size}), quad_form_diag(cor_{name}, sd_{name}));"
        else:
            kind, latent = (
                f"array[{levels}] vector[{size}]",
                f"for (j in 1:{levels}) r_{name}[j] ~ normal(0, sd_{name});",
            )
        program.parameters.append(_noted(f"{kind} r_{name};", f"effects of each level of {title}"))
        program.latents.append(latent)
        return f"r_{name}"

    def _smooth(self, smooth: SmoothTerm, name: str, scale: Scale) -> str:
        self.program.parameters += [
            _noted(f"real<lower=0> sds_{name};", "how far the curve strays from a straight line"),
            _noted(f"vector[K_{smooth.name}] s_{name};", "spline coefficients"),
        ]
        self.program.latents.append(f"s_{name} ~ normal(0, sds_{name});")
        self.program.priors.append(f"sds_{name} ~ {normal(0, WIDTH * scale.spread)};")
        return f"Z_{smooth.name} * s_{name}"
