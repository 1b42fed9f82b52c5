import asyncio
import os
from pathlib import Path

import pytest
from PIL import ImageChops, ImageStat
from playwright.async_api import expect

from sim.camera import SimCamera
from sim.provider.script import Answer, Call
from tests.support import media, tables
from tests.support.browser import look
from tests.support.cameras import keys
from tests.support.chat_page import PAUSE, ChatPage, Script
from tests.support.editor_page import PROJECT, EditorPage, write_project

pytestmark = pytest.mark.slow

ACCENT = (13, 107, 100)
BUTTON = ["id=off", "pos=x600y400", "width=160", "height=60", "label=All off", "variant=primary"]
EVERYTHING = f"""<project width="900" height="600"><page id="home">
    <container id="card" pos="x10y10" width="280" height="190" label="Lights &amp; &lt;b&gt;" icon="lightbulb">
        <switch pos="x20y50" width="240" label="Kitchen" datapoint="$on"/>
        <slider pos="x20y110" width="240" label="Dimmer" datapoint="$level"/>
    </container>
    <image id="plan" pos="x300y10" width="200" height="150" src="plan.png"/>
    <camera pos="x520y10" width="240" height="180" camera="door" label="Door"/>
    <table pos="x10y210" width="440" height="300" {tables.TABLE}/>
    <datalogger pos="x460y210" width="430" height="300" dataloggerid="energy"/>
    <text id="long" pos="x10y530" width="60" height="24" text="Much more than will fit in here"/>
    <button pos="x200y530" label="Under"/><button id="over" pos="x300y530" label="Over"/>
    <button id="edge" pos="x820y530" label="Edge"/><text id="odd" pos="x500y530" datapoint="$odd"/>
</page></project>"""
# A tab in the background draws no frames, and so has none of these. Playwright's own tabs are always in front.
IN_THE_BACKGROUND = """() => {
    Object.defineProperties(document, { hidden: { value: true }, visibilityState: { value: "hidden" } });
    window.requestAnimationFrame = () => 0;
    for (const { prototype } of [ResizeObserver, IntersectionObserver]) prototype.observe = () => {};
}"""


@pytest.fixture
def script(stand_in, monkeypatch):
    return Script(stand_in, monkeypatch)


def edit(*edits):
    return Call("hsyco_project_apply_edits", {"project": "flat", "edits": list(edits)})


def capture(**arguments):
    return Call("hsyco_project_capture_page", {"project": "flat"} | arguments)


def results(stand_in):
    """What the provider was last given: the tools' texts, and the pictures."""
    messages = next(seen for seen in reversed(stand_in.requests) if seen.tools).messages
    pictures = [media.opened(image).convert("RGB") for message in messages for image in message.images]
    return [message.text for message in messages if message.role == "tool"], pictures


def is_near(colour, wanted):
    return all(abs(a - b) <= 12 for a, b in zip(colour, wanted, strict=True))


async def test_the_assistant_adds_a_button_and_captures_it(web, pages, script, stand_in):
    path = write_project(web)
    await web.start()
    page = await pages.manager()
    chat, editor = ChatPage(page), EditorPage(page)
    script.append(Answer("", [capture()]))
    script.append(Answer("", [edit({"op": "add", "type": "button", "attributes": BUTTON})]))
    script.append(Answer(f"It is there{PAUSE}", [capture(), capture(object="off", scale=2)]))
    script.append(Answer("I added All off. Save it if you like it."))
    await chat.send("Add a button that turns everything off")
    await expect(page.locator(".news")).to_contain_text("The Assistant added 1 object")
    await expect(editor.drawn("All off")).to_be_visible()
    await expect(editor.selected).to_have_text(["All off"])
    await look(page, "editor-assistant")
    script.resume()
    await expect(page.get_by_role("complementary", name="Assistant")).to_contain_text("Save it if you like it")

    _, (before, after, close) = results(stand_in)
    assert (before.size, after.size, close.size) == ((800, 500), (800, 500), (352, 152))
    changed = ImageChops.difference(before, after).convert("L").point(lambda level: 255 * (level > 40))
    assert changed.getbbox() == (600, 400, 760, 460), "the button, and no handles"
    assert is_near(after.getpixel((615, 430)), ACCENT)
    assert is_near(close.getpixel((40, 76)), ACCENT)
    assert close.crop((100, 60, 250, 90)).convert("L").getextrema()[1] > 240, "its white letters"
    assert path.read_text() == PROJECT
    await editor.save()
    assert 'label="All off"' in path.read_text()


async def test_its_edits_leave_the_persons_hands_alone(web, pages, script):
    path = write_project(web)
    await web.start()
    editor = EditorPage(page := await pages.manager("/#/projects"))
    await editor.open()
    await editor.button("Panel").click()
    for size, label in (30, "Away"), (32, "Out"):
        heading = {"op": "set", "object": "heading", "attributes": [f"text=Size {size}", f"size={size}"]}
        script.append(Answer(PAUSE, [edit({"op": "set", "object": "away", "attributes": [f"label={label}"]}, heading)]))
    script.append(Answer("Done."))
    await ChatPage(page).send("Try some sizes")

    await editor.click(450, 100)
    await editor.field("label").fill("Leaving the h")
    script.resume()
    await expect(editor.drawn("Size 30")).to_be_visible()
    await expect(editor.field("label")).to_be_focused()
    await page.keyboard.type("ouse\n")
    await expect(editor.drawn("Leaving the house")).to_be_visible()

    await editor.drag((450, 100), (550, 300), drops=False)
    script.resume()
    await expect(page.locator(".glow").first).to_be_attached()
    await expect(editor.drawn("Size 32")).to_be_visible()
    await page.mouse.move(*await editor.at(650, 400))
    await page.mouse.up()
    await expect(editor.selected).to_have_text(["Out"])
    await editor.save()
    assert 'id="away" pos="x600y380" width="140" height="40" label="Out"' in path.read_text()


async def test_a_capture_in_the_background_is_what_the_editor_shows(web, pages, script, stand_in):
    path = write_project(web, EVERYTHING)
    path.with_name("plan.png").write_bytes(media.encoded(media.circle("blue"), "PNG"))
    write_project(web, '<project width="9000" height="9000"><page id="home"/></project>', "vast")
    tables.write_readings(web, map(tables.reading, range(100)))
    tables.write_past(web, {})
    with SimCamera(lambda *_: media.circle("green", (640, 360))) as camera:
        manager = await web.start(tables.SETTINGS + keys("door", url=camera.snapshot_url))
        for name, value in ("$on", "1"), ("$level", "80"), ("$odd", "a\x01b </svg>"):
            await manager.post("/status/command", name=name, value=value)
        size = {"viewport": {"width": 2200, "height": 901}}
        editor = EditorPage(page := await pages.manager("/#/projects", size, color_scheme="dark"))
        await editor.open()
        await editor.button("Panel").click()
        await expect(editor.canvas.locator(".camera img")).to_be_visible()
        await expect(editor.drawn("Bedroom 10")).to_be_visible()
        await expect(editor.canvas.locator("[data-type=datalogger] rect").first).to_be_attached()
        shown = media.opened(await editor.canvas.locator(".surface").screenshot()).convert("RGB")

        script.extend([Answer(PAUSE, [capture()]), Answer("", [capture(project="vast")]), Answer("I have seen it.")])
        await ChatPage(page).send("Check the layout")
        await page.evaluate(IN_THE_BACKGROUND)
        script.resume()
        async with asyncio.timeout(60):
            while len(results(stand_in)[0]) < 2:
                await asyncio.sleep(0.05)
        await web.site.stop()

    (text, _), (picture, vast) = results(stand_in)
    if folder := os.environ.get("AIGEN_SCREENSHOTS"):
        picture.save(Path(folder, "editor-capture.png"))
        shown.save(Path(folder, "editor-shown.png"))
    assert is_near(picture.getpixel((400, 85)), media.COLOURS["blue"])
    assert is_near(picture.getpixel((640, 100)), media.COLOURS["green"])
    for left in range(0, 900, 100):
        for top in range(100 * (500 <= left < 800), 600, 100):  # the camera's clock has gone on
            tile = left, top, left + 100, top + 100
            tones = [ImageStat.Stat(each.crop(tile)).mean for each in (picture, shown)]
            assert max(abs(a - b) for a, b in zip(*tones, strict=True)) < 3, tile
    assert [line.removeprefix("Warning: ") for line in text.splitlines() if "Warning" in line] == [
        "text #long is too small for its text",
        "button #edge reaches beyond the edge of the page (900x600)",
        "button #over covers 40x44 px of home/button[1]",
    ]
    assert vast.width <= 1600


async def test_a_page_that_closes_in_mid_call_fails_the_tool(web, pages, script, stand_in):
    path = write_project(web, PROJECT.replace("<!--", '<image src="plan.png"/><!--'))
    path.with_name("plan.png").write_bytes(media.picture())
    await web.start()
    page = await pages.manager()
    await page.route("**/project/image*", lambda route: None)  # it never comes, so the capture waits
    script.extend([Answer("", [capture()]), Answer("Open the Manager again.")])
    await ChatPage(page).send("Check the layout")
    await expect(page.locator(".editor-studio")).to_be_attached()
    await page.close()
    async with asyncio.timeout(60):
        while not results(stand_in)[0]:
            await asyncio.sleep(0.05)
    (text,), pictures = results(stand_in)
    assert "closed or reloaded before it answered" in text, "and not by the deadline"
    assert f"open the Manager at {web.url}/" in text
    assert not pictures


async def test_unsaved_settings_are_not_left_for_the_editor(web, pages, script, stand_in):
    write_project(web)
    await web.start()
    page = await pages.manager("/#/settings")
    await page.locator("main").get_by_role("textbox").first.fill("changed")
    await EditorPage(page).button("Panel").click()
    script.extend([Answer("", [capture()]), Answer("I have seen it.")])
    await ChatPage(page).send("Check the layout")
    await expect(page.get_by_role("dialog", name="Leave without saving?")).to_be_visible()
    await expect(page.locator(".dock")).to_contain_text("I have seen it.")
    (text,), (picture,) = results(stand_in)
    assert "unsaved work in another view" in text
    assert picture.size == (800, 500)
