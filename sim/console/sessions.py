"""What the console knows of an I/O server's sessions: their names, their table, and waiting for an answer."""

import asyncio
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any

from datapoints.names import Pattern
from driver.transports.client import Answer, LinkError, SentMessage
from sim.console.connection import OnOk
from sim.console.display import one_line
from sim.console.replica import Replica

ACTIONS = ("send", "attach", "attach.clear", "history.clear", "reset", "close")
HEADINGS = ("SESSION", "STATUS", "TURNS", "TOKENS IN/OUT", "EXPIRES", "LAST ANSWER")
_ANSWER_START = 200


def split_name(name: str, ioservers: Sequence[str]) -> tuple[str, str]:
    """A session's full name and the rest, or two empty strings for a name outside the sessions."""
    match name.split(".", 3):
        case [ioserver, "session", session_id, key] if ioserver in ioservers:
            return f"{ioserver}.session.{session_id}", key
    return "", ""


def short_name(session: str) -> str:
    """As `use` takes it."""
    return session.replace(".session.", ".", 1)


def all_sessions(replica: Replica, ioservers: Sequence[str]) -> list[str]:
    statuses = (replica.select(Pattern(f"{ioserver}.session.*.status")) for ioserver in ioservers)
    return [name.removesuffix(".status") for names in statuses for name in names]


def table_row(replica: Replica, session: str) -> list[str]:
    status, turns, tokens_in, tokens_out, expires, response, error = (
        replica.values.get(f"{session}.{key}", "")
        for key in ("status", "turn", "tokens.input.total", "tokens.output.total", "expires", "response", "error")
    )
    if expires.isdecimal():
        expires = f"{int(expires) // 60} min" if int(expires) >= 120 else f"{expires} s"
    last = " ".join((error if status == "error" else response)[:_ANSWER_START].split())
    cells = short_name(session), status, turns, f"{tokens_in}/{tokens_out}", expires or "-", last or "-"
    return [one_line(cell) for cell in cells]


async def ask(replica: Replica, session: str, text: str, on_ok: OnOk) -> tuple[Answer, str]:
    """The answer and its token counts. The driver's deadlines bound the wait, and pings notice if it is gone."""
    end: asyncio.Future[tuple[Answer, str]] = asyncio.get_running_loop().create_future()
    connection = replica.connection

    def hear(message: SentMessage, name: str, old: str | None, new: str | None) -> None:
        if not end.done() and (answer := message.hear(name, new or "")):
            tokens = [message.values[f"tokens.{way}"] if message.has_its_turn else 0 for way in ("input", "output")]
            end.set_result((answer, f"{tokens[0]} tokens in, {tokens[1]} out"))

    def accepted() -> None:
        message = SentMessage(session, replica.select(Pattern(f"{session}.*")))
        stack.enter_context(replica.listening(partial(hear, message)))
        if on_ok:
            on_ok()

    with ExitStack() as stack:
        await replica.write(f"{session}.send", text, accepted)
        either: list[asyncio.Future[Any]] = [end, connection.ended]
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
    if not end.done():
        raise LinkError(f"{connection.ended.result()} before the answer came; the prompt is not sent again")
    return end.result()
