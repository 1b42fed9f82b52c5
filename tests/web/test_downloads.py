import asyncio

import pytest

from driver.app import parts
from driver.site.cache import FileCache
from driver.site.visitors import MANAGER, Person
from sim.certificate import self_signed
from tests.support.web import MANAGER_PASSWORD, Refusal


@pytest.fixture
async def cache(web, monkeypatch):
    made = []
    monkeypatch.setattr(parts, "FileCache", lambda *given: made.append(FileCache(*given)) or made[0])
    await web.start()
    return made[0]


async def test_a_download_is_an_attachment_under_its_own_name_and_is_never_a_page(web, cache):
    file = cache.add("generated", "s", MANAGER, "città; 50% 日本.html", b"<script>alert(1)</script>")
    manager = await web.manager()
    for path in file.path, f"{file.path}/other.html":
        async with manager.http.get(web.url + path) as response:
            assert (await response.read(), response.content_type) == (file.data, "application/octet-stream")
            disposition, headers = response.content_disposition, response.headers
        assert (disposition.type, disposition.filename) == ("attachment", file.name)
        assert disposition.parameters["filename"] == "citta_ 50_ __.html"
        assert headers["content-security-policy"].startswith("sandbox;")
        assert (headers["x-content-type-options"], headers["cache-control"]) == ("nosniff", "no-store")


@pytest.mark.slow
async def test_a_slow_download_over_tls_arrives_whole(web, tmp_path, monkeypatch, virtual_time):
    made, (certificate, key) = [], self_signed(tmp_path)
    monkeypatch.setattr(parts, "FileCache", lambda *given: made.append(FileCache(*given)) or made[0])
    web.configure(f"http.tls.certificate = {certificate}\nhttp.tls.key = {key}")
    await web.site.restart()
    file = made[0].add("generated", "s", MANAGER, "large.bin", bytes(range(256)) * 48_000)
    http, url = web.stranger().http, web.url.replace("http", "https")
    await http.post(f"{url}/api/manager/session", json={"password": MANAGER_PASSWORD}, ssl=False)
    async with http.get(url + file.path, ssl=False) as response:
        for _ in range(4):
            await asyncio.sleep(0.1)
            await virtual_time.advance(20)
        assert await response.read() == file.data


async def test_a_foreign_unknown_or_expired_file_gets_the_same_plain_answer(web, cache, virtual_time):
    file = cache.add("generated", "s", Person("client", "first"), "a.txt", b"mine")
    owner = await web.occupant()
    assert await owner.get(f"/files/{file.id}") == b"mine"

    async def refusal(caller, file_id=file.id):
        with pytest.raises(Refusal) as refused:
            await caller.get(f"/files/{file_id}")
        return refused.value.status, str(refused.value)

    assert (await refusal(web.stranger("client")))[0] == 401
    answers = {
        await refusal(await web.occupant("second")),
        await refusal(await web.manager()),
        await refusal(owner, "x"),
    }
    await virtual_time.advance(3600)
    [(status, text)] = answers | {await refusal(owner)}
    assert status == 404 and "ask for the file again" in text
