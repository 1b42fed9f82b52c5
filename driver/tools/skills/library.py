"""Finds the skills, afresh each time, and reads their files. It all blocks, and is for a thread."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path

from datapoints.refusal import excerpt
from driver.config.load import Config
from driver.site.files.reach import TEXT_TYPES, Reach, clean, is_folder
from driver.site.files.text import saved_text
from driver.site.redaction import without_secrets
from driver.tools.skills.header import folded, header_of
from resolvers.errors import Unavailable
from resolvers.guard import FileGuard

SHIPPED = Path(__file__).with_name("shipped")
FOLDER = "aigen/skills"
MAX_SKILLS = 200
MAX_FILES = 500
MAX_CHARACTERS = 500_000
_MAX_ENTRIES = 2_000
_TYPES = (*TEXT_TYPES, ".markdown", ".yaml", ".yml", ".toml", ".sql", ".py", ".sh")


@dataclass(frozen=True)
class Skill:
    name: str
    description: str
    place: str
    instructions: Path
    reach: Reach

    @property
    def is_shipped(self) -> bool:
        return self.instructions.is_relative_to(SHIPPED)

    def files(self) -> dict[str, Path]:
        """Its text files, by their paths within it. A model only ever picks one of these."""
        folder = self.instructions.parent
        return {str(path.relative_to(folder)): path for path in self._paths[:MAX_FILES]}

    @property
    def left_out(self) -> str:
        return f"It has more than {MAX_FILES} files, and the rest are left out." * (len(self._paths) > MAX_FILES)

    @cached_property
    def _paths(self) -> list[Path]:
        return list(dict.fromkeys([self.instructions, *self.reach.walk([self.instructions.parent]).paths]))

    def scripts(self) -> dict[str, Path]:
        return {name: path for name, path in self.files().items() if path.suffix.lower() == ".js"}

    def text(self, path: Path) -> str:
        return _text(self.reach, path)


@dataclass(slots=True)
class Skills:
    by_name: dict[str, Skill] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)

    def named(self, written: str) -> Skill:
        if skill := self.by_name.get(folded(written)):
            return skill
        faults = "".join(f". {problem}" for problem in self.problems if f"/{folded(written)}:" in folded(problem))
        raise Unavailable(f"there is no skill {excerpt(written)}; with no name, hsyco_skill_read lists them{faults}")


class Library:
    def __init__(self, config: Config, guard: FileGuard) -> None:
        self._secrets, self._guard = config.secrets, guard

    def look(self) -> Skills:
        """The installation's come first, then the plugins' in order. One of those replaces a shipped namesake."""
        found = Skills()
        folders = list(islice(self._folders(found.problems), MAX_SKILLS + 1))
        for folder in folders[:MAX_SKILLS]:
            place = str(folder.relative_to(self._guard.root))
            try:
                skill = self._skill(folder, place, self._guard)
            except Unavailable as fault:
                found.problems.append(f"{place}: {fault}")
                continue
            if (first := found.by_name.setdefault(skill.name, skill)) is not skill:
                found.by_name[folded(place)] = skill
                found.problems.append(
                    f"{place}: {first.place} is named {skill.name} too, so this one goes by its path; rename one"
                )
        if len(folders) > MAX_SKILLS:
            found.problems.append(f"{FOLDER}: there are more than {MAX_SKILLS} skills, and the rest are left out")
        for folder in _entries(SHIPPED, found.problems):
            # With a guard of its own, since the package may well be in a dot folder.
            skill = self._skill(folder, "comes with aigen", FileGuard(SHIPPED, SHIPPED))
            found.by_name.setdefault(skill.name, skill)
        found.problems = [self._secrets.mask(problem) for problem in found.problems]
        return found

    def masked(self, text: str) -> str:
        return without_secrets(self._secrets.mask_content(text))

    def _folders(self, problems: list[str]) -> Iterator[Path]:
        root = self._guard.root
        for owner in root, *_entries(root / "plugins", problems):
            for entry in _entries(owner / FOLDER, problems):
                if is_folder(entry):
                    yield entry
                elif entry.name.lower() == "skill.md" or entry.suffix.lower() in (".zip", ".skill"):
                    problems.append(f"{entry.relative_to(root)}: put each skill, unpacked, in a folder of its own")

    def _skill(self, folder: Path, place: str, guard: FileGuard) -> Skill:
        if folder.is_symlink():
            raise Unavailable("it is a link; put the skill's folder itself here")
        reach, troubles = Reach(guard, [folder], [folder], _TYPES), list[str]()
        instructions = next((path for path in _entries(folder, troubles) if path.name.lower() == "skill.md"), None)
        if not instructions:
            raise Unavailable(troubles[0] if troubles else "it has no SKILL.md")
        if not Path(os.path.realpath(instructions)).is_relative_to(os.path.realpath(folder)):
            raise Unavailable("its SKILL.md is a link that leads out of its folder")
        text = _text(reach, instructions)
        try:
            name, description = header_of(text, folder.name)
        except Unavailable as fault:
            raise Unavailable(f"{instructions.name}: {fault}") from None
        return Skill(self._secrets.mask_content(name), self.masked(description), place, instructions, reach)


def pick(written: str, files: dict[str, Path], what: str) -> str:
    """By its path or, where that leaves no doubt, in any case and without its folder or ending."""
    wanted = clean(written).removeprefix("./")
    if wanted in files:
        return wanted
    alike = [n for n in files if wanted.lower() in (n.lower(), Path(n).name.lower(), Path(n).stem.lower())]
    if len(alike) != 1:
        known = excerpt(", ".join(alike or files), 2_000) if files else "none"
        raise Unavailable(f"{excerpt(written, 200)} is not one {what} of this skill; it has: {known}")
    return alike[0]


def _text(reach: Reach, path: Path) -> str:
    with saved_text(reach, path) as file:
        text = file.read(MAX_CHARACTERS + 1)
    if len(text) > MAX_CHARACTERS:
        raise Unavailable(f"{excerpt(path.name)} is longer than {MAX_CHARACTERS} characters; split it")
    return text


def _entries(folder: Path, problems: list[str]) -> list[Path]:
    """Without what is hidden, or left by an archiver."""
    try:
        with os.scandir(folder) as scan:
            entries = [Path(entry) for entry in islice(scan, _MAX_ENTRIES + 1)]
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        problems.append(f"{folder} cannot be listed: {str(error.strerror).lower()}")
        return []
    if len(entries) > _MAX_ENTRIES:
        problems.append(f"{folder} has more than {_MAX_ENTRIES} entries, and some are left out")
    return sorted(entry for entry in entries if not entry.name.startswith((".", "__MACOSX")))
