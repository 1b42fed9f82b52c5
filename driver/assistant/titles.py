"""Names a conversation after the first message that is answered."""

import asyncio
from collections import defaultdict
from contextlib import suppress

from datapoints.refusal import Refused
from driver.assistant.answering import Services
from driver.assistant.conversation import Change, Conversation
from driver.engine.provider import Provider
from driver.site.visitors import Person
from state.chat import Totals


class Titles:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._one_at_a_time: defaultdict[Person, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._waiting: set[Conversation] = set()

    async def give(self, conversation: Conversation, message: str, model: str) -> None:
        """It is tried once. If no model gives one, the start of the message stays."""
        if conversation.state.is_titled or not message or conversation in self._waiting:
            return
        errands = self._services.errands(conversation)
        self._waiting.add(conversation)
        try:
            async with self._one_at_a_time[conversation.owner]:
                title = await errands.title(self._providers(conversation, model), message)
            spent = Totals(input_tokens=errands.usage.input, output_tokens=errands.usage.output)
            with suppress(Refused):
                await conversation.request(Change({"is_titled": True}, spent=spent, title=title))
        finally:
            self._waiting.remove(conversation)

    def _providers(self, conversation: Conversation, model: str) -> list[Provider]:
        """An occupant's text, and text that was meant for a local model, go to no other profile."""
        role, models = conversation.owner.role, self._services.models
        if conversation.is_gone:
            return []
        try:
            own = models.provider(role, model)
        except Refused:
            return []
        if role == "client" or own.profile.is_local or own.profile.local:
            return [own]
        return [provider for provider in models.enabled(role) if not provider.profile.lacks_key]
