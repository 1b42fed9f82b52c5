import subprocess
import sys

from sim.process import free_port


def test_processes_that_would_choose_the_same_ports_get_different_ones():
    ours = {free_port() for _ in range(200)}
    program = (
        "import os; os.getpid = os.getppid; from sim.process import free_port;"
        "print(*(free_port() for _ in range(200)))"
    )
    theirs = set(map(int, subprocess.check_output([sys.executable, "-c", program]).split()))
    assert len(theirs) > 50 and not ours & theirs
