"""Compares all the pictures of a task's prompt with those that the model last answered on."""

import asyncio
import logging

from driver.config.load import Config
from driver.config.tasks import TaskSettings
from resolvers.cameras.lookout import Lookout
from resolvers.prompt import Shots
from resolvers.tokens import CameraToken

log = logging.getLogger(__name__)


class Scene:
    def __init__(self, config: Config, may_have_clock: bool | None) -> None:
        """By default a whole picture may have a clock, and a region not: its changing digits may be the point."""
        self._whole = {camera.name.lower() for camera in config.cameras}
        self._may_have_clock = may_have_clock
        self._lookouts: dict[tuple[CameraToken, int], Lookout] = {}

    async def look(self, shots: Shots) -> float | None:
        """The largest change in any picture, or None if that cannot be told."""
        pictures = {
            (token, index): picture.jpeg
            for token, shot in shots.items()
            if not isinstance(shot, str)
            for index, picture in enumerate(shot)
        }
        if pictures.keys() != self._lookouts.keys():  # a period gives more pictures when more happened
            self._lookouts = {key: self._lookout(key[0]) for key in pictures}
        try:
            changes = await asyncio.to_thread(lambda: [self._lookouts[k].look(jpeg) for k, jpeg in pictures.items()])
        except Exception as error:  # whatever it is, the watch must go on, or its last answer would stand for good
            log.warning("a watch could not compare its pictures, and asks the model: %r", error)
            self._lookouts = {}
            return None
        return None if None in changes else max(filter(None, changes), default=0)

    def accept(self) -> None:
        for lookout in self._lookouts.values():
            lookout.accept()

    def _lookout(self, token: CameraToken) -> Lookout:
        is_whole = token.name.lower() in self._whole
        return Lookout(may_have_clock=is_whole if self._may_have_clock is None else self._may_have_clock)


def skippable(task: TaskSettings) -> frozenset[str]:
    """The triggers that an unchanged scene answers. Tools and files can change an answer though no picture does."""
    is_camera = [isinstance(token, CameraToken) for token in task.tokens]
    if not task.watch or not any(is_camera):
        return frozenset()
    if task.watch.skip is not None:
        return task.watch.skip
    return frozenset({"every"} if task.watch.every and all(is_camera) and not task.tools else ())
