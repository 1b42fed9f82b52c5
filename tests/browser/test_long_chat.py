import pytest
from playwright.async_api import expect

from sim.provider import Answer
from tests.support.chat import NO_TITLES, Chat
from tests.support.chat_page import ChatPage

pytestmark = pytest.mark.slow


async def test_a_conversation_that_comes_in_pieces_is_shown_whole(web, pages, stand_in, monkeypatch):
    monkeypatch.setattr("driver.web.chat.feeds._PIECE_CHARACTERS", 10)
    chat, answers = await Chat.new(await web.start(NO_TITLES)), [f"Answer number {number}" for number in range(5)]
    stand_in.script += map(Answer, answers)
    for _ in answers[:-1]:
        await chat.ask("Go on.")
    page = ChatPage(await pages.manager(f"/#/assistant/{chat.id}"))
    await expect(page.answers).to_have_text(answers[:-1])
    await page.send("Go on.")
    await expect(page.answers).to_have_text(answers)
