"""Programs that would crash or hang a process, for test_hostile.py to run in one of their own, under caps.

It prints each case's outcome as JSON.
"""

import faulthandler
import json
import os
import resource
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np

import jigo

BLOCKS = ("transformed data", "transformed parameters", "model", "generated quantities")
# In each block, `where` chooses it and `fault` what goes wrong there. `z` depends on a parameter where it can.
TROUBLE = """
if (where == {block} && z > -1e300) {{
  if (fault == 1) z += 1 %/% n;
  if (fault == 2) z += 1 % n;
  if (fault == 3) z += deeper(z);
  if (fault == 4) {{ vector[n] v; v[1] = z; z += sum(v); }}
  if (fault == 5) {{ matrix[n, n] m; m[1, 1] = z; z += m[1, 1]; }}
  if (fault == 6) {{ int k = 0; while (z > -1e300) k += 1; z += k; }}
  if (fault == 7) while (z > -1e300) z += sum(sin(rep_vector(z, 100)));
}}"""
PROGRAM = """
functions {{ real deeper(real x) {{ return deeper(x + 1) + 1; }} }}
data {{ int where; int fault; int n; int size; real y; }}
transformed data {{ real t; {{ real z = y; {} t = 0 * z; }} }}
parameters {{ real x; vector[size] more; }}
transformed parameters {{ real u; {{ real z = x; {} u = z; }} }}
model {{ real z = u + t; {} x ~ normal(0, 1); more ~ normal(0, 1); y ~ normal(z, 1); }}
generated quantities {{ real z = x; {} }}
""".format(*(TROUBLE.format(block=block) for block in range(4)))
SOUND = {"where": -1, "fault": 0, "n": 0, "size": 2, "y": 1.0}
MODEL = jigo.Model(code=PROGRAM)


def fit(data=SOUND, **changes):
    return MODEL.fit(data | changes, seed=1, chains=2, draws=50, method="nuts").draws("z").tolist()


def outcome(call):
    try:
        call()
    except BaseException as error:
        return f"{type(error).__name__}: {error}"
    return "no error"


def interrupted(call):
    """Ctrl-C comes once the call has used a fifth of a second, and must leave no thread running."""
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.2)
    found = outcome(call)
    while threading.active_count() > 1:
        time.sleep(0.01)
    return found


def faults():
    cases = {"divide": (1, 0), "modulus": (2, 0), "recursion": (3, 0), "vector": (4, 10**12), "matrix": (5, 10**6)}
    found = {
        f"{name} in {block}": outcome(lambda: fit(where=where, fault=fault, n=n))
        for name, (fault, n) in cases.items()
        for where, block in enumerate(BLOCKS)
    }
    # A draw whose generated quantities are rejected is NaN, as in Stan, and the fit's warning gives the cause.
    for name, fault in (("divide", 1), ("modulus", 2)):
        warnings = MODEL.fit(SOUND | {"where": 3, "fault": fault}, seed=1, method="nuts").warnings
        found[f"{name} in {BLOCKS[3]}"] = f"Warning: {warnings}"
    found["tape"] = outcome(lambda: fit(where=2, fault=7))
    found["memory"] = outcome(lambda: fit(where=0, fault=4, n=2**32))
    found |= {f"parameters {size}": outcome(lambda: fit(size=size)) for size in (10**9, 10**12)}
    found["draws"] = outcome(lambda: MODEL.fit(SOUND, draws=10**9, method="nuts"))
    found["chains"] = outcome(lambda: MODEL.fit(SOUND, chains=10**8, draws=1))
    return found


def interrupts():
    signal.signal(signal.SIGVTALRM, lambda *_: signal.default_int_handler(signal.SIGINT, None))
    endless = SOUND | {"where": 2, "fault": 6}
    calls = {block: lambda where=where: fit(where=where, fault=6) for where, block in enumerate(BLOCKS)}
    calls["one point"] = lambda: MODEL.bind(endless).log_density_gradient(np.zeros(3))
    calls["many fits"] = lambda: MODEL.fit_many([endless] * 9, method="nuts", cores=1)
    return {name: interrupted(call) for name, call in calls.items()}


def parallel(folder):
    """Whether threads and forks get the same draws, although the forks come while another thread compiles."""
    expected, table = fit(), Path(folder, "y.csv")
    with ThreadPoolExecutor(4) as threads:
        found = {"threads": list(threads.map(fit, [SOUND] * 4)) == [expected] * 4}
        table.write_text("y\n" + "1.0\n" * 200)
        rest = {name: value for name, value in SOUND.items() if name != "y"}
        MODEL.read([table, rest])  # so that Polars has started its threads

        def child(number):
            data = dict(MODEL.read([table, rest])) if number == 0 else SOUND
            sys.exit(fit(data) != expected or gradient(100 + number) != 100 + number)

        compiling = threads.submit(lambda: [gradient(number) for number in range(12)])
        children = []
        for number in range(3):
            time.sleep(0.02)
            children.append(get_context("fork").Process(target=child, args=[number], daemon=True))
            children[-1].start()
        for one in children:
            one.join(100)
        return found | {"forks": [one.exitcode for one in children], "parent": compiling.result() == [*range(12)]}


def gradient(mean):
    density = jigo.Model(code=f"parameters {{ real x; }} model {{ x ~ normal({mean}, 1); }}").bind()
    return density.log_density_gradient(np.zeros(1))[1].item()


def full_disk(folder):
    """With a cap on the size of files, writes fail part of the way through, as they do on a full disk."""
    path, first = Path(folder, "fit.nc"), MODEL.fit(SOUND, seed=1, draws=20, method="nuts")
    first.save(path)
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (500, resource.getrlimit(resource.RLIMIT_FSIZE)[1]))
    return {
        "save": outcome(lambda: MODEL.fit(SOUND, seed=2, draws=20, method="nuts").save(path)),
        "intact": np.array_equal(jigo.load(path).draws("x"), first.draws("x")),
        "files": sorted(os.listdir(folder)),
        "compiles": gradient(77),
    }


if __name__ == "__main__":
    faulthandler.dump_traceback_later(240, exit=True)
    resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
    report = {"before": fit(), "interrupts": interrupts(), "parallel": parallel(sys.argv[1])}
    report["disk"] = full_disk(sys.argv[1])
    # Libraries reserve address space by the core, so the cap leaves half a gigabyte above what is now mapped.
    mapped = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (mapped + 2**29,) * 2)
    print(json.dumps(report | {"faults": faults(), "after": fit()}))
