"""What would be a signal or a hang elsewhere is an error here, and the process goes on working."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it needs Linux's caps on a process")
REFUSED = ("DataError", "EvaluationError", "LimitError", "Warning")


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    script = Path(__file__).with_name("hostile.py")
    done = subprocess.run([sys.executable, script, tmp_path_factory.mktemp("hostile")], capture_output=True, text=True)
    assert done.returncode == 0 and "Exception ignored" not in done.stderr, done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize(
    ("case", "count", "words"),
    [
        ("divide", 4, "divided by zero"),
        ("modulus", 4, "divided by zero"),
        ("recursion", 4, "deeper than the limit"),
        ("vector", 4, "4,294,967,296"),
        ("matrix", 4, "4,294,967,296"),
        ("tape", 1, "memory"),
        ("memory", 1, "memory"),
        ("parameters", 2, "limit"),
        ("draws", 1, "fewer draws"),
    ],
)
def test_a_fault_in_any_block_is_an_error(report, case, count, words):
    outcomes = [text for name, text in report["faults"].items() if name.startswith(case)]
    assert len(outcomes) == count
    assert all(text.startswith(REFUSED) and words in text for text in outcomes), outcomes


def test_too_many_chains_are_refused(report):
    assert report["faults"]["chains"].startswith("UsageError: chains must be a whole number from 1 to 4,096")


def test_ctrl_c_stops_an_endless_loop(report):
    assert list(report["interrupts"].values()) == ["KeyboardInterrupt: "] * 6


def test_threads_and_forks_get_the_same_draws(report):
    assert report["parallel"] == {"threads": True, "forks": [0, 0, 0], "parent": True}


def test_a_full_disk_spoils_neither_a_saved_fit_nor_a_new_one(report):
    assert report["disk"].pop("save").startswith("StorageError: Cannot write")
    assert report["disk"] == {"intact": True, "files": ["fit.nc", "y.csv"], "compiles": 77}


def test_the_model_is_as_good_as_before(report):
    assert report["after"] == report["before"]
