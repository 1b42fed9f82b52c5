"""Edits and their history, on a draft alone."""

import random
import re
from itertools import count

import pytest
from lxml import etree

from datapoints.refusal import Refused
from driver.site.projects import changes, markup
from driver.site.projects.document import KEY, MAX_BYTES, MAX_DEPTH, Document, as_node
from driver.site.projects.draft import Draft
from driver.tools.project.paths import Paths
from driver.tools.tool import ToolError
from tests.support.editor import HOUSE


def draft_of(text=HOUSE):
    return Draft("house", text.encode(), "r", count(), is_saved=True)


def text_of(draft):
    return draft.document.serialized().decode().strip()


def without_keys(document):
    return re.sub(f' {KEY}="\\d+"', "", etree.tostring(document.root, method="c14n").decode())


def snapshot(draft):
    assert list(draft.by_key().values()) == list(draft.document.root.iter(etree.Element))
    assert without_keys(Document(draft.document.serialized())) == without_keys(draft.document)
    return draft.document.serialized(), list(draft.by_key())


def named(draft, name):
    return draft.document.root.xpath("//*[@id=$name or @label=$name or name()=$name]", name=name)[0]


def label(draft, text, merge=""):
    draft.edit(lambda editing: editing.set(named(draft, "hello"), {"text": text}), "user", merge)


@pytest.mark.parametrize("level", ["  ", "\t", "    ", None])
def test_edits_keep_the_files_style_and_what_we_do_not_know(level):
    def styled(text):
        return text.replace("  ", level) if level else text.replace("  ", "").replace("\n", "")

    draft = draft_of(styled(HOUSE))

    def work(editing):
        outer = editing.add(named(draft, "garden"), "container", {"id": "outer"}, None)
        editing.move(named(draft, "box"), outer, None)
        editing.add(named(draft, "box"), "text", {"text": 'a<b & "c"\nè'}, 1)
        editing.remove(named(draft, "Two"))
        editing.copy(named(draft, "hello"))
        editing.set(named(draft, "hello"), {"pos": "x1y2", "text": None, "odd": ""})

    draft.edit(work, "user")
    assert text_of(draft) == styled("""<project title="House" width="640" height="480" skin="odd">
  <!-- made by hand -->
  <page id="home" title="Home">
    <text id="hello" pos="x1y2" odd=""/>
    <text id="hello" pos="x10y10" text="Hello"/>
    <gadget kind="unknown">words<part/></gadget>
  </page>
  <page id="garden" title="The garden">
    <container id="outer">
      <container id="box" pos="x10y60" width="300" height="200">
        <button pos="x10y10" label="One"/>
        <text text="a&lt;b &amp; &quot;c&quot;&#10;è"/>
      </container>
    </container>
  </page>
</project>""")


def nest(editing, at):
    parent = at("home")
    for _ in range(300):
        parent = editing.add(parent, "container", {}, None)


def double(editing, at):
    for _ in range(40):
        editing.move(editing.copy(at("box")), at("box"), None)


REFUSED = {
    "object type": lambda editing, at: editing.add(at("home"), "a b", {}, None),
    "'1st' cannot be an attribute": lambda editing, at: editing.set(at("box"), {"1st": "a"}),
    "'xmlns' cannot": lambda editing, at: editing.set(at("box"), {"xmlns": "a"}),
    "'{a}b' cannot": lambda editing, at: editing.set(at("box"), {"{a}b": "a"}),
    f"'{KEY}' cannot": lambda editing, at: editing.set(at("box"), {KEY: None}),
    "U.0001": lambda editing, at: editing.set(at("box"), {"label": "\1"}),
    "U.D800": lambda editing, at: editing.add(at("box"), "text", {"text": "\ud800"}, None),
    "200 attributes": lambda editing, at: editing.set(at("box"), {f"a{n}": "" for n in range(201)}),
    "into itself": lambda editing, at: editing.move(at("box"), at("One"), None),
    "already a page": lambda editing, at: editing.set(at("garden"), {"id": "home"}),
    "needs an id": lambda editing, at: editing.add(at("project"), "page", {}, None),
    "a page belongs": lambda editing, at: editing.move(at("garden"), at("home"), None),
    "an object belongs": lambda editing, at: editing.copy(at("box"), at("project")),
    "project itself cannot": lambda editing, at: editing.remove(at("project")),
    "no longer load": nest,
    "would no longer": lambda editing, at: editing.set(at("box"), {"label": "a" * MAX_BYTES}),
    "too large": double,
}


@pytest.mark.parametrize("reason", REFUSED)
def test_a_refused_edit_takes_back_those_before_it(reason, monkeypatch):
    if reason == "too large":
        monkeypatch.setattr("driver.site.projects.edits.MOST_HELD", 100_000)
    draft = draft_of()

    def work(editing):
        editing.remove(named(draft, "hello"))
        editing.move(named(draft, "Two"), named(draft, "garden"), 0)
        REFUSED[reason](editing, lambda name: named(draft, name))

    with pytest.raises(Refused, match=reason):
        draft.edit(work, "user")
    assert (text_of(draft), draft.version, draft.is_dirty) == (HOUSE, 0, False)


def test_page_ids_can_be_swapped_and_a_copy_gets_its_own():
    draft = draft_of()
    home, garden = draft.document.pages()
    draft.edit(lambda editing: [editing.set(home, {"id": "garden"}), editing.set(garden, {"id": "home"})], "user")
    draft.edit(lambda editing: editing.copy(editing.copy(home)), "user")
    assert [page.get("id") for page in draft.document.pages()] == ["garden", "garden-2", "garden-3", "home"]
    assert len(draft.by_key()) == len(list(draft.document.root.iter(etree.Element)))


@pytest.mark.parametrize("seed", range(5))
def test_undo_and_redo_pass_through_every_state_exactly(seed):
    chance, draft = random.Random(seed), draft_of(HOUSE.replace("<button", "stray <!-- c --><button"))
    states, shown = [snapshot(draft)], draft.state(None)

    def follow():
        """As a browser does, which misses some versions."""
        if chance.random() < 0.7 and "project" in (state := draft.state(shown["version"])):
            known = {page["key"]: page for page in shown["project"]["children"]}
            pages = [page if "type" in page else known[page["key"]] for page in state["project"]["children"]]
            shown.update(state, project=state["project"] | {"children": pages})
            assert shown["project"] == as_node(draft.document.root)

    def work(editing):
        for _ in range(chance.randint(1, 3)):
            one, other = chance.choices(list(draft.by_key().values()), k=2)
            index = chance.choice([None, 0, 1, 9])
            match chance.randrange(5):
                case 0:
                    editing.add(one, "text", {}, index)
                case 1:
                    editing.move(one, other, index)
                case 2:
                    editing.copy(one, other)
                case 3 if one.tag != "page":
                    editing.remove(one)
                case _:
                    editing.set(one, {"pos": None, "n": str(chance.random())})

    while len(states) < 40:
        try:
            draft.edit(work, "user")
            states.append(snapshot(draft))
        except Refused:
            assert snapshot(draft) == states[-1]
        follow()
    for state in reversed(states[:-1]):
        assert draft.is_dirty
        draft.undo("user")
        assert snapshot(draft) == state
        follow()
    assert not draft.is_dirty
    for state in states[1:]:
        draft.redo("user")
        assert snapshot(draft) == state
        follow()


def test_a_drag_is_one_step_but_not_across_a_save():
    draft = draft_of()
    label(draft, "Hello")
    assert (draft.is_dirty, draft.version) == (False, 0)
    for text in "abc":
        label(draft, text, "drag")
    draft.history.mark_saved()
    label(draft, "d", "drag")
    seen = []
    for _ in range(3):
        seen.append((named(draft, "hello").get("text"), draft.is_dirty))
        draft.undo("user")
    assert seen == [("d", True), ("c", False), ("Hello", True)]


def test_the_history_is_bounded_and_holds_only_what_changed(monkeypatch):
    draft = draft_of()
    for number in range(changes.MOST_STEPS + 5):
        label(draft, str(number))
    for _ in range(changes.MOST_STEPS + 5):
        draft.undo("user")
    assert (named(draft, "hello").get("text"), draft.is_dirty) == ("4", True)

    monkeypatch.setattr(changes, "MOST_HELD", 10_000)
    draft = draft_of(HOUSE.replace("<gadget", '<text text="filler"/>' * 2_000 + "<gadget"))
    for number in range(10):
        label(draft, str(number))
    assert len(draft.history.done) == 10
    for letter in "abc":
        label(draft, letter * 4_000, "typing")
    assert len(draft.history.done) == 1


def test_an_edit_far_from_the_limits_does_not_write_out_the_project(monkeypatch):
    draft = draft_of()
    monkeypatch.setattr(draft.document, "serialized", None)
    draft.edit(lambda editing: editing.set(editing.copy(named(draft, "box")), {"id": "twin"}), "user")
    assert draft.is_dirty


def test_an_edit_walks_only_the_page_that_it_changes():
    draft = draft_of()
    label(draft, "first")
    home, garden = map(draft.document.contents, draft.document.pages())
    label(draft, "second")
    assert Paths(draft.document).find("hello").get("text") == "second"
    now_home, now_garden = map(draft.document.contents, draft.document.pages())
    assert now_home is not home and now_garden is garden


def test_only_the_changed_pages_are_written_out_again(monkeypatch):
    draft, spelt, real = draft_of(), set(), markup._name
    text_of(draft)
    draft.edit(lambda editing: editing.set(named(draft, "garden"), {"title": "Yard"}), "user")
    monkeypatch.setattr(markup, "_name", lambda element: spelt.add(element.get("title")) or real(element))
    assert text_of(draft) == HOUSE.replace("The garden", "Yard")
    assert spelt == {"House", "Yard"}


def test_an_id_is_found_as_it_comes_and_goes():
    draft = draft_of()
    home, garden = draft.document.pages()

    def path(name):
        paths = Paths(draft.document)
        try:
            return paths.of(paths.find(name))
        except ToolError as error:
            return str(error)

    def work(editing, *, is_refused):
        editing.set(named(draft, "hello"), {"id": "greeting"})
        assert path("greeting") == path("#greeting") == "home/text[1]"
        editing.move(named(draft, "greeting"), garden, 0)
        assert path("greeting") == "garden/text[1]" and "there is no" in path("hello")
        editing.set(home, {"id": None} if is_refused else {})

    with pytest.raises(Refused):
        draft.edit(lambda editing: work(editing, is_refused=True), "user")
    assert path("hello") == "home/text[1]"
    draft.edit(lambda editing: work(editing, is_refused=False), "user")
    draft.undo("user")
    assert path("hello") == "home/text[1]"
    draft.redo("user")
    assert path("greeting") == "garden/text[1]"
    draft.edit(lambda editing: editing.copy(named(draft, "greeting"), home), "user")
    assert "could be home/text[1], garden/text[1]" in path("greeting")


def test_edits_nest_as_deep_as_a_file_may_and_no_deeper():
    draft = draft_of()
    inner = draft.document.pages()[1]
    for _ in range(MAX_DEPTH - 2):
        inner = draft.edit(lambda editing, parent=inner: editing.add(parent, "container", {}, None), "user")
    draft_of(text_of(draft))
    with pytest.raises(Refused, match="nested more than"):
        draft.edit(lambda editing: editing.add(inner, "text", {}, None), "user")


def test_small_edits_cannot_add_up_past_the_limits(monkeypatch):
    monkeypatch.setattr("driver.site.projects.document.MAX_BYTES", 200_000)
    monkeypatch.setattr("driver.site.projects.document.MAX_ELEMENTS", 300)
    for text, reason in ("", "more than 300 elements"), ('"' * 500, "larger than"):
        draft = draft_of()
        with pytest.raises(Refused, match=reason):
            for _ in range(300):
                draft.edit(lambda e, text=text: e.add(e.document.pages()[0], "text", {"text": text}, None), "user")
        draft_of(text_of(draft))


def test_what_an_undo_brings_back_counts_towards_the_size(monkeypatch):
    monkeypatch.setattr("driver.site.projects.document.MAX_BYTES", 200_000)
    draft = draft_of(HOUSE.replace('label="One"', f'label="One" note="{"a" * 198_000}"'))
    draft.edit(lambda editing: editing.remove(named(draft, "One")), "user")
    draft.undo("user")
    with pytest.raises(Refused, match="larger than"):
        draft.edit(lambda editing: editing.set(named(draft, "Two"), {"note": "a" * 3_000}), "user")
