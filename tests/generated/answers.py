"""A program's numbers at a few points: from jigo, from stanli, and from stanli's separate interpreter."""

import re
from typing import NamedTuple

import numpy as np

from generated import inputs, settings
from generated.text import REJECTION, join, names
from jigo.compiler.runtime.context import RejectedError

TOLERANCE = 1e-9
POINTS = 3
MISSING = "the reference lacks some"  # stanli drops the generated quantities if it cannot run them
_MIX = "real mix(real p, real a, real b) { return log_sum_exp(log(p) + a, log1m(p) + b); }\n"  # it lacks log_mix
LARGEST = 1e12  # a log density beyond this has overflowed, or is about to


class Answer(NamedTuple):
    """For each point, a dictionary with some of value, gradient and outputs; or None where it was rejected."""

    points: list
    nudged: list  # the same for points that differ by rounding, which shows how well the numbers are determined
    slopes: bool = True  # whether finite differences confirm each gradient


def _points(dim):
    random = np.random.default_rng(dim)
    points = random.uniform(-1, 1, (POINTS, dim))
    return points, points * (1 + 1e-13 * random.normal(size=points.shape))


def _answer(at, dim, sections):
    """Outputs are compared at the first point."""
    outputs = bool(sections["transformed parameters"] or sections["generated quantities"])
    return Answer(*([at(q, outputs and not k) for k, q in enumerate(points)] for points in _points(dim)))


def _draw(model, q):
    """Stan's output columns at q, from a sampler whose step is too short to move."""
    still = {"step_size": 1e-200, "adapt_engaged": False, "max_depth": 1}
    return model.sample(chains=1, warmup=0, samples=1, refresh=0, inits=q, **still).draws()[0, 0]


def from_stanli(sections, data):
    import stanli

    model = stanli.Model(stan_code=join(sections), data=data)

    def at(q, outputs):
        try:
            value, gradient = model.log_prob_grad(q)
        except RuntimeError:
            return None
        outputs = outputs and np.isfinite([value, *gradient]).all()
        return {"value": value, "gradient": gradient} | ({"outputs": _draw(model, q)} if outputs else {})

    return _answer(at, model.n_unconstrained, sections)


def from_interpreter(sections, data):
    """All but the gradient. The program becomes one function, which stanli runs without its optimiser and graph."""
    import stanli

    transforms = stanli.Model(stan_code=join({name: sections[name] for name in ("data", "parameters")}), data=data)
    parameters = {
        name: inputs.shape_of(name, data) for name in names(sections["parameters"]) if inputs.is_parameter(name)
    }
    function = stanli.Function("whole", stan_code=_as_function(sections, [*data, *parameters]))

    def at(q, outputs):
        draw = _draw(transforms, q)
        parts = np.split(draw, np.cumsum([np.prod(shape, dtype=int) for shape in parameters.values()])[:-1])
        given = {
            name: part.reshape(shape, order="F") for (name, shape), part in zip(parameters.items(), parts, strict=True)
        }
        try:
            total, *others = function(
                **data, **given, log_jacobian=transforms.log_prob_grad(q)[0], outputs=int(outputs)
            )
        except RuntimeError as error:
            if REJECTION in str(error) or "but must be" in str(error):
                return at(q, False) if outputs else None  # failing generated quantities do not reject a point
            raise
        return {"value": total} | ({"outputs": np.r_[draw, others]} if outputs else {})

    return _answer(at, transforms.n_unconstrained, sections)


def _as_function(sections, arguments):
    """A function that gives the target and then the columns of the transformed parameters and generated quantities."""
    transformed, generated = sections["transformed parameters"], sections["generated quantities"]
    model = sections["model"].replace("target +=", "total +=").replace("target()", "total")
    body = f"{sections['transformed data']}{transformed}real total = log_jacobian;\n{{\n{model}}}\n"
    body += f"if (!outputs) return [total]';\n{generated}"
    result = "[total]'"
    for declared, name in re.findall(r"(?m)^  (\w[^=(\n]*) (v\d+)[ ;]", join({"outputs": transformed + generated})):
        if sizes := re.fullmatch(r"array\[(\w)\] vector\[(\w)\]", declared):
            body += f"matrix[{sizes[1]}, {sizes[2]}] {name}m;\nfor (i in 1:{sizes[1]}) {name}m[i] = {name}[i]';\n"
            name += "m"
        name = f"to_matrix({name})" if "," in declared else name
        result = f"append_row({result}, {f'to_vector({name})' if '[' in declared else name})"
    formal = ", ".join([*map(inputs.argument, arguments), "real log_jacobian", "int outputs"])
    functions = f"{sections['functions']}vector whole({formal}) {{\n{body}return {result};\n}}\n"
    return join({"functions": _MIX + functions.replace("log_mix(", "mix(")})


def from_jigo(sections, data, setting):
    with settings.applied(setting):
        return _from_density(*settings.bind(join(sections), data), sections)


def _from_density(density, evaluate, sections):
    def at(q, outputs=False):
        try:
            found = dict(zip(("value", "gradient"), evaluate(q), strict=True))
        except RejectedError:
            return None
        if outputs:
            values = density.generate(q, np.random.default_rng(1)).values
            found["outputs"] = np.concatenate([values[one.name].ravel("F") for one in density.outputs])
        return found

    def confirmed(q, found):
        """A step may cross a branch, so it is enough that one of three agrees."""
        direction = np.random.default_rng(1).normal(size=len(q))
        if not (found and abs(found["value"]) < LARGEST):
            return True
        for step in (1e-5, 1e-7, 1e-9):
            above, below = at(q + step * direction), at(q - step * direction)
            if above and below:
                error = abs((above["value"] - below["value"]) / (2 * step) - found["gradient"] @ direction)
                if error <= 1e-6 * (1 + np.linalg.norm(found["gradient"])) + 1e-13 * abs(found["value"]) / step:
                    return True
        return False

    answer, (points, _) = _answer(at, density.dim, sections), _points(density.dim)
    first = answer.points[0]
    np.testing.assert_equal(at(points[0], "outputs" in (first or ())), first, "the same point gave other numbers")
    return answer._replace(slopes=all(map(confirmed, points, answer.points)))


def difference(answer, reference):
    """What differs, in words; or None. Numbers that the reference cannot give are not compared."""
    if isinstance(answer, str) or isinstance(reference, str):
        return answer if isinstance(answer, str) else reference
    for ours, theirs, nudged in zip(answer.points, reference.points, reference.nudged, strict=True):
        if theirs and not abs(theirs["value"]) < LARGEST:
            continue
        if not (ours and theirs):
            if ours or theirs:
                return "rejection"
            continue
        for name, expected in theirs.items():
            if np.size(ours[name]) != np.size(expected):
                return f"{MISSING if np.size(ours[name]) > np.size(expected) else 'spare'} {name}"
            known = np.isfinite(expected)
            expected, found = np.asarray(expected)[known], np.asarray(ours[name])[known]
            noise = np.max(abs(np.asarray((theirs | (nudged or {}))[name])[known] - expected), initial=0)
            error = np.max(abs(found - expected), initial=0)
            if not error <= TOLERANCE * (1 + np.max(abs(expected), initial=0)) + 10 * noise:
                return f"{name}: off by {error:.2g}"
    return None
