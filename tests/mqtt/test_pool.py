"""A pool where there can be none, and what `aigen check` says of pools and picture links."""

import pytest

from driver.check.pictures import picture_findings
from driver.config.load import load
from driver.config.properties import ConfigError
from driver.transports.mqtt import sharing
from driver.transports.mqtt.broker import Broker
from driver.transports.reconnecting import Down
from tests.support.time import until

TASK = "".join(f"ioserver.aigen.task.t.{line}\n" for line in ("prompt = Well?", "field.a = boolean", "pool = true"))
embedded = pytest.mark.parametrize("broker", ["embedded"], indirect=True)


async def test_a_pool_needs_a_broker(site):
    site.configure(TASK)
    with pytest.raises(ConfigError, match=r"task\.t\.pool.*needs mqtt\.url"):
        load(site.home)


@embedded
async def test_a_broker_without_shared_subscriptions_is_named_and_the_rest_works(site, broker, monkeypatch):
    monkeypatch.setattr(sharing, "ECHO_DEADLINE", 0.1)
    await site.start(f"{TASK}mqtt.url = {broker.url}")
    await until(lambda: "has no shared subscriptions" in site.table.get("driver.pool.error"))
    await until(lambda: site.table.get("driver.mqtt.connection") == "online")
    assert site.table.get("driver.pool.aigen.member") == "0"


@embedded
async def test_a_broker_that_gives_each_member_a_copy_is_refused(site, broker, monkeypatch):
    monkeypatch.setattr(sharing, "shared", lambda topic: topic)
    site.configure(f"mqtt.url = {broker.url}")
    with pytest.raises(Down, match="each run would be repeated"):
        await sharing.require_sharing(Broker(load(site.home).mqtt, site.home))


@pytest.mark.parametrize(
    ("settings", "verdict", "words"),
    [
        ("", "ok", "there are none without an HTTP listener; set http.listen"),
        ("http.url = https://home.example", "warning", "there are none"),
        ("http.listen = 0.0.0.0:7711\nioserver.aigen.picture.minutes = 5", "warning", "only on this machine"),
        ("http.listen = 0.0.0.0:7711\nhttp.url = https://home.example", "ok", "start with https://home.example"),
    ],
)
async def test_check_says_whether_a_phone_can_open_a_picture(site, settings, verdict, words):
    site.configure(f"camera.gate.recordings = %Y%m%d-%H%M%S.jpg\n{settings}")
    [finding] = picture_findings(load(site.home))
    assert (finding.verdict, words in finding.text) == (verdict, True)
