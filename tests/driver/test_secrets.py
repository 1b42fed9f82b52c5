import html
import json
import logging
from urllib.parse import quote

import pytest

from datapoints.refusal import excerpt
from driver.config.load import load
from driver.config.secrets import Secrets, secrets_in_url
from driver.logs import logging_to_stderr
from sim.certificate import self_signed
from sim.provider import Answer, Fault
from tests.support.site import KEY, PASSWORD, WIRES


@pytest.mark.parametrize("form", ["p@ss/w ord", "p%40ss%2Fw%20ord", "p%40ss%2fw+ord", "p%40ss/w%20ord"])
def test_a_secret_is_masked_raw_and_percent_encoded(form):
    assert Secrets(["p@ss/w ord"]).mask_content(f"a{form}b") == "a***b"


@pytest.mark.parametrize(
    "spelt",
    [
        html.escape,
        str.upper,
        lambda text: repr(text)[1:-1],
        lambda text: repr(text.encode())[2:-1],
        lambda text: text.encode("ascii", "xmlcharrefreplace").decode(),
        lambda text: quote(quote(text)),
        lambda text: quote(text, safe="&<'/"),
        lambda text: json.dumps(text, ensure_ascii=False)[1:-1].replace("/", "\\/").replace("<", "\\u003c"),
        lambda text: json.dumps(json.dumps(text))[3:-3],
    ],
)
def test_and_however_else_it_is_escaped(spelt):
    secret = "Pa&<'\"/\\ é1"
    echo = f"({spelt(secret)})"
    assert Secrets([secret]).mask_content(echo) == "(***)"
    assert Secrets([secret]).apart_from(echo).mask_content(echo) == echo


def test_a_short_secret_is_masked_in_diagnostics_and_does_not_falsify_readings():
    secrets = Secrets(["1234", ""])
    assert secrets.mask("rtsp://admin:1234@camera:12345") == "rtsp://admin:***@camera:12345"
    assert secrets.mask_content("the meter reads 1234") == "the meter reads 1234"


@pytest.mark.parametrize(
    "url",
    [
        "http://h/a?api-key=s@cret",
        "http://h/a?sig=s@cret",
        "rtsp://admin:s%40cret@h/1",
        "http://h/snap?user=a&password=s%40cret&n=1",
        "rtsp://h/user=a&pwd=s@cret&channel=1",
    ],
)
def test_passwords_are_found_in_addresses(url):
    assert "s@cret" in set(secrets_in_url(url))


@pytest.mark.parametrize("wire", WIRES)
async def test_no_secret_reaches_the_provider_a_datapoint_or_the_disk(site, wire):
    both = f"{KEY} {quote(KEY, safe='')} {PASSWORD}"
    (site.home / "notes.txt").write_text(f"{both} ".ljust(11_990, "x") + KEY)
    client = await site.start(wire=wire, session_persist=True, system=PASSWORD)
    site.stand_in.script += [Answer(f"I know {both}"), Fault("auth", f"Incorrect key: {both}")]
    await client.request("SUB *")
    await client.write("aigen.session.s.attach", "config/aigen.ini")
    await client.ask(f"{both} file:notes.txt cam:{PASSWORD}")
    assert "Incorrect key: *** *** ***" in (await client.ask("again"))["error"]
    refusal = await client.request(f"IO aigen.session.new = {KEY}")
    bodies = [seen.body for seen in site.stand_in.requests]
    everything = (
        f"{bodies} {client.heard} {await client.select('*')} {refusal} {(site.sessions / 's.jsonl').read_text()}"
    )
    assert "marker" not in everything


def test_a_secret_that_is_a_plain_number_or_word_is_not_masked_inside_another():
    secrets = Secrets(["12345678", "warehouse"])
    assert secrets.mask_content("112345678 warehouses, 12345678 %3Awarehouse") == "112345678 warehouses, *** %3A***"


async def test_masking_in_a_prompt_or_file_is_never_silent(site):
    (site.home / "notes.txt").write_text(KEY)
    warning = (await (await site.start()).ask(f"{PASSWORD} file:notes.txt"))["warning"]
    assert warning.count("a configured password or key") == 2


async def test_a_short_secret_is_warned_of_by_its_key(site):
    site.configure("camera.a.url = rtsp://h/1\ncamera.a.user = u\ncamera.a.password = 1234\nmqtt.url = mqtt://u:abc@h")
    warnings = load(site.home).warnings
    assert [text.partition(" has a secret of under 8")[0] for text in warnings] == ["camera.a.password", "mqtt.url"]


async def test_a_tls_key_is_not_attached_whatever_it_is_called(web, site):
    certificate, key = self_signed(site.home)
    key.rename(site.home / "notes.txt")
    web.configure(f"http.tls.certificate = {certificate}\nhttp.tls.key = notes.txt")
    assert "never attached" in (await (await site.restart()).ask("file:notes.txt"))["warning"]
    assert "PRIVATE KEY" not in site.message.text


def test_a_traceback_has_its_places_and_causes_but_quotes_nothing(capsys):
    prompt = "who is at the door?"
    with logging_to_stderr("info", str):
        try:
            raise ExceptionGroup(prompt, [KeyError(prompt)]) from OSError(28, "No space left", prompt)
        except ExceptionGroup as error:
            logging.getLogger("driver").exception("a turn failed")
            logging.getLogger("asyncio").error("Task exception was never retrieved\n%r", error, exc_info=error)
    logged = capsys.readouterr().err
    assert all(part in logged for part in ("OSError: No space left", "KeyError", __file__, "never retrieved"))
    assert prompt not in logged


LONG_KEY = "sk-ant-api03-" + "Zq7x" * 24


@pytest.mark.parametrize("secret", [LONG_KEY, "Zq7x-Zq7x-Zq7x"])
@pytest.mark.parametrize("before", [" ", "=", "'"])
def test_no_excerpt_keeps_the_start_of_a_secret(secret, before):
    for length in range(70):
        shown = Secrets([secret]).mask(excerpt(f"{'x' * length}{before}{secret} and more"))
        assert "Z" not in shown and "sk" not in shown


def test_a_cut_key_is_masked_but_cannot_be_spelt_out():
    secrets = Secrets([LONG_KEY])
    assert {secrets.mask_content(f"({LONG_KEY[:30]}{guess}… a") for guess in "qZ7x"} == {"(***… a"}
    assert secrets.mask_content(LONG_KEY[:20]) == LONG_KEY[:20]
    assert not secrets.apart_from(LONG_KEY[:30]).values


async def test_a_long_key_in_a_refused_command_reaches_no_reply_datapoint_or_log(site, caplog):
    client = await site.start(f"camera.a.url = http://127.0.0.1:1/?key={LONG_KEY}")
    replies = [await client.request(line) for line in (LONG_KEY, f"IO aigen.session.new = {LONG_KEY}")]
    assert all(reply.startswith("ERR") for reply in replies)
    assert "zq7x" not in f"{replies} {await client.select('*')} {caplog.text}".lower()
