"""A halved step must be its own inverse, or else be refused in both directions."""

import numpy as np

import jigo
from jigo.compiler.dsl import INTS, REAL, REALS, kernel, select, trace
from jigo.compiler.pipeline import compile_cached
from jigo.compiler.runtime.context import Context
from jigo.inference.nuts.chain import Chain, Geometry, Tuning
from jigo.inference.nuts.halving import coefficients, take_step
from jigo.inference.nuts.integrator import start_at_origin
from jigo.inference.nuts.layout import Header, Table, Value, Workspace
from jigo.inference.nuts.metric import Metric
from jigo.inference.nuts.transform import Identity

FUNNEL = "parameters { real v; real x; } model { target += -square(v) / 18 - v / 2 - square(x) * exp(-v) / 2; }"


@kernel
def there_and_back(memory, table, totals, start, step, out):
    space = Workspace(memory, table[Table.DIM])
    space.origin[0], space.origin[1] = start[0], start[1]
    start_at_origin(space, table, totals)
    space.state(0).momentum[0], space.state(0).momentum[1] = start[2], start[3]
    space.state(0).values[Value.KINETIC] = (start[2] ** 2 + start[3] ** 2) / 2
    for way, (source, target, sign) in enumerate([(0, 3, 1.0), (3, 4, -1.0)]):
        halved, valid = take_step(space, table, totals, source, target, sign * step, coefficients(space, sign * step))
        out[2 * way], out[2 * way + 1] = select(halved, 1.0, 0.0), select(valid, 1.0, 0.0)
    out[4], out[5] = space.state(4).point[0], space.state(4).point[1]
    out[6], out[7] = space.state(4).momentum[0], space.state(4).momentum[1]


def test_a_step_is_valid_exactly_if_the_way_back_returns():
    geometry = Geometry(Identity(jigo.Model(code=FUNNEL).bind({})), Metric(np.ones(2)))
    compiled = compile_cached("back", lambda: trace("back", there_and_back, [REALS, INTS, REALS, REALS, REAL, REALS]))
    chain, random = Chain(Context(), 2, 3), np.random.default_rng(1)
    chain.header[: Header.DONE] = Tuning(0, halvings=5)
    v = random.uniform(-7, 1, 4000)
    starts = np.column_stack([v, np.exp(v / 2) * random.normal(size=4000), random.normal(size=(4000, 2))])
    out = np.empty((4000, 8))
    for start, row in zip(starts, out, strict=True):
        compiled(chain.context, chain.memory, geometry.table[0], np.zeros(8), start, 0.8, row)
    halved, valid, halved_back, valid_back = out[:, :4].T.astype(bool)
    returned = abs(out[:, 4:] - starts).max(1) < 1e-6
    assert (halved & valid).sum() > 500 and (~valid).sum() > 50 and (~halved).sum() > 500
    assert np.array_equal(returned, valid)
    assert valid_back[valid].all() and np.array_equal(halved[valid], halved_back[valid])
