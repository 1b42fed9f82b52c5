import aiohttp
import pytest

from tests.support.tools import use
from tests.support.web import MANAGER_PASSWORD, OCCUPANTS, Refusal

DAY = 86_400


async def is_in(caller):
    return (await caller.get("/session"))["signed_in"]


async def refusal(request):
    with pytest.raises(Refusal) as raised:
        await request
    return raised.value


async def test_only_the_right_password_of_the_right_role_signs_in(web):
    await web.start()
    manager, occupant = web.stranger(), web.stranger("client")
    assert await manager.get("/session") == {"signed_in": False, "on": True}
    for caller, name, password in [
        (manager, "", ""),
        (manager, "first", OCCUPANTS["first"]),
        (occupant, "", MANAGER_PASSWORD),
        (occupant, "first", OCCUPANTS["second"]),
        (occupant, "nobody", ""),
    ]:
        assert (await refusal(caller.post("/session", name=name, password=password))).status == 401
        assert not await is_in(caller)
    assert (await occupant.post("/session", name=" First ", password=OCCUPANTS["first"]))["name"] == "first"

    (cookie,) = occupant.http.cookie_jar
    assert (cookie["httponly"], cookie["samesite"], cookie["path"]) == (True, "strict", "/api/client")
    as_manager = {"cookie": f"{cookie.key.replace('client', 'manager')}={cookie.value}"}
    assert not (await manager.request("GET", "/session", headers=as_manager))["signed_in"]


async def test_guessing_is_slowed_down_and_a_success_does_not_clear_that(web, virtual_time):
    await web.start()
    guesser = web.stranger("client")

    async def guess(password="wrong"):
        return await refusal(guesser.post("/session", name="second", password=password))

    assert [(await guess()).status for _ in range(5)] == [401] * 5
    for wait in 1, 2, 4, 8, 16, 32, 60, 60:
        slowed = await guess(OCCUPANTS["second"])
        assert slowed.status == 429
        assert int(str(slowed).split()[-2]) in range(max(1, wait - 3), wait + 1)
        await virtual_time.advance(wait)
        await web.occupant("first")
        assert (await guess()).status == 401
    assert await is_in(await web.manager())
    await virtual_time.advance(15 * 60)
    assert [(await guess()).status for _ in range(2)] == [401] * 2


async def test_a_sign_in_outlasts_a_restart_but_not_its_password(web):
    manager, occupant = await web.start(), await web.occupant()
    await web.site.restart()
    assert await is_in(manager)
    saved = (web.site.home / "state/sign-ins.json").read_text()
    assert not [text for text in (MANAGER_PASSWORD, *(c.value for c in manager.http.cookie_jar)) if text in saved]

    web.configure("manager.password = another-password")
    await web.site.restart()
    assert (await is_in(manager), await is_in(occupant)) == (False, True)


async def test_a_sign_in_ends_when_it_is_not_used(web, virtual_time):
    used, unused, occupant = await web.start(), await web.manager(), await web.occupant()
    for _ in range(2):
        await virtual_time.advance(4 * DAY)
        assert await is_in(used)
    assert (await is_in(unused), await is_in(occupant)) == (False, True)


async def test_a_sign_in_made_under_a_wrong_clock_does_not_last_for_years(web, virtual_time):
    right = virtual_time.now()
    virtual_time.set(right.replace(year=2090, day=1))
    used, unused = await web.start(), await web.manager()
    virtual_time.set(right)
    assert await is_in(used)
    await web.site.restart()
    assert (await is_in(used), await is_in(unused)) == (True, False)


async def test_signing_out_ends_the_token_and_its_open_pages(web):
    manager, other = await web.start(), await web.manager()
    (cookie,) = manager.http.cookie_jar
    kept = {"cookie": f"{cookie.key}={cookie.value}"}
    feed, others = await manager.watch("nothing"), await other.watch("nothing")
    assert "no feed" in str(await refusal(feed.next()))
    await refusal(others.next())
    assert "Manager at 127.0.0.1" in await use(web.site, web.line, "sessions_list")

    await manager.delete("/session")
    assert (await feed.socket.receive()).data == 4401
    await web.site.restart()
    assert not (await manager.request("GET", "/session", headers=kept))["signed_in"]
    assert await is_in(other)


async def test_a_stranger_gets_no_feed_and_no_route(web):
    await web.start()
    stranger = web.stranger()
    message = await (await stranger.http.ws_connect(f"{stranger.base}/live")).receive()
    assert (message.type, message.data) == (aiohttp.WSMsgType.CLOSE, 4401)
    assert (await refusal(stranger.get("/assistant/models"))).status == 401


async def test_a_damaged_file_only_signs_everyone_out(web):
    manager = await web.start()
    (web.site.home / "state/sign-ins.json").write_text("{")
    await web.site.restart()
    assert not await is_in(manager)
    assert await is_in(await web.manager())


@pytest.mark.parametrize(("body", "status"), [(b"{", 400), (b'{"password": 1}', 400), (b" " * 5000, 413)])
async def test_a_bad_request_is_refused(web, body, status):
    await web.start()
    assert (await refusal(web.stranger().request("POST", "/session", data=body))).status == status
