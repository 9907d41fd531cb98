"""Run the tests, on x86-64 Debian, in an environment like one of our users'.

    python tests/platforms/run.py windows            the whole suite under Wine, in a Japanese locale
    python tests/platforms/run.py arm                the compiler, the library and the sampler under QEMU
    python tests/platforms/run.py colab              with Colab's versions, after checking that jigo upgrades none
    python tests/platforms/run.py floors             with the oldest version of each dependency that jigo allows

`--quick` takes a short selection, and further arguments go to pytest in place of either. An environment is built on
its first use, in `--home`. The emulators need root, to install Debian's packages, and micromamba, for their Python.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
LINTERS = ("import-linter", "mypy", "ruff")
TEST_PACKAGES = [name for name in PROJECT["optional-dependencies"]["test"] if not name.startswith(LINTERS)]
COLAB = ["llvmlite==0.44.0", "numba==0.61.2", "numpy==2.0.2", "pandas==2.2.2", "arviz==0.22.0"]
QUICK = ["tests/compiler", "tests/platforms"]
PROCESSOR_TESTS = [*QUICK, "tests/library", "tests/inference/test_nuts.py"]
EMULATED_PYTHON = "3.12"

# ProcessPoolExecutor wakes its own thread with empty messages, which Wine 8's pipes lose, so that any pool hangs.
# Dask waits to see the clock stand still between two of Windows' ticks of 1/64 s, and Wine's clock has no such ticks.
# Wine 8 has no CopyFile2, without which `shutil` copies a file by reading it.
WINE_SITECUSTOMIZE = """
import _winapi
import time
from concurrent.futures.process import _ThreadWakeup

_ThreadWakeup.wakeup = lambda self: self._closed or self._writer.send_bytes(b"!")
time.time = staticmethod(lambda fine=time.time: int(fine() * 64) / 64)
del _winapi.CopyFile2
"""


def run(*command, **variables):
    subprocess.run(list(map(str, command)), env=os.environ | variables, check=True)


def uv_install(home, *arguments):
    """uv, unlike pip, can resolve for another platform and for the oldest versions."""
    if not (home / "uv").exists():
        run(sys.executable, "-m", "pip", "install", "--quiet", "--target", home / "uv", "uv")
    run(home / "uv" / "bin" / "uv", "pip", "install", "--quiet", *arguments)


def install_emulated(home, debian_packages, conda_platform, wheel_platform):
    """An emulator, an interpreter in home/python, and the packages in home/site."""
    if subprocess.run(["dpkg", "--status", *debian_packages], capture_output=True).returncode:
        run("apt-get", "update", "-qq")
        run("apt-get", "install", "-qq", "--no-install-recommends", *debian_packages, DEBIAN_FRONTEND="noninteractive")
    interpreter = ["--platform", conda_platform, "-c", "conda-forge", f"python={EMULATED_PYTHON}"]
    run("micromamba", "create", "--yes", "--quiet", "-p", home / "python", *interpreter, CONDA_OVERRIDE_GLIBC="2.36")
    wheels = ["--python-platform", wheel_platform, "--python-version", EMULATED_PYTHON, "--python", sys.executable]
    uv_install(home, "--target", home / "site", *wheels, *PROJECT["dependencies"], *TEST_PACKAGES)


def build_windows(home):
    packages = ["wine", "wine64", "locales", "binutils-mingw-w64-x86-64"]
    install_emulated(home, packages, "win-64", "x86_64-pc-windows-msvc")
    # Wine 8 has too little of WMI for Python's module, without which `platform` asks Windows in older ways.
    (home / "python" / "DLLs" / "_wmi.pyd").unlink()
    # Rust's libraries, and so Polars, take random bytes from a DLL that Wine 8 lacks. This one passes the call on.
    exports, library = home / "bcryptprimitives.def", home / "python" / "bcryptprimitives.dll"
    exports.write_text("EXPORTS\nProcessPrng = advapi32.SystemFunction036\n", encoding="ascii")
    run("x86_64-w64-mingw32-ld", "--dll", "--entry", "0", "--output", library, exports)
    (home / "site" / "sitecustomize.py").write_text(WINE_SITECUSTOMIZE, encoding="ascii")
    run("localedef", "--inputfile", "ja_JP", "--charmap", "UTF-8", home / "ja_JP.UTF-8")


def start_windows(home):
    """Wine takes code page 932 from the locale, and puts the user's name in the paths of caches and temporaries."""
    return ["wine", home / "python" / "python.exe"], {
        "MPLBACKEND": "agg",  # Wine has no display here, and loading Tk can crash it
        "LOCPATH": str(home),
        "LC_ALL": "ja_JP.UTF-8",
        "USER": "山田表",  # in code page 932, the last character's second byte is a backslash
        "PYTHONPATH": f"Z:{ROOT}/src;Z:{home}/site",
        "WINEPATH": f"Z:{home}/python;Z:{home}/python/Library/bin",
        "WINEPREFIX": str(home / "wine"),
        "WINEDEBUG": "-all",
        # Microsoft's own C runtime, which comes with the interpreter; and no debugger, browser or .NET.
        "WINEDLLOVERRIDES": "ucrtbase=n,b;winedbg.exe,winemenubuilder.exe,mshtml,mscoree=",
    }


def build_arm(home):
    install_emulated(home, ["qemu-user-static", "libc6-arm64-cross"], "linux-aarch64", "aarch64-manylinux_2_28")
    # Python takes this script for itself, so the processes that it starts are emulated too.
    # The processor has NEON but no SVE, as Apple's have.
    launcher = home / "python" / "bin" / "emulated"
    emulator = 'qemu-aarch64-static -cpu neoverse-n1 -L /usr/aarch64-linux-gnu -0 "$0"'
    launcher.write_text(f'#!/bin/sh\nexec {emulator} "${{0%/*}}/python{EMULATED_PYTHON}" "$@"\n', encoding="ascii")
    launcher.chmod(0o755)


def start_arm(home):
    return [home / "python" / "bin" / "emulated"], {"PYTHONPATH": f"{ROOT}/src:{home}/site"}


def build_colab(home):
    """Installing jigo with pip must only add packages, and leave all their requirements met."""

    def installed():
        listing = [python, "-m", "pip", "list", "--format", "freeze"]
        return set(subprocess.run(listing, capture_output=True, text=True, check=True).stdout.split())

    venv.create(home / "python", with_pip=True)
    python = home / "python" / "bin" / "python"
    uv_install(home, "--python", python, *COLAB)
    before = installed()
    run(python, "-m", "pip", "install", "--quiet", "--no-compile", ROOT)
    if replaced := before - installed():
        sys.exit(f"Installing jigo replaced {', '.join(sorted(replaced))}.")
    run(python, "-m", "pip", "check")
    uv_install(home, "--python", python, *COLAB, *TEST_PACKAGES)


def build_floors(home):
    venv.create(home / "python")
    python = ["--python", home / "python" / "bin" / "python"]
    uv_install(home, *python, "--resolution", "lowest-direct", "--only-binary", ":all:", *PROJECT["dependencies"])
    listing = [home / "uv" / "bin" / "uv", "pip", "freeze", "--quiet", *python]
    oldest = subprocess.run(listing, capture_output=True, text=True, check=True).stdout.split()
    # Later releases of pyparsing warn of every call that an old Matplotlib makes.
    oldest = [pin for pin in oldest if not pin.startswith("pyparsing==")] + ["pyparsing<3.3"]
    uv_install(home, *python, *oldest, *TEST_PACKAGES)


def start_native(home):
    return [home / "python" / "bin" / "python"], {"PYTHONPATH": f"{ROOT}/src"}


# How each environment is built, how its Python is started, and the tests of a full run.
ENVIRONMENTS = {
    "windows": (build_windows, start_windows, ["tests"]),
    "arm": (build_arm, start_arm, PROCESSOR_TESTS),
    "colab": (build_colab, start_native, ["tests"]),
    "floors": (build_floors, start_native, ["tests"]),
}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter, allow_abbrev=False
    )
    parser.add_argument("environment", choices=ENVIRONMENTS)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--home", type=Path, default=Path(tempfile.gettempdir(), "jigo-environments"))
    options, for_pytest = parser.parse_known_args()
    build, start, full = ENVIRONMENTS[options.environment]
    home = options.home.resolve() / options.environment

    record, wanted = home / "requirements.txt", "\n".join([*PROJECT["dependencies"], *TEST_PACKAGES])
    if not record.exists() or record.read_text(encoding="utf-8") != wanted:
        if record.exists():
            shutil.rmtree(home)
        home.mkdir(parents=True)
        record.touch()  # marks the folder as ours to replace, should the build fail
        build(home)
        record.write_text(wanted, encoding="utf-8")

    python, variables = start(home)
    tests = for_pytest or (QUICK if options.quick else full)
    # A cache's path is of no use under Wine, and an emulator is slow to compile Python's modules again each time.
    inherited = {name: os.environ[name] for name in os.environ.keys() - {"JIGO_CACHE_DIR", "PYTHONDONTWRITEBYTECODE"}}
    # Wine gives a program valid standard streams only if they are pipes.
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    command = [*python, "-m", "pytest", "-q", "-rfEs", *tests]
    with subprocess.Popen(command, cwd=ROOT, env=inherited | variables, **pipes) as process:
        while output := process.stdout.read1():
            sys.stdout.buffer.write(output)
            sys.stdout.flush()
    return process.returncode


if __name__ == "__main__":
    sys.exit(main())
