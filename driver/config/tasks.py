"""The ioserver.<name>.task.<task>.* keys of aigen.ini."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC
from pathlib import Path, PurePath
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, PositiveInt

from driver.clock import system_clock
from driver.config import properties
from driver.config.bundles import RULES, tools_named
from driver.config.cameras import CameraSettings
from driver.config.profiles import Profile
from driver.config.properties import ConfigError, Entries, Entry, Section
from driver.config.task_fields import TaskField, parse_kind
from driver.config.values import AnyCase, CommaList, Flag
from driver.config.watches import WatchSettings
from resolvers.errors import Unavailable
from resolvers.files import IMAGES, format_of
from resolvers.guard import FileGuard
from resolvers.tokens import CameraToken, FileToken, Token, parse_period, parse_time, split_prompt

# Anthropic's structured output takes so many values that may be null.
MAX_FIELDS = 16
_NAME = r"[A-Za-z0-9_-]{1,64}"
_PART = re.compile(rf"(field|reference)\.({_NAME})(\.description)?")
# A topic that ends in `set` is a command.
_OWN_NAMES = ("run", "result", "status", "reason", "tokens", "picture", "pictures", "writes", "watch", "set")


@dataclass(frozen=True, slots=True)
class Reference:
    label: str
    path: str
    description: str = ""


class TaskSettings(Section):
    name: str = Field(exclude=True)
    fields: tuple[TaskField, ...] = Field(exclude=True)
    references: tuple[Reference, ...] = Field((), exclude=True)
    watch: WatchSettings | None = Field(None, exclude=True)
    prompt: str
    # These three default to the I/O server's.
    model: Annotated[Literal["mini", "base", "advanced"] | None, AnyCase] = None
    system: str | None = None
    max_output_tokens: PositiveInt | None = Field(None, alias="maxoutputtokens")
    tools: Annotated[frozenset[str], CommaList, AfterValidator(tools_named)] = frozenset()
    pool: Flag = False

    @property
    def tokens(self) -> list[Token]:
        return [piece for piece in split_prompt(self.prompt) if not isinstance(piece, str)]


def take_tasks(entries: Entries) -> dict[str, dict[str, Entries]]:
    """Removes their entries, and returns them by I/O server and task."""
    family = properties.take_family(entries, "ioserver.", rf"{_NAME}\.task\.{_NAME}", _options(), _PART.pattern)
    tasks: dict[str, dict[str, Entries]] = {}
    for name, section in family.items():
        ioserver, _, task = name.lower().split(".")
        tasks.setdefault(ioserver, {})[task] = section
    return tasks


def task_keys_like(key: str) -> Iterator[str]:
    match key.split("."):
        case ["ioserver", ioserver, _, task, *rest] if rest:
            ioserver, task = (name if re.fullmatch(_NAME, name) else "<name>" for name in (ioserver, task))
            part = rest[1] if rest[1:] and re.fullmatch(_NAME, rest[1]) else "<name>"
            parts = (f"{kind}.{part}{end}" for kind in ("field", "reference") for end in ("", ".description"))
            yield from (f"ioserver.{ioserver}.task.{task}.{option}" for option in (*_options(), *parts))


def read_task(name: str, entries: Entries, where: str) -> TaskSettings:
    first = min(entries.values(), key=lambda entry: entry.line)
    fields = tuple(_field(*part) for part in _parts("field", entries))
    if "prompt" not in entries or not entries["prompt"].value:
        raise ConfigError(first.problem(f"the task {name} has no prompt; add task.{name}.prompt"))
    if not 0 < len(fields) <= MAX_FIELDS:
        example = f"task.{name}.field.present = boolean"
        raise ConfigError(first.problem(f"a task needs 1 to {MAX_FIELDS} fields, such as {example}"))
    references = tuple(Reference(label, entry.value, text) for label, entry, text in _parts("reference", entries))
    watched = {key.removeprefix("watch."): e for key, e in entries.items() if key.startswith("watch.") and e.value}
    watch = properties.validate(WatchSettings, watched, f"{where}watch.") if watched else None
    options = {option: entries[option] for option in TaskSettings.options() if option in entries}
    given = {"name": name, "fields": fields, "references": references, "watch": watch}
    return properties.validate(TaskSettings, options, where, **given)


def check_task(
    task: TaskSettings, entries: Entries, profile: Profile, cameras: Sequence[CameraSettings], guard: FileGuard
) -> None:
    """Against the rest of the configuration: a task that could only ever read unknown stops the start."""
    for token in task.tokens:
        if problem := _token_problem(token, cameras):
            raise ConfigError(entries["prompt"].problem(problem))
    names = [token.name for token in task.tokens if isinstance(token, FileToken)]
    for reference in task.references:
        if problem := _reference_problem(reference.path, names, guard):
            raise ConfigError(entries[f"reference.{reference.label}"].problem(problem))
        names.append(PurePath(reference.path).name)
    if lacking := sorted({bundle for tool in task.tools for bundle in RULES[tool].bundles} - profile.tools):
        raise ConfigError(entries["tools"].problem(f"{profile.name}.tools does not allow {', '.join(lacking)}"))
    if task.tools and not profile.tools:
        raise ConfigError(entries["tools"].problem(f"{profile.name}.tools allows no tools"))


def _options() -> list[str]:
    return [*TaskSettings.options(), *(f"watch.{option}" for option in WatchSettings.options())]


def _parts(kind: str, entries: Entries) -> Iterator[tuple[str, Entry, str]]:
    """The fields or the references, each with its name and description."""
    for option, entry in entries.items():
        if not (match := _PART.fullmatch(option)) or match[1] != kind:
            continue
        if not match[3]:
            if not entry.value:
                raise ConfigError(entry.problem("is empty; give it a value, or remove the line"))
            description = entries.get(f"{option}.description")
            yield match[2], entry, description.value if description else ""
        elif f"{kind}.{match[2]}" not in entries:
            raise ConfigError(entry.problem(f"the task has no {kind} {match[2]}"))


def _field(name: str, entry: Entry, description: str) -> TaskField:
    if name in _OWN_NAMES:
        raise ConfigError(entry.problem(f"a task uses this name itself; choose none of {', '.join(_OWN_NAMES)}"))
    try:
        return TaskField(name, parse_kind(entry.value), description)
    except ValueError as error:
        raise ConfigError(entry.problem(str(error))) from None


def _token_problem(token: Token, cameras: Sequence[CameraSettings]) -> str:
    if not isinstance(token, CameraToken):
        return "a file: token takes no path" if re.search(r"[/\\]", token.name) else ""
    views = {
        name.lower(): camera
        for camera in cameras
        for name in (camera.name, *(f"{camera.name}.{region}" for region in camera.regions))
    }
    if (camera := views.get(token.name.lower())) is None:
        return f"there is no camera {token.name}; there are: {', '.join(views) or 'none'}"
    if token.when is None:
        return "" if camera.url else f"{token.name} has no live picture; cam:{token.name}:0 is its newest recording"
    try:
        (parse_period if token.is_period else parse_time)(token.when, system_clock(), UTC)
    except Unavailable as error:
        return str(error)
    return ""


def _reference_problem(path: str, earlier_names: list[str], guard: FileGuard) -> str:
    try:
        with guard.open(path) as file:
            is_image = format_of(path, file.read(16)) in IMAGES
    except Unavailable as error:
        return f"cannot use {Path(guard.root, path)}: {error}"
    if PurePath(path).name in earlier_names:
        return "the model tells pictures apart by their file names, and this one is there twice"
    return "" if is_image else "expected an image, such as a .jpg or .png"
