"""The other end of the line protocol, for commands that talk to a running driver."""

import base64
import json
import os
import socket
from collections import deque
from collections.abc import Mapping
from typing import NamedTuple, Self, cast

from datapoints import lines
from datapoints.refusal import Code, Refused
from driver.config.values import Address

_PING_INTERVAL = 15


class LinkError(Exception):
    """The driver cannot be reached, or has stopped answering."""


class Answer(NamedTuple):
    text: str
    error: str
    warning: str
    truncated: bool


class SentMessage:
    """Tells the end of one message from those of others that share its session's queue."""

    def __init__(self, session: str, values: Mapping[str, str]) -> None:
        """`values` are those from before the send's OK, and `hear` gets every change after it."""
        self._prefix = f"{session}."
        self.values = {name.removeprefix(self._prefix): value for name, value in values.items()} | {"response": ""}
        self._number: str | None = None  # messages have none where nothing can wait

    @property
    def has_its_turn(self) -> bool:
        """Whether what is announced now is about this message."""
        return self._number is None or self.values.get("message.ended") == self._number

    def hear(self, name: str, value: str) -> Answer | None:
        if not name.startswith(self._prefix):
            return None
        key, was_thinking = name.removeprefix(self._prefix), self.values.get("status") == "thinking"
        self.values[key] = value
        if key == "message.accepted":
            self._number = self._number or value
        elif key == "message.dropped" and value.startswith(f"{self._number}: "):
            return Answer("", f"the message was not answered: {value.partition(': ')[2]}", "", truncated=False)
        elif key == "status" and was_thinking and self.has_its_turn:
            return self._answer()
        elif key == "status":
            self.values["response"] = ""
        return None

    def _answer(self) -> Answer:
        text, error, warning, truncated = (
            self.values.get(k, "") for k in ("response", "error", "warning", "truncated")
        )
        if not text and self.values["status"] != "error":
            error = "the session was reset or closed before the answer came"
        return Answer(text, error, warning, truncated == "1")


class Picture(NamedTuple):
    caption: str
    warning: str
    jpeg: bytes


def reachable(address: Address) -> Address:
    """A listener on every interface is reached on loopback."""
    return address._replace(host={"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address.host, address.host))


def no_driver(address: Address, error: OSError) -> LinkError:
    cause = os.strerror(error.errno) if error.errno and error.errno > 0 else str(error) or "timed out"
    return LinkError(f"no driver answers on {address} ({cause}); start it with `aigen run`")


class LineClient:
    def __init__(self, address: Address, password: str) -> None:
        try:
            self._socket = socket.create_connection(reachable(address), _PING_INTERVAL)
        except OSError as error:
            raise no_driver(address, error) from error
        self._received = bytearray()
        self._pictures: list[Picture] = []
        self._changes: deque[tuple[str, str]] = deque()
        try:
            self.request(f"AUTH {lines.quote(password)}")
        except BaseException:
            self._socket.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._socket.close()

    def request(self, line: str) -> None:
        """Returns at OK. Values that came before it are kept for `next_change`."""
        try:
            self._socket.sendall(line.encode(errors="replace") + b"\n")
            while not self._read_line():
                pass
        except OSError as error:
            raise LinkError(f"the connection to the driver failed: {error.strerror or error}") from error

    def write(self, name: str, value: str = "") -> None:
        self.request(f"IO {name} = {lines.quote(value)}")

    def read(self, name: str) -> str | None:
        """Changes that are still unread are dropped."""
        self.request(f"GET {name}")
        value = dict(self._changes).get(name)
        self._changes.clear()
        return value

    def next_change(self) -> tuple[str, str]:
        while not self._changes:
            try:
                self._read_line()
            except TimeoutError:
                self.request("PING")
            except OSError as error:
                raise LinkError(f"the connection to the driver failed: {error.strerror}") from error
        return self._changes.popleft()

    def ask(self, session: str, text: str) -> Answer:
        """Send to the session, given by its full name, and wait for the end of that turn."""
        self.request(f"SUB {session}.*")
        self.write(f"{session}.send", text)
        message = SentMessage(session, dict(self._changes))
        self._changes.clear()
        while not (answer := message.hear(*self.next_change())):
            pass
        self.request(f"UNSUB {session}.*")
        return answer

    def pictures(self, token: str) -> list[Picture]:
        self._pictures = []
        self._socket.settimeout(None)  # the camera's own deadline applies
        self.request(f"FRAME {' '.join(token.split())}")
        self._socket.settimeout(_PING_INTERVAL)
        return self._pictures

    def _read_line(self) -> bool:
        """Whether the line was OK."""
        while (end := self._received.find(b"\n")) < 0:
            if not (data := self._socket.recv(2**20)):
                raise LinkError("the driver closed the connection")
            self._received += data
        keyword, rest = lines.split_line(bytes(self._received[:end]))
        del self._received[: end + 1]
        if keyword == "ERR":
            code, reason = lines.split_word(rest)
            raise Refused(cast(Code, code), reason)
        if keyword == "VALUE":
            self._changes.append(lines.parse_assignment(rest))
        elif keyword == "PICTURE":
            fields = json.loads(rest)
            self._pictures.append(Picture(fields["caption"], fields["warning"], base64.b64decode(fields["jpeg"])))
        return keyword == "OK"
