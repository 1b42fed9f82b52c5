"""The mqtt.* settings: the broker, and the topics that are mirrored."""

import re
from pathlib import Path
from typing import Annotated, Self
from urllib.parse import unquote, urlsplit

from pydantic import AfterValidator, Field, SecretStr, model_validator

from datapoints.names import is_session_id
from driver.config.properties import Section
from driver.config.values import NAME, NO_SECRET, QUOTES, Address, CommaList, Flag, Off, url_with

MIRROR_NAME = rf"{NAME}(?:\.{NAME})*"
_MAX_TOPIC = 1_000


def _filter(text: str) -> str:
    levels = text.split("/")
    misplaced = "#" in levels[:-1] or any(len(level) > 1 and re.search(r"[+#]", level) for level in levels)
    if misplaced or not text.isprintable() or len(text) > _MAX_TOPIC or re.search(rf"^[{QUOTES}]|\s#", text):
        raise ValueError("expected a topic, in which + stands for one level and a last # for the rest")
    return text


def _prefix(text: str) -> str:
    if re.search(r"[+#]|^\$", text) or not text.strip("/"):
        raise ValueError("expected the start of a topic, without + or #, and not beginning with $")
    return _filter(text.rstrip("/"))


def _session_ids(ids: list[str]) -> list[str]:
    if not all(map(is_session_id, ids)):
        raise ValueError("expected session IDs, separated by commas")
    return ids


def _broker(text: str) -> str:
    if urlsplit(url_with("mqtt", "mqtts")(text)).path.strip("/"):
        raise ValueError("expected only the host and port; the start of the topics is mqtt.prefix")
    return text


Prefix = Annotated[str, AfterValidator(_prefix)]
Filter = Annotated[str, AfterValidator(_filter)]


class MqttSettings(Section):
    url: Annotated[Annotated[str, AfterValidator(_broker)] | None, Off] = None
    user: str = ""
    password: SecretStr = NO_SECRET
    prefix: Prefix = "hsyco"
    pool: Prefix | None = None
    certificate: Path | None = None
    client_certificate: Path | None = Field(None, alias="client.certificate")
    client_key: Path | None = Field(None, alias="client.key")
    discovery: Flag = False
    discovery_prefix: Prefix = Field("homeassistant", alias="discovery.prefix")
    discovery_sessions: Annotated[list[str], CommaList, AfterValidator(_session_ids)] = Field(
        ["homeassistant"], alias="discovery.sessions"
    )

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        user, password = self.login
        if password and not user:
            raise ValueError("mqtt.user is missing, and MQTT sends no password without one")
        if self.url and not self.is_secure and (self.certificate or self.client_certificate):
            raise ValueError("certificates need an mqtt.url that starts with mqtts://")
        if self.client_key and not self.client_certificate:
            raise ValueError("mqtt.client.key needs mqtt.client.certificate")
        return self

    @property
    def pool_topic(self) -> str:
        return self.pool or f"{self.prefix}/pool"

    @property
    def is_secure(self) -> bool:
        return urlsplit(self.url or "").scheme == "mqtts"

    @property
    def address(self) -> Address:
        url = urlsplit(self.url or "")
        return Address(url.hostname or "", url.port or (8883 if self.is_secure else 1883))

    @property
    def login(self) -> tuple[str, str]:
        url = urlsplit(self.url or "")
        return self.user or unquote(url.username or ""), self.password.get_secret_value() or unquote(url.password or "")


class MirrorSettings(Section):
    name: str = Field(exclude=True)
    topic: Filter
    command: Filter | None = None
    fields: Annotated[list[str], CommaList] = Field([])
    events: Annotated[list[str], CommaList] = Field(["action"])

    @model_validator(mode="after")
    def _wildcards_agree(self) -> Self:
        if self.command and self.command.count("+") + self.command.count("#") != len(self.wildcards):
            raise ValueError("command needs one + for each + or # of topic")
        if self.topic.startswith("$share/"):
            raise ValueError("topic cannot be a shared subscription, since a mirror needs every message")
        if self.command == self.topic:
            raise ValueError("command must differ from topic, or a command would pass for the device's report")
        return self

    @property
    def wildcards(self) -> list[str]:
        return re.findall(r"[+#]", self.topic)
