"""No input gives a parser another error than its own, hangs it or fills the memory. AIGEN_FUZZ multiplies the runs."""

import os
import random
import re
import signal
import subprocess
import sys
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.fuzz.targets import TARGETS, attempt
from tests.support.saved_files import furnish

EFFORT = int(os.environ.get("AIGEN_FUZZ", "1"))
# At this size, reading takes a fraction of a second, and going back over the text for each character takes minutes.
SIZE = 100_000
CPU_SECONDS = 10
NESTS = [(b"[", b"]"), (b'{"a":', b"}"), (b"(", b")"), (b"<a>", b"</a>"), (b"{", b"}"), (b"`${", b"}`")]


@pytest.fixture
def home(tmp_path):
    return furnish(tmp_path)


@contextmanager
def bounded():
    def give_up(*_):
        pytest.fail(f"it took more than {CPU_SECONDS} s of CPU")

    before = signal.signal(signal.SIGVTALRM, give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, CPU_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)


def stretched(sample, chance):
    """With a value deep in brackets, or with a piece repeated and perhaps an ending that fails a match at the last."""
    if chance.random() < 0.25 and (words := list(re.finditer(rb'"\w+"(?!:)|\b[\d.]+\b|null', sample))):
        word, (opening, closing) = chance.choice(words), chance.choice(NESTS)
        depth = chance.choice([250, 600, 900, 5000])
        return sample[: word.start()] + opening * depth + word[0] + closing * depth + sample[word.end() :]
    start = chance.randrange(len(sample))
    piece = sample[start : start + chance.choice([1, 1, 1, 2, 3, 5, 9])]
    rest = chance.choice([sample[start:], sample[start + len(piece) :], b"!\n" + sample[start:], b"\0"])
    return sample[:start] + piece * (SIZE // len(piece)) + rest


@pytest.mark.parametrize("name", TARGETS)
def test_the_samples_are_sound(name, home):
    for sample in TARGETS[name].samples:
        TARGETS[name].parse(home, sample)


@pytest.mark.slow
@pytest.mark.timeout(300 * EFFORT)
@pytest.mark.parametrize("name", TARGETS)
def test_long_runs_and_deep_nesting(name, home):
    chance = random.Random(name)
    for _ in range(30 * EFFORT):
        data = stretched(chance.choice(TARGETS[name].samples), chance)
        (home / "input").write_bytes(data)
        with bounded():
            attempt(name, home, data)


@pytest.mark.slow
@pytest.mark.timeout(1200 * EFFORT)
@pytest.mark.skipif(not find_spec("atheris"), reason="Atheris is installed for Python up to 3.13 on x86-64 only")
def test_inputs_guided_by_coverage(tmp_path):
    command = [sys.executable, "-m", "tests.fuzz.guided", tmp_path, str(2000 * EFFORT)]
    environment = os.environ | {"PYTHONHASHSEED": "0"}
    run = subprocess.run(command, cwd=Path(__file__).parents[2], env=environment, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    assert run.stdout.count(f"Done {2000 * EFFORT} runs") == len(TARGETS)
