"""A stand-in that does what each prompt says, so that many conversations can go on at once."""

import asyncio
import json

from sim.provider import Answer, Call, Fault
from tests.support.site import last_line

STALL, FAIL = "stall", "fail"


def calling(label, tool, /, **arguments):
    return f"{label} calls {tool} with {json.dumps(arguments)}"


def answer_to(prompt):
    return f"re {prompt.split()[0]}"


def prompts_of(seen):
    return [last_line(message) for message in seen.messages if message.role == "user"]


def obey(seen):
    """For `StandIn.respond`."""
    prompt = prompts_of(seen)[-1]
    if prompt.endswith(STALL):
        return Answer("never", gate=asyncio.Event())
    if prompt.endswith(FAIL):
        return Fault("invalid")
    if seen.schema:
        return None
    if " calls " in prompt and seen.messages[-1].role == "user":
        tool, _, arguments = prompt.partition(" calls ")[2].partition(" with ")
        return Answer(calls=[Call(f"hsyco_{tool}", json.loads(arguments))])
    return Answer(answer_to(prompt))


async def ask(client, prompt, session):
    """For a client that subscribes to the session. Returns what was announced, or raises EOFError."""
    client.heard.clear()
    client.send(f"IO {session}.send = {json.dumps(prompt)}")
    status = f"{session}.status"
    while (status, "thinking") not in client.heard or client.heard[-1] not in ((status, "idle"), (status, "error")):
        if not (line := await client.line()):
            raise EOFError
        assert not line.startswith("ERR"), line
    return {name.removeprefix(f"{session}."): value for name, value in client.heard}
