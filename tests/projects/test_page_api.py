"""What an occupant's page can read and command."""

import pytest

from driver.web.project import commands
from tests.support.collector import walked
from tests.support.project_files import addresses, nodes_in, one_page, write_project
from tests.support.tools import use
from tests.support.web import MANAGER_PASSWORD, Refusal

CONTROLS = """
<switch id="switch" datapoint="$Lamp" on="ON" off="OFF"/>
<slider id="slider" datapoint="$level" min="10" max="30" step="0.1" suffix="%"/>
<button id="button" datapoint="$scene" value="night"/>
<button id="event" action="command" name="ClearDb" parameter="clear"/>
<button id="link" action="page" page="home" datapoint="$scene" value="x"/>
<text id="text" datapoint="$lamp"/>
<container id="box" enabled="=$open"><button id="inner" datapoint="$scene" value="inner"/></container>
<odd><button id="buried" datapoint="$scene" value="buried"/></odd>
<button id="prompt" datapoint="aigen.session.a.send" value="hello"/>
<button id="approve" datapoint="mcp.client.a.approve" value="1"/>
<button id="nobody" datapoint="k.none" value="1"/>
"""


async def opened(web, objects, settings=""):
    write_project(web.site.home, one_page(objects))
    await web.start(settings)
    occupant = await web.occupant()
    return occupant, await addresses(occupant)


async def test_the_driver_keeps_no_copy_of_the_project_for_each_open_page(web):
    occupant, _ = await opened(web, "<text/>" * 5_000)
    before, feeds = walked(), [await occupant.watch("project", name="home") for _ in range(3)]
    for feed in feeds:
        assert (await feed.next())["project"]
    assert walked() - before < 5_000


async def test_an_object_commands_only_its_own_datapoint_and_values(web, monkeypatch):
    monkeypatch.setattr(commands, "BURST", 100)
    occupant, at = await opened(web, CONTROLS)
    for attribute in "datapoint", "value", "on", "max", "action":
        for name in "switch", "slider", "button":
            await web.line.write(f"ui.all.{name}.{attribute}", "99")
    for name, value in ("switch", "ON"), ("slider", "020.30"), ("button", None), ("event", None):
        await occupant.post("/project/command", **at[name], value=value)
    sent = {"$lamp": "ON", "$level": "20.3%", "$scene": "night"}
    for name, values, cause in (
        ("switch", ["1", "99", None], "own two values"),
        (
            "slider",
            ["9.9", "30.1", "99", "20.35", "2e1", "nan", "20%", "٢٠", "", None],
            "from 10 to 30 in steps of 0.1",
        ),
        ("button", ["day"], "own value"),
        ("event", ["drop"], "own value"),
        ("link", [None], "sends no command"),
        ("text", ["1"], "is no button"),
        ("prompt", [None], "private"),
        ("approve", [None], "private"),
        ("nobody", [None], "no I/O server or host"),
    ):
        for value in values:
            with pytest.raises(Refusal, match=cause):
                await occupant.post("/project/command", **at[name], value=value)
    buried = at["inner"] | {"key": str(int(at["inner"]["key"]) + 2)}
    with pytest.raises(Refusal, match="no such object"):
        await occupant.post("/project/command", **buried)
    with pytest.raises(Refusal, match="datapoint: Extra"):
        await occupant.post("/project/command", **at["button"], datapoint="$other")
    assert {name: web.site.table.get(name) for name in sent} == sent
    assert "occupant first" in await use(web.site, web.line, "timeline_io", pattern="k.none")


async def test_each_press_of_a_command_button_reaches_the_rules(web):
    (web.site.home / "rules.txt").write_text("IO user.cleardb = clear : $n + 1\nIO user.cleardb : $any + 1\n")
    occupant, at = await opened(web, CONTROLS, "rules = rules.txt")
    for _ in range(2):
        await occupant.post("/project/command", **at["event"])
    assert (web.site.table.get("$n"), web.site.table.get("$any")) == ("2", "2")


async def test_hidden_and_disabled_objects_take_no_command(web):
    occupant, at = await opened(web, CONTROLS)
    for name, value, cause in (
        ("$other", "1", "disabled"),  # its binding has no value yet
        ("$open", "1", None),
        ("ui.all.box.visible", "false", "hidden"),
        ("ui.home.box.visible", "true", None),
        ("ui.home.inner.enabled", "0", "disabled"),
    ):
        await web.line.write(name, value)
        if cause:
            with pytest.raises(Refusal, match=cause):
                await occupant.post("/project/command", **at["inner"])
        else:
            await occupant.post("/project/command", **at["inner"])


async def test_commands_are_limited_for_each_person(web, monkeypatch):
    monkeypatch.setattr(commands, "BURST", 3.5)
    monkeypatch.setattr(commands, "PER_SECOND", 0.001)
    occupant, at = await opened(web, CONTROLS)
    for _ in range(3):
        await occupant.post("/project/command", **at["button"])
    with pytest.raises(Refusal, match="too many commands"):
        await occupant.post("/project/command", **at["button"])
    await (await web.occupant("second")).post("/project/command", **at["button"])


async def test_a_page_hears_of_its_own_values_and_nothing_private(web):
    occupant, at = await opened(
        web,
        """<text id="a" datapoint="k.t"/><text id="b" text="=ui('c', 'label') + io('k.t')"/><text id="c" label="L"/>
        <text id="private" datapoint="aigen.session.a.response" text="=io('driver.hsyco.link') ?? 'x'"/>
        <text id="secret" datapoint="$s"/><odd id="odd" url="rtsp://a:b@c" datapoint="k.t"/>""",
    )
    key = {name: address["key"] for name, address in at.items()}
    host = await web.site.client()
    await host.request("HOST k.*")
    await host.request("STATE k.t = 20")
    await web.line.write("$s", f"is {MANAGER_PASSWORD}")
    feed = await occupant.watch("project_values", **at["home"])
    first = (await feed.next())["objects"]
    assert MANAGER_PASSWORD not in first.pop(key["secret"])["value"]
    assert "is private" in first[key["private"]].pop("problem")
    assert first == {
        key["a"]: {"value": "20"},
        key["b"]: {"attributes": {"text": "L20"}},
        key["private"]: {"attributes": {"text": None}},
    }
    await web.line.write("ui.home.a.datapoint", "$s")
    await web.line.write("ui.other.c.label", "elsewhere")
    await web.line.write("ui.all.c.label", "=$s")
    assert (await feed.next())["objects"] == {
        key["b"]: {"attributes": {"text": "=$s20"}},
        key["c"]: {"attributes": {"label": "=$s"}},
    }
    host.close()
    assert {name for name, state in (await feed.next())["objects"].items() if state["stale"]} == {key["a"], key["b"]}
    project = (await (await occupant.watch("project", name="home")).next())["project"]
    assert nodes_in(project)[-1]["attributes"] == {"id": "odd"}


async def test_a_tasks_value_is_missing_while_it_is_unknown(web):
    name = "aigen.task.gate.shut"
    objects = f"""<text id="a" text="=io('{name}') ? 'Shut' : 'Open'"/><timeline id="past" datapoint="{name}"/>"""
    task = "ioserver.aigen.task.gate.prompt = Is it shut?\nioserver.aigen.task.gate.field.shut = boolean"
    occupant, at = await opened(web, objects, task)
    web.site.table.commit({name: "0"}, "aigen")
    feed = await occupant.watch("project_values", **at["home"])
    assert (await feed.next())["objects"][at["a"]["key"]] == {"attributes": {"text": "Open"}}
    web.site.table.commit({name: "unknown"}, "aigen")
    assert (await feed.next())["objects"][at["a"]["key"]] == {"attributes": {"text": None}}
    assert (await occupant.get("/project/series", **at["past"]))["pieces"]


async def test_with_hsyco_a_ui_attribute_shows_once_it_is_taken_there(web):
    await web.start("hsyco.link = true")
    link = await web.site.client()
    for request in "LINK ai", "HOST *":
        await link.request(request)
    for value, answer in ("taken", "DONE 1"), ("refused", "FAIL 2 no"):
        web.line.send(f"IO ui.all.a.text = {value}")
        await link.line()
        link.send(answer)
        await web.line.line()
        assert web.site.table.get("ui.all.a.text") == "taken"


async def test_an_open_page_follows_its_file_and_old_addresses_lapse(web, monkeypatch):
    monkeypatch.setattr("driver.web.project.projects.LOOK_EVERY", 0.01)
    monkeypatch.setattr("driver.web.project.values._LOOK_AT_FILE", 0)
    occupant, at = await opened(web, CONTROLS)
    feed, values = await occupant.watch("project", name="home"), await occupant.watch("project_values", **at["home"])
    await feed.next()
    await values.next()
    write_project(web.site.home, "<project>\n<page>")
    assert "line 2" in (await feed.next())["problem"]
    write_project(web.site.home, one_page('<switch datapoint="$lock"/>'))
    assert nodes_in((await feed.next())["project"])[-1]["attributes"] == {"datapoint": "$lock"}
    with pytest.raises(Refusal, match="has just changed"):
        await occupant.post("/project/command", **at["switch"], value="1")
    await web.line.write("$lamp", "no longer on the page")
    with pytest.raises(Refusal, match=r"has just changed|line 2"):
        await values.next()


async def test_an_occupant_may_be_limited_to_some_projects(web):
    write_project(web.site.home, "<project/>", "garden")
    _, at = await opened(web, CONTROLS, "client.user.second.projects = Garden, shed")
    second = await web.occupant("second")
    assert await second.get("/project/list") == [{"name": "garden", "title": "garden"}]
    assert (await (await second.watch("project", name="home")).next())["problem"] == "there is no project 'home'"
    for attempt in (
        second.post("/project/command", **at["button"]),
        second.get("/project/image", **at["button"]),
        second.get("/project/camera", **at["button"]),
        (await second.watch("project_values", **at["home"])).next(),
    ):
        with pytest.raises(Refusal, match="there is no project"):
            await attempt


async def test_images_come_only_from_the_project_and_www(web):
    home = web.site.home
    sources = {"own": "a.svg", "shared": "/img/b.PNG", "up": "../../../c.png", "whole": home / "c.png"}
    sources |= {"link": "link.png", "disguised": "xml.png", "hidden": ".d.png", "text": "index.xml"}
    images = "".join(f'<image id="{name}" src="{source}"/>' for name, source in sources.items())
    occupant, at = await opened(web, images + '<camera id="camera" camera="none"/>')
    folder = home / "www/projects/home"
    (home / "www/img").mkdir()
    for path in folder / "a.svg", home / "www/img/b.PNG", home / "c.png", folder / ".d.png":
        path.write_text(path.name)
    (folder / "link.png").symlink_to(home / "c.png")
    (folder / "xml.png").symlink_to(folder / "index.xml")
    assert await occupant.get("/project/image", **at["shared"]) == b"b.PNG"
    async with occupant.http.get(f"{occupant.base}/project/image", params=at["own"]) as response:
        assert response.headers["content-security-policy"].startswith("sandbox")
    for name in at.keys() - {"own", "shared"}:
        with pytest.raises(Refusal):
            await occupant.get("/project/image", **at[name])
    with pytest.raises(Refusal, match=r"^the camera gives no picture$"):
        await occupant.get("/project/camera", **at["camera"])
