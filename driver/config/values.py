"""Kinds of value that settings take, each of which parses itself."""

import errno
import ipaddress
import re
from collections.abc import Callable
from typing import Annotated, NamedTuple, TypeVar
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo, available_timezones

from pydantic import AfterValidator, BeforeValidator, PlainValidator, SecretStr, TypeAdapter, ValidationError

from datapoints.names import Pattern, parse_name
from datapoints.refusal import Refused

T = TypeVar("T")

NAME = r"[A-Za-z0-9_-]+"
# Values take none, and a word processor makes them curly.
QUOTES = "\"'\u2018\u2019\u201c\u201d\u201e"
NO_SECRET = SecretStr("")
_NOT_BOUND = {
    errno.EADDRINUSE: "another program or driver has that port; stop it, or choose another port",
    errno.EADDRNOTAVAIL: "that is not an address of this machine; use one of its own, or 0.0.0.0 for all",
    errno.EACCES: "a port below 1024 needs a privilege; choose a higher one, or use a new unit from `aigen service`",
}

AnyCase = BeforeValidator(str.lower)
CommaList = BeforeValidator(lambda text: re.findall(r"[^,\s]+", text.lower()))
PathList = BeforeValidator(lambda text: [path.strip() for path in text.split(",") if path.strip()])
Off = BeforeValidator(lambda text: None if text.lower() == "off" else text)


class Address(NamedTuple):
    host: str
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    def why_not_bound(self, error: OSError) -> str:
        reason = _NOT_BOUND.get(error.errno or 0) or str(error.strerror).partition(" (while")[0]
        return f"cannot listen on {self}: {reason}"


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _listen(text: str) -> Address | None:
    if text.lower() == "off":
        return None
    match = re.fullmatch(r"(?:\[([\w:.%]+)\]|([\w.-]+)):(\d{1,5})", text, re.ASCII)
    if not match or not 0 < int(match[3]) < 65536:
        raise ValueError("expected host:port, such as 127.0.0.1:7710, or off")
    return Address(match[1] or match[2], int(match[3]))


def _zone(text: str) -> ZoneInfo:
    try:
        return ZoneInfo(text)
    except (LookupError, ValueError, OSError):
        for name in available_timezones():
            if name.lower() == text.lower():
                return ZoneInfo(name)
    raise ValueError("expected a time zone such as Europe/Rome or UTC")


def _flag(text: str) -> bool:
    try:
        return TypeAdapter(bool).validate_python(text)
    except ValidationError:
        raise ValueError("expected true or false") from None


def as_setting(parse: Callable[[str], T], text: str) -> T:
    try:
        return parse(text)
    except Refused as refusal:
        raise ValueError(str(refusal)) from None


def _patterns(text: str) -> tuple[Pattern, ...]:
    if re.search(rf"\s#|[{QUOTES};]", text):
        raise ValueError("expected names or patterns such as k.light.*, separated by commas")
    return tuple(as_setting(Pattern, pattern) for pattern in re.findall(r"[^,\s]+", text))


def url_with(*schemes: str) -> Callable[[str], str]:
    def check(text: str) -> str:
        try:
            url = urlsplit(text)
            # An @ past the host is the sign of a password with / ? or # in it, which would go to the wrong place.
            sound = url.scheme in schemes and url.hostname and url.port != 0 and "@" not in url.query + url.fragment
        except ValueError:
            sound = False
        if not sound or re.search(r"\s", text):
            starts = " or ".join(f"{scheme}://" for scheme in schemes)
            raise ValueError(f"expected an address that starts with {starts}, with special characters percent-encoded")
        return text

    return check


Flag = Annotated[bool, PlainValidator(_flag)]
Listen = Annotated[Address | None, PlainValidator(_listen)]
Zone = Annotated[ZoneInfo, PlainValidator(_zone)]
HttpUrl = Annotated[str, AfterValidator(url_with("http", "https"))]
DatapointName = Annotated[str, AfterValidator(lambda text: as_setting(parse_name, text))]
Patterns = Annotated[tuple[Pattern, ...], PlainValidator(_patterns)]
