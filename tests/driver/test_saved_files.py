"""Files as people really save them read as the clean file does, or the message names the cause."""

import io
import re
import unicodedata

import openpyxl
import pytest

from driver.rules.files import problems_in
from driver.site.files.reach import Reach
from resolvers.guard import FileGuard
from tests.support import media
from tests.support.saved_files import KINDS, MESSAGES, furnish

# Something that each clean sample must be read as.
READINGS = {
    "settings": 'system="You look after the café\'s doors."',
    "profiles": "model='modèle'",
    "rules": "(\"Café's bell at \", Reference(name='$time:h$'))",
    "topology": "({'10.0.0.2': 'Café'}, {'k.light.1': 'dimmer', 'k.autom.2': 'blind'})",
    "catalog": "label=\"Owner's lamp\", room='Café'",
    "knowledge": "('Low pressure', ['##', 'Low', 'pressure', 'Open'",
    "skill": "[('night-round', \"Checks the café's doors. Use when: it closes.\")]",
    "project": "{'name': 'Café'}",
    "console": "Set(name='$name', value=\"Café's door\")",
    "datasource": "[('2026-07-14', 'Café', 12.5), ('2026-07-15', 'Hall, north', 1203.25)",
    "hsyco": "'ioserversdescription.k': \"Café's bus\", 'urlkey': '***'",
    "attachment": "'The', \"café's\", 'boiler', 'was'",
}
SAVED = {
    "byte order mark": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "no last line end": lambda text: text.rstrip().encode(),
    "blank lines around": lambda text: f"\n\n{text}\n \n".encode(),
    "trailing spaces": lambda text: text.replace("\n", " \t\n").encode(),
    "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "Windows-1252": lambda text: text.encode("cp1252"),
}
# The kind of file, what is typed in place of what, and the message. Without one, it reads as the clean file.
TYPED = [
    ("settings", "timezone = Europe/Rome", "  TimeZone\xa0=\xa0europe/rome\xa0", ""),
    ("settings", "history = true", "History: TRUE", ""),
    ("settings", "1h 30 min", "1H\xa030\xa0Min", ""),
    ("settings", "mon-fri", "Monday - FRI", ""),
    ("settings", "line.password =", "line.password \xa0=", "line 4: it has a no-break or invisible space"),
    ("settings", "line.password", "\xa0 line.password", "line 4: it has a no-break or invisible space"),
    ("settings", "line.password", "\u200bline.password", "line 4: it has a no-break or invisible space"),
    ("settings", "# The", "\xa0# The", "line 1: it has a no-break or invisible space"),
    ("settings", "a-sample-password", '"a-sample-password"', "line 4: line.password: .* takes no quotes"),
    ("settings", "a-sample-password", "a-sample-password # new", "line 4: line.password: .* a line of its own"),
    ("settings", "k.bell = 1", "k.bell = “1”", "watch.on: expected names or patterns"),
    ("settings", "small, large", "“small”, “large”", "field.size: .* without quotes"),
    ("settings", "= zigbee2mqtt/+\n", "= “zigbee2mqtt/hall”\n", "topic: .* takes no quotes"),
    ("settings", "a-sample-password", "C:\\ud800", "line 4: write a backslash twice"),
    ("settings", "# The", "#\0 \0T\0h\0e\0", "not UTF-8"),
    ("profiles", "ollama\n", "Ollama\n", ""),
    ("profiles", "k.light.*, $scene", "K.Light.*,\xa0$Scene", ""),
    ("profiles", "k.light.*, $scene", "“k.light.*”", "line 8: local.writable: .* takes no quotes"),
    ("profiles", "modèle", "“modèle”", "line 5: local.base_model: .* takes no quotes"),
    ("profiles", "2.5 m", "2.5\xa0m", "tokens.month: .* no-break or invisible space"),
    ("rules", "IO k.bell = 1 AND NOT", "\xa0io\xa0K.Bell=1 and not", ""),
    ("rules", '"done"', "“done”", 'rules.txt:5: expected a plain " in place of “'),
    ("rules", '"done"', "'all done'", 'rules.txt:5: expected a plain " in place of'),
    ("rules", "k.bell = 1", "k.bell = \u2018on\u2019", 'rules.txt:2: expected a plain " in place of'),
    ("topology", "(devices)\nk.light.1 : LIGHT ; DIMMER", "( Devices )\nK.Light.1\xa0:light;\xa0dimmer", ""),
    ("catalog", "name,label,room", "Name , LABEL,\xa0Room", ""),
    ("catalog", "k.light.1,Owner's lamp,Café,light", "K.LIGHT.1 , Owner's\xa0lamp,Café,Light", ""),
    ("knowledge", "## Low", "##\xa0Low", ""),
    ("skill", "name: night-round\ndescription: ", "Name: Night Round\nDescription:\xa0", ""),
    ("project", 'id="menu"', "id=“menu”", "not valid XML: .*line 4"),
    ("console", "expect k.light.1 becomes 1 within 2s", "EXPECT\xa0K.Light.1  Becomes 1 Within 2\xa0S", ""),
    ("datasource", "day,room,kwh", "Day , ROOM,\xa0kWh", ""),
    ("datasource", "1203.25", '"1,203.25"', ""),
    ("hsyco", "ioServers = ", "  IOSERVERS\xa0=", ""),
]


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return furnish(tmp_path_factory.mktemp("home"))


def check(home, kind, data, message):
    clean = KINDS[kind].read(home, KINDS[kind].sample.encode())
    assert READINGS[kind] in repr(clean)
    if message:
        with pytest.raises(MESSAGES, match=message):
            KINDS[kind].read(home, data)
    else:
        assert KINDS[kind].read(home, data) == clean


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("way", SAVED)
def test_however_it_is_saved(home, kind, way):
    check(home, kind, SAVED[way](KINDS[kind].sample), "UTF-8" * (way in ("UTF-16", "Windows-1252")))


@pytest.mark.parametrize(("kind", "clean", "typed", "message"), TYPED)
def test_however_it_is_typed(home, kind, clean, typed, message):
    assert clean in KINDS[kind].sample
    check(home, kind, KINDS[kind].sample.replace(clean, typed).encode(), message)


@pytest.mark.parametrize(("saved", "typed"), [("NFC", "NFD"), ("NFD", "NFC"), ("NFD", "NFD")])
async def test_a_files_name_is_found_with_its_accents_in_either_form(site, saved, typed):
    def name(form, text):
        return unicodedata.normalize(form, text)

    (site.home / name(saved, "caffè.CSV")).write_bytes(b"\xef\xbb\xbfa;b\r\n1,5;2\r\n")
    (site.home / name(saved, "Già qui.JPG")).write_bytes(media.picture("blue"))
    client = await site.start()
    await client.write("aigen.session.s.attach", name(typed, "Già qui.JPG"))
    values = await client.ask(name(typed, "see file:caffè.CSV, please"))
    assert (values["warning"], media.colour_at(site.message.images[0])) == ("", "blue")
    assert "\na;b\n1,5;2\n" in site.message.text
    reach = Reach(FileGuard(site.home, site.home), [site.home], [site.home], [".csv"])
    assert reach.locate(name(typed, "caffè.CSV")).name == name(saved, "caffè.CSV")


async def test_curly_quotes_in_javascript_are_named():
    [problem] = await problems_in("INIT : {\n  messageLog(“a”);\n}")
    assert problem.line == 2
    assert "plain quotes, not curly ones" in str(problem)


def test_a_skill_takes_its_name_from_a_folder_that_a_mac_made(tmp_path):
    kind = KINDS["skill"]._replace(path="aigen/skills/Caffe\u0300/skill.MD")
    assert kind.read(furnish(tmp_path), b"---\ndescription: Makes it.\n---\n") == [("caffè", "Makes it.")]


def workbook():
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["caffè", 1.5])
    book.save(file)
    return file.getvalue()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "make", "sent", "warning"),
    [
        ("a.XLSX", workbook, "caffè,1.5", ""),
        ("a.xls", workbook, "caffè,1.5", ""),
        ("a.docx", workbook, "", "not a valid .docx file"),
        ("a.Pdf", lambda: media.pdf("boiler"), "boiler", ""),
        ("a.txt", lambda: media.pdf("boiler"), "boiler", ""),
        ("a.png", lambda: media.pdf("boiler"), "", "not a whole picture"),
        ("a.JSON", lambda: '{"a":\r\n"è"}'.encode("utf-8-sig"), '\n{"a":\n"è"}\n', ""),
    ],
)
async def test_an_attachment_with_another_ending(site, name, make, sent, warning):
    (site.home / name).write_bytes(make())
    values = await (await site.start(wire="ollama")).ask(f"see file:{name}")
    assert sent in site.message.text
    assert re.search(warning or "^$", values["warning"])
