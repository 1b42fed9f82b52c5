"""Makes downloads, and tells the model how to offer them."""

import asyncio
import re
from collections.abc import Callable, Sequence

from driver.config.load import Config
from driver.site.cache import FileCache
from driver.site.files.names import safe_name
from driver.site.privacy import masked_for
from driver.tools.policy import Caller
from driver.tools.presenter import Presenter
from driver.tools.session.holdings import workspace_of
from driver.tools.session.spreadsheets import SUFFIXES, for_spreadsheet
from driver.tools.session.texts import blocks
from driver.tools.tool import ToolError
from resolvers.errors import Unavailable
from resolvers.text import plain_text

_MARKDOWN = re.compile(r"[\[\]`&~]|(?<![^\W_])_|_(?![^\W_])")


class Maker:
    def __init__(self, config: Config, show: Presenter, cache: FileCache) -> None:
        self._config, self._show, self._cache = config, show, cache

    async def make(self, caller: Caller, contents: Sequence[tuple[str, str | bytes]]) -> str:
        """Takes names with their content, and makes all or none."""
        workspace = workspace_of(caller)
        mask = masked_for(workspace.owner, self._config).mask_content
        prepared = await asyncio.to_thread(lambda: [self._prepared(*content, mask) for content in contents])
        files = self._cache.add_all("generated", workspace.session, workspace.owner, prepared)
        what = "this link" if len(files) == 1 else "these links"
        lines = [f"Made, and kept until {self._show.time(files[0].expires)}. Put {what} in your answer, unchanged:"]
        for file in files:
            workspace.on_generated(file)
            label = _MARKDOWN.sub(r"\\\g<0>", file.name)
            lines.append(f"[{label}]({workspace.address}{file.path}) ({len(file.data)} bytes)")
        return "\n".join(lines)

    def _prepared(self, written: str, content: str | bytes, mask: Callable[[str], str]) -> tuple[str, bytes]:
        name = safe_name(mask(written))
        is_table = name.lower().endswith(SUFFIXES)
        if isinstance(content, bytes) and not is_table:
            return name, content
        try:
            text = content if isinstance(content, str) else plain_text(content)
        except Unavailable as reason:
            raise ToolError(f"{name}: {reason}") from None
        text = "".join(map(mask, blocks(text)))
        return name, for_spreadsheet(text) if is_table else text.encode(errors="replace")
