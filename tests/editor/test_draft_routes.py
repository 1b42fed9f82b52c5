"""The Project Editor's routes and feed, as its page uses them."""

import json

import pytest

from tests.support.editor import HOUSE, Editor, file_of, start
from tests.support.web import Refusal


def retitle(key, title="Edited"):
    return {"op": "set", "key": key, "attributes": {"title": title}}


async def opened(web, **projects):
    editor = Editor(await start(web, **projects))
    await editor.do("open", name="house")
    return editor, await editor.keys()


async def test_editing_undoing_and_saving(web):
    editor, keys = await opened(web, other=HOUSE)
    feed = await editor.manager.watch("editor")
    first = await feed.next()
    assert (first["projects"], first["open"]["page"]) == (["house", "other"], keys["home"])

    made = await editor.edit({"op": "add", "parent": keys["garden"], "type": "button", "attributes": {"label": "New"}})
    state = (await feed.next())["open"]
    assert (state["version"], state["dirty"], state["can_undo"]) == (made["version"], True, True)
    assert state["last_edit"] == {"by": "user", "summary": "added 1 object"}
    assert [node["key"] for node in state["project"]["children"][1]["children"]] == made["keys"]
    assert state["project"]["children"][0] == {"key": keys["home"]}
    await editor.do("focus", page=keys["garden"], selection=[*made["keys"], keys["box"], "none"])
    state = (await feed.next())["open"]
    assert (state["selection"], "project" in state) == (made["keys"], False)

    for action, data in ("open", {"name": "other"}), ("create", {"name": "third"}), ("close", {}):
        with pytest.raises(Refusal, match="'house' has unsaved edits"):
            await editor.do(action, **data)
    await editor.do("undo")
    state = await editor.state()
    assert (state["dirty"], state["can_redo"], state["selection"]) == (False, True, [])
    await editor.do("redo")
    assert file_of(web).read_text() == HOUSE
    await editor.do("save")
    garden = '"The garden">\n    <button label="New"/>\n  </page>'
    assert file_of(web).read_text().strip() == HOUSE.replace('"The garden"/>', garden)
    assert not (await editor.state())["dirty"] and (await editor.keys())["New"] == made["keys"][0]

    await editor.do("create", name="third", title="Third & last", width=800, height=600)
    assert (await editor.state())["project"]["attributes"]["title"] == "Third & last"
    for name in "house", "../up":
        with pytest.raises(Refusal, match=r"already|name has"):
            await editor.do("create", name=name)
    await editor.do("close")
    await feed.until(lambda item: item == {"projects": ["house", "other", "third"], "open": None})
    with pytest.raises(Refusal) as refusal:
        await (await web.occupant()).post("/editor/open", name="house")
    assert refusal.value.status in (404, 405)


async def test_an_unsaved_button_commands_nothing(web):
    editor, keys = await opened(web)
    await editor.edit({"op": "set", "key": keys["One"], "attributes": {"datapoint": "$door", "value": "open"}})
    at = {"project": "house", "revision": (await editor.state())["revision"], "key": keys["One"]}
    for person in editor.manager, await web.occupant():
        with pytest.raises(Refusal):
            await person.post("/project/command", **at)
    assert web.site.table.get("$door") is None


async def test_a_stale_version_is_refused_only_where_it_matters(web):
    editor, keys = await opened(web)
    old = (await editor.state())["version"]
    await editor.edit({"op": "remove", "key": keys["box"]})
    await editor.edit(retitle(keys["home"]), version=old)
    with pytest.raises(Refusal, match="no longer in the project"):
        await editor.edit(retitle(keys["garden"]), retitle(keys["One"]))
    with pytest.raises(Refusal, match="changed meanwhile"):
        await editor.edit({"op": "move", "key": keys["hello"], "parent": keys["home"], "index": 1}, version=old)
    await editor.do("discard")
    assert await editor.keys() == keys
    with pytest.raises(Refusal, match="changed meanwhile"):
        await editor.edit(retitle(keys["home"]), version=old)


async def test_a_file_that_changes_underneath(web, virtual_time):
    editor, keys = await opened(web)
    await editor.do("focus", page=keys["garden"])
    feed = await editor.manager.watch("editor")
    await feed.next()
    file_of(web).write_text(HOUSE.replace("House", "Theirs"))
    await virtual_time.advance(2)
    state = (await feed.next())["open"]
    assert (state["project"]["attributes"]["title"], state["page"]) == ("Theirs", keys["garden"])

    for number, theirs in enumerate([HOUSE, "<broken", None]):
        await editor.edit(retitle(keys["home"], f"Mine {number}"))
        file_of(web).write_text(theirs) if theirs else file_of(web).unlink()
        with pytest.raises(Refusal, match="has changed"):
            await editor.do("save")
        state = await editor.state()
        assert state["dirty"] and state["changed_on_disk"]
        assert file_of(web).read_text() == theirs if theirs else not file_of(web).exists()
        await editor.do("save", overwrite=True)
        assert f"Mine {number}" in file_of(web).read_text() and not (await editor.state())["changed_on_disk"]


async def test_going_back_to_a_faulty_file_tells_the_fault(web):
    editor, keys = await opened(web)
    await editor.edit(retitle(keys["home"]))
    file_of(web).write_bytes(HOUSE.replace("House", "Però").encode("cp1252"))
    with pytest.raises(Refusal, match="save the file as UTF-8"):
        await editor.do("discard")
    assert await editor.state() is None


async def test_unsaved_work_survives_a_restart(web, site):
    editor, keys = await opened(web)
    await editor.edit(retitle(keys["garden"], "Però"))
    await editor.do("focus", page=keys["garden"])
    before, kept = await editor.state(), site.home / "state/project-draft.json"
    await site.restart()
    assert json.loads(kept.read_text())["format"] == 1
    after = await editor.state()
    assert [after[name] == before[name] for name in ("project", "page", "dirty", "version")] == [True] * 3 + [False]
    await editor.do("save")
    assert "Però" in file_of(web).read_text() and not kept.exists()

    await site.stop()
    kept.write_text('{"format": 2}')
    await site.restart()
    assert await editor.state() is None and next(kept.parent.glob("*.damaged")).read_text() == '{"format": 2}'
