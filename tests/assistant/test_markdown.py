from datetime import UTC, datetime

import pytest
from pydantic_core import from_json, to_json

from driver.assistant import markdown
from driver.assistant.markdown import render
from driver.assistant.stream import Stream
from driver.config.secrets import Secrets
from tests.support.chat import text_of

DOCUMENT = """# Lights

Two are *on*,
one is ~~off~~ `dim`.

3. Hall

4. Porch
   - left

> Quoted

```ini
a = 1

b = 2
```

| Room | W |
|:--|--:|
| Hall | 9 |

---
Done.
"""


def stream(*secrets):
    return Stream(datetime.now(UTC), "model", Secrets(secrets))


def test_every_kind_of_node():
    def row(tag, *cells):
        return ["tr", {}, [tag, {"align": "left"}, cells[0]], [tag, {"align": "right"}, cells[1]]]

    ini = {"language": "ini"}
    assert render(DOCUMENT) == [
        ["h1", {}, "Lights"],
        [
            "p",
            {},
            "Two are ",
            ["em", {}, "on"],
            ",",
            ["br", {}],
            "one is ",
            ["s", {}, "off"],
            " ",
            ["code", {}, "dim"],
            ".",
        ],
        [
            "ol",
            {"start": 3},
            ["li", {}, ["p", {}, "Hall"]],
            ["li", {}, ["p", {}, "Porch"], ["ul", {}, ["li", {}, "left"]]],
        ],
        ["blockquote", {}, ["p", {}, "Quoted"]],
        ["pre", ini, ["code", ini, "a = 1\n\nb = 2"]],
        ["table", {}, ["thead", {}, row("th", "Room", "W")], ["tbody", {}, row("td", "Hall", "9")]],
        ["hr", {}],
        ["p", {}, "Done."],
    ]


@pytest.mark.parametrize(
    ("text", "nodes"),
    [
        ("<img src=x onerror=y>", ["<img src=x onerror=y>"]),
        ("[a](javascript:b)", ["[a](javascript:b)"]),
        ("[a](//other.example) [b](/api/manager/session) [c](/api/client/files/../x)", ["a", " ", "b", " ", "c"]),
        ("[a](sandbox:/api/client/files/0f)", [["a", {"href": "/api/client/files/0f"}, "a"]]),
        ("![a](https://x.example/b.png)", [["a", {"href": "https://x.example/b.png"}, "a"]]),
        ("[![a](https://x.example/b.png)](mailto:c@d.example)", [["a", {"href": "mailto:c@d.example"}, "a"]]),
    ],
)
def test_nothing_runs_or_loads(text, nodes):
    assert render(text) == [["p", {}, *nodes]]


@pytest.mark.parametrize(
    "start",
    [">" * 9000, "1. " * 900, "*" * 900 + "a" + "*" * 900, "[" * 90_000, "|a" * 60 + "\n" + "|-" * 60 + "\nx" * 60],
    ids=len,
)
def test_excess_is_bounded_and_loses_no_text(start):
    nodes = from_json(data := to_json(render(f"{start}x\n\nthe end")))
    assert len(data) < 2 * len(start) + 100 and text_of(nodes[-1]).endswith("the end")


@pytest.mark.parametrize("size", [1, 3, 7, 50])
async def test_a_stream_in_any_pieces_ends_as_the_whole_does(size):
    answer = stream()
    for start in range(0, len(DOCUMENT), size):
        answer.add(DOCUMENT[start : start + size])
        blocks = await answer.blocks()
    assert blocks == render(DOCUMENT)


@pytest.mark.parametrize(("opening", "piece"), [("", "Some more words.\n\n"), ("```\n", "one more line of code\n")])
async def test_a_long_answer_is_not_parsed_over_and_over(monkeypatch, opening, piece):
    parsed, blocks, answer = [], markdown.blocks, stream()
    monkeypatch.setattr(markdown, "blocks", lambda text: parsed.append(len(text)) or blocks(text))
    for text in [opening, *[piece] * 2000]:
        answer.add(text)
        shown = await answer.blocks()
    assert sum(parsed) < 40 * 2000 * len(piece)
    assert sum(map(len, map(text_of, shown))) > 0.85 * 2000 * len(piece)


async def test_no_word_of_a_secret_with_spaces_shows_while_it_arrives():
    arriving = stream("zebra  quartz jinx")
    for letter in "The password is\n\nzebra  quartz jinx as I was told, and":
        arriving.add(letter)
        assert not set("zqj") & set(repr(await arriving.blocks()))
    assert (await arriving.broken_off()).text == "The password is\n\n*** as I"


@pytest.mark.parametrize("secret", ["zq-81jx-zq-44", "zq jx zq jx"])
async def test_no_letter_shows_of_a_secret_that_begins_an_answer(secret):
    for length in range(1, len(secret) + 1):
        arriving = stream(secret)
        arriving.add(secret[:length])
        assert await arriving.blocks() == []
        assert await arriving.broken_off() is None
