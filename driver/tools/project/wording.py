"""How a draft reads to a model, without the secrets in its attributes."""

import json
from collections.abc import Iterable, Iterator
from functools import lru_cache

from lxml import etree

from driver.config.secrets import MASK
from driver.site.projects.document import Element, attributes_of, objects_in
from driver.site.projects.draft import Draft
from driver.site.redaction import without_secrets
from driver.tools.presenter import Presenter
from driver.tools.project.paths import Paths, type_of

COLUMNS = "path | attributes"
_BRIEF = 120


class Wording:
    def __init__(self, show: Presenter) -> None:
        self.show = show

    def masked(self, name: str, value: str) -> str:
        return MASK if value and _is_secret(name) else without_secrets(self.show.mask(value))

    def attributes(self, element: Element, length: int = _BRIEF) -> str:
        pairs = []
        for name, value in attributes_of(element).items():
            text = self.masked(name, value)
            quoted = json.dumps(text[:length], ensure_ascii=not text[:length].isprintable())
            pairs.append(f"{name}={quoted}" + f"… ({len(text)} characters)" * (len(text) > length))
        return " ".join(pairs)

    def rows(self, elements: Iterable[Element], paths: Paths) -> Iterator[str]:
        for element in elements:
            held = count_in(element)
            yield f"{paths.of(element)} | {self.attributes(element)}" + f" | holds {held} objects" * bool(held)

    def standing(self, draft: Draft) -> str:
        saved = "has unsaved edits" if draft.is_dirty else "has no unsaved edits"
        disk = "; its file has since changed on disk" * draft.changed_on_disk
        return f"Project {self.show.echo(draft.name)} {saved}{disk}."

    def focus(self, draft: Draft, paths: Paths) -> str:
        page = "none" if draft.page is None else paths.of(draft.page)
        return f"Selected page: {page}. Selected objects: {paths.listed(draft.selection, 25) or 'none'}."

    def masked_copy(self, root: Element, pages: list[Element]) -> tuple[bytes, list[Element]]:
        """For selectors, which could otherwise spell out a secret. The list has its elements' originals, in order."""
        originals: list[Element] = []

        def fill(copy: Element, original: Element, children: Iterable[Element]) -> Element:
            originals.append(original)
            for name, value in attributes_of(original).items():
                copy.set(name, self.masked(name, value))
            for child in children:
                fill(etree.SubElement(copy, type_of(child)), child, objects_in(child))
            return copy

        return etree.tostring(fill(etree.Element("project"), root, pages)), originals


def count_in(element: Element) -> int:
    return sum(1 for _ in element.iterdescendants(etree.Element))


@lru_cache(1024)
def _is_secret(name: str) -> bool:
    return MASK in without_secrets(f'{name}="x"')
