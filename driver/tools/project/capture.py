"""A picture of a page, which the Manager's browser draws."""

import asyncio
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from lxml import etree
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from datapoints.refusal import Refused
from driver.config.load import Config
from driver.site.cameras.locality import Locality
from driver.site.projects.bindings import binding, is_binding
from driver.site.projects.document import Element, attributes_of
from driver.site.projects.draft import Draft, key_of
from driver.site.projects.objects import described
from driver.site.redaction import without_secrets
from driver.tools.policy import Caller
from driver.tools.presenter import Presenter
from driver.tools.project.desk import Desk, OnPage
from driver.tools.project.paths import Paths
from driver.tools.project.review import size_of
from driver.tools.tool import Result, ToolError, tool
from driver.tools.trail import current_trail
from providers.messages import Media
from resolvers.errors import Unavailable
from resolvers.files import media
from resolvers.guard import FileGuard
from resolvers.images import prepare

_MOST_MEGAPIXELS = 4  # more than the page makes, and little enough to decode in the driver
_MOST_WARNINGS = 15
_QUOTED = re.compile(r"'[^']*'|\"[^\"]*\"")
_PNG = b"\x89PNG\r\n\x1a\n"


class Capture(OnPage):
    object: str = Field("", description="An object's path or id, to see only its area")
    scale: int = Field(1, ge=1, le=2, description="2 draws an object at twice its size")


class _Answer(BaseModel):
    model_config = ConfigDict(val_json_bytes="base64")

    png: bytes
    warnings: list[str] = []


class _Subject(NamedTuple):
    caption: str
    keys: dict[str, str]
    project: str
    cameras: set[str]
    sources: set[str]  # of its image objects


class CaptureTools:
    def __init__(self, desk: Desk, show: Presenter, config: Config, guard: FileGuard) -> None:
        self._desk, self._show, self._locality = desk, show, Locality(config.cameras)
        self._guard, self._www = guard, config.root / "www"
        self._views = {camera.name.lower() for camera in config.cameras}
        self._views |= {f"{camera.name}.{region}".lower() for camera in config.cameras for region in camera.regions}

    @tool
    async def project_capture_page(self, arguments: Capture, caller: Caller) -> Result:
        """Takes a picture of a project's page, or of one object's area, with unsaved edits, to check the layout."""
        visit = await self._desk.visit(arguments.project, lambda draft: self._subject(draft, arguments))
        subject = visit.result
        note = await visit.show()
        answer = await visit.tab.ask("editor.capture", version=visit.version, scale=arguments.scale, **subject.keys)
        # Or it could show a camera that was not there when we looked.
        if await self._desk.drafts.peek(lambda draft: draft.version) != visit.version:
            raise ToolError("the project was edited while the picture was taken. Call again")
        picture, warnings = await asyncio.to_thread(_taken, answer, subject.caption)
        lines = [subject.caption, *(f"Warning: {self._show.cell(text, 300)}" for text in warnings[:_MOST_WARNINGS])]
        if len(warnings) > _MOST_WARNINGS:
            lines.append(f"({len(warnings) - _MOST_WARNINGS} more warnings)")
        return Result("\n".join(lines) + note, [self._stamped(picture, await self._cameras_in(subject), caller)])

    def _subject(self, draft: Draft, arguments: Capture) -> _Subject:
        paths = Paths(draft.document)
        page, target = arguments.located(draft, paths, arguments.object)
        width, height = size_of(target)
        caption = self._show.mask(f"{paths.of(target)} of project {draft.name}")
        caption += f", which is {width:g}x{height:g}" if width and height else ""
        keys = {"page": key_of(page)} | ({} if target is page else {"key": key_of(target)})
        # The whole page counts, since bindings can move anything into an object's area.
        everything = list(page.iter(etree.Element))
        telling = [each for each in everything if self._has_secret(each, only_drawn=True)]
        # A binding can draw any attribute of another object, on any page.
        quoted = {name for each in everything for name in _quoted_by(each)}
        anywhere = draft.document.root.iter(etree.Element) if quoted else ()
        others = (each for each in anywhere if each.get("id", "").lower() in quoted)
        if telling := telling or [each for each in others if self._has_secret(each, only_drawn=False)]:
            raise ToolError(f"no picture was taken, since a password or key is written on {paths.listed(telling)}")
        cameras = {each.get("camera", "").lower() for each in everything if each.tag == "camera"}
        sources = {each.get("src", "") for each in everything if each.tag == "image"}
        return _Subject(caption, keys, draft.name, cameras, sources)

    async def _cameras_in(self, subject: _Subject) -> list[str]:
        """An image object may show a file that a camera recorded."""
        folder = await self._desk.projects.folder(subject.project)
        homes = folder, folder.parent.parent, self._www
        files = [str(home / source.lstrip("/")) for source in subject.sources if source for home in homes]
        recorders = await asyncio.to_thread(lambda: set(map(self._guard.camera_of, files)))
        return sorted(view for view in subject.cameras | recorders if view in self._views)

    def _has_secret(self, element: Element, *, only_drawn: bool) -> bool:
        """As the reading tools hide it. But in a binding, $pin == 1 only looks like one, so just its texts count."""
        known = {name for name, about in described(element.tag).items() if about.live or not only_drawn}
        for value in (value for name, value in attributes_of(element).items() if name in known):
            texts = [text[1:-1] for text in _QUOTED.findall(value)] if is_binding(value) else [value]
            if self._show.mask(value) != value or any(without_secrets(text) != text for text in texts):
                return True
        return False

    def _stamped(self, picture: Media, cameras: list[str], caller: Caller) -> Media:
        """A picture names one camera, by which the toolbox judges it: a local-only one, if it shows any."""
        taken = self._show.now().astimezone(self._show.zone).isoformat(timespec="seconds")
        each = [replace(picture, camera=camera, taken=taken) for camera in cameras]
        confined = [one for one in each if one.camera in self._locality.views]
        if caller.local or not confined:
            current_trail().cameras |= self._locality.stamps(each)
        return (confined or each or [picture])[0]


def _quoted_by(element: Element) -> Iterator[str]:
    """The IDs of the objects that its bindings read."""
    for text in filter(is_binding, attributes_of(element).values()):
        with suppress(Refused):
            yield from binding(text).object_ids


def _taken(answer: object, caption: str) -> tuple[Media, list[str]]:
    try:
        given = _Answer.model_validate(answer)
        if not given.png.startswith(_PNG):
            raise Unavailable("it is no PNG")
        return media("image", caption, *prepare(given.png, _MOST_MEGAPIXELS)), given.warnings
    except (ValidationError, Unavailable):
        raise ToolError("the page did not answer with a usable picture. Ask the user to reload the Manager") from None
