import re

import pytest
from playwright.async_api import expect

from sim.provider.script import Answer, Call
from tests.support.browser import PHONE, look
from tests.support.chat_page import ChatPage, Script
from tests.support.installation import write
from tests.support.mcp import OLD, Raw, approved, start

pytestmark = pytest.mark.slow

NAME = "rules/porch.txt"
LISTED = "porch.txt rules"  # as it is shown, so that it can be chosen by voice
RULES = """# Light the porch for two minutes when somebody rings.
$bell = 1 $porch = on, PROGRAMTIMER porch = RESET 120

PROGRAMTIMER porch : $porch = off, LOG = "The porch light is off again"

IO k.temperature.living > 25.5 AND NOT $away : {
    const blinds = ["south", "west"]; // the sunny sides
    for (const side of blinds) varSet(`$blind.${side}`, 80);
}
"""
REPAIRED = RULES.replace("1 $porch", "1 : $porch")
OTHERS = {
    "rules/heating-and-hot-water-schedule-for-the-north-wing.txt": "# none yet\n",
    "com/hsyco/user.java": 'package com.hsyco;\n/* A note\n   of two lines */\npublic class user { String a = "b"; }\n',
    "www/site.css": ".lamp { color: #fc0; }\n",
    "www/layout.xml": '<page id="home"\n  title="Home"><!-- empty --></page>\n',
    "www/data.json": '{"rooms": [1, true]}\n',
}


class CodePage:
    def __init__(self, page):
        self.page, self.keys = page, page.keyboard
        self.text = page.get_by_role("textbox", name="Text of")
        self.faulty, self.assisted = page.locator(".numbers .faulty"), page.locator(".numbers .assisted")
        self.state = page.locator(".commands .badge")

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    async def press(self, *keys):
        for key in keys:
            await self.keys.press(key)

    async def look(self, name):
        for scheme in "dark", "light":
            await self.page.emulate_media(color_scheme=scheme)
            await look(self.page, f"code-{name}-{scheme}")


@pytest.fixture
def path(web):
    for name, text in OTHERS.items():
        write(web.site.home / name, text)
    return write(web.site.home / NAME, RULES)


async def test_the_assistant_repairs_a_rule(web, pages, stand_in, monkeypatch, path, device):
    script = Script(stand_in, monkeypatch)
    manager = await web.start("rules = rules/*.txt")
    code = CodePage(page := await pages.manager("/#/code", device))
    await expect(code.button(LISTED)).to_be_visible()
    await code.look("blank")
    await code.button(LISTED).click()
    await expect(code.faulty).to_have_text("2")
    await code.look("faulty")

    revision = (await (await manager.watch("code")).next())[0]["revisions"][-1]
    edits = [{"oldString": "1 $porch", "newString": "1 : $porch"}]
    script.append(Answer(calls=[Call("hsyco_ce_read_file", {"path": NAME})]))
    script.append(Answer(calls=[Call("hsyco_ce_apply_edits", {"path": NAME, "revision": revision, "edits": edits})]))
    script.append(Answer("Line 2 lacked its colon. Check the marked line, and save."))
    await page.get_by_role("link", name="Assistant").click()
    await (chat := ChatPage(page)).send("Repair the porch rule")
    await expect(page.locator(".dock .answer .prose")).to_contain_text("lacked its colon")
    assert any(f"revision: {revision}" in message.text for request in stand_in.requests for message in request.messages)
    await expect(page.locator(".verdict")).to_have_text("No errors")
    await code.look("panel")
    if device is PHONE:
        await code.button("Close the panel").click()
    await expect(code.text).to_have_value(REPAIRED)
    await expect(code.faulty).to_have_count(0)
    await expect(code.assisted).to_have_text("2")
    await code.button("Undo").click()
    await expect(code.text).to_have_value(RULES)
    await code.button("Redo").click()
    await code.button("Review").click()
    await expect(page.locator("del")).to_contain_text("1 $porch")
    await code.look("review")
    await code.press("Escape")
    await code.look("repaired")

    assert path.read_text() == RULES
    await code.press("Control+s")
    await expect(code.state).to_have_text("Saved")
    await expect(code.assisted).to_have_count(0)
    assert path.read_text() == REPAIRED
    await web.line.wait_for("driver.rules.errors", "0")
    await web.line.write("$bell", "1")
    await web.line.wait_for("$porch", "on")
    if device is not PHONE:
        await page.get_by_role("link", name="Assistant").click()
        await expect(page.locator(".dock")).to_be_hidden()
        await expect(chat.answers).to_contain_text("lacked its colon")


async def test_editing_by_keyboard(web, pages, path):
    write(web.site.home / "long.js", "/*\n" + "const a = 1;\n" * 9_997 + "*/ const needle = 2;\n")
    await web.start("rules = rules/*.txt")
    code = CodePage(page := await pages.manager("/#/code"))
    kinds = {"user.java": "   of two lines */", "site.css": "color", "layout.xml": "title", "data.json": '"rooms"'}
    for name, piece in kinds.items():
        await page.get_by_role("region", name="Files").get_by_role("button", name=name).click()
        await expect(page.locator(".rows :is(.comment, .name)", has_text=piece.strip())).to_be_visible()

    await code.button("long.js").click()
    await expect(code.text).to_have_accessible_name("Text of long.js")
    await code.press("Control+f")
    await code.keys.type("NEEDLE")
    await expect(page.locator(".find")).to_contain_text("1 of 1")
    await expect(page.locator(".rows .keyword")).to_have_text(["const"])
    await code.look("find")
    await code.press("Escape", "Control+g")
    await code.keys.type("5000\n")
    await expect(page.locator(".numbers .current")).to_have_text("5000")
    assert await page.locator(".rows > div").count() < 50

    await page.get_by_role("button", name="New file").click()
    await code.keys.type("config/a.txt\n")
    await expect(page.get_by_role("alert")).to_contain_text("private")
    await code.look("new")
    await page.get_by_label("Folder and name").fill("rules/new.txt")
    await code.press("Enter")
    await expect(code.text).to_have_accessible_name("Text of rules/new.txt")
    await code.keys.type("INIT :\n")
    await code.press("Tab")
    await code.keys.type("$a = 1,\n$b = 2")
    await expect(code.text).to_have_value("INIT :\n    $a = 1,\n    $b = 2")
    await code.press("Control+a", "Shift+Tab")
    await expect(code.text).to_have_value("INIT :\n$a = 1,\n$b = 2")
    await code.press("Control+z", "Escape", "Tab")
    await expect(code.text).not_to_be_focused()
    await code.button("Close rules/new.txt").click()
    await page.get_by_role("dialog").get_by_role("button", name="Save").click()
    await expect(code.button("Close rules/new.txt")).to_be_hidden()
    assert (web.site.home / "rules/new.txt").read_text() == "INIT :\n    $a = 1,\n    $b = 2"

    await code.button(LISTED).click()
    await expect(code.text).to_have_value(RULES)
    path.write_text("# followed\n")
    await expect(code.text).to_have_value("# followed\n")
    await code.text.fill("# mine\n")
    await page.evaluate("import('/static/code/answers.js').then((answers) => answers.flush())")
    path.write_text("# theirs\n")
    await code.press("Control+s")
    await expect(page.get_by_role("dialog")).to_contain_text("changed on disk")
    await code.look("conflict")
    await code.button("Use the disk's text").click()
    await expect(code.text).to_have_value("# theirs\n")
    await code.button("Undo").click()
    await expect(code.text).to_have_value("# mine\n")


async def test_the_file_list_is_filtered_whatever_the_case_and_accents(web, pages, path):
    for name in "Café.txt", "café-terrace.txt":
        write(web.site.home / "rules" / name, "")
    await web.start()
    page = await pages.manager("/#/code")
    await page.get_by_label("Filter the files").fill(" CAFE rules ")
    listed = page.get_by_role("region", name="Files").get_by_role("listitem").get_by_role("button")
    await expect(listed).to_have_count(2)
    await listed.first.press("End")
    await expect(listed.last).to_be_focused()


async def test_nothing_typed_is_lost(web, pages, path):
    path.write_text("# a\n# b\n# c\n")
    await start(web, "rules = rules/*.txt", wait=45)
    first, second = [CodePage(await pages.manager(f"/#/code/{NAME}")) for _ in range(2)]
    await expect(second.text).to_have_value("# a\n# b\n# c\n")

    await first.page.route("**/code/edit", lambda route: route.abort())
    await first.text.fill("# a1\n# b\n# c\n")
    await expect(first.page.locator(".banner")).to_contain_text("does not have your latest typing")
    await second.text.fill("# a\n# b\n# c2\n")
    await expect(first.text).to_have_value("# a1\n# b\n# c2\n")
    first.page.on("dialog", lambda question: question.accept())
    await first.page.reload()
    await expect(first.text).to_have_value("# a1\n# b\n# c2\n")
    await first.page.unroute("**/code/edit")
    await expect(second.text).to_have_value("# a1\n# b\n# c2\n")

    await web.site.stop()
    await first.text.fill("# a1\n# b3\n# c2\n")
    web.line = await web.site.restart()
    await expect(second.text).to_have_value("# a1\n# b3\n# c2\n")
    await second.page.close()

    # With its timers stopped, the page sends its typing only when it is asked to.
    client = await Raw(web, OLD).open()
    await approved(web, client.call("vars_query"))
    await expect(first.page.get_by_role("alertdialog")).to_be_hidden()
    await expect(first.page.locator(".connection")).to_be_empty()
    await first.page.evaluate("window.setTimeout = () => 0")
    await first.text.fill("# in flight\n")
    read = await client.call("ce_read_file", path=NAME)
    assert "1: # in flight" in read
    edit = {"revision": re.search(r"revision: (\w+)", read)[1], "edits": [{"oldString": "in flight", "newString": "x"}]}
    await client.call("ce_apply_edits", path=NAME, **edit)
    await expect(first.text).to_have_value("# x\n")
    assert path.read_text() == "# a\n# b\n# c\n"


async def test_the_assistant_slips_nothing_past_a_person(web, pages, path):
    await start(web, "rules = rules/*.txt", wait=45)
    client = await Raw(web, OLD).open()
    await approved(web, client.call("vars_query"))
    code = CodePage(page := await pages.manager(f"/#/code/{NAME}"))
    await expect(code.text).to_have_value(RULES)
    await page.evaluate("Date.now = () => 0")  # so that the typing never pauses
    await code.text.fill("# 0")
    assert "is open" in await client.call("ce_open_file", path="www/site.css")
    await code.keys.type("0")
    await expect(code.text).to_have_value("# 00")

    for old, new, choice in ("00", "1", "Save"), ("1", "2", "Discard"):
        await code.button(f"Close {NAME}").click()
        revision = re.search(r"revision: (\w+)", await client.call("ce_read_file", path=NAME))[1]
        await client.call("ce_apply_edits", path=NAME, revision=revision, edits=[{"oldString": old, "newString": new}])
        await expect(page.locator(".pane textarea")).to_have_value(f"# {new}")
        await page.get_by_role("dialog").get_by_role("button", name=choice).click()
        await expect(page.get_by_text("has just been changed elsewhere").last).to_be_visible()
    assert "1: # 2" in await client.call("ce_read_file", path=NAME)
    assert path.read_text() == RULES


async def test_changes_and_merges_hold_for_any_texts(web, pages):
    await web.start()
    page = await pages.open()
    assert not await page.evaluate("""async () => {
      const { changes, isSame, merged, patched } = await import("/static/code/diff.js");
      let seed = 1;
      const below = (most) => (seed = (seed * 48271) % 2147483647) % most;
      const edited = (lines, by) =>
        lines.flatMap((line, index) => [[line], [line], [], [by + index], [line, by + index]][below(5)]);
      for (let round = 0; round < 3000; round++) {
        const base = Array.from({ length: below(12) }, () => `${below(9)}`);
        const [mine, theirs] = [edited(base, "mine"), edited(base, "theirs")];
        const { lines } = merged(base, mine, theirs);
        const isLost = [...mine, ...theirs].some((line) => line.length > 1 && !lines.includes(line));
        if (isLost || !isSame(changes(base, mine).reduceRight(patched, base), mine)) return { base, mine, theirs };
      }
    }""")
