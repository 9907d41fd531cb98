"""What differs between operating systems, and so must be tried on each: calls, stacks, signals and paths."""

import ctypes
import math
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import special, stats

import jigo
from jigo.compiler.dsl import INT, REAL, REALS, allocate, call_address, kernel, routine, total, trace
from jigo.compiler.pipeline import compile_function
from jigo.compiler.runtime.context import Context
from jigo.compiler.runtime.machine import most_bytes

NORMAL_MEAN = "data { int N; vector[N] y; } parameters { real mu; } model { y ~ normal(mu, 1); }"


def on_a_new_thread(work, stack_bytes=0):
    before = threading.stack_size(stack_bytes)
    try:
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(work).result()
    finally:
        threading.stack_size(before)


def test_arguments_past_the_registers_keep_their_order_and_all_64_bits():
    """From Python to an entry point, on to a routine, and from there back to Python."""
    given = [2**40 + k if k % 2 else k + 0.5 for k in range(20)]
    received = []
    c_types = [ctypes.c_int64 if k % 2 else ctypes.c_double for k in range(20)]
    callback = ctypes.CFUNCTYPE(ctypes.c_int64, *c_types)(lambda *values: received.extend(values) or -(2**50))

    @routine
    def pass_on(address, values):
        return call_address(address, *values, returns=INT)

    types = [INT, *(INT if k % 2 else REAL for k in range(20))]
    native = compile_function(trace("entry", lambda address, *values: pass_on(address, values), types))
    assert native(Context(), ctypes.cast(callback, ctypes.c_void_p).value, *given) == -(2**50)
    assert received == given


@kernel
def sum_through_a_large_frame(x, n):
    result = 0.0
    for offset in (0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14):
        buffer = allocate(512)  # the largest that goes on the stack
        for i in range(512):
            buffer[i] = x[i] + offset
        result += total(n, lambda i: buffer[(7 * i) % 512])
    return result


def test_a_frame_of_many_pages_runs_on_a_new_thread_with_a_small_stack():
    """Windows grows a stack one page at a time, and macOS gives 512 kB to a thread that Python did not start."""
    native, x = compile_function(trace("large", sum_through_a_large_frame, [REALS, INT])), np.arange(512.0)
    assert on_a_new_thread(lambda: native(Context(), x, 512), 2**19) == 15 * x.sum() + 512 * sum(range(15))


def test_endless_recursion_ends_within_the_stack_of_any_python_thread():
    density = jigo.Model(
        code="functions { real f(real x) { return f(x + 1) + 1; } } parameters { real x; } model { target += f(x); }"
    ).bind()

    def evaluate():
        with pytest.raises(jigo.LimitError, match="deeper than the limit"):
            density.log_density_gradient(np.zeros(1))

    evaluate()
    on_a_new_thread(evaluate)


def test_the_deepest_program_allowed_compiles_on_a_new_thread():
    code = f"parameters {{ real x; }} model {{ target += {'1 + (' * 240}x * x{')' * 240}; }}"
    value, gradient = on_a_new_thread(lambda: jigo.Model(code=code).bind().log_density_gradient(np.array([3.0])))
    assert (value, gradient[0]) == (249, 6)


@pytest.mark.parametrize("cpu", ["native", "baseline"])
def test_calls_to_the_c_library_and_to_scipy(cpu, monkeypatch):
    """For the oldest x86 processors, LLVM itself turns rounding into calls."""
    monkeypatch.setenv("JIGO_CPU", cpu)
    terms = "floor(x) + 10 * ceil(x) + 100 * round(x) + 1000 * trunc(x) + lgamma(x) + pow(x, x) + erfc(x) + sin(x)"
    density = jigo.Model(code=f"data {{ real x; }} parameters {{ real p; }} model {{ target += p * ({terms}); }}")
    expected = 2332 + math.lgamma(2.5) + 2.5**2.5 + special.erfc(2.5) + math.sin(2.5)
    assert density.bind({"x": 2.5}).log_density_gradient(np.ones(1))[1][0] == pytest.approx(expected, rel=1e-14)


def test_integers_wider_than_a_long_on_windows():
    code = "data { int n; } parameters { real x; } model { x ~ normal(0, 1); } generated quantities { int m = n + 1; }"
    fit = jigo.Model(code=code).fit({"n": 2**40}, method="nuts", seed=2**40, chains=1, draws=10)
    assert (fit.draws("m") == 2**40 + 1).all()


def test_the_memory_limit_is_that_of_a_real_machine():
    psutil = pytest.importorskip("psutil")
    assert 2**27 < most_bytes() <= psutil.virtual_memory().total // 2


@pytest.mark.parametrize("call", ["fit", "one point"])
def test_ctrl_c_stops_an_endless_loop(call):
    """The program's `print` says that the loop is about to start; the signal then comes from another thread."""
    model = jigo.Model(
        code='parameters { real x; } model { int k = 0; print("!"); while (x > -1e300) k += 1; target += k; }'
    )

    class Announcer:
        timer = None

        def write(self, text):
            if "!" in text and not self.timer:
                self.timer = threading.Timer(0.05, signal.raise_signal, [signal.SIGINT])
                self.timer.start()

        def isatty(self):
            return False

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(sys, "stderr", Announcer())
            if call == "fit":
                model.fit(method="nuts", chains=1)
            else:
                model.bind().log_density_gradient(np.zeros(1))
    finally:
        signal.signal(signal.SIGINT, before)


def test_japanese_paths_for_the_program_the_data_the_cache_and_the_results(tmp_path, monkeypatch):
    """In code page 932, the second byte of 表 and of ソ is a backslash."""
    folder = tmp_path / "山田 表計算ソフト"
    folder.mkdir()
    monkeypatch.setenv("JIGO_CACHE_DIR", str(folder / "キャッシュ"))
    (folder / "モデル.stan").write_text(f"// 平均の推定\r\n{NORMAL_MEAN}", encoding="utf-8")
    (folder / "データ.csv").write_text("y,備考\r\n1,表\r\n3,ソ\r\n", encoding="utf-8-sig")
    for _ in ("compiled", "from the cache"):
        fit = jigo.Model(folder / "モデル.stan").fit(folder / "データ.csv")
        assert fit["mu"].quantile(0.9) == pytest.approx(stats.norm(2, 0.5**0.5).ppf(0.9))
    assert list((folder / "キャッシュ" / "code").iterdir())
    fit.save(folder / "結果.nc")
    assert jigo.load(folder / "結果.nc")["mu"].mean() == pytest.approx(2)


def test_a_loaded_fit_does_not_keep_its_file_from_being_replaced(tmp_path):
    model, path = jigo.Model(code=NORMAL_MEAN), tmp_path / "fit.nc"
    model.fit({"y": [1, 3]}, seed=1).save(path)
    first = jigo.load(path)
    model.fit({"y": [11, 13]}, seed=1).save(path)
    assert (first.draws("mu").mean(), jigo.load(path).draws("mu").mean()) == pytest.approx((2, 12), abs=0.1)


def test_a_file_that_another_program_has_open_is_replaced_whole_or_not_at_all(tmp_path):
    """Windows refuses to replace it."""
    model, path = jigo.Model(code=NORMAL_MEAN), tmp_path / "fit.nc"
    model.fit({"y": [1, 3]}).save(path)
    with path.open("rb"):
        if sys.platform == "win32":
            with pytest.raises(jigo.StorageError, match=r"fit\.nc"):
                model.fit({"y": [11, 13]}).save(path)
        else:
            model.fit({"y": [11, 13]}).save(path)
    assert jigo.load(path)["mu"].mean() == pytest.approx(2 if sys.platform == "win32" else 12)
    assert [file.name for file in tmp_path.iterdir()] == ["fit.nc"]


def test_the_command_answers_and_refuses_in_japanese_through_code_page_932(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp932")
    (tmp_path / "m.stan").write_text(NORMAL_MEAN.replace("mu, 1", "mu, y[3]"), encoding="utf-8")

    def command(data):
        words = [sys.executable, "-m", "jigo", "fit", tmp_path / "m.stan", data, "--lang", "ja"]
        return subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, encoding="cp932")

    assert "事後分布" in command("y=[1,2,3]").stdout
    assert "添字は 3 ですが" in command("y=[1,2]").stderr


def test_numba_compiles_in_the_same_process():
    numba = pytest.importorskip("numba", reason="Numba is in Colab's environment alone")
    model = jigo.Model(code=NORMAL_MEAN)
    assert model.bind({"y": [1, 3]}).log_density_gradient(np.zeros(1))[1][0] == 4
    assert numba.njit(lambda x: (x * x).sum())(np.arange(4.0)) == 14
    assert model.fit({"y": [1, 3]}, method="nuts", seed=1)["mu"].mean() == pytest.approx(2, abs=0.1)
