import asyncio
import json
import re
from datetime import timedelta

import pytest
from playwright.async_api import expect

from sim.provider.script import Answer, Call, Fault
from tests.support import media
from tests.support.browser import look
from tests.support.chat_page import PAUSE, ChatPage, Script
from tests.support.web import MANAGER_PASSWORD

pytestmark = pytest.mark.slow

CLIPBOARD = {"permissions": ["clipboard-read", "clipboard-write"]}
RULE = "IO k.contact.5 = 1 AND $heating = on : IO k.valve.bathroom = 0, LOG = the bathroom window is open"
REPORT = f"""## Evening check

Three lights are **still on**, and `k.contact.5` says that the bathroom window is *open*.

| Room | Datapoint | State | Power | Since | Switched by | Circuit | Last serviced |
|---|---|---|--:|---|---|---|---|
| Kitchen | `k.light.1` | On | 36 W | 18:02 | `wall.switch.kitchen.north` | Ground floor | 2026-03-14 |
| Living room | `k.dimmer.1` | 40% | 112 W | 19:45 | `scene.evening.reading` | Ground floor | 2025-11-02 |

1. Close the window, or add this rule:
   - it shuts the valve
   - and logs why
2. See [the manual](https://docs.example/events) for more.

```events
{RULE}
```

> Nothing else was changed."""


@pytest.fixture
def script(stand_in, monkeypatch):
    return Script(stand_in, monkeypatch)


async def test_an_answer_with_its_work_and_files(web, pages, script, device, virtual_time):
    (web.site.home / "plans").mkdir()
    (web.site.home / "plans/ground.png").write_bytes(media.encoded(media.circle("red"), "PNG"))
    await web.start("files.folders = plans", "p.writable = $*\np.base_context_window = 200000")
    chat = ChatPage(page := await pages.manager(device=device, **CLIPBOARD))
    await expect(chat.model).to_be_visible()
    await look(page, "chat-welcome")

    calls = [
        Call("hsyco_image_read", {"path": "plans/ground.png"}),
        Call("hsyco_vars_set", {"name": "$checked", "value": "yes"}),
        Call("hsyco_file_read", {"path": "nowhere.txt"}),
        Call("hsyco_artifact_create", {"name": "Lights left on this evening.csv", "content": "kitchen,on\n"}),
    ]
    script.titles.append("Lights and windows this evening")
    script.extend([Answer("I will check.", calls), Answer(REPORT, input_tokens=50_000)])
    await page.get_by_role("button", name="Is anything offline").click()
    await expect(chat.title).to_have_text("Lights and windows this evening")
    await expect(chat.announced).to_contain_text("Three lights are still on")
    await expect(page).to_have_url(re.compile(r"#/assistant/.+"))
    await chat.at_end()
    await expect(page.get_by_text("is not available")).to_be_hidden()
    await look(page, "chat-answer")

    link = page.get_by_role("link", name="the manual (docs.example)")
    assert await link.evaluate("a => [a.target, a.rel]") == ["_blank", "noopener noreferrer"]
    assert await page.locator(".wide").evaluate("node => node.scrollWidth > node.clientWidth")
    await expect(page.get_by_role("cell", name="36 W")).to_have_css("text-align", "right")
    for name, text in ("Copy the code", RULE), ("Copy the answer", REPORT):
        await chat.button(name).click()
        assert await page.evaluate("navigator.clipboard.readText()") == text

    fetched = []
    page.on("request", lambda request: "/results/" in request.url and fetched.append(request.url))
    line = page.locator(".work > summary")
    await expect(line).to_contain_text("Looked at a picture, changed a value and more4 steps1 change1 failed")
    await line.click()
    steps = page.locator(".work li")
    await expect(steps.nth(1)).to_contain_text("Change")
    assert not fetched
    await steps.first.locator("summary").click()
    await expect(steps.first.locator("pre").first).to_contain_text("plans/ground.png")
    await expect(steps.first.locator("img")).to_have_js_property("naturalWidth", 640)
    await look(page, "chat-work")

    await page.get_by_role("button", name="Statistics").click()
    await expect(page.get_by_role("dialog")).to_contain_text(re.compile(r"Tool calls4.*of 200,000"))
    await look(page, "chat-statistics")
    await page.keyboard.press("Escape")

    card = page.locator(".files a")
    async with page.expect_download() as waiting:
        await card.click()
    download = await waiting.value
    assert download.suggested_filename == "Lights left on this evening.csv"
    assert (await download.path()).read_text("utf-8-sig") == "kitchen,on\n"
    virtual_time.set(virtual_time.now() + timedelta(minutes=61))
    await card.click()
    await expect(card.get_by_text("Expired")).to_be_visible()
    await look(page, "chat-expired")

    script.append(Answer(calls=[Call("hsyco_code_run", {"code": "while (true) {}"})]))
    await chat.send("Count for ever")
    await expect(line.last).to_have_text("Running a script…")
    await chat.button("Stop").click()
    await expect(line.last).to_contain_text("Stopped")
    await look(page, "chat-stopped")


async def test_streaming_respects_the_reader_and_outlasts_a_reload(web, pages, script, device):
    await web.start()
    chat = ChatPage(page := await pages.manager(device=device))
    filler = "\n\n".join(f"Paragraph {number}." for number in range(40))
    script.append(
        Answer(f"{filler}\n\nSelect these words {PAUSE} one {PAUSE}\n\n{filler} two {PAUSE} three {PAUSE} end")
    )
    await chat.send("Go on at length")
    await expect(chat.answers).to_contain_text("Select these words …")
    await chat.at_end()
    await look(page, "chat-streaming")

    await chat.answers.evaluate("""prose => {
        window.first = prose.firstChild;
        const text = prose.lastChild.firstChild;
        getSelection().setBaseAndExtent(text, 7, text, 18);
    }""")
    script.resume()
    await expect(chat.answers).to_contain_text("one")
    script.resume()
    await expect(chat.answers).to_contain_text("two")
    assert await page.evaluate("[getSelection().toString(), first.isConnected]") == ["these words", True]
    await expect(chat.announced).to_have_text("The assistant is answering.")
    await chat.button("Jump to the end").click()
    await chat.at_end()

    await page.reload()
    await expect(chat.answers).to_contain_text("two")
    await chat.at_end()
    await chat.transcript.evaluate("node => node.scrollTop = 100")
    await expect(chat.button("Jump to the end")).to_be_visible()
    other = ChatPage(await page.context.new_page())
    await other.page.goto(page.url)
    script.resume()
    for tab in chat, other:
        await expect(tab.answers).to_contain_text("three")
    assert await chat.transcript.evaluate("node => node.scrollTop") == 100

    await other.button("Stop").click()
    await expect(chat.announced).to_have_text("Stopped.")
    script.append(Answer("Short this time."))
    await chat.button("Retry").click()
    await expect(other.answers.last).to_have_text("Short this time.")

    await chat.box.fill("Half a thought")
    await (await other.list()).locator("li").hover()
    await other.page.get_by_role("button", name="Delete").click()
    await other.button("Delete").click()
    await expect(page.locator(".toasts")).to_contain_text("no longer exists")
    await expect(chat.box).to_have_value("Half a thought")
    for tab in chat, other:
        await expect(tab.page).to_have_url(re.compile(r"#/assistant$"))
        await expect(tab.title).to_have_text("New conversation")
    await expect(other.page.locator(".toasts")).to_be_empty()


async def test_sessions_keep_their_drafts_and_models(web, pages, script, device, virtual_time):
    await web.start(wire="anthropic")
    chat = ChatPage(page := await pages.manager(device=device))
    long = "Why the heat pump in the east wing restarts every night"
    script.titles.extend([long, "Café lighting"])
    now = virtual_time.now()
    virtual_time.set(now - timedelta(days=1))
    await expect(chat.model).to_be_visible()
    default = await chat.model.input_value()
    other = await chat.model.locator("option:not(:checked)").last.get_attribute("value")
    await chat.model.select_option(other)
    await chat.reasoning.select_option("high")
    await chat.ask("About the heat pump")
    await expect(chat.title).to_have_text(long)
    await chat.box.fill("More on the pump")

    virtual_time.set(now)
    await chat.new()
    await expect(chat.box).to_have_value("")
    await expect(chat.model).to_have_value(default)
    script.append(Fault("auth"))
    await chat.send("About the café")
    await expect(chat.button("Retry")).to_be_visible()
    await chat.new()
    await chat.box.fill("Never sent")
    await chat.open(long)
    await page.reload()
    await expect(chat.box).to_have_value("More on the pump")
    await expect(chat.model).to_have_value(other)
    await expect(chat.reasoning).to_have_value("high")

    sessions = await chat.list()
    await expect(sessions.get_by_role("heading")).to_have_text(["Not sent yet", "Today", "Yesterday"])
    await expect(sessions.get_by_role("img", name="Failed")).to_be_visible()
    await look(page, "chat-sessions")
    await page.get_by_role("searchbox").fill("CAFE")
    await expect(sessions.get_by_role("heading")).to_have_text(["Not sent yet", "Today"])
    await page.get_by_role("searchbox").fill("")
    await chat.open("Never sent")
    await expect(chat.box).to_have_value("Never sent")
    await page.go_back()
    await expect(chat.title).to_have_text(long)
    await chat.new()
    await page.reload()
    await expect(chat.box).to_have_value("")

    await chat.open(long)
    await expect(chat.answers).to_have_count(1)
    await web.site.stop()
    await chat.button("Send").click()
    await expect(page.get_by_role("alert")).to_contain_text("Your message was not sent")
    await look(page, "chat-unsent")
    await web.site.restart()
    await chat.button("Send").click()
    await expect(chat.answers).to_have_count(2)
    await expect(chat.answers.last).to_contain_text("More on the pump")

    web.configure()
    await web.site.restart()
    await expect(page.get_by_text("is not available now, so the model below will answer")).to_be_visible()
    await chat.ask("With another model")
    await expect(page.get_by_text("is not available")).to_be_hidden()


async def test_the_keyboard_is_enough(web, pages, script):
    await web.start()
    chat = ChatPage(page := await pages.manager())
    press = page.keyboard.press
    script.titles.extend(["First", "Second"])
    await expect(chat.box).to_be_focused()
    height = (await chat.box.bounding_box())["height"]
    await page.keyboard.type("one")
    await press("Shift+Enter")
    devtools = await page.context.new_cdp_session(page)
    await devtools.send("Input.imeSetComposition", {"text": "に", "selectionStart": 1, "selectionEnd": 1})
    await devtools.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 229})
    await devtools.send("Input.insertText", {"text": "二"})
    assert (await chat.box.bounding_box())["height"] > height
    gate = asyncio.Event()
    script.append(Answer("Late.", gate=gate))
    await press("Enter")
    await expect(page.locator(".user p")).to_have_js_property("textContent", "one\n二")

    async def reach(target, key="Tab"):
        await expect(target).to_be_attached()
        for _ in range(25):
            if await target.evaluate("node => node === document.activeElement"):
                return
            await press(key)
        raise AssertionError(f"{key} does not reach {target}")

    await page.keyboard.type("too soon\n")
    await expect(chat.announced).to_contain_text("Wait for the answer")
    await reach(chat.button("Stop"))
    await press("Enter")
    await reach(chat.button("Retry"), "Shift+Tab")
    await press("Enter")
    await expect(chat.answers).to_have_count(1)
    await expect(chat.box).to_be_focused()
    await expect(chat.box).to_have_value("too soon")

    await reach(chat.button("New conversation"), "Shift+Tab")
    await press("Enter")
    await page.keyboard.type("two\n")
    await reach(chat.button("Second"), "Shift+Tab")
    await press("ArrowDown")
    await reach(chat.button("Rename First"))
    await press("Enter")
    await page.keyboard.type("Renamed\n")
    await expect(chat.button("Rename Renamed")).to_be_focused()
    for key in "Tab", "Enter", "Tab", "Enter":
        await press(key)
    await expect(chat.sessions.locator("li")).to_have_text(["Second"])
    await expect(chat.button("New conversation")).to_be_focused()

    # As in a side panel: the window is wide, and the chat is not.
    await page.locator(".view").evaluate("node => node.style.width = '400px'")
    await reach(chat.button("Conversations"))
    await press("Enter")
    await expect(chat.button("Close the list")).to_be_focused()
    await press("Escape")
    await expect(chat.button("Conversations")).to_be_focused()
    await expect(chat.sessions).to_be_hidden()


async def test_the_lack_of_a_model_is_explained(web, pages, stand_in, device, virtual_time):
    await web.site.start(f"http.listen = 127.0.0.1:{web.port}\nmanager.password = {MANAGER_PASSWORD}")
    chat = ChatPage(page := await pages.manager(device=device))
    await expect(page.get_by_role("link", name="Open Settings")).to_have_attribute("href", "/#/settings")
    await chat.box.fill("Anyone there?")
    await expect(chat.button("Send")).to_be_disabled()
    await look(page, "chat-no-profile")

    await stand_in.stop()
    await web.start(profile="p.retries = 0")
    chat = ChatPage(page := await pages.occupant(device=device))
    await expect(page.get_by_text("I cannot answer now")).to_be_visible()
    await look(page, "chat-provider-down")
    await stand_in.start()
    await virtual_time.advance(3)
    await chat.button("Try again").click()
    await expect(page.get_by_text("Hello! How can I help?")).to_be_visible()
    await look(page, "chat-occupant")


async def test_a_compaction_that_failed_can_be_retried(web, pages, script, device):
    await web.start()
    chat = ChatPage(page := await pages.manager(device=device))
    await chat.ask("Remember the boiler")
    script.extend([Fault("too_long"), Fault("auth")])
    await chat.send("And the pump")
    await expect(chat.button("Retry compaction")).to_be_visible()
    await expect(chat.announced).to_contain_text("too long")
    await look(page, "chat-no-room")

    gate = asyncio.Event()
    script.extend([Answer("The boiler matters.", gate=gate), Answer("Both noted.")])
    await chat.button("Retry compaction").click()
    await expect(chat.transcript).to_contain_text("Summarizing earlier messages")
    gate.set()
    await expect(chat.answers.last).to_have_text("Both noted.")
    await page.locator(".note summary").click()
    await expect(page.get_by_text("The boiler matters.")).to_be_visible()
    await look(page, "chat-compacted")
    await expect(chat.button("Retry compaction")).to_be_hidden()
    await page.get_by_role("button", name="Statistics").click()
    await chat.button("Summarize now").click()
    await expect(page.locator(".note summary")).to_have_count(2)
    await expect(chat.announced).to_have_text("Earlier messages were summarized to make room.")


async def test_a_long_conversation_lays_out_only_what_is_in_sight(web, pages, script, device):
    await web.start()
    script.append(Answer(REPORT))
    chat = ChatPage(page := await pages.manager(device=device))
    await chat.ask("Check the house")

    def lengthen(message):
        item = json.loads(message)
        if "entries" in (item.get("data") or ()):
            item["data"]["entries"] *= 250
        return json.dumps(item)

    def relay(socket):
        socket.connect_to_server().on_message(lambda message: socket.send(lengthen(message)))

    await page.route_web_socket("**/live", relay)
    await page.reload()
    await expect(page.locator(".entries > *")).to_have_count(500)
    await chat.at_end()
    laid_out = "nodes => nodes.filter(node => node.checkVisibility({ contentVisibilityAuto: true })).length"
    assert await chat.answers.evaluate_all(laid_out) < 30
    await chat.transcript.press("Home")
    await expect(page.locator(".user").first).to_be_in_viewport()
    await chat.button("Jump to the end").click()
    await expect(chat.button("Copy the answer").last).to_be_in_viewport()
