"""An occupant's project in Chromium."""

import pytest
from playwright.async_api import expect

from sim.camera import SimCamera
from tests.support.browser import PHONE, look
from tests.support.project_files import one_page, write_project

pytestmark = pytest.mark.slow

PROJECT = """<project title="Flat" width="720" height="480" narrow="stack">
<page id="home" title="Home">
  <container id="card" pos="x20y20" width="330" height="300" label="Hall" icon="home">
    <switch pos="x20y50" width="290" datapoint="k.lamp" label="Lamp" icon="lightbulb"/>
    <switch pos="x20y98" width="290" datapoint="k.none" label="A fan with a name that is far too long for it"/>
    <slider pos="x20y150" width="290" datapoint="k.heat" label="Heating" min="15" max="25" step="0.5" unit="°C"/>
    <button pos="x20y230" label="Unlock" datapoint="k.lock" value="0" confirm="Unlock the door?" variant="danger"/>
  </container>
  <text id="temp" pos="x370y20" height="60" datapoint="k.temp" label="Inside" unit="°C" decimals="1" size="28"/>
  <text id="note" pos="x370y90" width="330" text="=io('k.temp') > 25 ? 'Warm' : 'Cool'"/>
  <text pos="x370y130" datapoint="k.none" label="Outside" height="44"/>
  <image pos="x370y190" width="80" height="80" src="dot.svg" label="Plan"/>
  <image pos="x460y190" width="120" height="80" src="none.png"/>
  <gauge pos="x590y190" width="110" height="80"/>
  <button pos="x20y340" label="Garden" action="page" page="garden"/>
  <button pos="x170y340" width="44" icon="chat" action="ai-assistant"/>
</page>
<page id="garden" title="Garden"><camera pos="x20y20" camera="a" label="Gate" refresh="1"/></page>
</project>"""


async def flat(web, settings=""):
    path = write_project(web.site.home, PROJECT)
    path.with_name("dot.svg").write_text(
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 2 2"><circle cx="1" cy="1" r="1" fill="teal"/></svg>'
    )
    await web.start(settings)
    host = await web.site.client()
    for request in "HOST k.*", "STATE k.lamp = 0", "STATE k.heat = 20.0", "STATE k.temp = 21.46":
        await host.request(request)
    return host


async def test_stray_spaces_around_a_position_do_not_move_its_object(web, pages):
    write_project(web.site.home, one_page('<text pos=" x30y40 " text="Here"/>'))
    await web.start()
    await expect((await pages.occupant()).locator(".object")).to_have_css("top", "40px")


async def test_controls_show_the_truth(web, pages):
    host = await flat(web)
    page = await pages.occupant()
    lamp, heating = page.get_by_role("switch", name="Lamp"), page.get_by_role("slider", name="Heating")
    await expect(page.get_by_text("21.5 °C")).to_be_visible()
    await expect(page.get_by_role("img", name="Plan")).to_be_visible()
    await expect(page.get_by_role("img", name="no value")).to_be_visible()
    await expect(page.get_by_role("img", name="gauge")).to_be_visible()

    await lamp.press("Space")
    assert await host.line() == 'DO 1 k.lamp = "1"'
    host.send("FAIL 1 the fuse is out")
    await expect(page.get_by_role("alert")).to_have_text("Lamp: The fuse is out.")
    await expect(lamp).not_to_be_checked()
    await look(page, "project-refused")

    # Taken, but the device never reports it.
    await heating.press("ArrowRight")
    assert await host.line() == 'DO 2 k.heat = "20.5"'
    host.send("DONE 2")
    await expect(heating).to_have_value("20")

    await page.get_by_role("button", name="Unlock").click()
    await page.get_by_role("button", name="Cancel").click()
    await lamp.click()
    assert await host.line() == 'DO 3 k.lamp = "1"'
    host.send("DONE 3\nSTATE k.lamp = 1\nSTATE k.temp = 26")
    await expect(page.get_by_text("Warm")).to_be_visible()
    await expect(page.locator(".pending")).to_have_count(0)
    await expect(lamp).to_be_checked()
    await expect(lamp).to_be_focused()

    await web.line.write("ui.all.note.text", "<b>=1+1</b>")
    await web.line.write("ui.home.card.enabled", "false")
    await expect(page.get_by_text("<b>=1+1</b>")).to_be_visible()
    await expect(lamp).to_be_disabled()
    await web.line.write("ui.home.card.enabled", "true")
    host.close()
    await expect(lamp).to_contain_text("out of date")
    await page.emulate_media(color_scheme="dark")
    await look(page, "project-stale")

    await page.get_by_role("button", name="Unlock").click()
    write_project(web.site.home, PROJECT.replace('datapoint="k.lock"', 'datapoint="$other"').replace("Hall", "Lobby"))
    await expect(page.get_by_text("Lobby")).to_be_attached()
    await page.get_by_role("button", name="Yes").click()
    await expect(page.get_by_text("The project has just changed")).to_be_visible()

    write_project(web.site.home, "<project>")
    await expect(page.locator(".trouble")).to_contain_text("not valid XML")
    await look(page, "project-faulty")
    write_project(web.site.home, one_page('<switch datapoint="$new" label="New"/>'))
    await page.get_by_role("switch", name="New").click()
    await web.line.wait_for("$new", "1")
    await expect(lamp).to_have_count(0)


async def test_a_control_does_not_guess_at_a_value(web, pages):
    cases = [
        ("1", "0", "40%", "true", ""),
        ("1", "0", "OFF", "false", ""),
        ("0", "1", "off", "true", ""),
        ("0", "1", "on", "false", ""),
        ("2", "1", "2.0", "true", ""),
        ("2", "1", "3", "false", "3"),
        ("locked", "unlocked", "Locked", "true", ""),
        ("locked", "unlocked", "jammed", "false", "jammed"),
        ("1", "0", "unlocked", "false", "unlocked"),
    ]
    switches = (
        f'<switch pos="x0y{44 * n}" on="{on}" off="{off}" datapoint="$v{n}"/>' for n, (on, off, *_) in enumerate(cases)
    )
    slider = '<slider pos="x300y0" datapoint="$v1" min="15" max="25" unit="°C"/>'
    write_project(web.site.home, one_page("".join(switches) + slider))
    await web.start()
    for n, case in enumerate(cases):
        await web.line.write(f"$v{n}", case[2])
    page = await pages.occupant()
    await expect(page.locator(".switch > small")).to_have_text([case[4] for case in cases])
    checked = await page.get_by_role("switch").evaluate_all("all => all.map(each => each.ariaChecked)")
    assert checked == [case[3] for case in cases]
    await expect(page.locator(".reading")).to_have_text("OFF")
    await look(page, "project-odd-values")


async def test_a_camera_is_asked_only_while_it_is_in_view(web, pages):
    cameras = '<camera camera="a" label="Near" refresh="1"/><camera pos="x0y3000" camera="a" label="Far" refresh="1"/>'
    write_project(web.site.home, f'<project height="3400"><page>{cameras}</page></project>')
    with SimCamera() as camera:
        await web.start(f"camera.a.url = {camera.snapshot_url}")
        page = await pages.occupant()

        async def asked_for():
            """The keys in the next three requests, after two that may have been on their way."""
            requests = [await page.wait_for_event("request", lambda each: "/camera?" in each.url) for _ in range(5)]
            return {request.url.rpartition("key=")[2] for request in requests[2:]}

        assert await asked_for() == {"2"}
        await page.locator("[data-key='3']").scroll_into_view_if_needed()
        assert await asked_for() == {"3"}


async def test_pages_cameras_and_the_assistant_on_a_phone(web, pages):
    with SimCamera() as camera:
        await flat(web, f"camera.a.url = {camera.snapshot_url}")
        page = await pages.occupant(device=PHONE)
        await expect(page.locator(".surface.stacked")).to_be_visible()
        await page.get_by_role("button", name="Assistant").click()
        await expect(page.get_by_role("complementary").get_by_role("textbox")).to_be_focused()
        assert (await page.get_by_role("complementary").bounding_box())["width"] == 390
        await page.keyboard.press("Escape")
        await expect(page.get_by_role("button", name="Assistant")).to_be_focused()
        await look(page, "project")

        await page.get_by_role("button", name="Garden").click()
        picture = page.get_by_role("img", name="Camera: Gate")
        await expect(picture).not_to_have_attribute("src", await picture.get_attribute("src"))
        await page.reload()
        await expect(picture).to_be_visible()
    await expect(page.get_by_text("Not live")).to_be_visible()
    await look(page, "project-camera")
    await page.go_back()
    await expect(page.get_by_role("switch", name="Lamp")).to_be_visible()


async def test_without_its_project_the_page_is_the_assistant(web, pages):
    await flat(web)
    page = await pages.occupant(path="/client/shed")
    await expect(page.get_by_text("There is no project 'shed'.")).to_be_visible()
    await expect(page.get_by_role("textbox")).to_be_visible()
    await look(page, "project-unknown")
    await page.goto("/client")
    await page.get_by_role("link", name="Flat").click()
    await expect(page.get_by_role("heading", name="Hall")).to_be_visible()
