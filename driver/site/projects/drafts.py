"""The project that is open in the Project Editor, with its unsaved edits."""

from driver.config.load import Config
from driver.site.projects.document import Document
from driver.site.projects.store import Projects


class Drafts:
    def __init__(self, config: Config, projects: Projects) -> None:
        pass

    def document(self, name: str) -> Document | None:
        """As edited, if that project is open."""
        return None

    async def close(self) -> None:
        pass
