"""The HTTP server: takes a request through its wire's checks, then plays the script."""

import asyncio
import json
import time
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Self, TypeVar

from aiohttp import web

from sim.process import free_port
from sim.provider.fields import Fields
from sim.provider.models import DEFAULT_MODELS, Model, traits
from sim.provider.rejection import Rejection, invalid
from sim.provider.reply import Reply, default_answer
from sim.provider.script import Answer, Fault, Json
from sim.provider.seen import Seen
from sim.provider.wire import Wire
from sim.provider.wires.anthropic import Anthropic
from sim.provider.wires.chat import ChatCompletions
from sim.provider.wires.gemini import Gemini
from sim.provider.wires.ollama import Ollama
from sim.provider.wires.responses import Responses

T = TypeVar("T")
Handler = Callable[[Wire, web.Request], Awaitable[web.StreamResponse]]

_HOST = "127.0.0.1"
_LARGEST_BODY = 64 * 2**20
_PORTAL_PAGE = "<!DOCTYPE html><html><body><h1>Stand-in network: sign in to continue</h1></body></html>"


class StandIn:
    """A provider without a model. With no `key`, it takes any, and the wires of local servers need none."""

    def __init__(
        self, *, key: str | None = None, models: Sequence[Model] = DEFAULT_MODELS, port: int = 0, keep: int = 1000
    ) -> None:
        self.key = key
        self.models = list(models)
        self.script: deque[Answer | Fault] = deque()  # one per valid generation request, then the default answer
        self.delay = 0.0  # before a default answer
        # Chooses the reply when the script is empty. None is the default answer.
        self.respond: Callable[[Seen], Answer | Fault | None] = lambda _: None
        self.requests: list[Seen] = []  # the last `keep` valid generation requests
        self.rejections: list[str] = []  # why the last `keep` invalid requests were refused
        self.listings = 0
        self.refused_fields: set[str] = set()  # top-level fields that chat completions does not know
        self._port = port or free_port()
        self._keep = keep
        self._runner: web.AppRunner | None = None
        self._ollama = Ollama()
        chat = ChatCompletions(lambda: self.refused_fields)
        self._wires = {wire.name: wire for wire in (Anthropic(), Responses(), chat, Gemini(), self._ollama)}

    @property
    def url(self) -> str:
        return f"http://{_HOST}:{self._port}"

    @property
    def is_listening(self) -> bool:
        return self._runner is not None

    def base_url(self, wire: str) -> str:
        return self.url + self._wires[wire].base

    async def start(self) -> None:
        """Starts listening; after a stop, on the same port as before."""
        if self._runner:
            return
        # Stopping cuts off pending replies, as an outage would. A timeout of zero would mean no limit.
        runner = web.AppRunner(self._application(), access_log=None, handler_cancellation=True, shutdown_timeout=0.001)
        await runner.setup()
        try:
            await web.TCPSite(runner, _HOST, self._port, backlog=4096).start()
        except OSError:
            await runner.cleanup()
            raise
        self._runner = runner

    async def stop(self) -> None:
        runner, self._runner = self._runner, None
        if runner:
            await runner.cleanup()

    async def __aenter__(self) -> Self:
        await self.start()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.stop()

    def _application(self) -> web.Application:
        application = web.Application(client_max_size=_LARGEST_BODY)
        router = application.router
        for wire in self._wires.values():
            router.add_post(wire.base + wire.generate_route, partial(self._guard, self._generate, wire))
            router.add_get(wire.base + wire.list_route, partial(self._guard, self._list, wire))
        router.add_post(self._ollama.base + self._ollama.show_route, partial(self._guard, self._show, self._ollama))
        router.add_route("*", "/{path:.*}", self._no_route)
        return application

    async def _guard(self, handler: Handler, wire: Wire, request: web.Request) -> web.StreamResponse:
        try:
            wire.admit(request, self.key)
            return await handler(wire, request)
        except Rejection as rejection:
            self._record(self.rejections, f"{wire.name}: {wire.explain(rejection)}")
            return wire.error(rejection)

    async def _no_route(self, request: web.Request) -> web.Response:
        reason = f"The stand-in provider has no route {request.method} {request.path}"
        self._record(self.rejections, reason)
        return web.Response(status=404, text=reason)

    async def _list(self, wire: Wire, request: web.Request) -> web.Response:
        self.listings += 1
        return web.json_response(wire.listing(self._offered(wire)))

    async def _show(self, wire: Wire, request: web.Request) -> web.Response:
        model = self._find(wire, wire.model_name(request, await _read_json(request)))
        return web.json_response(self._ollama.show(model))

    async def _generate(self, wire: Wire, request: web.Request) -> web.StreamResponse:
        received = time.monotonic()
        body = await _read_json(request)
        model = self._find(wire, wire.model_name(request, body))
        seen = Seen(wire.name, model.name, body, request.headers, received, stream=wire.wants_stream(request, body))
        wire.decode(seen, model)
        wire.check_fit(seen, model)
        self._record(self.requests, seen)

        step = self.script.popleft() if self.script else self.respond(seen) or default_answer(seen, self.delay)
        if isinstance(step, Fault):
            return _fail(wire, step, model)
        if step.gate:
            await step.gate.wait()
        if step.delay:
            await asyncio.sleep(step.delay)
        reply = Reply(seen, model, step)
        return wire.error(failure) if (failure := wire.failure(reply)) else await _send(wire, request, reply)

    def _offered(self, wire: Wire) -> list[Model]:
        return [model for model in self.models if traits(model).wire in (None, wire.name)]

    def _find(self, wire: Wire, name: str) -> Model:
        for model in self._offered(wire):
            if wire.listed_name(model.name) == wire.listed_name(name):
                return model
        raise Rejection("not_found", model=name)

    def _record(self, log: list[T], entry: T) -> None:
        log.append(entry)
        del log[: max(0, len(log) - self._keep)]


async def _read_json(request: web.Request) -> Json:
    try:
        return Fields(json.loads(await request.read())).raw
    except ValueError as error:
        raise invalid(f"The request body is not valid JSON: {error}") from None


def _fail(wire: Wire, fault: Fault, model: Model) -> web.Response:
    if fault.kind == "garbage":
        return web.Response(text=fault.message or _PORTAL_PAGE, content_type="text/html")
    limit = model.context_window
    return wire.error(
        Rejection(
            fault.kind, fault.message, retry_after=fault.retry_after, model=model.name, tokens=limit + 1, limit=limit
        )
    )


async def _send(wire: Wire, request: web.Request, reply: Reply) -> web.StreamResponse:
    is_partial = reply.answer.cut or reply.answer.stall
    if not (reply.seen.stream or is_partial):
        return web.json_response(wire.whole(reply))
    response = web.StreamResponse()
    if reply.seen.stream:
        response.content_type = wire.stream_type
        chunks = [frame.encode() for frame in wire.frames(reply)]
    else:
        body = json.dumps(wire.whole(reply)).encode()
        response.content_type, response.content_length = "application/json", len(body)
        chunks = [body[: len(body) // 2], body[len(body) // 2 :]]
    try:
        await response.prepare(request)
        for chunk in chunks[: len(chunks) // 2] if is_partial else chunks:
            await response.write(chunk)
    except ConnectionError:
        return response  # a client may hang up whenever it likes
    if reply.answer.stall:
        await asyncio.Future()  # until the client hangs up
    if reply.answer.cut and request.transport:
        request.transport.close()
    return response
