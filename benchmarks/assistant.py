"""The Assistant: the delay that it adds to an answer's first word, and reopening a long conversation."""

import asyncio
import statistics
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from unittest.mock import patch

import aiohttp
import uvloop
from aiohttp.web import StreamResponse

from benchmarks.support.sites import temporary_web
from sim.provider import Answer, StandIn
from tests.support.browser import Pages, chromium
from tests.support.chat import NO_TITLES, Chat
from tests.support.site import KEY, WIRES
from tests.support.time import until
from tests.support.web import Web

ROUNDS, REOPENINGS, MESSAGES = 40, 5, 500
SHORT = "First comes the hall, then the porch."
WORD_END = b" comes"  # the piece that shows the first word to be whole
LONG = """Three lights are **on**, and the `porch` one has been since 21:40.

| Room | Light | Power |
|---|---|--:|
| Hall | Ceiling | 9 W |
| Porch | Lantern | 12 W |
| Kitchen | Worktop | 18 W |

1. The rule that switches them off ran at 22:00.
2. The porch's motion sensor switched it on again, as it is meant to.

```
IO k.porch.motion = 1 : IO k.porch.light = 1
```

That is answer number {}.
"""
_write = StreamResponse.write


async def write_as_a_model_does(response: StreamResponse, chunk: bytes) -> None:
    """The stand-in sends an answer in one burst, which would hide its first word in the rest."""
    await _write(response, chunk)
    if WORD_END in chunk:
        await asyncio.sleep(0.1)


@asynccontextmanager
async def configured(stand_in: StandIn, wire: str) -> AsyncIterator[Web]:
    async with temporary_web(stand_in) as web:
        web.configure(NO_TITLES, wire=wire)
        yield web


async def released(stand_in: StandIn, gate: asyncio.Event) -> float:
    """Lets the stand-in answer, once all is quiet."""
    await until(lambda: not stand_in.script)
    await asyncio.sleep(0.02)
    gate.set()
    return time.perf_counter()


async def through_the_assistant(chat: Chat, stand_in: StandIn) -> tuple[float, float]:
    stand_in.script.append(Answer(SHORT, gate=(gate := asyncio.Event())))
    sent, count = time.monotonic(), len(chat.entries)
    await chat.start("Which lights are on?")
    await chat.until(lambda: len(chat.entries) > count)
    start = await released(stand_in, gate)
    await chat.until(lambda: len(chat.entries) > count + 1)
    first = time.perf_counter() - start
    assert not chat.entries[-1]["final"]
    await chat.ended()
    return first, stand_in.requests[-1].received - sent


async def straight(http: aiohttp.ClientSession, stand_in: StandIn, wire: str) -> float:
    """The request that the driver has just made, made again without it."""
    seen = stand_in.requests[-1]
    path = {
        "anthropic": "/v1/messages",
        "openai": "/responses",
        "openai_compatible": "/chat/completions",
        "gemini": f"/v1/models/{seen.model}:streamGenerateContent?alt=sse",
        "ollama": "/api/chat",
    }[wire]
    headers = {name: value for name, value in seen.headers.items() if name.lower() != "content-length"}

    async def first_word() -> float:
        async with http.post(stand_in.base_url(wire) + path, json=seen.body, headers=headers) as response:
            response.raise_for_status()
            return min([time.perf_counter() async for line in response.content if WORD_END in line])

    stand_in.script.append(Answer(SHORT, gate=(gate := asyncio.Event())))
    heard, start = await asyncio.gather(first_word(), released(stand_in, gate))
    return heard - start


def median_ms(times: list[float]) -> float:
    return statistics.median(times) * 1e3


async def first_word(stand_in: StandIn, wire: str) -> None:
    ours, asked, direct = [], [], []
    async with configured(stand_in, wire) as web, web.site.process(), aiohttp.ClientSession() as http:
        chat = await Chat.new(await web.manager())
        for _ in range(ROUNDS):
            first, reached = await through_the_assistant(chat, stand_in)
            ours.append(first)
            asked.append(reached)
            direct.append(await straight(http, stand_in, wire))
    figures = median_ms(direct), median_ms(ours), median_ms(ours) - median_ms(direct), median_ms(asked)
    print(f"| {wire} | {' | '.join(f'{figure:.1f}' for figure in figures)} |")


async def opening(web: Web, conversation: str) -> float:
    manager = await web.manager()
    start = time.perf_counter()
    chat = await Chat.open(manager, conversation)
    took = time.perf_counter() - start
    assert len(chat.entries) == MESSAGES
    await chat.feed.socket.close()
    return took


async def painting(web: Web, conversation: str) -> list[float]:
    """From the change of address to the frame after the one that has the last answer."""
    script = """async ([address, words]) => {
        const frame = () => new Promise(requestAnimationFrame);
        const start = performance.now();
        location.hash = address;
        do await frame(); while (!document.body.textContent.includes(words));
        await frame();
        const took = performance.now() - start;
        location.hash = "#/assistant";
        do await frame(); while (document.body.textContent.includes(words));
        return took / 1000;
    }"""
    given = [f"#/assistant/{conversation}", f"answer number {MESSAGES // 2}."]
    async with chromium() as browser, asyncio.timeout(120):
        page = await Pages(browser, web.url).manager()
        await page.wait_for_load_state("networkidle")
        return [await page.evaluate(script, given) for _ in range(REOPENINGS)]


async def reopening(stand_in: StandIn) -> None:
    cold, warm = [], []
    async with configured(stand_in, "openai_compatible") as web:
        async with web.site.process():
            chat = await Chat.new(await web.manager())
            for number in range(1, MESSAGES // 2 + 1):
                stand_in.script.append(Answer(LONG.format(number)))
                await chat.ask(f"Which lights are on at minute {number}, and why?")
        for _ in range(REOPENINGS):
            async with web.site.process():
                cold.append(await opening(web, chat.id))
                warm.append(await opening(web, chat.id))
        async with web.site.process():
            painted = await painting(web, chat.id)
    print(f"\n| Reopening {MESSAGES} messages | Median ms |\n|---|---|")
    for label, times in ("From disk, after a restart", cold), ("From memory", warm), ("Painted in Chromium", painted):
        print(f"| {label} | {median_ms(times):.0f} |")


async def main() -> None:
    async with StandIn(key=KEY, keep=1) as stand_in:
        print("| Provider | First word, straight, ms | Through the Assistant | Added | From send to the provider |")
        print("|---|---|---|---|---|")
        with patch.object(StreamResponse, "write", write_as_a_model_does):
            for wire in WIRES:
                await first_word(stand_in, wire)
        await reopening(stand_in)


if __name__ == "__main__":
    uvloop.run(main())
