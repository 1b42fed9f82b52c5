"""/metrics, for Prometheus. No label holds a session's ID, a person's name or any text."""

import hashlib
import hmac
import logging
import re
from collections.abc import Iterator
from importlib.metadata import version

from prometheus_client import CollectorRegistry, Counter, Histogram, Info, ProcessCollector, disable_created_metrics
from prometheus_client.exposition import choose_encoder
from prometheus_client.metrics_core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import BaseRoute, Route

from datapoints.names import Pattern
from datapoints.table import Table
from datapoints.values import encodable
from driver.admission import Throttle
from driver.config.load import Config
from driver.engine.audit import Audit
from driver.engine.audit.entry import tool_name
from driver.tools.trail import Trail
from driver.web.api import address_of
from state.audit.format import Record

log = logging.getLogger(__name__)

MAX_MODELS = 100
_SECONDS = 0.01, 0.05, 0.25, 0.5, 1, 2, 4, 8, 15, 30, 60, 120, 300
_BUDGET = re.compile(r"driver\.budget\.(.+)\.(requests|tokens|cost)\.(day|month)\.(used|left)")


class Counts:
    """What has happened since the start."""

    def __init__(self, registry: CollectorRegistry) -> None:
        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(f"aigen_{name}", meaning, labels, registry=registry)

        def histogram(name: str, meaning: str, *labels: str) -> Histogram:
            return Histogram(f"aigen_{name}_duration_seconds", meaning, labels, registry=registry, buckets=_SECONDS)

        self._turns = counter("turns", "Turns that have ended", "surface", "profile", "status")
        self._turn_seconds = histogram("turn", "How long turns took", "surface")
        self._requests = counter("requests", "Requests that were answered, or may have been billed", "profile", "model")
        self._tokens = counter("tokens", "Tokens spent", "profile", "model", "direction")
        self._cost = counter("cost_dollars", "Cost of the requests whose price is known", "profile", "model")
        self._tools = counter("tool_calls", "Tool calls, by models and MCP clients", "tool", "status")
        self._writes = counter("writes", "Writes, as they stood when their turn ended", "surface", "state")
        self._calls = counter("mcp_calls", "Calls of MCP clients", "status")
        self._call_seconds = histogram("mcp_call", "How long MCP calls took")
        self._models: set[str] = set()

    def add(self, record: Record, trail: Trail) -> None:
        summary = record.summary
        if summary.surface == "mcp":
            self._calls.labels(summary.status).inc()
            self._call_seconds.observe(summary.seconds)
        else:
            self._turns.labels(summary.surface, summary.profile, summary.status).inc()
            self._turn_seconds.labels(summary.surface).observe(summary.seconds)
        for spending in trail.spendings:
            labels = spending.profile, self._model(spending.model)
            self._requests.labels(*labels).inc()
            self._tokens.labels(*labels, "input").inc(max(0, spending.usage.input))
            self._tokens.labels(*labels, "output").inc(max(0, spending.usage.output))
            if spending.cost is not None:
                self._cost.labels(*labels).inc(max(0, spending.cost))
        for use in trail.tools if summary.status != "refused" else ():
            self._tools.labels(tool_name(use.call.name), use.status).inc()
        for write in trail.writes:
            self._writes.labels(summary.surface, write.state).inc()

    def _model(self, name: str) -> str:
        name = encodable(name[:200])
        if len(self._models) < MAX_MODELS:
            self._models.add(name)
        return name if name in self._models else "other"


class State(Collector):
    """How things stand, read from the datapoints at each scrape."""

    def __init__(self, config: Config, table: Table, audit: Audit) -> None:
        self._config, self._table, self._keeper = config, table, audit.keeper

    def collect(self) -> Iterator[Metric]:
        get, config = self._table.get, self._config
        servers, cameras = [s.name for s in config.ioservers], [camera.name.lower() for camera in config.cameras]
        lists = {name: get(f"{name}.session.list") or "" for name in servers}
        sessions = {name: ids.count(",") + bool(ids) for name, ids in lists.items()}
        yield _gauge("sessions", "Open sessions", "ioserver", sessions)
        links = {name: f"driver.{name}.connection" for name in ("hsyco", "mqtt", "serial")}
        links["hsyco_link"] = "driver.hsyco.link"
        yield self._flags("connection_up", "Whether a connection is online", "connection", links)
        providers = {name: f"{name}.connection" for name in servers}
        yield self._flags("ioserver_up", "Whether an I/O server reaches its provider", "ioserver", providers)
        states = {name: f"camera.{name}.connection" for name in cameras}
        yield self._flags("camera_up", "Whether a camera is online or standing by", "camera", states)
        pauses = {name: f"driver.profile.{name}.paused" for name in config.profiles}
        yield self._flags("profile_paused", "Whether a profile is paused after failures", "profile", pauses)
        spent = {name: f"driver.budget.{name}.spent" for name in config.profiles}
        yield self._flags("budget_spent", "Whether a profile has used up one of its caps", "profile", spent)
        yield from self._budgets()
        yield GaugeMetricFamily("aigen_datapoints", "Datapoints in the table", len(self._table))
        is_failing = bool(self._keeper.batches.failure)
        yield GaugeMetricFamily("aigen_audit_failing", "Whether the audit cannot be written", is_failing)
        yield CounterMetricFamily("aigen_audit_lost_records", "Audit records that were lost", self._keeper.lost)

    def _flags(self, name: str, meaning: str, label: str, datapoints: dict[str, str]) -> Metric:
        values = {key: value for key, datapoint in datapoints.items() if (value := self._table.get(datapoint))}
        return _gauge(name, meaning, label, {key: int(value not in ("offline", "0")) for key, value in values.items()})

    def _budgets(self) -> Iterator[Metric]:
        labels = "profile", "measure", "period"
        gauges = {
            "used": GaugeMetricFamily("aigen_budget_used", "Requests, tokens or dollars used", labels=labels),
            "left": GaugeMetricFamily("aigen_budget_left", "What a cap still allows", labels=labels),
        }
        for name, value in self._table.select(Pattern("driver.budget.*")).items():
            if found := _BUDGET.fullmatch(name):
                gauges[found[4]].add_metric(found.groups()[:3], float(value))
        yield from gauges.values()


def _gauge(name: str, meaning: str, label: str, values: dict[str, int]) -> Metric:
    gauge = GaugeMetricFamily(f"aigen_{name}", meaning, labels=[label])
    for key, value in values.items():
        gauge.add_metric([key], value)
    return gauge


def metrics_routes(config: Config, table: Table, audit: Audit) -> list[BaseRoute]:
    disable_created_metrics()  # type: ignore[no-untyped-call]
    registry, throttle = CollectorRegistry(), Throttle()
    audit.on_end = Counts(registry).add
    registry.register(State(config, table, audit))
    ProcessCollector(registry=registry)
    Info("aigen_build", "The driver's version", registry=registry).info({"version": version("aigen")})
    expected = hashlib.sha256(config.metrics.token.get_secret_value().encode()).digest()

    async def metrics(request: Request) -> Response:
        address = address_of(request)
        if wait := throttle.seconds_to_wait(address):
            return PlainTextResponse(f"Too many wrong tokens; try again in {wait} s\n", 429, {"retry-after": str(wait)})
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        given = hashlib.sha256(token.strip().encode("latin-1")).digest()
        if scheme.lower() != "bearer" or not hmac.compare_digest(given, expected):
            if token:
                throttle.fail(address)
                log.warning("a wrong metrics token came from %s", address)
            advice = "Send the header Authorization: Bearer <token>, with the metrics.token of aigen.ini\n"
            return PlainTextResponse(advice, 401, {"www-authenticate": 'Bearer realm="aigen"'})
        encode, content_type = choose_encoder(request.headers.get("accept", ""))
        return Response(encode(registry), headers={"content-type": content_type})

    return [Route("/metrics", metrics)]
