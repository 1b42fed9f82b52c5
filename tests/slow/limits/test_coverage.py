import re
from pathlib import Path

from driver.config.settings import LimitSettings

HERE = Path(__file__).parent


def test_every_limit_setting_is_passed_under_the_cap():
    marks = " ".join(
        mark for path in HERE.glob("test_*.py") for mark in re.findall(r"(?m)^@passes.*", path.read_text())
    )
    assert {f"limits.{name}" for name in LimitSettings.options()} <= set(re.findall(r'"(.+?)"', marks))
