"""The memory that one I/O server's conversations take. Prompts keep their pictures, and sessions may never expire."""

import logging
from collections.abc import Sequence

from datapoints.refusal import Refused
from driver.config.settings import IOServerSettings
from providers.messages import AssistantMessage, Media, Message, Turn, UserMessage

log = logging.getLogger(__name__)

_NEARLY = 0.8
_REMEDY = "close some sessions, set session.timeout, or shorten history.maxsize"


class Histories:
    def __init__(self, settings: IOServerSettings, most_mb: float) -> None:
        self._settings, self._most_mb = settings, most_mb
        self._sizes: dict[str, list[int]] = {}  # of each session's turns
        self._total, self._has_warned = 0, False

    def require_room(self, session_id: str) -> None:
        """For another turn. One that only takes an older one's place is let through, so a routine goes on."""
        most_messages, turns = self._settings.max_history, len(self._sizes.get(session_id, ()))
        if self._total >= self._most_mb * 2**20 and (not most_messages or turns < most_messages // 2):
            raise Refused("limit", f"the sessions' histories take {self._most_mb:g} MB (limits.history_mb); {_REMEDY}")

    def note(self, session_id: str, turns: Sequence[Turn], *, new: int = 0) -> None:
        """These are its turns now. The last `new` have been added, and older ones may have gone."""
        before, known = self._sizes.pop(session_id, []), max(0, len(turns) - new)
        sizes = before[len(before) - known :] + [sum(map(_size, turn)) for turn in turns[known:]]
        self._total += sum(sizes) - sum(before)
        if sizes:
            self._sizes[session_id] = sizes
        # Sessions that nobody closes take months to get here, so somebody can still act before sends are refused.
        share = self._total / (self._most_mb * 2**20)
        if share >= _NEARLY and not self._has_warned:
            log.warning("%s: its sessions' histories nearly fill limits.history_mb; %s", self._settings.name, _REMEDY)
        self._has_warned = share >= (_NEARLY / 2 if self._has_warned else _NEARLY)


def _size(message: Message) -> int:
    if isinstance(message, UserMessage):
        return sum(len(part.base64 if isinstance(part, Media) else part.text) for part in message.parts)
    if isinstance(message, AssistantMessage):
        return len(message.text)
    return sum(len(result.text) + sum(len(image.base64) for image in result.images) for result in message.results)
