"""jigo.families beside PreliZ and conjugate-models, in CPU time.

    python -m venv peers && peers/bin/pip install preliz "pytensor<3" "matplotlib<3.11" conjugate-models
    python benchmarks/families.py --peers peers/bin/python

Each run is a new process, the two sides take turns, and their answers must agree. The median is shown.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys

import numpy as np

# Timed from after the imports and one warm-up call. PreliZ takes one distribution at a time.
HDI = """
import time, json, numpy as np
{imports}
heads = np.random.default_rng(1).integers(1, 200, ({count}, 2))
alpha, beta = 1.0 + heads.T
def hdis(alpha, beta):
    return {call}
hdis(alpha[:2], beta[:2])
start = time.process_time()
answer = hdis(alpha, beta)
print(json.dumps([time.process_time() - start, np.asarray(answer, dtype=float).tolist()]))
"""
# Timed from the start of the process, so imports count.
UPDATE = """
import time, json
{code}
print(json.dumps([time.process_time(), [float(one) for one in answer]]))
"""
UPDATES = {
    "One beta-binomial update, with mean and 95% interval": (
        "from jigo.families import Beta, Binomial\n"
        "posterior = Binomial(Beta(1, 1)).update(13, trials=100).posterior\n"
        "answer = posterior.mean(), *posterior.interval(0.95)",
        "from conjugate.distributions import Beta\nfrom conjugate.models import binomial_beta\n"
        "posterior = binomial_beta(n=100, x=13, prior=Beta(1, 1)).dist\n"
        "answer = posterior.mean(), *posterior.interval(0.95)",
    ),
    "10⁶ beta-binomial updates, with means": (
        "import numpy as np\nfrom jigo.families import Beta, Binomial\n"
        "answer = Binomial(Beta(1, 1)).update_each(np.arange(10**6) % 101, trials=100).eap()[:200]",
        "import numpy as np\nfrom conjugate.distributions import Beta\nfrom conjugate.models import binomial_beta\n"
        "answer = binomial_beta(n=100, x=np.arange(10**6) % 101, prior=Beta(1, 1)).dist.mean()[:200]",
    ),
    "A Poisson rate from 10⁶ counts, with mean and 95% interval": (
        "import numpy as np\nfrom jigo.families import Gamma, Poisson\n"
        "posterior = Poisson(Gamma(2, 1)).update(np.arange(10**6) % 7).posterior\n"
        "answer = posterior.mean(), *posterior.interval(0.95)",
        "import numpy as np\nfrom conjugate.distributions import Gamma\nfrom conjugate.models import poisson_gamma\n"
        "y = np.arange(10**6) % 7\n"
        "posterior = poisson_gamma(x_total=y.sum(), n=len(y), prior=Gamma(2, 1)).dist\n"
        "answer = posterior.mean(), *posterior.interval(0.95)",
    ),
}


def run(python, code):
    # Idle BLAS threads spin, and would add to the CPU time of both sides.
    environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
    done = subprocess.run([python, "-c", code], stdout=subprocess.PIPE, text=True, check=True, env=environment)
    return json.loads(done.stdout)


def compare(task, peer, pythons, programs, repeats, tolerance):
    rounds = [[run(*side) for side in zip(pythons, programs, strict=True)] for _ in range(repeats)]
    np.testing.assert_allclose(rounds[0][0][1], rounds[0][1][1], rtol=0, atol=tolerance)
    ours, theirs = (statistics.median(seconds for seconds, _ in side) for side in zip(*rounds, strict=True))
    print(f"| {task} | {ours:.3f} s | {peer} {theirs:.2f} s | {theirs / ours:.1f}× |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--peers", default=sys.executable, help="a Python that has preliz and conjugate-models")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--count", type=int, default=10_000, help="how many HDIs")
    options = parser.parse_args()
    pythons = sys.executable, options.peers
    print("| Task | jigo | Peer | Ratio |\n|---|--:|--:|--:|")
    for task, codes in UPDATES.items():
        compare(task, "conjugate-models", pythons, [UPDATE.format(code=code) for code in codes], options.repeats, 1e-9)
    sides = [
        ("from jigo.families import Beta", "np.transpose(Beta(alpha, beta).hdi(0.95)[0])"),
        ("import preliz", "[preliz.Beta(a, b).hdi(0.95, fmt='none') for a, b in zip(alpha, beta)]"),
    ]
    programs = [HDI.format(imports=imports, call=call, count=options.count) for imports, call in sides]
    compare(f"95% HDIs of {options.count:,} betas", "PreliZ", pythons, programs, 1, 1e-3)


if __name__ == "__main__":
    main()
