"""What the Responses and chat completions adapters share: OpenAI's SDK client.

Bodies go through its plain `post`, since its typed calls walk the whole history on every request.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import aiohttp
import httpx2
import openai

from providers.adapter import CONNECT_TIMEOUT, MAX_CONNECTIONS, Adapter, Endpoint
from providers.errors import http_error, translated
from providers.messages import Json
from providers.reply_size import limit_httpx
from providers.toolset import encoded


class OpenAIClientAdapter(Adapter):
    def __init__(self, endpoint: Endpoint) -> None:
        self._client = openai.AsyncOpenAI(
            api_key=endpoint.api_key,
            base_url=endpoint.base_url,
            max_retries=0,
            timeout=httpx2.Timeout(None, connect=CONNECT_TIMEOUT),
            http_client=openai.DefaultAioHttpClient(
                limits=httpx2.Limits(max_connections=MAX_CONNECTIONS),
                follow_redirects=False,
                proxy=endpoint.proxy,
                event_hooks={"response": [limit_httpx]},
            ),
        )

    async def list_models(self) -> list[str]:
        return list(await self.listing())

    async def listing(self) -> dict[str, Json]:
        with sdk_errors():
            page: Any = await self._client.get("/models", cast_to=object)
            return {model["id"]: model for model in page["data"] or ()}

    async def close(self) -> None:
        await self._client.close()

    async def _post(self, path: str, body: Json) -> Any:
        return await self._client.post(path, content=encoded(body), cast_to=object)

    async def _stream(self, path: str, body: Json) -> openai.AsyncStream[object]:
        return await self._client.post(
            path,
            content=encoded(body | {"stream": True}),
            cast_to=object,
            stream=True,
            stream_cls=openai.AsyncStream[object],
        )


def strict_format(schema: Json) -> Json:
    return {"name": "answer", "schema": schema, "strict": True}


@contextmanager
def sdk_errors() -> Iterator[None]:
    with translated(openai.APIConnectionError, httpx2.HTTPError, aiohttp.ClientError):
        try:
            yield
        except openai.APIStatusError as error:
            raise http_error(error.status_code, error.body, error.response.headers) from error
        except openai.APIConnectionError:
            raise
        except openai.APIError as error:
            raise http_error(200, error.body) from error
