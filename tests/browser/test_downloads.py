import pytest
from playwright.async_api import expect

from sim.provider import Answer
from tests.support.chat import NO_TITLES, Chat, use
from tests.support.web import MANAGER_PASSWORD

pytestmark = pytest.mark.slow


async def test_a_made_page_is_saved_under_its_name_and_an_expired_link_says_so(web, pages, stand_in, virtual_time):
    chat, html = await Chat.new(await web.start(NO_TITLES)), "<script>document.title = 'ran'</script>"
    stand_in.script += use("artifact_create", name="città 日本.html", content=html), Answer("Here.")
    await chat.ask("Make a page.")
    [file] = next(entry["files"] for entry in chat.entries if entry["kind"] == "files")
    page = await pages.manager()
    async with page.expect_download() as started:
        await page.evaluate("url => { location.href = url }", file["url"])
    download = await started.value
    assert (download.suggested_filename, (await download.path()).read_text()) == ("città 日本.html", html)
    assert await page.title() != "ran"
    await virtual_time.advance(3600)
    await page.goto(file["url"])
    await expect(page.get_by_text("This file is no longer available")).to_be_visible()


async def test_a_link_followed_while_signed_out_downloads_after_the_sign_in(web, pages, stand_in):
    chat = await Chat.new(await web.start(NO_TITLES))
    stand_in.script += use("artifact_create", name="notes.txt", content="Blue."), Answer("Here.")
    await chat.ask("Make a file.")
    [file] = next(entry["files"] for entry in chat.entries if entry["kind"] == "files")
    page = await pages.open(file["url"])
    await page.get_by_label("Password").fill(MANAGER_PASSWORD)
    async with page.expect_download() as started:
        await page.keyboard.press("Enter")
    assert (await (await started.value).path()).read_text() == "Blue."

    page = await pages.manager("/?next=//other.example/api/manager/files/1")
    assert page.url == f"{web.url}/"
