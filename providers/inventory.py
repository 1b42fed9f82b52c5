"""What an endpoint tells of its models beyond their names. One that tells nothing is no failure."""

import asyncio
from contextlib import suppress
from typing import NamedTuple

from providers.adapter import Adapter
from providers.messages import Json
from providers.models import LEVELS, PROVIDERS, ProviderName, Reasoning

_OTHER_TYPES = ("embedding", "embeddings", "rerank", "image", "audio", "transcribe", "moderation")
_SWITCH: dict[object, Reasoning] = {False: "none", True: "medium"}


class Told(NamedTuple):
    chats: bool = True
    levels: tuple[Reasoning, ...] | None = None


async def told_of(adapter: Adapter, provider: ProviderName, names: list[str]) -> dict[str, Told]:
    if provider == "ollama":
        return dict(zip(names, await asyncio.gather(*(_shown(adapter, name) for name in names)), strict=True))
    told = {name: Told(_named_for_chat(provider, name)) for name in names}
    if provider == "openai_compatible" and names:
        with suppress(Exception):
            for name, entry in (await adapter.listing()).items():
                told[name] = _listed(entry)
    return told


async def first_for_chat(adapter: Adapter, provider: ProviderName, names: list[str]) -> str | None:
    for name in names:
        if (await _shown(adapter, name)).chats if provider == "ollama" else _named_for_chat(provider, name):
            return name
    return None


def _named_for_chat(provider: ProviderName, name: str) -> bool:
    pattern = PROVIDERS[provider].not_for_chat
    return not (pattern and pattern.search(name))


def _listed(entry: Json) -> Told:
    chats = entry.get("type") not in _OTHER_TYPES and _named_for_chat("openai_compatible", entry["id"])
    reasons = {"reasoning", "reasoning_effort"} & set(entry.get("supported_parameters") or ())
    return Told(chats, PROVIDERS["openai_compatible"].usual_levels if reasons else None)


async def _shown(adapter: Adapter, name: str) -> Told:
    with suppress(Exception):
        shown = await adapter.details(name)
        values = [_SWITCH.get(value, value) for value in (shown.get("thinking") or {}).get("values") or ()]
        chats = "completion" in (shown.get("capabilities") or ["completion"])
        return Told(chats, tuple(level for level in LEVELS if level in values) or None)
    return Told()
