"""Made-up secrets, and a search that finds them whole or in part, however they have been encoded."""

import base64
import hashlib
import re
from collections import defaultdict

# Each marker is four unique words, which no escaping changes, between characters that every escaping does.
_WORD = re.compile(rb"zq[0-9a-f]{8}")
_BASE64 = re.compile(rb"[A-Za-z0-9+/_-]{16,}")
ANY_TEXT = "&<>'", '/+"é', "\\?=%"
IN_A_HEADER = "&<>", "/+", "\\?=%"
_names = {}


def marker(name, between=ANY_TEXT):
    words = [f"Zq{hashlib.sha256(f'{name}{number}'.encode()).hexdigest()[:8].upper()}" for number in range(4)]
    _names.update(dict.fromkeys((word.lower().encode() for word in words), name))
    return "".join(word + after for word, after in zip(words, (*between, ""), strict=True))


def markers_in(data):
    """Each one's name, with the text round its first appearance."""
    found = {}
    for text in data, b"\n".join(_decoded(data)):
        for word in _WORD.finditer(text.lower()):
            if name := _names.get(word[0]):
                found.setdefault(name, text[max(0, word.start() - 150) : word.end() + 50])
    return found


def _decoded(data):
    """From each of the four places where the encoding may have begun."""
    for run in set(_BASE64.findall(data)):
        for start in range(4):
            yield base64.urlsafe_b64decode(run[start : start + (len(run) - start) // 4 * 4])


class Output:
    """All that came out, by where it came out."""

    def __init__(self):
        self.places = defaultdict(bytearray)

    def add(self, place, data):
        self.places[place] += data.encode() if isinstance(data, str) else data

    def add_files(self, folder, but=()):
        for path in folder.rglob("*"):
            if path not in but and path.is_file() and not path.is_symlink():
                try:
                    self.add(f"file {path.relative_to(folder)}", path.name.encode() + b"\n" + path.read_bytes())
                except FileNotFoundError:
                    continue

    def found(self):
        """The text round it, by marker and place."""
        return {
            (name, place): text for place, data in self.places.items() for name, text in markers_in(bytes(data)).items()
        }

    def assert_only(self, allowed):
        """`allowed` has a pattern for the places of each marker that must come out. It must, so the search can see."""
        found = self.found()
        is_allowed = {key: key[0] in allowed and re.fullmatch(allowed[key[0]], key[1]) for key in found}
        leaks = defaultdict(list)
        for name, place in sorted(key for key in found if not is_allowed[key]):
            leaks[place].append(name)
        assert not leaks, "\n".join(f"{place} has {names}: {found[names[0], place]}" for place, names in leaks.items())
        assert not allowed.keys() - {name for name, _ in found}
