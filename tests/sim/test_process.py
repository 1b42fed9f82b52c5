import subprocess
import sys

from sim.process import free_port

RIVAL = """
import os
os.getpid = os.getppid
from sim.process import free_port
print(*(free_port() for _ in range(200)))
"""


def test_processes_that_would_choose_the_same_ports_get_different_ones():
    ours = {free_port() for _ in range(200)}
    theirs = set(map(int, subprocess.check_output([sys.executable, "-c", RIVAL]).split()))
    assert theirs and not ours & theirs
