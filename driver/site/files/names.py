"""The names that people and models give to files, and the types that follow from them."""

import mimetypes
import re
import unicodedata
from pathlib import PurePosixPath

from resolvers.files import DOCUMENTS

# File systems take 255, and a browser may add " (1)".
MAX_BYTES = 200
_EXTENSION = re.compile(r"(?:\.tar)?\.\w{1,16}\Z")
_REFUSED_BY_WINDOWS = str.maketrans(dict.fromkeys('<>:"|?*', "_"))
# Python's own table and not the machine's, so that every site answers alike.
_TYPES = {
    **mimetypes.MimeTypes().types_map[True],
    **{suffix: mime for suffix, mime in DOCUMENTS.items() if mime},
    **dict.fromkeys((".log", ".ini", ".java", ".yaml", ".yml", ".toml"), "text/plain"),
    ".md": "text/markdown",
    ".js": "text/javascript",
    ".webp": "image/webp",
}


def safe_name(written: str) -> str:
    """No path, nothing invisible that could disguise the extension, and a length that can be saved."""
    last = re.split(r"[/\\]", written[-4096:])[-1]
    visible = "".join(filter(str.isprintable, " ".join(last.split())))
    name = unicodedata.normalize("NFC", visible).translate(_REFUSED_BY_WINDOWS).rstrip(". ")
    extension = found[0] if (found := _EXTENSION.search(name)) else ""
    stem = name.removesuffix(extension).lstrip(". ").encode()[: MAX_BYTES - len(extension.encode())]
    return (stem.decode(errors="ignore") or "file") + extension


def mime_of(name: str) -> str:
    return _TYPES.get(PurePosixPath(name).suffix.lower(), "application/octet-stream")


def suffix_for(mime: str) -> str:
    return next((suffix for suffix, each in _TYPES.items() if each == mime), "")
