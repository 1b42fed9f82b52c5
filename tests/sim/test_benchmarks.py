import subprocess
import sys

from benchmarks.__main__ import FOLDER, names


def test_every_benchmark_can_be_imported():
    """Nothing else runs them, and they lean on the driver's and the tests' code."""
    modules = [f"benchmarks.{name}{'.__main__' * (FOLDER / name).is_dir()}" for name in names()]
    subprocess.run([sys.executable, "-c", f"import {', '.join(modules)}"], cwd=FOLDER.parent, check=True)
