"""Every document that the docs tools reach, with its index."""

import time
import unicodedata
from pathlib import Path

from driver.config.load import Config
from driver.tools.knowledge import objects
from driver.tools.knowledge.document import Document
from driver.tools.knowledge.folders import PRIVATE, Listing, SiteFile, read_text, real_paths
from driver.tools.knowledge.index import Index
from driver.tools.knowledge.manual import manual
from resolvers.errors import Unavailable
from resolvers.guard import FileGuard

REFRESH_SECONDS = 10.0


class Library:
    """For one thread."""

    def __init__(self, config: Config, guard: FileGuard) -> None:
        self.documents: dict[str, Document] = {}
        self.left_out: dict[str, list[str]] = {}
        self.index = Index()
        self._guard, self._secrets = guard, config.secrets
        self._folders = [config.home / folder for folder in config.site.docs_folders]
        self._shared = [config.root / folder for folder in config.site.attach_roots]
        self._seconds = min(REFRESH_SECONDS, config.limits.tool_seconds / 2)
        self._roots: list[Path] = []
        self._read: dict[str, SiteFile] = {}
        self._refusals: dict[str, str] = {}
        self.objects = {f"objects/{name}": text for name, text in objects.overviews().items()}
        for path, text in ({path: page.text for path, page in manual().items()} | self.objects).items():
            self._add(path, text)

    def refresh(self) -> None:
        """Reads what has changed in the installer's folders. What there is no time for is left to the next call."""
        deadline = time.monotonic() + self._seconds
        # Listing gets half of the time, so that reading always makes progress.
        listing = Listing(
            self._folders, self._guard, self._clean, lambda: time.monotonic() > deadline - self._seconds / 2
        )
        for path in [path for path, file in self._read.items() if listing.files.get(path) != file]:
            del self._read[path]
            if not self._refusals.pop(path, None):
                del self.documents[path]
                self.index.remove(path)
        for path, file in listing.files.items():
            if path in self._read:
                continue
            if time.monotonic() > deadline:
                listing.left_out["not read yet; call again"].append(path)
                continue
            try:
                self._add(path, read_text(self._guard, file))
            except Unavailable as refusal:
                self._refusals[path] = str(refusal)
            self._read[path] = file
        for path, reason in self._refusals.items():
            listing.left_out[reason].append("" if reason == PRIVATE else path)
        self.left_out, self._roots = listing.left_out, listing.roots

    def is_current(self, path: str) -> bool:
        """Whether a document has this very path, and is still as it was read."""
        if file := self._read.get(path):
            return path in self.documents and self._roots == real_paths(self._folders) and file.is_unchanged()
        return path in self.documents

    def unshared(self) -> list[str]:
        """The installer's documents that lie outside attach.roots."""
        shared = real_paths(self._shared)
        return [path for path, file in self._read.items() if not any(map(file.target.is_relative_to, shared))]

    def _add(self, path: str, text: str) -> None:
        document = self.documents[path] = Document(self._clean(text))
        self.index.add(path, f"{Path(path).stem} {document.title}", document.passages())

    def _clean(self, text: str) -> str:
        """Masked before it is indexed, or a search could confirm a guess at a key."""
        return unicodedata.normalize("NFC", self._secrets.mask_content(text))
