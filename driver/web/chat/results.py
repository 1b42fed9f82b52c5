"""What a step of a work block was given, and what it returned."""

import asyncio
import json
from base64 import b64decode

from starlette.responses import Response

from datapoints.refusal import Refused
from driver.assistant.shelf import Shelf
from driver.assistant.steps import earlier_result
from driver.web.api import Call, route, served_type
from driver.web.chat.conversations import ONE
from providers.messages import ToolCall, ToolResult


class ResultsApi:
    def __init__(self, shelf: Shelf) -> None:
        self._shelf = shelf

    @route("GET", f"{ONE}/results/{{result}}")
    async def result(self, call: Call) -> object:
        result = await self._result(call)
        given = result.call.arguments
        return {
            "arguments": given if isinstance(given, str) else json.dumps(given, ensure_ascii=False, indent=2),
            "text": result.text,
            "media": [
                {"name": media.name, "mime": media.mime, "url": f"{call.request.url.path}/media/{index}"}
                for index, media in enumerate(result.images)
            ],
        }

    @route("GET", f"{ONE}/results/{{result}}/media/{{index:int}}")
    async def media(self, call: Call) -> Response:
        found, index = (await self._result(call)).images, int(call["index"])
        if index >= len(found):
            raise Refused("unknown", "the result has no such picture or file")
        media = found[index]
        data = await asyncio.to_thread(b64decode, media.base64)
        return Response(data, media_type=served_type(media.mime), headers={"content-disposition": "attachment"})

    async def _result(self, call: Call) -> ToolResult:
        conversation = self._shelf.get(call.who, call["id"])
        async with conversation.opened() as transcript:
            if not (step := transcript.steps.get(call["result"])):
                raise Refused("unknown", "there is no such result")
            result = None if step.status == "running" else await earlier_result(conversation, transcript, step.id)
        return result or ToolResult(ToolCall("", step.tool, step.summary), "")
