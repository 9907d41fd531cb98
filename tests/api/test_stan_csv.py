"""The columns of `to_cmdstan_csv`, against the header that CmdStan 2.39 writes for the same declarations."""

import cmdstanpy
import numpy as np

import jigo

CODE = """
parameters { array[2] tuple(real, vector[2]) t; }
transformed parameters { matrix[2, 2] m = [[t[1].1, 2], [3, 4]]; }
model { for (i in 1:2) { t[i].1 ~ normal(10 * i, 1); t[i].2 ~ normal([100, 200], i); } }
generated quantities {
  array[2, 2] tuple(int, array[2] tuple(real, real)) u;
  array[0] real none;
  for (i in 1:2) for (j in 1:2) u[i, j] = (10 * i + j, {(i, j), (-i, -j)});
}"""
U = ",".join(
    f"u.{at}:{rest}" for at in ("1.1", "2.1", "1.2", "2.2") for rest in ("1", "2.1:1", "2.1:2", "2.2:1", "2.2:2")
)


def test_arrays_of_tuples_come_tuple_by_tuple(tmp_path):
    fit = jigo.Model(code=CODE).fit({}, method="nuts", chains=1, draws=5, seed=1)
    (path,) = fit.to_cmdstan_csv(tmp_path)
    header = next(line for line in path.read_text("utf-8").splitlines() if line.startswith("lp__"))
    assert header.endswith(f"energy__,t.1:1,t.1:2.1,t.1:2.2,t.2:1,t.2:2.1,t.2:2.2,m.1.1,m.2.1,m.1.2,m.2.2,{U}")
    theirs = getattr(cmdstanpy, "from_output_files", cmdstanpy.from_csv)(tmp_path)
    t, u = theirs.stan_variable("t"), theirs.stan_variable("u")
    np.testing.assert_array_equal([[pair[1] for pair in draw] for draw in t], fit.draws("t.2")[0])
    assert u[0][1, 0][0] == 21
    assert tuple(u[0][1, 0][1][1]) == (-2, -1)
