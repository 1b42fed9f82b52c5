"""Encodings, and exact-match edits."""

import random

import pytest

from datapoints.refusal import Refused
from driver.site.buffers.saved import MAX_BYTES, MAX_LINES, Saved
from driver.site.redaction import without_secrets
from driver.tools.code.edits import Edit, edited
from driver.tools.tool import ToolError

SECRET = 'password = "swordfish"'
MASKED = "password = ***"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (b"a\nb", b"a\nX\xc3\xa8\nb"),
        (b"\xef\xbb\xbfa\r\nb\r\n", b"\xef\xbb\xbfa\r\nX\xc3\xa8\r\nb\r\n"),
        (b"a\rb\r", b"a\rX\xc3\xa8\rb\r"),
        (b"a\nb\r\nc\r\nd\n\r\n", b"a\nX\xc3\xa8\r\nb\r\nc\r\nd\n\r\n"),
    ],
)
def test_a_file_keeps_its_bom_and_endings(before, after):
    saved = Saved.of(before)
    assert saved.having(saved.lines).data == before
    assert saved.having((saved.lines[0], "Xè", *saved.lines[1:])).data == after


def test_any_lines_are_saved_as_they_are():
    chance = random.Random(1)
    for _ in range(2000):
        saved = Saved.of("".join(chance.choices(["a", "b", "\n", "\r\n", "\r"], k=chance.randrange(8))).encode())
        lines = tuple(chance.choices(["a", "b", ""], k=chance.randrange(1, 6)))
        assert saved.having(lines).lines == lines


def test_what_cannot_be_held_is_refused():
    for data, reason in (
        ("a\ncaffè".encode("cp1252"), "line 2 is not UTF-8 text; save the file as UTF-8"),
        ("a".encode("utf-16"), "line 1 is not UTF-8"),
        ("a".encode("utf-16-le"), "line 1 is not UTF-8"),
        (b"a" * (MAX_BYTES + 1), "1 MB"),
        (b"\n" * MAX_LINES, "30,000 lines"),
    ):
        with pytest.raises(Refused, match=reason):
            Saved.of(data)


def apply(text, *edits):
    edits = [Edit(**dict(zip(("oldString", "newString", "replaceAll"), edit, strict=False))) for edit in edits]
    lines = edited(tuple(text.split("\n")), edits, lambda lines: tuple(without_secrets("\n".join(lines)).split("\n")))
    return "\n".join(lines)


@pytest.mark.parametrize(
    ("text", "edits", "result"),
    [
        ("a b", [("a", "c"), ("c b", "d")], "d"),
        ("a a\na", [("a", "bb", True)], "bb bb\nbb"),
        ("a\nb\nc", [("b\r\n", "")], "a\nc"),
        ("", [("", "new\n")], "new\n"),
        ("a", [("a", "/*** note ***/ // *** so")], "/*** note ***/ // *** so"),
        (f"a\n{SECRET}\nb", [(f"a\n{MASKED}", f"x\ny\n{MASKED}"), ("b", "")], f"x\ny\n{SECRET}\n"),
        (SECRET, [(MASKED, f"{MASKED}\nb"), (MASKED, f"pass\n{MASKED}")], f"pass\n{SECRET}\nb"),
        (f"x\n{SECRET}\nx\npin = 1234\nx", [("x", "y\nz", True)], f"y\nz\n{SECRET}\ny\nz\npin = 1234\ny\nz"),
    ],
)
def test_edits_apply_in_order(text, edits, result):
    assert apply(text, *edits) == result


@pytest.mark.parametrize(
    ("text", "edits", "reason"),
    [
        ("a b", [("a", "c"), ("a", "d")], "edit 2 of 2 failed, so none was applied: oldString is not in the text"),
        ("a\nb\na", [("a", "c")], r"2 times \(lines 1, 3\)"),
        ("aaa", [("aa", "c")], "2 times"),
        ("a\nb", [("1: a\n2: b", "c")], "line numbers"),
        ("a  b", [("A b", "c")], "other spaces"),
        ("a", [("", "c")], "empty oldString"),
        ("\n", [("", "c")], "empty oldString"),
        ("", [("", "c", True)], "empty oldString"),
        ("", [("", "c"), ("c", "d")], "edit 1 of 2 .* empty oldString"),
        ("a", [("a", ""), ("", "d")], "edit 2 of 2 .* empty oldString"),
        ("a" * 2000, [("a", "b" * 2000, True)], "1 MB"),
        (SECRET, [("password", "greeting")], "line 1 holds a secret"),
        (SECRET, [(MASKED, "")], "line 1 holds a secret"),
        (f"a\n{SECRET}", [("a\n", "a")], "line 2 holds a secret"),
        (f"{SECRET}\nb", [("\nb", "b")], "line 1 holds a secret"),
        (f"{SECRET}\nb", [("b", MASKED)], "only stands for a secret"),
        ("b", [("b", "http://***@host")], "only stands for a secret"),
        ("-----BEGIN PRIVATE KEY-----\nabc\n-----END PRIVATE KEY-----", [("BEGIN PRIVATE", "x")], "uncover line 2"),
    ],
)
def test_a_failed_edit_says_why(text, edits, reason):
    with pytest.raises(ToolError, match=reason):
        apply(text, *edits)
