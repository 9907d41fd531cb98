"""The code for other machines, as far as it can be checked without running it. LLVM here can write for all of them."""

import re
import struct
import sys

import llvmlite.binding as llvm
import numpy as np
import pytest
from scipy import stats

import jigo
from jigo.compiler import stages
from jigo.compiler.llvm import jit
from jigo.compiler.options import Options
from jigo.lowering.points import Gradient
from jigo.lowering.table import Table
from jigo.model.compiled import CompiledModel

APPLE_SILICON = jit.Target("arm64-apple-darwin23.0.0", "apple-m1", "", 2)
INTEL_MAC = jit.Target("x86_64-apple-darwin21.0.0", "skylake", "", 4)
ARM_LINUX = jit.Target("aarch64-unknown-linux-gnu", "neoverse-n1", "", 2)
WINDOWS = jit.Target("x86_64-pc-windows-msvc-elf", "x86-64", "", 2)
IMPLICIT = ("memset", "bzero", "memcpy")  # what LLVM may call unasked
LIKELIHOODS = {
    "exp": "k ~ poisson_log(a + b * x);",
    "log": "for (n in 1:N) target += log(a * a + x[n]);",
    "exp and log1p": "k ~ bernoulli_logit(a + b * x);",
    "a gather": "for (n in 1:N) x[n] ~ student_t(4, u[k[n]], 1);",
}


def llvm_text(statement, target):
    """The gradient's code, without the preparation that runs once."""
    model = CompiledModel(
        f"""data {{ int N; vector[N] x; array[N] int k; }}
        parameters {{ real a; real b; vector[N] u; }} model {{ {statement} }}"""
    )
    traced = Gradient.trace(model.program, model.terms, Table(model.program), constants=(), options=())
    options = Options(disabled=("compress",))
    _, run = stages.entry_points(traced, {2: 3}, True, options)
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    try:
        llvm.Target.from_triple(target.triple)
    except RuntimeError:
        pytest.skip(f"this build of llvmlite cannot write for {target.triple}")
    return stages.emit([run], target.width, options)


def calls_in(assembly):
    """The outside functions that a listing calls, by their names in the object file."""
    named = re.findall(r'^\s*(?:bl|b|callq|jmp)\s+"?(_[\w.]+)', assembly, re.MULTILINE)
    return set(named) - set(re.findall(r'^"?([\w.]+)"?:', assembly, re.MULTILINE))


@pytest.mark.parametrize("target", [APPLE_SILICON, ARM_LINUX], ids=["macOS", "Linux"])
@pytest.mark.parametrize("statement", LIKELIHOODS.values(), ids=LIKELIHOODS)
def test_likelihood_loops_are_neon_code_with_no_calls_to_scalar_functions(statement, target):
    text, symbols = llvm_text(statement, target)
    assembly = jit.object_code(text, target, assembly=True).decode()
    in_vectors = re.findall(r"^\s*f(?:mla|mul|add|sub)(?:\.2d|\s+v\d+\.2d)", assembly, re.MULTILINE)
    in_scalars = re.findall(r"^\s*f(?:madd|mul|add|sub)\s+d\d", assembly, re.MULTILINE)
    assert len(in_vectors) > 30 and len(in_vectors) > 3 * len(in_scalars)
    assert not {"c.exp", "c.log", "c.log1p"} & set(symbols)


@pytest.mark.parametrize(
    ("target", "cpu_type"), [(APPLE_SILICON, 0x0100000C), (INTEL_MAC, 0x01000007)], ids=["arm64", "x86-64"]
)
def test_macs_get_a_mach_o_object_whose_calls_can_all_be_linked(target, cpu_type):
    text, symbols = llvm_text(
        "vector[N] m = rep_vector(0, N); m[1] = sin(a) * floor(b); x ~ normal(m, exp(a));", target
    )
    magic, cpu, _, file_type = struct.unpack("<4I", jit.object_code(text, target)[:16])
    assert (magic, cpu, file_type) == (0xFEEDFACF, cpu_type, 1)  # 64-bit Mach-O, and a relocatable object
    assembly = jit.object_code(text, target, assembly=True).decode()
    assert "_entry0:" in assembly and calls_in(assembly)
    # The linker puts an underscore before each name that it is given, and finds the others in the system's library.
    assert calls_in(assembly) <= {f"_{symbol}" for symbol in symbols} | {"_memset", "_bzero", "___bzero", "_memcpy"}


def test_windows_gets_an_elf_object_with_its_own_calling_convention_and_stack_probes():
    statement = "array[500] real w, v; for (i in 1:500) { w[i] = a * i; v[i] = b * i; } target += w[N] * v[N + 1];"
    text, _ = llvm_text(statement, WINDOWS)
    assembly = jit.object_code(text, WINDOWS, assembly=True).decode()
    assert jit.object_code(text, WINDOWS).startswith(b"\x7fELF")
    assert re.search(r"movabsq\s+\$__chkstk", assembly)
    assert re.search(r"pushq\s+%rsi", assembly)  # which a function must preserve only on Windows


@pytest.mark.skipif(sys.platform != "linux", reason="Linux alone has both JITLink and, near enough, macOS's calls")
def test_a_mach_o_object_links_and_runs_here(monkeypatch):
    """All but the operating system is as on a Mac: the object's format, its relocations, and the linker."""
    here = jit.target("native")
    mac = here._replace(triple=(INTEL_MAC if here.triple.startswith("x86_64") else APPLE_SILICON).triple)
    load, resolve = jit.load, jit.resolve

    def load_with_underscores(code, symbols, entries):
        """On a Mac, the linker adds them."""
        assert code.startswith(b"\xcf\xfa\xed\xfe")
        library = load(code, [f"_{symbol}" for symbol in symbols], [f"_{entry}" for entry in entries])
        library.update({entry: library[f"_{entry}"] for entry in entries})
        return library

    monkeypatch.setattr(jit, "target", lambda choice: mac)
    monkeypatch.setattr(jit, "load", load_with_underscores)
    monkeypatch.setattr(jit, "resolve", lambda symbol: resolve(symbol.removeprefix("_")))
    monkeypatch.setattr(jit, "implicit_symbols", lambda: {f"_{name}": resolve(f"c.{name}")[0] for name in IMPLICIT})
    code = """data { int N; vector[N] x; array[N] int k; } parameters { real a; real b; }
    model { k ~ poisson_log(a + b * x); target += sin(a) + x[k[1]] * b; }"""
    x, k = np.linspace(-1, 1, 21), np.arange(21) % 4 + 1
    value, gradient = jigo.Model(code=code).bind({"x": x, "k": k}).log_density_gradient(np.array([0.3, 0.7]))
    mean = np.exp(0.3 + 0.7 * x)
    assert value == pytest.approx(stats.poisson(mean).logpmf(k).sum() + np.sin(0.3) - 0.7)
    assert gradient == pytest.approx([(k - mean).sum() + np.cos(0.3), (k - mean) @ x - 1])
    with pytest.raises(jigo.DataError, match=r"k\[1\] is 22"):
        jigo.Model(code=code).bind({"x": x, "k": k + 21})
