"""Opens documents, audio, and very large or unusual pictures in a process of their own.

A small file can make a parser loop or allocate without end; there it costs one attachment and not the driver.
"""

import asyncio
import json
import sys
from contextlib import suppress
from dataclasses import asdict
from typing import Literal

from resolvers.errors import Unavailable
from resolvers.limits import MB, Limits, confine_process

DEADLINE = 30
_MEMORY = 2048 * MB
_REFUSED = 3


class Converter:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._running = asyncio.Semaphore(2)

    async def document_text(self, data: bytes, suffix: str, characters: int) -> str:
        """At least that many characters, if it has them. With 0 this only shows that the file opens."""
        return (await self._run(data, suffix, characters)).decode()

    async def media(self, data: bytes, kind: Literal["audio", "image"]) -> tuple[str, bytes]:
        """The MIME type and the content, as providers take them."""
        mime, _, content = (await self._run(data, kind, 0)).partition(b"\n")
        return mime.decode(), content

    async def _run(self, data: bytes, kind: str, characters: int) -> bytes:
        async with self._running:
            # -P: the working directory, often the home, must not supply modules. The environment may hold keys.
            command = (sys.executable, "-P", "-m", __name__, kind, str(characters), json.dumps(asdict(self._limits)))
            pipe = asyncio.subprocess.PIPE
            try:
                child = await asyncio.create_subprocess_exec(
                    *command, stdin=pipe, stdout=pipe, stderr=asyncio.subprocess.DEVNULL, env={}
                )
            except OSError as error:
                raise Unavailable(f"no process could be started to read it: {error.strerror}") from error
            try:
                async with asyncio.timeout(DEADLINE):
                    output, _ = await child.communicate(data)
            except TimeoutError:
                raise Unavailable(f"reading it took more than {DEADLINE} s") from None
            finally:
                with suppress(ProcessLookupError):
                    child.kill()
                await child.wait()
        if child.returncode == _REFUSED:
            raise Unavailable(output.decode())
        if child.returncode:
            raise Unavailable(f"it is damaged, too complex, or not a valid {kind} file")
        return output


def _convert(data: bytes, kind: str, characters: int, limits: Limits) -> bytes:
    if kind == "audio":
        from resolvers import audio

        return _with_mime(*audio.prepare(data))
    if kind == "image":
        from resolvers import images

        return _with_mime(*images.prepare_apart(data, limits.megapixels))
    from resolvers.documents import read_document

    text = ""
    for piece in read_document(data, kind, limits.unpacked_mb):
        text += piece
        if len(text) >= characters:
            break
    return text[:characters].encode(errors="replace")


def _with_mime(mime: str, content: bytes) -> bytes:
    return mime.encode() + b"\n" + content


def _main(kind: str, characters: str, limits: str) -> None:
    confine_process(DEADLINE, _MEMORY)
    try:
        sys.stdout.buffer.write(_convert(sys.stdin.buffer.read(), kind, int(characters), Limits(**json.loads(limits))))
    except Unavailable as refusal:
        sys.stdout.write(str(refusal))
        sys.exit(_REFUSED)


if __name__ == "__main__":
    _main(*sys.argv[1:])
