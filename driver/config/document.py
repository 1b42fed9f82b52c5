"""Changes keys of the form `<prefix><name>.<option>` in a properties file, and leaves every other byte as it is."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from itertools import groupby

import javaproperties

from driver.config.values import NAME

_BOM = "\ufeff"
_ENDING = re.compile(r"(?:\r\n|\r|\n)\Z")
_CONTINUES = re.compile(r"(?<!\\)(?:\\\\)*\\(?:\r\n|\r|\n)\Z")
_HEAD = re.compile(r"([ \t\f]*)[\w.-]+([ \t\f]*[=:][ \t\f]*|[ \t\f]+)")
_COMMENTED_KEY = re.compile(r"\s*[#!]\s*([\w.-]+)\s*=")
_NEEDS_ESCAPE = re.compile(r"\A[=:]|[\\\x00-\x1f\x7f-\x9f\u2028\u2029\ufeff]")
_ESCAPES = {"\\": r"\\", "\n": r"\n", "\r": r"\r", "\t": r"\t", "=": r"\=", ":": r"\:"}


@dataclass(eq=False, slots=True)
class _Line:
    """With its continuations and its ending."""

    source: str
    key: str = ""  # as it is spelled; a comment's is the key that it comments out
    is_setting: bool = False


class Document:
    """Of a file that `properties.read` accepts. Names and options are given in lower case."""

    def __init__(self, data: bytes, prefix: str, options: Collection[str]) -> None:
        text = data.decode()
        self._bom, text = _BOM * text.startswith(_BOM), text.removeprefix(_BOM)
        self._prefix, self._options = prefix, options
        self._shape = re.compile(rf"{re.escape(prefix)}({NAME})\.(.+)", re.DOTALL)
        self._newline = ending[0] if (ending := re.search(r"\r\n|\r|\n", text)) else "\n"
        self._lines = [_line(element) for element in javaproperties.parse(text)]

    def __bytes__(self) -> bytes:
        lines = [*map(self._closed, self._lines[:-1]), *(line.source for line in self._lines[-1:])]
        return (self._bom + "".join(lines)).encode()

    def names(self) -> list[str]:
        return list(self._first_lines())

    def set(self, name: str, option: str, value: str) -> None:
        """An empty value removes the key."""
        same = [line for line in self._lines if line.is_setting and self._parts(line) == (name, option)]
        if not (value := value.strip()):
            self._lines = [line for line in self._lines if line not in same]
        elif same:
            ending = _ENDING.search(same[-1].source)
            same[-1].source = _written(same[-1].key, value, like=same[-1]) + (ending[0] if ending else "")
        else:
            self._insert(name, option, value)

    def remove(self, name: str) -> None:
        """With all its keys, known or not, and the comments that are about it alone."""
        owners, gone = self._owners(), set[_Line]()
        groups = self._paragraphs_and_gaps()
        for index, group in enumerate(groups):
            own = [line for line in group if owners[line] == name]
            # The first paragraph's words may be about the whole file.
            is_all_its_own = len(own) == len(group) and index > 0
            gone.update(line for line in own if line.key or is_all_its_own)
            if is_all_its_own and group[0].source.strip():
                gone.update(groups[index - 1])
        self._lines = [line for line in self._lines if line not in gone]

    def order(self, names: list[str]) -> None:
        """Those that change places take each other's, with their comments."""
        first = self._first_lines()
        heirs = {old: new for old, new in zip(first, (n for n in names if n in first), strict=True) if old != new}
        owners, lines = self._owners(), list[_Line]()
        for owner, lines_in_a_row in groupby(self._lines, owners.get):
            run = list(lines_in_a_row)
            if owner not in heirs:
                lines += run
            elif first[owner] in run:
                lines += (line for line in self._lines if owners[line] == heirs[owner])
        self._lines = lines

    def _insert(self, name: str, option: str, value: str) -> None:
        owners = self._owners()
        own = [line for line in self._lines if line.key and owners[line] == name]
        siblings = [line for line in own if line.is_setting]
        if siblings:
            stem = siblings[0].key[: len(self._prefix + name)]
            examples = [line for line in own if self._parts(line) == (name, option)]
            place = self._lines.index((examples or siblings)[-1]) + 1
        else:
            stem, place = self._prefix + name, self._room_for_a_name()
        like = next(reversed(siblings or [line for line in self._lines if line.is_setting]), None)
        key = f"{stem}.{option}"
        self._lines.insert(place, _Line(_written(key, value, like) + self._newline, key, True))

    def _room_for_a_name(self) -> int:
        """A paragraph of its own, after the last that has one of its kind."""
        kin = [g for g in self._paragraphs_and_gaps() if any(line.is_setting and self._parts(line)[0] for line in g)]
        place = self._lines.index(kin[-1][-1]) + 1 if kin else len(self._lines)
        if place and self._lines[place - 1].source.strip():
            self._lines.insert(place, _Line(self._newline))
            return place + 1
        return place

    def _parts(self, line: _Line) -> tuple[str, str]:
        match = self._shape.fullmatch(line.key.lower())
        return (match[1], match[2]) if match else ("", "")

    def _first_lines(self) -> dict[str, _Line]:
        first: dict[str, _Line] = {}
        for line in self._lines:
            name, option = self._parts(line)
            if line.is_setting and option in self._options:
                first.setdefault(name, line)
        return first

    def _paragraphs_and_gaps(self) -> list[list[_Line]]:
        return [list(group) for _, group in groupby(self._lines, lambda line: not line.source.strip())]

    def _owners(self) -> dict[_Line, str]:
        """Words go with the next key in their paragraph, or else the last. A gap goes with what is on both sides."""
        owners = dict.fromkeys(self._lines, "")
        groups = self._paragraphs_and_gaps()
        for group in groups:
            present = {self._parts(line)[0] for line in group if line.is_setting}
            name = next((self._parts(line)[0] for line in reversed(group) if line.key), "")
            for line in reversed(group):
                name = self._parts(line)[0] if line.key else name
                owners[line] = name if name in present else ""
        for before, gap, after in zip(groups, groups[1:], groups[2:], strict=False):
            if not gap[0].source.strip() and owners[before[-1]] == owners[after[0]]:
                owners |= dict.fromkeys(gap, owners[after[0]])
        return owners

    def _closed(self, line: _Line) -> str:
        """What was the last line may lack its ending, or end in a backslash that would swallow the next."""
        source = line.source if _ENDING.search(line.source) else line.source + self._newline
        is_comment = source.lstrip(" \t\f").startswith(("#", "!"))
        continued = None if is_comment else _CONTINUES.search(source)
        return source + continued[0].lstrip("\\") if continued else source


def _line(element: javaproperties.PropertiesElement) -> _Line:
    if isinstance(element, javaproperties.KeyValue):
        return _Line(element.source, element.key.strip(), True)
    commented = _COMMENTED_KEY.match(element.source)
    return _Line(element.source, commented[1] if commented else "")


def _written(key: str, value: str, like: _Line | None) -> str:
    head = _HEAD.match(like.source) if like else None
    indent, separator = head.groups() if head else ("", " = ")
    if separator in (" =", " :"):  # it had no value
        separator += " "
    escaped = _NEEDS_ESCAPE.sub(lambda found: _ESCAPES.get(found[0], f"\\u{ord(found[0]):04x}"), value)
    return indent + key + separator + escaped
