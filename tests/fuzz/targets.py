"""All the fuzzing targets: those of `texts`, and our parsers of files and streams."""

import asyncio
import io
import json
import zipfile
from contextlib import suppress
from datetime import timedelta
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from xml.etree.ElementTree import ParseError

from pydantic import ValidationError

from datapoints import lines
from datapoints.values import from_json
from driver.app import parts  # noqa: F401 - defines every tool's arguments
from driver.config.hsyco import HsycoSettings
from driver.engine import history
from driver.site.buffers.saved import Saved
from driver.tools.history import logs
from driver.tools.history.logscan import Scan, Search
from driver.tools.tool import Arguments, ToolError
from driver.transports.hsyco.remote_api import RemoteApi
from driver.transports.reconnecting import Down
from driver.web.live import LivePage
from providers.calls import parse_arguments
from providers.messages import AssistantMessage, Text, ToolCall, ToolMessage, ToolResult, UserMessage
from resolvers.cameras import http
from resolvers.documents import read_document
from resolvers.errors import Unavailable
from state import budgets, chat, conversation, variables
from state.disk import StateError
from tests.fuzz import texts
from tests.fuzz.texts import NOW, Target
from tests.support.saved_files import KINDS, MESSAGES

STORED = Path(__file__).parents[1] / "state"
TARGETS = texts.TARGETS | {
    f"{name}_file": Target(kind.read, MESSAGES, [kind.sample.encode()]) for name, kind in KINDS.items()
}


def target(*samples, errors=()):
    def add(parse):
        TARGETS[parse.__name__] = Target(parse, errors, list(samples))
        return parse

    return add


@target(b"\xef\xbb\xbfa\r\nb\n", "caffè\r".encode(), errors=MESSAGES)
def edited_file(home, data):
    saved = Saved.of(data)
    assert saved.having(saved.lines).data == data


@target(b'{"hsycostate": {"timestamp": 12, "io": {"k.1": "on\\u00e8", "k.2": 1.5, "k.3": [null]}}}', errors=Down)
def hsyco_reply(home, data):
    async def get(url):
        return data.decode(errors="replace")

    api = RemoteApi(HsycoSettings(url="https://hsyco.example", password="sample"), None)
    api._get = get
    for value in (asyncio.run(api.poll(1)).io or {}).values():
        lines.change_line("k.1", from_json(value))


@target(
    b"2026.07.14 11:00:00.123 + k: pwd=1\n\tat a.b\n2026.07.14 11:00:01:000 - IO a.session.b = c\n",
    b"2026-07-14T11:00:00.123Z WARNING [driver.rules.a] k is offline\n",
    errors=OSError,
)
def log_file(home, data):
    (path := home / "sample.log").write_bytes(data)
    search = Search(NOW - timedelta(days=9), NOW, frozenset(logs._LEVELS), "k", 50, str, lambda: False)
    Scan(search, logs._OURS if b"Z" in data[:30] else logs._HSYCOS).read(path)


PART = b"--edge\r\nContent-Type: image/jpeg\r\nX-Timestamp: 12.5\r\n\r\n\xff\xd8\xff\xe0a\xff\xdab\xff\xd9\r\n"


@target(b'multipart/x-mixed-replace; boundary="--edge"\n' + 2 * PART, errors=Unavailable)
def mjpeg_stream(home, data):
    kind, _, body = data.partition(b"\n")

    async def chunks():
        for start in range(0, len(body), 50):
            yield body[start : start + 50]

    headers = {"Content-Type": kind[:8190].decode(errors="surrogateescape")}  # aiohttp's limit
    response = SimpleNamespace(headers=headers, content=SimpleNamespace(iter_any=chunks))
    asyncio.run(http._stream(response, SimpleNamespace(begin=id, stalled=id), True))


# The converter's process reports any error as a damaged file. These two are the ones to expect.
@target(
    b"<d><p><pPr/><t>a</t><tab/></p><tr><c>b</c><c><del>c</del></c></tr></d>",
    errors=(ParseError, RecursionError),
)
def office_markup(home, data):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("word/document.xml", data)
    list(read_document(file.getvalue(), ".docx", 1))


@target(b'{"a": {"b": [1.5, "\\u00e8", null]}}')
def tool_call(home, data):
    """Whatever a model calls a tool with, its conversation opens again."""
    call = ToolCall("1", "a", parse_arguments(data.decode(errors="replace")))
    turn = [UserMessage([Text("a")]), AssistantMessage("", [call]), ToolMessage([ToolResult(call, "b")])]
    saved = conversation.Conversation(conversation.SessionState(NOW, NOW), (history.finished(turn, "c"),))
    assert conversation.decode(conversation.encode(saved)) == saved


def _descendants(kind):
    return [each for child in kind.__subclasses__() for each in (child, *_descendants(child))]


ARGUMENTS = [(kind, name) for kind in _descendants(Arguments) for name in kind.model_fields]


@target(b'["a.csv", [1]]', b'[{"name": "k.1", "value": 1, "attributes": ["a=\\"b\\""]}]', b"a, `b` (c, d)")
def tool_arguments(home, data):
    """In every argument of every tool, as text and as JSON."""
    text = data.decode(errors="replace")
    for value in text, *getattr(parse_arguments(f'{{"a": {text}}}'), "values", list)():
        for kind, name in ARGUMENTS:
            with suppress(ValidationError, ToolError):
                kind.model_validate({name: value})


@target(b'{"id": 1, "feed": "a", "given": {"b": [2]}}\n{"id": 0}\n{"id": 1}')
def websocket_messages(home, data):
    messages = iter(data.decode(errors="replace").split("\n"))

    async def receive():
        await asyncio.sleep(0)
        text = next(messages, None)
        return {"type": "websocket.disconnect" if text is None else "websocket.receive", "text": text}

    async def send_text(text):
        assert json.loads(text).get("code") != "internal"

    socket = SimpleNamespace(receive=receive, send_text=send_text, close=partial(asyncio.sleep, 0))
    asyncio.run(LivePage(socket, None, {}).serve())


@target((STORED / "format-1.jsonl").read_bytes(), errors=conversation.Damaged)
def stored_session(home, data):
    conversation.encode(conversation.decode(data))


ANSWER = chat.AnswerEntry(NOW, [["p", {}, "a"]], "a", "m")
RECORD = chat.Record(state=chat.ChatState(NOW), totals=chat.Totals(), entries=[ANSWER], summary=chat.Summary("a", 1))


@target(chat.HEADER + RECORD.line(), errors=conversation.Damaged)
def stored_chat(home, data):
    for record in chat.decode(io.BytesIO(data)):
        record.line()


@target((STORED / "variables-1.json").read_bytes())
def stored_variables(home, data):
    (path := home / "variables.json").write_bytes(data)
    lines.value_lines(variables.read(path))
    for aside in home.glob("*.damaged"):
        aside.unlink()


USE = b'{"day": [1, 2, 3], "months": {"2026-07": [1, 2, 3]}, "ahead": [0, 0, 0]}'


@target(b'{"format": 1, "day": "2026-07-14", "profiles": {"p": %s}}' % USE, errors=StateError)
def stored_budgets(home, data):
    (home / "use.json").write_bytes(data)
    budgets.read(home)


def attempt(name, home, data):
    """Raises only what the parser must not."""
    with suppress(TARGETS[name].errors):
        TARGETS[name].parse(home, data)
