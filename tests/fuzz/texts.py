"""Our parsers of requests, values and models' words, with their samples and the errors that they may raise."""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import NamedTuple
from zoneinfo import ZoneInfo

from datapoints import lines
from datapoints.names import Pattern
from datapoints.refusal import Refused
from driver.assistant import markdown
from driver.config.mqtt import MirrorSettings
from driver.config.secrets import Secrets, secrets_in_url
from driver.config.task_fields import TaskField, parse_kind
from driver.config.watches import WatchSettings
from driver.ioserver.tasks.answers import Invalid, read_answer
from driver.rules import values
from driver.rules.problems import Fault
from driver.site import redaction
from driver.site.devices import Device
from driver.site.files.names import safe_name
from driver.site.projects.bindings import Binding
from driver.tools.history.sql import Statement
from driver.tools.installation.masking import masked
from driver.tools.live.dialect import as_device_takes
from driver.tools.live.finder import Point
from driver.tools.live.readings import ValueTest
from driver.tools.periods import instant
from driver.tools.session.spreadsheets import as_table, for_spreadsheet
from driver.tools.tool import ToolError
from driver.transports.mqtt.devices import Devices
from providers.errors import http_error
from resolvers import tokens
from resolvers.cameras.pattern import PathPattern
from resolvers.errors import Unavailable

ROME = ZoneInfo("Europe/Rome")
NOW = datetime(2026, 7, 14, 12, tzinfo=UTC)


class Target(NamedTuple):
    parse: Callable  # takes a furnished home, and bytes
    errors: tuple[type[Exception], ...]
    samples: list[bytes]


TARGETS = {}


def target(*samples, errors=()):
    """For a function of one text."""

    def add(parse):
        encoded = [sample.encode() for sample in samples]
        TARGETS[parse.__name__] = Target(lambda home, data: parse(data.decode(errors="replace")), errors, encoded)
        return parse

    return add


@target('IO a.b = "x\\n\\u00e8"', "get k.*.1", errors=Refused)
def line_request(text):
    keyword, rest = lines.split_line(text.encode())
    if keyword == "GET":
        Pattern(rest).matches("k.light.1")
    else:
        assert lines.assignment_line("VALUE", *lines.parse_assignment(rest)).count(b"\n") == 1


@target("see cam:a.b:60..0/6, file:n.txt", "cam:a:2026-07-14T09:30:00.5+02:00..2026-07-14T10:00Z", errors=Unavailable)
def prompt_tokens(text):
    for token in [*tokens.split_prompt(text), *map(tokens.parse_staged, tokens.split_staged(text))]:
        if isinstance(token, tokens.CameraToken) and token.when:
            assert token.frames >= 1
            (tokens.parse_period if token.is_period else tokens.parse_time)(token.when, NOW, ROME)


@target("last 2.5 hours ago", "yesterday 07:30", "Monday, 2026-07-13T07:30:00+02:00", errors=ToolError)
def tool_time(text):
    instant(text, NOW, ROME, day_end=len(text) % 2 == 0)


@target("every|1h 30 min", "at|07:30, 19:00", "days|mon - fri, sun", "on|k.* = 1, $a!", errors=ValueError)
def schedule(text):
    option, _, value = text.partition("|")
    WatchSettings.model_validate({"at": "07:00", option: value})


@target("integer -5..20 kWh", "number 0.. °C", "choice a, b | c", "text 200", errors=ValueError)
def task_field(text):
    parse_kind(text)


KINDS = {"b": "boolean", "n": "number 0..100 kWh", "c": "choice open, closed", "t": "text 20"}
FIELDS = [TaskField(name, parse_kind(kind)) for name, kind in KINDS.items()]


@target('```json\n{"b": true, "n": "1.5 kWh", "c": ["Open"], "t": "x"}```', "['12.0']", "1e1", errors=Invalid)
def task_answer(text):
    read_answer(FIELDS if "{" in text else FIELDS[1:2], text)


@target("12.5|/|-3e2", "40%|round|1", "7|%|2", errors=Fault)
def rule_arithmetic(text):
    left, operation, right, *_ = *text.split("|"), "", ""
    values.compare(left, "<", right)
    values.calculate(left, operation if operation in ("+", "-", "*", "/", "%") else "round", right)
    values.seconds(left)


@target('z/hall lamp|{"state": "ON", "color": {"x": 0.5, "on": true}, "l": [1]}|1', "z/a|21.5|x", errors=Refused)
def mqtt_message(text):
    topic, payload, value, *_ = *text.split("|"), "", ""
    devices = Devices(MirrorSettings(name="z", topic="z/+", command="z/+/set"))
    if device := devices.publisher_of(topic):
        for name, read in devices.read(device, payload).items():
            lines.change_line(name, read)
            "".join(devices.message_for(name, value)).encode()


@target("/r/%Y-%m-%d/**/%H-%M-%S-%f_*.mp4|09-30-00-5_a.mp4", "/r/%s%z*.jpg|1784030400+0200.jpg", errors=ValueError)
def recordings_pattern(text):
    written, _, name = text.partition("|")
    pattern = PathPattern(written, ROME)
    if fields := pattern.file.match(name[:255]):
        pattern.period(fields)


@target("above 21.5 degrees", "not open", "21,5 °C", errors=ToolError)
def asked_value(text):
    point = Point(Device("k.temp.1", kind="temperature", unit="°C"), "20")
    as_device_takes(point, text)
    ValueTest(text).passes(point)


class Everywhere:
    def datapoint(self, name):
        return "21.5%"

    def attribute(self, object_id, name):
        return None


@target('=!($a! > 2.5) && io("k.1") != "x" ? round(-$b / 3, 1) + "°" : ui("a", "text") ?? 0', errors=Refused)
def project_binding(text):
    Binding(text).value(Everywhere())


@target("# A\n\n> 1. **b** [c](https://a.example) ![d](e) `f`\n\n| a | b |\n|:-|-:|\n| 1 |\n\n```js\nx\n```\n&amp;")
def answer_markdown(text):
    markdown.render(text)


@target(
    "room in ('a', b) and kwh >= 2,5 or day is 2026-07", "sum(kwh), avg of kwh", "kwh desc", "day", errors=ToolError
)
def datasource_query(text):
    statement = Statement(["day", "room", "kwh"])
    if "=" in text or " is " in text:
        statement.condition(text)
    elif "sc" in text:
        statement.order(text, [])
    elif "day" in text:
        statement.order(text, statement.groups(text))
    else:
        statement.aggregates(text, None)


@target('[{"a": 1, "b": [null]}, {"a": "=1"}]', '[[1, true], ["x"]]', 'a;"-1,5";=x\n@y', errors=ToolError)
def generated_table(text):
    for_spreadsheet(as_table(text, "a.csv"))


@target("C:\\dir/ caffè  1.tar.gz")
def file_name(text):
    assert 0 < len(safe_name(text).encode()) <= 255


@target('rtsp://a:b@c/x?my_token=1&y=2 pin == 12, "password": "x" Bearer aB3456789 <pw>1</pw> PRIVATE KEY-----\nA')
def secret_shapes(text):
    redaction.without_conversations(redaction.without_secrets(text))
    masked("url", text, Secrets([]))


@target("http://a:b%40@camera.example/x?my_token=1&pwd=2;key=3", errors=ValueError)
def address_secrets(text):
    list(secrets_in_url(text))


@target('{"error": {"message": "rate", "input": [1], "details": [{"retryDelay": "2.5s"}]}}', "<html>Bad gateway")
def provider_error(text):
    http_error(400, text, {"retry-after": text})
