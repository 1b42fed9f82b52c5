"""Which cameras must stay on site, and the stamps by which a conversation remembers the cameras that it has seen."""

from collections.abc import Iterable, Iterator, Sequence

from driver.config.cameras import CameraSettings
from providers.messages import AssistantMessage, Media, Message, Turn, UserMessage

_WAS_LOCAL_ONLY = "!"


class Locality:
    """A stamp is a camera's name. The camera's present mark decides; once it is gone, the mark that it had."""

    def __init__(self, cameras: Sequence[CameraSettings]) -> None:
        self._marks = {camera.name.lower(): camera.local_only for camera in cameras}
        self._wholes = {f"{c.name}.{region}".lower(): c.name.lower() for c in cameras for region in c.regions}
        self.views = frozenset(v for v in (*self._marks, *self._wholes) if self._marks[self._wholes.get(v, v)])

    def stamps(self, parts: Iterable[object]) -> set[str]:
        views = {part.camera or part.recorded_by for part in parts if isinstance(part, Media)} - {""}
        return {self._wholes.get(view, view) + _WAS_LOCAL_ONLY * (view in self.views) for view in views}

    def stamps_in(self, messages: Sequence[Message]) -> set[str]:
        """Of their pictures, and of those that their words may be about."""
        said = (s for message in messages if isinstance(message, AssistantMessage) for s in message.cameras)
        return {*said, *self.stamps(media_in(messages))}

    def confined(self, stamps: Iterable[str]) -> list[str]:
        """The local-only cameras among them."""
        names = ((stamp.removesuffix(_WAS_LOCAL_ONLY), stamp) for stamp in stamps)
        return sorted({name for name, stamp in names if self._marks.get(name, name != stamp)})

    def free_to_leave(self, turns: Sequence[Turn]) -> Sequence[Turn]:
        """As a rule all are, and one look at the whole is far quicker than one at each."""
        if not self.confined(self.stamps_in([message for turn in turns for message in turn])):
            return turns
        return [turn for turn in turns if not self.confined(self.stamps_in(turn))]


def media_in(messages: Iterable[Message]) -> Iterator[Media]:
    for message in messages:
        if isinstance(message, UserMessage):
            yield from (part for part in message.parts if isinstance(part, Media))
        elif not isinstance(message, AssistantMessage):
            yield from (media for result in message.results for media in result.images)
