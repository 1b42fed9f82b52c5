"""A pydantic-ai agent that holds conversations, behind a socket or aiomqtt. It runs in an environment of its own."""

import asyncio
import json
import socket
import sys
from collections import defaultdict
from pathlib import Path

import aiomqtt
import openai
import uvloop
from pydantic_ai import Agent, Tool
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

SETTINGS = json.loads(Path(sys.argv[1]).read_text())


async def never_called(**arguments: object) -> str:
    raise NotImplementedError


# One client for all, on the transport that aigen uses: the SDK's default one is slower.
client = openai.AsyncOpenAI(base_url=SETTINGS["url"], api_key="none", http_client=openai.DefaultAioHttpClient())
agent = Agent(
    OpenAIChatModel(SETTINGS["model"], provider=OpenAIProvider(openai_client=client)),
    instructions=SETTINGS["system"] or None,
    tools=[Tool.from_schema(never_called, t["name"], t["description"], t["parameters"]) for t in SETTINGS["tools"]],
)
histories = defaultdict(list)


async def answer(session: str, text: str) -> str:
    result = await agent.run(text, message_history=histories[session])
    histories[session] = result.all_messages()[-SETTINGS["messages"] :]
    return result.output


async def converse(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    """As much of the line protocol as the load needs."""
    async for line in reader:
        writer.write(b"OK\n")
        if line.startswith(b"IO "):
            session, text = line.decode().removeprefix("IO ").strip().split(".send = ")
            response = json.dumps(await answer(session, text))
            writer.write(f'VALUE {session}.response = {response}\nVALUE {session}.status = "idle"\n'.encode())


async def serve_line() -> None:
    server = await asyncio.start_server(converse, "127.0.0.1", SETTINGS["port"])
    print("ready", flush=True)
    await server.serve_forever()


async def serve_mqtt() -> None:
    async def relay(session: str, text: str) -> None:
        await broker.publish(f"{session}/response", await answer(session, text))

    no_delay = [(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)]
    async with aiomqtt.Client("127.0.0.1", SETTINGS["port"], socket_options=no_delay) as broker:
        broker.pending_calls_threshold = sys.maxsize
        await broker.subscribe(f"{SETTINGS['topic']}/+/send/set")
        print("ready", flush=True)
        async with asyncio.TaskGroup() as tasks:
            async for message in broker.messages:
                tasks.create_task(relay(message.topic.value.removesuffix("/send/set"), message.payload.decode()))


uvloop.run(serve_mqtt() if SETTINGS["topic"] else serve_line())
