"""The package as users get it, outside the checkout."""

import subprocess
import venv
from pathlib import Path

import pytest

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]

CHECKOUT = Path(__file__).parents[2]


def test_a_wheel_and_a_git_install_both_run(tmp_path):
    def run(program, *arguments):
        command = [tmp_path / "venv/bin" / program, *arguments]
        return subprocess.run(
            command, cwd=tmp_path, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True, check=True
        ).stdout

    venv.create(tmp_path / "venv", with_pip=True)
    run("pip", "wheel", "--quiet", "--no-deps", CHECKOUT)
    for number, source in enumerate([next(tmp_path.glob("aigen-*.whl")), f"git+{CHECKOUT.as_uri()}"]):
        run("pip", "install", "--quiet", "--constraint", CHECKOUT / "constraints.txt", source)
        assert run("aigen", "init", "--home", f"home{number}").count("wrote") == 2
        assert run("aigen", "demo").count("[stand-in, not a model]") == 6
        run("pip", "uninstall", "--quiet", "--yes", "aigen")
