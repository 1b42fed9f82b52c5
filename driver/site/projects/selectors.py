"""CSS selectors on a project. They run in a process of their own, since nothing else can stop a costly one."""

from cssselect import GenericTranslator, SelectorError
from lxml import etree

from resolvers.errors import Unavailable

_EXAMPLES = 'button, #lamp, container > text, [datapoint^="k.light"] or button:not([label])'


def matches(xml: bytes, selector: str) -> list[int]:
    """The places, in document order, of the elements that match. Raises Unavailable."""
    root = etree.fromstring(xml, etree.XMLParser(resolve_entities=False, no_network=True))
    try:
        found = set(root.xpath(GenericTranslator().css_to_xpath(selector)))  # type: ignore[arg-type]
    except (SelectorError, etree.XPathError, RecursionError, ValueError) as error:
        raise Unavailable(f"that selector cannot be used: {str(error)[:200]}. Write CSS such as {_EXAMPLES}") from None
    return [place for place, element in enumerate(root.iter()) if element in found]
