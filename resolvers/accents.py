"""A Mac saves the accents in a file's name as characters of their own, and a keyboard does not type them so."""

import os
import unicodedata
from pathlib import Path


def as_saved(folder: Path, name: str) -> str:
    """The name in the form in which the file has it, if there is one."""
    if name.isascii():
        return name
    forms = name, unicodedata.normalize("NFC", name), unicodedata.normalize("NFD", name)
    return next((form for form in forms if os.path.lexists(folder / form)), name)
