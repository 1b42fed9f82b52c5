"""The forms, derived from the Sections. A new option appears by itself, and needs only its words here."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import Any, Literal, get_args, get_origin

from pydantic import SecretStr, TypeAdapter, ValidationError

from driver.config.bundles import BUNDLES
from driver.config.files import FAMILIES
from driver.config.profiles import TIERS, Profile
from driver.config.properties import Section
from providers.messages import Json
from providers.models import PROVIDERS

# By option: the group, the label and the meaning. Groups and fields are shown in this order.
_WORDS: dict[str, dict[str, tuple[str, str, str]]] = {
    "profiles": {
        "provider": ("Connection", "Provider", ""),
        "base_url": ("Connection", "Address", ""),
        "api_key": ("Connection", "API key", ""),
        "manager": ("Enabled for", "Manager Assistant", "The chat in this Manager."),
        "client": ("Enabled for", "Client Assistant", "The occupants' chat."),
        "ioserver": ("Enabled for", "AIGEN I/O Server", "Prompts from rules and datapoints."),
        "tools": ("Tools", "Tool bundles", ""),
        "writable": (
            "Tools",
            "What the model may change",
            "Names or patterns, separated by commas, such as k.light.*. With none, it changes nothing.",
        ),
        "budget.requests.day": ("Budget", "Requests a day", "Retries and tool rounds count too. Empty is no cap."),
        "budget.requests.month": ("Budget", "Requests a month", "Days and months begin at the site's midnight."),
        "budget.tokens.day": ("Budget", "Tokens a day", "Input and output together, such as 500k."),
        "budget.tokens.month": ("Budget", "Tokens a month", "Such as 10M."),
        "budget.cost.day": ("Budget", "Cost a day", "In US dollars. Its models need a price."),
        "budget.cost.month": ("Budget", "Cost a month", "In US dollars, at list prices or your own."),
        "prices": (
            "Budget",
            "Your own prices",
            "Input/output in US dollars for a million tokens, such as my-model 0.5/2, llama* 0/0. "
            "The built-in models need none.",
        ),
        "fallback": ("Other options", "Fallback", "The profile that answers while this one is down or out of quota."),
        "local": ("Other options", "Runs on site", "Only such a profile is shown cameras that are local-only."),
        "timeout": (
            "Other options",
            "Timeout",
            "Seconds for a call, retries included. By default 120, or 600 for Ollama and local addresses.",
        ),
        "retries": ("Other options", "Retries", "Further attempts after a passing fault."),
    },
    "ioservers": {
        "profile": ("Model", "AI profile", "One that is enabled for AIGEN I/O Server."),
        "model": ("Model", "Model", "Which of the profile's models answers."),
        "maxoutputtokens": ("Model", "Output limit", "The most tokens in one answer."),
        "system": ("Model", "System prompt", "Comes before every conversation of every session."),
        "history": ("Sessions", "Keep the history", "Otherwise each message starts a new conversation."),
        "session.persist": ("Sessions", "Save sessions on disk", "They then survive a restart."),
        "history.maxsize": ("Sessions", "History size", "Prompts and answers that are kept; 0 keeps all."),
        "session.timeout": ("Sessions", "Idle timeout", "Minutes until an idle session is closed; 0 is never."),
        "busy": ("While busy", "A further message", "Is ignored, waits in a queue, or waits until a later one comes."),
        "busy.size": ("While busy", "Queue size", "Messages that can wait for one session or task."),
        "busy.expiry": ("While busy", "Longest wait", "Seconds until a waiting message is dropped."),
        "picture.minutes": (
            "Pictures",
            "Link lifetime",
            "Minutes that a link to the analysed picture works; 0 is off.",
        ),
        "picture.mqtt": ("Pictures", "Publish on MQTT", "The analysed picture itself goes to the broker."),
        "tools.parallel": ("Tools", "Run tool calls together", "Otherwise those of a round run one at a time."),
        "tools.maxrounds": ("Tools", "Tool rounds", "Rounds of tool use before an answer is demanded."),
        "loopguard": ("Other options", "Loop guard", "Repeats before a loop of rules is stopped; 0 is off."),
        "description": ("Other options", "Description", "Your note, which the configuration tools show."),
    },
}
_PROVIDER_LABELS = {"openai": "OpenAI", "openai_compatible": "OpenAI-compatible", "gemini": "Google Gemini"}


@cache
def all_forms() -> Json:
    bundles = [{"id": name, "purpose": purpose, "surfaces": sorted(on)} for name, (purpose, on) in BUNDLES.items()]
    providers = {
        name: {
            "label": _PROVIDER_LABELS.get(name, name.title()),
            "address": facts.base_url,
            "curated": facts.curated,
            "levels": facts.levels,
        }
        for name, facts in PROVIDERS.items()
    }
    fields = {kind: _form(family.section, _WORDS[kind]) for kind, family in FAMILIES.items()}
    return {"fields": fields, "bundles": bundles, "providers": providers, "tiers": TIERS}


def canonical(section: type[Section], option: str, text: str) -> str:
    """A flag or a choice as the forms spell it."""
    if reader := _readers(section).get(option):
        with suppress(ValidationError):
            return _as_text(reader.validate_python(text))
    return text


def is_true(text: str) -> bool:
    return canonical(Profile, "manager", text) == "true"


def _form(section: type[Section], words: dict[str, tuple[str, str, str]]) -> list[Json]:
    fields = {field.alias or name: field for name, field in section.model_fields.items() if not field.exclude}
    form = []
    for option in dict.fromkeys([*words, *fields]):
        field = fields[option]
        group, label, hint = words.get(option, ("Other options", option, ""))
        kind, choices = _kind(field.annotation)
        default = _as_text(field.default) if isinstance(field.default, str | int | float) else ""
        described = {"option": option, "group": group, "label": label, "hint": hint, "kind": kind}
        form.append(described | {"choices": choices, "default": default, "required": field.is_required()})
    return form


@cache
def _readers(section: type[Section]) -> dict[str, TypeAdapter[Any]]:
    return {
        field.alias or name: TypeAdapter(field.rebuild_annotation())
        for name, field in section.model_fields.items()
        if _kind(field.annotation)[0] in ("flag", "choice")
    }


def _kind(annotation: object) -> tuple[str, list[str]]:
    parts = [] if get_origin(annotation) in (dict, list, tuple, frozenset) else list(_parts(annotation))
    if choices := [choice for part in parts if get_origin(part) is Literal for choice in get_args(part)]:
        return "choice", choices
    kinds = {bool: "flag", int: "number", float: "number", SecretStr: "secret"}
    return next((kind for type_, kind in kinds.items() if type_ in parts), "text"), []


def _parts(annotation: object) -> Iterator[object]:
    yield annotation
    for argument in get_args(annotation):
        yield from _parts(argument)


def _as_text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)
