"""Earlier results, which history keeps only in brief."""

from pydantic import Field

from driver.tools.policy import Caller
from driver.tools.presenter import Presenter
from driver.tools.session.holdings import earlier_result, item_of, workspace_of
from driver.tools.session.reader import Reader
from driver.tools.session.texts import Part, page
from driver.tools.tool import Arguments, Result, tool

_MOST_LISTED = 8


class Earlier(Arguments):
    result_id: str = Field(max_length=200, description="From [result <id>]")
    item: int = Field(0, ge=0, description="1 for its first picture or file")


class ResultPart(Part, Earlier):
    pass


class ResultTools:
    def __init__(self, show: Presenter, reader: Reader) -> None:
        self._show, self._reader = show, reader

    @tool
    async def tool_result_read(self, part: ResultPart, caller: Caller) -> str | Result:
        """Read an earlier tool result of this conversation again, or get back one of its pictures or files."""
        result = await earlier_result(caller, part.result_id)
        subject = f"Earlier result of {result.call.name}"
        if not part.item:
            items = [f"item {n} is {self._show.echo(item.name, 40)}" for n, item in enumerate(result.images, 1)]
            more = [f"{len(items)} items in all"] * (len(items) > _MOST_LISTED)
            listed = f" ({', '.join(items[:_MOST_LISTED] + more)})" * bool(items)
            return page(subject + listed, result.text, part, self._show.max_bytes)
        item, data = await item_of(result, part.item)
        if item.kind == "image":  # as it was, and not scaled again
            return Result(f"{subject}, item {part.item}: {self._show.echo(item.name)}", [item])
        return await self._reader.read(item.name, data, workspace_of(caller), part)
