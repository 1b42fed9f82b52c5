"""Every limit in docs/limits.md has a case here, and every case names a limit that the manual states."""

import ast
import re
from pathlib import Path

from driver.config.settings import LimitSettings

HERE = Path(__file__).parent
DOCS = HERE.parents[2] / "docs"
FIXED = (DOCS / "limits.md").read_text().partition("## Fixed limits")[2].partition("\n## ")[0]
PASSED = {
    ast.literal_eval(argument)
    for path in HERE.glob("test_*.py")
    for node in ast.walk(ast.parse(path.read_text()))
    for mark in getattr(node, "decorator_list", ())
    if ast.unparse(mark).startswith("passes(")
    for argument in mark.args
}
QUOTED = {tuple(limit.split(": ", 1)) for limit in PASSED if re.match(r"[\w-]+\.md: ", limit)}


def rows():
    area = ""
    for named, what in re.findall(r"(?m)^\| (.*?) ?\| (.+?) \|", FIXED)[1:]:
        area = re.sub(r"\[(.+)\]\(.+\)", r"\1", named) or area
        yield f"{area}: {what}"


def test_every_limit_setting_is_passed_under_the_cap():
    assert {f"limits.{name}" for name in LimitSettings.options()} <= PASSED


def test_every_row_of_the_fixed_limits_is_passed_under_the_cap():
    assert set(rows()) == {limit for limit in PASSED if ": " in limit} - set(map(": ".join, QUOTED))


def test_the_pages_with_limits_of_their_own_have_cases_that_quote_them():
    assert set(re.findall(r"\(([\w-]+\.md)\)", FIXED.rpartition("|")[2])) <= {page for page, _ in QUOTED}
    assert not [words for page, words in QUOTED if words not in " ".join((DOCS / page).read_text().split())]
