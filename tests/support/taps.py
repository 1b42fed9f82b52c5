"""Records all that passes to and from a server, and can answer in its place as a careless one would."""

import asyncio
import base64
import html
import json
import re
from contextlib import closing, suppress
from urllib.parse import quote, unquote

from driver.tasks import Tasks

_REQUEST = re.compile(rb"[A-Z_]+ \S+ (HTTP|RTSP)/1")


class Tap:
    """`answer` is None to pass requests on to `port`, or else makes the reply from a request's head."""

    def __init__(self, output, port, *, requests=None, replies=None):
        self.answer, self.answered = None, 0
        self._output, self._port, self._places, self._connections = output, port, (requests, replies), Tasks()

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._accept, "127.0.0.1", 0)
        self.port = self._server.sockets[0].getsockname()[1]
        self.address = f"127.0.0.1:{self.port}"
        return self

    async def __aexit__(self, *_):
        self._server.close()
        await self._connections.cancel_all()

    async def switch(self, answer):
        self.answer, self.answered = answer, 0
        connections, self._connections = self._connections, Tasks()
        await connections.cancel_all()

    def _accept(self, reader, writer):
        self._connections.start(self._serve(reader, writer), "a tap").add_done_callback(lambda _: writer.close())

    async def _serve(self, reader, writer):
        with suppress(OSError):
            await (self._answer_all(reader, writer) if self.answer else self._pass_on(reader, writer))

    async def _pass_on(self, reader, writer):
        from_server, to_server = await asyncio.open_connection("127.0.0.1", self._port)
        await asyncio.gather(*map(self._copy, (reader, from_server), (to_server, writer), self._places))

    async def _copy(self, reader, writer, place):
        seen = bytearray()  # apart from other connections', so that none splits a marker
        try:
            with closing(writer), suppress(OSError):
                while data := await reader.read(2**16):
                    seen += data
                    if not writer.is_closing():
                        writer.write(data)
        finally:
            if place:
                self._output.add(place, seen)

    async def _answer_all(self, reader, writer):
        while data := await reader.read(2**20):
            self._output.add(self._places[0], data)
            if request := _REQUEST.match(data):
                head = data.partition(b"\r\n\r\n")[0].decode(errors="replace")
                if reply := self.answer(head):
                    writer.write(_reply(request[1].decode(), head, *reply))
                self.answered += 1
                if not reply:
                    return


def _reply(protocol, head, status, header, body):
    sequence = "".join(re.findall(r"CSeq: \d+\r\n", head))
    start = f"{protocol}/1.{int(protocol == 'HTTP')} {status}\r\n{sequence}{header}\r\n"
    return f"{start}Content-Length: {len(body.encode())}\r\n\r\n{body}".encode()


def _credentials(head):
    lines = re.findall(r"(?im)^(?:authorization|x-api-key|x-goog-api-key): ([^\r]*)", head)
    logins = [base64.b64decode(line[6:]).decode() for line in lines if line.startswith("Basic ")]
    target = head.split()[1]
    return " ".join([*lines, *logins, *[unquote(target)] * bool(re.search("rioget|token=", target))])


def _asking_first(answer):
    """A camera is told its password only when it asks."""
    challenge = "401 Unauthorized", 'WWW-Authenticate: Basic realm="camera"', ""
    return lambda head: answer(head) if _credentials(head) else challenge


def _echo(spell):
    def answer(head):
        said = _credentials(head)
        return f"400 {quote(said)}", "Content-Type: application/json", spell(said)

    return _asking_first(answer)


def refusing(head):
    return f"401 {quote(_credentials(head))}", 'WWW-Authenticate: Basic realm="camera"', _credentials(head)


def redirecting_to(tap):
    def answer(head):
        scheme = "rtsp" if " RTSP/" in head else "http"
        return "307 Moved", f"Location: {scheme}://{tap.address}/moved", ""

    return _asking_first(answer)


def hanging_up(head):
    return None


# None of these pauses a profile.
ECHOES = [
    _echo(lambda said: json.dumps({"error": {"message": f"bad key {said}"}})),
    _echo(lambda said: json.dumps({"detail": [said]})),
    _echo(lambda said: f"<p>{html.escape(said)}</p>"),
    _echo(lambda said: f"{quote(said, safe='/&')} {said.lower()}"),
    _echo(lambda said: f"{'.' * 260}{said}"),  # across the cut of a long error
]
