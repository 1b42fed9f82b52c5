"""One open file."""

import secrets
from collections import Counter
from dataclasses import dataclass, field
from typing import Literal

from driver.site.buffers.places import Place
from driver.site.buffers.saved import MAX_LINES, Lines, Saved, shared_ends

_REMEMBERED = 50


def new_revision() -> str:
    """Not a digest, against which a guess at a masked secret could be tested."""
    return f"r{secrets.token_hex(4)}"


@dataclass(eq=False, slots=True)
class Buffer:
    place: Place
    saved: Saved | None  # what the text began as; None for a new file
    lines: Lines
    changed: float
    # The last is the current one. From the others, a page learns that its edit arrived though the reply did not.
    revisions: list[str] = field(default_factory=lambda: [new_revision()])
    # The lines that a tool added or removed since the last save. A change that has one of them is marked.
    assisted: Lines = ()
    on_disk: Literal["same", "changed", "gone"] = "same"
    seen: tuple[int, ...] | None = ()  # the file's version at the last look

    @property
    def name(self) -> str:
        return self.place.name

    @property
    def text(self) -> str:
        return "\n".join(self.lines)

    @property
    def revision(self) -> str:
        return self.revisions[-1]

    @property
    def is_edited(self) -> bool:
        return self.saved is None or self.lines != self.saved.lines

    @property
    def is_unsaved(self) -> bool:
        """Also when it is the only copy left."""
        return self.is_edited or self.on_disk == "gone"

    def change(self, lines: Lines, now: float, revision: str = "") -> None:
        self.lines, self.changed = lines, now
        self.revisions = [*self.revisions[-_REMEMBERED:], revision or new_revision()]

    def mark_assisted(self, lines: Lines) -> None:
        """Before it changes to these lines."""
        head, tail = shared_ends(self.lines, lines)
        old, new = (Counter(each[head : len(each) - tail]) for each in (self.lines, lines))
        touched = (old - new) + (new - old) or old + new
        telling = [line for line in touched if line.strip()] or touched
        self.assisted = tuple(dict.fromkeys([*self.assisted, *telling]))[-2 * MAX_LINES :]

    def follow(self, saved: Saved, now: float) -> None:
        self.saved, self.on_disk, self.assisted = saved, "same", ()
        if self.lines != saved.lines:
            self.change(saved.lines, now)
