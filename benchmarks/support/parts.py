"""The parts of a benchmark that its command line asks for."""

import sys
from collections.abc import Callable


def chosen(*parts: Callable) -> list[Callable]:
    """All of them, if none is named."""
    known = {part.__name__: part for part in parts}
    if wrong := [name for name in sys.argv[1:] if name not in known]:
        sys.exit(f"there is no part {wrong[0]}; there are: {', '.join(known)}")
    return [known[name] for name in sys.argv[1:] or known]
