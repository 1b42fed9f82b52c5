"""The Project Editor's tools, through the Assistant and MCP, with a client that plays the Manager's page."""

import base64
import io
from contextlib import asynccontextmanager

import pytest
from PIL import Image

from driver.tools.project import reading
from sim.provider import Answer
from tests.support import mcp, media
from tests.support.cameras import keys as camera_keys
from tests.support.chat import NO_TITLES, Chat, use
from tests.support.editor import HOUSE, Editor, file_of, page_of, start
from tests.support.installation import root_of
from tests.support.turns import results
from tests.support.web import MANAGER_PASSWORD, Refusal

BUTTON = {"op": "add", "type": "button", "attributes": ["label=All off", "pos=x400y20"]}
NEEDING_A_PAGE = {
    "project_read": {},
    "project_get_page": {},
    "project_query_objects": {"selector": "*"},
    "project_capture_page": {},
    "project_apply_edits": {"edits": [BUTTON]},
    "pe_open_project": {},
    "pe_close_project": {},
}


class Assistant:
    def __init__(self, web, manager):
        self.stand_in, self.manager, self.editor = web.site.stand_in, manager, Editor(manager)

    async def __call__(self, tool, **arguments):
        self.stand_in.script += use(tool, **arguments), Answer("Done.")
        chat = await Chat.new(self.manager)
        assert await chat.ask("Use a tool.") == "idle"
        await chat.feed.socket.close()
        return results(self.stand_in.requests[-1])[-1].removeprefix("[result r1]\n")

    async def edit(self, *edits, **more):
        return await self("project_apply_edits", edits=list(edits), **more)


@asynccontextmanager
async def assisted(web, settings="", profile="", **projects):
    manager = await start(web, NO_TITLES + settings, profile, **projects)
    async with page_of(manager) as page:
        yield Assistant(web, manager), page


def paths(text):
    return [row.partition(" | ")[0] for row in text.partition("path | attributes\n")[2].splitlines() if " | " in row]


async def test_without_the_manager_open_only_listing_works(web):
    ask = Assistant(web, await start(web, NO_TITLES, broken="<project"))
    listing = await ask("project_list")
    assert "broken | cannot be opened" in listing and "house | House | 2" in listing
    for tool, arguments in NEEDING_A_PAGE.items():
        assert f"open the Manager at {web.url}" in await ask(tool, project="house", **arguments)
    assert await ask.editor.state() is None


async def test_reading_opening_and_closing(web):
    async with assisted(web, other=HOUSE) as (ask, page):
        assert "The projects: house, other" in await ask("project_read")
        text = await ask("project_read", project="House")
        assert "has no unsaved edits" in text and 'width="640"' in text and "opens on page home" in text
        assert 'home | id="home" title="Home" | 6: 2 button, 1 text' in text
        assert page.asked == [("editor.show", {"version": (await ask.editor.state())["version"]})]

        assert paths(await ask("project_get_page")) == ["home/text[1]", "home/container[1]", "home/gadget[1]"]
        text = await ask("project_get_page", offset=1, limit=1)
        assert paths(text) == ["home/container[1]"] and "holds 2 objects" in text and "offset=2" in text
        assert "Its pages: home, garden" in await ask("project_get_page", page="cellar")
        assert "could be home/container[1]/button[1], " in await ask("pe_open_project", object="box/button")
        await ask("pe_open_project", object="box/button[2]")
        assert (await ask.editor.state())["selection"] == [(await ask.editor.keys())["Two"]]
        text = await ask("project_get_page", container="#box")
        assert "Selected objects: home/container[1]/button[2]." in text and len(paths(text)) == 2

        assert "the open project is house" in await ask("pe_close_project", project="other")
        await ask.edit(BUTTON)
        assert "stays open" in await ask("pe_close_project")
        assert "house has unsaved edits" in await ask("project_list")
        for tool, arguments in list(NEEDING_A_PAGE.items())[:-1]:
            assert "Ask the user to save or discard" in await ask(tool, project="other", **arguments)
        assert "All off" in await ask.editor.keys()
        await ask.editor.do("discard")
        assert (await ask("pe_close_project")).startswith("Closed the project house.")
        assert await ask.editor.state() is None


async def test_edits_are_one_unsaved_step_or_nothing(web):
    async with assisted(web) as (ask, page):
        text = await ask.edit(
            {"op": "remove", "object": "home/container[1]/button[1]"},
            {"op": "set", "object": "home/container[1]/button[2]", "attributes": ['label="Due"'], "unset": ["pos"]},
            {"op": "add", "type": "page", "attributes": {"id": "cellar"}},
            {"op": "copy", "object": "hello", "parent": "cellar", "attributes": ["id=copy", "pos=x600y0"]},
            {"op": "move", "object": "box", "parent": "cellar", "index": 0},
            {"op": "add", "type": "knob", "parent": "box", "attributes": ["pos=x0y0"]},
            {"op": "set", "object": "copy", "attributes": {"colour": "red", "size": 12}},
        )
        for said in (
            "not saved",
            "removed home/container[1]/button[1]\nchanged cellar/container[1]/button[1]\nadded cellar\n",
            "cellar/text[1]: at x600y0, 200x32 it reaches outside its page, which is 640x480",
            "'knob' is shown as a placeholder",
            "no attribute 'colour'",
        ):
            assert said in text
        state, keys = await ask.editor.state(), await ask.editor.keys()
        assert (state["last_edit"]["by"], state["page"]) == ("assistant", keys["cellar"])
        assert page.asked[-1] == ("editor.show", {"version": state["version"]})
        assert state["project"]["children"][2]["children"][0]["children"][0]["attributes"] == {"label": "Due"}

        for edit, reason in (
            ({"op": "remove", "object": "nothing"}, "there is no page or object 'nothing'"),
            ({"op": "remove", "object": "The garden"}, "there is no page or object"),
            ({"op": "remove", "object": "#garden"}, "there is no page or object"),
            (BUTTON | {"parent": "hello"}, "a text cannot hold objects"),
            (BUTTON | {"attributes": ["label"]}, "write the attribute 'label' as name=value"),
            ({"op": "set", "object": "box", "parent": "home"}, "set takes attributes, object, unset, and not parent"),
            ({"op": "move", "object": "box", "parent": "box"}, "an object cannot be moved into itself"),
        ):
            assert (await ask.edit(BUTTON, edit)).startswith(f"Error: no edit was applied: edit 2: {reason}")
        assert await ask.editor.state() == state
        await ask.editor.do("undo")
        assert not (await ask.editor.state())["dirty"] and file_of(web).read_text() == HOUSE


@pytest.mark.parametrize("tool", ["project_apply_edits", "project_capture_page"])
async def test_a_page_that_closes_in_mid_call(web, tool):
    async with assisted(web) as (ask, page):
        is_edit = tool == "project_apply_edits"
        page.answers["editor.show" if is_edit else "editor.capture"] = page.feed.socket.close
        text = await ask(tool, **NEEDING_A_PAGE[tool])
        assert text.startswith("Applied" if is_edit else "Error") and "open the Manager" in text
        assert (await ask.editor.state())["dirty"] == is_edit


async def test_what_was_not_on_show_is_neither_saved_nor_discarded(web):
    async with assisted(web, other=HOUSE) as (ask, _):
        editor = ask.editor

        async def seen():
            return (await editor.state())["version"]

        async def refuses(version, *actions):
            for action in actions:
                with pytest.raises(Refusal, match="just been changed"):
                    await editor.do(action, version=version)

        await editor.do("open", name="other")
        of_another = await seen()
        await editor.do("open", name="house")
        before = await seen()
        await editor.edit({"op": "remove", "key": (await editor.keys())["box"]})
        await refuses(of_another, "save", "discard")
        await refuses(before, "discard")
        await editor.do("save", version=before)
        before = await seen()
        await ask.edit(BUTTON)
        await refuses(before, "save", "discard")
        assert "All off" in await editor.keys() and "All off" not in file_of(web).read_text()


async def test_secrets_are_neither_shown_nor_lost(web):
    secretive = f'<web id="w" password="zq-1" url="http://a:zq-2@host/"/><text text="key {MANAGER_PASSWORD}"/><gadget'
    async with assisted(web, house=HOUSE.replace("<gadget", secretive)) as (ask, _):
        text = await ask("project_get_page")
        assert 'password="***" url="http://***@host/"' in text and 'text="key ***"' in text
        assert "Nothing matches" in await ask("project_query_objects", selector='[password^="z"], [text*="marker"]')
        assert "no picture was taken" in await ask("project_capture_page")
        change = {"op": "set", "object": "w"}
        assert "would lose" in await ask.edit(change | {"attributes": ["url=http://***@other/"]})
        for masked in "password=***", "url=http://***@host/":
            for edit in {"op": "add", "type": "web"}, {"op": "set", "object": "hello"}:
                assert "hidden secret" in await ask.edit(edit | {"attributes": [masked]})
        as_shown = ["password=***", "url=http://***@host/", "label=***"]
        await ask.edit(change | {"attributes": as_shown, "unset": ["password"]})
        await ask.editor.do("save")
        assert 'password="zq-1" url="http://a:zq-2@host/" label="***"' in file_of(web).read_text()
        await ask.edit({"op": "add", "type": "image", "parent": "home", "attributes": ["id=i", "src=//h/?pwd=zq-4"]})
        hidden = "Wi-Fi password: zq-3", "='Wi-Fi password: zq-3'", "=ui('i', 'src')"
        for text, is_taken in *((text, False) for text in hidden), ("=$pin == 1", True), ("=ui('hello', 'text')", True):
            await ask.edit({"op": "add", "type": "text", "parent": "garden", "attributes": [f"text={text}"]})
            assert ("no picture" not in await ask("project_capture_page", page="garden")) == is_taken
            await ask.editor.do("undo")


@pytest.mark.slow
async def test_selectors(web, monkeypatch):
    crowd = HOUSE.replace('garden"/>', f'garden"><button id="far"/>{"<text/>" * 3_000}</page>')
    async with assisted(web, house=crowd) as (ask, _):

        async def query(selector, **more):
            return await ask("project_query_objects", selector=selector, **more)

        assert paths(await query('#box > button:not([label="One"])')) == ["home/container[1]/button[2]"]
        assert paths(await query("button", page="garden")) == ["garden/button[1]"]
        assert len(paths(await query("page > button, container button", page="*"))) == 3
        assert "3001 found" in (text := await query("text", page="*")) and "offset=25" in text
        assert "page=*" in await query("#far")
        for bad in "button[", "a::before", "x|y", ":nope", ":not(" * 199:
            assert (await query(bad)).startswith("Error: that selector cannot be used"), bad
        monkeypatch.setattr(reading, "SELECTOR_SECONDS", 1)
        assert "Use a simpler one" in await query("* ~ * ~ * ~ :has(~ b)", page="*")


async def test_capturing(web, site):
    async with assisted(web) as (ask, page):
        large = base64.b64encode(media.picture(size=(2400, 1000))).decode()
        page.answers["editor.capture"] = {"png": large, "warnings": ["two overlap"]}
        text = await ask("project_capture_page", object="box", scale=2)
        assert text.startswith("home/container[1] of project house, which is 300x200\nWarning: two overlap")
        keys, version = await ask.editor.keys(), (await ask.editor.state())["version"]
        assert page.asked[-1][1] == {"version": version, "page": keys["home"], "key": keys["box"], "scale": 2}
        [picture] = [image for message in site.stand_in.requests[-1].messages for image in message.images]
        assert Image.open(io.BytesIO(picture)).width == 1280

        for answer in None, {"png": "?"}, {"png": large[:200]}, {"png": base64.b64encode(b"<svg/>").decode()}:
            page.answers["editor.capture"] = answer
            assert "not answer with a usable picture" in await ask("project_capture_page")

        async def meddling():
            await ask.editor.edit({"op": "add", "parent": keys["home"], "type": "camera"})
            return {"png": large}

        page.answers["editor.capture"] = meddling
        assert "edited while" in await ask("project_capture_page")


@pytest.mark.slow
@pytest.mark.parametrize("is_local", [False, True])
async def test_a_local_only_camera_is_not_captured_for_others(web, site, is_local):
    objects = {
        "whole": '<camera camera="open"/><container><camera camera="Secret"/></container>',
        "region": '<camera camera="secret.mid"/>',
        "recorded": '<image src="stills/20260714140000.jpg"/>',
        "harmless": '<camera camera="open"/><camera camera="misspelt!"/>',
    }
    pages = "".join(f'<page id="{name}"><text id="{name}-text"/>{xml}</page>' for name, xml in objects.items())
    settings = camera_keys("open", recordings="others/%Y%m%d%H%M%S.jpg") + mcp.CLIENTS
    stills = f"{root_of(site)}/www/stills/%Y%m%d%H%M%S.jpg"
    settings += camera_keys("secret", recordings=stills, local_only=True, region__mid="25%, 25%, 50%, 50%")
    settings += f"mcp.client.laptop.local = {is_local}\n"
    async with assisted(web, settings, f"p.local = {is_local}", house=f"<project>{pages}</project>") as (ask, _):
        client = mcp.Raw(web)
        await mcp.approved(web, client.call("project_read"))
        for name in objects:
            may_see = is_local or name == "harmless"
            assert ("local-only" not in await ask("project_capture_page", object=f"{name}-text")) == may_see
            assert any(message.images for message in site.stand_in.requests[-1].messages) == may_see
            _, body = await client.post("tools/call", name="hsyco_project_capture_page", arguments={"page": name})
            assert ("image" in [part["type"] for part in body["result"]["content"]]) == may_see


async def test_an_mcp_client_edits_only_once_approved(web):
    async with assisted(web, f"{mcp.CLIENTS}mcp.approval.wait = 0") as (ask, page):
        client = mcp.Raw(web)
        for tool, arguments in {"project_list": {}, **NEEDING_A_PAGE}.items():
            text = await client.call(tool, **arguments)
            assert "approv" in text and "house" not in text
        assert await ask.editor.state() is None and not page.asked
        await web.line.write(mcp.APPROVAL, "approve")
        assert "added home/button[1]" in await client.call("project_apply_edits", edits=[BUTTON])
        assert (await ask.editor.state())["last_edit"]["by"] == "mcp"
