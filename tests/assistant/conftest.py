import asyncio
from textwrap import dedent

import pytest

from driver.engine.provider import Provider
from tests.support.chat import NO_TITLES, Chat


@pytest.fixture
def start(web):
    """Starts the driver, and gives a new conversation of the Manager's."""

    async def start(settings="", profile="", **options):
        return await Chat.new(await web.start(NO_TITLES + dedent(settings), profile, **options))

    return start


@pytest.fixture
def reopen(web):
    async def reopen(chat):
        web.line = await web.site.restart()
        return await Chat.open(await web.manager(), chat.id)

    return reopen


@pytest.fixture
def speak(monkeypatch):
    """The test says the model's words piece by piece. None ends that, and the stand-in gives the rest."""
    pieces, generate = asyncio.Queue(), Provider.generate

    async def spoken(provider, request, on_text=None, **more):
        while (piece := await pieces.get()) is not None:
            on_text(piece)
        return await generate(provider, request, on_text, **more)

    monkeypatch.setattr(Provider, "generate", spoken)
    return pieces.put_nowait
