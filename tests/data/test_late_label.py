import numpy as np

import jigo


def test_a_label_that_first_occurs_in_the_last_row(tmp_path):
    path = tmp_path / "long.csv"
    path.write_text("y,g\n" + "1,b\n2,c\n" * 6000 + "3,あ\n4,a\n", encoding="utf-8")
    data = jigo.Model(code="data { int N; int J; vector[N] y; array[N] int<lower=1, upper=J> g; }").read(path)
    assert np.array_equal(data["g"], [2, 3] * 6000 + [4, 1])
