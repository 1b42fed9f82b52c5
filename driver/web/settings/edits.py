"""What a page asks to change, what it may not, and the files that result."""

import re
from collections.abc import Iterator
from typing import Annotated, NamedTuple

from pydantic import Field, StringConstraints

from driver.config.bundles import BUNDLES
from driver.config.files import FAMILIES, Files, Kind
from driver.config.profiles import provider_name
from driver.config.properties import ConfigError, Entries
from driver.config.secrets import MASK
from driver.config.values import NAME
from driver.web.api import Given
from driver.web.settings.forms import is_true
from driver.web.settings.shown import hiding_secrets, shown_value
from providers.models import PROVIDERS

_MOST_PROBLEMS = 8


class Edit(Given):
    """Of one profile or I/O server. An empty value removes its key, and options that are not named stay."""

    name: Annotated[str, StringConstraints(pattern=f"^{NAME}$", to_lower=True)]
    is_new: bool = False
    changes: dict[str, Annotated[str, StringConstraints(strip_whitespace=True)]] = Field(default_factory=dict)


Edits = dict[Kind, list[Edit]]


class Problem(NamedTuple):
    text: str
    kind: Kind | None = None
    name: str = ""
    option: str = ""


def edited(files: Files, kind: Kind, edits: list[Edit]) -> Files:
    """`edits` are all that shall remain, in order."""
    document = files.document(kind)
    for name in set(document.names()) - {edit.name for edit in edits if not edit.is_new}:
        document.remove(name)
    sections = files.sections(kind)
    for edit in edits:
        # Removals come last, so that new keys still find their siblings.
        for option, value in sorted(_with_variables(edit, kind).items(), key=lambda change: not change[1]):
            saved = None if edit.is_new else sections.get(edit.name, {}).get(option)
            if not saved or saved.value != value:
                document.set(edit.name, option, value)
    if kind == "profiles":
        document.order([edit.name for edit in edits])
    return files.having(kind, bytes(document))


def steps(files: Files, edits: Edits) -> list[Files]:
    """The way to the edited files, one file at a time. If they start before and after, they start after each step.

    The profiles that the old I/O servers use, and their fallbacks, stay as they are until the new servers are written.
    """
    servers = edited(files, "ioservers", edits["ioservers"])
    final = edited(servers, "profiles", edits["profiles"])
    if servers == files:
        return [final]
    used = {s["profile"].value.lower() for s in files.sections("ioservers").values() if "profile" in s}
    old = files.sections("profiles")
    for _ in old:
        used |= {old[name]["fallback"].value.lower() for name in used if "fallback" in old.get(name, {})}
    held = {name: Edit(name=name) for name in old if name in used}
    meanwhile = {edit.name: edit for edit in edits["profiles"]} | held
    bridge = edited(files, "profiles", list(meanwhile.values())).data["profiles"]
    return [files.having("profiles", bridge), servers.having("profiles", bridge), final]


def forbidden(files: Files, kind: Kind, edits: list[Edit]) -> Iterator[Problem]:
    sections, secrets, seen = files.sections(kind), hiding_secrets(files), set()
    for edit in edits:
        saved = {} if edit.is_new else sections.get(edit.name, {})
        if edit.name in seen:
            yield Problem("another has this name", kind, edit.name)
        elif not saved and not any(edit.changes.values()):
            yield Problem("it has no settings", kind, edit.name)
        seen.add(edit.name)
        for option, value in edit.changes.items():
            if option not in FAMILIES[kind].options:
                yield Problem("there is no such option", kind, edit.name, option[:64])
            elif option.endswith("_env"):
                yield Problem("an environment variable can be named only in the file", kind, edit.name, option)
            elif MASK in value and option in saved and shown_value(saved[option], secrets) != saved[option].value:
                yield Problem(f"type what {MASK} hides again, or leave it out", kind, edit.name, option)
        if kind == "profiles":
            yield from (Problem(text, kind, edit.name, option) for option, text in _profile_faults(saved, edit))


def invalid(files: Files, edits: Edits) -> list[Problem]:
    """As the start would find. It stops at the first fault, so a faulty change is left out to find the next."""
    problems: list[Problem] = []
    while len(problems) < _MOST_PROBLEMS:
        candidate = edited(edited(files, "ioservers", edits["ioservers"]), "profiles", edits["profiles"])
        try:
            candidate.load()
            break
        except ConfigError as error:
            problem = located(error, candidate)
        if any(problem[1:] == earlier[1:] for earlier in problems):
            break
        problems.append(problem)
        edits = {kind: [_without(edit, kind, problem) for edit in own] for kind, own in edits.items()}
    return problems


def located(error: ConfigError, files: Files) -> Problem:
    """At its field, if it has one."""
    message = hiding_secrets(files).mask_content(str(error))
    for kind, family in FAMILIES.items():
        # After the name of the whole, the text may name an option itself.
        owner = rf"{re.escape(family.prefix)}({NAME})"
        shape = rf"{re.escape(str(files.path(kind)))}(?:, line \d+)?: {owner}(?:(?:: \1)?\.([\w.]+))?(:? )(.*)"
        if match := re.fullmatch(shape, str(error), re.DOTALL | re.IGNORECASE):
            name, option = match[1].lower(), (match[2] or "").lower()
            if not option or option in family.options:
                text = hiding_secrets(files).mask_content(match[4]).replace(f"{files.home}/", "")
                text = text if match[3] == ": " else f"this {text}"
                return Problem(text, kind, name, option.removesuffix("_env"))
    return Problem(message)


def _with_variables(edit: Edit, kind: Kind) -> dict[str, str]:
    """A secret that is typed or removed takes the place of its variable."""
    variables = [f"{option}_env" for option in edit.changes if f"{option}_env" in FAMILIES[kind].options]
    return edit.changes | dict.fromkeys(variables, "")


def _without(edit: Edit, kind: Kind, problem: Problem) -> Edit:
    if (kind, edit.name) != (problem.kind, problem.name):
        return edit
    return edit.model_copy(update={"changes": {k: v for k, v in edit.changes.items() if k != problem.option}})


def _profile_faults(saved: Entries, edit: Edit) -> Iterator[tuple[str, str]]:
    old = {option: entry.value for option, entry in saved.items()}
    new = old | edit.changes
    if _destination(old) != _destination(new):
        if (old.get("api_key") or old.get("api_key_env")) and "api_key" not in edit.changes:
            yield "api_key", "type the key again, or remove it: a stored key is not sent to another address or provider"
        if "@" in old.get("base_url", "") and "base_url" not in edit.changes:
            yield "base_url", "type the address again: its stored login is not sent to another provider"
    surfaces = {surface for surface in ("manager", "client", "ioserver") if is_true(new.get(surface, ""))}
    for bundle in re.findall(r"[^,\s]+", edit.changes.get("tools", "").lower()):
        if bundle in BUNDLES and not BUNDLES[bundle].surfaces & surfaces:
            yield "tools", f"nothing that this profile is enabled for can use {bundle}"


def _destination(values: dict[str, str]) -> tuple[str, str]:
    provider = provider_name(values.get("provider", ""))
    own = PROVIDERS[provider].base_url if provider in PROVIDERS else None
    return provider, (values.get("base_url") or own or "").rstrip("/")
