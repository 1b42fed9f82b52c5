import asyncio
import socket
import ssl

import aiohttp
import pytest

from driver.check.findings import findings
from driver.config.load import load
from driver.config.properties import ConfigError
from driver.web import listener
from driver.web.connection import BODY_DEADLINE, HEAD_DEADLINE, MAX_HEAD_BYTES
from sim.certificate import self_signed
from tests.support.time import until
from tests.support.web import MANAGER_PASSWORD, sent, until_closed

HEALTH = b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n"


async def test_other_names_and_other_sites_are_refused(web):
    manager = await web.start("http.hosts = Home.Example\nhttp.url = https://Proxy.Example:443/")
    own = f"127.0.0.1:{web.port}"
    for headers, status in [
        ({}, 200),
        ({"host": "localhost"}, 200),
        ({"host": "[::1]:80"}, 200),
        ({"host": "home.example.:7711"}, 200),
        ({"host": "proxy.example"}, 200),
        ({"host": "other.example"}, 421),
        ({"host": "127.0.0.1.other.example"}, 421),
        ({"origin": f"http://{own}", "sec-fetch-site": "same-origin"}, 200),
        ({"origin": "https://proxy.example"}, 200),
        ({"origin": "http://127.0.0.1:1"}, 403),
        ({"origin": "null"}, 403),
        ({"sec-fetch-site": "same-site", "sec-fetch-dest": "image"}, 403),
        ({"sec-fetch-site": "cross-site", "sec-fetch-dest": "document"}, 200),
    ]:
        async with manager.http.get(f"{web.url}/healthz", headers=headers) as response:
            assert response.status == status, headers
    with pytest.raises(aiohttp.WSServerHandshakeError, match="403"):
        await manager.http.ws_connect(f"{manager.base}/live", origin="http://other.example")


async def test_every_response_forbids_foreign_content_and_stale_copies(web):
    manager = await web.start()
    for path in "/", "/client/home", "/static/manager.js", "/api/manager/session", "/nothing", "/static/%2e%2e/api.py":
        async with manager.http.get(web.url + path) as response:
            assert response.status == (404 if path.endswith(("nothing", ".py")) else 200)
            assert "default-src 'none'" in response.headers["content-security-policy"]
            assert response.headers["x-content-type-options"] == "nosniff"
            assert response.headers["cache-control"] in ("no-store", "no-cache")


async def test_idle_and_slow_connections_lose_their_places(web, virtual_time):
    manager = await web.start()
    [cookie], page = manager.http.cookie_jar, await manager.watch("datapoint", name="$a")
    post = b"POST /api/manager/%s HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n"
    strangers = [await sent(web, data) for data in (b"", HEALTH, post % b"session" + b"\r\n{")]
    for answered in HEALTH, post % b"status/command":
        strangers.append(await sent(web, answered + b"\r\n"))
        strangers[-1][1].write(b"G")
    slow = await sent(web, post % b"status/command" + f"Cookie: {cookie.key}={cookie.value}\r\n\r\n{{".encode())
    for _ in range(2):
        await virtual_time.advance(HEAD_DEADLINE + 1)
        await web.line.write("$a", str(_))
        await page.until(lambda item: item["value"] == str(_))  # noqa: B023
    for stranger in strangers:
        await until_closed(*stranger)
    assert not slow[0].at_eof()
    await virtual_time.advance(BODY_DEADLINE)
    await until_closed(*slow)


async def test_endless_headers_and_queued_requests_are_not_held(web):
    await web.start()
    assert b"too large" in await until_closed(*await sent(web, HEALTH + b"Cookie: " + b"x" * MAX_HEAD_BYTES))
    assert (await until_closed(*await sent(web, (HEALTH + b"\r\n") * 100)) or b"").count(b"200 OK") < 100
    few = (HEALTH + b"\r\n") * 3 + HEALTH + b"Connection: close\r\n\r\n"
    assert (await until_closed(*await sent(web, few))).count(b"200 OK") == 4


@pytest.mark.slow
async def test_a_peer_that_stops_reading_is_dropped(web, monkeypatch):
    monkeypatch.setattr(listener, "STALLED_SECONDS", 0.5)
    await web.start()
    with socket.socket() as peer:
        peer.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        peer.connect(("127.0.0.1", web.port))
        peer.send(b"GET /static/controls.css HTTP/1.1\r\nHost: localhost\r\n\r\n" * 10)
        await asyncio.sleep(3)
        peer.send(b"G")
        await until(lambda: peer.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR), 1)


async def test_the_cookie_is_secure_behind_a_proxy_that_hides_the_host(web):
    await web.start("http.url = https://proxy.example")
    caller = web.stranger()
    for method, headers, is_secure in [
        ("POST", {"origin": "https://proxy.example"}, True),
        ("POST", {"origin": web.url}, False),
        ("GET", {"referer": web.url + "/"}, False),
        ("GET", {"referer": "https://proxy.example/"}, True),
    ]:
        body = {"password": MANAGER_PASSWORD} if method == "POST" else None
        async with caller.http.request(method, f"{caller.base}/session", json=body, headers=headers) as response:
            assert ("Secure" in response.headers["set-cookie"]) == is_secure, headers


async def test_the_default_port_is_taken_only_with_a_secret(site):
    for settings, is_open in (
        ("", False),
        ("manager.password = x", True),
        ("manager.password = x\nhttp.listen = off", False),
    ):
        site.configure(settings)
        assert bool(load(site.home).http_address) == is_open


async def test_a_port_in_use_is_named(web):
    with socket.create_server(("127.0.0.1", web.port)), pytest.raises(ConfigError, match=r"http\.listen.*that port"):
        await web.start()


async def test_tls_and_a_renewal(web, tmp_path, virtual_time, caplog):
    (certificate, key), (renewed, renewed_key) = self_signed(tmp_path), self_signed(tmp_path)
    old, new = (ssl.create_default_context(cafile=path) for path in (certificate, renewed))
    web.configure(f"http.tls.certificate = {certificate}\nhttp.tls.key = {key}")
    await web.site.restart()
    http = web.stranger().http

    async def signs_in(trust):
        url = f"https://127.0.0.1:{web.port}/api/manager/session"
        try:
            async with http.post(url, json={"password": MANAGER_PASSWORD}, ssl=trust) as response:
                return "Secure" in response.headers["set-cookie"]
        except aiohttp.ClientConnectorCertificateError:
            return False

    assert await signs_in(old)
    renewed.replace(certificate)
    while "earlier certificate stays" not in caplog.text:
        await virtual_time.advance(600)
        await asyncio.sleep(0.02)
    assert await signs_in(old)
    renewed_key.replace(key)
    while not await signs_in(new):
        await virtual_time.advance(600)


async def test_check_tells_what_to_fix(web, tmp_path):
    async def found(settings, profile=""):
        web.configure(settings, profile)
        return "\n".join([" ".join(finding) async for finding in findings(load(web.site.home))])

    text = await found(f"http.listen = 0.0.0.0:{web.port}", "p.client = false\nq.provider = openai\nq.manager = true")
    assert "warning HTTP passwords cross the network" in text
    assert "warning Client Assistant it has no model" in text
    assert "failed the Assistant's profile q q.api_key is missing" in text
    certificate, key = self_signed(tmp_path)
    assert "failed TLS http.tls: expected a PEM" in await found(f"http.tls.certificate = {certificate}")
    assert "ok TLS the certificate is valid" in await found(
        f"http.tls.certificate = {certificate}\nhttp.tls.key = {key}"
    )
