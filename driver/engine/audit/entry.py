"""Makes a record of a turn or MCP call as it stands: masked, of bounded size, and with only the text allowed."""

from dataclasses import dataclass, field
from typing import NamedTuple

from datapoints.values import encodable, shortened
from driver.config.bundles import RULES
from driver.config.load import Config
from driver.engine.turn import Outcome
from driver.site.privacy import Privacy
from driver.tools.trail import Trail, Write
from providers.messages import Json, Media
from providers.toolset import to_json
from state.audit.format import Place, Record, Status, Summary, Surface

MAX_ITEMS = 200  # in each list
MAX_LABEL = 500
MAX_MESSAGE = 16_000
MAX_TOOL_TEXT, MAX_TOOL_TEXTS = 4_000, 64_000
MAX_PICTURE_BYTES = 8_000_000
_MAX_TOKENS = 10**12  # whatever a provider claims must fit the file's integers


@dataclass(slots=True, eq=False)
class Entry:
    id: int
    began: float
    surface: Surface
    name: str
    who: str
    outcome: Outcome
    prompt: str = ""
    request_id: str = ""
    profile: str = ""
    conversation: str = ""
    keeps_text: bool = False
    lender: str = ""
    status: Status = "unfinished"
    reason: str = ""
    seconds: float = 0
    place: Place = field(default_factory=Place)


class _File(NamedTuple):
    kind: str
    name: str
    mime: str
    size: int
    base64: str = ""


class Scribe:
    def __init__(self, config: Config) -> None:
        self._secrets, self._privacy, self._with_pictures = config.secrets, Privacy(config), config.audit.pictures

    def record(self, entry: Entry) -> Record:
        trail = entry.outcome.trail
        record = Record(self._summary(entry), place=entry.place)
        if entry.conversation:
            record.details["conversation"] = entry.conversation
        if entry.keeps_text:
            record.texts, record.lender = self._texts(entry), entry.lender
        has_requests = len(trail.spendings) > 1 or any(spending.is_estimate for spending in trail.spendings)
        if trail.attached or trail.quoted or trail.tools or trail.writes or has_requests:
            record.details |= self._lists(trail)
            record.written = frozenset(self._cut(write.name) for write in trail.writes)
            if entry.surface in self._with_pictures and entry.status != "unfinished":
                record.pictures = _pictures(trail)
        return record

    def _summary(self, entry: Entry) -> Summary:
        trail = entry.outcome.trail
        last = trail.spendings[-1] if trail.spendings else None
        costs = [spending.cost for spending in trail.spendings if spending.cost is not None]
        return Summary(
            entry.id,
            entry.surface,
            entry.status,
            round(entry.seconds, 3),
            entry.name,
            encodable(entry.who[:MAX_LABEL]),
            self._cut(entry.request_id),
            entry.reason and self._cut(self._secrets.mask(entry.reason)),
            last.profile if last else entry.profile,
            encodable(last.model[:MAX_LABEL]) if last else "",
            _tokens(sum(spending.usage.input for spending in trail.spendings)),
            _tokens(sum(spending.usage.output for spending in trail.spendings)),
            sum(costs) if costs else None,
            len(trail.tools),
            len(trail.writes),
        )

    def _lists(self, trail: Trail) -> Json:
        lists = {
            "frames": [
                {"camera": media.camera, "taken": media.taken, "caption": media.name, "tool": tool}
                for media, tool in _frames(trail)
            ],
            "attachments": [{"kind": file.kind, "type": file.mime, "bytes": file.size} for file in _attachments(trail)],
            "tools": [
                {"name": tool_name(use.call.name), "status": use.status, "seconds": round(use.seconds, 3)}
                for use in trail.tools[:MAX_ITEMS]
            ],
            "writes": [self._write(write) for write in trail.writes[:MAX_ITEMS]],
            "requests": [
                {
                    "profile": spending.profile,
                    "model": self._cut(spending.model),
                    "input_tokens": _tokens(spending.usage.input),
                    "output_tokens": _tokens(spending.usage.output),
                    "cost": spending.cost,
                    "estimated": spending.is_estimate,
                }
                for spending in trail.spendings[:MAX_ITEMS]
            ],
        }
        return {name: items for name, items in lists.items() if items}

    def _write(self, write: Write) -> Json:
        # What a model tried to send to a session is conversation.
        value = write.value and ("…" if self._privacy.hides(write.name) else self._cut(write.value))
        reason = self._cut(self._secrets.mask(write.reason))
        return {"name": self._cut(write.name), "value": value, "state": write.state, "reason": reason}

    def _texts(self, entry: Entry) -> dict[str, str]:
        outcome, trail = entry.outcome, entry.outcome.trail
        said = {"answer": outcome.answer, "error": outcome.error, "warning": "; ".join(outcome.warnings)}
        texts = {"prompt": self._cut(entry.prompt, MAX_MESSAGE)}
        if entry.status != "unfinished":
            texts |= {path: self._cut(text, MAX_MESSAGE) for path, text in said.items() if text}
        for index, file in enumerate(_attachments(trail)):
            texts[f"attachments.{index}.name"] = self._cut(file.name)
        most = min(MAX_TOOL_TEXT, MAX_TOOL_TEXTS // (2 * min(len(trail.tools), MAX_ITEMS) or 1))
        for index, use in enumerate(trail.tools[:MAX_ITEMS]):
            given = use.call.arguments
            texts[f"tools.{index}.arguments"] = self._cut(given if isinstance(given, str) else to_json(given), most)
            if use.result:
                texts[f"tools.{index}.result"] = self._cut(use.result.text, most)
        return texts

    def _cut(self, text: str, most: int = MAX_LABEL) -> str:
        """Masked first, or the cut might leave the start of a secret."""
        return text and encodable(shortened(self._secrets.mask_content(text), most)).replace("\0", "\ufffd")


def tool_name(name: str) -> str:
    """One that is made up is the caller's own text."""
    return name if name in RULES else "unknown"


def _tokens(count: int) -> int:
    return max(0, min(count, _MAX_TOKENS))


def _frames(trail: Trail) -> list[tuple[Media, int | None]]:
    """Each with the number of the tool call that gave it."""
    shown: list[tuple[Media, int | None]] = [(media, None) for media in trail.attached]
    shown += [(media, index) for index, use in enumerate(trail.tools) if use.result for media in use.result.images]
    return [pair for pair in shown if pair[0].camera][:MAX_ITEMS]


def _attachments(trail: Trail) -> list[_File]:
    files = [_File(m.kind, m.name, m.mime, len(m.base64) * 3 // 4, m.base64) for m in trail.attached if not m.camera]
    return [*files, *(_File("text", name, "text/plain", size) for name, size in trail.quoted)][:MAX_ITEMS]


def _pictures(trail: Trail) -> dict[str, str]:
    shown = {f"frames.{index}": media.base64 for index, (media, _) in enumerate(_frames(trail))}
    shown |= {f"attachments.{n}": file.base64 for n, file in enumerate(_attachments(trail)) if file.kind == "image"}
    pictures, room = {}, MAX_PICTURE_BYTES * 4 // 3
    for path, data in shown.items():
        if len(data) <= room:
            pictures[path], room = data, room - len(data)
    return pictures
