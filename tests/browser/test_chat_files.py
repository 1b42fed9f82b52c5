import asyncio
import re

import pytest
from playwright.async_api import expect

from sim.provider.script import Answer, Call, Fault
from tests.support.browser import PHONE, look
from tests.support.chat_page import ChatPage, Script
from tests.support.web import OCCUPANTS

pytestmark = pytest.mark.slow

MARKUP = "<img src=x onerror=alert(1)>"
HOSTILE = f"""<script>alert(1)</script> {MARKUP} <a href="javascript:alert(1)">raw</a>

[script](javascript:alert(1)) [data](data:text/html,x) [api](/api/client/session) ![far](http://pictures.example/a.png)
[https://bank.example](https://other.example/)"""
HAND_OVER = """(node, [type, name, size]) => {
    const data = new DataTransfer();
    data.items.add(new File([new Uint8Array(size)], name));
    const options = { bubbles: true, cancelable: true, clipboardData: data, dataTransfer: data };
    node.dispatchEvent(type === "paste" ? new ClipboardEvent(type, options) : new DragEvent(type, options));
}"""


@pytest.fixture
def script(stand_in, monkeypatch):
    return Script(stand_in, monkeypatch)


async def throttle(devtools, rate):
    conditions = {"offline": False, "latency": 0, "downloadThroughput": -1, "uploadThroughput": rate}
    await devtools.send("Network.emulateNetworkConditions", conditions)


async def test_uploads(web, pages, script, device):
    manager = await web.start()
    chat = ChatPage(page := await pages.manager(device=device))
    names = chat.tags.locator("bdi")
    await chat.attach("readings.csv")
    await chat.box.evaluate(HAND_OVER, ["paste", "pasted.txt", 10])
    await chat.box.evaluate(HAND_OVER, ["dragover", "dropped.txt", 10])
    await look(page, "chat-dropping")
    await chat.box.evaluate(HAND_OVER, ["drop", "dropped.txt", 10])
    await expect(chat.tags).to_have_count(3)
    await expect(page.get_by_role("progressbar")).to_have_count(0)
    await chat.button("Remove pasted.txt").click()
    await chat.button("Remove dropped.txt").click()
    await expect(chat.tags).to_have_count(1)
    await page.reload()
    await expect(names).to_have_text(["readings.csv"])

    posted = []
    page.on("request", lambda request: request.method == "POST" and posted.append(request.url))
    most = (await manager.get("/assistant/models"))["file_bytes"]
    await expect(chat.model).to_be_visible()
    await chat.box.evaluate(HAND_OVER, ["drop", "huge.bin", most + 1])
    await expect(page.get_by_role("alert")).to_contain_text("huge.bin is too large")
    assert not posted
    await chat.button("Dismiss").click()
    await expect(page.get_by_role("alert")).to_be_hidden()

    await page.route("**/uploads?*", lambda route: route.abort(), times=1)
    await chat.attach("lost.txt")
    await expect(chat.tags.last).to_contain_text("cannot be reached")
    await look(page, "chat-upload-failed")
    await chat.button("Remove lost.txt").click()

    devtools = await page.context.new_cdp_session(page)
    await devtools.send("Network.enable")
    await throttle(devtools, 100_000)
    slow = "Commissioning report for the east wing, final version.txt"
    await chat.attach(slow, content=b"x" * 2_000_000)
    await expect(chat.tags.last).to_contain_text(re.compile(r"[1-9]\d?% of 1.9 MB"))
    await chat.box.fill("Compare these")
    await chat.button("Send").click()
    await expect(page.get_by_text("will be sent when the files have arrived")).to_be_visible()
    await look(page, "chat-uploading")
    async with page.expect_event("requestfailed"):
        await chat.button(f"Remove {slow}").click()
    await expect(chat.button("Send")).to_be_enabled()
    await expect(chat.box).to_have_value("Compare these")

    script.append(Fault("auth"))
    await chat.attach("second.txt", content=b"x" * 2_000_000)
    await chat.button("Send").click()
    await expect(chat.button("Cancel sending")).to_be_visible()
    await throttle(devtools, -1)
    await expect(chat.button("Retry")).to_be_visible()
    await expect(page.locator(".user li")).to_have_text(["readings.csv", "second.txt"])
    await expect(names).to_have_text(["readings.csv", "second.txt"])
    await look(page, "chat-failed")

    gate = asyncio.Event()
    script.append(Answer("They agree.", gate=gate))
    await chat.button("Retry").click()
    await expect(chat.button("Stop")).to_be_visible()
    await chat.attach("later.txt")
    await expect(names).to_have_text(["readings.csv", "second.txt", "later.txt"])
    await look(page, "chat-thinking")
    gate.set()
    await expect(names).to_have_text(["later.txt"])


async def test_what_others_wrote_stays_text(web, pages, script, device):
    await web.start()
    chat = ChatPage(page := await pages.occupant(device=device))
    page.on("dialog", lambda dialog: pages.faults.append(dialog.message))
    await chat.attach(f"{MARKUP}.txt", content=HOSTILE.encode())
    await expect(chat.tags).to_contain_text("onerror=alert(1)")
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    made = Call("hsyco_artifact_create", {"name": f"{MARKUP}.html", "content": HOSTILE})
    script.titles.append(MARKUP)
    script.extend([Answer(calls=[made, Call("hsyco_attachment_list"), Call(MARKUP)]), Answer(HOSTILE)])
    await chat.ask(MARKUP)
    await expect(chat.title).to_contain_text("onerror")
    await page.locator(".work > summary").click()
    await expect(page.locator(".work li")).to_have_count(3)
    for step in await page.locator(".work li").all():
        await step.locator("summary").click()
        await expect(step.locator(".detail")).to_contain_text("onerror")

    await expect(chat.answers).to_contain_text(f"<script>alert(1)</script> {MARKUP}")
    links = chat.answers.locator("a")
    await expect(links).to_have_text(["far (pictures.example)", "https://bank.example (other.example)"])
    await expect(page.locator(".chat :is(img, script)")).to_have_count(0)
    assert not [url for url in requested if not re.search("/api/client/(assistant|tabs)/|/static/logo.svg", url)]

    # The page does not rely on the driver's own filter.
    drawn = await page.evaluate("""async () => {
        const { draw } = await import("/static/chat/markdown.js");
        const node = document.createElement("div");
        const hrefs = ["javascript:x", " JAVA\\tSCRIPT:x", "//far.example", "/api/client/files/../session", null];
        draw(node, [], [
            ["script", {}, "a"],
            ["img", { src: "/x" }],
            ["p", { onclick: "x", style: "x" }, "b"],
            ...hrefs.map((href) => ["a", { href }, "c"]),
        ]);
        return node.innerHTML;
    }""")
    assert drawn == '<span>a</span><span></span><p dir="auto">b</p>' + "<span>c</span>" * 5


async def test_an_occupant_sees_nothing_of_another(web, pages, script):
    await web.start()
    chat = ChatPage(page := await pages.occupant(device=PHONE))
    script.titles.append("Private matters")
    await chat.box.press_sequentially("On a phone\nEnter breaks")
    await expect(chat.box).to_have_value("On a phone\nEnter breaks")
    await chat.ask("A private question")
    await expect(chat.title).to_have_text("Private matters")
    await chat.box.fill("A private draft")
    await look(page, "chat-occupant-answer")

    # The same tab, still at the first one's address.
    await chat.button("Account").click()
    await chat.button("Sign out").click()
    await page.get_by_label("Name").fill("second")
    await page.get_by_label("Password").fill(OCCUPANTS["second"])
    await page.keyboard.press("Enter")
    await expect(page.locator(".toasts")).to_contain_text("no longer exists")
    await expect(await chat.list()).to_contain_text("Your conversations will be kept here")
    await expect(chat.page.locator("textarea")).to_have_value("")
    assert "private" not in (await page.content()).lower()


async def test_a_panel_without_web_storage_can_still_ask(web, pages, script):
    await web.start()
    chat = ChatPage(page := await pages.occupant())
    for storage in "sessionStorage", "localStorage":
        await page.add_init_script(f"Object.defineProperty(window, '{storage}', {{ value: null }})")
    await page.reload()
    script.titles.append("From the hall")
    await chat.ask("Is anything on?")
    await expect(chat.title).to_have_text("From the hall")
