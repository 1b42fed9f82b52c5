import os
import subprocess
import sys

from sim.process import free_port


def test_a_process_with_a_like_id_draws_from_other_ports():
    ours = free_port()
    program = f"import os; os.getpid = lambda: {os.getpid()}; from sim.process import free_port; print(free_port())"
    assert int(subprocess.check_output([sys.executable, "-c", program])) // 100 != ours // 100
