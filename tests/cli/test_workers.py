"""Workers end with the command that started them."""

import subprocess
import sys

SCRIPT = """
import time
from jigo.cli.executors import opened
with opened("processes", 1) as pool:
    pool.submit(print, "working", flush=True).result()
    pool.submit(time.sleep, 100).result()
"""


def test_no_worker_outlives_a_terminated_command():
    with subprocess.Popen([sys.executable, "-c", SCRIPT], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as command:
        assert command.stdout.readline().strip() == b"working"
        command.terminate()
        # The worker holds the same pipe, which therefore closes only once it has gone too.
        assert command.communicate(timeout=30)[0] == b""
