"""The routes that choose a model, and start, steer and delete conversations."""

from pydantic import Field

from driver.assistant.assistant import MAX_MESSAGE, Assistant
from driver.assistant.conversation import Conversation
from driver.assistant.models import Chosen
from driver.config.load import Config
from driver.site.cache import FileCache
from driver.web.api import Call, Given, route
from providers.models import Reasoning

ONE = "/assistant/conversations/{id}"
MAX_TITLE = 200


class ModelChoice(Given):
    model: str | None = Field(None, max_length=500)  # by default the conversation's, or the first


class Choice(ModelChoice):
    reasoning: Reasoning | None = None


class FromPage(ModelChoice):
    tab: str = Field("", max_length=64)


class Retry(Choice, FromPage):
    pass


class Message(Retry):
    text: str = ""
    files: list[str] = Field([])


class Changes(Choice):
    title: str = Field("", max_length=MAX_TITLE)


class ConversationsApi:
    def __init__(self, config: Config, assistant: Assistant, cache: FileCache) -> None:
        self._config, self._assistant, self._cache = config, assistant, cache

    @route("GET", "/assistant/models")
    async def models(self, call: Call) -> object:
        models, problems = await self._assistant.models.listed(call.who.role)
        return {
            "models": list(map(_described, models)),
            "problems": problems,
            "file_bytes": self._cache.max_file_bytes,
            "most_files": self._config.limits.attachments,
            "takes_files": any(map(_takes_files, models)),
            "most_characters": MAX_MESSAGE,
        }

    @route("POST", "/assistant/conversations")
    async def create(self, call: Call) -> object:
        return {"id": self._assistant.shelf.create(call.who).id}

    @route("PATCH", ONE)
    async def change(self, call: Call, given: Changes) -> None:
        changes = given.model_dump(exclude_unset=True, exclude=set() if given.model else {"model"})
        await self._assistant.change(self._own(call), changes)

    @route("DELETE", ONE)
    async def delete(self, call: Call) -> None:
        await self._assistant.delete(self._own(call))

    @route("POST", f"{ONE}/messages")
    async def send(self, call: Call, given: Message) -> None:
        model = given.model or ""
        await self._assistant.send(self._own(call), given.text, given.files, model, given.reasoning, given.tab)

    @route("POST", f"{ONE}/stop")
    async def stop(self, call: Call) -> None:
        await self._assistant.stop(self._own(call))

    @route("POST", f"{ONE}/retry")
    async def retry(self, call: Call, given: Retry) -> None:
        await self._assistant.retry(self._own(call), given.model or "", given.reasoning, given.tab)

    @route("POST", f"{ONE}/compact")
    async def compact(self, call: Call, given: FromPage) -> None:
        await self._assistant.compact(self._own(call), given.model or "", given.tab)

    def _own(self, call: Call) -> Conversation:
        return self._assistant.shelf.get(call.who, call["id"])


def _described(chosen: Chosen) -> dict[str, object]:
    offer = chosen.offer
    return {
        "id": chosen.id,
        "profile": chosen.provider.profile.name,
        "name": offer.model.id,
        "tiers": offer.tiers,
        "reasoning": offer.reasoning,
        "default_reasoning": offer.model.reasoning if offer.model.reasoning in offer.reasoning else None,
        "context_window": offer.model.context_window,
        "takes_files": _takes_files(chosen),
    }


def _takes_files(chosen: Chosen) -> bool:
    return "session_files" in chosen.provider.profile.tools and "tools" in chosen.offer.model.capabilities
