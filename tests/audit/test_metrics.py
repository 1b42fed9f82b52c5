import re
from pathlib import Path

import pytest
from prometheus_client.openmetrics.parser import text_string_to_metric_families as open_metrics
from prometheus_client.parser import text_string_to_metric_families

from sim.provider import Answer
from tests.support import mcp
from tests.support.audit import calling
from tests.support.cameras import keys
from tests.support.chat import NO_TITLES, Chat

TOKEN = "marker-metrics-token-0123456789"
SETTINGS = f"metrics.token = {TOKEN}\naudit.days = 0\n{NO_TITLES}"


async def scrape(web, token=TOKEN, **headers):
    headers |= {"authorization": f"Bearer {token}"} if token else {}
    async with web.stranger().http.get(f"{web.url}/metrics", headers=headers) as response:
        return response.status, await response.text()


async def test_metrics_count_what_happened_and_name_nobody(web, site):
    profile = "p.writable = $x\np.prices = * 1/2\np.budget.requests.day = 100"
    await web.start(SETTINGS + mcp.CLIENTS + keys(recordings="none/%Y-%m-%d_%H-%M-%S.mp4"), profile)
    site.stand_in.script += calling("vars_set", name="$x", value="zq"), Answer("zq"), Answer("")
    await web.line.ask("zq", "zq-one")
    await web.line.ask("zq", "zq-two")
    await (await Chat.new(await web.occupant())).ask("zq")
    await mcp.Raw(web).call("zq")
    await web.line.wait_for("driver.budget.p.requests.day.used", "4")
    _, text = await scrape(web)
    families = list(text_string_to_metric_families(text))

    def total(name, **labels):
        samples = [s for f in families for s in f.samples if s.name == name and labels.items() <= s.labels.items()]
        assert samples, name
        return sum(sample.value for sample in samples)

    assert [total("aigen_turns_total", status=status) for status in ("ok", "failed")] == [2, 1]
    assert (total("aigen_turn_duration_seconds_count", surface="session"), total("aigen_requests_total")) == (2, 4)
    spent = [total("aigen_tokens_total", direction=direction) for direction in ("input", "output")]
    assert total("aigen_cost_dollars_total", profile="p") == pytest.approx((spent[0] + 2 * spent[1]) / 1e6)
    assert total("aigen_tool_calls_total", tool="hsyco_vars_set") == total("aigen_writes_total", state="done") == 1
    assert (total("aigen_mcp_calls_total", status="refused"), total("aigen_sessions")) == (1, 2)
    assert (total("aigen_ioserver_up"), total("aigen_camera_up", camera="a")) == (1, 0)
    assert sum(total(f"aigen_budget_{part}", measure="requests", period="day") for part in ("used", "left")) == 100
    assert total("aigen_budget_spent") == total("aigen_audit_failing") == 0
    assert total("aigen_profile_paused", profile="p") == 0
    assert total("process_resident_memory_bytes") > 1e6
    assert not re.search("zq|first|laptop", text)
    manual = (Path(__file__).parents[2] / "docs/audit.md").read_text()
    assert not [f.name for f in families if not f.name.startswith("process") and f.name not in manual]
    assert list(open_metrics((await scrape(web, accept="application/openmetrics-text; version=1.0.0"))[1]))


async def test_the_token_is_needed_and_guessing_is_slowed(web, site, virtual_time):
    await web.start()
    assert (await scrape(web))[0] == 404
    await web.start(SETTINGS)
    assert [(await scrape(web, token))[0] for token in ("", TOKEN, TOKEN[:-1], "é")] == [401, 200, 401, 401]
    for _ in range(8):
        await virtual_time.advance(61)
        assert (await scrape(web, "wrong"))[0] == 401
    assert (await scrape(web))[0] == 429
    await virtual_time.advance(61)
    assert (await scrape(web))[0] == 200
