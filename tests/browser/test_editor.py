import re

import pytest
from lxml import etree
from playwright.async_api import expect

from tests.support.browser import PHONE, look
from tests.support.editor_page import PROJECT, EditorPage, write_project

pytestmark = pytest.mark.slow


def saved(path, object_id):
    return etree.parse(path).find(f".//*[@id='{object_id}']")


async def opened(web, pages, **options):
    path = write_project(web)
    manager = await web.start()
    for name, value in ("$kitchen", "1"), ("$dimmer", "40"):
        await manager.post("/status/command", name=name, value=value)
    editor = EditorPage(await pages.manager("/#/projects", **options))
    await editor.open()
    return editor, path


async def test_a_new_project_and_its_pages(web, pages, device):
    await web.start()
    editor = EditorPage(page := await pages.manager("/#/projects", device))
    await expect(page.get_by_text("No projects yet")).to_be_visible()
    await look(page, "editor-none")
    write_project(web, "<project><page></project>", "broken")
    await editor.button("broken").click()
    await expect(page.get_by_role("alert")).to_contain_text("not valid XML")
    await look(page, "editor-list")

    await editor.button("New project").click()
    await page.get_by_label("Title").fill("Café terrace")
    await look(page, "editor-new")
    await editor.press("Enter")
    await expect(page.get_by_role("heading", level=1)).to_have_text("Café terrace")
    await editor.button("Add").click()
    await look(page, "editor-palette")
    await page.get_by_role("button", name=re.compile("^Button")).click()
    await editor.field("label").fill("<b>Heaters</b>")
    await editor.press("Enter")
    await editor.field("action").select_option("page")
    await expect(editor.drawn("<b>Heaters</b>")).to_be_visible()

    await editor.panel("Pages")
    for verb, title in ("Add a page", "Bar"), ("Add a page", "Cellar"), ("Rename the page", "Stores"):
        await editor.button(verb).click()
        await page.get_by_role("dialog").get_by_label("Title").fill(title)
        await editor.press("Enter")
        await expect(editor.pages.locator("[aria-current]")).to_contain_text(title)
    await editor.button("Open the project on this page").click()
    await expect(editor.pages.locator(".name")).to_have_text(["Stores", "Home", "Bar"])
    await editor.button("Bar").click()
    await editor.button("Move the page up").click()
    await expect(editor.pages.locator(".name")).to_have_text(["Stores", "Bar", "Home"])
    await look(page, "editor-pages")
    await editor.button("Delete the page").click()
    await expect(editor.pages).to_have_count(2)

    await editor.button("Close the project").click()
    await page.get_by_role("dialog").get_by_role("button", name="Save").click()
    await expect(editor.button("cafe-terrace")).to_be_visible()
    root = etree.parse(web.site.home / "www/projects/cafe-terrace/index.xml").getroot()
    assert [each.get("title") for each in root] == ["Stores", "Home"]
    assert (root[1][0].get("label"), root[1][0].get("action")) == ("<b>Heaters</b>", "page")


async def test_arranging_with_the_pointer(web, pages):
    editor, path = await opened(web, pages)
    page = editor.page
    await editor.drag((450, 100), (583, 128))
    await editor.has_place(x=530, y=110)
    await editor.drag((672, 152), (703, 171))
    await editor.has_place(x=530, width=170, height=60)
    await look(page, "editor-object")
    await editor.drag((600, 130), (600, 400), drops=False)
    await editor.has_place(y=380)
    await editor.press("Escape")
    await page.mouse.up()
    await editor.has_place(y=110)
    await editor.press("Control+z")
    await editor.has_place(x=530, width=140)
    await editor.press("Control+Shift+z")
    await editor.has_place(width=170)

    await editor.click(100, 150)
    await page.keyboard.down("Shift")
    await editor.click(100, 40)
    await page.keyboard.up("Shift")
    await expect(editor.selected).to_have_text(["Good evening", "Kitchen"])
    await editor.drag((360, 260), (30, 120))
    await expect(editor.selected).to_have_text(["Kitchen", "Living room"])
    await editor.press("Escape")
    await expect(editor.selected).to_have_text(["Lights"])

    await editor.drag((540, 120), (110, 250))
    await expect(editor.field("inside").locator(":checked")).to_have_text("Lights")
    await editor.button("Zoom in").click()
    await expect(page.locator(".zoom")).to_have_text("100%")
    await editor.drag((110, 250), (130, 250))
    await editor.has_place(x=100, y=160)
    assert path.read_text() == PROJECT
    await editor.save()
    away = saved(path, "away")
    assert (away.getparent().get("id"), away.get("pos"), away.get("glow")) == ("lights", "x100y160", "soft")
    assert '<gauge id="wind" pos="x400y160" width="140" height="120" needle="red"><zone from="0"/>' in path.read_text()


async def test_the_browser_remembers_that_snapping_is_off(web, pages):
    editor, _ = await opened(web, pages)
    snapping = editor.button("Snap to the grid")
    await expect(snapping).to_have_attribute("aria-pressed", "true")
    await snapping.click()
    await editor.page.reload()
    await expect(snapping).to_have_attribute("aria-pressed", "false")


async def test_by_keyboard_alone(web, pages):
    editor, path = await opened(web, pages, color_scheme="dark")
    page = editor.page
    await editor.tree.focus()
    await editor.press("ArrowDown", "ArrowDown", "ArrowRight", "Shift+ArrowDown")
    await expect(editor.selected).to_have_text(["Kitchen", "Living room"])
    await expect(editor.field("label")).to_have_attribute("placeholder", "Mixed")
    await look(page, "editor-several-dark")
    await editor.press("ArrowLeft", "ArrowLeft", "ArrowDown")
    await expect(editor.selected).to_have_text(["Away"])
    await expect(editor.field("glow")).to_have_value("soft")

    await editor.canvas.focus()
    await editor.press(*["ArrowRight"] * 5, "Alt+ArrowDown")
    await editor.has_place(x=450, y=81)
    await editor.press("Control+z")
    await editor.has_place(x=400, y=80)
    await editor.press("Shift+ArrowRight", "Control+d")
    await editor.has_place(x=420, y=100, width=150)
    await editor.press("Enter", "Control+a")
    await page.keyboard.type("twin")
    await editor.field("datapoint").fill("kitch")
    await expect(page.locator("datalist option[value='$kitchen']")).to_be_attached()
    await editor.field("datapoint").fill("$kitchen")
    await editor.field("opacity").fill("half")
    await editor.press("Enter")
    await expect(page.get_by_text("This should be a number.")).to_be_visible()
    await editor.field("opacity").fill("")
    await editor.canvas.focus()
    await editor.press(*["PageDown"] * 3)
    await expect(editor.tree.get_by_role("treeitem").first).to_have_attribute("aria-selected", "true")
    await editor.field("label").fill("Typed, not entered")
    await editor.save()
    twin = saved(path, "home").find("*")
    assert [twin.get(name) for name in ("id", "label", "datapoint", "opacity")] == [
        *("twin", "Typed, not entered", "$kitchen", None)
    ]

    await editor.canvas.focus()
    await editor.press("Control+a", "Delete")
    await expect(page.get_by_text("This page has no objects yet")).to_be_visible()
    await page.reload()
    await editor.button("Discard").click()
    await page.get_by_role("dialog").get_by_role("button", name="Discard").click()
    await expect(editor.drawn("Typed, not entered")).to_be_visible()

    await editor.click(100, 40)
    await editor.field("text").fill("Meant for the heading")
    path.write_text(PROJECT.replace("<!--", '<text text="Takes its key"/><!--'))
    await expect(editor.drawn("Takes its key")).to_be_visible()
    await editor.canvas.focus()
    await expect(page.get_by_role("alert")).to_contain_text("was not entered: text = Meant for the heading")
    await expect(editor.unsaved).to_be_hidden()


async def test_a_thousand_objects_move_as_one_step(web, pages):
    buttons = (f'<button id="b{n}" pos="x{n % 25 * 80}y{n // 25 * 30}" width="70" height="26"/>' for n in range(1000))
    path = write_project(web, f'<project width="2100" height="1300"><page id="a">{"".join(buttons)}</page></project>')
    await web.start()
    editor = EditorPage(await pages.manager("/#/projects"))
    await editor.open()
    await editor.canvas.focus()
    await editor.press("Control+a")
    await editor.drag((35, 13), (85, 63))
    await editor.save()
    assert [saved(path, name).get("pos") for name in ("b0", "b999")] == ["x50y50", "x1970y1220"]
    await editor.press("Control+z")
    await editor.save()
    assert saved(path, "b999").get("pos") == "x1920y1170"


async def test_on_a_phone_and_with_the_file_changed_underneath(web, pages):
    editor, path = await opened(web, pages, device=PHONE)
    page = editor.page
    await editor.swipe((470, 100), (470, 400))
    await page.touchscreen.tap(*await editor.at(470, 100))
    await editor.has_place(x=400, y=80)
    await editor.swipe((470, 100), (570, 400))
    await editor.has_place(x=500, y=380)
    await editor.swipe((660, 440), (760, 480))
    await editor.has_place(width=240, height=80)
    await look(page, "editor-object")
    await editor.panel("Objects")

    for theirs, choice, position in ("One", "Save mine over it", "x500y380"), ("Two", "Load the file", "x400y80"):
        path.write_text(PROJECT.replace("Good evening", theirs))
        await expect(editor.button("Resolve…")).to_be_visible()
        await look(page, "editor-changed")
        await editor.button("Save").click()
        await expect(editor.button(choice)).to_be_visible()
        await look(page, "editor-conflict")
        await editor.button(choice).click()
        await expect(editor.unsaved).to_be_hidden()
        assert saved(path, "away").get("pos") == position
        await expect(editor.drawn("Good evening" if theirs == "One" else theirs)).to_be_visible()
        await editor.button("Undo").click(force=True)


async def test_the_index_follows_edits_and_other_projects(web, pages):
    await web.start()
    assert (
        await (await pages.manager()).evaluate("""async () => {
      const { indexed, reindex, withEdits } = await import("/static/editor/tree.js");
      const node = (key, ...children) => ({ key, attributes: {}, children });
      const first = node("0", node("a", node("1", node("2")), node("3")), node("b", node("4")), node("c", node("5")));
      const moved = withEdits(first, [{ op: "move", key: "1", parent: "b" }]);
      const [a, b] = moved.children;
      const others = [moved, node("0", b, a), node("0", a, node("d")), node("0", node("1", node("a"))), first];
      const index = indexed(first);
      return others.map((project, at) => {
        reindex(index, others[at - 1] ?? first, project);
        const isRight = ([key, { node, parent }]) => index.get(key)?.node === node && index.get(key).parent === parent;
        return index.size === indexed(project).size && [...indexed(project)].every(isRight);
      });
    }""")
        == [True] * 5
    )
