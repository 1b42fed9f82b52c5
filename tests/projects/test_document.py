"""Reading a project's XML, and saving no more changes than were made."""

import copy

import pytest
from lxml import etree

from datapoints.refusal import Refused
from driver.site.projects.document import MAX_BYTES, MAX_DEPTH, MAX_ELEMENTS, Document, as_node
from tests.support.collector import walked

ODD = """<?xml version='1.0' encoding="{encoding}" standalone="yes"?>
<!-- before <!DOCTYPE x> -->
<?editor keep?>
<project title = 'Caff&#xE8; è' xmlns="urn:site" xmlns:pe="urn:pe" >
\t<page id="home" pe:collapsed="false" xml:lang="it">
\t\t<!-- a <button> -->
\t\t<button pos="x1y2"
\t\t\t label='a > b &quot;c&quot;' odd="1" />
\t\t<pe:gauge xmlns:pe="urn:pe" pe:max="9"><![CDATA[ <raw> ]]> &amp; more<b/></pe:gauge >
\t\t<text></text>
\t\t<container />
\t</page>
</project>
<!-- after -->
"""


def odd(encoding="UTF-8", codec="utf-8", newline="\n", bom=""):
    return (bom + ODD.format(encoding=encoding).replace("\n", newline)).encode(codec)


@pytest.mark.parametrize(
    "data",
    [
        odd(),
        odd(newline="\r\n", bom="\ufeff"),
        odd(newline="\r"),
        odd("ISO-8859-1", "latin-1"),
        odd("windows-1252", "cp1252", "\r\n"),
        odd("UTF-16", "utf-8"),
        odd(bom="\n"),
    ],
    ids=range(7),
)
def test_any_spelling_loads_alike_and_is_saved_byte_for_byte(data):
    document = Document(data)
    assert document.root.get("title") == "Caffè è"
    assert as_node(document.root) == as_node(Document(odd()).root)
    assert document.serialized() == data


def test_an_edit_changes_only_its_own_bytes():
    document = Document(data := odd("ISO-8859-1", "latin-1", "\r\n"))
    button, gauge, _, container = document.pages()[0].iterchildren(etree.Element)
    document.root.set("title", "it's 5 €")
    button.set("pos", "x5y6")
    del button.attrib["odd"]
    button.set("confirm", 'Sure?\n"<&')
    container.text = "\n"
    container.append(copy.deepcopy(gauge))
    for old, new in (
        (b"'Caff&#xE8; \xe8'", b"'it&apos;s 5 &#8364;'"),
        (b"x1y2", b"x5y6"),
        (b'odd="1"', b'confirm="Sure?&#10;&quot;&lt;&amp;"'),
        (
            b"<container />",
            b'<container>\r\n<pe:gauge pe:max="9"> &lt;raw&gt;  &amp; more<b/></pe:gauge>\r\n\t\t</container>',
        ),
    ):
        data = data.replace(old, new)
    assert document.serialized() == data


def test_an_element_that_is_only_read_is_one_object_to_the_garbage_collector():
    before = walked()
    document = Document(b"<project>" + b'<page id="a"/> ' * 5_000 + b"</project>")
    assert walked() - before < 1.5 * len(document.root)


def test_an_element_that_is_moved_takes_its_namespace_along():
    document = Document(b'<project><page xmlns:a="urn:a"><a:x a:y="1"/></page><page/></project>')
    first, second = document.pages()
    second.append(first[0])
    moved = Document(document.serialized()).pages()[1][0]
    assert (moved.tag, moved.get("{urn:a}y")) == ("{urn:a}x", "1")


TRICK = '<!DOCTYPE project [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]><project title="&b;"/>'
REFUSED = {
    "entities": (TRICK.encode(), "DOCTYPE"),
    "entities in UTF-16": (TRICK.encode("utf-16"), "line 1 is not UTF-8"),
    "UTF-16 without a BOM": (odd("UTF-16", "utf-16-le"), "is not UTF-8"),
    "entities in UTF-7": (b'<?xml version="1.0" encoding="utf-7"?>+ADwAIQ-DOCTYPE a><project/>', "not valid XML"),
    "external": (b'<!DOCTYPE project SYSTEM "other.dtd"><project/>', "DOCTYPE"),
    "behind an end tag": (b"</a><!DOCTYPE project><project/>", "not valid XML"),
    "undeclared entity": (b"<project>\n&nbsp;</project>", "nbsp.*line 2"),
    "large": (b"<project/>" + b" " * MAX_BYTES, "larger than 4 MB"),
    "deep": (b"<project>" + b"<a>" * MAX_DEPTH, "more than 32 deep"),
    "many": (b"<project>" + b"<a/>" * MAX_ELEMENTS, "more than 20000 elements"),
    "attributes": (b"<project%s/>" % b"".join(b' a%d=""' % n for n in range(257)), "more than 256 attributes"),
    "open comments": (b"<project>" + b"<!--" * 500_000, "not valid XML"),
    "open tags": (b"<project>" + b'<a b="' * 100_000, "not valid XML"),
    "spaces": (b"<project" + b" " * 500_000 + b"x/>", "not valid XML"),
    "undeclared encoding": (
        b'<project>\n<page title="\xe8"/></project>',
        "line 2 is not UTF-8 text; save the file as UTF-8",
    ),
    "unknown encoding": (b'<?xml version="1.0" encoding="hex"?><project/>', "'hex' is not known"),
    "another root": (b"<html/>", "must be project"),
    "empty": (b"", "not valid XML"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_what_is_refused_names_its_cause(case):
    data, cause = REFUSED[case]
    with pytest.raises(Refused, match=cause):
        Document(data)


def test_the_limits_themselves_are_allowed():
    Document(b"<project>" + b"<a>" * (MAX_DEPTH - 1) + b"</a>" * (MAX_DEPTH - 1) + b"</project>")
    Document(b"<project>" + b"<a/>" * (MAX_ELEMENTS - 1) + b"</project>")
