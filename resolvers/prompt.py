"""Builds a message from a prompt's text, its tokens and the staged attachments."""

import asyncio
import logging
from bisect import bisect_right
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import accumulate
from pathlib import PurePath

from providers.messages import Media, Text
from providers.models import Capability
from resolvers.captions import CameraResolver, Captioned, shortfall
from resolvers.errors import Unavailable
from resolvers.files import Files, Unsuitable
from resolvers.limits import MB
from resolvers.tokens import CameraToken, FileToken, Token, parse_staged, split_prompt

log = logging.getLogger(__name__)

# Above this, scanning a prompt would hold up the event loop.
_LONG_PROMPT = 20_000
_LOCAL_ONLY = "it is local-only, and this profile is not marked local"

# A prompt's camera pictures, taken ahead of its turn. Text is the reason that there are none, with secrets masked.
Shots = Mapping[CameraToken, list[Captioned] | str]


@dataclass(frozen=True, slots=True)
class Prompt:
    parts: list[Text | Media]  # the attachments, then the text
    warnings: list[str]
    shots: Shots = field(default_factory=dict)  # with which it would have the same pictures again
    withheld: Sequence[str] = ()  # the local-only cameras that it asked for
    missing: Sequence[str] = ()  # why a token gave nothing, or another frame than the one asked for
    quoted: Sequence[tuple[str, int]] = ()  # the name and bytes of each file that is attached as text
    of_outages: Sequence[str] = ()  # the warnings about cameras whose outage is in the log already


@dataclass(frozen=True, slots=True)
class _Resolved:
    note: str = ""  # takes the token's place in the text
    parts: Sequence[Text | Media] = ()
    warning: str = ""
    withheld: str = ""
    is_outage: bool = False


class _Room:
    """For a message's documents and audio, which unlike its pictures and texts are sent at their full size."""

    def __init__(self, file_mb: float) -> None:
        self._most_mb, self._taken = 2 * file_mb, 0

    def take(self, part: Text | Media) -> None:
        if isinstance(part, Media) and part.kind != "image":
            size = len(part.base64) * 3 // 4 - 2  # out of base64, and never too many
            if self._taken + size > self._most_mb * MB:
                raise Unavailable(f"a message takes {self._most_mb:g} MB of documents and audio (twice limits.file_mb)")
            self._taken += size


class PromptResolver:
    def __init__(self, cameras: CameraResolver, files: Files, max_attachments: int, mask: Callable[[str], str]) -> None:
        """`mask` hides secrets in the reasons for failures, which go into the prompt."""
        self._cameras, self.is_down = cameras, cameras.is_down
        self._files = files
        self._max_attachments = max_attachments
        self._mask = mask

    async def shoot(self, text: str, staged: Sequence[str], now: datetime) -> Shots:
        allowed, _ = self._within_limit(await _pieces(text, staged))
        tokens = list(dict.fromkeys(token for token in allowed if isinstance(token, CameraToken)))
        return dict(zip(tokens, await asyncio.gather(*(self._shoot(token, now) for token in tokens)), strict=True))

    async def resolve(
        self,
        text: str,
        staged: Sequence[str],
        now: datetime,
        capabilities: frozenset[Capability],
        anonymous: bool = False,
        shots: Shots | None = None,
        withheld: Container[str] = (),
    ) -> Prompt:
        """Never fails: a token that gives nothing leaves a note and a warning, as do the `withheld` cameras."""
        taken, room = dict(shots or {}), _Room(self._files.limits.file_mb)

        async def resolved(token: Token) -> _Resolved:
            if isinstance(token, FileToken):
                return await self._file(token, capabilities, anonymous, withheld, room)
            if (view := token.name.lower()) in withheld:
                return replace(self._camera(token, _LOCAL_ONLY), withheld=view)
            taken[token] = shot = taken.get(token) or await self._shoot(token, now)
            return replace(self._camera(token, shot), is_outage=self.is_down(token))

        pieces = await _pieces(text, staged)
        allowed, excess = self._within_limit(pieces)
        results = list(await asyncio.gather(*map(resolved, allowed)))
        warnings = [result.warning for result in results if result.warning]

        over_limit = f"a message takes {self._max_attachments} attachments (limits.attachments)"
        missing = [result.warning for result in results if not result.parts]
        missing += (self._mask(shortfall(token, shot)) for token, shot in taken.items() if not isinstance(shot, str))
        if excess:
            names = ", ".join(dict.fromkeys(token.name for token in excess))
            warnings.append(f"{len(excess)} left out, as {over_limit}: {names}")
            missing.append(warnings[-1])
        notes = iter([result.note for result in results] + [_failure_note(token, over_limit) for token in excess])
        fragments = (piece.strip() if isinstance(piece, str) else next(notes) for piece in pieces)
        parts = _labelled([part for result in results for part in result.parts])
        if joined := " ".join(filter(None, fragments)):
            parts.append(Text(joined))
        kept_back = [result.withheld for result in results if result.withheld]
        quoted = [
            (PurePath(token.name).name, len(part.text.encode(errors="replace")))
            for token, result in zip(allowed, results, strict=True)
            for part in result.parts
            if isinstance(part, Text)
        ]
        of_outages = [result.warning for result in results if result.is_outage]
        return Prompt(parts, warnings, taken, kept_back, list(filter(None, missing)), quoted, of_outages)

    def _within_limit(self, pieces: list[str | Token]) -> tuple[list[Token], list[Token]]:
        """The tokens that fit, and the rest."""
        tokens = [piece for piece in pieces if not isinstance(piece, str)]
        counts = accumulate(token.frames if isinstance(token, CameraToken) else 1 for token in tokens)
        fitting = bisect_right(list(counts), self._max_attachments)
        return tokens[:fitting], tokens[fitting:]

    async def _file(
        self,
        token: FileToken,
        capabilities: frozenset[Capability],
        anonymous: bool,
        withheld: Container[str],
        room: _Room,
    ) -> _Resolved:
        subject = f"file {token.name}"
        try:
            if not token.any_path and ("/" in token.name or "\\" in token.name):
                raise Unavailable("a file: token takes no path; use the attach datapoint")
            attachment = await self._files.attach(token.name, capabilities, anonymous=anonymous)
            room.take(attachment.part)
        except Unsuitable as error:
            return _Resolved(f"[file not attached: {token.name} - {error}]", warning=f"{subject}: {error}")
        except Exception as error:
            reason = self._reason(subject, error)
            return _Resolved(_failure_note(token, reason), warning=f"{subject}: {reason}")
        if isinstance(attachment.part, Media) and (camera := attachment.part.recorded_by) in withheld:
            reason = f"it comes from camera {camera}; {_LOCAL_ONLY}"
            return _Resolved(f"[file not attached: {token.name} - {reason}]", (), f"{subject}: {reason}", camera)
        return _Resolved("", [attachment.part], attachment.warning and f"{subject}: {attachment.warning}")

    async def _shoot(self, token: CameraToken, now: datetime) -> list[Captioned] | str:
        try:
            return await self._cameras.pictures(token, now)
        except Exception as error:
            return self._reason(f"camera {token.name}", error)

    def _camera(self, token: CameraToken, shot: list[Captioned] | str) -> _Resolved:
        if isinstance(shot, str):
            return _Resolved(_failure_note(token, shot), warning=f"camera {token.name}: {shot}")
        warning = self._mask(shot[0].warning)
        return _Resolved(
            " ".join(picture.caption for picture in shot),
            [picture.media for picture in shot],
            warning and f"camera {token.name}: {warning}",
        )

    def _reason(self, subject: str, error: Exception) -> str:
        if isinstance(error, Unavailable):
            return self._mask(str(error))
        log.error("%s could not be read", subject, exc_info=error)  # decoders meet files that their authors never saw
        return f"unexpected {type(error).__name__}"


async def _pieces(text: str, staged: Sequence[str]) -> list[str | Token]:
    pieces = await asyncio.to_thread(split_prompt, text) if len(text) > _LONG_PROMPT else split_prompt(text)
    return [*pieces, *map(parse_staged, staged)]


def _failure_note(token: Token, reason: str) -> str:
    if isinstance(token, FileToken):
        return f"[file not found: {token.name}]"
    return f"[camera frame unavailable: {token.name} - {reason}]"


def _labelled(attachments: list[Text | Media]) -> list[Text | Media]:
    """Among several pictures or documents, a model must be told which is which."""
    if sum(isinstance(part, Media) for part in attachments) < 2:
        return attachments
    parts: list[Text | Media] = []
    for part in attachments:
        parts += [Text(f"[attached: {part.name}]"), part] if isinstance(part, Media) else [part]
    return parts
