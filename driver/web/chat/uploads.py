"""Files on their way into a conversation."""

import asyncio
from collections import Counter, defaultdict

from datapoints.refusal import Refused
from driver.assistant.conversation import Conversation
from driver.assistant.shelf import Shelf
from driver.config.load import Config
from driver.site.cache import CachedFile, FileCache
from driver.site.visitors import Person
from driver.web.api import Call, read_body, route
from driver.web.chat.conversations import ONE

# A person's further ones wait, unread. No places are shared, or a few slow people would hold up everyone.
AT_ONCE = 2
DEADLINE = 600


def tag(conversation: Conversation, file: CachedFile) -> dict[str, object]:
    submitted = file.id in conversation.state.files
    return {"id": file.id, "name": file.name, "size": len(file.data), "submitted": submitted}


class UploadsApi:
    def __init__(self, config: Config, shelf: Shelf, cache: FileCache) -> None:
        self._config, self._shelf, self._cache = config, shelf, cache
        self._under_way: Counter[Person] = Counter()
        self._reading_for: defaultdict[Person, asyncio.Semaphore] = defaultdict(lambda: asyncio.Semaphore(AT_ONCE))

    @route("POST", f"{ONE}/uploads")
    async def upload(self, call: Call) -> object:
        self._shelf.get(call.who, call["id"]).uploads.require_room()
        if not (name := call.request.query_params.get("name", "").strip()):
            raise Refused("invalid", "the file has no name")
        data = await self._read(call)
        conversation = self._shelf.get(call.who, call["id"])  # it may have been deleted meanwhile
        file = conversation.uploads.add(conversation.secrets.mask_content(name), data)
        conversation.changed.fire()
        return tag(conversation, file)

    @route("DELETE", f"{ONE}/uploads/{{upload}}")
    async def remove(self, call: Call) -> None:
        conversation = self._shelf.get(call.who, call["id"])
        conversation.uploads.remove(call["upload"])
        conversation.changed.fire()

    async def _read(self, call: Call) -> bytes:
        who, most = call.who, self._cache.max_file_bytes
        if self._under_way[who] >= self._config.limits.attachments:
            raise Refused("busy", "too many files are being uploaded at once; wait for them")
        self._under_way[who] += 1
        try:
            async with asyncio.timeout(DEADLINE), self._reading_for[who]:
                return await read_body(call.request, most, f"a file can be at most {most / 2**20:.3g} MB")
        except TimeoutError:
            raise Refused("limit", f"the upload took more than {DEADLINE // 60} minutes") from None
        finally:
            self._under_way[who] -= 1
