"""What saving does to the text of the files."""

from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from driver.config.files import FAMILIES, Files
from driver.web.settings.edits import Edit, edited

PROFILES = """\
# About the file.

# Ollama, in the cellar.
Local.Provider=ollama
#local.base_model = gemma3
Local.colour.daily=5

  ! The cloud.
  cloud.provider : anthropic
  cloud.writable : a.*, \\
      b.*

#other.provider = openai
"""
LOCAL, CLOUD = PROFILES.split("\n\n")[1:3]


def files_with(kind, text):
    return Files(Path(), dict.fromkeys(FAMILIES, b"") | {kind: text.encode()})


def saved(text, wanted, kind="profiles"):
    files = files_with(kind, text)
    edits = [Edit(name=n, is_new=n not in files.sections(kind), changes=changes) for n, changes in wanted.items()]
    return edited(files, kind, edits)


@pytest.mark.parametrize(("mark", "newline"), [("", "\n"), ("\ufeff", "\r\n"), ("", "\r")])
@pytest.mark.parametrize(
    ("wanted", "old", "new"),
    [
        ({"local": {"provider": "ollama"}, "cloud": {}}, "", ""),
        ({"local": {"provider": "gemini"}, "cloud": {}}, "Provider=ollama", "Provider=gemini"),
        ({"local": {"base_model": "a:b"}, "cloud": {}}, "gemma3\n", "gemma3\nLocal.base_model=a:b\n"),
        ({"local": {}, "cloud": {"retries": "1"}}, "b.*\n", "b.*\n  cloud.retries : 1\n"),
        ({"local": {}, "cloud": {"writable": ""}}, "  cloud.writable : a.*, \\\n      b.*\n", ""),
        ({"cloud": {}, "local": {}}, f"{LOCAL}\n\n{CLOUD}", f"{CLOUD}\n\n{LOCAL}"),
        ({"cloud": {}}, f"{LOCAL}\n\n", ""),
        ({"local": {}, "cloud": {}, "other": {"provider": "x"}}, "b.*\n", "b.*\n\n  other.provider : x\n"),
    ],
)
def test_only_what_was_edited_changes(wanted, old, new, mark, newline):
    text = saved(mark + PROFILES.replace("\n", newline), wanted).data["profiles"].decode()
    assert text == mark + PROFILES.replace(old, new).replace("\n", newline)


def test_an_io_server_takes_only_its_own_lines_with_it():
    before = "# Zone\ntimezone = UTC\n# Gate\nioserver.a.profile = p\nioserver.a.task.x = 1\nioserver.ab.profile = p"
    after = saved(before, {"ab": {"model": "base"}}, "ioservers").data["ioservers"]
    assert after == b"# Zone\ntimezone = UTC\n# Gate\nioserver.ab.profile = p\nioserver.ab.model = base\n"


NAMES = st.sampled_from(["a", "ab", "c-1", "d"])
VALUES = st.text(
    st.sampled_from("\\\n\r\t\f #!=:u0é😀\u2028\x85\x00\ufeffa.") | st.characters(codec="utf-8"), max_size=12
)
OPTIONS = {"profiles": ["provider", "writable", "base_model"], "ioservers": ["profile", "system", "history.maxsize"]}


@st.composite
def cases(draw):
    kind = draw(st.sampled_from(list(OPTIONS)))
    prefix, options = FAMILIES[kind].prefix, st.sampled_from(OPTIONS[kind])
    setting = st.builds(
        lambda lead, name, option, spell, rest: lead + spell(f"{prefix}{name}.{option}") + rest,
        st.sampled_from(["", "", "\t", "#"]),
        NAMES,
        options | st.just("task.x"),
        st.sampled_from([str, str.upper]),
        st.sampled_from([" = v", "=é  ", ": v", " v", " =", " = v\\\n  w", " = \\\\", " = v\\\n"]),
    )
    lines = draw(st.lists(setting | st.sampled_from(["", " ", "# words \\", "! more", "timezone = UTC"]), max_size=14))
    newline = draw(st.sampled_from(["\n", "\r\n"]))
    text = "\n".join(line.partition("\\")[0] if line.startswith(f"#{prefix}") else line for line in lines)
    text = draw(st.sampled_from(["", "\ufeff"])) + text.replace("\n", newline) + draw(st.sampled_from(["", newline]))
    return kind, text, draw(st.dictionaries(NAMES, st.dictionaries(options, VALUES)))


@given(cases())
def test_any_edit_reads_back_as_typed_and_touches_nothing_else(case):
    kind, text, wanted = case
    before, after, prefix = files_with(kind, text), saved(text, wanted, kind), FAMILIES[kind].prefix
    removed = tuple(f"{prefix}{name}." for name in before.sections(kind) if name not in wanted)
    typed = {f"{prefix}{name}.{option}": value for name, own in wanted.items() for option, value in own.items()}
    expected = {key: entry.value for key, entry in before.entries(kind).items() if not key.startswith(removed)}
    expected |= {key: value.strip() for key, value in typed.items()}
    found = {key: entry.value for key, entry in after.entries(kind).items()}
    assert {key: value for key, value in found.items() if value} == {k: v for k, v in expected.items() if v}
    if kind == "profiles":
        assert list(after.sections(kind)) == [name for name in wanted if name in after.sections(kind)]

    def untouched(files):
        lines = files.data[kind].removeprefix("\ufeff".encode()).splitlines()
        return Counter(line for line in lines if line.strip() and not line.strip().lower().startswith(edited_lines))

    edited_lines = tuple(start.encode() for start in (*typed, *removed, "w", *"#!" * bool(removed)))
    assert untouched(after) == untouched(before)
    assert after.data[kind].startswith("\ufeff".encode()) == text.startswith("\ufeff")
    assert saved(text, {name: {} for name in before.sections(kind)}, kind) == before
