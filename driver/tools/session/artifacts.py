"""Files for the user to download."""

import base64
import json
import re
from collections.abc import Mapping
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, field_validator

from datapoints.refusal import excerpt
from driver.site.cache import MOST
from driver.site.files.names import mime_of, suffix_for
from driver.tools.leniency import as_list
from driver.tools.policy import Caller
from driver.tools.session.holdings import NO_RESULTS, earlier_result, item_of
from driver.tools.session.maker import Maker
from driver.tools.tool import Arguments, ToolError, tool
from resolvers.files import DOCUMENTS, format_of

_AROUND_BASE64 = re.compile(r"\Adata:[^,]{0,200},|\s+")
_URL_SAFE = str.maketrans("-_", "+/")


class NewFile(Arguments):
    name: str = Field(min_length=1, max_length=1_000, description="With its extension")
    content: str = ""
    encoding: Literal["text", "base64"] = "text"

    @field_validator("content", mode="before")
    @classmethod
    def _as_text(cls, given: object) -> str:
        """Models give a JSON file's content as JSON."""
        return given if isinstance(given, str) else json.dumps(given, ensure_ascii=False, indent=2)

    @field_validator("encoding", mode="before")
    @classmethod
    def _as_choice(cls, given: object) -> object:
        return re.sub(r"\Autf-?8\Z", "text", given.lower()) if isinstance(given, str) else given

    def decoded(self) -> str | bytes:
        name = excerpt(self.name)
        if not self.content:
            raise ToolError(f"{name} has no content, so nothing was made")
        if self.encoding == "text":
            if format_of(self.name) and not self.content.startswith("%PDF-"):
                instead = ".csv, .html or .md" if format_of(self.name) in DOCUMENTS else ".svg"
                raise ToolError(f"{name} would not open, as that type is not text; write {instead}, or give base64")
            return self.content
        letters = _AROUND_BASE64.sub("", self.content).rstrip("=").translate(_URL_SAFE)
        try:
            return base64.b64decode(letters + "=" * (-len(letters) % 4), validate=True)
        except ValueError:
            raise ToolError(f"the content of {name} is not base64, so nothing was made") from None


class OneFile(NewFile):
    result_id: str = Field("", max_length=200, description="Saves this earlier result, in place of content")
    item: int = Field(0, ge=0, description="1 saves the result's first picture or file")

    @classmethod
    def withheld_from(cls, caller: Caller) -> Mapping[str, str]:
        return {} if caller.surface == "manager" else dict.fromkeys(("result_id", "item"), NO_RESULTS)


class NewFiles(Arguments):
    files: Annotated[list[NewFile], BeforeValidator(as_list)] = Field(min_length=1, max_length=MOST["generated"])


class ArtifactTools:
    def __init__(self, maker: Maker) -> None:
        self._maker = maker

    @tool
    async def artifact_create(self, file: OneFile, caller: Caller) -> str:
        """Make a file for the user to download."""
        saved = await _saved(file, caller) if file.result_id else (file.name, file.decoded())
        return await self._maker.make(caller, [saved])

    @tool
    async def artifact_create_many(self, new: NewFiles, caller: Caller) -> str:
        """Make several files for the user to download."""
        return await self._maker.make(caller, [(file.name, file.decoded()) for file in new.files])


async def _saved(file: OneFile, caller: Caller) -> tuple[str, str | bytes]:
    if file.content:
        raise ToolError("give either content or result_id")
    result = await earlier_result(caller, file.result_id)
    # A name such as door.jpg means the picture, and not the words about it.
    if not (number := file.item or int(len(result.images) == 1 and bool(format_of(file.name)))):
        if format_of(file.name):
            raise ToolError(f"the result has {len(result.images)} pictures and files; give item, or a .txt name")
        return file.name, result.text
    item, data = await item_of(result, number)
    return file.name + suffix_for(item.mime) * (mime_of(file.name) != item.mime), data
